//! The two kinds of memory that a runtime's tables can live in.

use gpuca::{Buffer, PinnedBuffer, Plain, ReadBuffer, Runtime, WriteBuffer};

use super::table::column;
use crate::Result;

/// Where the columns of a table are: [`OnDevice`] or [`Pinned`].
pub(crate) trait Memory {
    type Buffer<T: Plain>: WriteBuffer<T>;

    fn uninitialized<T: Plain>(rt: &Runtime, len: usize) -> Result<Self::Buffer<T>>;

    fn of_slice<T: Plain>(rt: &Runtime, values: &[T]) -> Result<Self::Buffer<T>>;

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

    fn of_slice<T: Plain>(rt: &Runtime, values: &[T]) -> Result<Buffer<T>> {
        Ok(rt.upload(values)?)
    }
}

impl Memory for Pinned {
    type Buffer<T: Plain> = PinnedBuffer<T>;

    fn uninitialized<T: Plain>(rt: &Runtime, len: usize) -> Result<PinnedBuffer<T>> {
        Ok(rt.pinned_uninitialized(len)?)
    }

    fn of_slice<T: Plain>(rt: &Runtime, values: &[T]) -> Result<PinnedBuffer<T>> {
        Ok(rt.pinned(values)?)
    }
}

/// Waits for the parts, and lends them to `read`.
pub(crate) fn read_all<'a, T: Plain + 'a, R>(
    parts: impl Iterator<Item = &'a PinnedBuffer<T>>,
    read: impl FnOnce(&[&[T]]) -> R,
) -> Result<R> {
    let loans: Vec<_> = parts.map(PinnedBuffer::read).collect::<Result<_, _>>()?;
    Ok(read(&loans.iter().map(|loan| &**loan).collect::<Vec<_>>()))
}

/// As [`column()`], for parts in pinned memory.
pub(crate) fn collect<'a, T: Plain + Send + Sync + 'a>(
    parts: impl Iterator<Item = &'a PinnedBuffer<T>>,
    value: impl Fn(usize, &T) -> T + Sync,
) -> Result<Vec<T>> {
    read_all(parts, |parts| column(parts, value))
}
