//! Opens a GPU.

use std::{collections::BTreeMap, ffi::CStr, sync::Mutex, thread};

use gpuca_runtime::{
    Error, Result,
    backend::{Capabilities, Limits},
};

use super::{
    context::{Context, Current},
    lock,
    sys::{self, Status, device_attribute},
};
use crate::{compile::Target, nvrtc::Version};

/// The generated code needs `__grid_constant__` and independent thread scheduling.
const OLDEST_CAPABILITY: i32 = 7;

/// The compute capability and the driver's CUDA version that programmatic dependent launch needs,
/// in graphs too.
const EARLY_START: (i32, Version) = (9, (12, 3));

/// A GPU with its primary context, which other CUDA libraries of the process share.
pub struct Gpu {
    pub capabilities: Capabilities,
    pub target: Target,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    /// A launch may overlap the end of the one before it, which hides a part of its latency.
    pub starts_kernels_early: bool,
    context: Context,
}

impl Gpu {
    /// Opens the GPU once, and keeps it until the process ends, since a context takes a good part
    /// of a second to create. The driver must have been initialised.
    pub fn get(index: usize) -> Result<&'static Self> {
        static OPENED: Mutex<BTreeMap<usize, &Gpu>> = Mutex::new(BTreeMap::new());
        let mut opened = lock(&OPENED);
        if let Some(gpu) = opened.get(&index) {
            return Ok(gpu);
        }
        let gpu = Self::open(index)?;
        Ok(opened.entry(index).or_insert(Box::leak(Box::new(gpu))))
    }

    fn open(index: usize) -> Result<Self> {
        let (mut device, mut name) = (0, [0; 256]);
        sys::cuDeviceGet(&mut device, index as i32).or_cannot("find the GPU")?;
        // SAFETY: there is that much room, and the last byte stays nul.
        unsafe { sys::cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, device) }
            .or_cannot("query the GPU")?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        let name = name.to_string_lossy();
        Self::with_name(device, &name).map_err(|error| Error::System(format!("{name}: {error}")))
    }

    fn with_name(device: i32, name: &str) -> Result<Self> {
        let attribute = |attribute| {
            let mut value = 0;
            let status = sys::cuDeviceGetAttribute(&mut value, attribute, device);
            status.or_cannot("query the GPU").map(|()| value)
        };
        let major = attribute(device_attribute::CAPABILITY_MAJOR)?;
        let minor = attribute(device_attribute::CAPABILITY_MINOR)?;
        if major < OLDEST_CAPABILITY {
            return Err(Error::System(format!(
                "its compute capability is {major}.{minor}, and gpuca needs {OLDEST_CAPABILITY}.0"
            )));
        }
        let (architecture, driver) = (format!("sm_{major}{minor}"), driver_version()?);
        let target = Target::new(&architecture, Some(driver))?;
        // Warm NVRTC up while the context is created, which takes longer and so hides the cost.
        let context = thread::scope(|scope| {
            scope.spawn(|| target.nvrtc.release());
            Context::primary(device)
        })?;
        target.nvrtc.release().map_err(Error::System)?;
        Ok(Self {
            capabilities: Capabilities {
                name: name.to_owned(),
                architecture,
                queues_work: true,
                limits: Limits::PORTABLE
                    .with_shared_bytes(attribute(device_attribute::MAX_SHARED_BYTES)? as usize),
            },
            target,
            multiprocessors: attribute(device_attribute::MULTIPROCESSORS)? as u32,
            threads_per_multiprocessor: attribute(device_attribute::THREADS_PER_MULTIPROCESSOR)?
                as u32,
            starts_kernels_early: major >= EARLY_START.0 && driver >= EARLY_START.1,
            context,
        })
    }

    /// Makes the context current on this thread, as most calls of the driver need.
    #[inline]
    pub fn enter(&self) -> Result<Current> {
        self.context.enter()
    }

    /// Frees a resource from a `Drop`, where an error can only be logged.
    pub fn release(&self, action: &str, call: impl FnOnce() -> Status) {
        if let Err(error) = self.enter().and_then(|_current| call().or_cannot(action)) {
            tracing::warn!(%error);
        }
    }
}

/// The newest CUDA that the driver runs.
pub fn driver_version() -> Result<Version> {
    let mut version = 0;
    sys::cuDriverGetVersion(&mut version).or_cannot("read the driver's version")?;
    Ok((version / 1000, version % 1000 / 10))
}
