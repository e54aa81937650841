//! Reduces an `f32` angle to ±π/4, and gives the circular functions there.

use super::{
    constants::{COS, DIGITS_OF_2_OVER_PI, FRAC_2_PI, QUARTER_TURN, SIN},
    shared::{FRACTION_BITS, FRACTION_MASK, Precise, ROUNDER, polynomial, two_to},
};
use gpuca_macros::{DeviceType, gpuca_fn};

/// From here on, three parts of π/2 are too few. The digits of 2/π start where this needs them.
const HUGE: f32 = two_to(17);

/// The nearest number of quarter turns, of which two bits count, and the angle that is left.
#[gpuca_fn]
pub fn reduce(x: f32) -> (u32, f32) {
    if x.abs() >= HUGE {
        return reduce_huge(x);
    }
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let turns = rounded - ROUNDER;
    let rest = turns.mul_add(-QUARTER_TURN[0], x);
    let rest = turns.mul_add(-QUARTER_TURN[1], rest);
    (rounded.to_bits(), turns.mul_add(-QUARTER_TURN[2], rest))
}

/// The method of Payne and Hanek: of the digits of 2/π, the early ones add whole turns and the late
/// ones nothing, so a window of 96 is enough.
#[gpuca_fn]
fn reduce_huge(x: f32) -> (u32, f32) {
    const UNITS: [f32; 3] = [two_to(-24), two_to(-46), two_to(-62)];
    let mantissa = x.to_bits() & FRACTION_MASK | 1 << FRACTION_BITS;
    let (first, second, third) = window((x.abs().to_bits() - HUGE.to_bits()) >> FRACTION_BITS);

    // The product is `high`, `low` with the point after two digits.
    let carry = (mantissa as u64 * third as u64) >> 32;
    let product = mantissa as u64 * second as u64 + carry;
    let high = mantissa
        .wrapping_mul(first)
        .wrapping_add((product >> 32) as u32);
    let low = product as u32;
    let quadrant = high.wrapping_add(1 << 29) >> 30;

    // The signed fraction has 62 digits, which convert exactly in three parts.
    let head = ((high << 2) as i32 >> 8) as f32 * UNITS[0];
    let middle = ((high & 0x3F) << 16 | low >> 16) as i32 as f32 * UNITS[1];
    let fraction = Precise::ordered_sum(head, middle);
    let tail = ((low & 0xFFFF) as i32 as f32).mul_add(UNITS[2], fraction.low);
    let tail = tail.mul_add(QUARTER_TURN[0], fraction.high * QUARTER_TURN[1]);
    // `0 * x` turns an infinity into NaN.
    let rest = fraction.high.mul_add(QUARTER_TURN[0], x.mul_add(0.0, tail));
    if x < 0.0 {
        (quadrant.wrapping_neg(), -rest)
    } else {
        (quadrant, rest)
    }
}

/// Three words of the digits from a position below 128.
#[gpuca_fn]
fn window(position: u32) -> (u32, u32, u32) {
    let (a, b, c, d) = Digits::four_words(position >> 5);
    let shift = position & 31;
    (join(a, b, shift), join(b, c, shift), join(c, d, shift))
}

/// Gives the words of 2/π from one of the first four on, in the way that suits each compiler.
#[derive(DeviceType)]
struct Digits;

impl Digits {
    /// LLVM vectorises a loop with selects, but none with a look-up.
    #[inline(always)]
    fn four_words(first: u32) -> (u32, u32, u32, u32) {
        let [a, b, c, d, e, f, g] = DIGITS_OF_2_OVER_PI;
        let (a, b, c, d, e) = if first & 2 == 0 {
            (a, b, c, d, e)
        } else {
            (c, d, e, f, g)
        };
        if first & 1 == 0 {
            (a, b, c, d)
        } else {
            (b, c, d, e)
        }
    }
}

#[gpuca_fn(twin)]
impl Digits {
    /// NVVM unrolls a short loop with a long body only if that indexes a local array. So it
    /// unrolls a loop of sines, as it does one of CUDA's `sinf`.
    fn four_words(first: u32) -> (u32, u32, u32, u32) {
        let [a, b, c, d, e, f, g] = DIGITS_OF_2_OVER_PI;
        [(a, b, c, d), (b, c, d, e), (c, d, e, f), (d, e, f, g)][(first & 3) as usize]
    }
}

#[gpuca_fn]
fn join(high: u32, low: u32, shift: u32) -> u32 {
    high << shift | low >> 1 >> (shift ^ 31)
}

#[gpuca_fn]
pub fn sine(x: f32) -> f32 {
    let square = x * x;
    // Adding zero makes the cube of -0 positive, so that the result is -0.
    x.mul_add(square, 0.0).mul_add(polynomial(square, SIN), x)
}

#[gpuca_fn]
pub fn cosine(x: f32) -> f32 {
    let square = x * x;
    polynomial(square, COS)
        .mul_add(square, -0.5)
        .mul_add(square, 1.0)
}

/// Of `x`, or of `x` plus a quarter turn.
#[gpuca_fn]
pub fn tangent(x: f32, is_turned: bool) -> f32 {
    let (sin, cos) = (sine(x), cosine(x));
    let (rise, run) = if is_turned { (-cos, sin) } else { (sin, cos) };
    rise / run
}
