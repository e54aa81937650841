//! How statements use locals, for the passes that hoist code.

use gpuca_ir::{
    ExprKind, LocalId, Place, PlaceKind, Stmt,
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
