// The kernels of exact width in OpenCL C, with no checks and the same rules for floats.
// The indices have 64 bits, with which a CPU's compiler vectorises best.

#pragma OPENCL FP_CONTRACT OFF

kernel __attribute__((reqd_work_group_size(32, 8, 1)))
void transpose(uint n, global const float* restrict input, global float* restrict output) {
    local float tile[32][33];
    size_t x = get_local_id(0), y = get_local_id(1), bx = get_group_id(0), by = get_group_id(1);
    #pragma unroll
    for (size_t k = 0; k < 4; k++)
        tile[y + 8 * k][x] = input[(by * 32 + y + 8 * k) * n + bx * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (size_t k = 0; k < 4; k++)
        output[(bx * 32 + y + 8 * k) * n + by * 32 + x] = tile[x][y + 8 * k];
}

#define TREE_SUM(name, each)                                                          \
    kernel __attribute__((reqd_work_group_size(256, 1, 1)))                           \
    void name(uint n, global const float* restrict input, global float* restrict output) { \
        local float sums[256];                                                        \
        size_t t = get_local_id(0), b = get_group_id(0);                              \
        float sum = 0.0f;                                                             \
        _Pragma("unroll")                                                             \
        for (size_t k = 0; k < each; k++) sum += input[(b * each + k) * 256 + t];     \
        sums[t] = sum;                                                                \
        barrier(CLK_LOCAL_MEM_FENCE);                                                 \
        for (size_t active = 128; active > 0; active /= 2) {                          \
            if (t < active) sums[t] += sums[t + active];                              \
            barrier(CLK_LOCAL_MEM_FENCE);                                             \
        }                                                                             \
        if (t == 0) output[b] = sums[0];                                              \
    }

TREE_SUM(tree_sum, 1)
TREE_SUM(reduction, 8)

kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void product(uint n, global const float* restrict input, global float* restrict output) {
    local float left[16][65], right[16][64];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t row = get_group_id(1) * 64, column = get_group_id(0) * 64;
    float sums[4][4] = {{0.0f}};
    for (size_t start = 0; start < n; start += 16) {
        #pragma unroll
        for (size_t i = 0; i < 4; i++) {
            left[x][y + 16 * i] = input[(row + y + 16 * i) * n + start + x];
            right[y][x + 16 * i] = input[(n + start + y) * n + column + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (size_t k = 0; k < 16; k++)
            #pragma unroll
            for (size_t i = 0; i < 4; i++)
                #pragma unroll
                for (size_t j = 0; j < 4; j++)
                    sums[i][j] = fma(left[k][y + 16 * i], right[k][x + 16 * j], sums[i][j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    #pragma unroll
    for (size_t i = 0; i < 4; i++)
        #pragma unroll
        for (size_t j = 0; j < 4; j++)
            output[(row + y + 16 * i) * n + column + x + 16 * j] = sums[i][j];
}
