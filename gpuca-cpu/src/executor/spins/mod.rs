//! Finds the loops that only wait: those that turn for ever unless another thread writes.
//!
//! What decides whether such a loop goes on has no state that could progress by itself. A count
//! of attempts, or the counter of a work queue, is such state: it lies on a cycle of dependences
//! that passes from one turn to the next. In doubt, a loop is no wait.

mod trace;

use gpuca_ir::{Location, Module, on_deep_stack};
use std::collections::{BTreeMap, HashSet};
use trace::{Loop, Node, Trace, Write};

/// A lock and a `done` flag lie on cycles too, but only get fixed values. So few such writes make
/// fewer states than a wait has turns before it counts as endless.
const MAX_FIXED_WRITES: usize = 7;

/// The trace follows each call, so it leaves out kernels with more statements than this.
const MAX_INLINED_STATEMENTS: u64 = 1 << 18;

/// The lines of a kernel's waits, whoever calls them.
#[derive(Default)]
pub struct WaitLines {
    /// Where every plain loop is a wait.
    pub spins: Vec<Location>,
    /// Where a `wait_until` may end by itself, as one does that counts its attempts.
    pub timed: Vec<Location>,
}

/// How long all threads must have waited before such a `wait_until` counts as endless. At the
/// half microsecond that a GPU takes to poll, this is a minute.
pub const MAX_TIMED_TURNS: u64 = 1 << 27;

impl WaitLines {
    pub fn of(module: &Module) -> Self {
        if module.inlined_sizes().last() > Some(&MAX_INLINED_STATEMENTS) {
            return Self::default();
        }
        let (trace, mut lines) = (on_deep_stack(|| Trace::of(module)), BTreeMap::new());
        for repeat in &trace.loops {
            let waits = lines.entry((repeat.line, repeat.pauses)).or_insert(true);
            *waits = *waits && Turn(&trace, repeat).only_waits();
        }
        let mut found = Self::default();
        for ((line, pauses), only_waits) in lines {
            match (pauses, only_waits) {
                (false, true) => found.spins.push(line),
                (true, false) => found.timed.push(line),
                _ => {}
            }
        }
        found
    }
}

/// One turn of a loop.
struct Turn<'a>(&'a Trace, &'a Loop);

impl Turn<'_> {
    fn only_waits(&self) -> bool {
        let Self(_, repeat) = self;
        let causes = |node| self.writes(node).flat_map(Write::causes);
        // Whatever happens in a turn depends on that turn's happening, which is no progress.
        let within = |node| causes(node).filter(|&cause| cause != repeat.goes_on);
        let mut fixed_writes = 0;
        for node in reach([repeat.goes_on], within) {
            if node != repeat.goes_on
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

    /// Whether a turn may see what the last one wrote. A local that has no value before the loop
    /// gets one in each turn before it is read.
    fn is_carried(&self, node: Node) -> bool {
        let Self(trace, repeat) = self;
        self.writes(node).next().is_some() && trace.writes[node][0].time < repeat.times.start
    }

    /// Whether each write to it has the same address and value in every turn.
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
