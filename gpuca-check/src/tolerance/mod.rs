//! Tells a wrong result from a difference that nondeterminism explains.
//!
//! The rule: two results may differ only as much as nondeterminism can make one run differ from
//! itself. Where a buffer differs, *experiments* measure that: each repeats a run with one change.
//!
//! - What a line writes may differ as it does in another order of threads, or with other tickets
//!   from an atomic counter: in the order of its elements, or in the values of some fields.
//! - Memory that only coordinates the launch, such as a work queue's counter, is not a result.
//! - A value may differ by as much as it moves when each inexact float operation is off by a few
//!   ULPs. A value that depends on no rounding must be exact.
//! - Against rustc's build, it may also vary with a NaN's bits, a zero's sign and an address.

mod counter;
mod difference;
mod nondeterminism;
mod rounding;
mod working_memory;

use crate::{
    compile::Rounding,
    executable::Executable,
    job::Job,
    op::{OpKind, SiteId},
    plan::{Perturbation, Plan, Schedule, Tickets},
    run::{Outcome, run},
    violation::Actor,
};
use counter::Counter;
use difference::Sides;
pub use difference::{Bits, Difference, Elements};
use gpuca_ir::{AtomicOp, Scalar};
pub use nondeterminism::Nondeterminism;
use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

/// Errors of one sign bound those of any sum. Random ones also show in a difference of sums.
const PERTURBATIONS: [Perturbation; 5] = [
    Perturbation::Always(4),
    Perturbation::Always(-4),
    Perturbation::Random(64, 1),
    Perturbation::Random(-64, 1),
    Perturbation::Random(64, 2),
];

/// How many seeds are tried for the unspecified values. Each has about an even chance to change a
/// result that depends on some signs.
const CHOICE_SEEDS: u64 = 32;

