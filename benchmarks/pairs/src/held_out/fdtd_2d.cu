extern "C" __global__ void update_ey(int nx, int ny, int t, const float* __restrict__ source,
                                     const float* __restrict__ hz, float* ey) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= nx * ny) return;
    if (at < ny)
        ey[at] = source[t];
    else
        ey[at] -= 0.5f * (hz[at] - hz[at - ny]);
}

extern "C" __global__ void update_ex(int nx, int ny, const float* __restrict__ hz, float* ex) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= nx * ny) return;
    int j = at % ny;
    if (j > 0) ex[at] -= 0.5f * (hz[at] - hz[at - 1]);
}

extern "C" __global__ void update_hz(int nx, int ny, const float* __restrict__ ex, const float* __restrict__ ey, float* hz) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= nx * ny) return;
    int i = at / ny, j = at % ny;
    if (i + 1 < nx && j + 1 < ny) hz[at] -= 0.7f * (ex[at + 1] - ex[at] + ey[at + ny] - ey[at]);
}
