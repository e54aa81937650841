//! How the algorithms are told what to do with an item.
//!
//! A closure of the host cannot be compiled for the device, so an operator is a struct: its fields
//! are the captures, and its `#[gpuca_fn]` impl is the body.

use crate::{DeviceType, gpuca_fn};
use std::cmp::Ordering;

/// Combines two items, for [`reduce`](super::reduce()) and the scans.
#[gpuca_fn]
pub trait Operator<T>: DeviceType {
    /// The item that changes no other when combined with it.
    fn identity(&self) -> T;

    /// Must be associative, but need not commute: `left` comes from earlier items than `right`.
    fn combine(&self, left: T, right: T) -> T;
}

/// Picks items, for [`select`](super::select()).
#[gpuca_fn]
pub trait Predicate<T>: DeviceType {
    /// Whether to keep the item.
    fn test(&self, item: &T) -> bool;
}

/// Assigns items to bins, for [`histogram`](super::histogram()).
#[gpuca_fn]
pub trait Binning<T>: DeviceType {
    /// The bin that counts the item, if any. A bin that does not exist is a fault.
    fn bin(&self, item: &T) -> Option<usize>;
}

/// Orders items by a number, for [`sort`](super::sort) and [`sort_pairs`](super::sort_pairs).
#[gpuca_fn]
pub trait SortKey<T>: DeviceType {
    /// How many of a key's lowest bits count, at most 64. Each 8 cost a pass over the items.
    fn bits(&self) -> u32;

    /// Items with smaller keys come first.
    fn key(&self, item: &T) -> u64;
}

/// Orders items by comparing them, for [`sort_segments`](super::sort_segments).
#[gpuca_fn]
pub trait Comparison<T>: DeviceType {
    /// Must be a total order.
    fn compare(&self, left: &T, right: &T) -> Ordering;
}

/// Adds numbers. Integers wrap.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Sum;

/// The smaller number. NaN is ignored.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Min;

/// The larger number. NaN is ignored.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Max;

/// Counts an unsigned integer in the bin of that number.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct ByValue;

/// Smallest first: a [`Comparison`] for whatever is `Ord`, and a [`SortKey`] for numbers, which
/// orders floats as `total_cmp` does.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Ascending;

/// The reverse of [`Ascending`]. Equal items still keep their order.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Descending;

/// Sorts unsigned integers by this many of their lowest bits, which saves passes.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct LowBits(pub u32);

#[gpuca_fn]
impl<T: Ord> Comparison<T> for Ascending {
    #[inline(always)]
    fn compare(&self, left: &T, right: &T) -> Ordering {
        left.cmp(right)
    }
}

#[gpuca_fn]
impl<T: Ord> Comparison<T> for Descending {
    #[inline(always)]
    fn compare(&self, left: &T, right: &T) -> Ordering {
        right.cmp(left)
    }
}

#[gpuca_fn]
impl<T> SortKey<T> for Descending
where
    Ascending: SortKey<T>,
{
    #[inline(always)]
    fn bits(&self) -> u32 {
        <Ascending as SortKey<T>>::bits(&Ascending)
    }

    #[inline(always)]
    fn key(&self, item: &T) -> u64 {
        !Ascending.key(item)
    }
}

macro_rules! operator {
    ($operator:ident for $number:ident: $identity:expr, |$left:ident, $right:ident| $combined:expr) => {
        #[gpuca_fn]
        impl Operator<$number> for $operator {
            #[inline(always)]
            fn identity(&self) -> $number {
                $identity
            }

            #[inline(always)]
            fn combine(&self, $left: $number, $right: $number) -> $number {
                $combined
            }
        }
    };
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        operator!(Sum for $integer: 0, |left, right| left.wrapping_add(right));
        operator!(Min for $integer: $integer::MAX, |left, right| left.min(right));
        operator!(Max for $integer: $integer::MIN, |left, right| left.max(right));

        #[gpuca_fn]
        impl SortKey<$integer> for Ascending {
            #[inline(always)]
            fn bits(&self) -> u32 {
                $integer::BITS
            }

            #[inline(always)]
            fn key(&self, item: &$integer) -> u64 {
                item.abs_diff($integer::MIN) as u64
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! unsigned {
    ($($integer:ident)*) => {$(
        #[gpuca_fn]
        impl Binning<$integer> for ByValue {
            #[inline(always)]
            fn bin(&self, item: &$integer) -> Option<usize> {
                Some(*item as usize)
            }
        }

        #[gpuca_fn]
        impl SortKey<$integer> for LowBits {
            #[inline(always)]
            fn bits(&self) -> u32 {
                self.0
            }

            #[inline(always)]
            fn key(&self, item: &$integer) -> u64 {
                *item as u64
            }
        }
    )*};
}
unsigned!(u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($float:ident as $bits:ident),*) => {$(
        operator!(Sum for $float: 0.0, |left, right| left + right);
        operator!(Min for $float: $float::INFINITY, |left, right| left.min(right));
        operator!(Max for $float: $float::NEG_INFINITY, |left, right| left.max(right));

        #[gpuca_fn]
        impl SortKey<$float> for Ascending {
            #[inline(always)]
            fn bits(&self) -> u32 {
                $bits::BITS
            }

            #[inline(always)]
            fn key(&self, item: &$float) -> u64 {
                let sign = 1 << ($bits::BITS - 1);
                let flipped = if item.is_sign_negative() { $bits::MAX } else { sign };
                (item.to_bits() ^ flipped) as u64
            }
        }
    )*};
}
floats!(f32 as u32, f64 as u64);
