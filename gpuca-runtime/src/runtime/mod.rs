//! The runtime: one device, with its memory, its streams and its compiled kernels.

mod checksums;
mod context;
mod faults;
mod foreign;
mod graph;
mod launch;
mod memory;
mod operation;
mod overwrite;
mod pool;
mod profiler;
mod programs;
mod resident;
mod room;
mod settings;
mod spares;
mod specialize;
mod stream;
mod timeline;
#[allow(unsafe_code)]
mod transfers;
mod tuning;
mod tuning_file;
mod uses;
mod validate;

pub use checksums::Checksum;
pub(crate) use context::Context;
pub use foreign::RawHandles;
pub use graph::Graph;
pub use launch::Kernel;
pub(crate) use operation::OldContents;
pub use pool::MemoryUsage;
pub use programs::CompileProgress;
pub use resident::Resident;
pub use settings::RuntimeSettings;
pub use stream::{Event, Stream};
pub use tuning::TunedKernel;

use crate::{
    Error, Result,
    backend::{BackendEntry, Device, DeviceSettings, Limits},
};
use context::State;
use std::{
    cmp::Reverse,
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};
use timeline::{DEFAULT_STREAM, Timeline};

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
#[derive(Clone)]
pub struct Runtime {
    context: Arc<Context>,
    stream: usize,
    _lease: Option<Arc<stream::StreamLease>>,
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
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let state = State {
            timeline: Timeline::new(&*device)?,
            pool: pool::Pool::new(settings.memory_limit),
            programs: Default::default(),
            faults: Default::default(),
            recordings: Vec::new(),
            profiler: None,
            spare_timers: Vec::new(),
            checksums: Vec::new(),
            accesses: Vec::new(),
            bound: Vec::new(),
        };
        let context = Arc::new(Context {
            id: COUNT.fetch_add(1, Relaxed),
            backend,
            tuner: tuning::Tuner::new(&settings),
            settings,
            state: Mutex::new(state),
            device,
        });
        faults::watch_until_exit(&context);
        Ok(Self::of(&context))
    }

    /// A handle for the default stream.
    pub(crate) fn of(context: &Arc<Context>) -> Self {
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

/// The linked back ends, those that are preferred first.
#[doc(hidden)]
pub fn backends() -> Vec<&'static BackendEntry> {
    let mut entries: Vec<_> = inventory::iter::<BackendEntry>().collect();
    entries.sort_by_key(|entry| (Reverse(entry.rank), entry.name));
    entries
}

fn open(settings: &RuntimeSettings) -> Result<(&'static str, Box<dyn Device>)> {
    /// Far more would use up the system's threads before one of them failed to start.
    const MAX_HOST_THREADS: usize = 2048;
    if let Some(count) = settings.host_threads
        && !(1..=MAX_HOST_THREADS).contains(&count)
    {
        return Err(Error::Invalid(format!(
            "cannot use {count} threads: GPUCA_THREADS and `host_threads` take 1 to {MAX_HOST_THREADS}"
        )));
    }
    let wanted = DeviceSettings {
        index: settings.device,
        host_threads: settings.host_threads,
        cache_dir: settings.cache_dir.clone(),
    };
    let entries = backends();
    if let Some(name) = &settings.backend {
        let Some(entry) = entries.iter().find(|entry| entry.name == name) else {
            let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
            return Err(Error::Invalid(format!(
                "unknown back end `{name}`: GPUCA_BACKEND and `Runtime::new` take {}",
                names.join(", ")
            )));
        };
        return match (entry.open)(&wanted) {
            Ok(device) => Ok((entry.name, device)),
            Err(Error::System(reason)) => Err(Error::Unavailable(reason)),
            Err(error) => Err(error),
        };
    }
    let (mut reasons, mut unusable) = (Vec::new(), Vec::new());
    for entry in entries.iter().filter(|entry| entry.rank.is_some()) {
        match (entry.open)(&wanted) {
            Ok(device) => {
                for (other, error) in unusable {
                    let name = entry.name;
                    eprintln!(
                        "gpuca: running on `{name}`, not on `{other}`: {error}\n\
                         gpuca: set GPUCA_BACKEND={name} if that is what you want"
                    );
                }
                return Ok((entry.name, device));
            }
            Err(error) => {
                tracing::info!("not using the `{}` back end: {error}", entry.name);
                reasons.push(format!("\n  {}: {error}", entry.name));
                if !matches!(error, Error::Unavailable(_)) {
                    unusable.push((entry.name, error));
                }
            }
        }
    }
    Err(Error::Unavailable(format!(
        "no back end works here{}",
        reasons.concat()
    )))
}
