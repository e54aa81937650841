//! Reduces an `f64` angle to ±π/4, and gives the circular functions there. Unlike those of `f32`
//! they stay within one unit in the last place, for which the reduced angle has two parts.

use super::{
    constants::{COS, DIGITS_OF_2_OVER_PI, FRAC_2_PI, QUARTER_TURN, SIN},
    shared::{FRACTION_BITS, FRACTION_MASK, Precise, ROUNDER, polynomial, two_to},
};
use gpuca_macros::gpuca_fn;

/// From here on, three parts of π/2 are too few.
const HUGE: f64 = two_to(30);

/// A reference, so that a GPU reads the table where it lies.
const DIGITS: &[u64; 20] = &DIGITS_OF_2_OVER_PI;

/// The nearest number of quarter turns, of which two bits count, and the angle that is left.
#[gpuca_fn]
pub fn reduce(x: f64) -> (u64, Precise) {
    if x.abs() >= HUGE {
        return reduce_huge(x);
    }
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let turns = rounded - ROUNDER;
    let second = Precise::product(turns, -QUARTER_TURN[1]);
    // The first step is exact, since the leading digits cancel.
    let mut rest = Precise::sum(turns.mul_add(-QUARTER_TURN[0], x), second.high);
    rest.low += turns.mul_add(-QUARTER_TURN[2], second.low);
    (rounded.to_bits(), rest)
}

/// The method of Payne and Hanek: of the digits of 2/π, the early ones add whole turns and the late
/// ones nothing, so a window of 192 is enough.
#[gpuca_fn]
#[cold]
fn reduce_huge(x: f64) -> (u64, Precise) {
    const UNITS: [f64; 3] = [two_to(-42), two_to(-84), two_to(-126)];
    /// The number whose last digit, times the table's first, is a half turn.
    const ORIGIN: f64 = two_to(FRACTION_BITS as i32 - 62);
    let mantissa = x.to_bits() & FRACTION_MASK | 1 << FRACTION_BITS;
    let window = (x.abs().to_bits().wrapping_sub(ORIGIN.to_bits()) >> FRACTION_BITS) as usize;
    let (first, second, third) = (
        digits_from(window),
        digits_from(window + 64),
        digits_from(window + 128),
    );

    // The product is `high`, `low` with the point after two digits.
    let (low, carry) = mantissa
        .wrapping_mul(second)
        .overflowing_add(high_product(mantissa, third));
    let high = mantissa
        .wrapping_mul(first)
        .wrapping_add(high_product(mantissa, second))
        .wrapping_add(carry as u64);
    let quadrant = high.wrapping_add(1 << 61) >> 62;

    // The signed fraction has 126 digits, which convert exactly in three parts.
    let head = ((high << 2) as i64 >> 22) as f64 * UNITS[0];
    let middle = ((high & 0xF_FFFF) << 22 | low >> 42) as f64 * UNITS[1];
    let mut fraction = Precise::ordered_sum(head, middle);
    fraction.low += (low & 0x3FF_FFFF_FFFF) as f64 * UNITS[2];

    // `0 * x` turns an infinity into NaN.
    let sign = x.mul_add(0.0, x.signum());
    let rest = fraction.times(Precise {
        high: sign * QUARTER_TURN[0],
        low: sign * QUARTER_TURN[1],
    });
    (
        if x < 0.0 {
            quadrant.wrapping_neg()
        } else {
            quadrant
        },
        rest,
    )
}

#[gpuca_fn]
fn digits_from(position: usize) -> u64 {
    let (index, shift) = (position / 64, position % 64);
    word(index) << shift | word(index + 1) >> 1 >> (63 - shift)
}

/// The table is long enough, but a bounds check would keep the kernel from its variant without
/// checks.
#[gpuca_fn]
fn word(index: usize) -> u64 {
    if index < DIGITS.len() {
        DIGITS[index]
    } else {
        0
    }
}

/// The upper half of the 128-bit product.
#[gpuca_fn]
fn high_product(a: u64, b: u64) -> u64 {
    let (a_high, a_low) = (a >> 32, a & 0xFFFF_FFFF);
    let (b_high, b_low) = (b >> 32, b & 0xFFFF_FFFF);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xFFFF_FFFF);
    a_high * b_high + (first >> 32) + (second >> 32)
}

#[gpuca_fn]
fn precise_sine(x: Precise) -> Precise {
    let square = x.high * x.high;
    let correction = x.low * square.mul_add(-0.5, 1.0);
    let tail = (x.high * square).mul_add(polynomial(square, SIN), correction);
    Precise::ordered_sum(x.high, tail)
}

#[gpuca_fn]
fn precise_cosine(x: Precise) -> Precise {
    let (square, half) = (x.high * x.high, -0.5 * x.high);
    let head = half.mul_add(x.high, 1.0);
    let correction = (-x.high).mul_add(x.low, half.mul_add(x.high, 1.0 - head));
    let tail = (square * square).mul_add(polynomial(square, COS), correction);
    Precise::ordered_sum(head, tail)
}

#[gpuca_fn]
pub fn sine(x: Precise) -> f64 {
    precise_sine(x).high.copysign(x.high)
}

#[gpuca_fn]
pub fn cosine(x: Precise) -> f64 {
    precise_cosine(x).high
}

/// Of `x`, or of `x` plus a quarter turn.
#[gpuca_fn]
pub fn tangent(x: Precise, is_turned: bool) -> f64 {
    let (sin, cos) = (precise_sine(x), precise_cosine(x));
    let (rise, run, sign) = if is_turned {
        (cos, sin, -x.high)
    } else {
        (sin, cos, x.high)
    };
    let slope = rise.over(run);
    (slope.high + slope.low).copysign(sign)
}
