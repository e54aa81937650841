//! Transcendental functions that give the same bits on every back end.
//!
//! In a kernel or a `#[gpuca_fn]`, `x.sin()` and its kind already mean these functions. Call them by
//! name to get the same bits in other host code, where the methods call the platform's library; in
//! code that is generic over [`Float`]; and for [`erf`], which `std` lacks.
//!
//! They use only IEEE operations and `mul_add`, in a fixed order and in the argument's own precision.
//! Zeros, infinities, NaN and subnormal numbers are treated as in `std`. Each is at least as accurate
//! as CUDA documents for its own, and in `f64` [`sin`], [`cos`], [`atan2`], [`exp`], [`ln`] and
//! [`powf`] are within one unit in the last place. The manual's `library.md` has the measured errors.
//! In a kernel with `fast_math`, none of this holds.
//!
//! ```
//! use gpuca::{math, prelude::*};
//!
//! #[gpuca_fn]
//! fn gelu(x: f32) -> f32 {
//!     0.5 * x * (1.0 + math::erf(x * std::f32::consts::FRAC_1_SQRT_2))
//! }
//!
//! assert_eq!(gelu(10.0), 10.0);
//! ```

macro_rules! origin {
    () => {
        gpuca_ir::Origin::Math
    };
}

mod double;
mod single;

use gpuca_macros::gpuca_fn;

/// `f32` or `f64`. No other type can implement it.
pub trait Float: sealed::Functions {}

impl Float for f32 {}
impl Float for f64 {}

/// Each function has a second name in the sealed trait, because a bound brings that trait's items
/// into scope, where `T::sin` must go on meaning that of a user's other bound.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $hidden:ident($($argument:ident),+ $(; $integer:ident)?);)*) => {
        mod sealed {
            use gpuca_macros::gpuca_fn;

            #[gpuca_fn]
            pub trait Functions: Copy {
                $(fn $hidden($($argument: Self),+ $(, $integer: i32)?) -> Self;)*
                fn gpuca_sin_cos(x: Self) -> (Self, Self);
            }
        }

        functions!(f32, single: $($name $hidden($($argument),+ $(; $integer)?))*);
        functions!(f64, double: $($name $hidden($($argument),+ $(; $integer)?))*);

        $(
            $(#[$doc])*
            #[gpuca_fn]
            pub fn $name<T: Float>($($argument: T),+ $(, $integer: i32)?) -> T {
                T::$hidden($($argument),+ $(, $integer)?)
            }
        )*
    };
    ($ty:ident, $module:ident: $($name:ident $hidden:ident($($argument:ident),+ $(; $integer:ident)?))*) => {
        #[gpuca_fn]
        impl sealed::Functions for $ty {
            $(fn $hidden($($argument: Self),+ $(, $integer: i32)?) -> Self {
                $module::shared::$name($($argument),+ $(, $integer)?)
            })*

            fn gpuca_sin_cos(x: Self) -> (Self, Self) {
                $module::shared::sin_cos(x)
            }
        }
    };
}

