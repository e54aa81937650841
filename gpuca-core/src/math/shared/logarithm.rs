//! Logarithms: split off a power of two, and evaluate a polynomial for a mantissa near 1.

use super::{
    Precise, Real,
    constants::{LN, LOG2_E, LOG10_E, SHORT_LN_2, SHORT_LOG10_2},
    format::split,
    polynomial,
};
use gpuca_macros::gpuca_fn;

#[gpuca_fn]
pub fn ln(x: Real) -> Real {
    let (exponent, mantissa) = split(x);
    let result = add_doublings(near_one(mantissa - 1.0), exponent, SHORT_LN_2);
    unless_special(x, result)
}

#[gpuca_fn]
pub fn log2(x: Real) -> Real {
    let (exponent, mantissa) = split(x);
    let fraction = change_base(near_one(mantissa - 1.0), LOG2_E);
    let result = Precise::ordered_sum(exponent, fraction.high).plus(fraction.low);
    unless_special(x, result)
}

#[gpuca_fn]
pub fn log10(x: Real) -> Real {
    let (exponent, mantissa) = split(x);
    let fraction = change_base(near_one(mantissa - 1.0), LOG10_E);
    unless_special(x, add_doublings(fraction, exponent, SHORT_LOG10_2))
}

#[gpuca_fn]
pub fn log(x: Real, base: Real) -> Real {
    ln(x) / ln(base)
}

#[gpuca_fn]
pub fn ln_1p(x: Real) -> Real {
    if x == 0.0 { x } else { doubled_ln_1p(x, 0.0) }
}

/// `ln(2^doublings (1 + x))`.
#[gpuca_fn]
pub fn doubled_ln_1p(x: Real, doublings: Real) -> Real {
    let sum = Precise::ordered_sum(x.max(1.0), x.min(1.0));
    let (exponent, mantissa) = split(sum.high);
    let (excess, lost) = if exponent == 0.0 {
        (x, 0.0)
    } else {
        (mantissa - 1.0, sum.low / sum.high)
    };
    let mut fraction = near_one(excess);
    fraction.low += lost;
    let result = add_doublings(fraction, exponent + doublings, SHORT_LN_2);
    unless_special(1.0 + x, result)
}

/// `ln(1 + x)` for `1 + x` between √½ and √2. `low` is up to a twentieth of it.
#[gpuca_fn]
fn near_one(x: Real) -> Precise {
    let half = -0.5 * x;
    let high = half.mul_add(x, x);
    let lost = half.mul_add(x, x - high);
    let low = (x * x * x).mul_add(polynomial(x, LN), lost);
    Precise { high, low }
}

#[gpuca_fn]
fn change_base(natural: Precise, factor: Precise) -> Precise {
    Precise::ordered_sum(natural.high, natural.low).times(factor)
}

#[gpuca_fn]
fn add_doublings(fraction: Precise, doublings: Real, each: Precise) -> Real {
    Precise::ordered_sum(doublings * each.high, fraction.high)
        .plus(doublings.mul_add(each.low, fraction.low))
}

/// `result` if `x` is positive and finite, and otherwise the logarithm of `x`.
#[gpuca_fn]
pub fn unless_special(x: Real, result: Real) -> Real {
    let special = if x == 0.0 {
        Real::NEG_INFINITY
    } else {
        Real::NAN
    };
    let ordinary = if x < Real::INFINITY { result } else { x };
    if x > 0.0 { ordinary } else { special }
}
