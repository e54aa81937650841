//! What indices, shares, collectives and atomics depend on. Their bodies use the thread's place,
//! but in ways that hide it. Any other method of the block is followed into its body, so a new one
//! is slow before it is wrong.

use super::{
    calls::{Call, ITEMS, ROUNDS, Shares, share_of_next},
    flow::Flow,
    marks::*,
    totals::{PICK, SUM, TURNS_INDEX, XOR},
    values::{Leaf, TAG, Value, roots},
    verdict::Kind,
};
use gpuca_ir::{AtomicOp, Expr, ExprKind, Origin, Role, Scope, SyncOp};

impl Flow<'_> {
    pub fn is_in_rounds(&self) -> bool {
        self.shares & ROUNDS != 0
    }

    /// The call's result, if its body is not to be followed.
    pub fn primitive(&mut self, call: Call<'_>, arguments: &[Value]) -> Option<Value> {
        if let kind @ 1.. = share_of_next(call.role) {
            let share = self.read(&arguments[0].whole()).whole().marks;
            return Some(self.next_index(kind, share));
        }
        let role = call.role.filter(|_| call.origin == Origin::Device)?;
        let operands = (arguments.iter().skip(1)).fold(0, |all, one| all | one.whole().marks);
        let index = |marks| Leaf {
            marks,
            ..Leaf::of(0)
        };
        let part = |operator| self.contributed(operator, call.arguments[1].ty, &arguments[1]);
        let leaf = match role {
            Role::ThreadIndex => index(THREAD_INDEX),
            Role::BlockIndex => index(BLOCK_INDEX),
            Role::GlobalIndex => index(THREAD_INDEX | BLOCK_INDEX),
            Role::BlockRange | Role::GridRange => {
                let share = operands | when(role == Role::GridRange, DEALT);
                self.note(Kind::Bounds, share);
                Leaf::of(share)
            }
            Role::BlockVote => self.collective(Kind::Merge, part(Some(PICK))),
            Role::BlockCount => self.collective(Kind::Add, operands & !ACCUMULATED),
            Role::BlockSum => self.collective(Kind::Add, part(Some(SUM))),
            // The operator may be a minimum, for which the first find will do.
            Role::BlockReduce => {
                let part = self.combined(call, &arguments[1]);
                self.collective(Kind::Combine, part)
            }
            Role::BlockPrefixSum | Role::BlockScan => {
                let part = match role == Role::BlockPrefixSum {
                    true => part(Some(SUM)),
                    false => self.combined(call, &arguments[1]),
                };
                let total = self.collective(Kind::Add, part);
                let own = if self.is_in_rounds() { OWN } else { CARRIED };
                let mut pair = Value::from(total.clone());
                *pair.get_mut(&[0]) = Leaf::of(total.marks | own).into();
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

    fn next_index(&mut self, kind: Shares, share: Marks) -> Value {
        let is_items = kind == ITEMS;
        let mut marks = share | OWN | when(is_items, DEALT);
        if self.shares == 0 {
            // By hand, it is the thread's place. Only a loop gets past the grid's first indices.
            self.tested |= when(is_items, PLACE);
            if self.loops == 0 && marks & DEALT != 0 {
                marks = marks & !DEALT | BLOCK;
            }
        }
        let mut index = Leaf::pointing_to(roots::ITEM, marks | INDEX);
        index.total.sources = TURNS_INDEX;
        let mut next = Value::from(index);
        // All threads have the same number of rounds.
        let tag = if kind == ROUNDS { share } else { marks };
        *next.get_mut(&[TAG]) = Leaf::of(tag).into();
        next
    }

    fn collective(&mut self, kind: Kind, operand: Marks) -> Leaf {
        // It is what is done with the result that may tell the rounds apart.
        self.note(kind, operand & !ROUND);
        let is_of_round = self.is_in_rounds() && operand & (OWN | CARRIED) != 0;
        Leaf::of(pooled(operand) | when(is_of_round, ROUND))
    }

    pub fn sync(&mut self, operation: SyncOp, operands: &[Expr]) -> Leaf {
        match operation {
            SyncOp::Atomic(operator, _) => {
                self.atomic(operator, &self.value(&operands[0]).whole(), &operands[1..])
            }
            SyncOp::Barrier => Leaf::default(),
            // What any other collective gives or orders depends on the threads that take part.
            _ if operation.info().scope != Scope::Thread => Leaf::of(PLACE),
            _ => Leaf::default(),
        }
    }

    fn atomic(&mut self, operator: AtomicOp, address: &Leaf, operands: &[Expr]) -> Leaf {
        let old = self.read(address).whole().marks;
        let kind = match operator {
            AtomicOp::Load => return Leaf::of(old),
            AtomicOp::Store => Kind::Write,
            AtomicOp::Swap => Kind::Log,
            AtomicOp::CompareExchange => Kind::Combine,
            AtomicOp::Add | AtomicOp::Xor => Kind::Add,
            AtomicOp::Min | AtomicOp::Max | AtomicOp::And | AtomicOp::Or => Kind::Merge,
        };
        let of_total = match (operator, kind) {
            (AtomicOp::Xor, _) => Some(XOR),
            (_, Kind::Add) => Some(SUM),
            (_, Kind::Merge) => Some(PICK),
            _ => None,
        };
        let operands = operands
            .iter()
            .map(|one| self.contributed(of_total, one.ty, &self.value(one)));
        let operands = computed(operands.fold(0, |all, one| all | one));
        self.write(address, Leaf::of(operands).into(), kind);

        let context = operands | self.control_since(0);
        let thread = match self.state.who {
            ALL_THREADS => when(context & (OWN | CARRIED) == 0, CARRIED),
            _ => FIRST,
        };
        let is_in_buffer = (address.targets.iter()).any(|one| one.path[0] == roots::OUTSIDE);
        let is_counter = operator == AtomicOp::Add && is_in_buffer && address.marks & BLOCK == 0;
        // Drawn once, a ticket numbers the threads or the blocks of the grid.
        let number = when(is_counter, if self.loops == 0 { BLOCK } else { QUEUE });
        Leaf::of(old | context & !CARRIED_ITEM | thread | number | TICKET)
    }
}
