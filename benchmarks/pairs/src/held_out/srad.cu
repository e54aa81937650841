struct Gradient {
    float north, south, west, east;
};

__device__ float diffusion_coefficient(Gradient d, float pixel, float q0_squared) {
    float g2 = (d.north * d.north + d.south * d.south + d.west * d.west + d.east * d.east) / (pixel * pixel);
    float laplacian = (d.north + d.south + d.west + d.east) / pixel;
    float numerator = 0.5f * g2 - 0.0625f * (laplacian * laplacian);
    float denominator = 1.0f + 0.25f * laplacian;
    float q_squared = numerator / (denominator * denominator);
    float excess = (q_squared - q0_squared) / (q0_squared * (1.0f + q0_squared));
    return fminf(fmaxf(1.0f / (1.0f + excess), 0.0f), 1.0f);
}

extern "C" __global__ void srad_prepare(int rows, int cols, float q0_squared, const float* __restrict__ image,
                                        Gradient* gradients, float* coefficients) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= rows * cols) return;
    int row = i / cols, col = i % cols;
    float pixel = image[i];
    Gradient d;
    d.north = row > 0 ? image[i - cols] - pixel : 0.0f;
    d.south = row + 1 < rows ? image[i + cols] - pixel : 0.0f;
    d.west = col > 0 ? image[i - 1] - pixel : 0.0f;
    d.east = col + 1 < cols ? image[i + 1] - pixel : 0.0f;
    gradients[i] = d;
    coefficients[i] = diffusion_coefficient(d, pixel, q0_squared);
}

extern "C" __global__ void srad_diffuse(int rows, int cols, float lambda, const float* __restrict__ image,
                                        const Gradient* __restrict__ gradients,
                                        const float* __restrict__ coefficients, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= rows * cols) return;
    int row = i / cols, col = i % cols;
    float here = coefficients[i];
    float south = row + 1 < rows ? coefficients[i + cols] : here;
    float east = col + 1 < cols ? coefficients[i + 1] : here;
    Gradient d = gradients[i];
    float divergence = here * d.north + south * d.south + here * d.west + east * d.east;
    out[i] = image[i] + 0.25f * lambda * divergence;
}
