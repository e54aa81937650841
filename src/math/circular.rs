//! Sine and cosine: remove the quarter turns, then sum a Taylor series on `[-π/4, π/4]`.

use std::f64::consts::FRAC_2_PI;

use super::precise::{
    EXPONENT_BIAS, FRACTION_BITS, FRACTION_MASK, HALF_PI, Precise, inverse_factorials,
    nearest_integer, polynomial, power_of_two,
};
use crate::gpuca_fn;

// The first terms left out are below 2^-58 of the result.
const SINE_SERIES: [f64; 8] = inverse_factorials(3, 2);
const COSINE_SERIES: [f64; 7] = inverse_factorials(4, 2);

/// What π/2 has beyond [`HALF_PI`].
const HALF_PI_REST: f64 = -1.4973849048591698e-33;

/// The binary digits of 2/π: one word before the point, and enough after it for any `f64`.
const TWO_OVER_PI: &[u64; 20] = &[
    0,
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_6BAB,
];

#[gpuca_fn]
pub fn sin(x: f64) -> f64 {
    let sine = advanced_sine(x.abs(), 0);
    if x.is_sign_negative() { -sine } else { sine }
}

#[gpuca_fn]
pub fn cos(x: f64) -> f64 {
    advanced_sine(x.abs(), 1)
}

/// The sine of `x`, which is not negative, plus some quarter turns.
#[gpuca_fn]
fn advanced_sine(x: f64, quarter_turns: u64) -> f64 {
    if !x.is_finite() {
        return f64::NAN;
    }
    let (quadrant, rest) = if x < power_of_two(30) {
        reduce_moderate(x)
    } else {
        reduce_huge(x)
    };
    let quadrant = quadrant + quarter_turns;
    let value = if quadrant & 1 == 0 {
        small_sine(rest)
    } else {
        small_cosine(rest)
    };
    if quadrant & 2 == 0 { value } else { -value }
}

#[gpuca_fn]
fn small_sine(x: Precise) -> f64 {
    let square = x.high * x.high;
    let tail = x.high * square * polynomial(-square, SINE_SERIES);
    x.high + (x.low * (1.0 - 0.5 * square) - tail)
}

#[gpuca_fn]
fn small_cosine(x: Precise) -> f64 {
    let square = x.times(x);
    let head = Precise::sum(1.0, -0.5 * square.high);
    let tail = square.high * square.high * polynomial(-square.high, COSINE_SERIES);
    head.high + (head.low + (tail - 0.5 * square.low))
}

/// The nearest number of quarter turns, and the angle that is left.
#[gpuca_fn]
fn reduce_moderate(x: f64) -> (u64, Precise) {
    let turns = nearest_integer(x * FRAC_2_PI);
    // Exact, since the leading digits cancel.
    let rest = Precise::exactly((-turns).mul_add(HALF_PI.high, x));
    let mut correction = Precise::product(turns, HALF_PI.low);
    correction.low += turns * HALF_PI_REST;
    (turns as u64, rest.minus(correction))
}

/// As [`reduce_moderate`], modulo 4, by the method of Payne and Hanek: of the digits of 2/π, the
/// early ones add whole turns and the late ones nothing, so a window of 192 is enough.
#[gpuca_fn]
fn reduce_huge(x: f64) -> (u64, Precise) {
    let mantissa = x.to_bits() & FRACTION_MASK | 1 << FRACTION_BITS;
    let exponent = (x.to_bits() >> FRACTION_BITS) as i32 - EXPONENT_BIAS - FRACTION_BITS as i32;
    let window = (exponent + 62) as usize;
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
    let head = (high << 2) as i64 >> 22;
    let middle = (high & 0xF_FFFF) << 22 | low >> 42;
    let tail = low & 0x3FF_FFFF_FFFF;
    let fraction = Precise::sum(
        head as f64 * power_of_two(-42),
        middle as f64 * power_of_two(-84),
    )
    .plus(Precise::exactly(tail as f64 * power_of_two(-126)));
    (quadrant, fraction.times(HALF_PI))
}

#[gpuca_fn]
fn digits_from(position: usize) -> u64 {
    let (word, shift) = (position / 64, position % 64);
    TWO_OVER_PI[word] << shift | TWO_OVER_PI[word + 1] >> 1 >> (63 - shift)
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
