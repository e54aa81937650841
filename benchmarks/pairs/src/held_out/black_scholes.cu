__device__ float normal_cdf(float d) {
    const float A1 = 0.31938153f, A2 = -0.35656378f, A3 = 1.7814779f, A4 = -1.821256f, A5 = 1.3302745f;
    const float FRAC_1_SQRT_TAU = 0.3989423f;

    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float polynomial = k * (A1 + k * (A2 + k * (A3 + k * (A4 + k * A5))));
    float tail = FRAC_1_SQRT_TAU * expf(-0.5f * d * d) * polynomial;
    return d > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void price(int n, float rate, float volatility, const float* __restrict__ spots,
                                 const float* __restrict__ strikes, const float* __restrict__ years, float* calls,
                                 float* puts) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], time = years[i];
    float spread = volatility * sqrtf(time);
    float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = strike * expf(-rate * time);
    calls[i] = spot * n1 - discounted * n2;
    puts[i] = discounted * (1.0f - n2) - spot * (1.0f - n1);
}
