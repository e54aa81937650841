//! Ranges of integers, and what each operator makes of them.

use gpuca_ir::{BinaryOp, Scalar};

/// The multiples of `2^zeros` from `low` to `high`, which are both multiples too. Never empty: an
/// unreachable value may have any interval. A `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
    zeros: u32,
}

impl Interval {
    pub fn exactly(value: i128) -> Self {
        Self::new(value, value, 0)
    }

    pub fn between(low: i128, high: i128) -> Self {
        Self::new(low, high, 0)
    }

    /// All values of the type.
    pub fn of(scalar: Scalar) -> Self {
        let span = 1 << bits(scalar);
        match scalar.is_signed() {
            true => Self::between(-span / 2, span / 2 - 1),
            false => Self::between(0, span - 1),
        }
    }

    /// There must be a multiple of `2^zeros` between the ends.
    fn new(low: i128, high: i128, zeros: u32) -> Self {
        let zeros = zeros.min(u64::BITS);
        let (low, high) = (-(-low >> zeros << zeros), high >> zeros << zeros);
        let zeros = match low == high {
            true => low.trailing_zeros().min(u64::BITS),
            false => zeros,
        };
        Self { low, high, zeros }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high && self.zeros <= other.zeros
    }

    pub fn hull(self, other: Self) -> Self {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Self::new(low, high, self.zeros.min(other.zeros))
    }

    /// As `hull`, but an end that moves jumps to the type's limit, so that iteration soon
    /// converges.
    pub fn widened(self, other: Self, scalar: Scalar) -> Self {
        let all = Self::of(scalar).hull(other);
        let low = if other.low < self.low { all } else { self }.low;
        let high = if other.high > self.high { all } else { self }.high;
        Self::new(low, high, self.zeros.min(other.zeros))
    }

    pub fn at_most(self, limit: i128) -> Self {
        Self::new(self.low, limit.clamp(self.low, self.high), self.zeros)
    }

    pub fn at_least(self, limit: i128) -> Self {
        Self::new(limit.clamp(self.low, self.high), self.high, self.zeros)
    }

    pub fn without(self, value: i128) -> Self {
        match value {
            _ if value == self.low => self.at_least(value + 1),
            _ if value == self.high => self.at_most(value - 1),
            _ => self,
        }
    }

    /// Rust's `as`.
    pub fn wrapped(self, scalar: Scalar) -> Self {
        let all = Self::of(scalar);
        let wraps = (self.low - all.low) >> bits(scalar) << bits(scalar);
        let zeros = self.zeros.min(bits(scalar));
        if self.high - wraps <= all.high {
            Self::new(self.low - wraps, self.high - wraps, zeros)
        } else {
            Self::new(all.low, all.high, zeros)
        }
    }

    /// `scalar` is the type of `self`. Of the comparisons it knows `Less` and `Equal`.
    pub fn binary(self, operator: BinaryOp, scalar: Scalar, other: Self) -> Self {
        let exact = self.unwrapped(operator, scalar, other);
        exact.map_or(Self::of(scalar), |exact| exact.wrapped(scalar))
    }

