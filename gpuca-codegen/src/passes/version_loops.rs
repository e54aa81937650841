//! Loop versioning: takes bounds checks out of short counted loops, so that their loads can be in
//! flight together.
//!
//! The compiler moves no load above a branch that may leave, so `check, load, store` in an unrolled
//! loop waits for memory once an iteration. Such a loop becomes three:
//!
//! 1. a test loop, which only works out the indices and tests them;
//! 2. if all pass, the loop without those checks;
//! 3. otherwise the loop as it was, which faults where and as Rust would.

use std::{collections::HashSet, slice};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Function, Label, Local, LocalId, Place, PlaceKind, Stmt, StmtKind,
    walk,
};

use super::{new_local, speculative};
use crate::analysis::{
    needs::Needs,
    uses::{Uses, count_uses, reads_only},
};

/// In a longer loop, working out each index twice costs more than it gains.
const MAX_BOUND: u64 = 256;

pub fn version_loops(function: &mut Function, needs: &[Needs]) {
    let mut pass = Pass {
        needs,
        locals: function.locals.clone(),
        uses: count_uses(&function.body, function.locals.len()),
        next_label: walk::label_count(&function.body),
    };
    pass.list(&mut function.body);
    function.locals = pass.locals;
}

struct Pass<'a> {
    needs: &'a [Needs],
    locals: Vec<Local>,
    uses: Vec<Uses>,
    next_label: u32,
}

impl Pass<'_> {
    fn list(&mut self, list: &mut [Stmt]) {
        for stmt in list {
            if let Some(replacement) = self.replace(stmt) {
                stmt.kind = replacement;
                continue;
            }
            walk::mutable::inner_lists(stmt).for_each(|inner| self.list(inner));
        }
    }

    fn replace(&mut self, stmt: &Stmt) -> Option<StmtKind> {
        let StmtKind::Loop {
            label,
            body,
            step,
            unroll,
            ends,
        } = &stmt.kind
        else {
            return None;
        };
        let (test, work) = body.split_first()?;
        let counter = counter(test, *label, step)?;
        if !is_straight(work) || !reads_a_slice(work) || Needs::of(work, self.needs).convergence {
            return None;
        }
        let hoisted = self.hoistable(stmt, walk::root_local(counter)?, step, work)?;
        let is_check = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Check { .. });
        let chosen = || work.iter().zip(&hoisted);
        if !chosen().any(|(stmt, &hoisted)| hoisted && guards_a_slice(stmt)) {
            return None;
        }

        let at = |kind| Stmt {
            kind,
            location: stmt.location,
        };
        let [done, failed, first_loop, second_loop] = [(); 4].map(|()| self.label());
        let copy = |label, work: Vec<Stmt>| {
            let mut test = test.clone();
            retarget(&mut test, label);
            at(StmtKind::Loop {
                label,
                body: [vec![test], work].concat(),
                step: step.clone(),
                unroll: *unroll,
                ends: *ends,
            })
        };
        let tests = chosen().filter(|(_, hoisted)| **hoisted);
        let tests = tests.map(|(stmt, _)| match &stmt.kind {
            StmtKind::Check { condition, .. } => at(StmtKind::If {
                condition: condition.clone(),
                then: Vec::new(),
                otherwise: vec![at(StmtKind::Break(failed))],
            }),
            _ => stmt.clone(),
        });
        let unchecked = chosen().filter(|&(stmt, &hoisted)| !(hoisted && is_check(stmt)));
        let unchecked = unchecked.map(|(stmt, _)| stmt.clone());

        let (_, first) = new_local(&mut self.locals, "first", counter.ty);
        let assign = |to: &Place, from: &Place| {
            let kind = ExprKind::Load(from.clone(), stmt.location);
            at(StmtKind::Assign(to.clone(), Expr { kind, ty: to.ty }))
        };
        let passing = vec![
            copy(first_loop, tests.map(speculative).collect()),
            assign(counter, &first),
            copy(second_loop, unchecked.collect()),
            at(StmtKind::Break(done)),
        ];
        let passing = at(StmtKind::Block {
            label: failed,
            body: passing,
        });
        Some(StmtKind::Block {
            label: done,
            body: vec![
                assign(&first, counter),
                passing,
                assign(counter, &first),
                stmt.clone(),
            ],
        })
    }

    /// Which statements of an iteration the test loop can run: the checks, and the assignments to
    /// the iteration's own locals, that depend only on the counter and on loop invariants.
    fn hoistable(
        &self,
        whole: &Stmt,
        counter: LocalId,
        step: &[Stmt],
        work: &[Stmt],
    ) -> Option<Vec<bool>> {
        let inside = count_uses(slice::from_ref(whole), self.uses.len());
        let written_once = |local: LocalId| inside[local.0 as usize].writes == 1;
        let is_known_ahead = |stmt: &Stmt, known: &HashSet<LocalId>| {
            reads_only(stmt, |local| {
                let is_fixed = inside[local.0 as usize].writes == 0;
                self.uses[local.0 as usize].borrows == 0 && (is_fixed || known.contains(&local))
            })
        };
        let mut known = HashSet::from([counter]);
        if !written_once(counter) || !step.iter().all(|stmt| is_known_ahead(stmt, &known)) {
            return None;
        }
        let hoisted = work
            .iter()
            .map(|stmt| match (&stmt.kind, walk::assigned_local(stmt)) {
                (StmtKind::Check { .. }, _) => is_known_ahead(stmt, &known),
                (StmtKind::Assign(..), Some(local)) => {
                    let is_own = inside[local.0 as usize].all == self.uses[local.0 as usize].all;
                    is_own
                        && written_once(local)
                        && is_known_ahead(stmt, &known)
                        && known.insert(local)
                }
                _ => false,
            });
        Some(hoisted.collect())
    }

    fn label(&mut self) -> Label {
        self.next_label += 1;
        Label(self.next_label - 1)
    }
}

