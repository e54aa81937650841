extern "C" __global__ void permute(int n, int tokens, int heads, int head_size, const float* __restrict__ qkv,
                                   float* q, float* k, float* v) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int channels = heads * head_size;
    int component = i % head_size;
    int rest = i / head_size;
    int token = rest % tokens;
    rest /= tokens;
    int head = rest % heads;
    int batch = rest / heads;
    int source = (batch * tokens + token) * 3 * channels + head * head_size + component;
    q[i] = qkv[source];
    k[i] = qkv[source + channels];
    v[i] = qkv[source + 2 * channels];
}
