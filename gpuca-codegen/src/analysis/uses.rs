//! How statements use locals, for the passes that hoist code.

use gpuca_ir::{
    BinaryOp, ExprKind, LocalId, Place, PlaceKind, Scalar, Stmt, Type, TypeKind,
    walk::{self, Use},
};

/// How often a local is used, and how many of those uses write or borrow it.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub all: u32,
    pub writes: u32,
    /// If this is not zero, any write through a pointer might change the local.
    pub borrows: u32,
}

pub fn count_uses(list: &[Stmt], locals: usize) -> Vec<Uses> {
    let mut uses = vec![Uses::default(); locals];
    walk::statements(list, &mut |stmt| {
        walk::local_uses(stmt, &mut |local, how| {
            let uses = &mut uses[local.0 as usize];
            uses.all += 1;
            uses.writes += u32::from(how == Use::Write);
            uses.borrows += u32::from(how == Use::Borrow);
        });
    });
    uses
}

/// Whether its expressions read only allowed locals, and are defined even if a check before it
/// fails.
pub fn can_run_early(stmt: &Stmt, types: &[Type], is_allowed: impl Fn(LocalId) -> bool) -> bool {
    let mut needs_check = false;
    walk::expressions(stmt, &mut |expr| {
        needs_check |= match &expr.kind {
            // These divisors are neither 0 nor -1 in any type.
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, by) => {
                let is_float = types[by.ty.0 as usize]
                    .scalar()
                    .is_some_and(Scalar::is_float);
                !is_float && !matches!(by.kind, ExprKind::Constant(1..0xff))
            }
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => is_in_a_variant(place, types),
            ExprKind::Offset(..) => true,
            _ => false,
        };
    });
    !needs_check && reads_only(stmt, is_allowed)
}

fn is_in_a_variant(place: &Place, types: &[Type]) -> bool {
    matches!(&place.kind, PlaceKind::Field { base, .. }
        if matches!(types[base.ty.0 as usize].kind, TypeKind::Enum { .. })
            || is_in_a_variant(base, types))
}

/// Whether the statement reads only allowed locals, and takes no address.
pub fn reads_only(stmt: &Stmt, is_allowed: impl Fn(LocalId) -> bool) -> bool {
    let mut only = true;
    walk::expressions(stmt, &mut |expr| match &expr.kind {
        ExprKind::Load(place, _) | ExprKind::Tag(place, _) => {
            only &= field_of_local(place).is_some_and(&is_allowed);
        }
        ExprKind::AddressOf(_) => only = false,
        _ => {}
    });
    only
}

/// The local, if the place is that or a field of it. Array elements are excluded, since their
/// bounds check may not have run yet.
fn field_of_local(place: &Place) -> Option<LocalId> {
    match &place.kind {
        PlaceKind::Local(local) => Some(*local),
        PlaceKind::Field { base, .. } => field_of_local(base),
        _ => None,
    }
}
