//! Finds results that depend on the width.

use super::{
    job::Job,
    program::Program,
    run::Outcome,
    tolerance::{Elements, Mismatch, Tolerance},
};

/// Compares two clean runs at different widths.
pub fn dependences<'a>(job: &Job<'a>, program: &Program, runs: [&Outcome<'a>; 2]) -> Vec<Mismatch> {
    let tolerance = Tolerance::between(job, program, runs);
    let buffers = job.buffers.iter().enumerate();
    let mismatches = buffers.filter_map(|(index, buffer)| {
        let [first, second] = runs.map(|run| run.buffers[index].as_ref());
        let (first, second) = (first?, second?);
        let elements = Elements::of(buffer, job.module())?;
        tolerance.mismatch(index, &elements, &elements.compare(first, second)?)
    });
    mismatches.collect()
}
