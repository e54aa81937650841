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

// The GPU's conversions saturate, and most turn NaN into a lone top bit.
template <class T> T convert(double x, T from_nan = T(1ull << (8 * sizeof(T) - 1))) {
    using Limits = std::numeric_limits<T>;
    return x != x ? from_nan : x <= Limits::min() ? Limits::min() : x >= Limits::max() ? Limits::max() : T(x);
}

#define __float2int_rz(x) convert<int>(x, 0)
#define __float2uint_rz(x) convert<unsigned>(x, 0)
#define __float2ll_rz convert<long long>
#define __float2ull_rz convert<unsigned long long>
#define __double2int_rz convert<int>
#define __double2uint_rz convert<unsigned>
#define __double2ll_rz convert<long long>
#define __double2ull_rz convert<unsigned long long>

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
