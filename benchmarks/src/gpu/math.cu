// The twins of `math.rs`, with CUDA's own functions.

#define SUM_OF_EIGHT(name, Real, term)                                                                     \
    extern "C" __global__ void name(unsigned n, const Real* __restrict__ input, Real* __restrict__ output) { \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                                                \
        if (i >= n) return;                                                                                \
        Real x = input[i], sum = 0;                                                                        \
        for (int k = 1; k < 9; k++) sum += term;                                                           \
        output[i] = sum;                                                                                   \
    }

SUM_OF_EIGHT(waves, float, sinf(x * k) * expf(-x * k))

SUM_OF_EIGHT(sin_f32, float, sinf(x * k))
SUM_OF_EIGHT(atan2_f32, float, atan2f(x * k, x + 0.5f))
SUM_OF_EIGHT(tanh_f32, float, tanhf(x * k))
SUM_OF_EIGHT(exp_f32, float, expf(x * k))
SUM_OF_EIGHT(ln_f32, float, logf(x * k))
SUM_OF_EIGHT(powf_f32, float, powf(x * k, x + 0.5f))
SUM_OF_EIGHT(erf_f32, float, erff(x * k))

SUM_OF_EIGHT(sin_f64, double, sin(x * k))
SUM_OF_EIGHT(atan2_f64, double, atan2(x * k, x + 0.5))
SUM_OF_EIGHT(tanh_f64, double, tanh(x * k))
SUM_OF_EIGHT(exp_f64, double, exp(x * k))
SUM_OF_EIGHT(ln_f64, double, log(x * k))
SUM_OF_EIGHT(powf_f64, double, pow(x * k, x + 0.5))
SUM_OF_EIGHT(erf_f64, double, erf(x * k))
