//! Powers.

use super::{
    Precise, Real,
    constants::{ATANH, SHORT_LN_2, THIRD},
    exponential::precise_exp,
    format::split,
    logarithm::unless_special,
    polynomial,
};
use gpuca_macros::gpuca_fn;

#[gpuca_fn]
pub fn powf(x: Real, y: Real) -> Real {
    let logarithm = precise_ln(x.abs());
    let mut exponent = Precise::product(unless_special(x.abs(), logarithm.high), y);
    exponent.low = logarithm.low.mul_add(y, exponent.low);
    let power = precise_exp(exponent);

    // `&` and `|`, unlike `&&` and `||`, leave a GPU no branches.
    let is_whole = y.trunc() == y;
    let is_odd = is_whole & ((0.5 * y).trunc() != 0.5 * y);
    if (y == 0.0) | (x == 1.0) | ((x == -1.0) & y.is_infinite()) {
        1.0
    } else if !is_whole & (x < 0.0) & (x > Real::NEG_INFINITY) {
        Real::NAN
    } else if is_odd {
        power.copysign(x)
    } else {
        power
    }
}

/// For a positive, finite `x`. The exponential magnifies the error by up to its argument, so this
/// has as many more digits as an exponent. Uses `ln m = 2 atanh((m - 1) / (m + 1))`.
#[gpuca_fn]
fn precise_ln(x: Real) -> Precise {
    let (exponent, mantissa) = split(x);
    let ratio = Precise::exactly(mantissa - 1.0).over(Precise::ordered_sum(1.0, mantissa));
    let square = ratio.times(ratio);

    let series = polynomial(square.high, ATANH);
    let high = square.high.mul_add(series, THIRD.high);
    let lost = square.high.mul_add(series, THIRD.high - high);
    let low = square.low.mul_add(series, lost + THIRD.low);
    let tail = square.times(ratio).times(Precise { high, low });
    let atanh = Precise::ordered_sum(ratio.high, tail.high);

    let head = Precise::ordered_sum(exponent * SHORT_LN_2.high, 2.0 * atanh.high);
    let rest = (atanh.low + (ratio.low + tail.low)).mul_add(2.0, head.low);
    Precise::ordered_sum(head.high, exponent.mul_add(SHORT_LN_2.low, rest))
}

/// By squaring from the lowest bit, so that a constant exponent leaves only its products.
#[gpuca_fn]
pub fn powi(x: Real, exponent: i32) -> Real {
    let (mut base, mut power, mut rest) = (x, 1.0, exponent.unsigned_abs());
    while rest > 0 {
        if rest & 1 == 1 {
            power *= base;
        }
        (base, rest) = (base * base, rest >> 1);
    }
    if exponent < 0 { 1.0 / power } else { power }
}
