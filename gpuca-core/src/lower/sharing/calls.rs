//! Tells the author's functions from core's, and what a call of one may do.

use crate::{
    ir::{
        Expr, Function, FunctionId, LocalId, Module, PlaceKind, Stmt, StmtKind, TypeId, TypeKind,
        walk,
    },
    lower::{effects::has_effects, types::Types},
};
use std::{cell::OnceCell, collections::HashSet, path::Path};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Author,
    /// What kernels see of gpuca: `Block`, `Items` and so on.
    Device,
    /// The twins of std's iterators.
    Iterators,
    /// The rest of core.
    Other,
}

/// A call statement.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub result: LocalId,
    pub callee: FunctionId,
    pub arguments: &'a [Expr],
    pub origin: Origin,
    /// With its type, as in `Block::range`.
    pub name: &'a str,
    pub method: &'a str,
}

pub struct Calls<'a> {
    pub module: &'a Module,
    pub types: &'a Types,
    origins: Vec<Origin>,
    effects: Vec<OnceCell<bool>>,
}

impl<'a> Calls<'a> {
    pub fn new(module: &'a Module, types: &'a Types) -> Self {
        let core = Path::new(file!()).ancestors().nth(3);
        let core = core.expect("this file lies three folders deep");
        let origin = |function: &Function| {
            match Path::new(module[function.location].file).strip_prefix(core) {
                Err(_) => Origin::Author,
                Ok(path) if path.starts_with("device") => Origin::Device,
                Ok(path) if path.starts_with("std_twins/iterators") => Origin::Iterators,
                // `std::iter::zip` stands among the free functions.
                Ok(_) if function.name == "zip" => Origin::Iterators,
                Ok(_) => Origin::Other,
            }
        };
        Self {
            module,
            types,
            origins: module.functions.iter().map(origin).collect(),
            effects: vec![OnceCell::new(); module.functions.len()],
        }
    }

    pub fn of_origin(&self, origin: Origin) -> impl Iterator<Item = (FunctionId, &'a Function)> {
        let functions = (0..).map(FunctionId).zip(&self.module.functions);
        functions.filter(move |(id, _)| self.origins[id.0 as usize] == origin)
    }

    pub fn call<'s>(&'s self, statement: &'s Stmt) -> Option<Call<'s>> {
        let StmtKind::Call {
            result,
            function,
            ref arguments,
        } = statement.kind
        else {
            return None;
        };
        let callee = &self.module[function];
        Some(Call {
            result,
            callee: function,
            arguments,
            origin: self.origins[function.0 as usize],
            name: &callee.name,
            method: method(callee),
        })
    }

    /// Visits each call in the author's functions.
    pub fn by_author(&self, mut visit: impl FnMut(FunctionId, &Stmt, Call<'_>)) {
        for (caller, function) in self.of_origin(Origin::Author) {
            walk::statements(&function.body, &mut |statement| {
                if let Some(call) = self.call(statement) {
                    visit(caller, statement, call);
                }
            });
        }
    }

    /// What stands behind all pointers.
    pub fn peeled(&self, mut ty: TypeId) -> TypeId {
        while let TypeKind::Pointer(target) = self.types[ty].kind {
            ty = target;
        }
        ty
    }

    /// Whether the statement itself does more than compute the function's own variables.
    pub fn has_effects(&self, statement: &Stmt) -> bool {
        match &statement.kind {
            StmtKind::Assign(place, _) => !matches!(walk::root(place).kind, PlaceKind::Local(_)),
            StmtKind::Call { function, .. } => self.call_has_effects(*function),
            StmtKind::Sync { .. } | StmtKind::Print { .. } => true,
            _ => false,
        }
    }

    /// An iterator's own progress does not count, but what its closures do does.
    fn call_has_effects(&self, root: FunctionId) -> bool {
        let (mut seen, mut open) = (HashSet::from([root]), vec![root]);
        while let Some(id) = open.pop() {
            let (index, function) = (id.0 as usize, &self.module[id]);
            let iterates = match self.origins[index] {
                Origin::Iterators => true,
                Origin::Device => method(function) == "next",
                Origin::Author | Origin::Other => false,
            };
            if iterates {
                walk::statements(&function.body, &mut |statement| {
                    let callee = self.call(statement).map(|call| call.callee);
                    open.extend(callee.filter(|&callee| seen.insert(callee)));
                });
            } else if *self.effects[index]
                .get_or_init(|| has_effects(id, &self.module.functions, self.types))
            {
                return true;
            }
        }
        false
    }
}

/// The function's name without its type.
pub fn method(function: &Function) -> &str {
    function.name.rsplit("::").next().unwrap_or_default()
}
