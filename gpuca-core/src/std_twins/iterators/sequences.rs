//! The iterators over slices, arrays and options. Each counts positions, and a `Source` says what
//! lies at one.

use super::markers::{Access, Markers, is_copy};
use crate::{
    describe::Typed,
    intrinsics::{duplicate, slice_at},
    std_twins::opaque::{Opaque, from_fields, opaque},
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{array, marker::PhantomData, ops::Range, option, slice};

#[gpuca_fn(twin)]
pub trait Source: Typed + Sized {
    type Item: Typed;

    /// # Safety
    ///
    /// The position is in the range that the source was made for, and is asked for once.
    unsafe fn at(&self, position: usize) -> Self::Item;
}

#[derive(DeviceType)]
pub struct Positions<S> {
    source: S,
    left: Range<usize>,
}

/// The elements of a slice, as references of type `R`.
#[derive(DeviceType)]
pub struct Elements<T, R> {
    start: *mut T,
    item: PhantomData<R>,
}

/// Parts of `width` elements, or fewer at the end, that start every `step` elements.
#[derive(DeviceType)]
pub struct Parts<T, R> {
    start: *mut T,
    length: usize,
    width: usize,
    step: usize,
    item: PhantomData<R>,
}

macro_rules! sources {
    ($([$($mutable:tt)?])*) => {$(
        #[gpuca_fn(twin)]
        impl<'a, T> Source for Elements<T, &'a $($mutable)? T> {
            type Item = &'a $($mutable)? T;

            unsafe fn at(&self, position: usize) -> Self::Item {
                // SAFETY: the caller's promise.
                unsafe { &$($mutable)? *self.start.add(position) }
            }
        }

        #[gpuca_fn(twin)]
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
impl<T, const N: usize> Source for [T; N] {
    type Item = T;

    unsafe fn at(&self, position: usize) -> T {
        unsafe { self.as_ptr().add(position).read() }
    }
}

#[gpuca_fn(twin)]
impl<T> Source for Option<T> {
    type Item = T;

    unsafe fn at(&self, _: usize) -> T {
        duplicate(self).unwrap()
    }
}

#[gpuca_fn(twin)]
pub fn elements<T, R, I: Opaque<Fields = Positions<Elements<T, R>>>>(slice: &[T]) -> I {
    let source = Elements {
        start: slice.as_ptr().cast_mut(),
        item: PhantomData,
    };
    from_fields(Positions {
        source,
        left: 0..slice.len(),
    })
}

#[gpuca_fn(twin)]
pub fn parts<T, R, I: Opaque<Fields = Positions<Parts<T, R>>>>(
    slice: &[T],
    width: usize,
    step: usize,
    count: usize,
) -> I {
    let source = Parts {
        start: slice.as_ptr().cast_mut(),
        length: slice.len(),
        width,
        step,
        item: PhantomData,
    };
    from_fields(Positions {
        source,
        left: 0..count,
    })
}

#[gpuca_fn(twin)]
pub fn only<T, I: Opaque<Fields = Positions<Option<T>>>>(source: Option<T>) -> I {
    from_fields(Positions {
        left: 0..source.is_some() as usize,
        source,
    })
}

/// `[GENERICS] TYPE => SOURCE, MARKERS;`
macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty => $source:ty, $markers:expr;)*) => {$(
        opaque!([$($generics)*] $ty => Positions<$source>;);

        #[gpuca_fn(twin)]
        impl<$($generics)*> Iterator for $ty {
            const MARKERS: fn() -> Markers = || $markers;

            fn next(&mut self) -> Option<Self::Item> {
                let position = self.fields().left.next()?;
                Some(unsafe { self.fields().source.at(position) })
            }

            fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
                let position = self.fields().left.nth(skipped)?;
                Some(unsafe { self.fields().source.at(position) })
            }

            fn twin_item_at(&mut self, index: usize) -> Self::Item {
                unsafe { self.fields().source.at(self.fields().left.start + index) }
            }

            fn twin_advance(&mut self, count: usize) -> usize { self.fields().left.twin_advance(count) }
            fn size_hint(&self) -> (usize, Option<usize>) { (self.len(), Some(self.len())) }
            fn count(self) -> usize { self.len() }
            fn last(mut self) -> Option<Self::Item> { self.next_back() }
        }

        #[gpuca_fn(twin)]
        impl<$($generics)*> DoubleEndedIterator for $ty {
            fn next_back(&mut self) -> Option<Self::Item> {
                let position = self.fields().left.next_back()?;
                Some(unsafe { self.fields().source.at(position) })
            }

            fn twin_advance_back(&mut self, count: usize) -> usize { self.fields().left.twin_advance_back(count) }
        }

        #[gpuca_fn(twin)]
        impl<$($generics)*> ExactSizeIterator for $ty {
            fn len(&self) -> usize { self.fields().left.end - self.fields().left.start }
        }
    )*};
}

