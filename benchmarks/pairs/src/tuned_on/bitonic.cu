template <typename T> __device__ void exchange(T& a, T& b) {
    T old = a;
    a = b;
    b = old;
}

extern "C" __global__ void merge_step(int n, int size, int stride, unsigned* keys, unsigned* values) {
    int pair = blockIdx.x * blockDim.x + threadIdx.x;
    if (pair >= n / 2) return;
    int low = 2 * pair - (pair & (stride - 1));
    int high = low + stride;
    bool ascending = (low & size) == 0;
    unsigned key_a = keys[low], value_a = values[low];
    unsigned key_b = keys[high], value_b = values[high];
    if ((key_a > key_b) == ascending) {
        exchange(key_a, key_b);
        exchange(value_a, value_b);
    }
    keys[low] = key_a;
    values[low] = value_a;
    keys[high] = key_b;
    values[high] = value_b;
}
