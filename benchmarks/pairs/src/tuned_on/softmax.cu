#include <cub/block/block_reduce.cuh>

struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

extern "C" __global__ void softmax(int columns, const float* __restrict__ input, float* out) {
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ Reduce::TempStorage temp;
    __shared__ float row_max, row_sum;
    const float* row = input + blockIdx.x * columns;
    float* y = out + blockIdx.x * columns;

    float top = -INFINITY;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) top = fmaxf(top, row[i]);
    top = Reduce(temp).Reduce(top, Max());
    if (threadIdx.x == 0) row_max = top;
    __syncthreads();
    top = row_max;

    float sum = 0.0f;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(row[i] - top);
    sum = Reduce(temp).Sum(sum);
    if (threadIdx.x == 0) row_sum = sum;
    __syncthreads();
    float scale = 1.0f / row_sum;

    for (int i = threadIdx.x; i < columns; i += blockDim.x) y[i] = expf(row[i] - top) * scale;
}
