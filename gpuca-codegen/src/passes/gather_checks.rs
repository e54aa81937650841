//! Tests neighbouring checks with one branch, ahead of the loads and stores between them.
//!
//! Each check is a branch, and the compiler moves no load above one. So checks are hoisted, with the
//! arithmetic that they need. If the joint test fails, the statements run in their own order, so the
//! first check to fail is reported, after the same stores.

use std::{collections::HashSet, mem, slice};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Function, LocalId, Stmt, StmtKind, Type, TypeId,
    walk::{self, Use},
};

use crate::{
    analysis::uses::{Uses, can_run_early, count_uses},
    build::{self, speculative},
};

/// More would hold too many indices in registers.
const MAX_CHECKS: usize = 12;

/// How far a check is hoisted, in statements of its list.
const MAX_DISTANCE: usize = 256;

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
        let has_stores = roles.contains(&Role::Store);
        let (mut in_order, mut later) = (Vec::new(), Vec::new());
        for (role, stmt) in roles.into_iter().zip(&mut rest) {
            match role {
                Role::Ahead => list.push(all_speculative(stmt)),
                Role::Check => in_order.push(speculative(stmt)),
                Role::Behind | Role::Store => {
                    in_order.extend(has_stores.then(|| stmt.clone()));
                    later.push(stmt);
                }
            }
        }
        list.push(joint_test(in_order, word));
        list.append(&mut later);
    }
}

fn all_speculative(stmt: Stmt) -> Stmt {
    let mut list = [stmt];
    walk::mutable::statements(&mut list, &mut |stmt| *stmt = speculative(stmt.clone()));
    let [stmt] = list;
    stmt
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ahead,
    Check,
    Behind,
    Store,
}

/// Classifies the statements at the start of the list, from a first check to the last that can join
/// it.
fn roles(list: &[Stmt], uses: &[Uses], types: &[Type]) -> Vec<Role> {
    let (mut roles, mut checks, mut end) = (Vec::new(), 0, 0);
    let mut not_ready = HashSet::new();
    for stmt in list.iter().take(MAX_DISTANCE) {
        let is_ready =
            |local: LocalId| !not_ready.contains(&local) && uses[local.0 as usize].borrows == 0;
        if let StmtKind::Check { condition, .. } = &stmt.kind {
            let is_constant = matches!(condition.kind, ExprKind::Constant(_));
            if is_constant || checks == MAX_CHECKS || !can_run_early(stmt, types, is_ready) {
                break;
            }
            roles.push(Role::Check);
            (checks, end) = (checks + 1, roles.len());
            continue;
        }
        let (mut is_plain, mut can_move, mut stores, mut written) =
            (checks > 0, true, false, Vec::new());
        if is_plain {
            walk::statements(slice::from_ref(stmt), &mut |inner| {
                is_plain &= matches!(inner.kind, StmtKind::Assign(..) | StmtKind::If { .. });
                can_move &= can_run_early(inner, types, is_ready);
                if let StmtKind::Assign(place, _) = &inner.kind {
                    can_move &= walk::assigned_local(inner).is_some();
                    stores |= walk::root_local(place).is_none();
                }
                walk::local_uses(inner, &mut |local, how| {
                    written.extend((how == Use::Write).then_some(local))
                });
            });
        }
        if !is_plain {
            break;
        }
        // It can be hoisted if it has all the writes of its locals, so nothing before it reads them.
        let owns = |local: &LocalId| {
            let Uses {
                writes, borrows, ..
            } = uses[local.0 as usize];
            borrows == 0 && written.iter().filter(|one| *one == local).count() == writes as usize
        };
        if can_move && written.iter().all(owns) {
            roles.push(Role::Ahead);
        } else {
            not_ready.extend(written);
            roles.push(if stores { Role::Store } else { Role::Behind });
        }
    }
    roles.truncate(end);
    roles
}

/// The list starts and ends with a check.
fn joint_test(mut in_order: Vec<Stmt>, word: TypeId) -> Stmt {
    let conditions = in_order.iter_mut().filter_map(|stmt| match &mut stmt.kind {
        StmtKind::Check { condition, .. } => Some(condition),
        _ => None,
    });
    let mut conditions: Vec<_> = conditions.collect();
    // Combine them as integers, since C++ would branch at each `&&`.
    let passed = (conditions.iter()).map(|condition| build::cast((**condition).clone(), word));
    let all = passed.reduce(|all, next| build::binary(all, BinaryOp::And, next));
    let any_fails = Expr {
        ty: conditions[0].ty,
        ..build::binary(
            all.expect("there are several checks"),
            BinaryOp::Equal,
            build::constant(0, word),
        )
    };
    // If all other checks pass, the last has failed. Saying so tells the compiler that this branch
    // never returns.
    if let Some(last) = conditions.last_mut() {
        last.kind = ExprKind::Constant(0);
    }
    let location = in_order[0].location;
    build::branch(any_fails, in_order, Vec::new(), location)
}
