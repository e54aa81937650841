//! Takes floats apart and puts them together.

use super::{Bits, Real};
use gpuca_macros::gpuca_fn;

pub const FRACTION_BITS: u32 = Real::MANTISSA_DIGITS - 1;
pub const FRACTION_MASK: Bits = (1 << FRACTION_BITS) - 1;
pub const BIAS: i32 = Real::MAX_EXP - 1;

/// Adding this rounds a small number to an integer, which is then in the sum's low bits.
pub const ROUNDER: Real = 1.5 * two_to(FRACTION_BITS as i32);
/// The same, with the biases of the two factors of [`scale`].
pub const EXPONENT_ROUNDER: Real = ROUNDER + 2.0 * BIAS as Real;

/// For constants.
pub const fn two_to(exponent: i32) -> Real {
    Real::from_bits(((exponent + BIAS) as Bits) << FRACTION_BITS)
}

/// For an integer that is the exponent of a normal number.
#[gpuca_fn]
pub fn power_of_two(exponent: Real) -> Real {
    Real::from_bits((exponent + (ROUNDER + BIAS as Real)).to_bits() << FRACTION_BITS)
}

/// `x * 2^n`, given `n + EXPONENT_ROUNDER`. It takes two factors, since the power alone may
/// overflow or be subnormal.
#[gpuca_fn]
pub fn scale(x: Real, rounded: Real) -> Real {
    let first = rounded.to_bits() << (FRACTION_BITS - 1) & !FRACTION_MASK;
    let second = (rounded.to_bits() << FRACTION_BITS).wrapping_sub(first);
    x * Real::from_bits(first) * Real::from_bits(second)
}

/// The `e` and the `m` between √½ and √2 for which a positive, finite `x` is `m * 2^e`.
#[gpuca_fn]
pub fn split(x: Real) -> (Real, Real) {
    const NORMALISER: Real = two_to(FRACTION_BITS as i32);
    const LEAST: Bits = (std::f64::consts::FRAC_1_SQRT_2 as Real).to_bits();
    const CARRY: Bits = two_to(0).to_bits() - LEAST;
    let (normal, offset) = if x < Real::MIN_POSITIVE {
        (
            x * NORMALISER,
            ROUNDER + (BIAS as Real + FRACTION_BITS as Real),
        )
    } else {
        (x, ROUNDER + BIAS as Real)
    };
    // A mantissa from √2 on carries into the exponent.
    let bits = normal.to_bits().wrapping_add(CARRY);
    let exponent = Real::from_bits(bits >> FRACTION_BITS | ROUNDER.to_bits()) - offset;
    (exponent, Real::from_bits((bits & FRACTION_MASK) + LEAST))
}

/// Unlike `min`, it keeps a NaN.
#[gpuca_fn]
pub fn at_most(x: Real, limit: Real) -> Real {
    if x > limit { limit } else { x }
}

/// Unlike `max`, it keeps a NaN.
#[gpuca_fn]
pub fn at_least(x: Real, limit: Real) -> Real {
    if x < limit { limit } else { x }
}
