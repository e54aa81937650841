//! The cube root and the hypotenuse.

use super::{
    Precise, Real,
    constants::{CBRT_2, CBRT_HALF, INVERSE_CBRT, THIRD},
    format::{BIAS, ROUNDER, power_of_two, split, two_to},
    polynomial,
};
use gpuca_macros::gpuca_fn;

/// One step of Newton's method from an estimate of the reciprocal, which spares the division.
#[gpuca_fn]
pub fn cbrt(x: Real) -> Real {
    let (exponent, mantissa) = split(x.abs());
    let third = exponent.mul_add(THIRD.high, ROUNDER) - ROUNDER;
    let left_over = third.mul_add(-3.0, exponent);
    let cube = mantissa * power_of_two(left_over);
    let factor = if left_over > 0.0 {
        CBRT_HALF
    } else if left_over < 0.0 {
        CBRT_2
    } else {
        1.0
    };
    let inverse = factor * polynomial(mantissa - 1.0, INVERSE_CBRT);

    let estimate = cube * (inverse * inverse);
    let square = Precise::product(estimate, estimate);
    let excess = estimate.mul_add(square.low, estimate.mul_add(square.high, -cube));
    let root = excess.mul_add(inverse * inverse * -THIRD.high, estimate);
    if (x != 0.0) & x.is_finite() {
        (root * power_of_two(third)).copysign(x)
    } else {
        x
    }
}

#[gpuca_fn]
pub fn hypot(x: Real, y: Real) -> Real {
    // Any number, scaled if it lies outside these limits, has a normal square.
    const LIMIT: i32 = BIAS * 7 / 20;
    const LIMITS: (Real, Real) = (two_to(-LIMIT), two_to(LIMIT));
    const UP: Real = two_to(2 * LIMIT);
    const DOWN: Real = two_to(-2 * LIMIT);

    let (x, y) = (x.abs(), y.abs());
    let (long, short) = if x < y { (y, x) } else { (x, y) };
    let (factor, back) = if long < LIMITS.0 {
        (UP, DOWN)
    } else if long > LIMITS.1 {
        (DOWN, UP)
    } else {
        (1.0, 1.0)
    };
    let (long, short) = (long * factor, short * factor);
    // Infinite even beside a NaN.
    if x.max(y) == Real::INFINITY {
        Real::INFINITY
    } else {
        long.mul_add(long, short * short).sqrt() * back
    }
}
