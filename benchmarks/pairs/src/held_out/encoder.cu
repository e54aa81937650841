extern "C" __global__ void encoder(int n, int context, int channels, const int* __restrict__ tokens,
                                   const float* __restrict__ wte, const float* __restrict__ wpe, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int row = i / channels, channel = i % channels;
    int token = tokens[row], position = row % context;
    out[i] = wte[token * channels + channel] + wpe[position * channels + channel];
}
