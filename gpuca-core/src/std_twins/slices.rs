//! The methods of slices.

use super::{
    iterators::sequences::{elements, parts},
    opaque::Opaque,
};
use crate::{
    describe::Typed,
    intrinsics::{duplicate, refuse_fill, slice_at, trust_index},
};
use gpuca_macros::gpuca_fn;
use std::{
    ops::{Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
    slice,
};

/// What `get` takes.
#[gpuca_fn(twin)]
pub trait SliceIndex<T>: slice::SliceIndex<[T], Output: Typed> + Typed + Sized {
    fn fits(&self, length: usize) -> bool;

    /// Only the checker tests that it fits. The caller gives the result its mutability.
    fn pick(self, slice: &[T]) -> &mut Self::Output;
}

#[gpuca_fn(twin)]
impl<T> SliceIndex<T> for usize {
    fn fits(&self, length: usize) -> bool {
        *self < length
    }

    fn pick(self, slice: &[T]) -> &mut T {
        trust_index(self, slice.len());
        unsafe { &mut *slice.as_ptr().cast_mut().add(self) }
    }
}

/// What `copy_within` takes.
#[gpuca_fn(twin)]
pub trait SliceRange: RangeBounds<usize> + Typed + Sized {
    /// The first index, and the one after the last.
    fn twin_ends(&self, length: usize) -> (usize, usize);

    /// The end as a panic shows it.
    fn twin_written_end(&self) -> usize;
}

macro_rules! ranges {
    ($($ty:ty, |$range:pat_param, $length:pat_param| $bounds:expr, $written:expr $(, $lower:expr)?;)*) => {$(
        #[gpuca_fn(twin)]
        impl SliceRange for $ty {
            fn twin_ends(&self, length: usize) -> (usize, usize) {
                let ($range, $length) = (self, length);
                let (first, end): (usize, usize) = $bounds;
                let lower: usize = 0 $(+ $lower)?;
                (first - lower, end - lower)
            }

            fn twin_written_end(&self) -> usize {
                let $range = self;
                $written
            }
        }

        #[gpuca_fn(twin)]
        impl<T> SliceIndex<T> for $ty {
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
        }
    )*};
}

// No slice has `usize::MAX` elements, so an end that saturates never fits. An exhausted range
// lies after its end as an index, but before it as `RangeBounds`.
ranges! {
    Range<usize>, |range, _| (range.start, range.end), range.end;
    RangeFrom<usize>, |range, length| (range.start, length), 0;
    RangeTo<usize>, |range, _| (0, range.end), range.end;
    RangeFull, |_, length| (0, length), 0;
    RangeToInclusive<usize>, |range, _| (0, range.end.saturating_add(1)), range.end;
    RangeInclusive<usize>, |range, _| (range.start().saturating_add(range.fields().exhausted as usize), range.end().saturating_add(1)), *range.end(), range.fields().exhausted as usize;
}

#[gpuca_fn(twin)]
fn chunk_count(length: usize, width: usize, is_exact: bool) -> usize {
    assert!(width != 0, "chunk size must be non-zero");
    if is_exact {
        length / width
    } else {
        length.div_ceil(width)
    }
}

/// std's `fill` calls a hand-written `clone`, which for a `Copy` type must copy. No bound tells
/// whether it does, so the host tries it.
fn clone_copies<T: Typed + Copy>() -> bool {
    let words = |value: &T| {
        let mut words = Vec::new();
        value.gpuca_flatten(&mut words);
        words
    };
    let mut seed = 0;
    let mut samples =
        (0..64).filter_map(|_| T::gpuca_sample(&mut seed).zip(T::gpuca_sample(&mut seed)));
    samples.all(|(value, mut element)| {
        element.clone_from(&value);
        [T::clone(&value), element]
            .iter()
            .all(|clone| words(clone) == words(&value))
    })
}

#[gpuca_fn(extend = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        intrinsic!(SliceLength)
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn as_ptr(&self) -> *const T {
        intrinsic!(SliceStart)
    }
    fn as_mut_ptr(&mut self) -> *mut T {
        intrinsic!(SliceStart)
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

    fn iter(&self) -> slice::Iter<'_, T> {
        elements(self)
    }
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        elements(self)
    }
    fn chunks(&self, width: usize) -> slice::Chunks<'_, T> {
        parts(self, width, width, chunk_count(self.len(), width, false))
    }
    fn chunks_mut(&mut self, width: usize) -> slice::ChunksMut<'_, T> {
        parts(self, width, width, chunk_count(self.len(), width, false))
    }
    fn chunks_exact(&self, width: usize) -> slice::ChunksExact<'_, T> {
        parts(self, width, width, chunk_count(self.len(), width, true))
    }
    fn chunks_exact_mut(&mut self, width: usize) -> slice::ChunksExactMut<'_, T> {
        parts(self, width, width, chunk_count(self.len(), width, true))
    }

    fn windows(&self, width: usize) -> slice::Windows<'_, T> {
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
        self.len() >= start.len() && *start == self[..start.len()]
    }
    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= end.len() && *end == self[self.len() - end.len()..]
    }

    /// std compares whole runs of 32 pairs before it looks at the outcome, except in the last run.
    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        let mut is_sorted = true;
        for first in 0..self.len().saturating_sub(1) {
            is_sorted &= *first.pick(self) <= *(first + 1).pick(self);
            if !is_sorted && (first % 32 == 31 || first - first % 32 + 33 >= self.len()) {
                return false;
            }
        }
        true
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
        if !on_host!(clone_copies::<T>()) {
            refuse_fill();
        }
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

    fn copy_within<R: SliceRange>(&mut self, source: R, destination: usize)
    where
        T: Copy,
    {
        let (start, end) = source.twin_ends(self.len());
        assert!(
            end <= self.len(),
            "range end index {} out of range for slice of length {}",
            source.twin_written_end(),
            self.len()
        );
        let count = self[start..end].len();
        assert!(destination <= self.len() - count, "dest is out of bounds");
        for step in 0..count {
            let offset = if destination <= start {
                step
            } else {
                count - 1 - step
            };
            self[destination + offset] = self[start + offset];
        }
    }
}
