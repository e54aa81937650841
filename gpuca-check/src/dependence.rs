//! Finds results that depend on the width or on the grid.

use super::{
    job::Job,
    plan::Plan,
    program::Program,
    report::Reporter,
    run::{Outcome, run},
    tolerance::{Elements, Mismatch, Openness, Tolerance},
};
use gpuca_runtime::Error;

/// Compares the runs of one launch.
pub struct Dependences<'a, 'p> {
    job: &'p Job<'a>,
    program: &'p Program,
    /// What one comparison has learnt spares the next its experiments.
    openness: Openness,
}

impl<'a, 'p> Dependences<'a, 'p> {
    pub fn new(job: &'p Job<'a>, program: &'p Program) -> Self {
        Self {
            job,
            program,
            openness: Openness::default(),
        }
    }

    /// Takes two clean runs. They may differ in both width and grid, which saves runs where all is
    /// well. Otherwise a run between the two tells which is to blame.
    pub fn check(&self, first: &Outcome<'a>, other: &Outcome<'a>) -> Result<(), Error> {
        let Err(error) = self.compare([first, other]) else {
            return Ok(());
        };
        if first.plan.grid != other.plan.grid && first.plan.width() != other.plan.width() {
            let plan = Plan {
                grid: first.plan.grid,
                turn_limit: u64::MAX,
                ..other.variation()
            };
            let between = run(self.job, self.program, plan);
            if between.is_clean() {
                self.compare([first, &between])?;
                self.compare([&between, other])?;
            }
        }
        Err(error)
    }

    fn compare(&self, runs: [&Outcome<'a>; 2]) -> Result<(), Error> {
        let tolerance = Tolerance::between(self.job, self.program, runs, &self.openness);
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
        let reporter = Reporter::new(self.job, self.program);
        Err(reporter.dependences(runs.map(|run| &run.plan), &mismatches))
    }
}
