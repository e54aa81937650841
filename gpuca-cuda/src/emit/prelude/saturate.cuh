// Rust's `as` from a float. The hardware saturates at 32 and 64 bits, but mostly not NaN to 0.
GPUCA_FN i32 to_i32(f32 x) { return __float2int_rz(x); }
GPUCA_FN u32 to_u32(f32 x) { return __float2uint_rz(x); }
GPUCA_FN i64 to_i64(f32 x) { return x != x ? 0 : __float2ll_rz(x); }
GPUCA_FN u64 to_u64(f32 x) { return x != x ? 0 : __float2ull_rz(x); }
GPUCA_FN i32 to_i32(f64 x) { return x != x ? 0 : __double2int_rz(x); }
GPUCA_FN u32 to_u32(f64 x) { return x != x ? 0 : __double2uint_rz(x); }
GPUCA_FN i64 to_i64(f64 x) { return x != x ? 0 : __double2ll_rz(x); }
GPUCA_FN u64 to_u64(f64 x) { return x != x ? 0 : __double2ull_rz(x); }
template <class T> GPUCA_FN T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }
template <class F> GPUCA_FN i8 to_i8(F x) { return i8(clamp(to_i32(x), -128, 127)); }
template <class F> GPUCA_FN u8 to_u8(F x) { return u8(clamp(to_u32(x), 0u, 255u)); }
template <class F> GPUCA_FN i16 to_i16(F x) { return i16(clamp(to_i32(x), -32768, 32767)); }
template <class F> GPUCA_FN u16 to_u16(F x) { return u16(clamp(to_u32(x), 0u, 65535u)); }