/// The counter of a loop that runs while it is below a small constant, and whose step updates only
/// it.
fn counter<'a>(test: &'a Stmt, label: Label, step: &[Stmt]) -> Option<&'a Place> {
    if let StmtKind::If {
        condition,
        then,
        otherwise,
    } = &test.kind
        && let ([leave], []) = (then.as_slice(), otherwise.as_slice())
        && matches!(leave.kind, StmtKind::Break(left) if left == label)
        && let ExprKind::Binary(BinaryOp::GreaterEqual, counter, bound) = &condition.kind
        && matches!(bound.kind, ExprKind::Constant(..=MAX_BOUND))
        && let ExprKind::Load(counter, _) = &without_cast(counter).kind
        && let (PlaceKind::Local(local), [step]) = (&counter.kind, step)
        && matches!(step.kind, StmtKind::Assign(..))
        && walk::assigned_local(step) == Some(*local)
    {
        return Some(counter);
    }
    None
}

/// Looks through a comparison that was narrowed to 32 bits.
fn without_cast(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Cast(operand) => operand,
        _ => value,
    }
}

fn retarget(test: &mut Stmt, label: Label) {
    if let StmtKind::If { then, .. } = &mut test.kind {
        then[0].kind = StmtKind::Break(label);
    }
}

/// Every iteration runs to its end, and no label would be repeated in a copy.
fn is_straight(list: &[Stmt]) -> bool {
    let mut straight = true;
    walk::statements(list, &mut |stmt| {
        straight &= matches!(
            stmt.kind,
            StmtKind::Assign(..)
                | StmtKind::Call { .. }
                | StmtKind::Sync { .. }
                | StmtKind::If { .. }
                | StmtKind::Check { .. }
        );
    });
    straight
}

fn reads_a_slice(list: &[Stmt]) -> bool {
    let mut reads = false;
    walk::statements(list, &mut |stmt| {
        walk::expressions(stmt, &mut |expr| {
            reads |= matches!(&expr.kind, ExprKind::Load(place, _)
                if matches!(&walk::root(place).kind, PlaceKind::Deref(pointer)
                    if matches!(pointer.kind, ExprKind::Offset(..))));
        });
    });
    reads
}

/// Whether it is a bounds check against a variable length. The compiler mostly removes one against
/// a constant by itself.
fn guards_a_slice(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Check { condition, .. }
        if matches!(&condition.kind, ExprKind::Binary(BinaryOp::Less, _, length)
            if !matches!(length.kind, ExprKind::Constant(_))))
}
