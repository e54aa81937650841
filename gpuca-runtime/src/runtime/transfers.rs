//! Moving data between buffers and the host's own memory, which takes raw pointers.

use super::{
    Context, Runtime, faults::Effect, memory::check_copy_lengths, profiler::Activity,
    timeline::SERVICE_STREAM,
};
use crate::{
    Error, Part, PinnedBuffer, Result, WriteBuffer,
    backend::MemoryKind,
    buffer::{Lease, Region},
};
use gpuca_core::{DeviceType, Plain, host::freeze};

impl Runtime {
    /// Pinned host memory with a copy of `data`.
    pub fn pinned<T: DeviceType>(&self, data: &[T]) -> Result<PinnedBuffer<T>> {
        let lease = self.allocate_to_overwrite::<T>(data.len(), MemoryKind::Host)?;
        let start = self.claim_pinned(&lease)?;
        // SAFETY: the block is idle, has room for `data`, and belongs to no buffer yet.
        unsafe {
            start
                .cast::<T>()
                .copy_from_nonoverlapping(data.as_ptr(), data.len())
        };
        Ok(PinnedBuffer::new(lease))
    }

    /// Pinned host memory of `len` elements whose bytes are all zero.
    pub fn pinned_zeroed<T: Plain>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let lease = self.allocate::<T>(len, MemoryKind::Host)?;
        // SAFETY: the block is idle, has room for the region, and belongs to no buffer yet.
        unsafe {
            self.claim_pinned(&lease)?
                .write_bytes(0, lease.region.bytes())
        };
        Ok(PinnedBuffer::new(lease))
    }

    /// Waits for the work of the pinned block's earlier buffers, and gives its start.
    fn claim_pinned(&self, lease: &Lease) -> Result<*mut u8> {
        let state = self.context.wait_for_access(&lease.region.write())?;
        Ok(state.pool[lease.region.block].host().as_ptr())
    }

    /// Queues a copy of a host slice into a buffer of the same length. The slice may be changed
    /// as soon as this returns.
    pub fn write<T: DeviceType>(
        &self,
        data: &[T],
        destination: &mut impl WriteBuffer<T>,
    ) -> Result<()> {
        let destination = self.own(destination.as_part_mut().region)?;
        check_copy_lengths(data.len(), destination.len)?;
        // SAFETY: the slice has as many bytes as the region.
        unsafe { self.write_bytes(data.as_ptr().cast(), destination) }
    }

    /// # Safety
    /// `source` is readable for the region's bytes.
    unsafe fn write_bytes(&self, source: *const u8, destination: Region) -> Result<()> {
        let (device, bytes) = (self.device(), destination.bytes());
        let _span = tracing::trace_span!("upload", bytes).entered();
        let mut state = self.context.lock_to("upload from a slice")?;
        if bytes == 0 {
            return Ok(());
        }
        let point = state.admit(device, self.stream, &[destination.write()])?;
        state.issue(
            device,
            self.stream,
            |_| (Activity::Upload, bytes),
            |stream| {
                // SAFETY: the caller's promise, and the copy is ordered after its conflicts.
                unsafe { device.upload(stream, source, destination.address, bytes) }
            },
        )?;
        let replaced = state.pool.stretch(&destination.write());
        state.faults.note(point, Effect::Replace(replaced));
        state.mark_copy(device, self.stream)?;
        state.conclude(device)
    }
}

impl<T: DeviceType> Part<'_, T> {
    pub(crate) fn download(self) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        elements.try_reserve_exact(self.len()).map_err(|_| {
            let bytes = self.region.bytes();
            Error::System(format!(
                "the host has no memory for a download of {bytes} bytes"
            ))
        })?;
        // SAFETY: the vector has room for the region, which holds valid values of `T`.
        unsafe {
            self.context
                .download(self.region, elements.as_mut_ptr().cast())?;
            elements.set_len(self.len());
        }
        Ok(elements)
    }

    pub(crate) fn download_into(self, destination: &mut [T]) -> Result<()> {
        check_copy_lengths(self.len(), destination.len())?;
        // SAFETY: the slice is as long as the region, which holds valid values of `T`.
        unsafe {
            self.context
                .download(self.region, destination.as_mut_ptr().cast())
        }
    }
}

impl Context {
    /// The region's bytes, with unspecified values in place of padding.
    pub(super) fn download_bytes(&self, source: Region) -> Result<Vec<u8>> {
        let mut bytes = vec![0; source.bytes()];
        // SAFETY: the vector is as large as the region, and its bytes are made defined at once.
        let outcome = unsafe { self.download(source, bytes.as_mut_ptr()) };
        freeze(bytes.as_mut_ptr());
        outcome.map(|()| bytes)
    }

    /// # Safety
    /// `destination` is writable for the region's bytes.
    unsafe fn download(&self, source: Region, destination: *mut u8) -> Result<()> {
        let (device, bytes) = (&*self.device, source.bytes());
        let _span = tracing::trace_span!("download", bytes).entered();
        let mut state = self.wait_for_access(&source.read())?;
        if bytes == 0 {
            return Ok(());
        }
        state.issue(
            device,
            SERVICE_STREAM,
            |_| (Activity::Download, bytes),
            |stream| {
                // SAFETY: the caller's promise. Writes are over, and the lock keeps new ones away.
                unsafe { device.download(stream, source.address, destination, bytes) }
            },
        )
    }
}
