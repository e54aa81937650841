using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

#define GPUCA_FN __device__ __forceinline__
// NVRTC has no `offsetof`.
#ifndef GPUCA_OFFSET
#define GPUCA_OFFSET(type, field) __INTADDR__(&((type*)0)->field)
#endif

template <class T, u64 N> struct Array { T at[N]; };

// ptxas turns a 16-bit `neg` or `abs` of -32768 into +32768. The compiler derives those from many
// operations, so it is kept from seeing where an `i16` comes from.
GPUCA_FN i16 wrap_i16(u32 x) {
    i16 low = i16(x);
#ifdef __CUDA_ARCH__
    asm("cvt.u16.u32 %0, %1;" : "=h"(low) : "r"(x));
#endif
    return low;
}

// ptxas's `rem.s32` assumes that `abs` is never negative, which fails for the minimum. Its `div`
// does not.
GPUCA_FN i32 remainder_i32(i32 a, i32 b) {
    i32 quotient = a / b;
#ifdef __CUDA_ARCH__
    asm("div.s32 %0, %1, %2;" : "=r"(quotient) : "r"(a), "r"(b));
#endif
    return i32(u32(a) - u32(quotient) * u32(b));
}

struct Mailbox;

// What the launches of one runtime share, in device memory.
struct Status {
    u32 faulted;
    u64 print_words_granted;
    u64 print_words_placed;
    Mailbox* mailbox;
};

// The last argument of every kernel. A run range stacks its grids along z.
struct Launch {
    Status* status;
    u32 depth_reciprocal; // (2^32 - 1) / depth; one more divides 16-bit numbers exactly
    u32 depth;            // of one run's grid
    u32 first_run;
    u32 dynamic_shared_bytes;
    u32 kernel;
    u64 number;

    GPUCA_FN u32 runs_before() const { return u32(u64(blockIdx.z) * depth_reciprocal + blockIdx.z >> 32); }
    GPUCA_FN u32 run() const { return first_run + runs_before(); }
    GPUCA_FN u32 block_z() const { return blockIdx.z - runs_before() * depth; }
};

// With programmatic dependent launch, a kernel may start before the previous one's writes are
// visible. The wait alone is not enough: ptxas hoists read-only loads above it, whatever it
// clobbers, and sees through a fake dependence of their addresses. But no compiler may run a load
// that might not be reached. So the same asm statement reads the flag, and the whole kernel is
// conditional on that.
[[nodiscard]] GPUCA_FN bool may_start(const Launch& launch) {
    // Not a volatile load, so that all but a multiprocessor's first warp find the flag in the
    // cache.
#if __CUDA_ARCH__ >= 900
    u32 faulted;
    asm volatile("griddepcontrol.wait; ld.global.u32 %0, [%1];"
        : "=r"(faulted) : "l"(__cvta_generic_to_global(&launch.status->faulted)) : "memory");
    return !faulted;
#else
    return !launch.status->faulted;
#endif
}

// A side effect that only profilers notice. An empty `asm volatile` would keep the compiler from
// removing an endless loop, but not ptxas.
GPUCA_FN void keep_loop() {
#ifdef __CUDA_ARCH__
    asm volatile("pmevent 1;");
#endif
}

// NVVM merges the last instructions of two branches while they are alike. This is like no other.
GPUCA_FN void keep_apart() {
#ifdef __CUDA_ARCH__
    asm volatile("");
#endif
}

// The compiler treats memory that it knows to be unwritten as undefined: such an index could pass
// its bounds check and then take another value. This fake write prevents that, and ptxas drops it.
template <class T> GPUCA_FN void assume_written(T& variable) {
#ifdef __CUDA_ARCH__
    u64 never;
    asm("mov.u64 %0, 0;" : "=l"(never));
    if (never) {
        variable = *(T*)never;
        asm("exit;");
        __builtin_unreachable();
    }
#endif
}

GPUCA_FN void stop_if_faulted(const Launch& launch) {
    if (*(volatile u32*)&launch.status->faulted) asm("exit;");
}