    fn unwrapped(self, operator: BinaryOp, scalar: Scalar, other: Self) -> Option<Self> {
        let (a, b) = (self, other);
        let common_zeros = a.zeros.min(b.zeros);
        let truth = |always: bool, ever: bool| Self::between(always.into(), ever.into());
        // A division has been checked for zero.
        let divisor = (b.low >= 0).then(|| Self::between(b.low.max(1), b.high.max(1)));
        match operator {
            BinaryOp::Add => Some(Self::new(a.low + b.low, a.high + b.high, common_zeros)),
            BinaryOp::Subtract => Some(Self::new(a.low - b.high, a.high - b.low, common_zeros)),
            BinaryOp::Multiply => a.corners(b, a.zeros + b.zeros, i128::checked_mul),
            BinaryOp::Divide => a.corners(divisor?, 0, i128::checked_div),
            BinaryOp::Remainder if 0 <= a.low && a.high < b.low => Some(a),
            BinaryOp::Remainder => {
                let most = divisor?.high - 1;
                Some(Self::between(a.low.clamp(-most, 0), a.high.clamp(0, most)))
            }
            BinaryOp::ShiftLeft => {
                let count = b.shift_count(scalar);
                let zeros = a.zeros + count.low as u32;
                a.corners(count, zeros, |a, count| a.checked_mul(1 << count))
            }
            BinaryOp::ShiftRight => {
                a.corners(b.shift_count(scalar), 0, |a, count| Some(a >> count))
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => a.bitwise(operator, b),
            BinaryOp::Less => Some(truth(a.high < b.low, a.low < b.high)),
            BinaryOp::Equal => Some(truth(
                a.single().is_some() && a == b,
                a.low <= b.high && b.low <= a.high,
            )),
            _ => None,
        }
    }

    /// For an operation that is monotonic in each operand.
    fn corners(self, other: Self, zeros: u32, of: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let (a, b) = (of(self.low, other.low)?, of(self.low, other.high)?);
        let (c, d) = (of(self.high, other.low)?, of(self.high, other.high)?);
        let (low, high) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
        // This leaves room for the sums in `wrapped`.
        (low.unsigned_abs().max(high.unsigned_abs()) < 1 << 126)
            .then(|| Self::new(low, high, zeros))
    }

    fn shift_count(self, shifted: Scalar) -> Self {
        let all = Self::between(0, i128::from(bits(shifted)) - 1);
        if all.covers(self) { self } else { all }
    }

    fn bitwise(self, operator: BinaryOp, other: Self) -> Option<Self> {
        let (a, b) = (self, other);
        if let (Some(a), Some(b)) = (a.single(), b.single()) {
            return Some(Self::exactly(match operator {
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                _ => a ^ b,
            }));
        }
        if operator == BinaryOp::And {
            let masks = [a, b].into_iter().filter(|mask| mask.low >= 0);
            let high = masks.map(|mask| mask.high).min()?;
            return Some(Self::new(0, high, a.zeros.max(b.zeros)));
        }
        if a.low < 0 || b.low < 0 {
            return None;
        }
        let ones = (1 << (i128::BITS - (a.high | b.high).leading_zeros())) - 1;
        let low = if operator == BinaryOp::Or {
            a.low.max(b.low)
        } else {
            0
        };
        Some(Self::new(
            low,
            ones.min(a.high + b.high),
            a.zeros.min(b.zeros),
        ))
    }
}

fn bits(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Bool => 1,
        _ => 8 * scalar.size() as u32,
    }
}

/// The number that a scalar's bits stand for.
pub fn number(scalar: Scalar, bits: u64) -> i128 {
    match scalar.is_signed() {
        true => scalar.sign_extend(bits).into(),
        false => scalar.truncate(bits).into(),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use gpuca_ir::{
        BinaryOp::{self, *},
        Scalar::{self, *},
    };

    use super::{Interval, bits, number};

    const TYPES: [Scalar; 8] = [U8, U16, U32, U64, I8, I16, I32, I64];

    fn edge_value(rng: &mut Rng, scalar: Scalar) -> i128 {
        let centre = [0, 1 << rng.u32(..bits(scalar)), rng.u64(..70), rng.u64(..)][rng.usize(..4)];
        let value = centre.wrapping_add_signed(rng.i64(-2..=2));
        number(scalar, value << [0, 0, 1, 4][rng.usize(..4)])
    }

    /// An interval, and a value in it.
    fn draw(rng: &mut Rng, scalar: Scalar) -> (Interval, i128) {
        let value = edge_value(rng, scalar);
        let others = (0..rng.u8(..3)).map(|_| Interval::exactly(edge_value(rng, scalar)));
        (others.fold(Interval::exactly(value), Interval::hull), value)
    }

    fn in_rust(a: i128, operator: BinaryOp, scalar: Scalar, b: i128) -> Option<i128> {
        let count = b as u32 % bits(scalar);
        let exact = match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a.wrapping_mul(b),
            Divide => a.checked_div(b)?,
            Remainder => a.checked_rem(b)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a << count,
            ShiftRight => a >> count,
            Less => (a < b).into(),
            _ => (a == b).into(),
        };
        Some(number(scalar, exact as u64))
    }

    #[test]
    fn every_result_lies_in_its_interval() {
        let operators = [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor];
        let operators = operators
            .iter()
            .chain(&[ShiftLeft, ShiftRight, Less, Equal]);
        let mut rng = Rng::with_seed(1);
        for _ in 0..20_000 {
            let [scalar, target] = [(); 2].map(|()| TYPES[rng.usize(..TYPES.len())]);
            let ((left, a), (right, b)) = (draw(&mut rng, scalar), draw(&mut rng, scalar));
            let holds = |interval: Interval, value, what: &dyn std::fmt::Debug| {
                assert!(
                    interval.covers(Interval::exactly(value)),
                    "{what:?} of {a} in {left:?} and {b} in {right:?}, as {scalar:?}: {interval:?}"
                );
            };
            for &operator in operators.clone() {
                if let Some(value) = in_rust(a, operator, scalar, b) {
                    holds(left.binary(operator, scalar, right), value, &operator);
                }
            }
            holds(left.wrapped(target), number(target, a as u64), &target);
            holds(left.at_most(a.max(b)), a, &"at_most");
            holds(left.at_least(a.min(b)), a, &"at_least");
            holds(left.without(if a == b { a + 1 } else { b }), a, &"without");
            for value in [a, b] {
                holds(left.widened(right, scalar), value, &"widened");
            }
        }
    }
}
