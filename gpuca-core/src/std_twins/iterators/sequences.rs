//! The iterators over slices, arrays and options. Each counts positions, and a `Source` says what
//! lies at one.

use super::{
    markers::{Access, Markers, is_copy},
    sources::{Elements, Parts, Positions, Source, only},
};
use crate::{
    describe::Typed,
    std_twins::opaque::{Opaque, from_fields, opaque},
};
use gpuca_macros::gpuca_fn;
use std::{array, option, slice};

/// `[GENERICS] TYPE => SOURCE, MARKERS;`
macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty => $source:ty, $markers:expr;)*) => {$(
        opaque!([$($generics)*] $ty => Positions<$source>;);

        #[gpuca_fn(twin)]
        impl<$($generics)*> Iterator for $ty {
            const MARKERS: fn() -> Markers = || $markers;
            const STRIDES: bool = true;

            fn twin_next_of_steps(&mut self, gap: usize) -> Option<Self::Item> {
                let position = self.fields().left.twin_next_of_steps(gap)?;
                Some(self.fields().source.at(position))
            }

            fn next(&mut self) -> Option<Self::Item> {
                let position = self.fields().left.next()?;
                Some(self.fields().source.at(position))
            }

            fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
                let position = self.fields().left.nth(skipped)?;
                Some(self.fields().source.at(position))
            }

            fn twin_item_at(&mut self, index: usize) -> Self::Item {
                self.fields().source.at(self.fields().left.start + index)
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
                Some(self.fields().source.at(position))
            }

            fn twin_advance_back(&mut self, count: usize) -> usize { self.fields().left.twin_advance_back(count) }
        }

        #[gpuca_fn(twin)]
        impl<$($generics)*> ExactSizeIterator for $ty {
            fn len(&self) -> usize { self.fields().left.size_hint().0 }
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
