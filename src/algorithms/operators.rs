//! How the algorithms are told what to do with an item.
//!
//! A closure of the host cannot be compiled for the device, so an operator is a struct: its fields
//! are the captures, and its `#[gpuca_fn]` impl is the body.

use crate::{DeviceType, gpuca_fn};
use std::cmp::Ordering;

/// Combines two items, for [`reduce`](super::reduce()) and the scans.
///
/// ```
/// use gpuca::{algorithms::{Operator, reduce}, prelude::*};
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct Product;
///
/// #[gpuca_fn]
/// impl Operator<f64> for Product {
///     fn identity(&self) -> f64 {
///         1.0
///     }
///
///     fn combine(&self, left: f64, right: f64) -> f64 {
///         left * right
///     }
/// }
///
/// let rt = Runtime::from_env()?;
/// assert_eq!(reduce(&rt, &rt.upload(&[2.0, 3.0, 4.0])?, Product)?, 24.0);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[gpuca_fn]
pub trait Operator<T>: DeviceType {
    /// The item that changes no other when combined with it.
    fn identity(&self) -> T;

    /// Must be associative, but need not commute: `left` comes from earlier items than `right`.
    fn combine(&self, left: T, right: T) -> T;
}

/// Picks items, for [`select`](super::select()). The [module's example](super) has one.
#[gpuca_fn]
pub trait Predicate<T>: DeviceType {
    /// Whether to keep the item.
    fn test(&self, item: &T) -> bool;
}

/// Assigns items to bins, for [`histogram`](super::histogram()).
///
/// ```
/// use gpuca::{algorithms::{Binning, histogram}, prelude::*};
///
/// /// Bins of width 10 from 0 to 30.
/// #[derive(Clone, Copy, DeviceType)]
/// struct Tens;
///
/// #[gpuca_fn]
/// impl Binning<f32> for Tens {
///     fn bin(&self, x: &f32) -> Option<usize> {
///         if *x >= 0.0 && *x < 30.0 { Some(*x as usize / 10) } else { None }
///     }
/// }
///
/// let rt = Runtime::from_env()?;
/// let mut counts = rt.uninitialized(3)?;
/// histogram(&rt, &rt.upload(&[25.0, -1.0, 3.0, 21.5])?, &mut counts, Tens)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 2]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[gpuca_fn]
pub trait Binning<T>: DeviceType {
    /// The bin that counts the item, if any. A bin that does not exist is a fault.
    fn bin(&self, item: &T) -> Option<usize>;
}

/// Orders items by a number, for [`sort`](super::sort) and [`sort_pairs`](super::sort_pairs).
///
/// ```
/// use gpuca::{algorithms::{SortKey, sort}, prelude::*};
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct BySecond;
///
/// #[gpuca_fn]
/// impl SortKey<(u32, u8)> for BySecond {
///     fn bits(&self) -> u32 {
///         8
///     }
///
///     fn key(&self, pair: &(u32, u8)) -> u64 {
///         pair.1 as u64
///     }
/// }
///
/// let rt = Runtime::from_env()?;
/// let mut pairs = rt.upload(&[(1, 9), (2, 4)])?;
/// sort(&rt, &mut pairs, BySecond)?;
/// assert_eq!(pairs.to_vec()?, [(2, 4), (1, 9)]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[gpuca_fn]
pub trait SortKey<T>: DeviceType {
    /// How many of a key's lowest bits count, at most 64. Each 8 cost a pass over the items.
    fn bits(&self) -> u32;

    /// Items with smaller keys come first.
    fn key(&self, item: &T) -> u64;
}

/// Orders items by comparing them, for [`sort_segments`](super::sort_segments).
///
/// Leave `Kind` out. It only lets [`Ascending`] take floats beside whatever is `Ord`.
///
/// ```
/// use gpuca::{algorithms::{Ascending, Comparison, sort_segments}, prelude::*};
/// use std::cmp::Ordering;
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct ByMagnitude;
///
/// #[gpuca_fn]
/// impl Comparison<f32> for ByMagnitude {
///     fn compare(&self, left: &f32, right: &f32) -> Ordering {
///         Ascending.compare(&left.abs(), &right.abs())
///     }
/// }
///
/// let rt = Runtime::from_env()?;
/// let mut items = rt.upload(&[-3.0, 2.0, -1.0])?;
/// sort_segments(&rt, &mut items, &rt.upload(&[0, 3])?, ByMagnitude)?;
/// assert_eq!(items.to_vec()?, [-1.0, 2.0, -3.0]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[gpuca_fn]
pub trait Comparison<T, Kind = ()>: DeviceType {
    /// Must be a total order.
    fn compare(&self, left: &T, right: &T) -> Ordering;
}

/// Adds numbers. Integers wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct Sum;

/// The smaller number. NaN is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct Min;

/// The larger number. NaN is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct Max;

/// Counts an unsigned integer in the bin of that number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct ByValue;

/// Smallest first: a [`SortKey`] for numbers, and a [`Comparison`] for them and whatever is `Ord`.
///
/// `-0.0` comes before `0.0`. All NaNs are equal and come last. `total_cmp` orders them by sign and
/// payload, which differ between back ends where a kernel has computed the NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct Ascending;

/// The reverse of [`Ascending`], so NaNs come first. Equal items still keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceType)]
pub struct Descending;

/// Sorts unsigned integers by this many of their lowest bits, which saves passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, DeviceType)]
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
                let key = item.to_bits() ^ flipped;
                (if item.is_nan() { $bits::MAX } else { key }) as u64
            }
        }

        #[gpuca_fn]
        impl Comparison<$float, $float> for Ascending {
            #[inline(always)]
            fn compare(&self, left: &$float, right: &$float) -> Ordering {
                self.key(left).cmp(&self.key(right))
            }
        }

        #[gpuca_fn]
        impl Comparison<$float, $float> for Descending {
            #[inline(always)]
            fn compare(&self, left: &$float, right: &$float) -> Ordering {
                Ascending.key(right).cmp(&Ascending.key(left))
            }
        }
    )*};
}
floats!(f32 as u32, f64 as u64);
