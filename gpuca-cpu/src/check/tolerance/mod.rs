//! Tells a true difference between two results from one that is left open on purpose.
//!
//! The rule: two results may differ only as much as what is left open can make a run differ from
//! itself. Where a buffer differs, the runs are repeated to find out how much that is.
//!
//! - In a kernel with atomics, the same elements in another order are the same result. If running
//!   the threads in another order changes more than that, the buffer is not compared.
//! - A value may differ by as much as it moves when inexact float operations are rounded a few
//!   places the wrong way. That is nothing for a value that no rounding leads to.
//! - Beside rustc's build, it may also move with a NaN's bits, a zero's sign and an address.

mod difference;

use super::{
    compile::{Rounding, compile},
    frame::float,
    job::Job,
    mistake::{Actor, Span},
    plan::{Perturbation, Schedule},
    pointer::Pointer,
    program::{OpKind, Program},
    run::{Outcome, run},
};
use difference::distance;
pub use difference::{Bits, Difference, Elements};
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

/// How many ways of making the open choices are tried. Each shows a value that depends on some
/// signs with a chance of about a half.
const CHOICE_SEEDS: u64 = 32;

/// What float atomics in another order change by less than this share is left to the second part
/// of the rule, which can still find a missing term.
const LAST_BITS: f64 = 1e-3;

/// The first scalar of a buffer whose difference the rule does not explain.
pub struct Mismatch {
    pub span: Span,
    pub scalar: Scalar,
    /// On each side.
    pub values: [Bits; 2],
    /// Only a side that the interpreter ran can have one.
    pub writers: [Option<Actor>; 2],
    /// How many elements differ.
    pub elements: usize,
}

