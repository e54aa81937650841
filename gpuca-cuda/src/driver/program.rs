//! Chooses the form of a kernel and the grid for each launch.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex, OnceLock},
};

use crate::window;
use gpuca_codegen::{
    emit::{self, Source},
    forms::{Forms, Packed},
};
use gpuca_ir::ParameterKind;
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

/// Fewer items do not repay the second launch for the rest, and windows count in 32 bits.
const WINDOWED_ITEMS: std::ops::Range<u64> = 1 << 22..1 << 32;

/// A smaller launch does not repay compiling a form without checks.
const MIN_UNCHECKED_THREADS: u64 = 1 << 15;

/// Where `Items` counts the turns that it has taken, among its words.
const TURNS_TAKEN_OFFSET: usize = 3 * size_of::<u64>();

/// A kernel with each form of it that launches have needed.
pub struct Program {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    /// What the mailbox knows the kernel by.
    number: u32,
    status_address: u64,
    forms: Forms<Loaded, Error>,
    other_widths: Mutex<HashMap<u32, Arc<Forms<Loaded, Error>>>>,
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
        let load = |source| Loaded::new(gpu, &cache, kernel, source);
        Ok(Self {
            forms: Forms::new(kernel, emit::threads(kernel, None), load)?,
            other_widths: Mutex::default(),
            windowed: OnceLock::new(),
            gpu,
            cache,
            number,
            status_address,
        })
    }

    /// Compiles and loads whatever the launch will need. The context is current.
    pub fn prepare(&self, launch: &Launch, scratch: &mut Scratch) -> Result<()> {
        self.each_part(launch, scratch, |_, _, _| Ok(()))
    }

    /// # Safety
    /// As for `Device::submit`, and the context is current.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        launch: &Launch,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.each_part(launch, scratch, |form, [x, y, depth], scratch| {
            let last = LaunchArgument {
                status: self.status_address,
                depth_reciprocal: (1 << 32) / u64::from(depth) + 1,
                depth,
                first_run: launch.runs.start,
                dynamic_shared_bytes: launch.dynamic_shared_bytes,
                kernel: self.number,
                number: launch.number,
            };
            let blocks = [x, y, depth * launch.runs.len() as u32];
            // SAFETY: the caller's promise, and the form was chosen for this grid and these
            // arguments.
            let status = unsafe { form.launch(stream, blocks, &last, scratch) };
            let refused = |error: Error| Error::launch(&launch.kernel.name, error.to_string());
            status.or_cannot("queue it").map_err(refused)
        })
    }

    /// Gives `run` each form that the launch takes, with the blocks of one run and the arguments.
    fn each_part(
        &self,
        launch: &Launch,
        scratch: &mut Scratch,
        mut run: impl FnMut(&Loaded, [u32; 3], &mut Scratch) -> Result<()>,
    ) -> Result<()> {
        let other = self.for_other_width(launch)?;
        let forms = other.as_deref().unwrap_or(&self.forms);
        let mut blocks = self.blocks_of_a_run(forms.usual(), launch)?;
        scratch.bytes.resize(launch.kernel.argument_bytes(), 0);
        launch.pack_arguments(&mut scratch.bytes);

        if let Some((windowed, items)) = self.windowed(launch)? {
            // Windows cover only items that exist, and one block goes on from where they end.
            let windows = items / windowed.items_per_block();
            let done = windows * windowed.items_per_block();
            run(windowed, [windows as u32, 1, 1], scratch)?;
            if done == items {
                return Ok(());
            }
            skip_turns(
                launch.kernel,
                done / forms.usual().items_per_block(),
                scratch,
            );
            blocks = [1, 1, 1];
        }
        let packed = Packed {
            kernel: launch.kernel,
            blocks,
            runs: launch.runs.clone(),
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            arguments: &scratch.bytes,
        };
        run(self.choose(forms, launch, &packed)?, blocks, scratch)
    }

    fn choose<'a>(
        &self,
        forms: &'a Forms<Loaded, Error>,
        launch: &Launch,
        packed: &Packed,
    ) -> Result<&'a Loaded> {
        let usual = forms.usual();
        let resident = |form: &Loaded| form.resident_blocks(launch.dynamic_shared_bytes);
        if packed.threads(usual.threads()) >= MIN_UNCHECKED_THREADS
            && let Some(unchecked) = forms.unchecked(packed, self.loader(launch.kernel))?
            // Such a grid is as large as the device holds of the usual form.
            && (launch.extent != Extent::Fill || resident(unchecked)? >= resident(usual)?)
        {
            return Ok(unchecked);
        }
        forms.checked(packed, self.loader(launch.kernel))
    }

    fn loader(&self, kernel: &LoweredKernel) -> impl Fn(Source) -> Result<Loaded> {
        |source| Loaded::new(self.gpu, &self.cache, kernel, source)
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

    /// The forms for the launch's width, if that is not the usual one.
    fn for_other_width(&self, launch: &Launch) -> Result<Option<Arc<Forms<Loaded, Error>>>> {
        let (kernel, threads) = (launch.kernel, emit::threads(launch.kernel, launch.threads));
        if threads == self.forms.usual().threads() {
            return Ok(None);
        }
        let mut widths = lock(&self.other_widths);
        let forms = match widths.entry(threads[0]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Arc::new(Forms::new(kernel, threads, self.loader(kernel))?))
            }
        };
        Ok(Some(Arc::clone(forms)))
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
            let source = window::source(kernel, &self.gpu.target, &self.cache)?;
            source.map(self.loader(kernel)).transpose()
        });
        let loaded = loaded.as_ref().map_err(Error::clone)?;
        Ok(loaded.as_ref().map(|loaded| (loaded, items)))
    }
}

impl backend::Program for Program {
    fn resources(&self) -> Option<Resources> {
        self.forms.usual().resources().ok()
    }
}

/// Makes every `Items` among the packed arguments start after this many turns of the grid.
fn skip_turns(kernel: &LoweredKernel, turns: u64, scratch: &mut Scratch) {
    for (slot, parameter) in kernel.parameters.iter().zip(kernel.descriptor.parameters) {
        if parameter.kind == ParameterKind::Items {
            let word = &mut scratch.bytes[slot.offset + TURNS_TAKEN_OFFSET..][..size_of::<u64>()];
            word.copy_from_slice(&turns.to_le_bytes());
        }
    }
}
