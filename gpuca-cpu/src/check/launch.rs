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
use crate::executor::Native;
use gpuca_core::Error;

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
        let mut other = run(job, program, plan);
        // A table with an entry for each block may be as long as the author's own device needs.
        // On another device it faults, which is no wrong result.
        if let Some(plan) = other
            .plan
            .with_fewer_blocks(job.launch)
            .filter(|_| other.has_panicked())
        {
            drop(other);
            other = run(job, program, plan);
        }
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
