//! Decides which runs a launch needs, and judges them.

use super::{
    audit,
    job::Job,
    plan::{Plan, Schedule},
    program::Program,
    report::Reporter,
    run::{Outcome, run},
    width::Comparison,
};
use gpuca_core::{Error, backend::Width};

/// Gives the run whose results are kept, and what is wrong with the kernel.
pub fn check<'a>(job: &Job<'a>, program: &Program) -> (Outcome<'a>, Option<Error>) {
    let mut plans = Plan::for_widths(job.launch);
    // Without atomics, a run that has no race does the same in every order.
    if program.has_open_order() {
        if let Width::Exact(_) = job.launch.kernel.descriptor.width {
            plans.push(plans[0].clone());
        }
        if let Some(second) = plans.get_mut(1) {
            second.schedule = Schedule::Backward;
        }
    }
    plans[0].prints = true;
    let first = run(job, program, plans.remove(0));
    let error = judge(job, program, &first, plans).err();
    (first, error)
}

fn judge<'a>(
    job: &Job<'a>,
    program: &Program,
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
    accept(first, true)?;
    for plan in others {
        let other = run(job, program, plan);
        accept(&other, false)?;
        if other.plan.width() != first.plan.width() {
            let dependences = Comparison::new(job, program, [first, &other]).dependences();
            if !dependences.is_empty() {
                return Err(reporter().dependences(&dependences));
            }
        }
    }
    Ok(())
}
