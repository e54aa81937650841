//! One cubin on the GPU.

use std::{
    env,
    ffi::CString,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    mem,
    path::Path,
    ptr,
};

use crate::{compile::Compilation, dialect, nvrtc::Product};
use gpuca_codegen::{Variant, printer::Source};
use gpuca_runtime::{Error, Result, backend::Resources, cache::Cache};

use super::{
    gpu::Gpu,
    sys::{self, Handle, Status, function_attribute},
};

/// `Launch` of `dialect/prelude/base.cuh`.
#[repr(C)]
pub struct LaunchArgument {
    pub status: u64,
    pub depth_reciprocal: u32,
    pub depth: u32,
    pub first_run: u32,
    pub dynamic_shared_bytes: u32,
    pub kernel: u32,
    pub number: u64,
}

/// Buffers for laying out a launch's arguments. They are reused, so that a launch allocates
/// nothing.
#[derive(Default)]
pub struct Scratch {
    pub bytes: Vec<u8>,
    pub derived: Vec<u8>,
    addresses: Vec<usize>,
}

/// A kernel on the GPU, in one of its variants.
pub struct Loaded {
    gpu: &'static Gpu,
    module: Handle,
    function: Handle,
    /// What a launch must know of the source. Its text is dropped.
    source: Source,
}

// SAFETY: the driver's handles work on any thread on which their context is current.
unsafe impl Send for Loaded {}
// SAFETY: the driver locks them itself.
unsafe impl Sync for Loaded {}

impl Loaded {
    pub fn new(gpu: &'static Gpu, cache: &Cache, variant: &Variant) -> Result<Self> {
        let (kernel, mut source) = (&variant.kernel, dialect::print(variant));
        let text = mem::take(&mut source.text);
        dump(&source.entry, &text)?;
        let cubin = Compilation::new(kernel, &text, &gpu.target).cached(Product::Cubin, cache)?;
        let entry = CString::new(source.entry.as_str()).expect("an identifier holds no nul");
        let action = format!("load `{}`", kernel.name);

        let _current = gpu.enter()?;
        let mut module = ptr::null_mut();
        // SAFETY: it is a whole cubin, which the driver copies.
        unsafe { sys::cuModuleLoadData(&mut module, cubin.as_ptr()) }.or_cannot(&action)?;
        let mut loaded = Self {
            gpu,
            module,
            function: ptr::null_mut(),
            source,
        };
        // SAFETY: the module is loaded, and the name ends in nul.
        unsafe { sys::cuModuleGetFunction(&mut loaded.function, module, entry.as_ptr()) }
            .or_cannot(&action)?;
        let static_bytes = loaded.attribute(function_attribute::STATIC_SHARED_BYTES)?;
        let room = gpu.capabilities.limits.shared_bytes as i32 - static_bytes as i32;
        let limit = function_attribute::MAX_DYNAMIC_SHARED_BYTES;
        // SAFETY: the function is loaded.
        unsafe { sys::cuFuncSetAttribute(loaded.function, limit, room) }
            .or_cannot("raise a kernel's limit on shared memory")?;
        Ok(loaded)
    }

    pub fn threads(&self) -> [u32; 3] {
        self.source.threads
    }

    pub fn block_threads(&self) -> u32 {
        self.source.threads.iter().product()
    }

    /// # Safety
    /// As for `Device::submit`, the context is current, and `scratch` holds the arguments. They and
    /// the grid meet this variant's assumptions.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        blocks: [u32; 3],
        last: &LaunchArgument,
        scratch: &mut Scratch,
    ) -> Status {
        let Scratch {
            bytes, addresses, ..
        } = scratch;
        let offsets = self.source.parameter_offsets.iter();
        addresses.clear();
        addresses.extend(offsets.map(|offset| bytes.as_ptr() as usize + offset));
        addresses.push(ptr::from_ref(last) as usize);
        let early_start = sys::LaunchAttribute::EARLY_START;
        let configuration = sys::LaunchConfiguration {
            blocks,
            threads: self.source.threads,
            dynamic_shared_bytes: self.source.reserved_shared_bytes + last.dynamic_shared_bytes,
            stream,
            attributes: &early_start,
            attribute_count: self.gpu.starts_kernels_early.into(),
        };
        let parameters = addresses.as_ptr().cast();
        // SAFETY: there is an address for each parameter, and the driver copies what they hold.
        // A kernel that starts early first waits for what is ahead of it.
        unsafe { sys::cuLaunchKernelEx(&configuration, self.function, parameters, ptr::null()) }
    }

    pub fn resources(&self) -> Result<Resources> {
        let _current = self.gpu.enter()?;
        let threads = self.resident_blocks(0)? * self.block_threads();
        Ok(Resources::new(
            self.attribute(function_attribute::REGISTERS)?,
            self.attribute(function_attribute::LOCAL_BYTES)?,
            threads as f32 / self.gpu.threads_per_multiprocessor as f32,
        ))
    }

    fn attribute(&self, attribute: i32) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function is loaded.
        unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.function) }
            .or_cannot("query a kernel")?;
        Ok(value as u32)
    }

    /// How many blocks one multiprocessor holds.
    pub fn resident_blocks(&self, dynamic_shared_bytes: u32) -> Result<u32> {
        let threads = self.block_threads() as i32;
        let mut blocks = 0;
        // SAFETY: the function is loaded.
        let status = unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.function,
                threads,
                (self.source.reserved_shared_bytes + dynamic_shared_bytes) as usize,
            )
        };
        status.or_cannot("work out a kernel's occupancy")?;
        Ok(blocks as u32)
    }
}

/// Keeps the source in the folder `GPUCA_DUMP_DIR`, if that is set.
fn dump(entry: &str, text: &str) -> Result<()> {
    let Some(folder) = env::var_os("GPUCA_DUMP_DIR").filter(|folder| !folder.is_empty()) else {
        return Ok(());
    };
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
    let path = Path::new(&folder).join(format!("{entry:.100}-{hash:016x}.cu"));
    let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text));
    written.map_err(|error| Error::System(format!("GPUCA_DUMP_DIR: {}: {error}", path.display())))
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        let unload = || unsafe { sys::cuModuleUnload(self.module) };
        self.gpu.release("unload a kernel", unload);
    }
}
