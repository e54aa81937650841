//! Finds spin loops: those that run for ever unless another thread writes.
//!
//! The exit condition of such a loop depends on no state that could progress by itself. A count of
//! attempts, or the counter of a work queue, is such state: it lies on a loop-carried cycle of
//! dependences. In doubt, a loop is not taken to spin.

mod trace;

use gpuca_ir::{Location, Module, on_deep_stack};
use std::collections::{BTreeMap, HashSet};
use trace::{Loop, Node, Trace, Write};

/// A lock and a `done` flag lie on such cycles too, but only get loop-invariant values. This many
/// writes of those give fewer states than the executor allows iterations before it reports a
/// deadlock.
const MAX_FIXED_WRITES: usize = 7;

/// The trace follows each call, so it leaves out kernels with more statements than this.
const MAX_INLINED_STATEMENTS: u64 = 1 << 18;

/// The lines of a kernel's waits, whoever calls them.
#[derive(Default)]
pub struct WaitLines {
    /// The lines on which every plain loop spins.
    pub spins: Vec<Location>,
    /// Where a `wait_until` may end by itself, as one does that counts its attempts.
    pub timed: Vec<Location>,
}

/// How often all threads must have polled before such a `wait_until` counts as endless. At the half
/// microsecond that a GPU takes to poll, this is a minute.
pub const MAX_TIMED_POLLS: u64 = 1 << 27;

impl WaitLines {
    pub fn of(module: &Module) -> Self {
        if module.inlined_sizes().last() > Some(&MAX_INLINED_STATEMENTS) {
            return Self::default();
        }
        let (trace, mut lines) = (on_deep_stack(|| Trace::of(module)), BTreeMap::new());
        for repeat in &trace.loops {
            let waits = lines.entry((repeat.line, repeat.pauses)).or_insert(true);
            *waits = *waits && Iteration(&trace, repeat).spins();
        }
        let mut found = Self::default();
        for ((line, pauses), spins) in lines {
            match (pauses, spins) {
                (false, true) => found.spins.push(line),
                (true, false) => found.timed.push(line),
                _ => {}
            }
        }
        found
    }
}

/// One iteration of a loop.
struct Iteration<'a>(&'a Trace, &'a Loop);

impl Iteration<'_> {
    fn spins(&self) -> bool {
        let Self(_, repeat) = self;
        let causes = |node| self.writes(node).flat_map(Write::causes);
        // Everything in the body is control-dependent on the exit condition. That cycle is no
        // progress.
        let within = |node| causes(node).filter(|&cause| cause != repeat.continues);
        let mut fixed_writes = 0;
        for node in reach([repeat.continues], within) {
            if node != repeat.continues
                && self.is_carried(node)
                && reach(within(node), within).any(|cause| cause == node)
            {
                fixed_writes += self.writes(node).count();
                if fixed_writes > MAX_FIXED_WRITES || !self.gets_fixed_values(node) {
                    return false;
                }
            }
        }
        true
    }

    fn writes(&self, node: Node) -> impl Iterator<Item = &Write> {
        let Self(trace, repeat) = self;
        (trace.writes[node].iter()).filter(|write| repeat.times.contains(&write.time))
    }

    /// Whether it is loop-carried. A local that has no value before the loop is not: each iteration
    /// assigns it before reading it.
    fn is_carried(&self, node: Node) -> bool {
        let Self(trace, repeat) = self;
        self.writes(node).next().is_some() && trace.writes[node][0].time < repeat.times.start
    }

    /// Whether each write to it has a loop-invariant address and value.
    fn gets_fixed_values(&self, node: Node) -> bool {
        let inputs = |node| self.writes(node).flat_map(|write| write.inputs.clone());
        reach(inputs(node), inputs)
            .all(|input| !self.is_carried(input) && self.writes(input).count() <= 1)
    }
}

/// The nodes that the edges lead to from the first ones, and those themselves.
fn reach<E: IntoIterator<Item = Node>>(
    first: impl IntoIterator<Item = Node>,
    edges: impl Fn(Node) -> E,
) -> impl Iterator<Item = Node> {
    let (mut open, mut seen) = (Vec::from_iter(first), HashSet::new());
    std::iter::from_fn(move || {
        let node = std::iter::from_fn(|| open.pop()).find(|&node| seen.insert(node))?;
        open.extend(edges(node));
        Some(node)
    })
}
