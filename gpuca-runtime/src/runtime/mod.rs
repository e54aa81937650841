//! The runtime: one device, with its memory, its streams and its compiled kernels.

mod checksums;
mod compile;
mod foreign;
mod graph;
mod launch;
mod memory;
mod open;
mod profiling;
mod resident;
mod setup;
mod stream;
mod tuning;
mod validate;

pub use compile::CompileProgress;
pub use foreign::RawHandles;
pub use graph::Graph;
pub use launch::Kernel;
pub use resident::Resident;
pub use setup::LaunchSetup;
pub use stream::{Event, Stream};
pub use tuning::TunedKernel;

use crate::{
    Result, RuntimeSettings,
    backend::{Device, Limits},
    context::Context,
    timeline::DEFAULT_STREAM,
};
use open::open;
use std::{fmt, sync::Arc};

/// A device to run kernels on, and a stream of it to queue work on.
///
/// Launches and copies return before they have run. The runtime orders all conflicting uses of a
/// buffer, also across streams and host threads. Clones share the device and the stream.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// let rt = Runtime::new(Backend::Cpu)?;
/// let mut values = rt.upload(&[1, 2, 3])?;
/// Double::run_kernel_call_interface(&rt, Grid::items(3), &mut values)?; // queues
/// assert_eq!(values.to_vec()?, [2, 4, 6]); // waits
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// | Calls that | Fail with |
/// |---|---|
/// | open a runtime | [`Error::Unavailable`] if the back end cannot work here, [`Error::Invalid`] for a bad setting |
/// | make a buffer | [`Error::OutOfMemory`] |
/// | copy or fill | [`Error::Invalid`] for unequal lengths, or a buffer of another runtime |
/// | launch | [`Error::Launch`] for a grid or argument that does not fit, [`Error::Compile`] |
/// | wait | [`Error::Fault`] or [`Error::Check`], from an earlier launch |
/// | download | The same, for as long as it has [spoilt](crate::Buffer::accept_contents) the buffer |
///
/// Any call may give [`Error::System`] if the driver fails. A refused launch or copy queues nothing.
///
/// [`Error::Unavailable`]: crate::Error::Unavailable
/// [`Error::Invalid`]: crate::Error::Invalid
/// [`Error::OutOfMemory`]: crate::Error::OutOfMemory
/// [`Error::Launch`]: crate::Error::Launch
/// [`Error::Compile`]: crate::Error::Compile
/// [`Error::Fault`]: crate::Error::Fault
/// [`Error::Check`]: crate::Error::Check
/// [`Error::System`]: crate::Error::System
#[derive(Clone)]
pub struct Runtime {
    context: Arc<Context>,
    stream: usize,
    _lease: Option<Arc<StreamLease>>,
}

/// Gives a stream back for reuse when its last handle is dropped.
struct StreamLease {
    context: Arc<Context>,
    stream: usize,
}

impl Drop for StreamLease {
    fn drop(&mut self) {
        self.context.lock().timeline.release(self.stream);
    }
}

impl Runtime {
    /// Opens the back end that `GPUCA_BACKEND` names: `cuda`, `cpu` or `check`. Without that
    /// variable it takes the GPU if there is one, and the CPU otherwise.
    pub fn from_env() -> Result<Self> {
        Self::with_settings(RuntimeSettings::from_env()?)
    }

    /// Opens a back end, given as a `Backend` or by its name, with the other settings from the
    /// environment.
    pub fn new(backend: impl AsRef<str>) -> Result<Self> {
        Self::with_settings(RuntimeSettings {
            backend: Some(backend.as_ref().to_owned()),
            ..RuntimeSettings::from_env()?
        })
    }

    /// Opens a runtime with these settings.
    pub fn with_settings(settings: RuntimeSettings) -> Result<Self> {
        let (backend, device) = open(&settings)?;
        Self::with_device(backend, device, settings)
    }

    /// Builds a runtime on a device that is already open.
    #[doc(hidden)]
    pub fn with_device(
        backend: &'static str,
        device: Box<dyn Device>,
        settings: RuntimeSettings,
    ) -> Result<Self> {
        let context = Context::new(backend, device, settings)?;
        Ok(Self::of(&context))
    }

    /// A handle for the default stream.
    fn of(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            stream: DEFAULT_STREAM,
            _lease: None,
        }
    }

    /// The name of the back end: `cuda`, `cpu` or `check`. It can be compared with a `Backend`.
    pub fn backend(&self) -> &'static str {
        self.context.backend
    }

    /// The name of the device, for people.
    pub fn device_name(&self) -> &str {
        &self.device().capabilities().name
    }

    /// What tuning tables call the device, such as `sm_90` or `cpu`.
    pub fn architecture(&self) -> &str {
        &self.device().capabilities().architecture
    }

    /// The most shared memory that a block can have, static and dynamic together, in bytes.
    pub fn max_shared_bytes(&self) -> usize {
        self.context.max_shared_bytes(self.limits())
    }

    fn limits(&self) -> &Limits {
        &self.device().capabilities().limits
    }

    /// The settings that it was opened with.
    pub fn settings(&self) -> &RuntimeSettings {
        &self.context.settings
    }

    /// Waits for all work on all streams. A fault is reported here.
    pub fn synchronize(&self) -> Result<()> {
        let mut streams = 0..;
        self.context.wait_for_points(|state| {
            let stream = streams
                .next()
                .filter(|&stream| stream < state.timeline.stream_count())?;
            Some(state.timeline.end(stream))
        })
    }

    /// The back end's own device, for its tests and its benchmarks.
    #[doc(hidden)]
    pub fn device(&self) -> &dyn Device {
        &*self.context.device
    }

    /// Whether the two are handles or streams of one runtime, and so take each other's buffers.
    pub fn shares_buffers_with(&self, other: &Self) -> bool {
        self.context.id == other.context.id
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("backend", &self.backend())
            .field("device", &self.device_name())
            .finish_non_exhaustive()
    }
}
