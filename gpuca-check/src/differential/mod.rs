//! Differential testing: finds gpuca's own bugs by comparing a run of the IR with rustc's build of
//! the same launch.
//!
//! Both run on one grid, at the CPU's width and in one order of threads, so they nearly always give
//! the same bits. Where they may legitimately differ in a way that no [`Tolerance`] measures,
//! nothing is compared.

#[allow(unsafe_code)]
mod host;

use crate::{
    executable::Executable,
    job::Job,
    op::OpKind,
    plan::{Plan, Schedule},
    report::Reporter,
    run::{Outcome, run},
    tolerance::{Difference, Elements, Nondeterminism, Tolerance},
    violation::{Problem, Violation},
};
use gpuca_cpu::executor::HostKernel;
use gpuca_ir::{ParameterKind, Role};
use gpuca_runtime::{Error, Fault, backend::Extent};
use host::HostRun;

/// A debug build copies large locals many times, and a fiber has a small stack.
const MAX_FRAME_BYTES_ON_FIBERS: usize = 64 << 10;

pub struct Differential<'a, 'p> {
    job: &'p Job<'a>,
    executable: &'p Executable,
    host_kernel: &'p HostKernel,
    nondeterminism: Nondeterminism,
}

impl<'a, 'p> Differential<'a, 'p> {
    pub fn new(job: &'p Job<'a>, executable: &'p Executable, host_kernel: &'p HostKernel) -> Self {
        Self {
            job,
            executable,
            host_kernel,
            nondeterminism: Nondeterminism::default(),
        }
    }

    /// Reports a miscompilation if a run panicked, or wrote to a read-only buffer, and rustc's
    /// build does not.
    pub fn explain(&self, failed: &Outcome<'a>) -> Option<Error> {
        let is_stray_write = |violation: &Violation| {
            matches!(
                violation,
                Violation::BadAccess {
                    problem: Problem::ReadOnly,
                    ..
                }
            )
        };
        if failed.has_panicked() {
            self.compare(failed, false)
        } else if failed.violations.iter().all(is_stray_write) {
            self.compare_inputs(failed)
        } else {
            None
        }
    }

    /// `widths_agree` tells that runs at several widths have given the same results.
    pub fn compare(&self, given: &Outcome<'a>, widths_agree: bool) -> Option<Error> {
        let plan = self.plan_of_host(given);
        let is_alike =
            (given.plan.block_size, given.plan.schedule) == (plan.block_size, plan.schedule);
        let repeated = (!is_alike).then(|| run(self.job, self.executable, plan));
        let own = repeated.as_ref().unwrap_or(given);
        if !own.is_clean() && !own.has_panicked() {
            return None;
        }
        let host = self.on_host(self.job, own)?;
        if !self.assigns_items_differently(&own.plan) {
            return self.judge(own, &host, |_| true);
        }
        if let Extent::Blocks(_) = self.job.launch.extent {
            // The runs at other widths also assigned items to blocks differently, and each item
            // still got the same value. So `Items` can be compared.
            let parameters = self.job.launch.kernel.descriptor.parameters;
            let holds_items = |buffer: usize| {
                let argument = self.job.buffers[buffer].argument;
                argument.is_some_and(|index| parameters[index].kind == ParameterKind::Items)
            };
            let is_fair =
                widths_agree && host.fault.is_none() && !self.executable.lowered.has_atomics();
            return is_fair.then(|| self.judge(own, &host, holds_items))?;
        }
        let agrees = match (own.is_clean(), &host.fault) {
            (true, None) => differences(self.job, own, &host).next().is_none(),
            (is_clean, fault) => is_clean == fault.is_none(),
        };
        if agrees {
            return None;
        }
        let in_one_block = Plan {
            grid: [1; 3],
            ..own.variation()
        };
        self.compare(&run(self.job, self.executable, in_one_block), false)
    }

    fn judge(
        &self,
        own: &Outcome<'a>,
        host: &HostRun,
        is_compared: impl Fn(usize) -> bool,
    ) -> Option<Error> {
        let reporter = || Reporter::new(self.job, own);
        let rounds_alike = !self.assigns_items_differently(&own.plan);
        let tolerance = Tolerance::against_rustc(
            self.job,
            self.executable,
            own,
            rounds_alike,
            &self.nondeterminism,
        );
        match (own.is_clean(), &host.fault) {
            (true, None) => {
                let differences = differences(self.job, own, host);
                let mismatches = differences
                    .filter(|(elements, _)| is_compared(elements.buffer))
                    .filter_map(|(elements, difference)| tolerance.mismatch(&elements, difference));
                reporter().wrong_values(&mismatches.collect::<Vec<_>>())
            }
            (true, Some(fault)) if !is_debug_only(fault) && tolerance.ends_alike() => {
                Some(reporter().missed_panic(fault))
            }
            (false, None) if tolerance.ends_alike() => reporter().wrong_panic(),
            _ => None,
        }
    }

