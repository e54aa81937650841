//! Compares the race detector, as an overlay drives it, with a model that forgets nothing, on seeded random programs.

use super::{Overlay, View};
use crate::{
    WARP,
    race::{AccessHistory, HappensBefore, Kind},
};
use gpuca_ir::{AtomicOp, MemoryOrdering};
use std::{collections::BTreeSet, ops::Range};

const THREADS: [usize; 5] = [0, 1, 2, WARP, WARP + 1];
const BYTES: usize = 16;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Every access, and for each thread and each atomic word the set of those that are before it.
#[derive(Default)]
struct Model {
    accesses: Vec<(Kind, Range<usize>)>,
    before: [BTreeSet<usize>; THREADS.len()],
    released: [BTreeSet<usize>; BYTES / 4],
}

impl Model {
    fn barrier(&mut self, threads: Range<usize>) {
        let all: BTreeSet<_> = self.before[threads.clone()]
            .iter()
            .flatten()
            .copied()
            .collect();
        self.before[threads].fill(all);
    }

    fn races(&self, before: &BTreeSet<usize>, kind: Kind, bytes: &Range<usize>) -> Vec<usize> {
        let races = |&index: &usize| {
            let (other, others) = &self.accesses[index];
            let overlap = others.start < bytes.end && bytes.start < others.end;
            let conflict =
                (kind.writes() || other.writes()) && !(kind.is_atomic() && other.is_atomic());
            overlap && conflict && !before.contains(&index)
        };
        (0..self.accesses.len()).filter(races).collect()
    }
}

/// Runs up to the first race, and tells whether there was one.
fn compare(seed: u64, releases: bool) -> bool {
    use MemoryOrdering::{Acquire, AcquireRelease, Relaxed, Release};
    let mut random = Random(seed);
    let mut memory = Overlay::new(View::default(), BYTES, AccessHistory::new(releases));
    let (mut model, mut order, mut block) = (Model::default(), HappensBefore::default(), 0);
    order.start_block(block);
    for _ in 0..150 {
        match random.below(40) {
            0 => {
                block += 1;
                order.start_block(block);
                model.before = Default::default();
            }
            1..=3 => {
                order.block_barrier(0..2 * WARP);
                model.barrier(0..THREADS.len());
            }
            4..=6 => {
                let warp = random.below(2);
                order.warp_barrier(warp * WARP..(warp + 1) * WARP);
                model.barrier([0..3, 3..5][warp].clone());
            }
            _ => {}
        }

        let who = random.below(THREADS.len());
        let kind = random.pick(&[
            Kind::Read,
            Kind::Read,
            Kind::Write,
            Kind::AtomicRead,
            Kind::AtomicWrite,
        ]);
        let size = if kind.is_atomic() {
            4
        } else {
            random.pick(&[1, 4, 4, 8])
        };
        let start = size * random.below(BYTES / size);
        let operation = match kind {
            Kind::AtomicRead if releases => (AtomicOp::Load, random.pick(&[Relaxed, Acquire])),
            Kind::AtomicWrite if releases => random.pick(&[
                (AtomicOp::Store, Relaxed),
                (AtomicOp::Store, Release),
                (AtomicOp::Add, Relaxed),
                (AtomicOp::Add, AcquireRelease),
            ]),
            _ => (AtomicOp::Add, Relaxed),
        };
        let (bytes, mut before) = (start..start + size, model.before[who].clone());
        if matches!(operation.1, Acquire | AcquireRelease) {
            before.extend(&model.released[start / 4]);
        }
        let expected = model.races(&before, kind, &bytes);
        // Most races are skipped, so that the one that counts has a long history.
        if !expected.is_empty() && (expected.len() > 1 || random.below(12) != 0) {
            continue;
        }

        let (thread, index, mut found) = (THREADS[who], model.accesses.len(), Vec::new());
        memory
            .history
            .acquire(start, operation.1, thread, &mut order);
        let access = (kind, order.stamp(thread, index as u32));
        memory.access(start, &mut [0; 8][..size], access, &order, &mut found);
        let found: BTreeSet<_> = found
            .iter()
            .map(|race| race.stamp.site() as usize)
            .collect();
        assert_eq!(Vec::from_iter(found), expected, "seed {seed}");
        if !expected.is_empty() {
            return true;
        }

        before.insert(index);
        if kind == Kind::Write || operation.0 == AtomicOp::Store {
            model.released[start / 4..bytes.end.div_ceil(4)].fill(BTreeSet::new());
        }
        if kind == Kind::AtomicWrite {
            memory.history.release(start, operation, thread, &mut order);
        }
        if matches!(operation.1, Release | AcquireRelease) {
            model.released[start / 4].extend(&before);
        }
        model.before[who] = before;
        model.accesses.push((kind, bytes));
    }
    false
}

#[test]
fn finds_the_races_of_the_model_and_no_others() {
    for releases in [false, true] {
        let racy = (0..5000).filter(|&seed| compare(seed, releases)).count();
        assert!((1000..4900).contains(&racy), "{racy} programs have a race");
    }
}
