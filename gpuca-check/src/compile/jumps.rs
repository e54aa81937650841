//! Jump threading and removal of unreachable code.
//!
//! An inlined `next` sets a tag and jumps to where its caller tests that tag. Such a jump is
//! redirected to the target of the test.

use crate::{
    frame::{Slot, to_bits},
    op::{Op, OpKind, Position},
};
use gpuca_ir::evaluate;
use std::ops::Range;

/// `frame` holds the constants, from `constants` on.
pub fn shorten(ops: &mut Vec<Op>, frame: &[u8], constants: Slot) {
    let mut is_target = vec![false; ops.len()];
    for op in ops.iter_mut() {
        op.kind
            .targets()
            .for_each(|target| is_target[*target as usize] = true);
    }
    let mut known = Known {
        frame,
        constants,
        copies: Vec::new(),
    };
    for position in 0..ops.len() {
        if is_target[position] {
            known.copies.clear();
        }
        let mut op = ops[position];
        if let Some(target) = known.outcome(&op) {
            op.kind = OpKind::Jump(target);
        }
        for target in op.kind.targets() {
            // Only `BackEdge` jumps back, so this ends.
            while let Some(further) = known.outcome(&ops[*target as usize]) {
                *target = further;
            }
        }
        ops[position] = op;
        known.learn(&op);
    }
    drop_unused(ops);
}

/// The slots that were given constants since the last jump target.
struct Known<'a> {
    frame: &'a [u8],
    constants: Slot,
    copies: Vec<(Range<Slot>, u64)>,
}

impl Known<'_> {
    fn bits(&self, slot: Slot, size: u32) -> Option<u64> {
        if slot >= self.constants {
            return Some(to_bits(&self.frame[slot as usize..][..size as usize]));
        }
        let mut copies = self.copies.iter();
        let (_, bits) = copies.find(|(slots, _)| *slots == (slot..slot + size))?;
        Some(*bits)
    }

    /// Where an operation that only jumps is sure to go.
    fn outcome(&self, op: &Op) -> Option<Position> {
        match op.kind {
            OpKind::Jump(target) => Some(target),
            OpKind::Branch {
                comparison,
                scalar,
                then,
                otherwise,
            } => {
                let operand = |index: usize| self.bits(op.inputs[index], scalar.size() as u32);
                let holds = evaluate::binary(comparison, scalar, operand(0)?, operand(1)?);
                Some(if holds == 1 { then } else { otherwise })
            }
            _ => None,
        }
    }

    fn learn(&mut self, op: &Op) {
        let written = op.output..op.output + op.kind.output_size();
        let copied = match op.kind {
            OpKind::Copy { size: size @ ..=8 } => self.bits(op.inputs[0], size),
            _ => None,
        };
        // A store may go to a local.
        if matches!(op.kind, OpKind::Store(_) | OpKind::Atomic { .. }) || self.copies.len() > 16 {
            self.copies.clear();
        }
        self.copies
            .retain(|(slots, _)| slots.end <= written.start || written.end <= slots.start);
        self.copies.extend(copied.map(|bits| (written, bits)));
    }
}

/// Removes unreachable operations, and jumps to the next operation.
fn drop_unused(ops: &mut Vec<Op>) {
    let mut kept = vec![false; ops.len() + 1];
    let mut pending = vec![0];
    while let Some(position) = pending.pop() {
        if position < ops.len() && !std::mem::replace(&mut kept[position], true) {
            let before = pending.len();
            pending.extend(ops[position].kind.targets().map(|target| *target as usize));
            if pending.len() == before {
                pending.push(position + 1);
            }
        }
    }
    let mut next_kept = ops.len();
    for position in (0..ops.len()).rev() {
        if matches!(ops[position].kind, OpKind::Jump(target) if target as usize == next_kept) {
            kept[position] = false;
        } else if kept[position] {
            next_kept = position;
        }
    }

    let renumbered = kept.iter().scan(0, |count, &kept| {
        Some(std::mem::replace(count, *count + Position::from(kept)))
    });
    let renumbered: Vec<_> = renumbered.collect();
    let mut kept = kept.into_iter();
    ops.retain_mut(|op| {
        op.kind
            .targets()
            .for_each(|target| *target = renumbered[*target as usize]);
        kept.next() == Some(true)
    });
}
