template <u64 N, class T> GPUCA_FN Array<T, N> repeat(T value) {
    Array<T, N> array;
    for (u64 i = 0; i < N; i++) array.at[i] = value;
    return array;
}

// Sets each element of so many nested arrays. NVRTC takes seconds for a range-based loop here.
template <int DEPTH, class A, class T> GPUCA_FN void fill(A& array, T value) {
    if constexpr (DEPTH == 0) array = value;
    else for (u64 i = 0; i < sizeof(array) / sizeof(array.at[0]); i++) fill<DEPTH - 1>(array.at[i], value);
}
