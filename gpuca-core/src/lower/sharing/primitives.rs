//! Models of indices, shares, collectives and atomics. Their bodies read the thread's index, but
//! their results do not expose it. Any other method of `Block` is analysed through its body, so a
//! missing model makes a kernel slower on the CPU, and never wrong.

use super::{
    accumulators::{ITERATION_INDEX, SELECT, SUM, XOR},
    analysis::Analysis,
    calls::{Call, ITEMS, ROUNDS, Shares, share_of_next},
    effects::Kind,
    taint::*,
    values::{Leaf, TAG, Value, roots},
};
use gpuca_ir::{AtomicOp, Expr, ExprKind, Origin, Role, Scope, SyncOp};

impl Analysis<'_> {
    pub fn is_in_rounds(&self) -> bool {
        self.shares & ROUNDS != 0
    }

    /// The call's result, if the function has a model.
    pub fn primitive(&mut self, call: Call<'_>, arguments: &[Value]) -> Option<Value> {
        if let kind @ 1.. = share_of_next(call.role) {
            let share = self.read(&arguments[0].whole()).whole().taint;
            return Some(self.next_index(kind, share));
        }
        let role = call.role.filter(|_| call.origin == Origin::Device)?;
        let operands = (arguments.iter().skip(1)).fold(0, |all, one| all | one.whole().taint);
        let index = |taint| Leaf {
            taint,
            ..Leaf::of(0)
        };
        let part = |operator| self.contributed(operator, call.arguments[1].ty, &arguments[1]);
        let leaf = match role {
            Role::ThreadIndex => index(THREAD_INDEX),
            Role::BlockIndex => index(BLOCK_INDEX),
            Role::GlobalIndex => index(THREAD_INDEX | BLOCK_INDEX),
            Role::BlockRange | Role::GridRange => {
                let share = operands | when(role == Role::GridRange, GRID_SHARE);
                self.note(Kind::Bounds, share);
                Leaf::of(share)
            }
            Role::BlockVote => self.collective(Kind::Merge, part(Some(SELECT))),
            Role::BlockCount => self.collective(Kind::Add, operands & !ACCUMULATED),
            Role::BlockSum => self.collective(Kind::Add, part(Some(SUM))),
            // The operator may be idempotent, as a minimum is, so the value need not be
            // accumulated.
            Role::BlockReduce => {
                let part = self.combined(call, &arguments[1]);
                self.collective(Kind::Combine, part)
            }
            Role::BlockPrefixSum | Role::BlockScan => {
                let part = match role == Role::BlockPrefixSum {
                    true => part(Some(SUM)),
                    false => self.combined(call, &arguments[1]),
                };
                let accumulator = self.collective(Kind::Add, part);
                let own = if self.is_in_rounds() {
                    ITERATION
                } else {
                    CARRIED
                };
                let mut pair = Value::from(accumulator.clone());
                *pair.get_mut(&[0]) = Leaf::of(accumulator.taint | own).into();
                return Some(pair);
            }
            Role::BlockBroadcast if call.arguments[2].kind == ExprKind::Constant(0) => {
                self.collective(Kind::Bounds, operands & !FIRST)
            }
            Role::BlockSort => {
                self.note(Kind::Bounds, operands);
                Leaf::default()
            }
            Role::WarpCollective => {
                self.note(Kind::OfOneThread, operands);
                Leaf::of(operands & !CARRIED_ITEM)
            }
            _ => return None,
        };
        Some(leaf.into())
    }

    fn next_index(&mut self, kind: Shares, share: Taint) -> Value {
        let is_items = kind == ITEMS;
        let mut taint = share | ITERATION | when(is_items, GRID_SHARE);
        if self.shares == 0 {
            // Outside a loop over the share, `next` exposes the thread's position. Without any
            // loop, it reaches only the grid's first indices.
            self.tested |= when(is_items, POSITION);
            if self.loops == 0 && taint & GRID_SHARE != 0 {
                taint = taint & !GRID_SHARE | BLOCK;
            }
        }
        let mut index = Leaf::pointing_to(roots::ITEM, taint | INDEX);
        index.accumulator.sources = ITERATION_INDEX;
        let mut next = Value::from(index);
        // All threads have the same number of rounds.
        let tag = if kind == ROUNDS { share } else { taint };
        *next.get_mut(&[TAG]) = Leaf::of(tag).into();
        next
    }

    fn collective(&mut self, kind: Kind, operand: Taint) -> Leaf {
        // Only a use of the result can observe the rounds, and the collective itself cannot.
        self.note(kind, operand & !ROUND);
        let is_of_round = self.is_in_rounds() && operand & (ITERATION | CARRIED) != 0;
        Leaf::of(across_block(operand) | when(is_of_round, ROUND))
    }

    pub fn sync(&mut self, operation: SyncOp, operands: &[Expr]) -> Leaf {
        match operation {
            SyncOp::Atomic(operator, _) => {
                self.atomic(operator, &self.value(&operands[0]).whole(), &operands[1..])
            }
            SyncOp::Barrier => Leaf::default(),
            // The result of any other collective depends on which threads take part.
            _ if operation.info().scope != Scope::Thread => Leaf::of(POSITION),
            _ => Leaf::default(),
        }
    }

    fn atomic(&mut self, operator: AtomicOp, address: &Leaf, operands: &[Expr]) -> Leaf {
        let old = self.read(address).whole().taint;
        let kind = match operator {
            AtomicOp::Load => return Leaf::of(old),
            AtomicOp::Store => Kind::Write,
            AtomicOp::Swap => Kind::Log,
            AtomicOp::CompareExchange => Kind::Combine,
            AtomicOp::Add | AtomicOp::Xor => Kind::Add,
            AtomicOp::Min | AtomicOp::Max | AtomicOp::And | AtomicOp::Or => Kind::Merge,
        };
        let of_reduction = match (operator, kind) {
            (AtomicOp::Xor, _) => Some(XOR),
            (_, Kind::Add) => Some(SUM),
            (_, Kind::Merge) => Some(SELECT),
            _ => None,
        };
        let operands = operands
            .iter()
            .map(|one| self.contributed(of_reduction, one.ty, &self.value(one)));
        let operands = computed(operands.fold(0, |all, one| all | one));
        self.write(address, Leaf::of(operands).into(), kind);

        let context = operands | self.control_since(0);
        let thread = match self.state.active {
            ALL_THREADS => when(context & (ITERATION | CARRIED) == 0, CARRIED),
            _ => FIRST,
        };
        let is_in_buffer = (address.targets.iter()).any(|one| one.path[0] == roots::OUTSIDE);
        let is_counter = operator == AtomicOp::Add && is_in_buffer && address.taint & BLOCK == 0;
        // A ticket that is taken only once numbers the threads or blocks, as a block index does.
        let number = when(is_counter, if self.loops == 0 { BLOCK } else { QUEUE });
        Leaf::of(old | context & !CARRIED_ITEM | thread | number | TICKET)
    }
}
