//! Visits the parts of statements. [`mutable`] has the same walks, in the same order.

use super::{Expr, ExprKind, LocalId, Place, PlaceKind, Stmt, StmtKind};

macro_rules! walks {
    ($($mut:ident)?) => {
        /// The lists of statements directly inside this one.
        pub fn inner_lists(stmt: &$($mut)? Stmt) -> impl Iterator<Item = &$($mut)? Vec<Stmt>> {
            let lists = match &$($mut)? stmt.kind {
                StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
                StmtKind::Loop { body, step, .. } => [Some(body), Some(step)],
                StmtKind::Block { body, .. } => [Some(body), None],
                _ => [None, None],
            };
            lists.into_iter().flatten()
        }

        /// Visits every statement of the list, at any depth, each before those inside it.
        pub fn statements(list: &$($mut)? [Stmt], visit: &mut impl FnMut(&$($mut)? Stmt)) {
            for stmt in list {
                visit(stmt);
                for inner in inner_lists(stmt) {
                    statements(inner, visit);
                }
            }
        }

        /// The variable, or the pointer's target, that the place is a part of.
        pub fn root(place: &$($mut)? Place) -> &$($mut)? Place {
            match place.kind {
                PlaceKind::Field { ref $($mut)? base, .. }
                | PlaceKind::Element(ref $($mut)? base, _) => root(base),
                _ => place,
            }
        }

        /// Visits every expression of the statement itself, each after its operands, and none of
        /// inner statements.
        pub fn expressions(stmt: &$($mut)? Stmt, visit: &mut impl FnMut(&$($mut)? Expr)) {
            match &$($mut)? stmt.kind {
                StmtKind::Assign(place, value) => {
                    within_place(place, visit);
                    within(value, visit);
                }
                StmtKind::Call { arguments, .. } => within_all(arguments, visit),
                StmtKind::Sync { operands, .. } => within_all(operands, visit),
                StmtKind::If { condition: value, .. } | StmtKind::Return(value) => {
                    within(value, visit);
                }
                StmtKind::Check { condition, report, .. } => {
                    within(condition, visit);
                    within_all(&$($mut)? report.words, visit);
                }
                StmtKind::Print { report, .. } => within_all(&$($mut)? report.words, visit),
                StmtKind::Loop { .. }
                | StmtKind::Block { .. }
                | StmtKind::Break(_)
                | StmtKind::Continue(_) => {}
            }
        }

        /// The expressions directly inside this one, or inside its place.
        pub fn operands(expr: &$($mut)? Expr) -> impl Iterator<Item = &$($mut)? Expr> {
            let mut found = Vec::new();
            match &$($mut)? expr.kind {
                ExprKind::Constant(_) | ExprKind::Builtin(_) => {}
                ExprKind::Load(place, _) | ExprKind::Tag(place, _) | ExprKind::AddressOf(place) => {
                    place_operands(place, &mut found);
                }
                ExprKind::Offset(left, right) | ExprKind::Binary(_, left, right) => {
                    found.extend([&$($mut)? **left, &$($mut)? **right]);
                }
                ExprKind::Unary(_, operand)
                | ExprKind::MustNotOverflow(operand, _)
                | ExprKind::Cast(operand)
                | ExprKind::Reinterpret(operand)
                | ExprKind::Repeat(operand) => found.push(operand),
                ExprKind::Math(_, parts) | ExprKind::Aggregate { parts, .. } => found.extend(parts),
            }
            found.into_iter()
        }

        fn place_operands<'a>(place: &'a $($mut)? Place, found: &mut Vec<&'a $($mut)? Expr>) {
            match &$($mut)? place.kind {
                PlaceKind::Local(_) | PlaceKind::Global(_) => {}
                PlaceKind::Deref(pointer) => found.push(pointer),
                PlaceKind::Field { base, .. } => place_operands(base, found),
                PlaceKind::Element(base, index) => {
                    place_operands(base, found);
                    found.push(index);
                }
            }
        }

        /// Visits the expression after all those inside it.
        pub fn within(expr: &$($mut)? Expr, visit: &mut impl FnMut(&$($mut)? Expr)) {
            match &$($mut)? expr.kind {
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
                    within_all(parts, visit);
                }
            }
            visit(expr);
        }

        fn within_all<'a>(
            list: impl IntoIterator<Item = &'a $($mut)? Expr>,
            visit: &mut impl FnMut(&$($mut)? Expr),
        ) {
            list.into_iter().for_each(|expr| within(expr, visit));
        }

        fn within_place(place: &$($mut)? Place, visit: &mut impl FnMut(&$($mut)? Expr)) {
            match &$($mut)? place.kind {
                PlaceKind::Local(_) | PlaceKind::Global(_) => {}
                PlaceKind::Deref(pointer) => within(pointer, visit),
                PlaceKind::Field { base, .. } => within_place(base, visit),
                PlaceKind::Element(base, index) => {
                    within_place(base, visit);
                    within(index, visit);
                }
            }
        }
    };
}

walks!();

/// The walks that may change what they visit.
pub mod mutable {
    use super::Use;
    use crate::{Expr, ExprKind, LocalId, Place, PlaceKind, Stmt, StmtKind};

    walks!(mut);

    /// Visits each local that the statement itself names.
    pub fn locals(stmt: &mut Stmt, visit: &mut impl FnMut(&mut LocalId)) {
        if let StmtKind::Call { result, .. } | StmtKind::Sync { result, .. } = &mut stmt.kind {
            visit(result);
        }
        roots(stmt, &mut |root| {
            if let PlaceKind::Local(local) = &mut root.kind {
                visit(local);
            }
        });
    }

    /// Visits the [`root`] of each place in the statement itself, inner ones first.
    pub fn roots(stmt: &mut Stmt, visit: &mut impl FnMut(&mut Place)) {
        places(stmt, &mut |place, _| visit(root(place)));
    }

    /// Visits each whole place in the statement itself, inner ones first.
    pub fn places(stmt: &mut Stmt, visit: &mut impl FnMut(&mut Place, Use)) {
        expressions(stmt, &mut |expr| match &mut expr.kind {
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => visit(place, Use::Read),
            ExprKind::AddressOf(place) => visit(place, Use::Borrow),
            _ => {}
        });
        if let StmtKind::Assign(place, _) = &mut stmt.kind {
            visit(place, Use::Write);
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

/// The local that the place is a part of.
pub fn root_local(place: &Place) -> Option<LocalId> {
    match root(place).kind {
        PlaceKind::Local(local) => Some(local),
        _ => None,
    }
}

/// One more than the largest label in the list: the first of the unused numbers.
pub fn label_count(list: &[Stmt]) -> u32 {
    let mut count = 0;
    statements(list, &mut |stmt| {
        if let StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } = stmt.kind {
            count = count.max(label.0 + 1);
        }
    });
    count
}

/// What a statement does with a local, or with a part of one.
#[allow(missing_docs)]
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