/// One or two runs, and the experiments on each, which run when first needed.
pub struct Tolerance<'a, 'p> {
    job: &'p Job<'a>,
    program: &'p Program,
    runs: Vec<&'p Outcome<'a>>,
    rounding: Rounding,
    /// Both sides do the same float operations, so rounding excuses no integer made from a float.
    rounds_alike: bool,
    perturbed_program: OnceCell<Option<Program>>,
    reordered: [[OnceCell<Outcome<'a>>; 2]; 2],
    perturbed: Vec<(Perturbation, [OnceCell<Outcome<'a>>; 2])>,
}

impl<'a, 'p> Tolerance<'a, 'p> {
    /// For two runs of the interpreter.
    pub fn between(job: &'p Job<'a>, program: &'p Program, runs: [&'p Outcome<'a>; 2]) -> Self {
        Self {
            job,
            program,
            runs: runs.into(),
            rounding: Rounding::Perturbed,
            rounds_alike: false,
            perturbed_program: OnceCell::new(),
            reordered: Default::default(),
            perturbed: PERTURBATIONS.map(|each| (each, Default::default())).into(),
        }
    }

    /// For a run on the first side, and rustc's build on the second.
    pub fn beside_rustc(
        job: &'p Job<'a>,
        program: &'p Program,
        run: &'p Outcome<'a>,
        rounds_alike: bool,
    ) -> Self {
        let choices = (0..CHOICE_SEEDS).map(Perturbation::Choices);
        let perturbations = PERTURBATIONS.into_iter().chain(choices);
        Self {
            runs: vec![run],
            rounding: Rounding::Open,
            rounds_alike,
            perturbed: perturbations
                .map(|each| (each, Default::default()))
                .collect(),
            ..Self::between(job, program, [run; 2])
        }
    }

    /// Whether nothing that is left open decides if the kernel faults.
    pub fn ends_alike(&self) -> bool {
        let has_open_order = self.program.has_open_order();
        let reordered = has_open_order
            .then(|| self.reordered())
            .into_iter()
            .flatten();
        let mut experiments = reordered.chain(self.perturbed());
        experiments.all(|(side, outcome)| outcome.is_clean() == self.runs[side].is_clean())
    }

    /// `None` if the rule explains the difference.
    pub fn mismatch(
        &self,
        buffer: usize,
        elements: &Elements,
        difference: &Difference,
    ) -> Option<Mismatch> {
        let mut is_reordered = false;
        if self.program.has_open_order() {
            if difference.is_permutation() {
                return None;
            }
            for (side, outcome) in self.reordered() {
                let Some(memory) = outcome.clean_buffer(buffer) else {
                    continue;
                };
                match elements.compare(self.runs[side].buffers[buffer].as_ref()?, memory) {
                    Some(change) if change.is_permutation() => is_reordered = true,
                    Some(change) if !self.is_float_atomic_noise(elements, &change) => return None,
                    _ => {}
                }
            }
        }

        let mut noise = vec![0.0; difference.values[0].len()];
        let unexplained = |noise: &[f64]| {
            let mut pairs = difference.pairs(elements).zip(noise);
            pairs.position(|((scalar, a, b), &noise)| distance(scalar, a, b) > noise)
        };
        for (side, outcome) in self.perturbed() {
            let Some(memory) = outcome.clean_buffer(buffer) else {
                continue;
            };
            let chooses = matches!(outcome.plan.perturbation, Perturbation::Choices(_));
            let moved = elements.read(memory, &difference.indices);
            for ((noise, (scalar, a, b)), moved) in
                noise.iter_mut().zip(difference.pairs(elements)).zip(moved)
            {
                if scalar.is_float() || chooses || !self.rounds_alike {
                    *noise = distance(scalar, [a, b][side], moved).max(*noise);
                }
            }
            // Rounded values in open slots cannot be matched up.
            if unexplained(&noise).is_none() || is_reordered && noise.iter().any(|&n| n > 0.0) {
                return None;
            }
        }

        Some(self.describe(buffer, elements, difference, unexplained(&noise)?))
    }

    /// The scalar of this index among those of the difference.
    pub fn describe(
        &self,
        buffer: usize,
        elements: &Elements,
        difference: &Difference,
        index: usize,
    ) -> Mismatch {
        let per_element = elements.scalars.len();
        let (offset, scalar) = elements.scalars[index % per_element];
        let offset = offset + elements.offset(difference.indices[index / per_element]);
        Mismatch {
            span: Span {
                pointer: Pointer::new(self.program.regions.len() + buffer, offset as u64),
                size: scalar.size(),
            },
            scalar,
            values: [0, 1].map(|side| difference.values[side][index]),
            writers: [0, 1].map(|side| self.writer(side, buffer, offset)),
            elements: difference.indices.len(),
        }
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

    /// The later run is the narrower and so the quicker.
    fn sides(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.runs.len()).rev()
    }

    /// Each run in the other two orders.
    fn reordered(&self) -> impl Iterator<Item = (usize, &Outcome<'a>)> {
        let experiments = (0..2).flat_map(|index| self.sides().map(move |side| (index, side)));
        experiments.map(|(index, side)| {
            let outcome = self.reordered[index][side].get_or_init(|| {
                let mut plan = self.runs[side].variation();
                plan.schedule = match (index, plan.schedule) {
                    (0, Schedule::Forward) => Schedule::Backward,
                    (0, _) => Schedule::Forward,
                    _ => Schedule::Scattered,
                };
                run(self.job, self.program, plan)
            });
            (side, outcome)
        })
    }

    /// Each run with each perturbation, up to the first that finds no choice to make.
    fn perturbed(&self) -> impl Iterator<Item = (usize, &Outcome<'a>)> {
        let experiments = self.perturbed.iter();
        let experiments = experiments.flat_map(|each| self.sides().map(move |side| (each, side)));
        experiments.map_while(|((perturbation, outcomes), side)| {
            let program = self.perturbed_program.get_or_init(|| {
                let program = compile(self.job.launch.kernel, self.rounding).ok();
                program.filter(Program::rounds)
            });
            let program = program.as_ref()?;
            let outcome = outcomes[side].get_or_init(|| {
                let mut plan = self.runs[side].variation();
                plan.perturbation = *perturbation;
                run(self.job, program, plan)
            });
            let chooses = matches!(perturbation, Perturbation::Choices(_));
            (!chooses || outcome.events.choices > 0).then_some((side, outcome))
        })
    }

    /// Runs once more to see who last wrote a byte, which a finished run has forgotten.
    fn writer(&self, side: usize, buffer: usize, offset: usize) -> Option<Actor> {
        let mut plan = self.runs.get(side)?.variation();
        plan.keeps_shadow = true;
        let outcome = run(self.job, self.program, plan);
        Some(outcome.buffers[buffer].as_ref()?.last_write(offset)?.into())
    }
}
