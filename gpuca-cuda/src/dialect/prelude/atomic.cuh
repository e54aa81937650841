template <u64 Size> struct Integers { using Unsigned = u32; using Signed = i32; };
template <> struct Integers<8> { using Unsigned = u64; using Signed = i64; };
template <class T> using Bits = typename Integers<sizeof(T)>::Unsigned;
template <class T> using SignedBits = typename Integers<sizeof(T)>::Signed;
template <class T> GPUCA_FN Bits<T> to_bits(T x) { return __builtin_bit_cast(Bits<T>, x); }
template <class T, class B> GPUCA_FN T from_bits(B bits) { return __builtin_bit_cast(T, bits); }

GPUCA_FN void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

GPUCA_FN u32 load_bits_acquire(u32* p) { u32 x; asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(x) : "l"(p) : "memory"); return x; }
GPUCA_FN u64 load_bits_acquire(u64* p) { u64 x; asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(x) : "l"(p) : "memory"); return x; }

template <class T> GPUCA_FN T atomic_load(T* p) { return *(volatile T*)p; }
template <class T> GPUCA_FN void atomic_store(T* p, T x) { *(volatile T*)p = x; }

// Atomic instructions do not work on local memory, where a plain update is enough. The test folds
// away wherever the compiler knows the address space.
template <class T> GPUCA_FN T replace(T* p, T x) { T old = *p; *p = x; return old; }

// Where a pointer is a choice of a local and a shared address, NVVM would convert both to local ones,
// and load from both. So it is not told what the test has found.
template <class T> GPUCA_FN T* opaque(T* p) { asm volatile("" : "+l"(p)); return p; }
#define GPUCA_UPDATE(plain, atomic) (__isLocal(p) ? (p = opaque(p), replace(p, plain)) : atomic)

template <class T> GPUCA_FN T atomic_load_acquire(T* p) { return __isLocal(p) ? *opaque(p) : from_bits<T>(load_bits_acquire((Bits<T>*)p)); }
template <class T> GPUCA_FN T atomic_swap(T* p, T x) { return GPUCA_UPDATE(x, from_bits<T>(atomicExch((Bits<T>*)p, to_bits(x)))); }
template <class T> GPUCA_FN T atomic_add(T* p, T x) { return GPUCA_UPDATE(T(to_bits(*p) + to_bits(x)), T(atomicAdd((Bits<T>*)p, to_bits(x)))); }
template <class T> GPUCA_FN T atomic_and(T* p, T x) { return GPUCA_UPDATE(*p & x, T(atomicAnd((Bits<T>*)p, to_bits(x)))); }
template <class T> GPUCA_FN T atomic_or(T* p, T x) { return GPUCA_UPDATE(*p | x, T(atomicOr((Bits<T>*)p, to_bits(x)))); }
template <class T> GPUCA_FN T atomic_xor(T* p, T x) { return GPUCA_UPDATE(*p ^ x, T(atomicXor((Bits<T>*)p, to_bits(x)))); }
template <class T> GPUCA_FN T atomic_min(T* p, T x) { return GPUCA_UPDATE(x < *p ? x : *p, atomicMin(p, x)); }
template <class T> GPUCA_FN T atomic_max(T* p, T x) { return GPUCA_UPDATE(x > *p ? x : *p, atomicMax(p, x)); }

template <class T> GPUCA_FN T atomic_compare_exchange(T* p, T expected, T x) {
    return GPUCA_UPDATE(to_bits(*p) == to_bits(expected) ? x : *p, from_bits<T>(atomicCAS((Bits<T>*)p, to_bits(expected), to_bits(x))));
}

GPUCA_FN f64 atomic_add(f64* p, f64 x) { return GPUCA_UPDATE(*p + x, atomicAdd(p, x)); }

// The atomic instruction flushes subnormal numbers to zero, which matters only for a tiny addend.
GPUCA_FN f32 atomic_add(f32* p, f32 x) {
    if (!(fabsf(x) < 0x1p-100f)) return GPUCA_UPDATE(*p + x, atomicAdd(p, x));
    for (f32 old = atomic_load(p);;) {
        if (to_bits(old + x) == to_bits(old)) return old;
        f32 seen = atomic_compare_exchange(p, old, old + x);
        if (to_bits(seen) == to_bits(old)) return old;
        old = seen;
    }
}

// As integers, positive floats sort in ascending order and negative ones in descending order, as in
// `total_cmp`. That order puts a NaN first or last by its sign, so a stored NaN that would win the
// comparison must be replaced separately.
template <bool Min, class F> GPUCA_FN F atomic_float_extreme(F* p, F x) {
    if (x != x) return atomic_load(p);
    SignedBits<F>* as_signed = (SignedBits<F>*)p;
    Bits<F>* as_unsigned = (Bits<F>*)p;
    SignedBits<F> bits = to_bits(x);
    for (;;) {
        F old = bits >= 0 ? from_bits<F>(Min ? atomic_min(as_signed, bits) : atomic_max(as_signed, bits))
                          : from_bits<F>(Min ? atomic_max(as_unsigned, to_bits(x)) : atomic_min(as_unsigned, to_bits(x)));
        if (old == old || (SignedBits<F>(to_bits(old)) < 0) != Min) return old;
        if (atomic_compare_exchange(as_unsigned, to_bits(old), to_bits(x)) == to_bits(old)) return old;
    }
}

template <class F> GPUCA_FN F atomic_float_min(F* p, F x) { return atomic_float_extreme<true>(p, x); }
template <class F> GPUCA_FN F atomic_float_max(F* p, F x) { return atomic_float_extreme<false>(p, x); }
