//! Finds results that depend on the width or on the grid.

use crate::{
    executable::Executable,
    job::Job,
    plan::Plan,
    report::Reporter,
    run::{Outcome, run},
    tolerance::{Elements, Mismatch, Nondeterminism, Tolerance},
};
use gpuca_runtime::Error;

/// Compares the runs of one launch.
pub struct Dependences<'a, 'p> {
    job: &'p Job<'a>,
    executable: &'p Executable,
    /// Shared by all comparisons, so that experiments need not be repeated.
    nondeterminism: Nondeterminism,
}

impl<'a, 'p> Dependences<'a, 'p> {
    pub fn new(job: &'p Job<'a>, executable: &'p Executable) -> Self {
        Self {
            job,
            executable,
            nondeterminism: Nondeterminism::default(),
        }
    }

    /// Compares two runs without violations. They may differ in both width and grid, which saves
    /// runs for a correct kernel. If their results differ, a third run tells which of the two is
    /// the cause.
    pub fn check(&self, first: &Outcome<'a>, other: &Outcome<'a>) -> Result<(), Error> {
        let Err(error) = self.compare([first, other]) else {
            return Ok(());
        };
        if first.plan.grid != other.plan.grid && first.plan.width() != other.plan.width() {
            let plan = Plan {
                grid: first.plan.grid,
                iteration_limit: u64::MAX,
                ..other.variation()
            };
            let between = run(self.job, self.executable, plan);
            if between.is_clean() {
                self.compare([first, &between])?;
                self.compare([&between, other])?;
            }
        }
        Err(error)
    }

    fn compare(&self, runs: [&Outcome<'a>; 2]) -> Result<(), Error> {
        let tolerance = Tolerance::between(self.job, self.executable, runs, &self.nondeterminism);
        let mismatches = (0..self.job.buffers.len()).filter_map(|index| {
            let [first, second] = runs.map(|run| run.buffers[index].as_ref());
            let (first, second) = (first?, second?);
            let elements = Elements::of(self.job, index)?;
            tolerance.mismatch(&elements, elements.compare(first, second)?)
        });
        let mismatches: Vec<Mismatch> = mismatches.collect();
        if mismatches.is_empty() {
            return Ok(());
        }
        let [first, second] = runs.map(|run| Reporter::new(self.job, run));
        Err(second.dependences(&first, &mismatches))
    }
}