/// The first scalar of a buffer whose difference the rule does not explain.
pub struct Mismatch {
    /// Its index in the job.
    pub buffer: usize,
    /// Into the buffer's allocation.
    pub offset: usize,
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
    executable: &'p Executable,
    runs: Vec<&'p Outcome<'a>>,
    nondeterminism: &'p Nondeterminism,
    counters: OnceCell<BTreeMap<SiteId, Counter>>,
    rounding: Rounding,
    /// Both sides do the same float operations, so an integer made from a float must be exact.
    rounds_alike: bool,
    perturbed_executable: OnceCell<Option<Executable>>,
    reordered: [[OnceCell<Outcome<'a>>; 2]; 2],
    shifted: [OnceCell<Outcome<'a>>; 2],
    perturbed: Vec<(Perturbation, [OnceCell<Outcome<'a>>; 2])>,
}

impl<'a, 'p> Tolerance<'a, 'p> {
    /// For two runs of the interpreter.
    pub fn between(
        job: &'p Job<'a>,
        executable: &'p Executable,
        runs: [&'p Outcome<'a>; 2],
        nondeterminism: &'p Nondeterminism,
    ) -> Self {
        Self {
            job,
            executable,
            runs: runs.into(),
            nondeterminism,
            counters: OnceCell::new(),
            shifted: Default::default(),
            rounding: Rounding::Perturbed,
            rounds_alike: false,
            perturbed_executable: OnceCell::new(),
            reordered: Default::default(),
            perturbed: PERTURBATIONS.map(|each| (each, Default::default())).into(),
        }
    }

    /// For a run on the first side, and rustc's build on the second.
    pub fn against_rustc(
        job: &'p Job<'a>,
        executable: &'p Executable,
        run: &'p Outcome<'a>,
        rounds_alike: bool,
        nondeterminism: &'p Nondeterminism,
    ) -> Self {
        let choices = (0..CHOICE_SEEDS).map(Perturbation::Choices);
        let perturbations = PERTURBATIONS.into_iter().chain(choices);
        Self {
            runs: vec![run],
            rounding: Rounding::Unspecified,
            rounds_alike,
            perturbed: perturbations
                .map(|each| (each, Default::default()))
                .collect(),
            ..Self::between(job, executable, [run; 2], nondeterminism)
        }
    }

    /// Whether no experiment changes whether the kernel faults.
    pub fn ends_alike(&self) -> bool {
        let has_atomics = self.executable.lowered.has_atomics();
        let reordered = has_atomics.then(|| self.reordered()).into_iter().flatten();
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
        if self.executable.lowered.has_atomics() {
            if self.runs.len() == 2 {
                self.tolerate_partial_results(elements, &mut difference);
                self.tolerate_counters(elements, &mut difference);
            }
            self.tolerate_order(elements, &mut difference);
            movable =
                self.nondeterminism
                    .movable_rows(elements, &difference, self.memories(elements));
        }
        self.tolerate_rounding(elements, &mut difference, &movable);
        let first = difference.pairs(elements).position(|(_, a, b)| a != b)?;
        Some(self.describe(elements, &difference, first))
    }

    /// Runs experiments until the order of atomics explains the difference, or none is left.
    fn tolerate_order(&self, elements: &Elements<'_>, difference: &mut Difference) {
        let mut experiments = self.reordered().chain(self.shifted());
        loop {
            self.nondeterminism
                .tolerate(elements, difference, self.memories(elements));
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
            self.nondeterminism.learn_slots(elements, &change, sides);
        } else if experiment.is_clean() {
            // Float atomics round differently in another order. That must not hide a missing term.
            if self.adds_floats() && !change.is_permutation(&Vec::from_iter(change.rows())) {
                self.tolerate_rounding(elements, &mut change, &[]);
            }
            self.nondeterminism.learn_order(elements, &change, sides);
        }
    }

    /// Describes the scalar at this index in `difference.values`.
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
            buffer,
            offset,
            scalar,
            values: [0, 1].map(|side| difference.values[side][index]),
            writers: [0, 1].map(|side| self.writer(side, buffer, offset)),
            elements: difference.indices.len(),
        }
    }

    fn adds_floats(&self) -> bool {
        self.executable.lowered.any(|op| {
            matches!(op, OpKind::Atomic { operator: AtomicOp::Add, scalar, .. } if scalar.is_float())
        })
    }

    fn counters(&self) -> &BTreeMap<SiteId, Counter> {
        self.counters
            .get_or_init(|| Counter::all(&self.executable.lowered))
    }

    fn memories(&self, elements: &Elements<'_>) -> Sides<'p> {
        [0, 1].map(|side| self.runs.get(side)?.buffers[elements.buffer].as_ref())
    }

    /// The later run comes first, since it has fewer threads and is quicker.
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
                run(self.job, self.executable, plan)
            });
            (side, outcome)
        })
    }

    /// Each run again with every ticket increased. That shows which slots come from a counter, even
    /// where one thread takes them all. If a site always adds the same amount, its tickets stay
    /// multiples of it.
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
                self.shifted[side].get_or_init(|| run(self.job, self.executable, plan)),
            ))
        })
    }

    /// Each run again with each perturbation, until one finds no unspecified value to vary.
    fn perturbed(&self) -> impl Iterator<Item = (usize, &Outcome<'a>)> {
        let experiments = self.perturbed.iter();
        let experiments = experiments.flat_map(|each| self.sides().map(move |side| (each, side)));
        experiments.map_while(|((perturbation, outcomes), side)| {
            let executable = self.perturbed_executable.get_or_init(|| {
                let executable = self
                    .executable
                    .with_rounding(self.job.launch.kernel, self.rounding);
                executable
                    .ok()
                    .filter(|perturbed| perturbed.lowered.rounds())
            });
            let executable = executable.as_ref()?;
            let outcome = outcomes[side].get_or_init(|| {
                let mut plan = self.runs[side].variation();
                plan.perturbation = *perturbation;
                run(self.job, executable, plan)
            });
            let chooses = matches!(perturbation, Perturbation::Choices(_));
            (!chooses || outcome.events.choices > 0).then_some((side, outcome))
        })
    }

    /// Repeats the run to see who last wrote a byte, since a finished run drops its access history.
    fn writer(&self, side: usize, buffer: usize, offset: usize) -> Option<Actor> {
        let mut plan = self.runs.get(side)?.variation();
        plan.keeps_history = true;
        let outcome = run(self.job, self.executable, plan);
        Some(outcome.buffers[buffer].as_ref()?.last_write(offset)?.into())
    }
}
