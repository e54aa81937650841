//! The exponential, the logarithm and powers: split off a power of two, then sum a Taylor series.

use std::f64::consts::{LOG2_E, SQRT_2};

use super::precise::{
    EXPONENT_BIAS, FRACTION_BITS, FRACTION_MASK, Precise, inverse_factorials, inverse_odd_numbers,
    nearest_integer, polynomial, power_of_two,
};
use crate::gpuca_fn;

const LN_2: Precise = Precise::constant(std::f64::consts::LN_2, 2.3190468138462996e-17);
const THIRD: Precise = Precise::constant(1.0 / 3.0, 1.850371707708594e-17);
const FIFTH: Precise = Precise::constant(0.2, -1.1102230246251566e-17);

/// The first term left out is below 2^-62.
const EXP_SERIES: [f64; 13] = inverse_factorials(2, 1);
/// The first term left out is below 2^-70 of the result, since a power magnifies the error.
const ATANH_SERIES: [f64; 10] = inverse_odd_numbers(7);

/// Beyond this the exponential is zero or infinite.
const EXP_LIMIT: f64 = 750.0;

#[gpuca_fn]
pub fn exp(x: f64) -> f64 {
    precise_exp(Precise::exactly(x))
}

#[gpuca_fn]
pub fn ln(x: f64) -> f64 {
    if x > 0.0 && x < f64::INFINITY {
        precise_ln(x).high
    } else if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < 0.0 {
        f64::NAN
    } else {
        x
    }
}

#[gpuca_fn]
pub fn powf(x: f64, y: f64) -> f64 {
    if y == 0.0 || x == 1.0 {
        return 1.0;
    }
    if x.is_nan() || y.is_nan() {
        return f64::NAN;
    }
    let magnitude = positive_power(x.abs(), y);
    if x.is_sign_positive() {
        return magnitude;
    }
    let whole = y.trunc() == y;
    if whole && (0.5 * y).trunc() != 0.5 * y {
        -magnitude
    } else if whole || x == 0.0 || x.is_infinite() {
        magnitude
    } else {
        f64::NAN
    }
}

#[gpuca_fn]
fn positive_power(x: f64, y: f64) -> f64 {
    if x == 1.0 {
        1.0
    } else if x > 0.0 && x < f64::INFINITY {
        precise_exp(precise_ln(x).times(Precise::exactly(y)))
    } else if (x > 1.0) == (y > 0.0) {
        f64::INFINITY
    } else {
        0.0
    }
}

#[gpuca_fn]
fn precise_exp(x: Precise) -> f64 {
    if x.high > EXP_LIMIT {
        return f64::INFINITY;
    }
    if x.high < -EXP_LIMIT {
        return 0.0;
    }
    let doublings = nearest_integer(x.high * LOG2_E);
    let rest = Precise::sum(
        // Exact, since the leading digits cancel.
        (-doublings).mul_add(LN_2.high, x.high),
        x.low - doublings * LN_2.low,
    );
    let head = Precise::sum(1.0, rest.high);
    let tail = rest.high * rest.high * polynomial(rest.high, EXP_SERIES);
    let mantissa = head.high + (head.low + (rest.low * head.high + tail));

    // In two steps, since the power of two alone may overflow or be subnormal.
    let doublings = doublings as i32;
    mantissa * power_of_two(doublings / 2) * power_of_two(doublings - doublings / 2)
}

/// For a positive, finite `x`. Uses `ln m = 2 atanh((m - 1) / (m + 1))`.
#[gpuca_fn]
fn precise_ln(x: f64) -> Precise {
    let (exponent, mantissa) = split_near_one(x);
    let ratio = Precise::exactly(mantissa - 1.0).over(Precise::sum(mantissa, 1.0));
    let square = ratio.times(ratio);
    let tail = Precise::product(square.high, polynomial(square.high, ATANH_SERIES));
    let tail = FIFTH.plus(tail).times(square);
    let tail = THIRD.plus(tail).times(square);
    let atanh = ratio.plus(ratio.times(tail));
    LN_2.times(Precise::exactly(exponent as f64))
        .plus(atanh.scaled(2.0))
}

/// The `e` and the `m` between √½ and √2 for which `x = m * 2^e`.
#[gpuca_fn]
fn split_near_one(x: f64) -> (i32, f64) {
    let shift = if x < f64::MIN_POSITIVE { 64 } else { 0 };
    let bits = (x * power_of_two(shift)).to_bits();
    let exponent = (bits >> FRACTION_BITS) as i32 - EXPONENT_BIAS - shift;
    let mantissa = f64::from_bits(bits & FRACTION_MASK | 1.0_f64.to_bits());
    if mantissa > SQRT_2 {
        (exponent + 1, 0.5 * mantissa)
    } else {
        (exponent, mantissa)
    }
}
