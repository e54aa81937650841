#include <cstdint>
#include <cub/block/block_reduce.cuh>

constexpr float EPSILON = 1e-5f;

__device__ float from_bf16(uint16_t bits) {
    return __uint_as_float((uint32_t)bits << 16);
}

__device__ uint16_t to_bf16(float value) {
    uint32_t bits = __float_as_uint(value);
    return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

extern "C" __global__ void rms_norm(int channels, const uint16_t* __restrict__ input,
                                    const uint16_t* __restrict__ weight, uint16_t* out) {
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ Reduce::TempStorage temp;
    __shared__ float total;
    const uint16_t* row = input + blockIdx.x * channels;
    uint16_t* y = out + blockIdx.x * channels;

    float squares = 0.0f;
    for (int c = threadIdx.x; c < channels; c += blockDim.x) {
        float x = from_bf16(row[c]);
        squares += x * x;
    }
    squares = Reduce(temp).Sum(squares);
    if (threadIdx.x == 0) total = squares;
    __syncthreads();
    float mean_square = total / channels;
    float scale = 1.0f / sqrtf(mean_square + EPSILON);

    for (int c = threadIdx.x; c < channels; c += blockDim.x)
        y[c] = to_bf16(from_bf16(row[c]) * scale * from_bf16(weight[c]));
}
