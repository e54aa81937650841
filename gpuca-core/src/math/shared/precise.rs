//! Polynomials, and arithmetic with about twice the digits of a `Real`.

use super::Real;
use crate::intrinsics::unroll;
use gpuca_macros::{DeviceType, gpuca_fn};

/// The number `high + low`, where `low` is much the smaller.
#[derive(Clone, Copy, DeviceType)]
pub struct Precise {
    pub high: Real,
    pub low: Real,
}

impl Precise {
    pub const fn constant(high: Real, low: Real) -> Self {
        Self { high, low }
    }
}

#[gpuca_fn]
impl Precise {
    pub fn exactly(high: Real) -> Self {
        // Only the addition of a negative zero can be optimised away.
        Self { high, low: -0.0 }
    }

    /// `a + b` without error.
    pub fn sum(a: Real, b: Real) -> Self {
        let high = a + b;
        let from_b = high - a;
        let low = (a - (high - from_b)) + (b - from_b);
        Self { high, low }
    }

    /// The same in half the time, if `a` is zero or its exponent is not below that of `b`.
    pub fn ordered_sum(a: Real, b: Real) -> Self {
        let high = a + b;
        let low = (a - high) + b;
        Self { high, low }
    }

    /// `a * b` without error, unless it underflows.
    pub fn product(a: Real, b: Real) -> Self {
        let high = a * b;
        let low = a.mul_add(b, -high);
        Self { high, low }
    }

    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        let low = self
            .high
            .mul_add(other.low, self.low.mul_add(other.high, low));
        Self { high, low }
    }

    /// For a divisor whose reciprocal is normal.
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = 1.0 / divisor.high;
        let high = self.high * reciprocal;
        let remainder = (-high).mul_add(divisor.high, self.high) + self.low;
        let low = (-high).mul_add(divisor.low, remainder) * reciprocal;
        Self { high, low }
    }

    /// `self + small`, rounded.
    pub fn plus(self, small: Real) -> Real {
        self.high + (self.low + small)
    }
}

/// The polynomial whose coefficients are given from the highest power down.
#[gpuca_fn]
pub fn polynomial<const N: usize>(x: Real, coefficients: [Real; N]) -> Real {
    // An iterator would take most of the time in a debug build.
    let (mut sum, mut index) = (coefficients[0], 1);
    unroll(0);
    while index < N {
        sum = sum.mul_add(x, coefficients[index]);
        index += 1;
    }
    sum
}
