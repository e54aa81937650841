//! The hyperbolic functions and their inverses.

use super::{
    Precise, Real,
    constants::{COSH, SINH, TANH},
    exponential::{EXP_LIMIT, NEGLIGIBLE, moderate_exp, reduce},
    format::{EXPONENT_ROUNDER, FRACTION_BITS, at_most, power_of_two, scale, two_to},
    logarithm::doubled_ln_1p,
    polynomial,
};
use gpuca_macros::gpuca_fn;

/// From here on, `x² ± 1` is as good as `x²`.
const LARGE: Real = two_to(FRACTION_BITS as i32 / 2 + 3);

#[gpuca_fn]
pub fn sinh(x: Real) -> Real {
    mean_of_exponentials(x.abs(), -1.0).copysign(x)
}

#[gpuca_fn]
pub fn cosh(x: Real) -> Real {
    mean_of_exponentials(x.abs(), 1.0)
}

/// `(e^x + sign e^-x) / 2`. With `x = n ln(2) + r` and `w = sign 4^-n`, that is
/// `2^(n - 1) ((1 + w) cosh r + (1 - w) sinh r)`, which needs no division.
#[gpuca_fn]
fn mean_of_exponentials(x: Real, sign: Real) -> Real {
    let (doublings, rest) = reduce(Precise::exactly(at_most(x, EXP_LIMIT)));
    let weight = sign * power_of_two(-at_most(2.0 * doublings, NEGLIGIBLE));
    let (even, odd) = (Precise::ordered_sum(1.0, weight), 1.0 - weight);

    let square = rest.high * rest.high;
    let cosh_tail = square * polynomial(square, COSH);
    let sinh_tail = (square * rest.high).mul_add(polynomial(square, SINH), rest.low);
    let tail = even
        .high
        .mul_add(cosh_tail, odd.mul_add(sinh_tail, even.low));
    let mantissa = even.high + odd.mul_add(rest.high, tail);
    scale(mantissa, doublings + (EXPONENT_ROUNDER - 1.0))
}

#[gpuca_fn]
pub fn tanh(x: Real) -> Real {
    let size = x.abs();
    let result = if size < 1.0 {
        let square = size * size;
        (square * polynomial(square, TANH)).mul_add(size, size)
    } else {
        let share = 1.0 / (moderate_exp(at_most(2.0 * size, NEGLIGIBLE)) + 1.0);
        share.mul_add(-2.0, 1.0)
    };
    result.copysign(x)
}

/// `ln(x + √(x² + 1))`, without cancellation near 0.
#[gpuca_fn]
pub fn asinh(x: Real) -> Real {
    let size = x.abs();
    let (excess, doublings) = if size < LARGE {
        let ratio = size / (1.0 + size.mul_add(size, 1.0).sqrt());
        (size.mul_add(ratio, size), 0.0)
    } else {
        (size - 1.0, 1.0)
    };
    doubled_ln_1p(excess, doublings).copysign(x)
}

/// `ln(x + √(x² - 1))`, without cancellation near 1.
#[gpuca_fn]
pub fn acosh(x: Real) -> Real {
    let (excess, doublings) = if x < LARGE {
        ((x - 1.0) + x.mul_add(x, -1.0).sqrt(), 0.0)
    } else {
        (x - 1.0, 1.0)
    };
    doubled_ln_1p(if x < 1.0 { Real::NAN } else { excess }, doublings)
}

/// `ln((1 + x) / (1 - x)) / 2`, without cancellation near 0.
#[gpuca_fn]
pub fn atanh(x: Real) -> Real {
    let size = if x.abs() > 1.0 { Real::NAN } else { x.abs() };
    let excess = 2.0 * size.mul_add(size / (1.0 - size), size);
    (0.5 * doubled_ln_1p(excess, 0.0)).copysign(x)
}
