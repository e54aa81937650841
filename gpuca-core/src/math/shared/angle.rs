//! The inverse circular functions: a multiple of π/4, plus a polynomial of an argument within ±½.

use super::{
    Precise, Real,
    constants::{ASIN, ATAN, EIGHTH_TURN},
    format::{BIAS, two_to},
    polynomial,
};
use gpuca_macros::gpuca_fn;

/// `eighths π/4 + head + tail`.
#[gpuca_fn]
fn turned(eighths: Real, head: Real, tail: Real) -> Real {
    Precise::ordered_sum(eighths * EIGHTH_TURN.high, head)
        .plus(eighths.mul_add(EIGHTH_TURN.low, tail))
}

#[gpuca_fn]
pub fn asin(x: Real) -> Real {
    let size = x.abs();
    let (eighths, head, square) = if size > 0.5 {
        let square = half_angle_square(size);
        (2.0, -2.0 * square.sqrt(), square)
    } else {
        (0.0, size, size * size)
    };
    turned(eighths, head, head * square * polynomial(square, ASIN)).copysign(x)
}

#[gpuca_fn]
pub fn acos(x: Real) -> Real {
    let (eighths, head, square) = if x.abs() > 0.5 {
        let square = half_angle_square(x.abs());
        let eighths = if x < 0.0 { 4.0 } else { 0.0 };
        (eighths, (2.0 * square.sqrt()).copysign(x), square)
    } else {
        (2.0, -x, x * x)
    };
    turned(eighths, head, head * square * polynomial(square, ASIN))
}

/// `sin²(a/2)`, which is exact for `cos a` from ½ on.
#[gpuca_fn]
fn half_angle_square(cosine: Real) -> Real {
    cosine.mul_add(-0.5, 0.5)
}

#[gpuca_fn]
pub fn atan(x: Real) -> Real {
    let size = x.abs();
    let (eighths, rise, run) = if size > 2.0 {
        (2.0, -1.0, size)
    } else if size > 0.5 {
        (1.0, size - 1.0, size + 1.0)
    } else {
        (0.0, size, 1.0)
    };
    let slope = rise / run;
    let square = slope * slope;
    turned(eighths, slope, slope * square * polynomial(square, ATAN)).copysign(x)
}

#[gpuca_fn]
pub fn atan2(y: Real, x: Real) -> Real {
    let is_steep = y.abs() > x.abs();
    let (rise, run) = if is_steep { (x, y) } else { (y, x) };
    let (mut eighths, slope) = first_octant(rise.abs(), run.abs());
    let square = slope.high * slope.high;
    let correction = (-square).mul_add(slope.low, slope.low);
    let tail = (slope.high * square).mul_add(polynomial(square, ATAN), correction);

    let mut sign = 1.0;
    if is_steep {
        (eighths, sign) = (2.0 - eighths, -sign);
    }
    if x.is_sign_negative() {
        (eighths, sign) = (4.0 - eighths, -sign);
    }
    turned(eighths, sign * slope.high, sign * tail).copysign(y)
}

/// For `rise <= run`: 0 or 1 eighths of a turn, and the slope that is left after them.
#[gpuca_fn]
fn first_octant(rise: Real, run: Real) -> (Real, Precise) {
    const LARGE: Real = two_to(BIAS / 2);
    const LIFT: Real = two_to(BIAS / 2 - 4);
    // Keeps the sum, its reciprocal and the division's remainder normal.
    let factor = if run < LARGE { LIFT } else { 0.125 };
    let (rise, run) = if run == Real::INFINITY {
        (if rise == run { 1.0 } else { 0.0 * rise }, 1.0)
    } else {
        (rise * factor, if run == 0.0 { 1.0 } else { run * factor })
    };
    let eighths: Real = if 2.0 * rise > run { 1.0 } else { 0.0 };
    let divisor = Precise::ordered_sum(run, eighths * rise);
    (
        eighths,
        Precise::exactly(eighths.mul_add(-run, rise)).over(divisor),
    )
}
