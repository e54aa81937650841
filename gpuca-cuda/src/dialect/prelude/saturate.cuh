// Rust's `as` from a float. The instruction saturates at 32 and 64 bits, but mostly not NaN to 0.
// It is spelt out, since some compilers take `__float2int_rz` out of range for undefined.
#ifndef GPUCA_TRUNCATE
#define GPUCA_TRUNCATE(types, to, from) asm("cvt.rzi." types " %0, %1;" : "=" to(y) : from(x))
#endif
GPUCA_FN i32 to_i32(f32 x) { i32 y; GPUCA_TRUNCATE("s32.f32", "r", "f"); return y; }
GPUCA_FN u32 to_u32(f32 x) { u32 y; GPUCA_TRUNCATE("u32.f32", "r", "f"); return y; }
GPUCA_FN i64 to_i64(f32 x) { i64 y; GPUCA_TRUNCATE("s64.f32", "l", "f"); return x != x ? 0 : y; }
GPUCA_FN u64 to_u64(f32 x) { u64 y; GPUCA_TRUNCATE("u64.f32", "l", "f"); return x != x ? 0 : y; }
GPUCA_FN i32 to_i32(f64 x) { i32 y; GPUCA_TRUNCATE("s32.f64", "r", "d"); return x != x ? 0 : y; }
GPUCA_FN u32 to_u32(f64 x) { u32 y; GPUCA_TRUNCATE("u32.f64", "r", "d"); return x != x ? 0 : y; }
GPUCA_FN i64 to_i64(f64 x) { i64 y; GPUCA_TRUNCATE("s64.f64", "l", "d"); return x != x ? 0 : y; }
GPUCA_FN u64 to_u64(f64 x) { u64 y; GPUCA_TRUNCATE("u64.f64", "l", "d"); return x != x ? 0 : y; }
template <class T> GPUCA_FN T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }
template <class F> GPUCA_FN i8 to_i8(F x) { return i8(clamp(to_i32(x), -128, 127)); }
template <class F> GPUCA_FN u8 to_u8(F x) { return u8(clamp(to_u32(x), 0u, 255u)); }
template <class F> GPUCA_FN i16 to_i16(F x) { return i16(clamp(to_i32(x), -32768, 32767)); }
template <class F> GPUCA_FN u16 to_u16(F x) { return u16(clamp(to_u32(x), 0u, 65535u)); }
