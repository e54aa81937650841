// What g++ needs to run the CUDA C++ of a kernel as one block of one thread.

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <utility>

struct ThreadExit {};

#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define asm(exit_instruction) throw ThreadExit()
#define GPUCA_OFFSET offsetof

constexpr struct { unsigned x, y, z; } threadIdx{}, blockIdx{}, blockDim{1, 1, 1}, gridDim{1, 1, 1};

inline void __threadfence_system() {}
inline unsigned atomicExch(unsigned* at, unsigned value) { return std::exchange(*at, value); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }

inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

// The GPU's conversions saturate. NaN gives a lone top bit, unless both types have 32 bits.
template <class T, class F> T convert(F x) {
    using Limits = std::numeric_limits<T>;
    if (x != x) return sizeof(T) == 4 && sizeof(F) == 4 ? 0 : T(1ull << (8 * sizeof(T) - 1));
    return x <= F(Limits::min()) ? Limits::min() : x >= F(Limits::max()) ? Limits::max() : T(x);
}

#define GPUCA_TRUNCATE(...) y = convert<decltype(y)>(x)

template <class T> T next_argument(const void**& addresses) {
    T value;
    std::memcpy(&value, *addresses++, sizeof value);
    return value;
}

// Braces evaluate their elements in order, as the arguments of a call need not.
template <class... Parameters> struct Call {
    Call(void (*entry)(Parameters...), Parameters... arguments) { entry(arguments...); }
};

template <class... Parameters> void call(void (*entry)(Parameters...), const void** addresses) {
    Call<Parameters...>{entry, next_argument<Parameters>(addresses)...};
}
