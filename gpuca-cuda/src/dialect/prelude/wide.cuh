// NVVM splits the copy of a struct with fields of mixed sizes into narrow accesses, whatever its
// alignment. Four equal words stay one access.
struct alignas(16) Wide { u32 x, y, z, w; };

template <class T> GPUCA_FN T load_wide(const T* from) {
    Wide words = *(const Wide*)from;
    return __builtin_bit_cast(T, words);
}

template <class T> GPUCA_FN void store_wide(T* to, T value) {
    *(Wide*)to = __builtin_bit_cast(Wide, value);
}
