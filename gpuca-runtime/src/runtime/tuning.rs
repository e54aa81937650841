//! Chooses among the instances of a kernel: by `prefer_instance`, a saved choice, a measurement, or
//! the kernel's table, in that order.

use super::{
    Runtime,
    setup::{LaunchSetup, MAX_WAITS},
    validate::shape,
};
use crate::{Argument, Error, Result, argument::Content, backend::MemoryKind, buffer::Lease};
use gpuca_core::KernelDescriptor;
use std::time::Duration;

/// How often the autotuner times each instance, after one run that it does not count.
const TRIALS: usize = 5;

/// The instances of a kernel that all take the same arguments.
#[doc(hidden)]
pub struct TunedKernel {
    /// At least one. The first serves architectures that the table does not name.
    pub instances: &'static [&'static KernelDescriptor],
    pub table: &'static [(&'static str, &'static KernelDescriptor)],
}

impl Runtime {
    /// Makes `run_tuned` launch this instance of its kernel, such as `Finder<6, 128>`.
    pub fn prefer_instance(&self, name: &str) -> Result<()> {
        let instance = crate::find_kernel(name)?;
        let mut choices = self.context.tuner.choices();
        choices.preferred.retain(|other| other.id != instance.id);
        choices.preferred.push(instance);
        Ok(())
    }

    /// What `run_tuned` calls.
    #[doc(hidden)]
    pub fn launch_tuned(
        &self,
        kernel: &TunedKernel,
        setup: LaunchSetup<'_>,
        arguments: &mut [Argument<'_>],
    ) -> Result<()> {
        let known = {
            let choices = self.context.tuner.choices();
            let mut preferred = choices.preferred.iter().rev();
            let is_instance =
                |other: &&&KernelDescriptor| kernel.instances.iter().any(|own| own.id == other.id);
            preferred
                .find(is_instance)
                .or(choices.made.get(&kernel.instances[0].id))
                .copied()
        };
        let instance = match known {
            Some(instance) => instance,
            None => self.choose(kernel, &setup, arguments)?,
        };
        self.launch_with(instance, setup, arguments)
    }

    fn choose(
        &self,
        kernel: &TunedKernel,
        setup: &LaunchSetup<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<&'static KernelDescriptor> {
        let (tuner, architecture, first) = (
            &self.context.tuner,
            self.architecture(),
            kernel.instances[0],
        );
        let listed = kernel.table.iter().find(|&&(key, _)| key == architecture);
        let listed = listed.map_or(first, |&(_, instance)| instance);
        // The file may come from a machine whose device has more to offer.
        let fits = |saved| self.context.compiled(saved, arguments).map(drop);
        let file = tuner.file.as_ref();
        let saved = file.and_then(|file| file.find(kernel.instances, fits));
        let instance = match saved {
            Some(saved) => saved,
            None if !self.settings().autotune || kernel.instances.len() == 1 => listed,
            // In these three cases the launch does not run now, so a later one is timed instead.
            None if shape(self.limits(), listed, setup).is_ok_and(|shape| shape.is_empty()) => {
                return Ok(listed);
            }
            None if self.context.lock().recording().is_some() => return Ok(listed),
            None if self.context.would_skip(arguments) => return Ok(listed),
            None => {
                let rt = self
                    .target(setup)
                    .map_err(|reason| Error::launch(first, reason))?;
                let fastest = rt
                    .fastest(kernel.instances, setup, arguments)
                    .inspect_err(|error| self.context.abandon(arguments, error))?;
                if let Some(file) = file {
                    file.save(fastest);
                }
                fastest
            }
        };
        tuner.choices().made.insert(first.id, instance);
        Ok(instance)
    }

    /// Times the instances on copies of the outputs. Those that the device cannot run are left out.
    fn fastest(
        &self,
        instances: &[&'static KernelDescriptor],
        setup: &LaunchSetup<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<&'static KernelDescriptor> {
        let _span = tracing::debug_span!("autotune", kernel = instances[0].family()).entered();
        let mut copies: Vec<(_, Lease)> = Vec::new();
        let mut stand_ins = Vec::new();
        for argument in arguments {
            stand_ins.push(argument.with_content(match argument.content {
                Content::Write(original, tiling) => {
                    let copy = self.allocate_elements(
                        original.len,
                        original.element_size,
                        MemoryKind::Device,
                    )?;
                    let content = Content::Write(copy.region, tiling);
                    copies.push((original, copy));
                    content
                }
                content => content,
            }));
        }
        let mut trial = |instance| {
            for (original, copy) in &copies {
                self.copy_region(*original, copy.region)?;
            }
            let setup = LaunchSetup {
                stream: None,
                runs: setup.runs.clone(),
                waits: [None; MAX_WAITS],
                wait_count: 0,
                record: None,
                ..*setup
            };
            self.time(|| {
                self.queue_launch(instance, &setup, &mut stand_ins)
                    .map(drop)
            })
        };

        let (mut best, mut refusal) = (None, None);
        for &instance in instances {
            match trial(instance) {
                Ok(_) => {}
                Err(error @ (Error::Launch { .. } | Error::Compile { .. })) => {
                    tracing::info!("the autotuner leaves an instance out: {error}");
                    refusal.get_or_insert(error);
                    continue;
                }
                Err(error) => return Err(error),
            }
            let time = (0..TRIALS).try_fold(Duration::MAX, |least, _| {
                trial(instance).map(|time| time.min(least))
            })?;
            tracing::debug!("`{instance}` takes {time:?}");
            if best.is_none_or(|(least, _)| time < least) {
                best = Some((time, instance));
            }
        }
        match (best, refusal) {
            (None, Some(error)) => Err(error),
            (best, _) => Ok(best.map_or(instances[0], |(_, instance)| instance)),
        }
    }
}
