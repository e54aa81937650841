//! Literals, and the methods of every type of number on its edge values.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;
use std::num::Wrapping;

cases! {
    fn literals(zero: u8) -> ([u64; 6], [i64; 3], [f64; 5], char, bool) {
        let z = u64::from(zero);
        let integers = [z + 0b1010_1010, 0o777, 0xDEAD_beef_u64, 18_446_744_073_709_551_615, b'\n' as u64, '€' as u64];
        let signed = [-128i8 as i64, -2147483648 as i64, -9_223_372_036_854_775_808];
        (integers, signed, [1., 1e-3, 2.5E+10, 7f32 as f64, 1_000.000_1_f32.into()], (zero + 65) as char, true as u8 > zero)
    }
    on (0);

    fn wrapping(a: Wrapping<i8>, b: Wrapping<i8>, shift: usize) -> ([Wrapping<i8>; 12], Wrapping<u64>, [bool; 2]) {
        let (mut state, wide) = (Wrapping(u64::MAX), Wrapping(a.0 as u64) - Wrapping::default());
        state *= Wrapping(6_364_136_223_846_793_005);
        state += wide;
        state ^= state >> 29;
        state <<= shift;
        let values = [a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << shift, a >> shift, -a, !a];
        (values, state, [a == b, a < b])
    }
    on (Wrapping(-128), Wrapping(-1), 9), (Wrapping(127), Wrapping(127), 67), (Wrapping(100), Wrapping(-77), 0);

    fn transcendentals_have_the_same_bits(x: f64) -> ([f64; 8], [f64; 18]) {
        let f = x as f32;
        let narrow = [f.sin(), f.cos(), f.exp(), f.ln(), f.powf(1.5), f.atan2(2.0), f.tanh(), f.sin_cos().1].map(f64::from);
        let wide = [
            x.tan(), x.asin(), x.acos(), x.atan(), x.sinh(), x.cosh(), x.asinh(), (x + 1.0).acosh(), x.atanh(), x.exp2(), x.exp_m1(),
            x.ln_1p(), x.log2(), x.log10(), x.log(3.0), x.cbrt(), x.hypot(2.0), x.sin(),
        ];
        (narrow, wide)
    }
    on (0.3), (0.77);
}

/// Defines `results(a, b)`, and a test of it against the host on every pair of the edge values.
macro_rules! on_edges {
    ($name:ident: $ty:ident, $edges:expr, |$a:ident, $b:ident| [$($result:expr,)*]) => {
        mod $name {
            use super::*;

            #[allow(unused)]
            type T = $ty;
            const NAMES: &[&str] = &[$(stringify!($result)),*];

            #[gpuca_fn]
            fn results($a: $ty, $b: $ty) -> [u64; NAMES.len()] {
                [$($result.word()),*]
            }

            struct Edges;

            #[gpuca_kernel(Edges, default_kernel, max_threads = 64)]
            fn kernel(edges: &[$ty], out: Items<[u64; NAMES.len()]>) {
                for (i, out) in out {
                    *out = results(edges[i / edges.len()], edges[i % edges.len()]);
                }
            }

            fn on(rt: &Runtime) -> Result<()> {
                let edges: &[$ty] = &$edges;
                let mut out = rt.zeroed(edges.len().pow(2))?;
                Edges::run_kernel_call_interface(rt, Grid::items(out.len()), &rt.upload(edges)?, &mut out)?;
                let pairs = edges.iter().flat_map(|a| edges.iter().map(move |b| (*a, *b)));
                for (found, (a, b)) in out.to_vec()?.into_iter().zip(pairs) {
                    for ((found, expected), name) in found.into_iter().zip(results(a, b)).zip(NAMES) {
                        assert_eq!(found, expected, "{name} for a = {a:?}, b = {b:?}");
                    }
                }
                Ok(())
            }

            on_backends!(on);
        }
    };
}

/// A result as a word that differs whenever it does.
#[gpuca_fn]
trait Word {
    fn word(self) -> u64;
}

