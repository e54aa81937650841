//! The methods of integers, near the ends of their ranges.

use crate::trace::*;
use gpuca::prelude::*;

/// Small, near a power of two, or anything; and of either sign.
#[gpuca_fn]
fn bits(t: Trace) -> u64 {
    let base = [0, 1 << 7, 1 << 31, 1 << 63, t.bits() >> t.below(64)][t.below(5)];
    let near = base.wrapping_add(t.below(5) as u64).wrapping_sub(2);
    if t.coin() { near } else { near.wrapping_neg() }
}

macro_rules! integers {
    ($($name:ident: $ty:ident, $other:ident, |$t:ident, $a:ident, $b:ident, $c:ident| { $($own:tt)* })*) => {seeded! {$(
        fn $name($t) {
            let ($a, $b, $c, n) = (bits($t) as $ty, bits($t) as $ty, bits($t) as $other, $t.below(70) as u32);
            $t.note([$a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(), $a.wrapping_shl(n), $a.wrapping_shr(n), $a.wrapping_pow(n)]);
            $t.note([$a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b), $a.overflowing_neg(), $a.overflowing_shl(n), $a.overflowing_shr(n), $a.overflowing_pow(n)]);
            $t.note([$a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_neg(), $a.checked_shl(n), $a.checked_shr(n), $a.checked_pow(n)]);
            $t.note([$a.checked_div($b), $a.checked_rem($b), $a.checked_div_euclid($b), $a.checked_rem_euclid($b), $a.checked_pow(n).map(|_| $a.pow(n))]);
            $t.note([$a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b), $a.saturating_pow(n), $a.unbounded_shl(n), $a.unbounded_shr(n)]);
            $t.note([$a.midpoint($b), $a.rotate_left(n), $a.rotate_right(n), $a.reverse_bits(), $a.swap_bytes(), $a.to_be(), $a.clamp($b.min(1), $b.max(1))]);
            $t.note([$a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.leading_ones(), $a.trailing_zeros(), $a.trailing_ones()]);
            $t.note((($a.abs_diff($b), $a.checked_ilog2()), ($a.to_be_bytes(), $ty::from_be_bytes($a.to_le_bytes()))));
            if $b != 0 {
                $t.note([$a.wrapping_div($b), $a.wrapping_rem($b), $a.wrapping_div_euclid($b), $a.wrapping_rem_euclid($b), $a.saturating_div($b)]);
                $t.note([$a.overflowing_div($b), $a.overflowing_rem($b)]);
            }
            if $a > 0 {
                $t.note(($a.isqrt(), [$a.ilog2(), $a.ilog10(), $a.ilog($b.max(2))]));
            }
            $($own)*
        }
    )*}};
}

macro_rules! pairs {
    ($($unsigned_name:ident $unsigned:ident $signed_name:ident $signed:ident;)*) => {$(integers! {
        $unsigned_name: $unsigned, $signed, |t, a, b, c| {
            t.note([a.wrapping_add_signed(c), a.saturating_add_signed(c), a.div_ceil(b.max(1)), (a / 2).next_power_of_two(), (a / 2).next_multiple_of(b / 2 + 1)]);
            t.note(([a.checked_add_signed(c), a.checked_next_power_of_two()], a.overflowing_add_signed(c)));
            t.note(([a.is_power_of_two(), a.is_multiple_of(b)], a.cast_signed()));
        }
        $signed_name: $signed, $unsigned, |t, a, b, c| {
            t.note([a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.signum(), (a / 2).abs(), a.wrapping_add_unsigned(c)]);
            t.note((([a.unsigned_abs(), a.cast_unsigned()], [a.is_positive(), a.is_negative()]), (a.checked_abs(), a.overflowing_abs())));
        }
    })*};
}

pairs! {
    unsigned_8 u8 signed_8 i8;
    unsigned_64 u64 signed_64 i64;
}

#[gpuca_fn]
trait Own {
    fn is_negative(self) -> bool;
}

#[gpuca_fn]
impl Own for u32 {
    fn is_negative(self) -> bool {
        self >> 31 == 1
    }
}

seeded! {
    fn a_name_that_only_the_other_sign_has(t) {
        t.note((t.bits() as u32).is_negative());
    }
}
