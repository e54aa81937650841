//! The CUDA back end of gpuca: IR to CUDA C++, NVRTC to a cubin, and the driver to run it.
//!
//! Only the driver's part needs the `cuda` feature. The rest works without a GPU.

#![deny(unsafe_code)]

mod compile;
mod dialect;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
mod driver;
#[allow(unsafe_code)]
mod nvrtc;

use crate::{
    compile::{Compilation, Target},
    nvrtc::Product,
};
use gpuca_runtime::{
    Result,
    backend::{BackendEntry, LoweredKernel},
    cache::Cache,
};

pub use dialect::print;
pub use gpuca_codegen::{Kind, Variant};

/// The kernel as CUDA C++ that needs no header.
pub fn source(kernel: &LoweredKernel) -> String {
    print(&Variant::usual(kernel)).text
}

/// The kernel as PTX for an architecture such as `sm_90`. Needs NVRTC.
pub fn ptx(kernel: &LoweredKernel, architecture: &str) -> Result<String> {
    variant_ptx(&Variant::usual(kernel), architecture)
}

/// As [`ptx`], for any variant.
pub fn variant_ptx(variant: &Variant, architecture: &str) -> Result<String> {
    let ptx = Compilation::new(
        &variant.kernel,
        &print(variant).text,
        &Target::new(architecture, None)?,
    )
    .cached(Product::Ptx, &Cache::new(None))?;
    let ptx = String::from_utf8_lossy(&ptx);
    Ok(ptx.trim_end_matches('\0').to_owned())
}

/// The kernel as a cubin for an architecture such as `sm_90`. Needs NVRTC.
pub fn cubin(kernel: &LoweredKernel, architecture: &str) -> Result<Vec<u8>> {
    variant_cubin(&Variant::usual(kernel), architecture)
}

/// As [`cubin`], for any variant.
pub fn variant_cubin(variant: &Variant, architecture: &str) -> Result<Vec<u8>> {
    Compilation::new(
        &variant.kernel,
        &print(variant).text,
        &Target::new(architecture, None)?,
    )
    .cached(Product::Cubin, &Cache::new(None))
}

/// Compiles CUDA C++ that was written by hand, for the baselines of benchmarks and for tests.
#[doc(hidden)]
pub fn compile_by_hand(source: &str, options: &[String]) -> Result<Vec<u8>, String> {
    let architecture = (options.iter())
        .find_map(|option| option.strip_prefix("--gpu-architecture="))
        .ok_or("no option names the architecture")?;
    nvrtc::choose(architecture, None)?.compile(source, options, Product::Cubin)
}

inventory::submit! {
    BackendEntry {
        name: "cuda",
        rank: Some(100),
        open: driver::open,
        diagnose,
    }
}

/// Reports on the driver and on NVRTC, so that one look shows all that is missing.
fn diagnose() -> Result<String, String> {
    let cache = match Cache::new(None).folder {
        Some(folder) => format!("compiled kernels are kept in {}", folder.display()),
        None => "compiled kernels are not kept: set GPUCA_CACHE_DIR".to_owned(),
    };
    match (driver::describe(), nvrtc::survey()) {
        (Ok(driver), nvrtc) => Ok(format!("{driver}\n{nvrtc}\n{cache}")),
        (Err(driver), nvrtc) => Err(format!("{driver}\n{nvrtc}")),
    }
}

#[cfg(not(feature = "cuda"))]
mod driver {
    use gpuca_runtime::{
        Error, Result,
        backend::{Device, DeviceSettings},
    };

    const MISSING: &str = "this program was built without gpuca's `cuda` feature: build it with \
        `--features cuda`, and with CUDA_LIBRARY_PATH set to a folder that holds \
        lib64/stubs/libcuda.so if CUDA is not in /usr/local/cuda or /opt/cuda; it then starts \
        only where NVIDIA's driver (libcuda.so.1) is installed";

    pub fn open(_: &DeviceSettings) -> Result<Box<dyn Device>> {
        Err(Error::Unavailable(MISSING.to_owned()))
    }

    pub fn describe() -> Result<String, String> {
        Err(MISSING.to_owned())
    }
}