fn array_markers<T, const N: usize>() -> Markers {
    Markers {
        access: if is_copy::<T>() {
            Access::RandomInFold
        } else {
            Access::Sequential
        },
        one_shot: N <= 1,
        ..Markers::COUNTED
    }
}

const OPTION_MARKERS: Markers = Markers {
    access: Access::Sequential,
    one_shot: true,
    ..Markers::COUNTED
};

sequences! {
    ['a, T: Typed] slice::Iter<'a, T> => Elements<T, &'a T>, Markers::COUNTED;
    ['a, T: Typed] slice::IterMut<'a, T> => Elements<T, &'a mut T>, Markers::COUNTED;
    ['a, T: Typed] slice::Chunks<'a, T> => Parts<T, &'a [T]>, Markers::COUNTED;
    ['a, T: Typed] slice::ChunksMut<'a, T> => Parts<T, &'a mut [T]>, Markers::COUNTED;
    ['a, T: Typed] slice::ChunksExact<'a, T> => Parts<T, &'a [T]>, Markers::COUNTED;
    ['a, T: Typed] slice::ChunksExactMut<'a, T> => Parts<T, &'a mut [T]>, Markers::COUNTED;
    ['a, T: Typed] slice::Windows<'a, T> => Parts<T, &'a [T]>, Markers::COUNTED;
    [T: Typed, const N: usize] array::IntoIter<T, N> => [T; N], array_markers::<T, N>();
    [T: Typed] option::IntoIter<T> => Option<T>, OPTION_MARKERS;
    ['a, T: Typed] option::Iter<'a, T> => Option<&'a T>, OPTION_MARKERS;
}

macro_rules! clones {
    ($($ty:ty),*) => {$(
        #[gpuca_fn(twin)]
        impl<T> Clone for $ty {
            fn clone(&self) -> Self { intrinsic!(Duplicate) }
        }
    )*};
}

clones!(
    slice::Iter<'_, T>,
    slice::Chunks<'_, T>,
    slice::ChunksExact<'_, T>,
    slice::Windows<'_, T>,
    std::iter::Copied<slice::Iter<'_, T>>
);

#[gpuca_fn(extend = ChunksExactMethods)]
impl<'a, T> slice::ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let Parts {
            start,
            length,
            width,
            ..
        } = self.fields().source;
        unsafe { slice_at(start.add(length - length % width), length % width) }
    }
}

macro_rules! iterables {
    ($([$($generics:tt)*] $ty:ty, $length:expr, |$this:ident| $iterator:expr;)*) => {$(
        #[gpuca_fn(twin)]
        impl<$($generics)*> IntoIterator for $ty {
            const LENGTH: Option<usize> = $length;

            fn into_iter($this) -> Self::IntoIter { $iterator }
        }
    )*};
}

iterables! {
    ['a, T] &'a [T], None, |self| self.iter();
    ['a, T] &'a mut [T], None, |self| self.iter_mut();
    ['a, T, const N: usize] &'a [T; N], Some(N), |self| self.iter();
    ['a, T, const N: usize] &'a mut [T; N], Some(N), |self| self.iter_mut();
    [T, const N: usize] [T; N], Some(N), |self| from_fields(Positions { source: self, left: 0..N });
    [T] Option<T>, None, |self| only(self);
    ['a, T] &'a Option<T>, None, |self| self.iter();
}
