//! The two kinds of memory that a runtime's tables can live in.

use gpuca::{Buffer, PinnedBuffer, Plain, Runtime, WriteBuffer, buffer::Part};

use crate::Result;

/// Where the columns of a table are: [`OnDevice`] or [`Pinned`].
pub trait Memory {
    /// A column.
    type Buffer<T: Plain>: WriteBuffer<T>;

    /// Queues a copy of `source` into a new column.
    fn copy_of<T: Plain>(rt: &Runtime, source: Part<T>) -> Result<Self::Buffer<T>>;
}

/// The device's own memory.
pub enum OnDevice {}

/// Pinned host memory, which copies reach at the full speed of the bus while kernels run.
pub enum Pinned {}

impl Memory for OnDevice {
    type Buffer<T: Plain> = Buffer<T>;

    fn copy_of<T: Plain>(rt: &Runtime, source: Part<T>) -> Result<Buffer<T>> {
        let mut copy = rt.uninitialized(source.len())?;
        rt.copy(&source, &mut copy)?;
        Ok(copy)
    }
}

impl Memory for Pinned {
    type Buffer<T: Plain> = PinnedBuffer<T>;

    fn copy_of<T: Plain>(rt: &Runtime, source: Part<T>) -> Result<PinnedBuffer<T>> {
        let mut copy = rt.pinned_uninitialized(source.len())?;
        rt.copy(&source, &mut copy)?;
        Ok(copy)
    }
}
