//! Tells a true difference between two results from one that is left open on purpose.
//!
//! The rule: two results may differ only as much as what is left open can make a run differ from
//! itself. Where a buffer differs, the runs are repeated to find out how much that is.
//!
//! - What a line writes may differ as it does in another order of threads, or with other tickets
//!   from an atomic counter: in the order of its elements, or in the values of some fields.
//! - Memory by which the launch only organises itself is no result.
//! - A value may differ by as much as it moves when inexact float operations are rounded a few
//!   places the wrong way. That is nothing for a value that no rounding leads to.
//! - Beside rustc's build, it may also move with a NaN's bits, a zero's sign and an address.

mod counter;
mod difference;
mod openness;
mod rounding;
mod working_memory;

use super::{
    compile::{Rounding, compile},
    job::Job,
    mistake::{Actor, Span},
    plan::{Perturbation, Plan, Schedule, Tickets},
    pointer::Pointer,
    program::{OpKind, Program, SiteId},
    run::{Outcome, run},
};
use counter::Counter;
use difference::Sides;
pub use difference::{Bits, Difference, Elements};
use gpuca_ir::{AtomicOp, Scalar};
pub use openness::Openness;
use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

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
    openness: &'p Openness,
    counters: OnceCell<BTreeMap<SiteId, Counter>>,
    rounding: Rounding,
    /// Both sides do the same float operations, so rounding excuses no integer made from a float.
    rounds_alike: bool,
    perturbed_program: OnceCell<Option<Program>>,
    reordered: [[OnceCell<Outcome<'a>>; 2]; 2],
    shifted: [OnceCell<Outcome<'a>>; 2],
    perturbed: Vec<(Perturbation, [OnceCell<Outcome<'a>>; 2])>,
}

impl<'a, 'p> Tolerance<'a, 'p> {
    /// For two runs of the interpreter.
    pub fn between(
        job: &'p Job<'a>,
        program: &'p Program,
        runs: [&'p Outcome<'a>; 2],
        openness: &'p Openness,
    ) -> Self {
        Self {
            job,
            program,
            runs: runs.into(),
            openness,
            counters: OnceCell::new(),
            shifted: Default::default(),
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
        openness: &'p Openness,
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
            ..Self::between(job, program, [run; 2], openness)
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
        elements: &Elements<'_>,
        mut difference: Difference,
    ) -> Option<Mismatch> {
        let mut movable = Vec::new();
        if self.program.has_open_order() {
            if self.runs.len() == 2 {
                self.excuse_handovers(elements, &mut difference);
                self.excuse_counters(elements, &mut difference);
            }
            self.excuse_order(elements, &mut difference);
            movable = self
                .openness
                .movable_rows(elements, &difference, self.memories(elements));
        }
        self.excuse_rounding(elements, &mut difference, &movable);
        let first = difference.pairs(elements).position(|(_, a, b)| a != b)?;
        Some(self.describe(elements, &difference, first))
    }

    /// Makes experiments until the open order explains the difference, or none is left.
    fn excuse_order(&self, elements: &Elements<'_>, difference: &mut Difference) {
        let mut experiments = self.reordered().chain(self.shifted());
        loop {
            self.openness
                .excuse(elements, difference, self.memories(elements));
            if difference.is_empty() {
                return;
            }
            match experiments.next() {
                Some((side, outcome)) => self.learn(elements, self.runs[side], outcome),
                None => return,
            }
        }
    }

    fn learn(&self, elements: &Elements<'_>, given: &Outcome<'a>, experiment: &Outcome<'a>) {
        let sides = [given, experiment].map(|run| run.buffers[elements.buffer].as_ref());
        let Some(mut change) = sides[0]
            .zip(sides[1])
            .and_then(|(a, b)| elements.compare(a, b))
        else {
            return;
        };
        if let Tickets::Shifted(_) = experiment.plan.tickets {
            self.openness.learn_slots(elements, &change, sides);
        } else if experiment.is_clean() {
            // Float atomics round otherwise in another order. That must not hide a missing term.
            if self.adds_floats() && !change.is_permutation(&Vec::from_iter(change.rows())) {
                self.excuse_rounding(elements, &mut change, &[]);
            }
            self.openness.learn_order(elements, &change, sides);
        }
    }

    /// The scalar of this index among those of the difference.
    pub fn describe(
        &self,
        elements: &Elements<'_>,
        difference: &Difference,
        index: usize,
    ) -> Mismatch {
        let (buffer, per_element) = (elements.buffer, elements.scalars.len());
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

    fn adds_floats(&self) -> bool {
        self.program.any(|op| {
            matches!(op, OpKind::Atomic { operator: AtomicOp::Add, scalar, .. } if scalar.is_float())
        })
    }

    fn counters(&self) -> &BTreeMap<SiteId, Counter> {
        self.counters.get_or_init(|| Counter::all(self.program))
    }

    fn memories(&self, elements: &Elements<'_>) -> Sides<'p> {
        [0, 1].map(|side| self.runs.get(side)?.buffers[elements.buffer].as_ref())
    }

    /// The later run is the narrower and so the quicker.
    fn sides(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.runs.len()).rev()
    }

    /// Each run in the other two orders.
    fn reordered(&self) -> impl Iterator<Item = (usize, &Outcome<'a>)> {
        let has_peers =
            |&side: &usize| self.runs[side].plan.width() * self.runs[side].plan.blocks() > 1;
        let experiments = (0..2).flat_map(move |index| {
            self.sides()
                .filter(has_peers)
                .map(move |side| (index, side))
        });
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

    /// Each run with later tickets than are due, which shows the slots that come from a counter
    /// even where one thread takes them all. Tickets of one size stay multiples of it.
    fn shifted(&self) -> impl Iterator<Item = (usize, &Outcome<'a>)> {
        self.sides().filter_map(|side| {
            let given = self.runs[side];
            let counters = self
                .counters()
                .iter()
                .filter(|(_, counter)| !counter.synchronises);
            let shifts = counters.map(|(&site, _)| {
                let additions = given.additions[site as usize];
                (
                    site,
                    additions.step.filter(|_| additions.count > 1).unwrap_or(1),
                )
            });
            let shifts: BTreeMap<_, _> = shifts.collect();
            let plan = (!shifts.is_empty()).then(|| Plan {
                tickets: Tickets::Shifted(Rc::new(shifts)),
                ..given.variation()
            })?;
            Some((
                side,
                self.shifted[side].get_or_init(|| run(self.job, self.program, plan)),
            ))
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
