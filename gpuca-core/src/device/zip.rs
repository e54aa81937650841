//! A `zip` for `Items` that lines up by index, and that the CPU vectorises.
//!
//! std's would pair each thread's share with the start of the other side. LLVM also optimises its
//! `next` before inlining it, and then keeps the pair of references in memory. As inherent methods,
//! these take precedence over std's.

use super::Items;
use gpuca_macros::{DeviceType, gpuca_fn, gpuca_role};
use std::{
    iter::Copied,
    ops::{Range, RangeFrom, RangeInclusive},
    slice,
};

/// An [`Items`] and what it is paired with. See [`Items::zip`].
#[derive(Debug, DeviceType)]
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Zip<A, B>(A, B);

/// What [`Items::zip`] pairs with by index: another `Items`, a range of integers, a borrowed slice
/// or array, and its `iter()`, `iter().copied()`, `chunks`, `chunks_exact` or `windows`.
#[gpuca_fn]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lined up with `Items`",
    note = "a thread has only some of the items, so zip with a slice or another `Items`, or \
            compute the value from the item's index"
)]
pub trait LinesUp: Iterator {
    /// What belongs to the next item, which has this index.
    #[doc(hidden)]
    fn beside(&mut self, index: usize) -> Option<Self::Item>;
}

/// The left side of a [`Zip`].
#[gpuca_fn]
pub trait Indexed: Iterator {
    fn index_of(item: &Self::Item) -> usize;
}

#[gpuca_fn]
impl<T> Items<'_, T> {
    /// Pairs each item with the element of the same index, up to the end of the shorter side.
    #[inline(always)]
    #[gpuca_role(Zip)]
    pub fn zip<U: IntoIterator<IntoIter: LinesUp>>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip(self, other.into_iter())
    }
}

#[gpuca_fn]
impl<A, B> Zip<A, B> {
    /// As [`Items::zip`].
    #[inline(always)]
    #[gpuca_role(Zip)]
    pub fn zip<U: IntoIterator<IntoIter: LinesUp>>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip(self, other.into_iter())
    }
}

#[gpuca_fn]
impl<A: Indexed, B: LinesUp> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let item = self.0.next()?;
        let other = self.1.beside(A::index_of(&item))?;
        Some((item, other))
    }
}

#[gpuca_fn]
impl<T> Indexed for Items<'_, T> {
    #[inline(always)]
    fn index_of(item: &Self::Item) -> usize {
        item.0
    }
}

#[gpuca_fn]
impl<A: Indexed, B: LinesUp> Indexed for Zip<A, B> {
    #[inline(always)]
    fn index_of(item: &Self::Item) -> usize {
        A::index_of(&item.0)
    }
}

// Taking the element by its index instead could give it to two threads.
#[gpuca_fn]
impl<T> LinesUp for Items<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn beside(&mut self, _: usize) -> Option<Self::Item> {
        self.next()
    }
}

#[gpuca_fn]
impl<A: Indexed, B: LinesUp> LinesUp for Zip<A, B> {
    #[inline(always)]
    #[track_caller]
    fn beside(&mut self, _: usize) -> Option<Self::Item> {
        self.next()
    }
}

#[gpuca_fn]
impl<I: LinesUp> LinesUp for &mut I {
    #[inline(always)]
    #[track_caller]
    fn beside(&mut self, index: usize) -> Option<Self::Item> {
        I::beside(self, index)
    }
}

/// For iterators whose `nth` takes constant time.
macro_rules! random_access {
    ($([$($generics:tt)*] $ty:ty $(where [$($bounds:tt)*])?),*) => {$(
        #[gpuca_fn]
        impl<$($generics)*> LinesUp for $ty $(where $($bounds)*)? {
            #[inline(always)]
            #[track_caller]
            fn beside(&mut self, index: usize) -> Option<Self::Item> {
                Self::clone(self).nth(index)
            }
        }
    )*};
}

random_access! {
    [T: Clone] Range<T> where [Range<T>: Iterator],
    [T: Clone] RangeFrom<T> where [RangeFrom<T>: Iterator],
    [T: Clone] RangeInclusive<T> where [RangeInclusive<T>: Iterator],
    [T] slice::Iter<'_, T>,
    [T] slice::Chunks<'_, T>,
    [T] slice::ChunksExact<'_, T>,
    [T] slice::Windows<'_, T>,
    [T: Copy] Copied<slice::Iter<'_, T>>
}
