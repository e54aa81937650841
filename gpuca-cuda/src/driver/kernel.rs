//! Chooses the variant of a kernel and the grid for each launch.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex},
};

use gpuca_codegen::{Choice, Packed, Variant, Variants};
use gpuca_runtime::{
    Error, Result,
    backend::{self, Extent, Launch, LoweredKernel, Resources},
    cache::Cache,
};

use super::{
    gpu::Gpu,
    loaded::{LaunchArgument, Loaded, Scratch},
    lock,
    sys::Handle,
};

const MAX_BLOCKS: u64 = i32::MAX as u64;

/// A kernel with each variant of it that launches have needed.
pub struct CompiledKernel {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    /// The kernel's number in the mailbox.
    number: u32,
    status_address: u64,
    variants: Variants<Loaded>,
    other_widths: Mutex<HashMap<u32, Arc<Variants<Loaded>>>>,
}

impl CompiledKernel {
    pub fn new(
        gpu: &'static Gpu,
        cache: Arc<Cache>,
        kernel: &LoweredKernel,
        number: u32,
        status_address: u64,
    ) -> Result<Self> {
        let load = |variant: &Variant| Loaded::new(gpu, &cache, variant);
        Ok(Self {
            variants: Variants::new(kernel, kernel.block_size(None), load)?,
            other_widths: Mutex::default(),
            gpu,
            cache,
            number,
            status_address,
        })
    }

    /// Compiles and loads whatever the launch will need. The context is current.
    pub fn prepare(&self, launch: &Launch, scratch: &mut Scratch) -> Result<()> {
        self.with_variant(launch, scratch, |_, _| Ok(()))
    }

    /// # Safety
    /// As for `Device::submit`, and the context is current.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        launch: &Launch,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.with_variant(launch, scratch, |choice, scratch| {
            let [x, y, depth] = choice.blocks;
            let last = LaunchArgument {
                status: self.status_address,
                depth_reciprocal: u32::MAX / depth,
                depth,
                first_run: launch.runs.start,
                dynamic_shared_bytes: launch.dynamic_shared_bytes,
                kernel: self.number,
                number: launch.number,
            };
            let blocks = [x, y, depth * launch.runs.len() as u32];
            // SAFETY: the caller's promise, and the variant was chosen for this grid and these
            // arguments.
            let status = unsafe { choice.compiled.launch(stream, blocks, &last, scratch) };
            let refused = |error: Error| Error::launch(&launch.kernel.name, error.to_string());
            status.or_cannot("queue it").map_err(refused)
        })
    }

    /// Calls `run` with the launch's variant, and with that variant's arguments.
    fn with_variant(
        &self,
        launch: &Launch,
        scratch: &mut Scratch,
        run: impl FnOnce(Choice<Loaded>, &mut Scratch) -> Result<()>,
    ) -> Result<()> {
        let other = self.for_other_width(launch)?;
        let variants = other.as_deref().unwrap_or(&self.variants);
        let Scratch { bytes, derived, .. } = scratch;
        bytes.resize(launch.kernel.argument_bytes(), 0);
        launch.pack_arguments(bytes);
        let mut packed = Packed {
            blocks: self.blocks_of_a_run(variants.usual(), launch)?,
            runs: launch.runs.clone(),
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            arguments: bytes,
        };
        let choice = loop {
            derived.clear();
            let choice = variants.choose(&packed, derived, self.loader())?;
            // A grid that fills the device must fit it with the variant that runs.
            match self.blocks_of_a_run(choice.compiled, launch)? {
                fewer if fewer[0] < packed.blocks[0] => packed.blocks = fewer,
                _ => break choice,
            }
        };
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.append(derived);
        run(choice, scratch)
    }

    fn loader(&self) -> impl Fn(&Variant) -> Result<Loaded> {
        |variant| Loaded::new(self.gpu, &self.cache, variant)
    }

    fn blocks_of_a_run(&self, loaded: &Loaded, launch: &Launch) -> Result<[u32; 3]> {
        let blocks = match launch.extent {
            Extent::Blocks(blocks) => return Ok(blocks),
            Extent::Items(items) => items
                .div_ceil(loaded.block_threads().into())
                .min(MAX_BLOCKS) as u32,
            Extent::Fill => {
                let resident = loaded.resident_blocks(launch.dynamic_shared_bytes)?;
                resident * self.gpu.multiprocessors / launch.runs.len() as u32
            }
        };
        Ok([blocks.max(1), 1, 1])
    }

    /// The variants for the launch's width, if that is not the usual one.
    fn for_other_width(&self, launch: &Launch) -> Result<Option<Arc<Variants<Loaded>>>> {
        let (kernel, threads) = (launch.kernel, launch.block_size());
        if threads == self.variants.usual().threads() {
            return Ok(None);
        }
        let mut widths = lock(&self.other_widths);
        let variants = match widths.entry(threads[0]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Arc::new(Variants::new(kernel, threads, self.loader())?))
            }
        };
        Ok(Some(Arc::clone(variants)))
    }
}

impl backend::Program for CompiledKernel {
    fn resources(&self) -> Option<Resources> {
        self.variants.usual().resources().ok()
    }

    fn compile_variants(&self) -> Result<()> {
        self.variants.compile_all(self.loader())
    }
}
