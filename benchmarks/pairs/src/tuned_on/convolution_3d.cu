__device__ constexpr float WEIGHTS[3][3][3] = {
    {{0.2f, -0.3f, 0.4f}, {0.5f, 0.6f, 0.7f}, {-0.8f, -0.9f, 0.1f}},
    {{-0.4f, 0.7f, 0.3f}, {0.9f, 1.5f, -0.6f}, {0.2f, -0.5f, 0.8f}},
    {{0.6f, 0.1f, -0.7f}, {-0.2f, 0.4f, 0.9f}, {0.3f, -0.8f, 0.5f}},
};

extern "C" __global__ void convolve(int ni, int nj, int nk, const float* __restrict__ input, float* output) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    int j = blockIdx.y * blockDim.y + threadIdx.y;
    int i = blockIdx.z * blockDim.z + threadIdx.z;
    if (i < 1 || i >= ni - 1 || j < 1 || j >= nj - 1 || k < 1 || k >= nk - 1) return;
    float sum = 0.0f;
    for (int di = 0; di < 3; di++)
        for (int dj = 0; dj < 3; dj++)
            for (int dk = 0; dk < 3; dk++)
                sum += WEIGHTS[di][dj][dk] * input[((i + di - 1) * nj + (j + dj - 1)) * nk + (k + dk - 1)];
    output[(i * nj + j) * nk + k] = sum;
}
