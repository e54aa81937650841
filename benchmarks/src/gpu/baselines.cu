// The baselines: the algorithms of `kernels.rs`, with 32-bit indices and no bounds checks.

__device__ void saxpy_on(float a, const float4* __restrict__ x, float4* __restrict__ y, int vectors) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < vectors) {
        float4 u = x[i], v = y[i];
        y[i] = make_float4(v.x + a * u.x, v.y + a * u.y, v.z + a * u.z, v.w + a * u.w);
    }
}

extern "C" __global__ void saxpy(float a, const float4* __restrict__ x, float4* __restrict__ y, int vectors) {
    saxpy_on(a, x, y, vectors);
}

extern "C" __global__ void early_saxpy(float a, const float4* __restrict__ x, float4* __restrict__ y, int vectors) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    saxpy_on(a, x, y, vectors);
}

extern "C" __global__ void __launch_bounds__(256) transpose(int n, const float* __restrict__ input, float* __restrict__ output) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y;
    for (int k = 0; k < 4; k++) tile[y + 8 * k][x] = input[(blockIdx.y * 32 + y + 8 * k) * n + blockIdx.x * 32 + x];
    __syncthreads();
    for (int k = 0; k < 4; k++) output[(blockIdx.x * 32 + y + 8 * k) * n + blockIdx.y * 32 + x] = tile[x][y + 8 * k];
}

extern "C" __global__ void __launch_bounds__(256) reduction(int n, const float* __restrict__ input, float* __restrict__ output) {
    __shared__ float sums[256];
    int t = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += input[blockIdx.x * 2048 + k * 256 + t];
    sums[t] = sum;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0) output[blockIdx.x] = sums[0];
}

extern "C" __global__ void __launch_bounds__(256) stencil(int n, const float* __restrict__ input, float* __restrict__ output) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    output[i] = 0.2f * (input[i] + input[i - 1] + input[i + 1] + input[i - n] + input[i + n]);
}

extern "C" __global__ void __launch_bounds__(256) histogram(int n, const float* __restrict__ input, unsigned* __restrict__ output) {
    __shared__ unsigned counts[256];
    int t = threadIdx.x;
    counts[t] = 0;
    __syncthreads();
    for (int k = 0; k < 64; k++) {
        float value = input[blockIdx.x * 16384 + k * 256 + t];
        atomicAdd(&counts[min(__float2uint_rz((value + 0.5f) * 256.0f), 255u)], 1);
    }
    __syncthreads();
    atomicAdd(&output[t], counts[t]);
}

extern "C" __global__ void __launch_bounds__(256) product(int n, const float* __restrict__ input, float* __restrict__ output) {
    __shared__ float left[16][65], right[16][64];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 64, column = blockIdx.x * 64;
    float sums[4][4] = {};
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < 4; i++) {
            left[x][y + 16 * i] = input[(row + y + 16 * i) * n + start + x];
            right[y][x + 16 * i] = input[(n + start + y) * n + column + x + 16 * i];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] = fmaf(left[k][y + 16 * i], right[k][x + 16 * j], sums[i][j]);
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) output[(row + y + 16 * i) * n + column + x + 16 * j] = sums[i][j];
}

extern "C" __global__ void __launch_bounds__(256) n_body(int n, const float* __restrict__ input, float* __restrict__ output) {
    __shared__ float4 bodies[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    float x = input[i], y = input[n + i], z = input[2 * n + i], ax = 0, ay = 0, az = 0;
    for (int start = 0; start < n; start += 256) {
        int j = start + t;
        bodies[t] = make_float4(input[j], input[n + j], input[2 * n + j], input[3 * n + j]);
        __syncthreads();
        for (int k = 0; k < 256; k++) {
            float4 body = bodies[k];
            float dx = body.x - x, dy = body.y - y, dz = body.z - z;
            float square = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 0.01f)));
            float pull = body.w / (square * sqrtf(square));
            ax = fmaf(dx, pull, ax);
            ay = fmaf(dy, pull, ay);
            az = fmaf(dz, pull, az);
        }
        __syncthreads();
    }
    output[i] = ax;
    output[n + i] = ay;
    output[2 * n + i] = az;
}

extern "C" __global__ void nothing() {}
