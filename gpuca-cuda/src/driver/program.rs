//! Loads a kernel and launches it.

use std::{
    collections::{HashMap, hash_map::Entry},
    ffi::c_void,
    mem::ManuallyDrop,
    ptr,
    sync::{Arc, Mutex},
};

use cust::module::Module;
use gpuca_core::{
    Error, Result,
    backend::{self, Extent, Launch, LoweredKernel, Resources},
};

use super::{
    gpu::Gpu,
    lock,
    sys::{self, Handle, Status, function_attribute},
};
use crate::{cache::Cache, compile::Compilation, emit};

const MAX_BLOCKS: u64 = i32::MAX as u64;

/// `Launch` of `emit/prelude/base.cuh`.
#[repr(C)]
struct LaunchArgument {
    status: u64,
    depth_reciprocal: u64,
    depth: u32,
    first_run: u32,
    dynamic_shared_bytes: u32,
    kernel: u32,
}

/// A kernel with its code for each width at which it has been launched.
pub struct Program {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    /// What the mailbox knows the kernel by.
    number: u32,
    status_address: u64,
    usual: Loaded,
    other_widths: Mutex<HashMap<u32, Arc<Loaded>>>,
}

/// Room to lay out a launch's arguments, which is kept so that a launch allocates nothing.
#[derive(Default)]
pub struct Scratch {
    bytes: Vec<u8>,
    addresses: Vec<usize>,
}

impl Program {
    pub fn new(
        gpu: &'static Gpu,
        cache: Arc<Cache>,
        kernel: &LoweredKernel,
        number: u32,
        status_address: u64,
    ) -> Result<Self> {
        Ok(Self {
            usual: Loaded::new(gpu, &cache, kernel, emit::threads(kernel, None))?,
            other_widths: Mutex::default(),
            gpu,
            cache,
            number,
            status_address,
        })
    }

    /// The code for the launch's width, if that is not the usual one. It may have to compile.
    pub fn for_other_width(&self, launch: &Launch) -> Result<Option<Arc<Loaded>>> {
        let threads = emit::threads(launch.kernel, launch.threads);
        if threads == self.usual.threads {
            return Ok(None);
        }
        let mut widths = lock(&self.other_widths);
        let loaded = match widths.entry(threads[0]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let loaded = Loaded::new(self.gpu, &self.cache, launch.kernel, threads)?;
                new.insert(Arc::new(loaded))
            }
        };
        Ok(Some(Arc::clone(loaded)))
    }

    /// # Safety
    /// As for `Device::submit`, and the context is current.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        launch: &Launch,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let other = self.for_other_width(launch)?;
        let loaded = other.as_deref().unwrap_or(&self.usual);
        let runs = launch.runs.len() as u32;
        let shared_bytes = loaded.reserved_shared_bytes + launch.dynamic_shared_bytes;
        let [x, y, depth] = match launch.extent {
            Extent::Blocks(blocks) => blocks,
            Extent::Items(items) => {
                let blocks = items.div_ceil(loaded.threads[0].into());
                [blocks.clamp(1, MAX_BLOCKS) as u32, 1, 1]
            }
            Extent::Fill => {
                let resident = loaded.resident_blocks(shared_bytes)? * self.gpu.multiprocessors;
                [(resident / runs).max(1), 1, 1]
            }
        };
        let last = LaunchArgument {
            status: self.status_address,
            depth_reciprocal: (1 << 32) / u64::from(depth) + 1,
            depth,
            first_run: launch.runs.start,
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            kernel: self.number,
        };

        let Scratch { bytes, addresses } = scratch;
        bytes.resize(launch.kernel.argument_bytes, 0);
        launch.pack_arguments(bytes);
        let start = bytes.as_ptr() as usize;
        addresses.clear();
        addresses.extend(loaded.parameter_offsets.iter().map(|offset| start + offset));
        addresses.push(&raw const last as usize);

        let [width, height, layers] = loaded.threads;
        // SAFETY: there is an address for each parameter, and the driver copies what they hold.
        let status = unsafe {
            sys::cuLaunchKernel(
                loaded.function,
                x,
                y,
                depth * runs,
                width,
                height,
                layers,
                shared_bytes,
                stream,
                addresses.as_ptr().cast::<*const c_void>(),
                ptr::null(),
            )
        };
        let refused = |error: Error| Error::launch(&launch.kernel.name, error.to_string());
        status.or_cannot("queue it").map_err(refused)
    }
}

impl backend::Program for Program {
    fn resources(&self) -> Option<Resources> {
        let loaded = &self.usual;
        self.gpu.bind().ok()?;
        let blocks = loaded.resident_blocks(loaded.reserved_shared_bytes).ok()?;
        let threads = blocks * loaded.threads.iter().product::<u32>();
        Some(Resources {
            registers: loaded.attribute(function_attribute::REGISTERS).ok()?,
            local_bytes: loaded.attribute(function_attribute::LOCAL_BYTES).ok()?,
            occupancy: threads as f32 / self.gpu.threads_per_multiprocessor as f32,
        })
    }
}

/// A kernel on the GPU, for one shape of block.
pub struct Loaded {
    gpu: &'static Gpu,
    module: ManuallyDrop<Module>,
    function: Handle,
    threads: [u32; 3],
    parameter_offsets: Vec<usize>,
    reserved_shared_bytes: u32,
}

// SAFETY: the driver's handles work on any thread on which their context is current.
unsafe impl Send for Loaded {}
// SAFETY: the driver locks them itself.
unsafe impl Sync for Loaded {}

impl Loaded {
    fn new(
        gpu: &'static Gpu,
        cache: &Cache,
        kernel: &LoweredKernel,
        threads: [u32; 3],
    ) -> Result<Self> {
        let source = emit::emit(kernel, threads);
        let compilation = Compilation::new(kernel, &source.text, &gpu.info.architecture)?;
        let cubin = compilation.cached_cubin(cache)?;

        gpu.bind()?;
        let failed = |error| Status::of(error).error(&format!("load `{}`", kernel.name));
        let module = Module::from_cubin(cubin, &[]).map_err(failed)?;
        let loaded = Self {
            gpu,
            function: module
                .get_function(&source.entry)
                .map_err(failed)?
                .to_raw()
                .cast(),
            module: ManuallyDrop::new(module),
            threads,
            parameter_offsets: source.parameter_offsets,
            reserved_shared_bytes: source.reserved_shared_bytes,
        };
        let static_bytes = loaded.attribute(function_attribute::STATIC_SHARED_BYTES)?;
        let room = gpu.info.max_shared_bytes as i32 - static_bytes as i32;
        let limit = function_attribute::MAX_DYNAMIC_SHARED_BYTES;
        // SAFETY: the function is loaded.
        unsafe { sys::cuFuncSetAttribute(loaded.function, limit, room) }
            .or_cannot("raise a kernel's limit on shared memory")?;
        Ok(loaded)
    }

    fn attribute(&self, attribute: i32) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function is loaded.
        unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.function) }
            .or_cannot("query a kernel")?;
        Ok(value as u32)
    }

    /// How many blocks one multiprocessor holds.
    fn resident_blocks(&self, dynamic_shared_bytes: u32) -> Result<u32> {
        let threads = self.threads.iter().product::<u32>() as i32;
        let mut blocks = 0;
        // SAFETY: the function is loaded.
        let status = unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.function,
                threads,
                dynamic_shared_bytes as usize,
            )
        };
        status.or_cannot("work out a kernel's occupancy")?;
        Ok(blocks as u32)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.gpu.release("unload a kernel", || {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.module) };
            Status::SUCCESS
        });
    }
}