macro_rules! words {
    ($($ty:ty)*) => {$(
        #[gpuca_fn]
        impl Word for $ty {
            fn word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
words!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize std::cmp::Ordering);

#[gpuca_fn]
impl Word for f64 {
    fn word(self) -> u64 {
        if self.is_nan() { 1 } else { self.to_bits() }
    }
}

#[gpuca_fn]
impl Word for f32 {
    fn word(self) -> u64 {
        f64::from(self).word()
    }
}

#[gpuca_fn]
impl<T: Word> Word for Option<T> {
    fn word(self) -> u64 {
        self.map_or(0x5EED_5EED_5EED, T::word)
    }
}

#[gpuca_fn]
impl<T: Word> Word for (T, bool) {
    fn word(self) -> u64 {
        self.0.word() ^ if self.1 { 0xF1A6_F1A6_F1A6 } else { 0 }
    }
}

macro_rules! integers {
    ($($name:ident $ty:ident)*; |$a:ident, $b:ident| $own:tt) => {$(integers!(@one $name $ty |$a, $b| $own);)*};
    (@one $name:ident $ty:ident |$a:ident, $b:ident| [$($own:tt)*]) => {
        on_edges!($name: $ty, [0, 1, 2, 3, 7, 9, 10, 64, 100, !0, !1, !8, T::MIN, T::MIN + 1, T::MAX, T::MAX - 1, T::MAX / 2, T::MAX / 2 + 1, T::MAX.isqrt(), T::MAX.isqrt() + 1, T::MAX / 3], |$a, $b| [
            $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(), $a.wrapping_div($b | 1), $a.wrapping_rem($b | 1),
            $a.wrapping_div_euclid($b | 1), $a.wrapping_rem_euclid($b | 1), $a.wrapping_shl($b as u32), $a.wrapping_shr($b as u32), $a.wrapping_pow($b as u32),
            $a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b), $a.overflowing_neg(), $a.overflowing_div($b | 1), $a.overflowing_rem($b | 1),
            $a.overflowing_shl($b as u32), $a.overflowing_shr($b as u32), $a.overflowing_pow($b as u32),
            $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_div($b), $a.checked_rem($b), $a.checked_neg(), $a.checked_pow($b as u32),
            $a.checked_div_euclid($b), $a.checked_rem_euclid($b), $a.checked_shl($b as u32), $a.checked_shr($b as u32), $a.checked_ilog2(),
            $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b), $a.saturating_div($b | 1), $a.saturating_pow($b as u32),
            $a.unbounded_shl($b as u32), $a.unbounded_shr($b as u32), $a.abs_diff($b), $a.midpoint($b), $a.min($b), $a.max($b), $a.clamp(3, $b.max(3)), $a.cmp(&$b),
            $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros(), $a.leading_ones(), $a.trailing_ones(), $a.reverse_bits(),
            $a.rotate_left($b as u32), $a.rotate_right($b as u32), $a.swap_bytes(), $a.to_be(), $ty::from_be($a), $a.to_be_bytes()[0], T::from_be_bytes($a.to_le_bytes()),
            ($a % 3).pow(4), $a.max(0).isqrt(), $a.max(1).ilog10(), $a.max(1).ilog($b.max(2)), $a & $b, $a | $b, $a ^ $b, !$a, $a >> ($b & 7), $a << ($b & 7), $a < $b,
            u8::try_from($a).ok(), i32::try_from($a).ok(), u64::try_from($a).ok(), i64::try_from($a).ok(),
            $a as u8, $a as i8, $a as u16, $a as i16, $a as u32, $a as i32, $a as i64, $a as f32, $a as f64,
            $($own)*
        ]);
    };
}

integers!(on_u8 u8 on_u16 u16 on_u32 u32 on_u64 u64 on_usize usize; |a, b| [
    a.div_ceil(b | 1), a.is_multiple_of(b), a.is_power_of_two(), a.checked_next_power_of_two(), (a / 2).next_power_of_two(), (a / 2).next_multiple_of(b % 9 + 1),
    a.wrapping_add_signed(b.cast_signed()), a.checked_add_signed(b.cast_signed()), a.saturating_add_signed(b.cast_signed()),
]);

integers!(on_i8 i8 on_i16 i16 on_i32 i32 on_i64 i64 on_isize isize; |a, b| [
    (a / 2).abs(), -(a / 2), a.wrapping_abs(), a.checked_abs(), a.overflowing_abs(), a.saturating_abs(), a.saturating_neg(), a.unsigned_abs(), a.signum(),
    a.is_negative(), a.is_positive(), a.wrapping_add_unsigned(b.cast_unsigned()),
]);

macro_rules! floats {
    ($($name:ident $ty:ident)*) => {$(
        on_edges!($name: $ty, [
            0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 0.499_999_97, 3.0, 255.9, 256.0, -129.0, 65_536.5, 2_147_483_648.0, -2_147_483_904.0, 1e19, 2e19,
            T::MAX, T::MIN, T::MIN_POSITIVE, T::MIN_POSITIVE / 8.0, T::EPSILON, T::INFINITY, T::NEG_INFINITY, T::NAN,
        ], |a, b| [
            a + b, a - b, a * b, a / b, a % b, -a, a.mul_add(b, 0.1), a.sqrt(), a.recip(), a.abs(), a.copysign(b), a.signum(), a.min(b) + 0.0, a.max(b) + 0.0,
            a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(), a.clamp(-1.0, 2.0), a.div_euclid(b), a.rem_euclid(b), a.midpoint(b),
            a.to_degrees(), a.to_radians(), a.powi(b as i32 % 7), a < b, a <= b, a == b, a != b, !(a > b), a.partial_cmp(&b), a.total_cmp(&b),
            a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(), a.is_sign_negative(), a.to_bits(), T::from_bits(a.to_bits() >> 1),
            T::from_be_bytes(a.to_le_bytes()), a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize, a as f32, a as f64,
        ]);
    )*};
}
floats!(on_f32 f32 on_f64 f64);
