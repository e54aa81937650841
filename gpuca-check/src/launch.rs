//! Decides which runs a launch needs, and judges them.

use super::{
    audit,
    dependence::Dependences,
    job::Job,
    memory::Overlay,
    net::Net,
    plan::Plan,
    pointer::Pointer,
    program::Program,
    report::Reporter,
    run::{Outcome, run},
};
use gpuca_cpu::executor::Native;
use gpuca_runtime::Error;

/// What a large grid may take beyond twice the turns of the first run.
const TURNS_FOR_MORE_BLOCKS: u64 = 1 << 19;

/// Gives what the launch leaves in the job's buffers, and what is wrong with the kernel.
pub fn check<'a>(
    job: &Job<'a>,
    program: &Program,
    native: &Native,
) -> (Vec<Option<Overlay<'a>>>, Option<Error>) {
    let mut plans = Plan::all(job.launch, program.has_open_order());
    job.progress.planned_runs.set(plans.len());
    check_limits(job, &plans[0]);
    let first = run(job, program, plans.remove(0));
    let has_mistakes = !first.mistakes.is_empty();
    let verdict = match job.budget.refusal() {
        None => judge(job, program, native, &first, plans).err(),
        Some(_) => has_mistakes.then(|| Reporter::new(job, program).mistakes(&first, true)),
    };
    // A verdict from runs that were cut short means nothing, but a mistake of the first stands.
    match job.budget.refusal() {
        None => (first.buffers, verdict),
        Some(_) if has_mistakes => (Vec::new(), verdict),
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

/// Runs a plan after the first. A large grid of the checker's choice gives way to a smaller one
///
/// - if it is slow, as where each block reads a whole table;
/// - if it panics. A table with an entry for each block may be as long as its author's device
///   needs. On a larger one it faults, which is no wrong result.
fn run_beside<'a>(
    first: &Outcome<'a>,
    job: &Job<'a>,
    program: &Program,
    plan: Plan,
) -> Outcome<'a> {
    let Some(smaller) = plan.with_fewer_blocks(job.launch) else {
        return run(job, program, plan);
    };
    let turn_limit = 2 * first.turns + TURNS_FOR_MORE_BLOCKS;
    let large = run(job, program, Plan { turn_limit, ..plan });
    if large.is_clean() || !large.mistakes.is_empty() && !large.has_panicked() {
        return large;
    }
    drop(large);
    run(job, program, smaller)
}

fn judge<'a>(
    job: &Job<'a>,
    program: &Program,
    native: &Native,
    first: &Outcome<'a>,
    others: Vec<Plan>,
) -> Result<(), Error> {
    let reporter = || Reporter::new(job, program);
    let accept = |outcome: &Outcome<'a>, is_first| {
        if !outcome.is_clean() {
            return Err(reporter().mistakes(outcome, is_first));
        }
        audit::drop_each_barrier(job, program, outcome);
        Ok(())
    };
    let net = Net::new(job, program, native);
    accept(first, true).map_err(|error| net.explain(first).unwrap_or(error))?;
    let dependences = Dependences::new(job, program);
    let mut last = None;
    for plan in others {
        drop(last.take());
        let other = run_beside(first, job, program, plan);
        accept(&other, false)?;
        let has_other_width = other.plan.width() != first.plan.width();
        if has_other_width || other.plan.grid != first.plan.grid {
            dependences.check(first, &other)?;
        }
        last = has_other_width.then_some(other);
    }
    let found = net.compare(last.as_ref().unwrap_or(first), last.is_some());
    found.map_or(Ok(()), Err)
}
