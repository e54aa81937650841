//! Transcendental functions that give the same bits on every back end.
//!
//! `x.sin()` and its kind call each platform's library, and those differ in the last bits. These
//! use only IEEE operations, in a fixed order, so they agree everywhere, the host included, unless
//! the kernel opts into fast math. Zeros, infinities and NaN are treated as in `std`.
//!
//! An `f64` result is within one unit in the last place of the true value. An `f32` result is the
//! `f64` result rounded.
//!
//! ```
//! use gpuca::{math, prelude::*};
//!
//! #[gpuca_fn]
//! fn logistic(x: f32) -> f32 {
//!     1.0 / (1.0 + math::exp(-x))
//! }
//!
//! assert_eq!(logistic(0.0), 0.5);
//! ```

mod angle;
mod circular;
mod exponential;
mod precise;

use crate::gpuca_fn;

mod sealed {
    use crate::gpuca_fn;

    #[gpuca_fn]
    pub trait Widen: Copy {
        fn widen(self) -> f64;
        fn narrow(wide: f64) -> Self;
    }

    #[gpuca_fn]
    impl Widen for f32 {
        #[inline]
        fn widen(self) -> f64 {
            self as f64
        }

        #[inline]
        fn narrow(wide: f64) -> Self {
            wide as f32
        }
    }

    #[gpuca_fn]
    impl Widen for f64 {
        #[inline]
        fn widen(self) -> f64 {
            self
        }

        #[inline]
        fn narrow(wide: f64) -> Self {
            wide
        }
    }
}

/// `f32` or `f64`. No other type can implement it.
pub trait Float: sealed::Widen {}

impl Float for f32 {}
impl Float for f64 {}

/// The sine of an angle in radians, of any size.
///
/// ```
/// assert_eq!(gpuca::math::sin(std::f64::consts::FRAC_PI_2), 1.0);
/// ```
#[gpuca_fn]
pub fn sin<T: Float>(x: T) -> T {
    T::narrow(circular::sin(x.widen()))
}

/// The cosine of an angle in radians, of any size.
///
/// ```
/// assert_eq!(gpuca::math::cos(std::f32::consts::PI), -1.0);
/// ```
#[gpuca_fn]
pub fn cos<T: Float>(x: T) -> T {
    T::narrow(circular::cos(x.widen()))
}

/// The angle of the point `(x, y)`, from -π to π, as `y.atan2(x)`.
///
/// ```
/// assert_eq!(gpuca::math::atan2(1.0, 0.0), std::f64::consts::FRAC_PI_2);
/// ```
#[gpuca_fn]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    T::narrow(angle::atan2(y.widen(), x.widen()))
}

/// `e` to the power `x`.
///
/// ```
/// assert_eq!(gpuca::math::exp(1.0), std::f32::consts::E);
/// ```
#[gpuca_fn]
pub fn exp<T: Float>(x: T) -> T {
    T::narrow(exponential::exp(x.widen()))
}

/// The natural logarithm.
///
/// ```
/// assert_eq!(gpuca::math::ln(2.0), std::f64::consts::LN_2);
/// ```
#[gpuca_fn]
pub fn ln<T: Float>(x: T) -> T {
    T::narrow(exponential::ln(x.widen()))
}

/// `x` to the power `y`.
///
/// ```
/// assert_eq!(gpuca::math::powf(16.0_f32, 0.25), 2.0);
/// ```
#[gpuca_fn]
pub fn powf<T: Float>(x: T, y: T) -> T {
    T::narrow(exponential::powf(x.widen(), y.widen()))
}
