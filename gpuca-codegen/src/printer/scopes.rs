//! Finds where to declare each local: as late and as deep as its uses allow.

use std::{collections::HashMap, ptr};

use gpuca_ir::{
    Function, LocalId, Stmt,
    walk::{self, Use},
};

/// The statements that enclose a use, outermost first, each with the list that it is in.
type Path<'a> = Vec<(&'a [Stmt], &'a Stmt)>;

pub struct Declarations(HashMap<*const Stmt, Vec<LocalId>>);

impl Declarations {
    pub fn of(function: &Function) -> Self {
        let mut homes = vec![Path::new(); function.locals.len()];
        narrow(&function.body, &mut Path::new(), &mut homes);
        let mut before: HashMap<_, Vec<_>> = HashMap::new();
        for (index, home) in homes.iter().enumerate().skip(function.parameter_count) {
            if let Some(&(_, stmt)) = home.last() {
                let locals = before.entry(ptr::from_ref(stmt)).or_default();
                locals.push(LocalId(index as u32));
            }
        }
        Self(before)
    }

    /// The locals to declare just before the statement.
    pub fn before(&self, stmt: &Stmt) -> &[LocalId] {
        self.0.get(&ptr::from_ref(stmt)).map_or(&[], Vec::as_slice)
    }
}

/// Cuts the path of each local's first use back to the innermost list that holds all its uses.
fn narrow<'a>(list: &'a [Stmt], path: &mut Path<'a>, homes: &mut [Path<'a>]) {
    for stmt in list {
        path.push((list, stmt));
        walk::local_uses(stmt, &mut |local, how| {
            let home = &mut homes[local.0 as usize];
            if home.is_empty() {
                home.clone_from(path);
            }
            let lists = home.iter().zip(path.iter());
            let shared = lists.take_while(|(a, b)| ptr::eq(a.0, b.0)).count();
            // A pointer to a local may be used until the function returns.
            home.truncate(if how == Use::Borrow { 1 } else { shared });
        });
        for inner in walk::inner_lists(stmt) {
            narrow(inner, path, homes);
        }
        path.pop();
    }
}
