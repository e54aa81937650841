//! Tests neighbouring checks with one branch, ahead of the loads between them.
//!
//! Each check is a branch, and the compiler moves no load above one. So checks that are separated
//! only by assignments to locals are hoisted, with the arithmetic that they need. If the joint test
//! fails, they run one by one, so the first to fail is reported.

use std::{collections::HashSet, mem};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Function, Place, PlaceKind, Stmt, StmtKind, Type, TypeId, TypeKind,
    walk,
};

use super::speculative;
use crate::analysis::uses::{Uses, count_uses, reads_only};

/// More would hold too many indices in registers.
const MAX_CHECKS: usize = 8;

/// `word` is `u32`.
pub fn gather_checks(function: &mut Function, types: &[Type], word: TypeId) {
    let mut uses = count_uses(&function.body, function.locals.len());
    for parameter in &mut uses[..function.parameter_count] {
        parameter.writes += 1;
    }
    gather_in(&mut function.body, &|list| roles(list, &uses, types), word);
}

fn gather_in(list: &mut Vec<Stmt>, roles: &impl Fn(&[Stmt]) -> Vec<Role>, word: TypeId) {
    let mut rest = mem::take(list);
    for stmt in &mut rest {
        walk::mutable::inner_lists(stmt).for_each(|inner| gather_in(inner, roles, word));
    }
    let mut rest = rest.into_iter();
    while !rest.as_slice().is_empty() {
        let roles = roles(rest.as_slice());
        if roles.iter().filter(|&&role| role == Role::Check).count() < 2 {
            list.extend(rest.next());
            continue;
        }
        let (mut checks, mut later) = (Vec::new(), Vec::new());
        for (role, stmt) in roles.into_iter().zip(&mut rest) {
            match role {
                Role::Ahead => list.push(speculative(stmt)),
                Role::Check => checks.push(stmt),
                Role::Behind => later.push(stmt),
            }
        }
        list.push(speculative(joint_test(checks, word)));
        list.append(&mut later);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ahead,
    Check,
    Behind,
}

/// Classifies the statements at the start of the list, from a first check to the last that can join
/// it.
fn roles(list: &[Stmt], uses: &[Uses], types: &[Type]) -> Vec<Role> {
    let (mut roles, mut checks, mut end) = (Vec::new(), 0, 0);
    let mut not_ready = HashSet::new();
    for stmt in list {
        let can_move =
            needs_no_check(stmt, types) && reads_only(stmt, |local| !not_ready.contains(&local));
        roles.push(match &stmt.kind {
            StmtKind::Check { condition, .. }
                if can_move
                    && checks < MAX_CHECKS
                    && !matches!(condition.kind, ExprKind::Constant(_)) =>
            {
                (checks, end) = (checks + 1, roles.len() + 1);
                Role::Check
            }
            StmtKind::Assign(place, _)
                if checks > 0
                    && let Some(local) = walk::root_local(place) =>
            {
                let Uses {
                    writes, borrows, ..
                } = uses[local.0 as usize];
                // A local with a single write can be hoisted, as no earlier statement depends on
                // it.
                if can_move && (writes, borrows) == (1, 0) && walk::assigned_local(stmt).is_some() {
                    Role::Ahead
                } else {
                    not_ready.insert(local);
                    Role::Behind
                }
            }
            _ => break,
        });
    }
    roles.truncate(end);
    roles
}

/// Whether its expressions are defined even if a check before it fails.
fn needs_no_check(stmt: &Stmt, types: &[Type]) -> bool {
    let mut needs = false;
    walk::expressions(stmt, &mut |expr| {
        needs |= match &expr.kind {
            // These divisors are neither 0 nor -1 in any type.
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, by) => {
                !matches!(by.kind, ExprKind::Constant(1..0xff))
            }
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => is_in_a_variant(place, types),
            ExprKind::Offset(..) => true,
            _ => false,
        };
    });
    !needs
}

fn is_in_a_variant(place: &Place, types: &[Type]) -> bool {
    matches!(&place.kind, PlaceKind::Field { base, .. }
        if matches!(types[base.ty.0 as usize].kind, TypeKind::Enum { .. })
            || is_in_a_variant(base, types))
}

fn joint_test(mut checks: Vec<Stmt>, word: TypeId) -> Stmt {
    let conditions = checks.iter_mut().filter_map(|stmt| match &mut stmt.kind {
        StmtKind::Check { condition, .. } => Some(condition),
        _ => None,
    });
    let mut conditions: Vec<_> = conditions.collect();
    let truth = conditions[0].ty;
    let number = |kind| Box::new(Expr { kind, ty: word });
    // Combine them as integers, since C++ would branch at each `&&`.
    let passed = conditions
        .iter()
        .map(|condition| number(ExprKind::Cast(Box::new((**condition).clone()))));
    let all = passed.reduce(|all, next| number(ExprKind::Binary(BinaryOp::And, all, next)));
    let all = all.expect("there are several checks");
    let kind = ExprKind::Binary(BinaryOp::Equal, all, number(ExprKind::Constant(0)));
    // If all other checks pass, the last has failed. Saying so tells the compiler that this branch
    // never returns.
    if let Some(last) = conditions.last_mut() {
        last.kind = ExprKind::Constant(0);
    }
    Stmt {
        location: checks[0].location,
        kind: StmtKind::If {
            condition: Expr { kind, ty: truth },
            then: checks,
            otherwise: Vec::new(),
        },
    }
}
