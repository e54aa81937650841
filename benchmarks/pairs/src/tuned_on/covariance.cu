extern "C" __global__ void column_means(int n, int m, const float* __restrict__ data, float* means) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j >= m) return;
    float sum = 0.0f;
    for (int i = 0; i < n; i++) sum += data[i * m + j];
    means[j] = sum / n;
}

extern "C" __global__ void centre(int n, int m, const float* __restrict__ data, const float* __restrict__ means, float* centred) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < n * m) centred[at] = data[at] - means[at % m];
}

extern "C" __global__ void products(int n, int m, const float* __restrict__ centred, float* matrix) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row <= column && column < m) {
        float sum = 0.0f;
        for (int i = 0; i < n; i++) sum += centred[i * m + row] * centred[i * m + column];
        float covariance = sum / (n - 1);
        matrix[row * m + column] = covariance;
        matrix[column * m + row] = covariance;
    }
}
