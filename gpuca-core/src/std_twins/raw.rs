//! The twins of std's `unsafe` functions, and the unchecked slicing that other twins build on.
//!
//! Twins have no code on the host, and the IR has no aliasing rules. So a helper here may give a
//! `&mut` from a `&`, and serves both the shared and the mutable method of std.

#![allow(unsafe_code)]

use super::opaque::Opaque;
use crate::{
    describe::Typed,
    intrinsics::{cast, duplicate, slice_at, trust_index},
};
use gpuca_macros::gpuca_fn;
use std::{
    ops::{Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
    slice,
};

macro_rules! pointers {
    ($($name:ident $kind:tt { $($own:tt)* })*) => {$(
        #[gpuca_fn(extend = $name)]
        impl<T> *$kind T {
            unsafe fn add(self, count: usize) -> *$kind T { intrinsic!(Offset) }
            unsafe fn offset(self, count: isize) -> *$kind T { intrinsic!(Offset) }
            fn wrapping_add(self, count: usize) -> *$kind T { intrinsic!(Offset) }
            fn cast<U>(self) -> *$kind U { intrinsic!(Cast) }
            #[gpuca_macros::gpuca_role(Address)]
            fn addr(self) -> usize { self as usize }
            fn is_null(self) -> bool { cast::<*$kind T, usize>(self) == 0 }
            unsafe fn read(self) -> T { duplicate(&*self) }
            $($own)*
        }
    )*};
}

pointers! {
    ConstPointerMethods const {
        fn cast_mut(self) -> *mut T { intrinsic!(Cast) }
    }
    MutPointerMethods mut {
        fn cast_const(self) -> *const T { intrinsic!(Cast) }
        unsafe fn write(self, value: T) { *self = value }
    }
}

#[gpuca_fn(twin)]
pub unsafe fn from_raw_parts<'a, T>(start: *const T, length: usize) -> &'a [T] {
    intrinsic!(SliceAt)
}

#[gpuca_fn(twin)]
pub unsafe fn from_raw_parts_mut<'a, T>(start: *mut T, length: usize) -> &'a mut [T] {
    intrinsic!(SliceAt)
}

/// What `get` takes.
#[gpuca_fn(twin)]
pub trait SliceIndex<T>: slice::SliceIndex<[T], Output: Typed> + Typed + Sized {
    fn fits(&self, length: usize) -> bool;

    /// Unchecked indexing: only the checker tests that it fits.
    fn pick(self, slice: &[T]) -> &mut Self::Output;
}

#[gpuca_fn(twin)]
impl<T> SliceIndex<T> for usize {
    fn fits(&self, length: usize) -> bool {
        *self < length
    }

    fn pick(self, slice: &[T]) -> &mut T {
        trust_index(self, slice.len());
        // SAFETY: the caller knows that the index fits.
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
                // SAFETY: the caller knows that the range fits.
                unsafe { slice_at(slice.as_ptr().cast_mut().add(first), end - first) }
            }
        }
    )*};
}

// No slice has `usize::MAX` elements, so an end that saturates never fits. An exhausted inclusive
// range is the empty range after its end as an index, but the one before its end as `RangeBounds`.
ranges! {
    Range<usize>, |range, _| (range.start, range.end), range.end;
    RangeFrom<usize>, |range, length| (range.start, length), 0;
    RangeTo<usize>, |range, _| (0, range.end), range.end;
    RangeFull, |_, length| (0, length), 0;
    RangeToInclusive<usize>, |range, _| (0, range.end.saturating_add(1)), range.end;
    RangeInclusive<usize>, |range, _| (range.fields().start.saturating_add(range.fields().exhausted as usize), range.end().saturating_add(1)), *range.end(), (range.fields().exhausted || range.fields().is_past_end) as usize;
}

#[gpuca_fn(extend = UncheckedMethods)]
impl<T> [T] {
    unsafe fn get_unchecked<I: SliceIndex<T>>(&self, index: I) -> &I::Output {
        index.pick(self)
    }
    unsafe fn get_unchecked_mut<I: SliceIndex<T>>(&mut self, index: I) -> &mut I::Output {
        index.pick(self)
    }
}

/// The whole chunks of `N` elements, and the rest.
#[gpuca_fn(twin)]
pub fn split<T, const N: usize>(slice: &[T]) -> (&mut [[T; N]], &mut [T]) {
    assert!(N != 0, "chunk size must be non-zero");
    let (start, count) = (slice.as_ptr().cast_mut(), slice.len() / N);
    // SAFETY: the two parts cover the slice exactly.
    unsafe {
        (
            slice_at(start as *mut [T; N], count),
            slice_at(start.add(count * N), slice.len() % N),
        )
    }
}

/// The first `N` elements, if there are that many.
#[gpuca_fn(twin)]
pub fn first<T, const N: usize>(slice: &[T]) -> Option<&mut [T; N]> {
    if slice.len() < N {
        return None;
    }
    // SAFETY: the slice has at least `N` elements.
    Some(unsafe { &mut *(slice.as_ptr().cast_mut() as *mut [T; N]) })
}

#[gpuca_fn(extend = FlattenMethods)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        // SAFETY: the arrays lie side by side, without padding.
        unsafe { slice_at(self.as_ptr().cast_mut() as *mut T, self.len() * N) }
    }
    fn as_flattened_mut(&mut self) -> &mut [T] {
        // SAFETY: the arrays lie side by side, without padding.
        unsafe { slice_at(self.as_mut_ptr() as *mut T, self.len() * N) }
    }
}
