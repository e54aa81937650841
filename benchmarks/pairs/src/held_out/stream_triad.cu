constexpr double SCALAR = 0.4;

extern "C" __global__ void triad(int n, double* a, const double* __restrict__ b, const double* __restrict__ c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = b[i] + SCALAR * c[i];
}
