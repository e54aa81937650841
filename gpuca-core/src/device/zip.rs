//! A `zip` for `Items` that the CPU vectorises.
//!
//! LLVM optimises the `next` of std's `Zip` on its own first, and leaves a pair of references in
//! memory there. These methods hide std's.

use super::Items;
use gpuca_macros::{DeviceType, gpuca_fn};

/// Two iterators in step. See [`Items::zip`].
#[derive(Debug, DeviceType)]
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Zip<A, B>(A, B);

#[gpuca_fn]
impl<T> Items<'_, T> {
    /// As [`Iterator::zip`], in a form that the CPU vectorises. Two `Items` of equal length give
    /// a thread the same indices.
    #[inline(always)]
    pub fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip(self, other.into_iter())
    }
}

#[gpuca_fn]
impl<A, B> Zip<A, B> {
    /// As [`Items::zip`].
    #[inline(always)]
    pub fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip(self, other.into_iter())
    }
}

#[gpuca_fn]
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?, self.1.next()?))
    }
}
