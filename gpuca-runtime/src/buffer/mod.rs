//! Typed memory of a runtime, and parts of it.

mod arguments;
mod lease;
mod part;
#[allow(unsafe_code)]
mod pinned;
mod tiled;
#[allow(unsafe_code)]
mod transfers;

pub(crate) use lease::Lease;
pub use part::{Part, PartMut};
pub use pinned::{PinnedBuffer, PinnedRead, PinnedWrite};
pub use tiled::{TileBuffer, Tiled};

use crate::{Result, region::Tiling, timeline::DEFAULT_STREAM};
use gpuca_core::DeviceType;
use std::{fmt, marker::PhantomData, ops::RangeBounds};

/// An array in a device's memory.
///
/// It may be dropped while launches that use it are still queued, and may outlive its
/// [`Runtime`](crate::Runtime).
///
/// ```
/// # use gpuca::prelude::*;
/// # let rt = Runtime::from_env()?;
/// let mut buffer = rt.upload(&[1, 2, 3, 4])?;
/// rt.fill(&mut buffer.part_mut(2..)?, 9)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 9, 9]);
/// assert_eq!(buffer.read_at(1)?, 2);
/// assert!(buffer.part(3..5).is_err());
/// # Ok::<(), gpuca::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) lease: Lease,
    element: PhantomData<T>,
}

impl<T: DeviceType> Buffer<T> {
    pub(crate) fn new(lease: Lease) -> Self {
        Self {
            lease,
            element: PhantomData,
        }
    }

    /// Shortens it to at most `len` elements. It keeps its memory.
    pub fn truncate(&mut self, len: usize) {
        self.lease.region.len = self.len().min(len);
    }
}

/// Memory that a kernel or a copy can read: a [`Buffer`], a [`PinnedBuffer`], or a part of one.
///
/// ```
/// # use gpuca::prelude::*;
/// fn first(values: &impl ReadBuffer<u32>) -> gpuca::Result<u32> {
///     values.as_part().read_at(0)
/// }
///
/// # let rt = Runtime::from_env()?;
/// let buffer = rt.upload(&[1, 2, 3])?;
/// assert_eq!(first(&buffer)?, 1);
/// assert_eq!(first(&buffer.part(2..)?)?, 3);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer of `{T}`",
    note = "a kernel reads device memory: pass `&buffer`, after `let buffer = rt.upload(&data)?`"
)]
pub trait ReadBuffer<T> {
    /// All of it.
    fn as_part(&self) -> Part<'_, T>;
}

/// Memory that a kernel or a copy can write: a [`Buffer`], a [`PinnedBuffer`], or a [`PartMut`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable buffer of `{T}`",
    note = "a kernel writes device memory: pass `&mut buffer` or `&mut buffer.part_mut(range)?`"
)]
pub trait WriteBuffer<T>: ReadBuffer<T> {
    /// All of it.
    fn as_part_mut(&mut self) -> PartMut<'_, T>;
}

impl<T, B: ReadBuffer<T>> ReadBuffer<T> for &B {
    fn as_part(&self) -> Part<'_, T> {
        B::as_part(self)
    }
}

impl<T, B: ReadBuffer<T>> ReadBuffer<T> for &mut B {
    fn as_part(&self) -> Part<'_, T> {
        B::as_part(self)
    }
}

impl<T, B: WriteBuffer<T>> WriteBuffer<T> for &mut B {
    fn as_part_mut(&mut self) -> PartMut<'_, T> {
        B::as_part_mut(self)
    }
}

