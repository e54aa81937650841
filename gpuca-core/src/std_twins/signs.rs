//! The methods that only signed, or only unsigned, integers have.

use super::{
    Number, Signed, Unsigned,
    integers::{limit, unless},
};
use crate::intrinsics::cast;
use gpuca_macros::gpuca_fn;

#[gpuca_fn(extend = SignedMethods)]
impl<T: Signed> T {
    fn abs(self) -> T {
        if self < T::ZERO { T::ZERO - self } else { self }
    }
    fn wrapping_abs(self) -> T {
        if self < T::ZERO {
            self.wrapping_neg()
        } else {
            self
        }
    }
    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
    }
    fn checked_abs(self) -> Option<T> {
        unless(self.overflowing_abs())
    }
    fn saturating_abs(self) -> T {
        self.checked_abs().unwrap_or(T::MAX)
    }
    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.wrapping_abs())
    }
    fn saturating_neg(self) -> T {
        T::ZERO.saturating_sub(self)
    }
    fn signum(self) -> T {
        cast::<bool, T>(self > T::ZERO) - cast(self < T::ZERO)
    }
    fn is_positive(self) -> bool {
        self > T::ZERO
    }
    fn is_negative(self) -> bool {
        self < T::ZERO
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self.wrapping_add(cast(other))
    }
    fn cast_unsigned(self) -> T::Unsigned {
        intrinsic!(Cast)
    }
}

#[gpuca_fn(extend = UnsignedMethods)]
impl<T: Unsigned> T {
    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self.wrapping_add(cast(other))
    }
    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, carry) = self.overflowing_add(cast(other));
        (sum, carry != (other < <T::Signed>::ZERO))
    }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless(self.overflowing_add_signed(other))
    }
    fn saturating_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other)
            .unwrap_or(limit(other < <T::Signed>::ZERO))
    }
    fn cast_signed(self) -> T::Signed {
        intrinsic!(Cast)
    }
    fn div_ceil(self, other: T) -> T {
        self / other + cast(self % other != T::ZERO)
    }
    fn is_multiple_of(self, other: T) -> bool {
        if other == T::ZERO {
            self == T::ZERO
        } else {
            self % other == T::ZERO
        }
    }
    fn next_multiple_of(self, other: T) -> T {
        let remainder = self % other;
        if remainder == T::ZERO {
            self
        } else {
            self + (other - remainder)
        }
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> T {
        if self <= T::ONE {
            T::ONE
        } else {
            (T::MAX >> (self - T::ONE).leading_zeros()) + T::ONE
        }
    }
    fn checked_next_power_of_two(self) -> Option<T> {
        T::ONE.checked_shl(T::BITS - self.saturating_sub(T::ONE).leading_zeros())
    }
}
