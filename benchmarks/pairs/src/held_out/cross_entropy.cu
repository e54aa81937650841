#include <cfloat>
#include <cub/block/block_reduce.cuh>

struct LogSumExp {
    float max, sum;
};

struct Merge {
    __device__ LogSumExp operator()(LogSumExp a, LogSumExp b) const {
        float top = fmaxf(a.max, b.max);
        return {top, a.sum * expf(a.max - top) + b.sum * expf(b.max - top)};
    }
};

extern "C" __global__ void cross_entropy(int vocabulary, float loss_scale, const float* __restrict__ logits,
                                         const int* __restrict__ targets, float* losses, float* gradients) {
    using Reduce = cub::BlockReduce<LogSumExp, 256>;
    __shared__ Reduce::TempStorage temp;
    __shared__ float shared_log_total;
    int row = blockIdx.x;
    const float* x = logits + row * vocabulary;
    int target = targets[row];

    Merge merge;
    LogSumExp part = {-FLT_MAX, 0.0f};
    for (int i = threadIdx.x; i < vocabulary; i += blockDim.x) part = merge(part, {x[i], 1.0f});
    LogSumExp total = Reduce(temp).Reduce(part, merge);
    if (threadIdx.x == 0) shared_log_total = total.max + logf(total.sum);
    __syncthreads();
    float log_total = shared_log_total;
    if (threadIdx.x == 0) losses[row] = log_total - x[target];

    float* g = gradients + row * vocabulary;
    for (int i = threadIdx.x; i < vocabulary; i += blockDim.x) {
        float probability = expf(x[i] - log_total);
        float expected = i == target ? 1.0f : 0.0f;
        g[i] = (probability - expected) * loss_scale;
    }
}
