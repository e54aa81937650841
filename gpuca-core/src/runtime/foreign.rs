//! Lends buffers and a stream to other libraries.

use super::Runtime;
use crate::{Argument, Error, Result, argument::Content};

/// What [`Runtime::with_raw`] lends.
#[derive(Debug)]
#[non_exhaustive]
pub struct RawHandles {
    /// The `CUstream` on CUDA. It means nothing on the CPU.
    pub stream: u64,
    /// Where each buffer starts: a `CUdeviceptr` on CUDA, and a host address on the CPU. The
    /// checker's addresses lead nowhere.
    pub addresses: Vec<u64>,
}

impl Runtime {
    /// Lets another library, such as cuBLAS, queue work on these buffers on this stream.
    ///
    /// The runtime orders that work as it would a launch with the same arguments, and keeps the
    /// buffers alive until it has finished. The work must leave valid values in them.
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
        let admit = || {
            let mut state = self.context.lock_to("lend buffers")?;
            state.admit(self.device(), self.stream, &accesses, false)?;
            Ok::<_, Error>(state.timeline.handle(self.stream).0)
        };
        let result = queue(&RawHandles {
            stream: admit()?,
            addresses,
        });
        // The first ticket may have got its event before the work was queued.
        admit().map(|_| result)
    }
}
