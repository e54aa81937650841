constexpr int SIDE = 16;
constexpr float ETA = 0.3f;
constexpr float MOMENTUM = 0.3f;

extern "C" __global__ void forward(int hidden, const float* __restrict__ inputs, const float* __restrict__ weights,
                                   float* partial_sums) {
    __shared__ float shared_inputs[SIDE];
    __shared__ float products[SIDE][SIDE];
    int x = threadIdx.x, y = threadIdx.y;
    int unit = blockIdx.x * SIDE + x;
    int input = blockIdx.y * SIDE + y;
    if (x == 0) shared_inputs[y] = inputs[input];
    __syncthreads();
    products[y][x] = weights[input * hidden + unit] * shared_inputs[y];
    __syncthreads();

    for (int stride = SIDE / 2; stride > 0; stride /= 2) {
        if (y < stride) products[y][x] += products[y + stride][x];
        __syncthreads();
    }
    if (y == 0) partial_sums[blockIdx.y * hidden + unit] = products[0][x];
}

extern "C" __global__ void adjust(int n, int hidden, const float* __restrict__ deltas,
                                  const float* __restrict__ inputs, float* weights, float* changes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float change = ETA * deltas[i % hidden] * inputs[i / hidden] + MOMENTUM * changes[i];
    changes[i] = change;
    weights[i] += change;
}
