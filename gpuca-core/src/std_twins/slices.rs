//! The methods of slices.

use super::{
    Integer,
    ranges::fields,
    slice_iterators::{Elements, Parts, Positions},
};
use crate::{
    describe::Typed,
    intrinsics::{duplicate, slice_at, trust_index},
};
use gpuca_macros::gpuca_fn;
use std::{
    cmp::Ordering,
    marker::PhantomData,
    ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
};

/// What `get` takes.
#[gpuca_fn(twin)]
pub trait SliceIndex<T>: Typed + Sized {
    type Output: Typed + ?Sized;

    fn fits(&self, length: usize) -> bool;

    /// Only the checker tests that it fits. The caller gives the result its mutability.
    fn pick(self, slice: &[T]) -> &mut Self::Output;
}

macro_rules! index_impl {
    ($ty:ty => $output:ty { $($methods:tt)* }) => {
        #[gpuca_fn(twin)]
        impl<T> SliceIndex<T> for $ty {
            type Output = $output;
            $($methods)*
        }
    };
}

index_impl!(usize => T {
    fn fits(&self, length: usize) -> bool { *self < length }

    fn pick(self, slice: &[T]) -> &mut T {
        trust_index(self, slice.len());
        unsafe { &mut *slice.as_ptr().cast_mut().add(self) }
    }
});

macro_rules! ranges {
    ($($ty:ty, |$range:pat_param, $length:pat_param| $bounds:expr;)*) => {$(
        index_impl!($ty => [T] {
            fn fits(&self, length: usize) -> bool {
                let ($range, $length) = (self, length);
                let (first, end): (usize, usize) = $bounds;
                first <= end && end <= length
            }

            fn pick(self, slice: &[T]) -> &mut [T] {
                let ($range, $length) = (&self, slice.len());
                let (first, end): (usize, usize) = $bounds;
                trust_index(end, slice.len() + 1);
                trust_index(first, end + 1);
                unsafe { slice_at(slice.as_ptr().cast_mut().add(first), end - first) }
            }
        });
    )*};
}

// No slice has `usize::MAX` elements, so an end that saturates never fits.
ranges! {
    Range<usize>, |range, _| (range.start, range.end);
    RangeFrom<usize>, |range, length| (range.start, length);
    RangeTo<usize>, |range, _| (0, range.end);
    RangeFull, |_, length| (0, length);
    RangeToInclusive<usize>, |range, _| (0, range.end.saturating_add(1));
    RangeInclusive<usize>, |range, _| (range.start().saturating_add(fields(range).exhausted as usize), range.end().saturating_add(1));
}

#[gpuca_fn(twin)]
fn elements<T, R>(slice: &[T]) -> Positions<Elements<T, R>> {
    Positions {
        source: Elements {
            start: slice.as_ptr().cast_mut(),
            item: PhantomData,
        },
        left: 0..slice.len(),
    }
}

#[gpuca_fn(twin)]
fn parts<T, R>(slice: &[T], width: usize, step: usize, count: usize) -> Positions<Parts<T, R>> {
    Positions {
        source: Parts {
            start: slice.as_ptr().cast_mut(),
            length: slice.len(),
            width,
            step,
            item: PhantomData,
        },
        left: 0..count,
    }
}

#[gpuca_fn(twin)]
fn chunks<T, R>(slice: &[T], width: usize, is_exact: bool) -> Positions<Parts<T, R>> {
    assert!(width != 0, "chunk size must be non-zero");
    parts(
        slice,
        width,
        width,
        if is_exact {
            slice.len() / width
        } else {
            slice.len().div_ceil(width)
        },
    )
}

