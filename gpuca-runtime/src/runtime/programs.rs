//! Compiled kernels: made at the first launch or ahead of it, and kept.

use super::{Context, Runtime, context::State, specialize::specialize};
use crate::{
    Argument, Error, Result,
    argument::Content,
    backend::{LoweredKernel, Program},
};
use gpuca_core::KernelDescriptor;
use std::{
    any::TypeId,
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    num::NonZero,
    sync::{
        Arc, MutexGuard,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Instant,
};

/// For each kernel. Later values share one program that takes them as plain arguments, so that an
/// argument that keeps changing costs no more compilations or memory.
const MAX_SPECIALIZATIONS: usize = 64;

pub(crate) struct Compiled {
    pub kernel: Arc<LoweredKernel>,
    pub program: Box<dyn Program>,
}

/// Passes on the bits of a `TypeId`, which are a hash already.
#[derive(Default)]
pub(super) struct TypeIdHasher(u64);

impl Hasher for TypeIdHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(super) type TypeIdMap<V> = HashMap<TypeId, V, BuildHasherDefault<TypeIdHasher>>;

#[derive(Default)]
pub(crate) struct Programs {
    general: TypeIdMap<Arc<Compiled>>,
    /// By the words of the specialised arguments.
    specialized: TypeIdMap<HashMap<Vec<u64>, Arc<Compiled>>>,
    /// Those words for the launch at hand. Kept, so that a look-up allocates nothing.
    key: Vec<u64>,
}

fn is_specialized(kernel: &KernelDescriptor) -> bool {
    kernel
        .parameters
        .iter()
        .any(|parameter| parameter.specialized)
}

impl Programs {
    /// Whether a specialised kernel has all the programs for single values that it gets.
    fn is_full(&self, kernel: &KernelDescriptor) -> bool {
        let known = self.specialized.get(&kernel.id);
        known.is_some_and(|known| known.len() >= MAX_SPECIALIZATIONS)
    }

    /// The program for a launch, or else the words to compile into a new one.
    fn find(
        &mut self,
        kernel: &KernelDescriptor,
        arguments: &[Argument<'_>],
    ) -> Result<Arc<Compiled>, Option<Vec<u64>>> {
        if is_specialized(kernel) {
            self.key.clear();
            for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
                if let (true, Content::Value(value)) = (parameter.specialized, argument.content) {
                    value.append_words(&mut self.key);
                }
            }
            let known = self.specialized.get(&kernel.id);
            if let Some(compiled) = known.and_then(|known| known.get(&self.key)) {
                return Ok(compiled.clone());
            }
            if !self.is_full(kernel) {
                return Err(Some(self.key.clone()));
            }
        }
        self.general.get(&kernel.id).cloned().ok_or(None)
    }

    /// Keeps the first program if two threads compiled at once, since that one may be running.
    fn keep(&mut self, key: Option<Vec<u64>>, compiled: Arc<Compiled>) -> Arc<Compiled> {
        let id = compiled.kernel.descriptor.id;
        let kept = match key {
            Some(key) => {
                let known = self.specialized.entry(id).or_default();
                known.entry(key).or_insert(compiled)
            }
            None => self.general.entry(id).or_insert(compiled),
        };
        kept.clone()
    }
}

impl Context {
    /// The program for a launch, and the lock to queue it under. Compiles without the lock.
    pub(super) fn compiled(
        &self,
        kernel: &'static KernelDescriptor,
        arguments: &[Argument<'_>],
    ) -> Result<(MutexGuard<'_, State>, Arc<Compiled>)> {
        let mut state = self.lock();
        let key = match state.programs.find(kernel, arguments) {
            Ok(compiled) => return Ok((state, compiled)),
            Err(key) => key,
        };
        drop(state);

        let (_span, start) = (
            tracing::debug_span!("compile", %kernel).entered(),
            Instant::now(),
        );
        let limits = &self.device.capabilities().limits;
        let mut lowered = LoweredKernel::within(kernel, limits)?;
        match &key {
            Some(key) => specialize(&mut lowered, key),
            None if is_specialized(kernel) => tracing::info!(
                "`{kernel}` has had {MAX_SPECIALIZATIONS} sets of specialised values, and takes \
                 others as plain arguments"
            ),
            None => {}
        }
        self.check_shared_memory(limits, &lowered, 0)?;
        self.check_locals(&lowered)?;
        let kernel = Arc::new(lowered);
        let program = self.device.compile(&kernel)?;

        let mut state = self.lock();
        if let Some(profiler) = &mut state.profiler {
            profiler.note_compilation(&kernel.name, start);
        }
        let compiled = state
            .programs
            .keep(key, Arc::new(Compiled { kernel, program }));
        Ok((state, compiled))
    }
}

/// How far [`Runtime::compile_all`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompileProgress {
    /// The kernel that has just been dealt with.
    pub kernel: &'static KernelDescriptor,
    /// How many have been, this one included.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

impl Runtime {
    /// Compiles every registered kernel in parallel. On CUDA, a large launch may still compile a
    /// faster form of its kernel, once.
    ///
    /// A kernel with specialised arguments is left for its launch, which brings the values. If
    /// some kernels fail, the others are still compiled, and the first by name gives the error.
    pub fn compile_all(&self, progress: impl FnMut(CompileProgress)) -> Result<()> {
        self.compile(&crate::kernels(), progress)
    }

    /// As [`compile_all`](Self::compile_all), for these kernels.
    pub fn compile(
        &self,
        kernels: &[&'static KernelDescriptor],
        mut progress: impl FnMut(CompileProgress),
    ) -> Result<()> {
        /// Compilers recurse deeply, so a worker gets as much stack as a main thread.
        const STACK_BYTES: usize = 8 << 20;
        let kernels: Vec<_> = kernels
            .iter()
            .filter(|kernel| !is_specialized(kernel))
            .collect();
        let (total, next) = (kernels.len(), AtomicUsize::new(0));
        let work = |results: mpsc::Sender<_>| {
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(kernel) = kernels.get(index) else {
                    return;
                };
                let error = self.context.compiled(kernel, &[]).err();
                if results.send((index, error)).is_err() {
                    return;
                }
            }
        };
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for _ in 0..thread::available_parallelism()
                .map_or(1, NonZero::get)
                .min(total)
            {
                let sender = sender.clone();
                let worker = thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || work(sender));
                worker.map_err(|error| {
                    Error::System(format!("cannot start a thread to compile on: {error}"))
                })?;
            }
            drop(sender);
            let failures =
                (1..)
                    .zip(results)
                    .filter_map(|(done, (index, error)): (_, (usize, _))| {
                        progress(CompileProgress {
                            kernel: kernels[index],
                            done,
                            total,
                        });
                        Some((index, error?))
                    });
            failures
                .min_by_key(|&(index, _)| index)
                .map_or(Ok(()), |(_, error)| Err(error))
        })
    }
}
