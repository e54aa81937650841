__device__ float decay(float average, float sample, float beta) {
    return beta * average + (1.0f - beta) * sample;
}

extern "C" __global__ void adamw(int n, float learning_rate, float beta1, float beta2, float correction1,
                                 float correction2, float epsilon, float weight_decay, float* parameters,
                                 const float* __restrict__ gradients, float* m, float* v) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float gradient = gradients[i];
    float new_m = decay(m[i], gradient, beta1);
    float new_v = decay(v[i], gradient * gradient, beta2);
    m[i] = new_m;
    v[i] = new_v;
    float m_hat = new_m / correction1, v_hat = new_v / correction2;
    float step = m_hat / (sqrtf(v_hat) + epsilon) + weight_decay * parameters[i];
    parameters[i] -= learning_rate * step;
}
