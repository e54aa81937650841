//! Moving data between buffers and the host's own memory, which takes raw pointers.

use super::{Part, PartMut};
use crate::{
    Error, Result,
    context::Context,
    profiler::Activity,
    region::{Region, check_copy_lengths},
    timeline::SERVICE_STREAM,
};
use gpuca_core::{DeviceType, host::freeze};

impl<T: DeviceType> PartMut<'_, T> {
    /// Queues a copy of the slice on a stream of the buffer's runtime.
    pub(crate) fn upload(self, stream: usize, data: &[T]) -> Result<()> {
        check_copy_lengths(data.len(), self.region.len)?;
        // SAFETY: the slice has as many bytes as the region.
        unsafe {
            self.context
                .upload(stream, data.as_ptr().cast(), self.region)
        }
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
    /// # Safety
    /// `source` is readable for the region's bytes, which are valid values of its elements.
    unsafe fn upload(&self, stream: usize, source: *const u8, destination: Region) -> Result<()> {
        let (device, bytes) = (&*self.device, destination.bytes());
        let _span = tracing::trace_span!("upload", bytes).entered();
        let mut state = self.lock_to("upload from a slice")?;
        if bytes == 0 {
            return Ok(());
        }
        let point = state.order_accesses(device, stream, &[destination.write()])?;
        state.call_timed(
            device,
            stream,
            |_| (Activity::Upload, bytes),
            |stream| {
                // SAFETY: the caller's promise, and the copy is ordered after its conflicts.
                unsafe { device.upload(stream, source, destination.address, bytes) }
            },
        )?;
        state.finish_upload(device, point, destination)
    }

    /// The region's bytes, with unspecified values in place of padding.
    pub fn download_bytes(&self, source: Region) -> Result<Vec<u8>> {
        let mut bytes = vec![0; source.bytes()];
        // SAFETY: the vector is as large as the region, and `freeze` then makes any padding
        // defined.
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
        state.call_timed(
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
