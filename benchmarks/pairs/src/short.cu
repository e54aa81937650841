// The kernels of short.rs as a newcomer writes them in CUDA C++: a thread an item, 32-bit indices.
#include <cub/block/block_reduce.cuh>
#include <initializer_list>
#define ITEM(n) unsigned i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;
#define IN(T) const T* __restrict__
using u32 = unsigned;
using u8 = unsigned char;

extern "C" __global__ void heat(u32 w, u32 h, IN(float) a, float* b) {
    ITEM(w * h) u32 x = i % w, y = i / w;
    if (x > 0 && y > 0 && x + 1 < w && y + 1 < h) b[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}
extern "C" __global__ void torus(u32 w, u32 h, IN(u8) a, u8* b) {
    ITEM(w * h) u32 x = i % w, y = i / w, alive = 0;
    for (u32 r : {y + h - 1, y, y + 1}) for (u32 c : {x + w - 1, x, x + 1}) alive += a[r % h * w + c % w];
    b[i] = alive == 3 || (alive == 4 && a[i] == 1);
}
extern "C" __global__ void sparse(u32 n, IN(u32) starts, IN(u32) columns, IN(float) values, IN(float) x, float* y) {
    ITEM(n) float sum = 0;
    for (u32 k = starts[i]; k < starts[i + 1]; k++) sum += values[k] * x[columns[k]];
    y[i] = sum;
}
extern "C" __global__ void search(u32 n, IN(u32) sorted, IN(u32) wanted, u32* places) {
    ITEM(n) u32 low = 0, high = n;
    while (low < high) { u32 middle = (low + high) / 2; if (sorted[middle] < wanted[i]) low = middle + 1; else high = middle; }
    places[i] = low;
}
extern "C" __global__ void filter(u32 n, int count, IN(float) taps, IN(float) signal, float* out) {
    ITEM(n) float sum = 0;
    for (int k = 0; k < count; k++) sum += taps[k] * signal[size_t(i) + k];
    out[i] = sum;
}
extern "C" __global__ void nearest(int n, int dimensions, int count, IN(float) centres, IN(float) points, u32* labels) {
    ITEM(n) float best = 3.4e38f; u32 label = 0;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) { float e = points[int(i) * dimensions + d] - centres[c * dimensions + d]; distance += e * e; }
        if (distance < best) best = distance, label = c;
    }
    labels[i] = label;
}
extern "C" __global__ void waves(u32 n, IN(float) x, float* out) {
    ITEM(n) float sum = 0;
    for (int k = 1; k < 9; k++) sum += sinf(x[i] * k) * expf(-x[i] * k);
    out[i] = sum;
}
extern "C" __global__ void deposit(u32 n, IN(u32) cells, IN(float) charges, float* grid) { ITEM(n) atomicAdd(grid + cells[i], charges[i]); }
extern "C" __global__ void row_norms(int w, IN(float) x, float* out) {
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ Reduce::TempStorage storage; __shared__ float scale;
    x += size_t(blockIdx.x) * w, out += size_t(blockIdx.x) * w;
    float squares = 0;
    for (int i = threadIdx.x; i < w; i += 256) squares += x[i] * x[i];
    squares = Reduce(storage).Sum(squares);
    if (threadIdx.x == 0) scale = 1 / sqrtf(squares);
    __syncthreads();
    for (int i = threadIdx.x; i < w; i += 256) out[i] = x[i] * scale;
}
