//! Shows that a loop ends, where a counter moves towards a bound that each iteration tests.

use std::{collections::HashMap, slice};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Label, LocalId, Module, PlaceKind, Scalar, Stmt, StmtKind, UnaryOp,
    walk,
};

use crate::analysis::uses::{Uses, count_uses};

pub enum Progress<'a> {
    Certain,
    /// The loop ends if this sum or difference, which updates its counter, never wraps and always
    /// has a positive right operand. `prove` has to show that.
    ByStride(&'a Expr),
    Unknown,
}

/// `uses` are those of the loop's whole function.
pub fn of<'a>(module: &Module, uses: &[Uses], stmt: &'a Stmt) -> Progress<'a> {
    let StmtKind::Loop {
        label,
        body,
        step,
        ends: false,
        ..
    } = &stmt.kind
    else {
        return Progress::Certain;
    };
    let mut iteration = Iteration {
        module,
        label: *label,
        uses,
        inside: count_uses(slice::from_ref(stmt), uses.len()),
        copies: HashMap::new(),
        bounded: Vec::new(),
        updates: Vec::new(),
    };
    iteration.follow(body);
    iteration.follow(step);
    let mut found = Progress::Unknown;
    for &(counter, value) in &iteration.updates {
        match iteration.progress(counter, value) {
            Some(Progress::Certain) => return Progress::Certain,
            other => found = other.unwrap_or(found),
        }
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    BelowSomething,
    AboveSomething,
}

/// The tests and updates on every path from the loop's head to its back edge.
struct Iteration<'m, 'a> {
    module: &'m Module,
    label: Label,
    uses: &'m [Uses],
    inside: Vec<Uses>,
    /// Temporaries, with the local whose value they hold.
    copies: HashMap<LocalId, LocalId>,
    bounded: Vec<(LocalId, Bound)>,
    /// The assignments to locals that nothing else in the loop can change.
    updates: Vec<(LocalId, &'a Expr)>,
}

impl<'a> Iteration<'_, 'a> {
    /// Records the list's tests and updates. Returns whether every path to the back edge passes the
    /// list's end.
    fn follow(&mut self, list: &'a [Stmt]) -> bool {
        list.iter().all(|stmt| match &stmt.kind {
            StmtKind::If {
                condition,
                then,
                otherwise,
            } if self.only_leaves(then) || self.only_leaves(otherwise) => {
                let holds = !self.only_leaves(then);
                self.assume(condition, holds);
                self.follow(if holds { then } else { otherwise })
            }
            StmtKind::Assign(_, value) => {
                if let Some(local) = walk::assigned_local(stmt)
                    && self.inside[local.0 as usize].writes == 1
                    && self.uses[local.0 as usize].borrows == 0
                {
                    if self.inside[local.0 as usize].all == self.uses[local.0 as usize].all {
                        self.copies.extend(self.local(value).map(|of| (local, of)));
                    }
                    self.updates.push((local, value));
                }
                true
            }
            _ => !self.may_continue(slice::from_ref(stmt)),
        })
    }

    fn only_leaves(&self, list: &[Stmt]) -> bool {
        let leaves = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break(_) | StmtKind::Return(_));
        list.last().is_some_and(leaves) && !self.may_continue(list)
    }

    fn may_continue(&self, list: &[Stmt]) -> bool {
        let mut may = false;
        walk::statements(list, &mut |stmt| {
            may |= matches!(stmt.kind, StmtKind::Continue(label) if label == self.label);
        });
        may
    }

    fn assume(&mut self, condition: &Expr, holds: bool) {
        use BinaryOp::{And, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual, Or};
        let (operator, left, right) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => return self.assume(operand, !holds),
            ExprKind::Binary(operator, left, right) => (*operator, left, right),
            _ => return,
        };
        let is_zero = right.kind == ExprKind::Constant(0) && self.is_unsigned(right);
        let (low, high) = match (operator, holds) {
            (And, true) | (Or, false) => {
                self.assume(left, holds);
                return self.assume(right, holds);
            }
            (Less, true) | (GreaterEqual, false) => (left, right),
            (Greater, true) | (LessEqual, false) => (right, left),
            (NotEqual, true) | (Equal, false) if is_zero => (right, left),
            _ => return,
        };
        for (side, bound) in [(low, Bound::BelowSomething), (high, Bound::AboveSomething)] {
            // Look through a comparison that was narrowed to 32 bits.
            let side = match &side.kind {
                ExprKind::Cast(wide)
                    if [side.ty, wide.ty].map(|ty| self.module[ty].scalar())
                        == [Scalar::U32, Scalar::U64].map(Some) =>
                {
                    wide
                }
                _ => side,
            };
            self.bounded
                .extend(self.local(side).map(|local| (local, bound)));
        }
    }

    /// How `counter = value` moves the counter towards a bound that the iteration has tested.
    fn progress(&self, counter: LocalId, value: &'a Expr) -> Option<Progress<'a>> {
        use BinaryOp::{Add, And, Divide, ShiftRight, Subtract};
        let scalar = self.module[value.ty].scalar()?;
        let (operator, by) = self.operation_on(counter, value)?;
        let bound = match operator {
            Add => Bound::BelowSomething,
            _ => Bound::AboveSomething,
        };
        if scalar.is_float() || !self.bounded.contains(&(counter, bound)) {
            return None;
        }
        let shrinks = match (operator, &by.kind) {
            (Add | Subtract, ExprKind::Constant(1)) => return Some(Progress::Certain),
            (Add | Subtract, _) => return Some(Progress::ByStride(bare(value))),
            (Divide, ExprKind::Constant(divisor)) => *divisor > 1,
            (ShiftRight, ExprKind::Constant(count)) => count % (8 * scalar.size()) > 0,
            (And, _) => matches!(self.operation_on(counter, by),
                Some((Subtract, one)) if one.kind == ExprKind::Constant(1)),
            _ => false,
        };
        (shrinks && !scalar.is_signed()).then_some(Progress::Certain)
    }

    /// The operator and the right operand, if the left one is the counter.
    fn operation_on(&self, counter: LocalId, value: &'a Expr) -> Option<(BinaryOp, &'a Expr)> {
        match &bare(value).kind {
            ExprKind::Binary(operator, left, right) if self.local(left) == Some(counter) => {
                Some((*operator, right))
            }
            _ => None,
        }
    }

    fn local(&self, value: &Expr) -> Option<LocalId> {
        match &value.kind {
            ExprKind::Load(place, _) if let PlaceKind::Local(local) = place.kind => {
                Some(*self.copies.get(&local).unwrap_or(&local))
            }
            _ => None,
        }
    }

    fn is_unsigned(&self, value: &Expr) -> bool {
        (self.module[value.ty].scalar())
            .is_some_and(|scalar| !scalar.is_signed() && !scalar.is_float())
    }
}

/// Strips `MustNotOverflow`. Such an operator still wraps on a GPU, and so may keep a loop going.
fn bare(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::MustNotOverflow(operation, _) => operation,
        _ => value,
    }
}
