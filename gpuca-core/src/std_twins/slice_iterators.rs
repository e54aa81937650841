//! The device's iterators over slices and arrays. Each counts positions, and a `Source` says what
//! lies at one.

use super::adapters::exactly;
use crate::{
    describe::Typed,
    intrinsics::{duplicate, slice_at},
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{marker::PhantomData, ops::Range};

#[gpuca_fn]
pub trait Source {
    type Item;

    /// # Safety
    ///
    /// The position is in the range that the source was made for, and is asked for once.
    unsafe fn at(&self, position: usize) -> Self::Item;
}

#[derive(DeviceType)]
pub struct Positions<S> {
    pub(super) source: S,
    pub(super) left: Range<usize>,
}

#[gpuca_fn]
impl<S: Source> Positions<S> {
    fn take_at(&self, position: Option<usize>) -> Option<S::Item> {
        // SAFETY: the position has just left the range.
        Some(unsafe { self.source.at(position?) })
    }
}

#[gpuca_fn]
impl<S: Source + Typed> Iterator for Positions<S> {
    type Item = S::Item;

    fn next(&mut self) -> Option<S::Item> {
        let position = self.left.next();
        self.take_at(position)
    }

    fn nth(&mut self, skipped: usize) -> Option<S::Item> {
        let position = self.left.nth(skipped);
        self.take_at(position)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.left.end - self.left.start)
    }
}

#[gpuca_fn]
impl<S: Source + Typed> DoubleEndedIterator for Positions<S> {
    fn next_back(&mut self) -> Option<S::Item> {
        let position = self.left.next_back();
        self.take_at(position)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<S::Item> {
        let position = self.left.nth_back(skipped);
        self.take_at(position)
    }
}

#[gpuca_fn]
impl<S: Source + Typed> ExactSizeIterator for Positions<S> {}

/// The elements of a slice, as references of type `R`.
#[derive(DeviceType)]
pub struct Elements<T, R> {
    pub(super) start: *mut T,
    pub(super) item: PhantomData<R>,
}

/// Parts of `width` elements, or fewer at the end, that start every `step` elements.
#[derive(DeviceType)]
pub struct Parts<T, R> {
    pub(super) start: *mut T,
    pub(super) length: usize,
    pub(super) width: usize,
    pub(super) step: usize,
    pub(super) item: PhantomData<R>,
}

macro_rules! sources {
    ($([$($mutable:tt)?])*) => {$(
        #[gpuca_fn]
        impl<'a, T> Source for Elements<T, &'a $($mutable)? T> {
            type Item = &'a $($mutable)? T;

            unsafe fn at(&self, position: usize) -> Self::Item {
                // SAFETY: the caller's promise.
                unsafe { &$($mutable)? *self.start.add(position) }
            }
        }

        #[gpuca_fn]
        impl<'a, T> Source for Parts<T, &'a $($mutable)? [T]> {
            type Item = &'a $($mutable)? [T];

            unsafe fn at(&self, position: usize) -> Self::Item {
                let first = position * self.step;
                // SAFETY: the caller's promise. Parts overlap only if they are shared.
                unsafe { slice_at(self.start.add(first), self.width.min(self.length - first)) }
            }
        }
    )*};
}
sources!([] [mut]);

#[gpuca_fn(twin)]
impl<T, R> Positions<Parts<T, R>> {
    /// What `chunks_exact` leaves over.
    pub fn remainder<'a>(&self) -> &'a [T] {
        let Parts {
            start,
            length,
            width,
            ..
        } = self.source;
        // SAFETY: these elements are the end of the slice.
        unsafe { slice_at(start.add(length - length % width), length % width) }
    }
}

#[gpuca_fn]
impl<T, const N: usize> Source for [T; N] {
    type Item = T;

    unsafe fn at(&self, position: usize) -> T {
        duplicate(&self[position])
    }
}

#[gpuca_fn]
impl<T> Source for Option<T> {
    type Item = T;

    unsafe fn at(&self, _: usize) -> T {
        duplicate(self).unwrap()
    }
}

macro_rules! iterables {
    ($([$($generics:tt)*] $ty:ty => $source:ty, |$this:ident| $iterator:expr;)*) => {$(
        #[gpuca_fn(twin)]
        impl<$($generics)*> IntoIterator for $ty {
            type Twin = Positions<$source>;
            fn into_iter($this) -> Positions<$source> { $iterator }
        }
    )*};
}

iterables! {
    ['a, T] &'a [T] => Elements<T, &'a T>, |self| self.iter();
    ['a, T] &'a mut [T] => Elements<T, &'a mut T>, |self| self.iter_mut();
    ['a, T, const N: usize] &'a [T; N] => Elements<T, &'a T>, |self| self.iter();
    ['a, T, const N: usize] &'a mut [T; N] => Elements<T, &'a mut T>, |self| self.iter_mut();
    [T, const N: usize] [T; N] => [T; N], |self| Positions { source: self, left: 0..N };
    [T] Option<T> => Option<T>, |self| Positions { left: 0..self.is_some() as usize, source: self };
    ['a, T] &'a Option<T> => Option<&'a T>, |self| self.as_ref().into_iter();
}