#[gpuca_fn(extend = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        intrinsic!(slice_length)
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn as_ptr(&self) -> *const T {
        intrinsic!(slice_start)
    }
    fn as_mut_ptr(&mut self) -> *mut T {
        intrinsic!(slice_start)
    }

    fn get<I: SliceIndex<T>>(&self, index: I) -> Option<&I::Output> {
        if index.fits(self.len()) {
            Some(index.pick(self))
        } else {
            None
        }
    }
    fn get_mut<I: SliceIndex<T>>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.fits(self.len()) {
            Some(index.pick(self))
        } else {
            None
        }
    }
    unsafe fn get_unchecked<I: SliceIndex<T>>(&self, index: I) -> &I::Output {
        index.pick(self)
    }
    unsafe fn get_unchecked_mut<I: SliceIndex<T>>(&mut self, index: I) -> &mut I::Output {
        index.pick(self)
    }
    fn first(&self) -> Option<&T> {
        self.get(0)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }
    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len().wrapping_sub(1))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self {
            Some((first, rest))
        } else {
            None
        }
    }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if let [first, rest @ ..] = self {
            Some((first, rest))
        } else {
            None
        }
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self {
            Some((last, rest))
        } else {
            None
        }
    }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if let [rest @ .., last] = self {
            Some((last, rest))
        } else {
            None
        }
    }
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        Some((self.get(..middle)?, (middle..).pick(self)))
    }
    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        self.split_at_checked(middle).expect("mid > len")
    }
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        (
            self.get_mut(..middle).expect("mid > len"),
            (middle..).pick(self),
        )
    }

    fn iter(&self) -> Positions<Elements<T, &T>> {
        elements(self)
    }
    fn iter_mut(&mut self) -> Positions<Elements<T, &mut T>> {
        elements(self)
    }
    fn chunks(&self, width: usize) -> Positions<Parts<T, &[T]>> {
        chunks(self, width, false)
    }
    fn chunks_mut(&mut self, width: usize) -> Positions<Parts<T, &mut [T]>> {
        chunks(self, width, false)
    }
    fn chunks_exact(&self, width: usize) -> Positions<Parts<T, &[T]>> {
        chunks(self, width, true)
    }
    fn chunks_exact_mut(&mut self, width: usize) -> Positions<Parts<T, &mut [T]>> {
        chunks(self, width, true)
    }

    fn windows(&self, width: usize) -> Positions<Parts<T, &[T]>> {
        assert!(width != 0, "window size must be non-zero");
        parts(self, width, 1, self.len().saturating_sub(width - 1))
    }

    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|element| *element == *value)
    }
    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= start.len() && self[..start.len()] == *start
    }
    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= end.len() && self[self.len() - end.len()..] == *end
    }
    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2).all(|pair| pair[0] <= pair[1])
    }

    fn swap(&mut self, first: usize, second: usize) {
        (self[second], self[first]) = (duplicate(&self[first]), duplicate(&self[second]));
    }

    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            self.swap(index, self.len() - 1 - index);
        }
    }

    fn rotate_left(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: mid <= self.len()");
        self[..count].reverse();
        self[count..].reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - count);
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for element in self {
            *element = value;
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(
            self.len() == source.len(),
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            source.len(),
            self.len()
        );
        for index in 0..self.len() {
            self[index] = source[index];
        }
    }

    fn copy_within(&mut self, source: Range<usize>, destination: usize)
    where
        T: Copy,
    {
        let count = self[source.start..source.end].len();
        assert!(destination <= self.len() - count, "dest is out of bounds");
        for step in 0..count {
            let offset = if destination <= source.start {
                step
            } else {
                count - 1 - step
            };
            self[destination + offset] = self[source.start + offset];
        }
    }

    /// Of equal elements it finds the last, as the host's does.
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        let end = self.partition_point(|element| compare(element).is_le());
        if end > 0 && compare(&self[end - 1]).is_eq() {
            Ok(end - 1)
        } else {
            Err(end)
        }
    }

    fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| Ord::cmp(element, value))
    }

    fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(
        &self,
        wanted: &K,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|element| Ord::cmp(&key(element), wanted))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut test: P) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if test(middle.pick(self)) {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low
    }

    /// By insertion, for the few elements that one thread holds.
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        for unsorted in 1..self.len() {
            let (element, mut hole) = (duplicate(&self[unsorted]), unsorted);
            while hole > 0 && compare(&element, &self[hole - 1]).is_lt() {
                self[hole] = duplicate(&self[hole - 1]);
                hole -= 1;
            }
            self[hole] = element;
        }
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_by(|left, right| Ord::cmp(left, right))
    }
    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        self.sort_by(|left, right| Ord::cmp(&key(left), &key(right)))
    }

    /// Only for integers: the host's order of other equal elements could not be matched.
    fn sort_unstable(&mut self)
    where
        T: Integer,
    {
        self.sort()
    }
}
