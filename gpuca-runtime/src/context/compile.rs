//! Compiles a kernel when a launch first needs it.

use super::{Context, State};
use crate::{
    Argument, Result,
    backend::LoweredKernel,
    programs::{Compiled, MAX_SPECIALIZATIONS, is_specialized, specialize},
};
use gpuca_core::KernelDescriptor;
use std::{
    sync::{Arc, MutexGuard},
    time::Instant,
};

impl Context {
    /// The compiled kernel for a launch, with the lock held for queuing it. The lock is released
    /// while it compiles.
    pub fn compiled(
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
