//! Compiles kernels ahead of their launches.

use super::Runtime;
use crate::{Error, Result, programs::is_specialized};
use gpuca_core::KernelDescriptor;
use std::{
    num::NonZero,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
};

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
    /// faster variant of its kernel, once.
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
                let compiled = self
                    .context
                    .compiled(kernel, &[])
                    .map(|(_, compiled)| compiled);
                let error = compiled
                    .and_then(|one| one.program.compile_variants())
                    .err();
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
