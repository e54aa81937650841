//! Chooses the variant of a kernel and the grid for each launch.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex, OnceLock},
};

use gpuca_codegen::{Packed, VECTOR_BYTES, Variant, Variants, Vectorised};
use gpuca_core::host::{BoundArgument, ViewShape};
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

/// The item counts for which the vectorised variant is used. Fewer do not repay the second launch
/// for the remainder, and its thread index has 32 bits.
const VECTORISED_ITEMS: std::ops::Range<u64> = 1 << 22..1 << 32;

/// A smaller launch does not repay compiling a variant without checks.
const MIN_UNCHECKED_THREADS: u64 = 1 << 15;

/// A kernel with each variant of it that launches have needed.
pub struct CompiledKernel {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    /// The kernel's number in the mailbox.
    number: u32,
    status_address: u64,
    variants: Variants<Loaded, Error>,
    other_widths: Mutex<HashMap<u32, Arc<Variants<Loaded, Error>>>>,
    vectorised: OnceLock<Option<Vectorised<Loaded>>>,
}

impl CompiledKernel {
    pub fn new(
        gpu: &'static Gpu,
        cache: Arc<Cache>,
        kernel: &LoweredKernel,
        number: u32,
        status_address: u64,
    ) -> Result<Self> {
        let load = |variant| Loaded::new(gpu, &cache, &variant);
        Ok(Self {
            variants: Variants::new(kernel, kernel.block_size(None), load)?,
            other_widths: Mutex::default(),
            vectorised: OnceLock::new(),
            gpu,
            cache,
            number,
            status_address,
        })
    }

    /// Compiles and loads whatever the launch will need. The context is current.
    pub fn prepare(&self, launch: &Launch, scratch: &mut Scratch) -> Result<()> {
        self.each_part(launch, scratch, |_, _, _, _| Ok(()))
    }

    /// # Safety
    /// As for `Device::submit`, and the context is current.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        launch: &Launch,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.each_part(
            launch,
            scratch,
            |variant, [x, y, depth], first_block, scratch| {
                let last = LaunchArgument {
                    status: self.status_address,
                    depth_reciprocal: u32::MAX / depth,
                    depth,
                    first_run: launch.runs.start,
                    dynamic_shared_bytes: launch.dynamic_shared_bytes,
                    kernel: self.number,
                    number: launch.number,
                    first_block,
                };
                let blocks = [x, y, depth * launch.runs.len() as u32];
                // SAFETY: the caller's promise, and the variant was chosen for this grid and these
                // arguments.
                let status = unsafe { variant.launch(stream, blocks, &last, scratch) };
                let refused = |error: Error| Error::launch(&launch.kernel.name, error.to_string());
                status.or_cannot("queue it").map_err(refused)
            },
        )
    }

    /// Calls `run` for each GPU launch that the launch needs, with its variant, the grid of one
    /// run, the number that its first block has in a fault, and the arguments.
    fn each_part(
        &self,
        launch: &Launch,
        scratch: &mut Scratch,
        mut run: impl FnMut(&Loaded, [u32; 3], u32, &mut Scratch) -> Result<()>,
    ) -> Result<()> {
        let other = self.for_other_width(launch)?;
        let variants = other.as_deref().unwrap_or(&self.variants);
        let mut blocks = self.blocks_of_a_run(variants.usual(), launch)?;
        let mut first_block = 0;
        scratch.bytes.resize(launch.kernel.argument_bytes(), 0);
        launch.pack_arguments(&mut scratch.bytes);

        if let Some((vectorised, items)) = self.vectorised(launch) {
            // The vectorised variant covers whole blocks of items. Ordinary blocks do the
            // remainder, each in place of the block that an ordinary launch gives those items.
            let per_thread = u64::from(vectorised.items_per_thread());
            let per_block = per_thread * u64::from(variants.usual().block_threads());
            let whole = items / per_block;
            if let Some(variant) = vectorised.get(whole as u32, &scratch.bytes, self.loader())? {
                run(variant, [whole as u32, 1, 1], 0, scratch)?;
                if items.is_multiple_of(per_block) {
                    return Ok(());
                }
                let rest = launch.arguments.iter().map(|&one| after_taking(one, whole));
                launch.kernel.pack_arguments(rest, &mut scratch.bytes);
                (blocks, first_block) = ([per_thread as u32, 1, 1], (whole * per_thread) as u32);
            }
        }
        let packed = Packed {
            kernel: launch.kernel,
            blocks,
            runs: launch.runs.clone(),
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            arguments: &scratch.bytes,
        };
        run(
            self.choose(variants, launch, &packed)?,
            blocks,
            first_block,
            scratch,
        )
    }

    fn choose<'a>(
        &self,
        variants: &'a Variants<Loaded, Error>,
        launch: &Launch,
        packed: &Packed,
    ) -> Result<&'a Loaded> {
        let usual = variants.usual();
        let resident = |variant: &Loaded| variant.resident_blocks(launch.dynamic_shared_bytes);
        if packed.threads(usual.threads()) >= MIN_UNCHECKED_THREADS
            && let Some(unchecked) = variants.unchecked(packed, self.loader())?
            // A grid that fills the device is sized by the usual variant's occupancy.
            && (launch.extent != Extent::Fill || resident(unchecked)? >= resident(usual)?)
        {
            return Ok(unchecked);
        }
        variants.checked(packed, self.loader())
    }

    fn loader(&self) -> impl Fn(Variant) -> Result<Loaded> {
        |variant| Loaded::new(self.gpu, &self.cache, &variant)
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
    fn for_other_width(&self, launch: &Launch) -> Result<Option<Arc<Variants<Loaded, Error>>>> {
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

    /// The vectorised variant and the number of items, if the launch meets its assumptions.
    fn vectorised(&self, launch: &Launch) -> Option<(&Vectorised<Loaded>, u64)> {
        let Extent::Items(items) = launch.extent else {
            return None;
        };
        let is_ready = |argument: &BoundArgument| match *argument {
            BoundArgument::Value(_) => true,
            BoundArgument::Buffer {
                shape: ViewShape::Slice { len },
                ..
            } if (len as u64) < items => false,
            BoundArgument::Buffer { address, .. } => {
                (address as usize).is_multiple_of(VECTOR_BYTES)
            }
        };
        let suits = VECTORISED_ITEMS.contains(&items)
            && launch.threads.is_none()
            && launch.runs == (0..1)
            && launch.arguments.iter().all(is_ready);
        let new = || Vectorised::new(launch.kernel, launch.block_size());
        let vectorised = suits.then(|| self.vectorised.get_or_init(new))?;
        Some((vectorised.as_ref()?, items))
    }
}

impl backend::Program for CompiledKernel {
    fn resources(&self) -> Option<Resources> {
        self.variants.usual().resources().ok()
    }
}

/// The same argument, but an `Items` skips this many items in each thread.
fn after_taking(mut argument: BoundArgument<'_>, items: u64) -> BoundArgument<'_> {
    if let BoundArgument::Buffer {
        shape: ViewShape::Items { taken, .. },
        ..
    } = &mut argument
    {
        *taken = items as usize;
    }
    argument
}
