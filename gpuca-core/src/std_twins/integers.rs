//! The methods that all integers have, written once.

use super::{Ord, operators::traits::*};
use crate::{
    describe::Typed,
    intrinsics::{self, cast, multiply_high, unspecified},
};
use gpuca_macros::gpuca_fn;

/// What integers and floats share.
pub trait Number:
    Copy
    + Typed
    + std::iter::Sum
    + std::iter::Product
    + super::PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    /// An array of as many bytes.
    type Bytes: Typed + super::IndexMut<usize, Output = u8> + super::Index<usize>;
}

/// The sums and products that are std's own. An author's `Sum` need not add.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot make a `{Self}` the sum or the product of `{Item}`s",
    note = "use `fold`"
)]
pub trait TotalOf<Item>: Number {}

impl<T: Number> TotalOf<T> for T {}
impl<T: Number> TotalOf<&T> for T {}

pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const IS_SIGNED: bool;
    const MIN: Self;
    const MAX: Self;
    type Unsigned: Unsigned;
    type Signed: Signed;
}

pub trait Signed: Integer {}

pub trait Unsigned: Integer {}

/// An integer, behind any number of references.
pub trait BehindInteger {
    type Number;
}

impl<R: BehindInteger> BehindInteger for &R {
    type Number = R::Number;
}

impl<R: BehindInteger> BehindInteger for &mut R {
    type Number = R::Number;
}

macro_rules! integers {
    ($($unsigned:ident $signed:ident)*) => {$(
        integers!(@one $unsigned $unsigned $signed);
        integers!(@one $signed $unsigned $signed);
        impl Unsigned for $unsigned {}
        impl Signed for $signed {}
    )*};
    (@one $ty:ident $unsigned:ident $signed:ident) => {
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            type Bytes = [u8; size_of::<$ty>()];
        }

        impl Integer for $ty {
            const BITS: u32 = $ty::BITS;
            const IS_SIGNED: bool = $ty::MIN != 0;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            type Unsigned = $unsigned;
            type Signed = $signed;
        }

        impl BehindInteger for $ty {
            type Number = $ty;
        }
    };
}
integers!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

/// The bits, zero-extended.
#[gpuca_fn(twin)]
fn widened<T: Integer, W: Integer>(value: T) -> W {
    cast(cast::<T, T::Unsigned>(value))
}

#[gpuca_fn(twin)]
pub(super) fn unless<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

#[gpuca_fn(twin)]
fn division_overflows<T: Integer>(left: T, right: T) -> bool {
    T::IS_SIGNED && left == T::MIN && right == !T::ZERO
}

/// `T::MIN` if `is_negative`, and otherwise `T::MAX`.
#[gpuca_fn(twin)]
pub(super) fn limit<T: Integer>(is_negative: bool) -> T {
    if is_negative { T::MIN } else { T::MAX }
}

#[gpuca_fn(extend = IntegerMethods)]
impl<T: Integer> T {
    fn wrapping_add(self, other: T) -> T {
        intrinsic!(Wrapping(Operator::Add))
    }
    fn wrapping_sub(self, other: T) -> T {
        intrinsic!(Wrapping(Operator::Sub))
    }
    fn wrapping_mul(self, other: T) -> T {
        intrinsic!(Wrapping(Operator::Mul))
    }
    fn wrapping_neg(self) -> T {
        intrinsic!(Wrapping(Operator::Neg))
    }
    fn wrapping_shl(self, count: u32) -> T {
        intrinsic!(Wrapping(Operator::Shl))
    }
    fn wrapping_shr(self, count: u32) -> T {
        intrinsic!(Wrapping(Operator::Shr))
    }
    fn wrapping_div(self, other: T) -> T {
        self.overflowing_div(other).0
    }
    fn wrapping_rem(self, other: T) -> T {
        self.overflowing_rem(other).0
    }
    fn wrapping_div_euclid(self, other: T) -> T {
        if division_overflows(self, other) {
            self
        } else {
            self.div_euclid(other)
        }
    }
    fn wrapping_rem_euclid(self, other: T) -> T {
        if division_overflows(self, other) {
            T::ZERO
        } else {
            self.rem_euclid(other)
        }
    }
    fn wrapping_pow(self, exponent: u32) -> T {
        self.overflowing_pow(exponent).0
    }

    fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != (other < T::ZERO))
    }

    fn overflowing_sub(self, other: T) -> (T, bool) {
        let difference = self.wrapping_sub(other);
        (
            difference,
            if T::IS_SIGNED {
                (difference > self) != (other < T::ZERO)
            } else {
                self < other
            },
        )
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self.wrapping_mul(other);
        let (left, right, low): (u64, u64, u64) = (cast(self), cast(other), cast(product));
        if T::BITS < 64 {
            return (product, left.wrapping_mul(right) != low);
        }
        // The signed high half is the unsigned one, minus the other factor for each negative
        // factor.
        let mut high = multiply_high(left, right);
        if self < T::ZERO {
            high = high.wrapping_sub(right);
        }
        if other < T::ZERO {
            high = high.wrapping_sub(left);
        }
        (
            product,
            high != if product < T::ZERO { u64::MAX } else { 0 },
        )
    }

    fn overflowing_div(self, other: T) -> (T, bool) {
        if division_overflows(self, other) {
            (self, true)
        } else {
            (self / other, false)
        }
    }
    fn overflowing_rem(self, other: T) -> (T, bool) {
        if division_overflows(self, other) {
            (T::ZERO, true)
        } else {
            (self % other, false)
        }
    }
    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }
    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self.wrapping_shl(count), count >= T::BITS)
    }
    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self.wrapping_shr(count), count >= T::BITS)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut power, mut overflowed) = (self, T::ONE, false);
        while exponent > 0 {
            let mut flag = false;
            if exponent & 1 == 1 {
                (power, flag) = power.overflowing_mul(base);
            }
            overflowed |= flag;
            exponent >>= 1;
            if exponent > 0 {
                (base, flag) = base.overflowing_mul(base);
                overflowed |= flag;
            }
        }
        (power, overflowed)
    }

    fn checked_add(self, other: T) -> Option<T> {
        unless(self.overflowing_add(other))
    }
    fn checked_sub(self, other: T) -> Option<T> {
        unless(self.overflowing_sub(other))
    }
    fn checked_mul(self, other: T) -> Option<T> {
        unless(self.overflowing_mul(other))
    }
    fn checked_div(self, other: T) -> Option<T> {
        if other == T::ZERO {
            None
        } else {
            unless(self.overflowing_div(other))
        }
    }
    fn checked_rem(self, other: T) -> Option<T> {
        if other == T::ZERO {
            None
        } else {
            unless(self.overflowing_rem(other))
        }
    }
    fn checked_div_euclid(self, other: T) -> Option<T> {
        self.checked_div(other).map(|_| self.div_euclid(other))
    }
    fn checked_rem_euclid(self, other: T) -> Option<T> {
        self.checked_rem(other).map(|_| self.rem_euclid(other))
    }
    fn checked_neg(self) -> Option<T> {
        unless(self.overflowing_neg())
    }
    fn checked_shl(self, count: u32) -> Option<T> {
        unless(self.overflowing_shl(count))
    }
    fn checked_shr(self, count: u32) -> Option<T> {
        unless(self.overflowing_shr(count))
    }
    fn checked_pow(self, exponent: u32) -> Option<T> {
        unless(self.overflowing_pow(exponent))
    }
    fn checked_ilog2(self) -> Option<u32> {
        if self > T::ZERO {
            Some(T::BITS - 1 - self.leading_zeros())
        } else {
            None
        }
    }

    fn saturating_add(self, other: T) -> T {
        self.checked_add(other).unwrap_or(limit(other < T::ZERO))
    }
    fn saturating_sub(self, other: T) -> T {
        if T::IS_SIGNED {
            self.checked_sub(other).unwrap_or(limit(other > T::ZERO))
        } else if self < other {
            T::ZERO
        } else {
            self - other
        }
    }
    fn saturating_mul(self, other: T) -> T {
        self.checked_mul(other)
            .unwrap_or(limit((self < T::ZERO) != (other < T::ZERO)))
    }
    fn saturating_div(self, other: T) -> T {
        if division_overflows(self, other) {
            T::MAX
        } else {
            self / other
        }
    }
    fn saturating_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent)
            .unwrap_or(limit(self < T::ZERO && exponent % 2 == 1))
    }
    fn unbounded_shl(self, count: u32) -> T {
        self.checked_shl(count).unwrap_or(T::ZERO)
    }
    fn unbounded_shr(self, count: u32) -> T {
        self.checked_shr(count)
            .unwrap_or(self >> (T::BITS - 1) >> 1)
    }

    fn abs_diff(self, other: T) -> T::Unsigned {
        cast(if self < other {
            other.wrapping_sub(self)
        } else {
            self.wrapping_sub(other)
        })
    }

    fn pow(self, mut exponent: u32) -> T {
        let (mut base, mut power) = (self, T::ONE);
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = power * base;
            }
            exponent >>= 1;
            if exponent > 0 {
                base = base * base;
            }
        }
        power
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if self % other >= T::ZERO {
            quotient
        } else if other > T::ZERO {
            quotient - T::ONE
        } else {
            quotient + T::ONE
        }
    }

    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if remainder < T::ZERO {
            remainder.wrapping_add(if other < T::ZERO {
                other.wrapping_neg()
            } else {
                other
            })
        } else {
            remainder
        }
    }

    /// Rounds towards zero.
    fn midpoint(self, other: T) -> T {
        let floor = (self & other) + ((self ^ other) >> 1);
        floor + (cast::<bool, T>(floor < T::ZERO) & (self ^ other))
    }

    fn ilog2(self) -> u32 {
        self.checked_ilog2()
            .expect("argument of integer logarithm must be positive")
    }
    fn ilog10(self) -> u32 {
        self.ilog(cast(10_u8))
    }

    fn ilog(self, base: T) -> u32 {
        assert!(
            base > T::ONE,
            "base of integer logarithm must be at least 2"
        );
        assert!(
            self > T::ZERO,
            "argument of integer logarithm must be positive"
        );
        let (mut rest, mut logarithm) = (self, 0);
        while rest >= base {
            (rest, logarithm) = (rest / base, logarithm + 1);
        }
        logarithm
    }

    fn isqrt(self) -> T {
        assert!(
            self >= T::ZERO,
            "argument of integer square root cannot be negative"
        );
        // The float's root is off by at most one.
        let value: u64 = cast(self);
        let root = ((value as f64).sqrt() as u64).min(u32::MAX as u64);
        cast(if root * root > value {
            root - 1
        } else {
            root + (value - root * root > 2 * root) as u64
        })
    }

    fn count_ones(self) -> u32 {
        if T::BITS == 64 {
            intrinsics::count_ones::<u64>(widened(self))
        } else {
            intrinsics::count_ones::<u32>(widened(self))
        }
    }

    fn leading_zeros(self) -> u32 {
        if T::BITS == 64 {
            intrinsics::leading_zeros::<u64>(widened(self))
        } else {
            intrinsics::leading_zeros::<u32>(widened(self)) - (32 - T::BITS)
        }
    }

    fn trailing_zeros(self) -> u32 {
        if T::BITS == 64 {
            intrinsics::trailing_zeros::<u64>(widened(self))
        } else {
            intrinsics::trailing_zeros(widened::<T, u32>(self) | (1_u64 << T::BITS) as u32)
        }
    }

    fn reverse_bits(self) -> T {
        if T::BITS == 64 {
            cast(intrinsics::reverse_bits::<u64>(widened(self)))
        } else {
            cast(intrinsics::reverse_bits::<u32>(widened(self)) >> (32 - T::BITS))
        }
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, count: u32) -> T {
        let bits: T::Unsigned = cast(self);
        cast(bits.wrapping_shl(count) | bits.wrapping_shr(count.wrapping_neg()))
    }

    fn rotate_right(self, count: u32) -> T {
        self.rotate_left(count.wrapping_neg())
    }

    fn swap_bytes(self) -> T {
        let mut swapped = T::ZERO;
        for byte in 0..T::BITS / 8 {
            swapped =
                swapped | widened::<u8, T>(cast(self >> (8 * byte))) << (T::BITS - 8 - 8 * byte);
        }
        swapped
    }

    // Devices, and the hosts that drive them, are little-endian.
    fn to_le(self) -> T {
        self
    }
    fn to_be(self) -> T {
        self.swap_bytes()
    }
    fn from_le(value: T) -> T {
        value
    }
    fn from_be(value: T) -> T {
        value.swap_bytes()
    }
    fn to_ne_bytes(self) -> T::Bytes {
        self.to_le_bytes()
    }
    fn to_be_bytes(self) -> T::Bytes {
        self.swap_bytes().to_le_bytes()
    }
    fn from_ne_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes)
    }
    fn from_be_bytes(bytes: T::Bytes) -> T {
        T::from_le_bytes(bytes).swap_bytes()
    }

    fn to_le_bytes(self) -> T::Bytes {
        let mut bytes: T::Bytes = unspecified();
        for byte in 0..T::BITS / 8 {
            bytes[byte as usize] = cast(self >> (8 * byte));
        }
        bytes
    }

    fn from_le_bytes(bytes: T::Bytes) -> T {
        let mut value = T::ZERO;
        for byte in 0..T::BITS / 8 {
            value = value | cast::<u8, T>(bytes[byte as usize]) << (8 * byte);
        }
        value
    }
}
