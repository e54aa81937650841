struct Rgba {
    unsigned char channels[4];
};

extern "C" __global__ void gaussian_blur(int width, int height, int radius, const float* __restrict__ weights,
                                         const Rgba* __restrict__ input, Rgba* output) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    float sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int dy = -radius; dy <= radius; dy++) {
        int row = min(max(y + dy, 0), height - 1);
        for (int dx = -radius; dx <= radius; dx++) {
            int column = min(max(x + dx, 0), width - 1);
            float weight = weights[dy + radius] * weights[dx + radius];
            Rgba pixel = input[row * width + column];
            for (int c = 0; c < 4; c++) sums[c] += weight * (float)pixel.channels[c];
        }
    }
    Rgba out;
    for (int c = 0; c < 4; c++) out.channels[c] = (unsigned char)(sums[c] + 0.5f);
    output[i] = out;
}
