//! Arithmetic with about twice the digits of an `f64`, and what else the functions share.

use crate::{DeviceType, gpuca_fn};

pub const FRACTION_BITS: u32 = 52;
pub const FRACTION_MASK: u64 = (1 << FRACTION_BITS) - 1;
pub const EXPONENT_BIAS: i32 = 1023;

pub const HALF_PI: Precise = Precise::constant(std::f64::consts::FRAC_PI_2, 6.123233995736766e-17);

/// The number `high + low`, where `low` is about the rounding error of `high`.
#[derive(Clone, Copy, DeviceType)]
pub struct Precise {
    pub high: f64,
    pub low: f64,
}

impl Precise {
    pub const fn constant(high: f64, low: f64) -> Self {
        Self { high, low }
    }
}

#[gpuca_fn]
impl Precise {
    pub fn exactly(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    /// `a + b` without error.
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        let low = (a - (high - from_b)) + (b - from_b);
        Self { high, low }
    }

    /// `a * b` without error, unless it underflows.
    pub fn product(a: f64, b: f64) -> Self {
        let high = a * b;
        let low = a.mul_add(b, -high);
        Self { high, low }
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::sum(sum.high, sum.low + (self.low + other.low))
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.scaled(-1.0))
    }

    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        let low = low + (self.high * other.low + self.low * other.high);
        Self { high, low }
    }

    pub fn over(self, divisor: Self) -> Self {
        let high = self.high / divisor.high;
        let remainder = (-high).mul_add(divisor.high, self.high);
        let low = (remainder + (self.low - high * divisor.low)) / divisor.high;
        Self { high, low }
    }

    /// The product with a power of two.
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            high: self.high * factor,
            low: self.low * factor,
        }
    }
}

/// The polynomial whose coefficients are given from the highest power down.
#[gpuca_fn]
pub fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum * x + *coefficient;
    }
    sum
}

/// The coefficients `1 / n!` for [`polynomial`], with `n` from `lowest` in steps of `step`.
pub const fn inverse_factorials<const N: usize>(lowest: usize, step: usize) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let mut factorial = 1.0;
    let mut n = 1;
    let mut term = 0;
    while term < N {
        factorial *= n as f64;
        if n == lowest + term * step {
            term += 1;
            coefficients[N - term] = 1.0 / factorial;
        }
        n += 1;
    }
    coefficients
}

/// The coefficients `1 / n` for [`polynomial`], with the odd `n` from `lowest`.
pub const fn inverse_odd_numbers<const N: usize>(lowest: usize) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let mut term = 0;
    while term < N {
        coefficients[N - 1 - term] = 1.0 / (lowest + 2 * term) as f64;
        term += 1;
    }
    coefficients
}

/// For `|x|` below 2^51. Unlike `round`, it is no library call on any processor.
#[gpuca_fn]
pub fn nearest_integer(x: f64) -> f64 {
    let without_fraction = 1.5 * power_of_two(52);
    (x + without_fraction) - without_fraction
}

/// For exponents of normal numbers.
#[gpuca_fn]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + EXPONENT_BIAS) as u64) << FRACTION_BITS)
}
