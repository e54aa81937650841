//! Decides which runs a launch needs, and judges them.

use super::{
    audit,
    job::Job,
    net::Net,
    plan::{Plan, Schedule},
    program::Program,
    report::Reporter,
    run::{Outcome, run},
    width,
};
use crate::executor::Native;
use gpuca_core::Error;

/// Gives the run whose results are kept, and what is wrong with the kernel.
pub fn check<'a>(
    job: &Job<'a>,
    program: &Program,
    native: &Native,
) -> (Outcome<'a>, Option<Error>) {
    let mut plans = Plan::for_widths(job.launch);
    // Without atomics, a run that has no race does the same in every order.
    if program.has_open_order() {
        if !job.launch.width_may_vary() {
            plans.push(plans[0].clone());
        }
        if let Some(second) = plans.get_mut(1) {
            second.schedule = Schedule::Backward;
        }
    }
    plans[0].prints = true;
    let first = run(job, program, plans.remove(0));
    let error = judge(job, program, native, &first, plans).err();
    (first, error)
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
    let mut last = None;
    for plan in others {
        drop(last.take());
        let other = run(job, program, plan);
        accept(&other, false)?;
        if other.plan.width() != first.plan.width() {
            let dependences = width::dependences(job, program, [first, &other]);
            if !dependences.is_empty() {
                return Err(reporter().dependences([&first.plan, &other.plan], &dependences));
            }
            last = Some(other);
        }
    }
    let found = net.compare(last.as_ref().unwrap_or(first), last.is_some());
    found.map_or(Ok(()), Err)
}
