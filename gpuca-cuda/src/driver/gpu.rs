//! Finds a GPU and keeps its context.

use std::{collections::BTreeMap, ptr, sync::Mutex};

use cust::{context::Context, device::Device};
use gpuca_core::{Error, Result, backend::DeviceInfo};

use super::{
    lock,
    sys::{self, Status, device_attribute},
};
use crate::nvrtc::Nvrtc;

/// The generated code needs `__grid_constant__` and independent thread scheduling.
const OLDEST_CAPABILITY: i32 = 7;

/// What a kernel needs to start early, in graphs too: a capability, and a driver for this CUDA.
const EARLY_START: (i32, (i32, i32)) = (9, (12, 3));

/// A GPU with its primary context, which other CUDA libraries of the process share.
pub struct Gpu {
    pub info: DeviceInfo,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    /// A launch may overlap the end of the one before it, which hides a part of its latency.
    pub starts_kernels_early: bool,
    context: Context,
}

impl Gpu {
    /// A context takes a good part of a second to make, so it is kept until the process ends.
    pub fn get(index: usize) -> Result<&'static Self> {
        static OPENED: Mutex<BTreeMap<usize, &Gpu>> = Mutex::new(BTreeMap::new());
        let mut opened = lock(&OPENED);
        if let Some(gpu) = opened.get(&index) {
            return Ok(gpu);
        }
        let gpu = Self::open(index).map_err(|error| Error::Unavailable(error.to_string()))?;
        Ok(opened.entry(index).or_insert(Box::leak(Box::new(gpu))))
    }

    fn open(index: usize) -> Result<Self> {
        let count = count()?;
        if index >= count {
            return Err(Error::Unavailable(format!(
                "there is no GPU {index}: the driver sees {count}"
            )));
        }
        let failed = |error| Status::of(error).error("open the GPU");
        let device = Device::get_device(index as u32).map_err(failed)?;
        let name = device.name().map_err(failed)?;
        let attribute = |attribute| {
            let mut value = 0;
            let status = sys::cuDeviceGetAttribute(&mut value, attribute, device.as_raw());
            status.or_cannot("query the GPU").map(|()| value)
        };
        let major = attribute(device_attribute::CAPABILITY_MAJOR)?;
        let minor = attribute(device_attribute::CAPABILITY_MINOR)?;
        if major < OLDEST_CAPABILITY {
            return Err(Error::Unavailable(format!(
                "{name} has compute capability {major}.{minor}, and gpuca needs \
                 {OLDEST_CAPABILITY}.0"
            )));
        }
        let driver = driver_version()?;
        // A busy GPU answers with a code that cust must not see.
        sys::cuDevicePrimaryCtxRetain(&mut ptr::null_mut(), device.as_raw())
            .or_cannot("make a context on the GPU")?;
        Ok(Self {
            info: DeviceInfo {
                name,
                architecture: format!("sm_{major}{minor}"),
                max_shared_bytes: attribute(device_attribute::MAX_SHARED_BYTES)? as usize,
            },
            multiprocessors: attribute(device_attribute::MULTIPROCESSORS)? as u32,
            threads_per_multiprocessor: attribute(device_attribute::THREADS_PER_MULTIPROCESSOR)?
                as u32,
            starts_kernels_early: major >= EARLY_START.0 && driver >= EARLY_START.1,
            context: Context::new(device).map_err(failed)?,
        })
    }

    /// Makes the context current on this thread, as every call of the driver needs.
    #[inline]
    pub fn bind(&self) -> Result<()> {
        let context = self.context.as_raw().cast();
        let mut current = ptr::null_mut();
        if sys::cuCtxGetCurrent(&mut current) == Status::SUCCESS && current == context {
            return Ok(());
        }
        // SAFETY: the context is never released.
        unsafe { sys::cuCtxSetCurrent(context) }.or_cannot("use the GPU's context")
    }

    /// Gives a resource back, where nobody can take an error.
    pub fn release(&self, action: &str, call: impl FnOnce() -> Status) {
        if let Err(error) = self.bind().and_then(|()| call().or_cannot(action)) {
            tracing::warn!(%error);
        }
    }
}

/// Starts the driver, and gives the number of GPUs.
fn count() -> Result<usize> {
    sys::cuInit(0).or_cannot("start NVIDIA's driver")?;
    let count = Device::num_devices().map_err(|error| Status::of(error).error("count the GPUs"))?;
    Ok(count as usize)
}

/// The newest CUDA that the driver runs, as major and minor. Refuses a driver too old for NVRTC.
fn driver_version() -> Result<(i32, i32)> {
    let mut version = 0;
    sys::cuDriverGetVersion(&mut version).or_cannot("read the driver's version")?;
    let (major, minor) = (version / 1000, version % 1000 / 10);
    match Nvrtc::get() {
        Ok(nvrtc) if nvrtc.version.0 > major => Err(Error::Unavailable(format!(
            "the driver runs CUDA {major}.{minor}, which is too old for NVRTC {}: update the \
             driver, or set GPUCA_NVRTC to an NVRTC {major}",
            nvrtc.version.0
        ))),
        _ => Ok((major, minor)),
    }
}

/// What `gpuca doctor` says of the driver and the GPUs.
pub fn describe() -> Result<String, String> {
    let survey = || -> Result<String> {
        let mut lines = Vec::new();
        for index in 0..count()?.max(1) {
            let DeviceInfo {
                name, architecture, ..
            } = &Gpu::get(index)?.info;
            lines.push(format!("GPU {index}: {name} ({architecture})"));
        }
        let (major, minor) = driver_version()?;
        lines.push(format!("a driver for CUDA {major}.{minor}"));
        Ok(lines.join("\n"))
    };
    survey().map_err(|error| {
        format!("{error}; CUDA needs an NVIDIA GPU and its driver, which `nvidia-smi` shows")
    })
}
