//! Chooses the form of a kernel and the grid for each launch.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex, OnceLock},
};

use gpuca_core::{
    Error, Result,
    backend::{self, Extent, Launch, LoweredKernel, ParameterKind, Resources},
};

use super::{
    gpu::Gpu,
    loaded::{LaunchArgument, Loaded, Scratch},
    lock,
    sys::{Handle, Status},
};
use crate::{cache::Cache, emit, window};

const MAX_BLOCKS: u64 = i32::MAX as u64;

/// Fewer items do not repay the second launch for the rest, and windows count in 32 bits.
const WINDOWED_ITEMS: std::ops::Range<u64> = 1 << 22..1 << 32;

/// Where `Items` counts the turns that it has taken, among its words.
const TURNS_TAKEN_OFFSET: usize = 3 * size_of::<u64>();

/// A kernel with each form of it that launches have needed.
pub struct Program {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    /// What the mailbox knows the kernel by.
    number: u32,
    status_address: u64,
    usual: Loaded,
    other_widths: Mutex<HashMap<u32, Arc<Loaded>>>,
    windowed: OnceLock<Result<Option<Loaded>>>,
}

impl Program {
    pub fn new(
        gpu: &'static Gpu,
        cache: Arc<Cache>,
        kernel: &LoweredKernel,
        number: u32,
        status_address: u64,
    ) -> Result<Self> {
        let source = emit::emit(kernel, emit::threads(kernel, None));
        Ok(Self {
            usual: Loaded::new(gpu, &cache, kernel, source)?,
            other_widths: Mutex::default(),
            windowed: OnceLock::new(),
            gpu,
            cache,
            number,
            status_address,
        })
    }

    /// Compiles and loads whatever the launch will need.
    pub fn prepare(&self, launch: &Launch) -> Result<()> {
        self.for_other_width(launch)?;
        self.windowed(launch).map(drop)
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
        let [x, y, depth] = self.blocks_of_a_run(loaded, launch)?;
        let last = LaunchArgument {
            status: self.status_address,
            depth_reciprocal: (1 << 32) / u64::from(depth) + 1,
            depth,
            first_run: launch.runs.start,
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            kernel: self.number,
        };
        scratch.bytes.resize(launch.kernel.argument_bytes, 0);
        launch.pack_arguments(&mut scratch.bytes);

        // SAFETY: the caller's promise. Windows cover only items that exist, and the usual form
        // goes on from where they end.
        let status = unsafe {
            match self.windowed(launch)? {
                None => loaded.launch(stream, [x, y, depth * runs], &last, scratch),
                Some((windowed, items)) => {
                    let blocks = items / windowed.items_per_block();
                    let done = blocks * windowed.items_per_block();
                    match windowed.launch(stream, [blocks as u32, 1, 1], &last, scratch) {
                        Status::SUCCESS if done < items => {
                            skip_turns(launch.kernel, done / loaded.items_per_block(), scratch);
                            loaded.launch(stream, [1, 1, 1], &last, scratch)
                        }
                        status => status,
                    }
                }
            }
        };
        let refused = |error: Error| Error::launch(&launch.kernel.name, error.to_string());
        status.or_cannot("queue it").map_err(refused)
    }

    fn blocks_of_a_run(&self, loaded: &Loaded, launch: &Launch) -> Result<[u32; 3]> {
        let blocks = match launch.extent {
            Extent::Blocks(blocks) => return Ok(blocks),
            Extent::Items(items) => items.div_ceil(loaded.items_per_block()).min(MAX_BLOCKS) as u32,
            Extent::Fill => {
                let resident = loaded.resident_blocks(launch.dynamic_shared_bytes)?;
                resident * self.gpu.multiprocessors / launch.runs.len() as u32
            }
        };
        Ok([blocks.max(1), 1, 1])
    }

    /// The form for the launch's width, if that is not the usual one.
    fn for_other_width(&self, launch: &Launch) -> Result<Option<Arc<Loaded>>> {
        let threads = emit::threads(launch.kernel, launch.threads);
        if threads == emit::threads(launch.kernel, None) {
            return Ok(None);
        }
        let mut widths = lock(&self.other_widths);
        let loaded = match widths.entry(threads[0]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let source = emit::emit(launch.kernel, threads);
                new.insert(Arc::new(Loaded::new(
                    self.gpu,
                    &self.cache,
                    launch.kernel,
                    source,
                )?))
            }
        };
        Ok(Some(Arc::clone(loaded)))
    }

    /// The windowed form and the number of items, if the launch keeps what that form assumes.
    fn windowed(&self, launch: &Launch) -> Result<Option<(&Loaded, u64)>> {
        let Extent::Items(items) = launch.extent else {
            return Ok(None);
        };
        if !WINDOWED_ITEMS.contains(&items) || launch.threads.is_some() || launch.runs != (0..1) {
            return Ok(None);
        }
        let kernel = launch.kernel;
        let mut arguments = launch.arguments.iter().zip(kernel.descriptor.parameters);
        let suits = arguments.all(|(argument, parameter)| {
            argument.memory().is_none_or(|(address, bytes)| {
                (address as usize).is_multiple_of(window::ACCESS_BYTES)
                    && bytes >= (items as usize).saturating_mul(parameter.element.size)
            })
        });
        if !suits {
            return Ok(None);
        }
        let loaded = self.windowed.get_or_init(|| {
            let source = window::source(kernel, &self.gpu.info.architecture, &self.cache)?;
            let load = |source| Loaded::new(self.gpu, &self.cache, kernel, source);
            source.map(load).transpose()
        });
        let loaded = loaded.as_ref().map_err(Error::clone)?;
        Ok(loaded.as_ref().map(|loaded| (loaded, items)))
    }
}

impl backend::Program for Program {
    fn resources(&self) -> Option<Resources> {
        self.usual.resources().ok()
    }
}

/// Makes every `Items` among the packed arguments start after this many turns of the grid.
fn skip_turns(kernel: &LoweredKernel, turns: u64, scratch: &mut Scratch) {
    for (slot, parameter) in kernel.slots.iter().zip(kernel.descriptor.parameters) {
        if parameter.kind == ParameterKind::Items {
            let word = &mut scratch.bytes[slot.offset + TURNS_TAKEN_OFFSET..][..size_of::<u64>()];
            word.copy_from_slice(&turns.to_le_bytes());
        }
    }
}
