//! From CUDA C++ to PTX or a cubin, under Rust's rules for floats.

use gpuca_core::{
    Error, Result,
    backend::{LoweredKernel, on_deep_stack},
};

use crate::{
    cache::Cache,
    nvrtc::{Nvrtc, Product},
};

/// The kernel's source with what it is compiled by.
pub struct Compilation<'a> {
    nvrtc: &'static Nvrtc,
    kernel: &'a LoweredKernel,
    source: &'a str,
    options: Vec<String>,
}

impl<'a> Compilation<'a> {
    pub fn new(kernel: &'a LoweredKernel, source: &'a str, architecture: &str) -> Result<Self> {
        let floats: &[&str] = if kernel.descriptor.fast_math {
            &["--use_fast_math"]
        } else {
            &[
                "--fmad=false",
                "--ftz=false",
                "--prec-div=true",
                "--prec-sqrt=true",
            ]
        };
        let target = format!("--gpu-architecture={architecture}");
        let common = [
            &target,
            "--std=c++20",
            "--generate-line-info",
            "--disable-warnings",
        ];
        Ok(Self {
            nvrtc: Nvrtc::get().map_err(Error::Unavailable)?,
            kernel,
            source,
            options: common
                .iter()
                .chain(floats)
                .map(|&option| option.to_owned())
                .collect(),
        })
    }

    fn run(&self, product: Product) -> Result<Vec<u8>> {
        let _span = tracing::info_span!("nvrtc", kernel = self.kernel.name).entered();
        let compiled = on_deep_stack(|| self.nvrtc.compile(self.source, &self.options, product));
        compiled.map_err(|log| Error::compile(&self.kernel.name, log))
    }

    pub fn cached(&self, product: Product, cache: &Cache) -> Result<Vec<u8>> {
        let Nvrtc { version, path, .. } = self.nvrtc;
        // The version leaves out the patch, which the file's real name has.
        let library = path.canonicalize().unwrap_or_else(|_| path.clone());
        let key = format!(
            "{product:?} {version:?} {library:?} {:?}\n{}",
            self.options, self.source
        );
        cache.get_or_build(&key, || self.run(product))
    }
}
