//! The one path that every launch takes, typed or by name.

use super::{
    Runtime,
    setup::{LaunchSetup, MAX_WAITS},
    validate::{fit_grid, validate},
};
use crate::{Argument, Error, Result, operation::Operation, programs::Compiled};
use gpuca_core::KernelDescriptor;
use std::sync::Arc;

/// A kernel that takes the tuple `Arguments`, for code that is generic over kernels.
///
/// `#[gpuca_kernel]` implements it for `Class::DEFAULT_KERNEL` and `Class::VARIANT`, and in a
/// generic kernel for `Class::VARIANT.instance::<…>()`.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// fn twice<K>(rt: &Runtime, kernel: K, values: &mut Buffer<u32>) -> gpuca::Result<()>
/// where
///     K: Copy + for<'a> gpuca::Kernel<(&'a mut Buffer<u32>,)>,
/// {
///     rt.run_kernel(kernel, Grid::auto(), (&mut *values,))?;
///     rt.run_kernel(kernel, Grid::auto(), (values,))
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[1, 2])?;
/// twice(&rt, Double::DEFAULT_KERNEL, &mut values)?;
/// assert_eq!(values.to_vec()?, [4, 8]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "this kernel does not take the arguments `{Arguments}`",
    note = "pass a tuple with one element for each parameter but the block"
)]
pub trait Kernel<Arguments> {
    /// Use [`Runtime::run_kernel`].
    #[doc(hidden)]
    fn run(self, rt: &Runtime, setup: LaunchSetup<'_>, arguments: Arguments) -> Result<()>;
}

impl Runtime {
    /// Queues a launch of a class's variant, such as `Select::ABOVE` or `Saxpy::DEFAULT_KERNEL`,
    /// with a tuple of arguments.
    pub fn run_kernel<'a, A>(
        &self,
        kernel: impl Kernel<A>,
        setup: impl Into<LaunchSetup<'a>>,
        arguments: A,
    ) -> Result<()> {
        kernel.run(self, setup.into(), arguments)
    }

    /// Queues a launch of a kernel from [`find_kernel`](crate::find_kernel), and checks the types
    /// of its arguments.
    pub fn launch<'a>(
        &self,
        kernel: &'static KernelDescriptor,
        setup: impl Into<LaunchSetup<'a>>,
        arguments: &mut [Argument<'_>],
    ) -> Result<()> {
        self.launch_with(kernel, setup.into(), arguments)
    }

    /// As `launch`, but not generic, so that its code exists once.
    #[doc(hidden)]
    pub fn launch_with(
        &self,
        kernel: &'static KernelDescriptor,
        setup: LaunchSetup<'_>,
        arguments: &mut [Argument<'_>],
    ) -> Result<()> {
        let rt = self
            .target(&setup)
            .map_err(|reason| Error::launch(kernel, reason))?;
        let compiled = rt.queue_launch(kernel, &setup, arguments)?;
        if let Some(event) = setup.record {
            *event = rt.record_event()?;
        }
        if self.settings().wants_checksums() && self.context.lock().recording().is_none() {
            rt.note_checksums(&compiled.kernel, arguments)?;
        }
        Ok(())
    }

    /// Queues the launch on this stream, whatever stream the setup names.
    pub(super) fn queue_launch(
        &self,
        kernel: &'static KernelDescriptor,
        setup: &LaunchSetup<'_>,
        arguments: &mut [Argument<'_>],
    ) -> Result<Arc<Compiled>> {
        let _span = tracing::trace_span!("launch", %kernel).entered();
        let limits = self.limits();
        let mut shape = validate(self.context.id, limits, kernel, setup, arguments)
            .map_err(|reason| Error::launch(kernel, reason))?;
        for event in setup.waits.iter().map_while(|&event| event) {
            self.wait_event(event)?;
        }
        let (mut state, compiled) = self.context.compiled(kernel, arguments)?;
        fit_grid(limits, &compiled.kernel, setup.grid, &mut shape)
            .map_err(|reason| Error::launch(kernel, reason))?;
        self.context.check_shared_memory(
            limits,
            &compiled.kernel,
            shape.dynamic_shared_bytes as usize,
        )?;
        state.submit(
            self.device(),
            self.stream,
            Operation::Launch(&compiled, &shape, arguments),
        )?;
        Ok(compiled)
    }

    /// The handle whose stream a launch goes to.
    pub(super) fn target<'a>(&'a self, setup: &LaunchSetup<'a>) -> Result<&'a Self, String> {
        if setup.wait_count > MAX_WAITS {
            return Err(format!(
                "a setup waits for at most {MAX_WAITS} events; use `stream.wait_event` for more"
            ));
        }
        if setup
            .waits
            .iter()
            .map_while(|&event| event)
            .any(|event| event.is_foreign_to(&self.context))
        {
            return Err("it waits for an event of another runtime".into());
        }
        match setup.stream {
            None => Ok(self),
            Some(stream) if self.shares_buffers_with(stream) => Ok(stream),
            Some(_) => Err("its stream belongs to another runtime".into()),
        }
    }
}
