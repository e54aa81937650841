//! From CUDA C++ to PTX or a cubin, under Rust's rules for floats.

use crate::nvrtc::{self, Nvrtc, Product, Version};
use gpuca_ir::{Kernel, on_deep_stack};
use gpuca_runtime::{Error, Result, cache::Cache};

/// An architecture such as `sm_90`, with the NVRTC that compiles for it.
pub struct Target {
    pub nvrtc: &'static Nvrtc,
    architecture: String,
}

impl Target {
    /// `driver` is the CUDA version of the driver that will load the code, if any will.
    pub fn new(architecture: &str, driver: Option<Version>) -> Result<Self> {
        Ok(Self {
            nvrtc: nvrtc::choose(architecture, driver).map_err(Error::Unavailable)?,
            architecture: architecture.to_owned(),
        })
    }
}

/// A kernel's source, with the NVRTC and the options to compile it with.
pub struct Compilation<'a> {
    nvrtc: &'static Nvrtc,
    kernel: &'a Kernel,
    source: &'a str,
    options: Vec<String>,
}

impl<'a> Compilation<'a> {
    pub fn new(kernel: &'a Kernel, source: &'a str, target: &Target) -> Self {
        let floats: &[&str] = if kernel.fast_math {
            &["--use_fast_math"]
        } else {
            &[
                "--fmad=false",
                "--ftz=false",
                "--prec-div=true",
                "--prec-sqrt=true",
            ]
        };
        let architecture = format!("--gpu-architecture={}", target.architecture);
        let common = [
            &architecture,
            "--std=c++20",
            "--generate-line-info",
            "--disable-warnings",
        ];
        Self {
            nvrtc: target.nvrtc,
            kernel,
            source,
            options: common
                .iter()
                .chain(floats)
                .map(|&option| option.to_owned())
                .collect(),
        }
    }

    fn run(&self, product: Product) -> Result<Vec<u8>> {
        let _span = tracing::info_span!("nvrtc", kernel = self.kernel.name).entered();
        let compiled = on_deep_stack(|| self.nvrtc.compile(self.source, &self.options, product));
        compiled.map_err(|log| Error::compile(&self.kernel.name, log))
    }

    pub fn cached(&self, product: Product, cache: &Cache) -> Result<Vec<u8>> {
        let release = self.nvrtc.release().map_err(Error::Unavailable)?;
        let key = format!("{product:?} {release} {:?}\n{}", self.options, self.source);
        cache.get_or_build(&key, || self.run(product))
    }
}
