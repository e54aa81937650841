// NVVM splits the copy of a struct with fields of mixed sizes into narrow accesses, whatever its
// alignment. Equal words stay one access.
template <int BYTES> struct Wide;
template <> struct Wide<2> { u16 x; };
template <> struct Wide<4> { u32 x; };
template <> struct alignas(8) Wide<8> { u32 x, y; };
template <> struct alignas(16) Wide<16> { u32 x, y, z, w; };

template <class T> GPUCA_FN T load_wide(const T* from) {
    Wide<sizeof(T)> words = *(const Wide<sizeof(T)>*)from;
    return __builtin_bit_cast(T, words);
}

template <class T> GPUCA_FN void store_wide(T* to, T value) {
    *(Wide<sizeof(T)>*)to = __builtin_bit_cast(Wide<sizeof(T)>, value);
}
