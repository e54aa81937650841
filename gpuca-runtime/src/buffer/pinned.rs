//! Host memory that the device can reach.

use super::Lease;
use crate::Result;
use gpuca_core::{DeviceType, Plain};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    ptr::NonNull,
};

/// An array in pinned host memory.
///
/// Copies to and from it run at the full speed of the bus and overlap with kernels. It is also
/// mapped, so a kernel can take it as an argument and work on it in place.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let mut host = rt.pinned_zeroed::<u32>(3)?;
/// host.write()?.copy_from_slice(&[1, 2, 3]);
///
/// let mut device = rt.uninitialized(3)?;
/// rt.copy(&host, &mut device)?;
/// Double::run_kernel_call_interface(&rt, Grid::items(3), &mut device)?;
/// rt.copy(&device, &mut host)?;
/// assert_eq!(*host.read()?, [2, 4, 6]); // the first call that waits
/// # Ok::<(), gpuca::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    pub(crate) lease: Lease,
    element: PhantomData<T>,
}

impl<T: DeviceType> PinnedBuffer<T> {
    pub(crate) fn new(lease: Lease) -> Self {
        Self {
            lease,
            element: PhantomData,
        }
    }

    /// Fills newly allocated pinned memory with a copy of `data`, which has its size.
    pub(crate) fn with_contents(lease: Lease, data: &[T]) -> Result<Self> {
        assert_eq!(size_of_val(data), lease.region.bytes());
        let start = wait_until_idle(&lease)?.cast::<T>();
        // SAFETY: the block is idle, aligned, as large as `data`, and belongs to no buffer yet.
        unsafe { start.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        Ok(Self::new(lease))
    }

    /// Fills newly allocated pinned memory with zeros.
    pub(crate) fn zeroed(lease: Lease) -> Result<Self>
    where
        T: Plain,
    {
        let start = wait_until_idle(&lease)?;
        // SAFETY: the block is idle, holds the region, and belongs to no buffer yet.
        unsafe { start.write_bytes(0, lease.region.bytes()) };
        Ok(Self::new(lease))
    }

    /// Waits for the work that writes it, and lends it to the host. An error if it is spoilt.
    pub fn read(&self) -> Result<PinnedRead<'_, T>> {
        Loan::new(&self.lease, false).map(PinnedRead)
    }

    /// Waits for all work that uses it, and lends it to the host. An error if it is spoilt, since
    /// the host could read it too.
    pub fn write(&mut self) -> Result<PinnedWrite<'_, T>> {
        Loan::new(&self.lease, true).map(PinnedWrite)
    }
}

/// Waits for the work on the buffers that had this pinned block before, and gives its start.
fn wait_until_idle(Lease { context, region }: &Lease) -> Result<*mut u8> {
    let state = context.wait_for_access(&region.write())?;
    Ok(state.pool[region.block].host().as_ptr())
}

/// The host's access to pinned memory. The borrow checker keeps launches and copies off it, but
/// cannot see the buffers of a graph. So the pool counts loans, and `replay` refuses a graph that
/// conflicts with one.
struct Loan<'a, T> {
    lease: &'a Lease,
    writes: bool,
    elements: NonNull<[T]>,
}

impl<'a, T> Loan<'a, T> {
    fn new(lease: &'a Lease, writes: bool) -> Result<Self> {
        let Lease { context, region } = lease;
        let start = context.lock().pool.lend(region.block, writes);
        let loan = Self {
            lease,
            writes,
            elements: NonNull::slice_from_raw_parts(start.cast(), region.len),
        };
        drop(context.wait_for_access(&if writes {
            region.write()
        } else {
            region.read()
        })?);
        Ok(loan)
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        let Lease { context, region } = self.lease;
        context.lock().pool.end_loan(region.block, self.writes);
    }
}

/// The contents of a [`PinnedBuffer`] as a slice.
pub struct PinnedRead<'a, T>(Loan<'a, T>);

/// The contents of a [`PinnedBuffer`] as a mutable slice.
pub struct PinnedWrite<'a, T>(Loan<'a, T>);

impl<T: fmt::Debug> fmt::Debug for PinnedRead<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for PinnedWrite<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T> Deref for PinnedRead<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: earlier writes have finished, and the loan keeps new ones away.
        unsafe { self.0.elements.as_ref() }
    }
}

impl<T> Deref for PinnedWrite<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: earlier uses have finished, and the loan keeps new ones away.
        unsafe { self.0.elements.as_ref() }
    }
}

impl<T> DerefMut for PinnedWrite<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { self.0.elements.as_mut() }
    }
}
