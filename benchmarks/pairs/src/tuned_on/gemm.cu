extern "C" __global__ void gemm(int ni, int nj, int nk, float alpha, float beta, const float* __restrict__ a,
                                const float* __restrict__ b, float* c) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= ni * nj) return;
    int i = index / nj, j = index % nj;
    float dot = 0.0f;
    for (int k = 0; k < nk; k++) dot += a[i * nk + k] * b[k * nj + j];
    c[index] = alpha * dot + beta * c[index];
}
