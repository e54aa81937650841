//! Deferred checks. A loop that only reads, and indexes by what it reads, notes a failed check and
//! goes on, skipping the accesses behind it. It then has one exit, so it is unrolled and its loads
//! overlap. After a failure its checked copy runs from the start, and faults.

use gpuca_ir::{
    BinaryOp, ExprKind, Label, LocalId, Origin, Place, Scalar, Stmt, StmtKind,
    walk::{self, Use, mutable},
};

use super::{Analysis, polynomial::Polynomial};
use crate::{
    analysis::uses::{can_run_early, count_uses},
    build,
};

/// In statements. A longer loop is not unrolled.
const MAX_DEFERRED: usize = 64;
const UNROLLING: u32 = 4;

/// A longer loop takes the checked copy, so that a fault is never late by much.
const MAX_ITERATIONS: i128 = 1 << 14;

impl Analysis<'_, '_> {
    /// Whether the loop starts with its only exit, and changes nothing but its own variables.
    pub(super) fn could_defer(&self, stmt: &Stmt) -> bool {
        let StmtKind::Loop {
            body, unroll: None, ..
        } = &stmt.kind
        else {
            return false;
        };
        let Some(exit) = build::exit_test(body).filter(|_| build::size(body) <= MAX_DEFERRED)
        else {
            return false;
        };
        // Any other local would carry a value past a failure, and not get its first one back.
        let inside = count_uses(std::slice::from_ref(stmt), self.uses.len());
        let is_own = |local: LocalId| {
            let (all, own) = (self.uses[local.0 as usize], inside[local.0 as usize]);
            all.borrows == 0
                && all.writes == own.writes
                && local.0 as usize >= self.function.parameter_count
        };
        let mut only_reads = !body[exit + 1..].iter().any(build::jumps_out);
        for list in [&body[..exit], &body[exit + 1..]] {
            walk::statements(list, &mut |stmt| {
                only_reads &= match &stmt.kind {
                    StmtKind::Assign(..) => (walk::assigned_local(stmt)).is_some_and(is_own),
                    StmtKind::Call { function, .. } => {
                        self.module[*function].origin == Origin::Math
                    }
                    StmtKind::If { .. }
                    | StmtKind::Block { .. }
                    | StmtKind::Break(_)
                    | StmtKind::Check { .. } => true,
                    _ => false,
                };
            });
        }
        only_reads
    }

    /// The loop without the checks from `body[first]` on, and then what restores its variables. It
    /// takes the loop's own exit unless a check has failed.
    ///
    /// The invariants of `counters` rest on none of those checks. Any other variable may be garbage,
    /// so nothing before the first check may read it.
    pub(super) fn deferred(
        &mut self,
        stmt: &Stmt,
        first: usize,
        counters: &[LocalId],
        iteration: &Polynomial,
    ) -> Option<Vec<Stmt>> {
        let StmtKind::Loop {
            body,
            step,
            ends: true,
            ..
        } = &stmt.kind
        else {
            return None;
        };
        let (exit, at) = (
            build::exit_test(body).filter(|&exit| exit < first)?,
            stmt.location,
        );
        let variables: Vec<_> = step.iter().filter_map(walk::assigned_local).collect();
        let (mut is_sound, mut loads) = (true, false);
        let mut survey = |stmt: &Stmt| {
            loads |= !can_run_early(stmt, &self.module.types, |_| true);
            walk::local_uses(stmt, &mut |local, how| {
                is_sound &=
                    how == Use::Write || counters.contains(&local) || !variables.contains(&local);
            });
        };
        survey(&body[exit]);
        walk::statements(&body[..exit], &mut survey);
        walk::statements(&body[exit + 1..first], &mut survey);
        // A counter must move even where the accesses are skipped.
        let mut late = body[first..].to_vec();
        let (_, passed) =
            build::new_local(&mut self.locals, "passed", self.scalars.id(Scalar::Bool));
        self.defer(&mut late, &passed);
        if !is_sound
            || !loads
            || depends_on_guarded(&late, step, counters)
            || !self.hoist_bound(&iteration.clone().negated().offset(MAX_ITERATIONS))
        {
            return None;
        }

        let (label, mut body) = (Label(self.labels), [&body[..first], &late].concat());
        self.labels += 1;
        if let StmtKind::If { then, .. } = &mut body[exit].kind {
            let leave = build::branch(
                build::load(passed.clone(), at),
                std::mem::take(then),
                Vec::new(),
                at,
            );
            let kind = StmtKind::Break(label);
            *then = vec![leave, Stmt { kind, location: at }];
        }
        let mut saves = vec![build::assign(
            passed,
            self.scalars.number(1, Scalar::Bool),
            at,
        )];
        let mut restores = Vec::new();
        for local in variables {
            let variable = build::local(local, self.locals[local.0 as usize].ty);
            let (_, saved) = build::new_local(&mut self.locals, "", variable.ty);
            let mut first = build::load(variable.clone(), at);
            // A full read of a variable would keep it from being narrowed.
            if let Some((value, scalar)) = self.value_before_loop(local).zip(self.scalar_of(local))
            {
                self.narrow_by(&mut first, value.range, scalar);
            }
            saves.push(build::assign(saved.clone(), first, at));
            restores.push(build::assign(variable, build::load(saved, at), at));
        }
        let kind = StmtKind::Loop {
            label,
            body,
            step: step.clone(),
            unroll: Some(UNROLLING),
            ends: true,
        };
        Some([saves, vec![Stmt { kind, location: at }], restores].concat())
    }

    fn defer(&self, list: &mut Vec<Stmt>, passed: &Place) {
        for stmt in std::mem::take(list) {
            let (mut stmt, at) = (build::speculative(stmt.clone()), stmt.location);
            let has_passed = build::load(passed.clone(), at);
            if let StmtKind::Check { condition, .. } = stmt.kind {
                let both = build::binary(has_passed, BinaryOp::And, condition);
                list.push(build::assign(passed.clone(), both, at));
            } else if let Some(local) = walk::assigned_local(&stmt)
                && !can_run_early(&stmt, &self.module.types, |_| true)
                // An address alone does no harm, and a null one would hide its address space.
                && !matches!(&stmt.kind, StmtKind::Assign(_, value) if matches!(value.kind, ExprKind::Offset(..) | ExprKind::AddressOf(_)))
            {
                let ty = self.locals[local.0 as usize].ty;
                list.push(build::assign(
                    build::local(local, ty),
                    build::zero(self.module, ty),
                    at,
                ));
                list.push(build::branch(has_passed, vec![stmt], Vec::new(), at));
            } else {
                mutable::inner_lists(&mut stmt).for_each(|inner| self.defer(inner, passed));
                list.push(stmt);
            }
        }
    }
}

/// Whether a counter's next value comes from a statement inside a branch.
fn depends_on_guarded(late: &[Stmt], step: &[Stmt], counters: &[LocalId]) -> bool {
    let mut doubtful = Vec::new();
    for stmt in late.iter().chain(step) {
        for inner in walk::inner_lists(stmt) {
            walk::statements(inner, &mut |stmt| {
                doubtful.extend(walk::assigned_local(stmt))
            });
        }
        let mut reads_doubtful = false;
        walk::local_uses(stmt, &mut |local, how| {
            reads_doubtful |= how == Use::Read && doubtful.contains(&local);
        });
        doubtful.extend(walk::assigned_local(stmt).filter(|_| reads_doubtful));
    }
    counters.iter().any(|counter| doubtful.contains(counter))
}
