//! Exponentials: split off a power of two, and evaluate a polynomial for the rest.

use super::{
    Precise, Real,
    constants::{EXP, EXP_M1, EXP2, LN_2, LOG2_E},
    format::{BIAS, EXPONENT_ROUNDER, FRACTION_BITS, at_least, at_most, power_of_two, scale},
    polynomial,
};
use gpuca_macros::gpuca_fn;

/// Beyond this, in either direction, a power of two is zero or infinite.
const EXP2_LIMIT: Real = BIAS as Real + FRACTION_BITS as Real + 2.0;
pub const EXP_LIMIT: Real = EXP2_LIMIT * LN_2.high;
/// After this many halvings, a term no longer counts beside 1.
pub const NEGLIGIBLE: Real = FRACTION_BITS as Real + 8.0;

/// The integer `n` and the `r` within ±ln(2)/2 for which `x = n ln(2) + r`.
#[gpuca_fn]
pub fn reduce(x: Precise) -> (Real, Precise) {
    let doublings = x.high.mul_add(LOG2_E.high, EXPONENT_ROUNDER) - EXPONENT_ROUNDER;
    let rest = Precise::ordered_sum(
        // Exact, since the leading digits cancel.
        doublings.mul_add(-LN_2.high, x.high),
        doublings.mul_add(-LN_2.low, x.low),
    );
    (doublings, rest)
}

#[gpuca_fn]
pub fn exp(x: Real) -> Real {
    let (mantissa, rounded) = unscaled_exp(at_most(at_least(x, -EXP_LIMIT), EXP_LIMIT));
    scale(mantissa, rounded)
}

/// For an `x` whose result is far from overflow and underflow.
#[gpuca_fn]
pub fn moderate_exp(x: Real) -> Real {
    let (mantissa, rounded) = unscaled_exp(x);
    mantissa * power_of_two(rounded - EXPONENT_ROUNDER)
}

/// The arguments of [`scale`].
#[gpuca_fn]
fn unscaled_exp(x: Real) -> (Real, Real) {
    let rounded = x.mul_add(LOG2_E.high, EXPONENT_ROUNDER);
    let doublings = rounded - EXPONENT_ROUNDER;
    let rest = doublings.mul_add(-LN_2.low, doublings.mul_add(-LN_2.high, x));
    let slope = polynomial(rest, EXP).mul_add(rest, 1.0);
    (slope.mul_add(rest, 1.0), rounded)
}

#[gpuca_fn]
pub fn precise_exp(x: Precise) -> Real {
    let (doublings, rest) = reduce(if x.high.abs() > EXP_LIMIT {
        Precise::exactly(EXP_LIMIT.copysign(x.high))
    } else {
        x
    });
    let mantissa = Precise::ordered_sum(1.0, rest.high).plus(beyond_linear(rest));
    scale(mantissa, doublings + EXPONENT_ROUNDER)
}

/// `e^x - 1 - x.high` for a reduced `x`.
#[gpuca_fn]
fn beyond_linear(x: Precise) -> Real {
    (x.high * x.high).mul_add(polynomial(x.high, EXP_M1), x.low.mul_add(x.high, x.low))
}

#[gpuca_fn]
pub fn exp2(x: Real) -> Real {
    let x = at_most(at_least(x, -EXP2_LIMIT), EXP2_LIMIT);
    let rounded = x + EXPONENT_ROUNDER;
    let rest = x - (rounded - EXPONENT_ROUNDER);
    scale(polynomial(rest, EXP2).mul_add(rest, 1.0), rounded)
}

/// Uses `e^x - 1 = 2^n ((1 - 2^-n) + (e^r - 1))`.
#[gpuca_fn]
pub fn exp_m1(x: Real) -> Real {
    let clamped = at_most(at_least(x, -NEGLIGIBLE), EXP_LIMIT);
    let (doublings, rest) = reduce(Precise::exactly(clamped));
    let constant = Precise::sum(1.0, -power_of_two(-at_most(doublings, NEGLIGIBLE)));
    let head = Precise::ordered_sum(constant.high, rest.high);
    let mantissa = head.plus(constant.low + beyond_linear(rest));
    scale(mantissa, doublings + EXPONENT_ROUNDER).copysign(x)
}
