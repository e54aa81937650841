//! Atomic operations.

use super::{
    Run, Stopped,
    access::{Target, overlay},
    thread::Thread,
};
use crate::{
    bytecode::Space,
    frame::to_bits,
    op::{Access, Op, Rounded, SiteId},
    plan::Tickets,
    race::Kind,
    violation::Violation,
};
use gpuca_ir::{AtomicOp, MemoryOrdering, Scalar, evaluate};

/// What the atomic additions of one line have added.
#[derive(Clone, Copy, Default)]
pub struct Additions {
    pub count: u64,
    /// The amount, if it was always the same.
    pub step: Option<u64>,
}

impl Additions {
    fn note(&mut self, amount: u64) {
        self.step = (self.count == 0 || self.step == Some(amount)).then_some(amount);
        self.count += 1;
    }
}

impl Run<'_, '_> {
    pub(super) fn atomic(
        &mut self,
        thread: &mut Thread,
        op: &Op,
        (operator, ordering): (AtomicOp, MemoryOrdering),
        scalar: Scalar,
        access: Access,
    ) -> Result<(), Stopped> {
        let (size, site) = (access.size as usize, access.site);
        let mut kind = match operator {
            AtomicOp::Load => Kind::AtomicRead,
            _ => Kind::AtomicWrite,
        };
        let target = self.target(thread, op, access, kind)?;
        let operands = [1, 2].map(|index| thread.bits(op.inputs[index], scalar));

        let old = if target.space == Space::Frame {
            let old = thread.bits(target.offset as u32, scalar);
            let new = self.updated(operator, scalar, old, operands);
            thread.set_bits(target.offset as u32, scalar, new);
            old
        } else {
            if let Some(memory) = overlay!(self, target.space) {
                let holds = |(byte, offset)| memory.byte(offset).unwrap_or(0) == byte;
                let expected = operands[0].to_le_bytes().into_iter().take(size);
                if operator == AtomicOp::CompareExchange
                    && !expected.zip(target.offset..).all(holds)
                {
                    kind = Kind::AtomicRead;
                }
                memory
                    .history
                    .acquire(target.offset, ordering, thread.index, &mut self.order);
            }
            let mut bytes = [0; 8];
            let was_written = self.transfer(target, &mut bytes[..size], kind, thread.index, site);
            if !was_written && operator != AtomicOp::Store {
                self.report(Violation::Unwritten {
                    span: target.span,
                    reader: self.actor(thread.index, site),
                    is_part: false,
                });
            }
            let old = to_bits(&bytes);
            let new = self.updated(operator, scalar, old, operands);
            if kind == Kind::AtomicWrite
                && let Some(memory) = overlay!(self, target.space)
            {
                memory.overwrite(target.offset, &new.to_le_bytes()[..size], true);
                let operation = (operator, ordering);
                memory
                    .history
                    .release(target.offset, operation, thread.index, &mut self.order);
                self.changes += u64::from(new != old);
            }
            old
        };
        if operator == AtomicOp::Add {
            self.additions[site as usize].note(operands[0]);
        }
        if operator != AtomicOp::Store {
            let told = self.fake_ticket(operator, target, site, old);
            thread.set_bits(op.output, scalar, told.unwrap_or(old));
        }
        Ok(())
    }

    /// The fake value that the plan returns in place of `old`, if any.
    #[inline(always)]
    fn fake_ticket(
        &self,
        operator: AtomicOp,
        target: Target,
        site: SiteId,
        old: u64,
    ) -> Option<u64> {
        match &self.plan.tickets {
            Tickets::Shifted(shifts) if operator == AtomicOp::Add => {
                Some(old.wrapping_add(*shifts.get(&site)?))
            }
            Tickets::Fixed(buffer, values) if target.space == Space::Buffer(*buffer) => {
                values.get(&target.offset).copied()
            }
            _ => None,
        }
    }

    fn updated(&mut self, operator: AtomicOp, scalar: Scalar, old: u64, operands: [u64; 2]) -> u64 {
        match operator == AtomicOp::Add && scalar.is_float() {
            true => self.perturbed(Rounded::Add, scalar, [old, operands[0], 0]),
            false => evaluate::atomic(operator, scalar, old, operands),
        }
    }
}
