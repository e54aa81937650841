//! How a function uses each of its locals.

use gpuca_ir::{
    Function, LocalId, Stmt, StmtKind,
    walk::{self, Use},
};

pub struct Usage {
    locals: Vec<LocalUse>,
    returns: usize,
}

#[derive(Clone, Copy, Default)]
struct LocalUse {
    definitions: u32,
    /// Its address is taken, or a part of it is assigned to.
    changes_in_place: bool,
}

impl Usage {
    pub fn of(function: &Function) -> Self {
        let mut usage = Self {
            locals: vec![LocalUse::default(); function.locals.len()],
            returns: 0,
        };
        for parameter in &mut usage.locals[..function.parameter_count] {
            parameter.definitions = 1;
        }
        walk::statements(&function.body, &mut |statement| usage.note(statement));
        usage
    }

    /// Whether the local is assigned only once, so that it can be an alias of its value.
    pub fn is_fixed(&self, local: LocalId) -> bool {
        let usage = self.locals[local.0 as usize];
        usage.definitions == 1 && !usage.changes_in_place
    }

    pub fn has_one_return(&self) -> bool {
        self.returns == 1
    }

    fn note(&mut self, statement: &Stmt) {
        self.returns += usize::from(matches!(statement.kind, StmtKind::Return(_)));
        let defined = walk::assigned_local(statement);
        walk::local_uses(statement, &mut |local, how| {
            let usage = &mut self.locals[local.0 as usize];
            match how {
                Use::Read => {}
                Use::Write if defined == Some(local) => usage.definitions += 1,
                Use::Write | Use::Borrow => usage.changes_in_place = true,
            }
        });
    }
}
