extern "C" __global__ void advance_row(int cols, int row, const unsigned* __restrict__ wall,
                                       const unsigned* __restrict__ previous, unsigned* costs) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col >= cols) return;
    unsigned best = previous[col];
    if (col > 0) best = min(best, previous[col - 1]);
    if (col + 1 < cols) best = min(best, previous[col + 1]);
    costs[col] = wall[row * cols + col] + best;
}
