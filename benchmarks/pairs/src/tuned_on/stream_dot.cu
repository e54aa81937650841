#include <cub/block/block_reduce.cuh>

using BlockReduce = cub::BlockReduce<double, 256>;

extern "C" __global__ void dot_partial(int n, const double* __restrict__ a, const double* __restrict__ b, double* sums) {
    __shared__ BlockReduce::TempStorage storage;
    double part = 0.0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) part += a[i] * b[i];
    double sum = BlockReduce(storage).Sum(part);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

extern "C" __global__ void dot_finish(int n, const double* __restrict__ sums, double* total) {
    __shared__ BlockReduce::TempStorage storage;
    double part = 0.0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) part += sums[i];
    double sum = BlockReduce(storage).Sum(part);
    if (threadIdx.x == 0) *total = sum;
}