/// The methods of every kind of buffer. They are inherent, so that they need no import.
macro_rules! readable {
    ($($name:ident$(<$lifetime:lifetime>)?: |$this:ident| $place:expr;)*) => {$(
        impl<T> ReadBuffer<T> for $name<$($lifetime,)? T> {
            #[inline]
            fn as_part(&self) -> Part<'_, T> {
                let $this = self;
                Part::new(&$place.context, $place.region)
            }
        }

        impl<T> fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let len = self.as_part().region.len;
                f.debug_struct(stringify!($name)).field("len", &len).finish_non_exhaustive()
            }
        }

        impl<T: DeviceType> $name<$($lifetime,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.as_part().region.len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Waits for the work that writes it, and downloads it. If a fault has
            /// [spoilt](Self::accept_contents) any of it, that is the error.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.as_part().download()
            }

            /// As [`to_vec`](Self::to_vec), into a slice of the same length.
            pub fn read_into(&self, destination: &mut [T]) -> Result<()> {
                self.as_part().download_into(destination)
            }

            /// As [`to_vec`](Self::to_vec), for one element.
            pub fn read_at(&self, index: usize) -> Result<T> {
                Ok(self.part(index..=index)?.download()?[0])
            }

            /// Waits for the work that writes it, and counts what it holds as good, to look at
            /// what a fault has left. The values are valid, but unspecified. Launches then run
            /// again, and the next wait still returns the fault if no call has.
            ///
            /// What a faulted or skipped launch should have written is *spoilt*, and so is what is
            /// computed from that. Reading it is an error until an upload, a fill or a copy
            /// replaces it, or a launch that is seen to assign every element unread.
            pub fn accept_contents(&self) -> Result<()> {
                let whole = self.as_part();
                whole.context.accept(whole.region)
            }

            /// The elements in a range, or an error if it reaches past the end.
            pub fn part(&self, range: impl RangeBounds<usize>) -> Result<Part<'_, T>> {
                let whole = self.as_part();
                Ok(Part::new(whole.context, whole.region.part(range)?))
            }
        }
    )*};
}

macro_rules! writable {
    ($($name:ident$(<$lifetime:lifetime>)?),*) => {$(
        impl<T> WriteBuffer<T> for $name<$($lifetime,)? T> {
            #[inline]
            fn as_part_mut(&mut self) -> PartMut<'_, T> {
                let whole = Self::as_part(self);
                PartMut::new(whole.context, whole.region)
            }
        }

        impl<T: DeviceType> $name<$($lifetime,)? T> {
            /// Queues setting one element, or gives an error if it is past the end.
            pub fn write_at(&mut self, index: usize, value: T) -> Result<()> {
                self.part_mut(index..=index)?.upload(DEFAULT_STREAM, &[value])
            }

            /// The elements in a range, for writing, or an error if it reaches past the end.
            pub fn part_mut(&mut self, range: impl RangeBounds<usize>) -> Result<PartMut<'_, T>> {
                let part = self.part(range)?;
                Ok(PartMut::new(part.context, part.region))
            }

            /// The elements before `middle` and the rest. Work on one does not wait for work on
            /// the other.
            pub fn split_at_mut(
                &mut self,
                middle: usize,
            ) -> Result<(PartMut<'_, T>, PartMut<'_, T>)> {
                self.as_part_mut().into_split(middle)
            }

            /// Parts of `len` elements each; the last may be shorter. An error if `len` is 0.
            pub fn chunks_mut(
                &mut self,
                len: usize,
            ) -> Result<impl Iterator<Item = PartMut<'_, T>>> {
                self.as_part_mut().into_chunks(len)
            }

            /// For a `Tiles` parameter: each block owns `len` elements. At the end of the buffer
            /// a tile is cut short, and later ones are empty.
            pub fn tiles(&mut self, len: usize) -> Tiled<'_, T> {
                Tiled::new(self.as_part_mut(), Tiling::Length(len))
            }

            /// For a `Tiles` parameter: block `b` owns `offsets[b]..offsets[b + 1]`. The table
            /// has one entry more than there are blocks, and never decreases.
            pub fn tiles_at<'t>(&'t mut self, offsets: &'t impl ReadBuffer<u32>) -> Tiled<'t, T> {
                Tiled::new(self.as_part_mut(), Tiling::Offsets(offsets.as_part().region))
            }

            /// For a `Tiles` parameter: the buffer is a matrix with rows of `row_len` elements,
            /// and block `[x, y]` owns the rectangle of `[width, height]` at that position. Tiles
            /// are cut at the matrix's edges.
            pub fn tiles_2d(
                &mut self,
                row_len: usize,
                [width, height]: [usize; 2],
            ) -> Tiled<'_, T> {
                Tiled::new(self.as_part_mut(), Tiling::Rectangles { row_len, width, height })
            }
        }
    )*};
}

readable! {
    Buffer: |this| this.lease;
    PinnedBuffer: |this| this.lease;
    Part<'_>: |this| this;
    PartMut<'_>: |this| this;
}
writable!(Buffer, PinnedBuffer, PartMut<'_>);
