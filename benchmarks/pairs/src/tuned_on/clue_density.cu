constexpr int TILES = 64;
constexpr float TILE_SIZE = 5.0f;
constexpr float EDGE = -160.0f;

__device__ int bin(float coordinate) { return min(max((int)((coordinate - EDGE) / TILE_SIZE), 0), TILES - 1); }

__device__ int tile_index(int layer, int column, int row) { return (layer * TILES + row) * TILES + column; }

extern "C" __global__ void local_density(int n, float dc, const float* __restrict__ xs, const float* __restrict__ ys,
                                         const int* __restrict__ layers, const float* __restrict__ weights,
                                         const int* __restrict__ starts, const int* __restrict__ members,
                                         float* densities) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = xs[i], y = ys[i];
    int layer = layers[i];
    int first_row = bin(y - dc), last_row = bin(y + dc);
    int first_column = bin(x - dc), last_column = bin(x + dc);
    float rho = 0.0f;
    for (int row = first_row; row <= last_row; row++) {
        for (int column = first_column; column <= last_column; column++) {
            int tile = tile_index(layer, column, row);
            for (int k = starts[tile]; k < starts[tile + 1]; k++) {
                int j = members[k];
                float dx = x - xs[j], dy = y - ys[j];
                if (dx * dx + dy * dy <= dc * dc) rho += (i == j ? 1.0f : 0.5f) * weights[j];
            }
        }
    }
    densities[i] = rho;
}
