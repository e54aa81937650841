extern "C" __global__ void restore(int len, const float* __restrict__ original, float* matrix) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) matrix[i] = original[i];
}

extern "C" __global__ void scale_column(int n, int k, float* matrix) {
    int row = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n) matrix[row * n + k] /= matrix[k * n + k];
}

extern "C" __global__ void eliminate(int n, int k, float* matrix) {
    int col = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int row = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && col < n) matrix[row * n + col] -= matrix[row * n + k] * matrix[k * n + col];
}