functions! {
    /// The sine of an angle in radians, of any size.
    ///
    /// ```
    /// assert_eq!(gpuca::math::sin(std::f64::consts::FRAC_PI_2), 1.0);
    /// ```
    sin gpuca_sin(x);

    /// The cosine of an angle in radians, of any size.
    ///
    /// ```
    /// assert_eq!(gpuca::math::cos(std::f32::consts::PI), -1.0);
    /// ```
    cos gpuca_cos(x);

    /// The tangent of an angle in radians, of any size.
    ///
    /// ```
    /// assert_eq!(gpuca::math::tan(std::f64::consts::FRAC_PI_4), 1.0_f64.next_down());
    /// ```
    tan gpuca_tan(x);

    /// The arc sine, from -π/2 to π/2.
    ///
    /// ```
    /// assert_eq!(gpuca::math::asin(1.0), std::f64::consts::FRAC_PI_2);
    /// ```
    asin gpuca_asin(x);

    /// The arc cosine, from 0 to π.
    ///
    /// ```
    /// assert_eq!(gpuca::math::acos(-1.0), std::f64::consts::PI);
    /// ```
    acos gpuca_acos(x);

    /// The arc tangent, from -π/2 to π/2.
    ///
    /// ```
    /// assert_eq!(gpuca::math::atan(1.0), std::f64::consts::FRAC_PI_4);
    /// ```
    atan gpuca_atan(x);

    /// The angle of the point `(x, y)`, from -π to π, as `y.atan2(x)`.
    ///
    /// ```
    /// assert_eq!(gpuca::math::atan2(1.0, 0.0), std::f64::consts::FRAC_PI_2);
    /// ```
    atan2 gpuca_atan2(y, x);

    /// The hyperbolic sine.
    ///
    /// ```
    /// assert_eq!(gpuca::math::sinh(std::f64::consts::LN_2), 0.75);
    /// ```
    sinh gpuca_sinh(x);

    /// The hyperbolic cosine.
    ///
    /// ```
    /// assert_eq!(gpuca::math::cosh(std::f64::consts::LN_2), 1.25);
    /// ```
    cosh gpuca_cosh(x);

    /// The hyperbolic tangent.
    ///
    /// ```
    /// assert_eq!(gpuca::math::tanh(-20.0_f32), -1.0);
    /// ```
    tanh gpuca_tanh(x);

    /// The inverse hyperbolic sine.
    ///
    /// ```
    /// assert_eq!(gpuca::math::asinh(0.75), std::f64::consts::LN_2);
    /// ```
    asinh gpuca_asinh(x);

    /// The inverse hyperbolic cosine.
    ///
    /// ```
    /// assert_eq!(gpuca::math::acosh(1.25), std::f64::consts::LN_2);
    /// ```
    acosh gpuca_acosh(x);

    /// The inverse hyperbolic tangent.
    ///
    /// ```
    /// assert_eq!(gpuca::math::atanh(1.0), f32::INFINITY);
    /// ```
    atanh gpuca_atanh(x);

    /// `e` to the power `x`.
    ///
    /// ```
    /// assert_eq!(gpuca::math::exp(1.0), std::f32::consts::E);
    /// ```
    exp gpuca_exp(x);

    /// 2 to the power `x`.
    ///
    /// ```
    /// assert_eq!(gpuca::math::exp2(-3.0_f32), 0.125);
    /// ```
    exp2 gpuca_exp2(x);

    /// `exp(x) - 1`, which is accurate near 0 too.
    ///
    /// ```
    /// assert_eq!(gpuca::math::exp_m1(1e-20_f32), 1e-20);
    /// ```
    exp_m1 gpuca_exp_m1(x);

    /// The natural logarithm.
    ///
    /// ```
    /// assert_eq!(gpuca::math::ln(2.0), std::f64::consts::LN_2);
    /// ```
    ln gpuca_ln(x);

    /// `ln(1 + x)`, which is accurate near 0 too.
    ///
    /// ```
    /// assert_eq!(gpuca::math::ln_1p(1e-20_f32), 1e-20);
    /// ```
    ln_1p gpuca_ln_1p(x);

    /// `ln(x) / ln(base)`, with the errors of both and of the division.
    ///
    /// ```
    /// assert_eq!(gpuca::math::log(16.0_f32, 4.0), 2.0);
    /// ```
    log gpuca_log(x, base);

    /// The logarithm to base 2.
    ///
    /// ```
    /// assert_eq!(gpuca::math::log2(0.125_f32), -3.0);
    /// ```
    log2 gpuca_log2(x);

    /// The logarithm to base 10.
    ///
    /// ```
    /// assert_eq!(gpuca::math::log10(1000.0_f32), 3.0);
    /// ```
    log10 gpuca_log10(x);

    /// `x` to the power `y`.
    ///
    /// ```
    /// assert_eq!(gpuca::math::powf(16.0_f32, 0.25), 2.0);
    /// ```
    powf gpuca_powf(x, y);

    /// `x` to the power `n`, by repeated squaring. The error grows with `n`.
    ///
    /// ```
    /// assert_eq!(gpuca::math::powi(2.0_f32, -2), 0.25);
    /// ```
    powi gpuca_powi(x; n);

    /// The cube root.
    ///
    /// ```
    /// assert_eq!(gpuca::math::cbrt(-27.0_f32), -3.0);
    /// ```
    cbrt gpuca_cbrt(x);

    /// `sqrt(x² + y²)`, without overflow or underflow on the way.
    ///
    /// ```
    /// assert_eq!(gpuca::math::hypot(3.0_f32, 4.0), 5.0);
    /// ```
    hypot gpuca_hypot(x, y);

    /// The error function.
    ///
    /// ```
    /// assert_eq!(gpuca::math::erf(0.5_f32), 0.5204999);
    /// ```
    erf gpuca_erf(x);
}

/// [`sin`] and [`cos`], for little more than the time of one.
///
/// ```
/// assert_eq!(gpuca::math::sin_cos(0.0_f32), (0.0, 1.0));
/// ```
#[gpuca_fn]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    T::gpuca_sin_cos(x)
}
