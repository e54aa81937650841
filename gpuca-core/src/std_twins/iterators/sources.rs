//! Where the iterators of `sequences` get their items, through raw pointers.

#![allow(unsafe_code)]

use crate::{
    describe::Typed,
    intrinsics::{duplicate, slice_at},
    std_twins::opaque::{Opaque, from_fields},
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{marker::PhantomData, ops::Range, slice};

/// Maps a position to an item.
#[gpuca_fn(twin)]
pub trait Source: Typed + Sized {
    type Item: Typed;

    /// Unchecked. The position comes from [`Positions::left`], and is asked for once.
    fn at(&self, position: usize) -> Self::Item;
}

/// The fields of an iterator over a [`Source`].
#[derive(DeviceType)]
pub struct Positions<S> {
    pub(super) source: S,
    /// The positions that have not been visited.
    pub(super) left: Range<usize>,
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

            fn at(&self, position: usize) -> Self::Item {
                // SAFETY: `left` holds only positions within the slice.
                unsafe { &$($mutable)? *self.start.add(position) }
            }
        }

        #[gpuca_fn(twin)]
        impl<'a, T> Source for Parts<T, &'a $($mutable)? [T]> {
            type Item = &'a $($mutable)? [T];

            fn at(&self, position: usize) -> Self::Item {
                let first = position * self.step;
                // SAFETY: `left` holds only positions within the slice. Parts overlap only if they are shared.
                unsafe { slice_at(self.start.add(first), self.width.min(self.length - first)) }
            }
        }
    )*};
}
sources!([] [mut]);

#[gpuca_fn(twin)]
impl<T, const N: usize> Source for [T; N] {
    type Item = T;

    fn at(&self, position: usize) -> T {
        // SAFETY: `left` holds only positions within the array, and each is read once.
        unsafe { self.as_ptr().add(position).read() }
    }
}

#[gpuca_fn(twin)]
impl<T> Source for Option<T> {
    type Item = T;

    fn at(&self, _: usize) -> T {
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

#[gpuca_fn(extend = ChunksExactMethods)]
impl<'a, T> slice::ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let Parts {
            start,
            length,
            width,
            ..
        } = self.fields().source;
        // SAFETY: these are the last elements of the slice.
        unsafe { slice_at(start.add(length - length % width), length % width) }
    }
}
