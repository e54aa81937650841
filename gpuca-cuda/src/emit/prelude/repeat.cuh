template <u64 N, class T> GPUCA_FN Array<T, N> repeat(T value) {
    Array<T, N> array;
    for (u64 i = 0; i < N; i++) array.at[i] = value;
    return array;
}
