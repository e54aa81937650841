//! Tests of whether a place or a value can be evaluated again with the same result, strictest
//! first:
//!
//! | Test | May be found again |
//! |---|---|
//! | [`is_temporary`] | and read, at any time: only the code that made it uses it |
//! | [`is_local`] | at any time, without reading anything |
//! | [`is_fixed`] | while the local that points to it is not assigned |
//! | [`is_repeatable`] | at once, with no statement in between |

use gpuca_ir::*;

/// Whether the place is a local that the author did not name.
pub fn is_temporary(place: &Place, locals: &[Local]) -> bool {
    matches!(place.kind, PlaceKind::Local(local) if locals[local.0 as usize].name.is_empty())
}

/// Whether the place is a local, or a field of one.
pub fn is_local(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Local(_) => true,
        PlaceKind::Field { base, .. } => is_local(base),
        _ => false,
    }
}

/// Whether the place has no index that could change.
pub fn is_fixed(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Local(_) | PlaceKind::Global(_) => true,
        PlaceKind::Field { base, .. } => is_fixed(base),
        PlaceKind::Element(base, index) => {
            is_fixed(base) && matches!(index.kind, ExprKind::Constant(_))
        }
        PlaceKind::Deref(pointer) => {
            matches!(&pointer.kind, ExprKind::Load(place, _) if is_local(place))
        }
    }
}

/// Whether the place is found from a local by fields and pointers alone.
pub fn is_path(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Field { base, .. } => is_path(base),
        PlaceKind::Deref(pointer) => {
            matches!(&pointer.kind, ExprKind::Load(place, _) if is_path(place))
        }
        _ => is_fixed(place),
    }
}

/// Whether finding the place reads only locals.
pub fn is_repeatable(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Local(_) | PlaceKind::Global(_) => true,
        PlaceKind::Field { base, .. } => is_repeatable(base),
        PlaceKind::Element(base, index) => is_repeatable(base) && is_harmless(index),
        PlaceKind::Deref(pointer) => match &pointer.kind {
            ExprKind::Offset(start, index) => is_harmless(start) && is_harmless(index),
            _ => is_harmless(pointer),
        },
    }
}

/// Whether it can be evaluated speculatively: that cannot fault, and the checker reports nothing.
pub fn is_harmless(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Constant(_) | ExprKind::Builtin(_) => true,
        ExprKind::Load(place, _) | ExprKind::Tag(place, _) => is_local(place),
        ExprKind::Unary(_, operand) | ExprKind::Cast(operand) | ExprKind::Reinterpret(operand) => {
            is_harmless(operand)
        }
        ExprKind::Binary(_, left, right) => is_harmless(left) && is_harmless(right),
        _ => false,
    }
}

/// Whether the statements may change what an earlier expression reads.
pub fn may_write(statements: &[Stmt], locals: &[Local]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StmtKind::Assign(place, _) => !is_temporary(place, locals),
        StmtKind::Call { .. } | StmtKind::Sync { .. } => true,
        StmtKind::If {
            then: first,
            otherwise: second,
            ..
        }
        | StmtKind::Loop {
            body: first,
            step: second,
            ..
        } => may_write(first, locals) || may_write(second, locals),
        StmtKind::Block { body, .. } => may_write(body, locals),
        _ => false,
    })
}
