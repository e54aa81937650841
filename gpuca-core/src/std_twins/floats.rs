//! The methods of `f32` and `f64`.

use super::{Integer, Neg, Number};
use crate::{
    intrinsics::{cast, fast_math, reinterpret},
    math,
};
use gpuca_macros::gpuca_fn;
use std::cmp::Ordering;

pub trait Float: Number + Neg<Output = Self> + math::Float {
    const INFINITY: Self;
    const MIN_POSITIVE: Self;
    const DEGREES_PER_RADIAN: Self;
    const RADIANS_PER_DEGREE: Self;
    type Bits: Integer<Bytes = Self::Bytes>;
}

/// A float, behind any number of references.
pub trait BehindFloat {
    type Number;
}

impl<R: BehindFloat> BehindFloat for &R {
    type Number = R::Number;
}

impl<R: BehindFloat> BehindFloat for &mut R {
    type Number = R::Number;
}

macro_rules! floats {
    ($($ty:ident $bits:ident)*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            type Bytes = [u8; size_of::<$ty>()];
        }

        impl Float for $ty {
            const INFINITY: Self = $ty::INFINITY;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const DEGREES_PER_RADIAN: Self = $ty::to_degrees(1.0);
            const RADIANS_PER_DEGREE: Self = $ty::to_radians(1.0);
            type Bits = $bits;
        }

        impl BehindFloat for $ty {
            type Number = $ty;
        }
    )*};
}
floats!(f32 u32 f64 u64);

/// An integer that is ordered as `total_cmp` orders the floats.
#[gpuca_fn(twin)]
fn total_key<T: Float>(value: T) -> T::Bits {
    let sign = !(<T::Bits>::MAX >> 1);
    if value.is_sign_negative() {
        !value.to_bits()
    } else {
        value.to_bits() | sign
    }
}

macro_rules! methods {
    (
        unary { $($unary:ident $unary_op:ident)* }
        binary { $($binary:ident $binary_op:ident)* }
        transcendental { $($function:ident($($other:ident)?) $library:ident)* }
        $($written:tt)*
    ) => {
        /// The back end's own library, which only fast math uses.
        mod native {
            use super::{Float, gpuca_fn};
            $(
                #[gpuca_fn]
                #[allow(unused_variables)]
                pub fn $function<T: Float>(x: T $(, $other: T)?) -> T { intrinsic!(Math(MathOp::$library)) }
            )*
        }

        #[gpuca_fn(extend = FloatMethods)]
        impl<T: Float> T {
            $(fn $unary(self) -> T { intrinsic!(Math(MathOp::$unary_op)) })*
            $(fn $binary(self, other: T) -> T { intrinsic!(Math(MathOp::$binary_op)) })*
            $(fn $function(self $(, $other: T)?) -> T {
                if fast_math() { native::$function(self $(, $other)?) } else { math::$function(self $(, $other)?) }
            })*
            $($written)*
        }
    };
}

methods! {
    unary { abs Abs floor Floor ceil Ceil trunc Trunc round Round round_ties_even RoundTiesEven sqrt Sqrt }
    binary { copysign Copysign min Min max Max }
    transcendental {
        sin() Sin cos() Cos tan() Tan asin() Asin acos() Acos atan() Atan
        atan2(other) Atan2 sinh() Sinh cosh() Cosh tanh() Tanh asinh() Asinh acosh() Acosh
        atanh() Atanh exp() Exp exp2() Exp2 exp_m1() ExpM1 ln() Ln ln_1p() Ln1p
        log2() Log2 log10() Log10 powf(other) Powf cbrt() Cbrt hypot(other) Hypot
    }

    fn mul_add(self, factor: T, summand: T) -> T { intrinsic!(Math(MathOp::MulAdd)) }
    fn to_bits(self) -> T::Bits { intrinsic!(Reinterpret) }
    fn from_bits(bits: T::Bits) -> T { intrinsic!(Reinterpret) }
    fn to_le_bytes(self) -> T::Bytes { self.to_bits().to_le_bytes() }
    fn to_be_bytes(self) -> T::Bytes { self.to_bits().to_be_bytes() }
    fn to_ne_bytes(self) -> T::Bytes { self.to_le_bytes() }
    fn from_le_bytes(bytes: T::Bytes) -> T { reinterpret(<T::Bits>::from_le_bytes(bytes)) }
    fn from_be_bytes(bytes: T::Bytes) -> T { reinterpret(<T::Bits>::from_be_bytes(bytes)) }
    fn from_ne_bytes(bytes: T::Bytes) -> T { T::from_le_bytes(bytes) }

    fn is_nan(self) -> bool { self != self }
    fn is_infinite(self) -> bool { self.abs() == T::INFINITY }
    fn is_finite(self) -> bool { self.abs() < T::INFINITY }
    fn is_normal(self) -> bool { self.is_finite() && self.abs() >= T::MIN_POSITIVE }
    fn is_subnormal(self) -> bool { self != T::ZERO && self.abs() < T::MIN_POSITIVE }
    fn is_sign_negative(self) -> bool { self.to_bits() > <T::Bits>::MAX >> 1 }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
    fn total_cmp(&self, other: &T) -> Ordering { total_key(*self).cmp(&total_key(*other)) }

    fn fract(self) -> T { self - self.trunc() }
    fn recip(self) -> T { T::ONE / self }
    fn signum(self) -> T { if self.is_nan() { self } else { T::ONE.copysign(self) } }
    fn to_degrees(self) -> T { self * T::DEGREES_PER_RADIAN }
    fn to_radians(self) -> T { self * T::RADIANS_PER_DEGREE }
    fn log(self, base: T) -> T { self.ln() / base.ln() }
    fn powi(self, exponent: i32) -> T { math::powi(self, exponent) }
    fn sin_cos(self) -> (T, T) { if fast_math() { (self.sin(), self.cos()) } else { math::sin_cos(self) } }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min { min } else if self > max { max } else { self }
    }

    fn midpoint(self, other: T) -> T {
        let (left, right): (f64, f64) = (cast(self), cast(other));
        let is_safe = left.abs() <= f64::MAX / 2.0 && right.abs() <= f64::MAX / 2.0;
        cast(if is_safe { (left + right) / 2.0 } else { left / 2.0 + right / 2.0 })
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        if self % other < T::ZERO { if other > T::ZERO { quotient - T::ONE } else { quotient + T::ONE } } else { quotient }
    }

    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if remainder < T::ZERO { remainder + other.abs() } else { remainder }
    }
}
