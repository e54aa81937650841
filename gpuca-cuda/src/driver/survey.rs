//! Which GPUs there are, and whether each can be used.

use std::{env, fs};

use gpuca_runtime::{Error, Result, backend::Capabilities};

use super::{
    gpu::{self, Gpu},
    sys::{self, Status},
};

/// Initialises the driver, and returns the number of GPUs. The error is `Unavailable` only where
/// the user has no reason to expect a GPU.
pub fn count() -> Result<usize> {
    let mut count = 0;
    let status = match sys::cuInit(0) {
        Status::SUCCESS => sys::cuDeviceGetCount(&mut count),
        failure => failure,
    };
    let error = match status {
        Status::SUCCESS if count > 0 => return Ok(count as usize),
        Status::SUCCESS => "NVIDIA's driver sees no GPU".to_owned(),
        _ => status.error("start NVIDIA's driver").to_string(),
    };
    let sees_none = [Status::SUCCESS, Status::NO_DEVICE, Status::STUB_LIBRARY].contains(&status);
    if sees_none && !expects_gpu() {
        return Err(Error::Unavailable(error));
    }
    Err(Error::System(error))
}

/// A batch system sets the variable to name a job's GPUs. Only an empty or negative value hides
/// all.
fn expects_gpu() -> bool {
    let Some(visible) = env::var_os("CUDA_VISIBLE_DEVICES") else {
        return has_card();
    };
    let first = visible.as_encoded_bytes().trim_ascii().first();
    !matches!(first, None | Some(b'-'))
}

/// Whether Linux lists a graphics card of NVIDIA's. A driver without its kernel module sees none.
fn has_card() -> bool {
    const NVIDIA: &str = "0x10de";
    const DISPLAY_CONTROLLER: &str = "0x03";
    let mut devices = fs::read_dir("/sys/bus/pci/devices")
        .into_iter()
        .flatten()
        .flatten();
    devices.any(|device| {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        read("vendor").starts_with(NVIDIA) && read("class").starts_with(DISPLAY_CONTROLLER)
    })
}

/// What `gpuca doctor` says of the driver and of each GPU. It is an `Err` if none can be used.
pub fn describe() -> Result<String, String> {
    let no_driver = |error: Error| {
        format!("{error}; CUDA needs an NVIDIA GPU and its driver, which `nvidia-smi` shows")
    };
    let judge = |index| {
        let gpu = Gpu::get(index).map_err(|error| error.to_string())?;
        let Capabilities {
            name, architecture, ..
        } = &gpu.capabilities;
        let release = gpu.target.nvrtc.release()?;
        Ok(format!("{name} ({architecture}), with NVRTC {release}"))
    };
    let verdicts: Vec<Result<_, String>> = (0..count().map_err(no_driver)?).map(judge).collect();
    let mut report = String::new();
    for (index, verdict) in verdicts.iter().enumerate() {
        report += &match verdict {
            Ok(gpu) => format!("GPU {index}: {gpu}\n"),
            Err(reason) => format!("GPU {index} cannot be used: {reason}\n"),
        };
    }
    let first_usable = verdicts.iter().position(Result::is_ok);
    if let Some(index @ 1..) = first_usable {
        report += &format!("programs take GPU 0 unless told: set GPUCA_DEVICE={index}\n");
    }
    let (major, minor) = gpu::driver_version().map_err(no_driver)?;
    report += &format!("a driver for CUDA {major}.{minor}");
    match first_usable {
        Some(_) => Ok(report),
        None => Err(report),
    }
}
