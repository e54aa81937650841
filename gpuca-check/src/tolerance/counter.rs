//! Finds the atomic counters of a kernel. The value that `atomic_add` returns is called a ticket.

use crate::{
    bytecode::Bytecode,
    frame::Slot,
    op::{OpKind, SiteId},
};
use gpuca_ir::{AtomicOp, MemoryOrdering};
use std::collections::{BTreeMap, HashSet};

/// An atomic addition to an integer whose result is used.
#[derive(Clone, Copy)]
pub struct Counter {
    /// It, or a later counter in the bytecode, is inside a loop.
    pub may_repeat: bool,
    /// It releases or acquires.
    pub synchronises: bool,
}

impl Counter {
    pub fn all(bytecode: &Bytecode) -> BTreeMap<SiteId, Self> {
        let (mut counters, mut may_repeat) = (BTreeMap::new(), false);
        // The first position of the loops that end after this one.
        let mut loop_start = usize::MAX;
        for (position, op) in bytecode.ops.iter().enumerate().rev() {
            match op.kind {
                OpKind::BackEdge(top, _) => loop_start = loop_start.min(top as usize),
                OpKind::Atomic {
                    operator: AtomicOp::Add,
                    ordering,
                    scalar,
                    access,
                } if !scalar.is_float() && is_used(bytecode, position + 1, op.output) => {
                    may_repeat |= loop_start <= position;
                    let synchronises = ordering != MemoryOrdering::Relaxed;
                    counters.insert(
                        access.site,
                        Self {
                            may_repeat,
                            synchronises,
                        },
                    );
                }
                _ => {}
            }
        }
        counters
    }
}

/// Whether on some path from `start` the value in `slot` is more than copied.
fn is_used(bytecode: &Bytecode, start: usize, slot: Slot) -> bool {
    let (mut pending, mut seen) = (vec![(start, slot)], HashSet::new());
    while let Some((position, slot)) = pending.pop() {
        let Some(mut op) = bytecode
            .ops
            .get(position)
            .copied()
            .filter(|_| seen.insert((position, slot)))
        else {
            continue;
        };
        let is_within = |start: Slot, size: u32| (start..start + size).contains(&slot);
        match op.kind {
            OpKind::Copy { size } if is_within(op.inputs[0], size) => {
                pending.push((position + 1, op.output + (slot - op.inputs[0])));
            }
            OpKind::Store(access) if is_within(op.inputs[1], access.size) => return true,
            OpKind::Exit(_) => continue,
            _ if op.inputs.contains(&slot) => return true,
            _ => {}
        }
        if !is_within(op.output, op.kind.output_size()) {
            let before = pending.len();
            pending.extend(op.kind.targets().map(|target| (*target as usize, slot)));
            if pending.len() == before {
                pending.push((position + 1, slot));
            }
        }
    }
    false
}
