constexpr int Q = 9;
__device__ const int CX[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__device__ const int CY[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__device__ const int OPPOSITE[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__device__ const float WEIGHTS[Q] = {4.0f / 9.0f,  1.0f / 9.0f,  1.0f / 9.0f,  1.0f / 9.0f, 1.0f / 9.0f,
                                     1.0f / 36.0f, 1.0f / 36.0f, 1.0f / 36.0f, 1.0f / 36.0f};

__device__ void collide(const float* f, float omega, float* after) {
    float density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < Q; q++) {
        density += f[q];
        ux += f[q] * CX[q];
        uy += f[q] * CY[q];
    }
    ux /= density;
    uy /= density;
    float speed_squared = ux * ux + uy * uy;
    for (int q = 0; q < Q; q++) {
        float along = CX[q] * ux + CY[q] * uy;
        float equilibrium = WEIGHTS[q] * density * (1.0f + 3.0f * along + 4.5f * along * along - 1.5f * speed_squared);
        after[q] = f[q] + omega * (equilibrium - f[q]);
    }
}

__device__ int neighbour(int place, int step, int len) {
    if (step == 1) return place + 1 == len ? 0 : place + 1;
    if (step == -1) return place == 0 ? len - 1 : place - 1;
    return place;
}

extern "C" __global__ void collide_and_stream(int width, int height, float omega,
                                              const unsigned char* __restrict__ solid,
                                              const float* __restrict__ source, float* target) {
    int cells = width * height;
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= cells) return;
    float f[Q], after[Q];
    for (int q = 0; q < Q; q++) f[q] = source[q * cells + cell];
    if (solid[cell]) {
        for (int q = 0; q < Q; q++) after[q] = f[OPPOSITE[q]];
    } else {
        collide(f, omega, after);
    }
    int x = cell % width, y = cell / width;
    for (int q = 0; q < Q; q++) {
        int to = neighbour(y, CY[q], height) * width + neighbour(x, CX[q], width);
        target[q * cells + to] = after[q];
    }
}