    /// Lets both sides write to their inputs. Only `unsafe` code can make rustc's build do so.
    fn compare_inputs(&self, failed: &Outcome<'a>) -> Option<Error> {
        let job = self.job.with_writable_inputs();
        let own = run(&job, self.executable, self.plan_of_host(failed));
        // Any other violation might crash or hang rustc's build.
        let is_harmless = |violation: &Violation| {
            matches!(
                violation,
                Violation::Race { .. } | Violation::Overflow { .. } | Violation::Panic { .. }
            )
        };
        if !own.violations.iter().all(is_harmless) {
            return None;
        }
        let host = self
            .on_host(&job, &own)
            .filter(|host| host.fault.is_none())?;
        let mut buffers = self.job.buffers.iter().enumerate();
        if buffers.any(|(index, buffer)| {
            !buffer.is_writable
                && host
                    .buffer(index)
                    .is_some_and(|bytes| bytes != buffer.view.bytes)
        }) {
            return None;
        }
        let tolerance =
            Tolerance::against_rustc(&job, self.executable, &own, true, &self.nondeterminism);
        let in_inputs = differences(&job, &own, &host)
            .filter(|(elements, _)| !self.job.buffers[elements.buffer].is_writable);
        let mismatches = in_inputs.filter_map(|(elements, difference)| {
            let first = difference
                .pairs(&elements)
                .position(|(_, own, right)| own != right)?;
            Some(tolerance.describe(&elements, &difference, first))
        });
        Reporter::new(&job, &own).wrong_values(&mismatches.collect::<Vec<_>>())
    }

    fn plan_of_host(&self, given: &Outcome<'a>) -> Plan {
        Plan {
            block_size: self.job.launch.host_block_size(),
            schedule: Schedule::Forward,
            ..given.variation()
        }
    }

    /// `None` if rustc's build cannot repeat the run, or would print again.
    fn on_host(&self, job: &Job<'a>, own: &Outcome<'a>) -> Option<HostRun> {
        let (executable, events, has_peers) = (self.executable, own.events, own.plan.width() > 1);
        // Fibers would interleave differently, and never leave a loop that polls.
        let is_interleaved = has_peers && events.yielded && executable.lowered.has_atomics();
        let may_overflow_stack =
            has_peers && executable.lowered.frame.len() > MAX_FRAME_BYTES_ON_FIBERS;
        let approximates =
            job.launch.kernel.descriptor.fast_math && executable.lowered.any(is_library_call);
        let would_abort = cfg!(panic = "abort") && !own.is_clean();
        let is_unfit = events.printed || events.shuffled_unwritten || would_abort;
        if is_unfit || is_interleaved || may_overflow_stack || approximates {
            return None;
        }
        HostRun::new(job, self.host_kernel, &own.plan)
    }

    /// In a kernel of any width, the CPU gives each block a contiguous range of items, where the IR
    /// has a grid-stride loop.
    fn assigns_items_differently(&self, plan: &Plan) -> bool {
        let kernel = self.job.launch.kernel;
        let (mut parameters, mut functions) = (
            kernel.descriptor.parameters.iter(),
            kernel.module.functions.iter(),
        );
        self.job.launch.runs_alone_on_host()
            && plan.grid != [1; 3]
            && (parameters.any(|parameter| parameter.kind == ParameterKind::Items)
                || functions.any(|function| function.role == Some(Role::GridRange)))
    }
}

/// The buffers in which the run differs from rustc's build.
fn differences<'p>(
    job: &'p Job<'_>,
    own: &Outcome<'_>,
    host: &HostRun,
) -> impl Iterator<Item = (Elements<'p>, Difference)> {
    (0..job.buffers.len()).filter_map(|index| {
        let (memory, bytes) = (own.buffers[index].as_ref()?, host.buffer(index)?);
        let elements = Elements::of(job, index)?;
        let difference =
            elements.compare_with_bytes(memory, !own.events.stored_unwritten, bytes)?;
        Some((elements, difference))
    })
}

/// Whether it is a panic that Rust allows but does not promise. A kernel computes what a release
/// build does, but in a debug build std's `pow`, `abs` and `sum` check for overflow, and its sorts
/// may notice an inconsistent order.
///
/// Only the text tells these apart from other panics: std gives them no type, and the IR has no
/// check at which the interpreter could see them.
fn is_debug_only(fault: &Fault) -> bool {
    let message = &fault.message;
    let is_division = message.contains("divide") || message.contains("remainder");
    message.ends_with("with overflow") && !is_division || message.ends_with("a total order")
}

/// Whether its last bits depend on the platform's math library.
fn is_library_call(op: OpKind) -> bool {
    matches!(op, OpKind::Math(function, _) if !function.info().is_exact)
}
