constexpr int WARP = 32;
constexpr int ROWS_PER_BLOCK = 8;
constexpr float EPSILON = 1e-5f;

__device__ float warp_total(float value) {
    for (int mask = 16; mask > 0; mask /= 2) value += __shfl_xor_sync(0xffffffff, value, mask);
    return value;
}

extern "C" __global__ void layer_norm(int rows, int channels, const float* __restrict__ input,
                                      const float* __restrict__ weight, const float* __restrict__ bias,
                                      float* out, float* means, float* rstds) {
    int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    int row = blockIdx.x * ROWS_PER_BLOCK + warp;
    if (row >= rows) return;
    const float* x = input + row * channels;

    float sum = 0.0f;
    for (int c = lane; c < channels; c += WARP) sum += x[c];
    float mean = warp_total(sum) / channels;
    float squares = 0.0f;
    for (int c = lane; c < channels; c += WARP) squares += (x[c] - mean) * (x[c] - mean);
    float variance = warp_total(squares) / channels;
    float rstd = 1.0f / sqrtf(variance + EPSILON);
    if (lane == 0) {
        means[row] = mean;
        rstds[row] = rstd;
    }

    float* y = out + row * channels;
    for (int c = lane; c < channels; c += WARP) y[c] = (x[c] - mean) * rstd * weight[c] + bias[c];
}
