//! Builds `cub.cu` with nvcc, and calls it.

use std::{ffi::c_void, fs, process::Command};

use cust::{context::CurrentContext, memory::DeviceBuffer};
use gpuca::Runtime;
use libloading::Library;

use super::raw::{Raw, address};
use crate::Result;

/// As in `cub.cu`.
#[repr(C)]
struct Call {
    scratch: u64,
    scratch_bytes: usize,
    buffers: [u64; 4],
    items: i32,
    parts: i32,
    stream: *mut c_void,
}

pub struct Cub {
    /// Never unloaded, since CUDA's runtime in it has handlers that run at exit.
    library: &'static Library,
    pub raw: Raw,
}

impl Cub {
    pub fn beside(rt: &Runtime) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("cub.cu"), include_str!("cub.cu"))?;
        let status = Command::new("nvcc")
            .args(["-O3", "-std=c++17", "--shared", "-Xcompiler=-fPIC"])
            .args(["-arch", rt.architecture(), "-o", "cub.so", "cub.cu"])
            .current_dir(&folder)
            .status()
            .map_err(|error| format!("cannot run nvcc: {error}"))?;
        if !status.success() {
            return Err("nvcc cannot build the baselines".into());
        }
        // SAFETY: it was just built from our source.
        let library = unsafe { Library::new(folder.path().join("cub.so")) }?;
        Ok(Self {
            library: Box::leak(Box::new(library)),
            raw: Raw::beside(rt)?,
        })
    }

    /// Allocates an algorithm's scratch memory, and gives what queues it.
    ///
    /// # Safety
    /// The buffers suit the function of that name, and outlive its calls.
    pub unsafe fn prepare(
        &self,
        name: &str,
        buffers: &[u64],
        items: usize,
        parts: usize,
    ) -> Result<impl FnMut() -> Result<()> + use<>> {
        // SAFETY: every function in `cub.cu` has this signature.
        let function = *unsafe {
            self.library
                .get::<extern "C" fn(&mut Call) -> i32>(name.as_bytes())
        }?;
        let run = move |call: &mut Call| -> Result<()> {
            match function(call) {
                0 => Ok(()),
                code => Err(format!("CUB gives CUDA's error {code}").into()),
            }
        };
        let mut call = Call {
            scratch: 0,
            scratch_bytes: 0,
            buffers: [0; 4],
            items: items.try_into()?,
            parts: parts.try_into()?,
            stream: self.raw.stream.as_inner().cast(),
        };
        call.buffers[..buffers.len()].copy_from_slice(buffers);
        run(&mut call)?;
        let scratch = DeviceBuffer::<u8>::zeroed(call.scratch_bytes.max(1))?;
        // cust fills buffers on the null stream, which ours does not wait for.
        CurrentContext::synchronize()?;
        Ok(move || {
            call.scratch = address(&scratch);
            run(&mut call)
        })
    }
}
