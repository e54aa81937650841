//! Tells a result that depends on the width from one whose order is left open on purpose.
//!
//! The rule: two widths may differ only as much as the open order can make one width differ from
//! itself. Where a buffer differs, both widths are run again to find out how much that is.
//!
//! - In a kernel with atomics, the same elements in another order are the same result. If running
//!   the threads in another order changes more than that, the buffer is not compared.
//! - A value may differ by as much as it moves when inexact float operations are rounded a few
//!   places the wrong way. That is nothing for a value that no rounding leads to.

mod difference;

use super::{
    compile::{Rounding, compile},
    job::Job,
    memory::Overlay,
    mistake::{Actor, Span},
    plan::{Perturbation, Plan, Schedule},
    pointer::Pointer,
    program::{OpKind, Program},
    run::{Outcome, run},
};
use difference::{Bits, Difference, Elements, distance, float};
use gpuca_core::ir::{AtomicOp, Scalar};
use std::cell::OnceCell;

/// Errors of one sign bound those of any sum. Random ones also show in a difference of sums.
const PERTURBATIONS: [Perturbation; 5] = [
    Perturbation::Always(4),
    Perturbation::Always(-4),
    Perturbation::Random(64, 1),
    Perturbation::Random(-64, 1),
    Perturbation::Random(64, 2),
];

/// What float atomics in another order change by less than this share is left to the second part
/// of the rule, which can still find a missing term.
const LAST_BITS: f64 = 1e-3;

/// The first scalar of a buffer whose difference the rule does not explain.
pub struct Dependence<'p> {
    pub span: Span,
    pub scalar: Scalar,
    pub versions: [Version<'p>; 2],
    /// How many elements differ.
    pub elements: usize,
}

pub struct Version<'p> {
    pub plan: &'p Plan,
    pub bits: Bits,
    pub writer: Option<Actor>,
}

/// Two clean runs at different widths, and the experiments on each, which run when first needed.
pub struct Comparison<'a, 'p> {
    job: &'p Job<'a>,
    program: &'p Program,
    runs: [&'p Outcome<'a>; 2],
    perturbed_program: OnceCell<Option<Program>>,
    reordered: [[OnceCell<Outcome<'a>>; 2]; 2],
    perturbed: [[OnceCell<Outcome<'a>>; 2]; PERTURBATIONS.len()],
}

impl<'a, 'p> Comparison<'a, 'p> {
    pub fn new(job: &'p Job<'a>, program: &'p Program, runs: [&'p Outcome<'a>; 2]) -> Self {
        Self {
            job,
            program,
            runs,
            perturbed_program: OnceCell::new(),
            reordered: Default::default(),
            perturbed: Default::default(),
        }
    }

    pub fn dependences(&self) -> Vec<Dependence<'p>> {
        let buffers = 0..self.job.buffers.len();
        buffers
            .filter_map(|buffer| self.dependence(buffer))
            .collect()
    }

    fn dependence(&self, buffer: usize) -> Option<Dependence<'p>> {
        let [first, second] = self.runs.map(|run| run.buffers[buffer].as_ref());
        let memories = [first?, second?];
        let elements = Elements::of(&self.job.buffers[buffer], self.job.module())?;
        let difference = elements.compare(memories[0], memories[1])?;

        let mut is_reordered = false;
        if self.program.has_open_order() {
            if difference.is_permutation() {
                return None;
            }
            for (side, memory) in self.reordered(buffer) {
                match elements.compare(memories[side], memory) {
                    Some(change) if change.is_permutation() => is_reordered = true,
                    Some(change) if !self.is_float_atomic_noise(&elements, &change) => return None,
                    _ => {}
                }
            }
        }

        let mut noise = vec![0.0; difference.values[0].len()];
        let unexplained = |noise: &[f64]| {
            let mut pairs = difference.pairs(&elements).zip(noise);
            pairs.position(|((scalar, a, b), &noise)| distance(scalar, a, b) > noise)
        };
        for (side, memory) in self.perturbed(buffer) {
            let moved = elements.read(memory, &difference.indices);
            for ((noise, (scalar, a, b)), moved) in
                noise.iter_mut().zip(difference.pairs(&elements)).zip(moved)
            {
                *noise = distance(scalar, [a, b][side], moved).max(*noise);
            }
            // Rounded values in open slots cannot be matched up.
            if unexplained(&noise).is_none() || is_reordered && noise.iter().any(|&n| n > 0.0) {
                return None;
            }
        }

        let index = unexplained(&noise)?;
        let per_element = elements.scalars.len();
        let (offset, scalar) = elements.scalars[index % per_element];
        let offset = offset + elements.offset(difference.indices[index / per_element]);
        Some(Dependence {
            span: Span {
                pointer: Pointer::new(self.program.regions.len() + buffer, offset as u64),
                size: scalar.size(),
            },
            scalar,
            versions: [0, 1].map(|side| Version {
                plan: &self.runs[side].plan,
                bits: difference.values[side][index],
                writer: self.writer(side, buffer, offset),
            }),
            elements: difference.indices.len(),
        })
    }

    fn is_float_atomic_noise(&self, elements: &Elements, change: &Difference) -> bool {
        let adds_floats = self.program.any(|op| {
            matches!(op, OpKind::Atomic { operator: AtomicOp::Add, scalar, .. } if scalar.is_float())
        });
        adds_floats
            && change.pairs(elements).all(|(scalar, a, b)| {
                let size = a.and_then(|bits| float(scalar, bits)).unwrap_or(0.0);
                distance(scalar, a, b) <= LAST_BITS * size.abs()
            })
    }

    /// The buffer after each width has run in the other two orders. The later run is the narrower
    /// and so the quicker.
    fn reordered(&self, buffer: usize) -> impl Iterator<Item = (usize, &Overlay<'a>)> {
        let experiments = [(0, 1), (0, 0), (1, 1), (1, 0)].into_iter();
        experiments.filter_map(move |(index, side)| {
            let outcome = self.reordered[index][side].get_or_init(|| {
                let mut plan = self.runs[side].variation();
                plan.schedule = match (index, plan.schedule) {
                    (0, Schedule::Forward) => Schedule::Backward,
                    (0, _) => Schedule::Forward,
                    _ => Schedule::Scattered,
                };
                run(self.job, self.program, plan)
            });
            Some((side, outcome.clean_buffer(buffer)?))
        })
    }

    /// The buffer after each width has run with each perturbation.
    fn perturbed(&self, buffer: usize) -> impl Iterator<Item = (usize, &Overlay<'a>)> {
        let experiments = (0..PERTURBATIONS.len()).flat_map(|index| [(index, 1), (index, 0)]);
        experiments.filter_map(move |(index, side)| {
            let program = self.perturbed_program.get_or_init(|| {
                let program = compile(self.job.launch.kernel, Rounding::Perturbed).ok();
                program.filter(Program::rounds)
            });
            let program = program.as_ref()?;
            let outcome = self.perturbed[index][side].get_or_init(|| {
                let mut plan = self.runs[side].variation();
                plan.perturbation = PERTURBATIONS[index];
                run(self.job, program, plan)
            });
            Some((side, outcome.clean_buffer(buffer)?))
        })
    }

    /// Runs once more to see who last wrote a byte, which a finished run has forgotten.
    fn writer(&self, side: usize, buffer: usize, offset: usize) -> Option<Actor> {
        let mut plan = self.runs[side].variation();
        plan.keeps_shadow = true;
        let outcome = run(self.job, self.program, plan);
        Some(outcome.buffers[buffer].as_ref()?.last_write(offset)?.into())
    }
}
