//! Finds a variable that carries a value from one turn of a loop into what a later turn writes,
//! such as a counter or a running sum. A total that is only used after the loop is no such thing.

use super::{
    calls::{Calls, Origin},
    shares::flatten,
};
use crate::ir::{
    ExprKind, Function, Label, LocalId, LocationId, Stmt, StmtKind, TypeKind,
    walk::{self, Use},
};
use std::collections::HashSet;

pub enum Carry {
    /// It may be scratch space or a cache.
    Possible,
    /// The variable, and where the write is.
    Certain(String, LocationId),
}

/// `driver` advances the loop's own iterator.
pub fn into_memory(
    calls: &Calls<'_>,
    function: &Function,
    label: Label,
    body: &[Stmt],
    driver: &Stmt,
) -> Option<Carry> {
    let mut all = Vec::new();
    flatten(body, &mut all);
    let mut seen = HashSet::new();
    walk::local_uses(driver, &mut |local, _| _ = seen.insert(local));
    let mut from_before = Vec::new();
    for statement in &all {
        walk::local_uses(statement, &mut |local, how| {
            if seen.insert(local) && how != Use::Write {
                from_before.push(local);
            }
        });
    }

    let mut found = None;
    for local in from_before {
        let changes = |statement: &Stmt| uses(statement, local, Use::Write);
        let borrows = |statement: &Stmt| uses(statement, local, Use::Borrow);
        let advances = |statement: &Stmt| {
            let is_next = |call: super::calls::Call<'_>| ["next", "nth"].contains(&call.method);
            borrows(statement) && calls.call(statement).is_some_and(is_next)
        };
        let is_certain = body.iter().any(changes)
            || all
                .iter()
                .any(|one| changes(one) && uses(one, local, Use::Read) || advances(one));
        let may_change = |statement: &Stmt| {
            let by_author = calls
                .call(statement)
                .filter(|call| call.origin != Origin::Device);
            changes(statement)
                || borrows(statement) && by_author.is_some() && calls.has_effects(statement)
        };
        if !is_certain && !all.iter().any(|one| may_change(one)) {
            continue;
        }
        let mut flow = Flow {
            calls,
            label,
            reached: HashSet::from([local]),
            write: None,
        };
        let mut known = 0;
        while known < flow.reached.len() {
            known = flow.reached.len();
            flow.list(body, false);
        }
        let name = &function.locals[local.0 as usize].name;
        match flow.write {
            Some((location, true)) if is_certain && !name.is_empty() => {
                return Some(Carry::Certain(name.clone(), location));
            }
            Some(_) => found = Some(Carry::Possible),
            None => {}
        }
    }
    found
}

fn uses(statement: &Stmt, wanted: LocalId, manner: Use) -> bool {
    let mut found = false;
    walk::local_uses(statement, &mut |local, how| {
        found |= local == wanted && how == manner;
    });
    found
}

/// Where one variable's value goes.
struct Flow<'a> {
    calls: &'a Calls<'a>,
    label: Label,
    reached: HashSet<LocalId>,
    /// A write that depends on it, and whether that is certainly one to memory.
    write: Option<(LocationId, bool)>,
}

impl Flow<'_> {
    /// Tells whether the value decides if the rest of the turn runs.
    fn list(&mut self, list: &[Stmt], mut decides: bool) -> bool {
        let mut decides_rest = false;
        for statement in list {
            let mut depends = decides;
            walk::local_uses(statement, &mut |local, how| {
                depends |= how != Use::Write && self.reached.contains(&local);
            });
            if depends {
                self.reach(statement);
            }
            let mut skips = depends && statement.kind == StmtKind::Continue(self.label);
            for inner in walk::inner_lists(statement) {
                skips |= self.list(inner, depends);
            }
            decides |= skips;
            decides_rest |= skips;
        }
        decides_rest
    }

    fn reach(&mut self, statement: &Stmt) {
        let calls = self.calls;
        walk::local_uses(statement, &mut |local, how| {
            if how == Use::Write {
                self.reached.insert(local);
            }
        });
        let is_certain = match (&statement.kind, calls.call(statement)) {
            (StmtKind::Assign(place, _), _) if walk::root_local(place).is_none() => true,
            (_, Some(call)) if call.origin == Origin::Device => {
                if !call.name.starts_with("Scatter::set") {
                    return;
                }
                true
            }
            (_, Some(call)) if calls.has_effects(statement) => {
                let leads_outside = call.arguments.iter().any(|argument| match &argument.kind {
                    ExprKind::AddressOf(place) => walk::root_local(place).is_none(),
                    _ => matches!(calls.types[argument.ty].kind, TypeKind::Pointer(_)),
                });
                if !leads_outside {
                    return;
                }
                call.method.ends_with("_assign")
            }
            _ => return,
        };
        if self.write.is_none_or(|(_, was_certain)| !was_certain) {
            self.write = Some((statement.location, is_certain));
        }
    }
}
