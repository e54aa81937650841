//! Visits the parts of statements.

use gpuca_core::ir::{Expr, ExprKind, LocalId, Place, PlaceKind, Stmt, StmtKind, SyncOp};

/// The lists of statements directly inside this one.
pub fn inner_lists(stmt: &Stmt) -> [&[Stmt]; 2] {
    match &stmt.kind {
        StmtKind::If {
            then, otherwise, ..
        } => [then, otherwise],
        StmtKind::Loop { body, step, .. } => [body, step],
        StmtKind::Block { body, .. } => [body, &[]],
        _ => [&[], &[]],
    }
}

/// Visits every statement of the list, at any depth.
pub fn statements<'a>(list: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in list {
        visit(stmt);
        for inner in inner_lists(stmt) {
            statements(inner, visit);
        }
    }
}

/// The local that the statement assigns as a whole.
pub fn assigned_local(stmt: &Stmt) -> Option<LocalId> {
    match stmt.kind {
        StmtKind::Call { result, .. } | StmtKind::Sync { result, .. } => Some(result),
        StmtKind::Assign(
            Place {
                kind: PlaceKind::Local(local),
                ..
            },
            _,
        ) => Some(local),
        _ => None,
    }
}

/// The variable, or the pointer's target, that the place is a part of.
pub fn root(place: &Place) -> &PlaceKind {
    match &place.kind {
        PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => root(base),
        kind => kind,
    }
}

/// The local that the place is a part of.
pub fn root_local(place: &Place) -> Option<LocalId> {
    match root(place) {
        PlaceKind::Local(local) => Some(*local),
        _ => None,
    }
}

/// Visits every expression of the statement itself, at any depth, and none of inner statements.
pub fn expressions<'a>(stmt: &'a Stmt, visit: &mut impl FnMut(&'a Expr)) {
    let operands: Vec<&Expr> = match &stmt.kind {
        StmtKind::Assign(place, value) => {
            within_place(place, visit);
            vec![value]
        }
        StmtKind::Call { arguments, .. } => arguments.iter().collect(),
        StmtKind::Sync { operation, .. } => match operation {
            SyncOp::BarrierCount(condition) | SyncOp::Ballot(condition) => vec![condition],
            SyncOp::Prefetch(pointer) => vec![pointer],
            SyncOp::Shuffle { value, lane } => vec![value, lane],
            SyncOp::Atomic {
                pointer, operands, ..
            } => std::iter::once(pointer).chain(operands).collect(),
            SyncOp::Barrier | SyncOp::WarpBarrier | SyncOp::Pause => vec![],
        },
        StmtKind::If { condition, .. } => vec![condition],
        StmtKind::Return(value) => vec![value],
        StmtKind::Check {
            condition, report, ..
        } => std::iter::once(condition).chain(&report.words).collect(),
        StmtKind::Print { report, .. } => report.words.iter().collect(),
        StmtKind::Loop { .. }
        | StmtKind::Block { .. }
        | StmtKind::Break(_)
        | StmtKind::Continue(_) => vec![],
    };
    for operand in operands {
        within(operand, visit);
    }
}

fn within<'a>(expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
    visit(expr);
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::Builtin(_) => {}
        ExprKind::Load(place, _) | ExprKind::Tag(place, _) | ExprKind::AddressOf(place) => {
            within_place(place, visit);
        }
        ExprKind::Offset(left, right) | ExprKind::Binary(_, left, right) => {
            within(left, visit);
            within(right, visit);
        }
        ExprKind::Unary(_, operand)
        | ExprKind::MustNotOverflow(operand, _)
        | ExprKind::Cast(operand)
        | ExprKind::Reinterpret(operand)
        | ExprKind::Repeat(operand) => within(operand, visit),
        ExprKind::Math(_, parts) | ExprKind::Aggregate { parts, .. } => {
            for part in parts {
                within(part, visit);
            }
        }
    }
}

fn within_place<'a>(place: &'a Place, visit: &mut impl FnMut(&'a Expr)) {
    match &place.kind {
        PlaceKind::Local(_) | PlaceKind::Global(_) => {}
        PlaceKind::Deref(pointer) => within(pointer, visit),
        PlaceKind::Field { base, .. } => within_place(base, visit),
        PlaceKind::Element(base, index) => {
            within_place(base, visit);
            within(index, visit);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    Borrow,
}

/// Visits each use of a local in the statement itself.
pub fn local_uses(stmt: &Stmt, visit: &mut impl FnMut(LocalId, Use)) {
    expressions(stmt, &mut |expr| {
        let (place, how) = match &expr.kind {
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => (place, Use::Read),
            ExprKind::AddressOf(place) => (place, Use::Borrow),
            _ => return,
        };
        if let Some(local) = root_local(place) {
            visit(local, how);
        }
    });
    let written = match &stmt.kind {
        StmtKind::Assign(place, _) => root_local(place),
        _ => assigned_local(stmt),
    };
    if let Some(local) = written {
        visit(local, Use::Write);
    }
}
