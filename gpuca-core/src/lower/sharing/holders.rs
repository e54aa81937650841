//! Follows a value through variables, tuples and the author's functions, to see how it is used.

use super::calls::{Calls, Origin};
use crate::ir::{
    Expr, ExprKind, FunctionId, LocalId, Place, PlaceKind, Stmt, StmtKind, TypeKind, walk,
};
use std::collections::HashSet;

/// Where a function may keep the value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Holder {
    owner: FunctionId,
    /// `None` for its result.
    local: Option<LocalId>,
    /// `None` for all of it.
    field: Option<u32>,
}

impl Holder {
    pub fn variable(owner: FunctionId, local: LocalId) -> Self {
        let (local, field) = (Some(local), None);
        Self {
            owner,
            local,
            field,
        }
    }

    fn result(owner: FunctionId) -> Self {
        let (local, field) = (None, None);
        Self {
            owner,
            local,
            field,
        }
    }

    /// The one that is exactly this place.
    fn at(owner: FunctionId, place: &Place) -> Option<Self> {
        match place.kind {
            PlaceKind::Local(local) => Some(Self::variable(owner, local)),
            PlaceKind::Field {
                ref base, field, ..
            } if let PlaceKind::Local(local) = base.kind => {
                let field = Some(field);
                Some(Self {
                    field,
                    ..Self::variable(owner, local)
                })
            }
            _ => None,
        }
    }
}

/// Gives the place that an expression reads, if that use does not count.
type Harmless = for<'a> fn(&Calls<'_>, &'a Expr) -> Option<&'a Place>;

/// Whether anything reads what the holders have, other than harmlessly or to hand it on.
pub fn has_other_use(calls: &Calls<'_>, mut holders: HashSet<Holder>, harmless: Harmless) -> bool {
    let (mut known, mut found) = (0, false);
    while known < holders.len() && !found {
        known = holders.len();
        for (owner, function) in calls.of_origin(Origin::Author) {
            walk::statements(&function.body, &mut |statement| {
                if let Some(call) = calls.call(statement)
                    && holders.contains(&Holder::result(call.callee))
                {
                    holders.insert(Holder::variable(owner, call.result));
                }
                let holds = |place: &Place| {
                    Holder::at(owner, place).is_some_and(|holder| holders.contains(&holder))
                };
                let (mut reads, mut explained) = (0, 0);
                walk::expressions(statement, &mut |value| {
                    if let ExprKind::Load(place, _) | ExprKind::AddressOf(place) = &value.kind {
                        reads += usize::from(overlaps(calls, &holders, owner, place));
                    }
                    explained += usize::from(harmless(calls, value).is_some_and(holds));
                });
                let mut copies = moves(calls, owner, statement);
                copies.retain(|(_, value)| read_place(calls, value).is_some_and(holds));
                found |= reads > explained + copies.len();
                holders.extend(copies.into_iter().map(|(holder, _)| holder));
            });
        }
    }
    found
}

/// Whether the place is a holder, a part of one, or a variable with one among its fields.
fn overlaps(calls: &Calls<'_>, all: &HashSet<Holder>, owner: FunctionId, place: &Place) -> bool {
    if let PlaceKind::Local(local) = place.kind {
        let whole = Holder::variable(owner, local);
        let fields = (0..calls.types[place.ty].fields(0).len() as u32).map(Some);
        return (fields.chain([None])).any(|field| all.contains(&Holder { field, ..whole }));
    }
    let mut part = place;
    loop {
        if Holder::at(owner, part).is_some_and(|holder| all.contains(&holder)) {
            return true;
        }
        match &part.kind {
            PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => part = base,
            _ => return false,
        }
    }
}

/// The values that the statement hands on as they are, with where each goes.
fn moves<'a>(calls: &Calls<'_>, owner: FunctionId, statement: &'a Stmt) -> Vec<(Holder, &'a Expr)> {
    match &statement.kind {
        StmtKind::Assign(place, value) if let PlaceKind::Local(local) = place.kind => {
            let whole = Holder::variable(owner, local);
            match (&value.kind, &calls.types[value.ty].kind) {
                (ExprKind::Aggregate { parts, .. }, TypeKind::Struct(_)) => {
                    let fields = (0..).map(Some).map(|field| Holder { field, ..whole });
                    fields.zip(parts).collect()
                }
                _ => vec![(whole, value)],
            }
        }
        StmtKind::Return(value) => vec![(Holder::result(owner), value)],
        StmtKind::Call {
            function,
            arguments,
            ..
        } if (calls.call(statement)).is_some_and(|call| call.origin == Origin::Author) => {
            let parameters = (0..).map(|local| Holder::variable(*function, LocalId(local)));
            parameters.zip(arguments).collect()
        }
        _ => Vec::new(),
    }
}

/// The place that the expression reads, under casts that keep an index apart from 0.
pub fn read_place<'a>(calls: &Calls<'_>, value: &'a Expr) -> Option<&'a Place> {
    match &value.kind {
        ExprKind::Load(place, _) => Some(place),
        ExprKind::Cast(inner) if calls.types[value.ty].size >= 4 => read_place(calls, inner),
        _ => None,
    }
}
