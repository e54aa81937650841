//! Lends buffers and a stream to other libraries.

use super::Runtime;
use crate::{Argument, Error, Result, argument::Content, region::Access};
use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

/// What [`Runtime::with_raw`] lends.
#[derive(Debug)]
#[non_exhaustive]
pub struct RawHandles {
    /// The `CUstream` on CUDA. It means nothing on the CPU.
    pub stream: u64,
    /// Where each buffer starts: a `CUdeviceptr` on CUDA, and a host address on the CPU and the
    /// checker.
    pub addresses: Vec<u64>,
}

impl Runtime {
    /// Lets another library, such as cuBLAS, queue work on these buffers on this stream.
    ///
    /// The runtime orders that work as it would a launch with the same arguments, and keeps the
    /// buffers alive until it has finished. The work must leave valid values in them. To the
    /// checker, all of a buffer that is lent for writing counts as written.
    ///
    /// A buffer that a fault has spoilt is not lent. To know that, the call first waits for the
    /// work that writes the buffers, unless all launches have finished.
    ///
    /// On CUDA, `queue` runs with the device's primary context current, which is the one that the CUDA
    /// runtime and cudarc use.
    ///
    /// ```
    /// # use gpuca::{Argument, prelude::*};
    /// let rt = Runtime::new(Backend::Cpu)?;
    /// let (x, mut y) = (rt.upload(&[1.0_f32; 4])?, rt.zeroed::<f32>(4)?);
    /// rt.with_raw(&[Argument::read(&x), Argument::write(&mut y)], |raw| {
    ///     let (x, y) = (raw.addresses[0] as *const f32, raw.addresses[1] as *mut f32);
    ///     // On CUDA: `cublasSetStream(handle, raw.stream as _)`, then `cublasScopy`.
    ///     // SAFETY: on the CPU the addresses are the host's, and both buffers are lent.
    ///     unsafe { y.copy_from(x, 4) }
    /// })?;
    /// assert_eq!(y.to_vec()?, [1.0; 4]);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    pub fn with_raw<R>(
        &self,
        buffers: &[Argument<'_>],
        queue: impl FnOnce(&RawHandles) -> R,
    ) -> Result<R> {
        let accesses = buffers.iter().map(|buffer| match buffer.content {
            Content::Value(_) => Err(Error::Invalid("only buffers have raw addresses".into())),
            Content::Read(region) => Ok(self.own(region)?.read()),
            Content::Write(region, _) => Ok(self.own(region)?.write()),
        });
        let accesses = accesses.collect::<Result<Vec<_>>>()?;
        let addresses = accesses
            .iter()
            .map(|access| access.addresses.start)
            .collect();
        let as_read = |access: &Access| Access {
            writes: false,
            ..access.clone()
        };
        let reads: Vec<_> = accesses.iter().map(as_read).collect();
        let _current = self.device().make_current()?;
        drop(self.context.lock_to("lend buffers")?);
        let mut state = self.context.wait_for_writers(&reads)?;
        state.require_lendable(&accesses)?;
        state.order_accesses(self.device(), self.stream, &accesses)?;
        let handles = RawHandles {
            stream: state.timeline.handle(self.stream).0,
            addresses,
        };
        drop(state);
        for access in accesses.iter().filter(|access| access.writes) {
            let Range { start, end } = access.addresses;
            if start < end {
                self.device().lend(start, (end - start) as usize);
            }
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| queue(&handles)));
        // Another thread may have recorded an event for the first point before the library queued
        // its work, so the accesses are recorded again at a later one.
        let ordered = self
            .context
            .lock()
            .order_accesses(self.device(), self.stream, &accesses);
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        ordered.map(|_| result)
    }
}
