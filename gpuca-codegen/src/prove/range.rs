//! Intervals of unbounded integers.

use gpuca_ir::Scalar;

/// An end at or beyond this, away from the other end, is no bound.
const INFINITY: i128 = 1 << 120;

/// Both ends belong to it. An unreachable value may have any range, even an empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const ALL: Self = Self::new(-INFINITY, INFINITY);
    pub const I32: Self = Self::of(Scalar::I32);
    pub const U32: Self = Self::of(Scalar::U32);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// All values of the type. A `bool` is 0 or 1.
    pub const fn of(scalar: Scalar) -> Self {
        let span = match scalar {
            Scalar::Bool => 2,
            _ => 1 << (8 * scalar.size()),
        };
        match scalar.is_signed() {
            true => Self::new(-span / 2, span / 2 - 1),
            false => Self::new(0, span - 1),
        }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high && self.low.abs() < INFINITY).then_some(self.low)
    }

    /// The type of 32 bits that holds it, preferably the signed one.
    pub fn narrow_type(self) -> Option<Scalar> {
        [Scalar::I32, Scalar::U32]
            .into_iter()
            .find(|&one| Self::of(one).covers(self))
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn has_low(self) -> bool {
        self.low > -INFINITY
    }

    pub fn has_high(self) -> bool {
        self.high < INFINITY
    }

    pub fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    pub fn plus(self, other: Self) -> Self {
        let low = match self.has_low() && other.has_low() {
            true => self.low + other.low,
            false => -INFINITY,
        };
        let high = match self.has_high() && other.has_high() {
            true => self.high + other.high,
            false => INFINITY,
        };
        Self::clamped(low, high)
    }

    pub fn times(self, other: Self) -> Self {
        let (low, high) = (
            self.low.saturating_mul(other.low),
            self.high.saturating_mul(other.high),
        );
        if self.low >= 0 && other.low >= 0 {
            return Self::clamped(low, high);
        }
        let a = self.low.saturating_mul(other.high);
        let b = self.high.saturating_mul(other.low);
        Self::clamped(low.min(high).min(a).min(b), low.max(high).max(a).max(b))
    }

    fn clamped(low: i128, high: i128) -> Self {
        Self::new(
            low.clamp(-INFINITY, INFINITY),
            high.clamp(-INFINITY, INFINITY),
        )
    }
}
