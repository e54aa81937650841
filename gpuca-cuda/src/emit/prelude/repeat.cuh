template <u64 N, class T> GPUCA_FN Array<T, N> repeat(T value) {
    Array<T, N> array;
    for (u64 i = 0; i < N; i++) array.at[i] = value;
    return array;
}

// Sets each element of so many nested arrays.
template <int DEPTH, class A, class T> GPUCA_FN void fill(A& array, T value) {
    if constexpr (DEPTH == 0) array = value;
    else for (auto& element : array.at) fill<DEPTH - 1>(element, value);
}
