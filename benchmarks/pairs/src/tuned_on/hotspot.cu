constexpr float AMBIENT = 80.0f;

extern "C" __global__ void hotspot_step(int rows, int cols, float step_over_capacity, float conductance_x,
                                        float conductance_y, float conductance_z, const float* __restrict__ power,
                                        const float* __restrict__ temp, float* next) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || col >= cols) return;
    float here = temp[row * cols + col];
    float north = temp[max(row - 1, 0) * cols + col];
    float south = temp[min(row + 1, rows - 1) * cols + col];
    float west = temp[row * cols + max(col - 1, 0)];
    float east = temp[row * cols + min(col + 1, cols - 1)];
    float flow = power[row * cols + col]
        + (north + south - 2.0f * here) * conductance_y
        + (west + east - 2.0f * here) * conductance_x
        + (AMBIENT - here) * conductance_z;
    next[row * cols + col] = here + step_over_capacity * flow;
}
