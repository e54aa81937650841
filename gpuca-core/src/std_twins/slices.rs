//! The methods of slices.

use super::{
    iterators::sources::{elements, parts},
    raw::{SliceIndex, SliceRange},
};
use crate::{
    describe::Typed,
    intrinsics::{duplicate, refuse_fill},
};
use gpuca_macros::gpuca_fn;
use std::slice;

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
