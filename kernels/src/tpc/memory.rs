//! The kinds of memory that tables can live in.

use std::ops::Deref;

use gpuca::{Buffer, PinnedBuffer, Plain, ReadBuffer, Runtime, WriteBuffer};

use super::staging::{self, download_staged, upload_staged};
use crate::Result;

/// Where the columns of a table are: [`OnDevice`] or [`Pinned`].
pub(crate) trait Memory {
    type Buffer<T: Plain>: WriteBuffer<T>;

    fn uninitialized<T: Plain>(rt: &Runtime, len: usize) -> Result<Self::Buffer<T>>;

    fn of_slice<T: Plain + Send + Sync>(rt: &Runtime, values: &[T]) -> Result<Self::Buffer<T>>;

    /// Queues a copy of `source` into a new column.
    fn copy_of<T: Plain>(rt: &Runtime, source: &impl ReadBuffer<T>) -> Result<Self::Buffer<T>> {
        let mut copy = Self::uninitialized(rt, source.as_part().len())?;
        rt.copy(source, &mut copy)?;
        Ok(copy)
    }
}

/// The device's own memory.
pub(crate) enum OnDevice {}

/// Pinned host memory, which copies reach at the full speed of the bus while kernels run.
pub(crate) enum Pinned {}

impl Memory for OnDevice {
    type Buffer<T: Plain> = Buffer<T>;

    fn uninitialized<T: Plain>(rt: &Runtime, len: usize) -> Result<Buffer<T>> {
        Ok(rt.uninitialized(len)?)
    }

    fn of_slice<T: Plain + Send + Sync>(rt: &Runtime, values: &[T]) -> Result<Buffer<T>> {
        if staging::pays(rt, size_of_val(values)) {
            return upload_staged(rt, values);
        }
        Ok(rt.upload(values)?)
    }
}

impl Memory for Pinned {
    type Buffer<T: Plain> = PinnedBuffer<T>;

    fn uninitialized<T: Plain>(rt: &Runtime, len: usize) -> Result<PinnedBuffer<T>> {
        Ok(rt.pinned_uninitialized(len)?)
    }

    fn of_slice<T: Plain + Send + Sync>(rt: &Runtime, values: &[T]) -> Result<PinnedBuffer<T>> {
        Ok(rt.pinned(values)?)
    }
}

/// The host memory that a download goes to.
#[derive(Clone, Copy)]
pub(crate) enum Landing {
    /// The download is only queued. Pinning pays if the pool lends the memory out many times.
    Pinned,
    /// The download is waited for.
    Pageable,
}

/// A column on the host, or on its way there.
pub(crate) enum Downloaded<T> {
    Pinned(PinnedBuffer<T>),
    Pageable(Vec<T>),
}

impl Landing {
    pub fn download<T: Plain>(self, rt: &Runtime, buffer: &Buffer<T>) -> Result<Downloaded<T>> {
        Ok(match self {
            Self::Pinned => Downloaded::Pinned(Pinned::copy_of(rt, buffer)?),
            Self::Pageable if staging::pays(rt, buffer.len() * size_of::<T>()) => {
                Downloaded::Pageable(download_staged(rt, buffer)?)
            }
            Self::Pageable => Downloaded::Pageable(buffer.to_vec()?),
        })
    }
}

impl<T: Plain> Downloaded<T> {
    /// Waits for the column.
    pub fn read(&self) -> Result<Box<dyn Deref<Target = [T]> + '_>> {
        Ok(match self {
            Self::Pinned(buffer) => Box::new(buffer.read()?),
            Self::Pageable(values) => Box::new(&values[..]),
        })
    }
}

/// Waits for the parts, and lends them to `read`.
pub(crate) fn read_all<'a, T: Plain + 'a, R>(
    parts: impl Iterator<Item = &'a Downloaded<T>>,
    read: impl FnOnce(&[&[T]]) -> R,
) -> Result<R> {
    let loans: Vec<_> = parts.map(Downloaded::read).collect::<Result<_>>()?;
    Ok(read(&loans.iter().map(|loan| &***loan).collect::<Vec<_>>()))
}
