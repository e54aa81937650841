//! Makes the runs that a launch needs, and compares their results.

use crate::{
    audit,
    dependence::Dependences,
    differential::Differential,
    executable::Executable,
    job::Job,
    memory::Overlay,
    plan::Plan,
    pointer::Pointer,
    report::Reporter,
    run::{Outcome, run},
};
use gpuca_cpu::executor::HostKernel;
use gpuca_runtime::Error;

/// A large grid may take twice the first run's loop iterations, and this many more.
const ITERATIONS_FOR_MORE_BLOCKS: u64 = 1 << 19;

/// Gives what the launch leaves in the job's buffers, and what is wrong with the kernel.
pub fn check<'a>(
    job: &Job<'a>,
    executable: &Executable,
    host_kernel: &HostKernel,
) -> (Vec<Option<Overlay<'a>>>, Option<Error>) {
    // rustc's build must never run a launch that breaks a precondition.
    if let Some(lowered) = executable.with_preconditions(job.launch.kernel)
        && let refused @ (_, Some(Error::Check(_) | Error::Launch { .. })) =
            check(job, &lowered, host_kernel)
    {
        return refused;
    }
    let mut plans = Plan::all(job.launch, executable.lowered.has_atomics());
    job.progress.planned_runs.set(plans.len());
    check_limits(job, &plans[0]);
    let first = run(job, executable, plans.remove(0));
    let has_violations = !first.violations.is_empty();
    let verdict = match job.budget.refusal() {
        None => judge(job, executable, host_kernel, &first, plans).err(),
        Some(_) => has_violations.then(|| Reporter::new(job, &first).violations(true)),
    };
    // If the budget cut the runs short, only what the first run itself found can be trusted.
    match job.budget.refusal() {
        None => (first.buffers, verdict),
        Some(_) if has_violations => (Vec::new(), verdict),
        Some(reason) => (
            Vec::new(),
            Some(Error::launch(&job.launch.kernel.name, reason)),
        ),
    }
}

/// Refuses what the checker's stamps and pointers have too few bits for.
fn check_limits(job: &Job<'_>, plan: &Plan) {
    let (blocks, most) = (plan.blocks(), u32::MAX);
    if blocks > most as usize {
        job.budget.refuse(format!(
            "it has {blocks} blocks, and the checker takes {most}"
        ));
    }
    for buffer in &job.buffers {
        if (buffer.view.start + buffer.view.bytes.len()) as u64 > Pointer::REACH {
            let (name, most) = (&buffer.name, Pointer::REACH);
            job.budget.refuse(format!(
                "`{name}` ends past the {most} bytes that the checker takes"
            ));
        }
    }
}

/// Runs a plan after the first. If the checker chose a large grid, it falls back to a smaller one
///
/// - if the run is slow, as where each block reads a whole table;
/// - if it panics. A table with an entry for each block may be sized for its author's GPU. On a
///   larger grid it faults, which is not a wrong result.
fn run_with_fallback<'a>(
    first: &Outcome<'a>,
    job: &Job<'a>,
    executable: &Executable,
    plan: Plan,
) -> Outcome<'a> {
    let Some(smaller) = plan.with_fewer_blocks(job.launch) else {
        return run(job, executable, plan);
    };
    let iteration_limit = 2 * first.iterations + ITERATIONS_FOR_MORE_BLOCKS;
    let large = run(
        job,
        executable,
        Plan {
            iteration_limit,
            ..plan
        },
    );
    if large.is_clean() || !large.violations.is_empty() && !large.has_panicked() {
        return large;
    }
    drop(large);
    run(job, executable, smaller)
}

fn judge<'a>(
    job: &Job<'a>,
    executable: &Executable,
    host_kernel: &HostKernel,
    first: &Outcome<'a>,
    others: Vec<Plan>,
) -> Result<(), Error> {
    let accept = |outcome: &Outcome<'a>, is_first| {
        if !outcome.is_clean() {
            return Err(Reporter::new(job, outcome).violations(is_first));
        }
        audit::drop_each_barrier(job, executable, outcome);
        Ok(())
    };
    let differential = Differential::new(job, executable, host_kernel);
    accept(first, true).map_err(|error| differential.explain(first).unwrap_or(error))?;
    let dependences = Dependences::new(job, executable);
    let mut last = None;
    for plan in others {
        drop(last.take());
        let other = run_with_fallback(first, job, executable, plan);
        accept(&other, false)?;
        let has_other_width = other.plan.width() != first.plan.width();
        if has_other_width || other.plan.grid != first.plan.grid {
            dependences.check(first, &other)?;
        }
        last = has_other_width.then_some(other);
    }
    let found = differential.compare(last.as_ref().unwrap_or(first), last.is_some());
    found.map_or(Ok(()), Err)
}
