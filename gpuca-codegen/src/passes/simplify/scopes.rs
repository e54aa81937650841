//! Finds the locals that are dead outside one branch, block or iteration, and so need no phi.

use std::{collections::HashMap, ptr};

use gpuca_ir::{
    Function, LocalId, Stmt, StmtKind,
    walk::{self, Use},
};

/// By the statement whose inner list first assigns them, and holds all their uses.
pub struct Confined(HashMap<*const Stmt, Vec<LocalId>>);

#[derive(Clone, Copy)]
enum Home {
    Unused,
    List(usize),
    Anywhere,
}

struct Survey {
    homes: Vec<Home>,
    /// Each list's statement, and whether the survey is inside it.
    lists: Vec<(*const Stmt, bool)>,
}

impl Confined {
    pub fn of(function: &Function) -> Self {
        let mut survey = Survey {
            homes: vec![Home::Unused; function.locals.len()],
            lists: Vec::new(),
        };
        survey.homes[..function.parameter_count].fill(Home::Anywhere);
        survey.scope(ptr::null(), &[&function.body]);
        let mut confined: HashMap<_, Vec<_>> = HashMap::new();
        for (local, home) in (0..).zip(survey.homes) {
            if let Home::List(list) = home {
                let locals = confined.entry(survey.lists[list].0).or_default();
                locals.push(LocalId(local));
            }
        }
        Self(confined)
    }

    pub fn to(&self, stmt: &Stmt) -> &[LocalId] {
        self.0.get(&ptr::from_ref(stmt)).map_or(&[], Vec::as_slice)
    }
}

impl Survey {
    /// The lists run one after the other.
    fn scope(&mut self, owner: *const Stmt, lists: &[&[Stmt]]) {
        let scope = self.lists.len();
        self.lists.push((owner, true));
        for stmt in lists.iter().copied().flatten() {
            let assigned = walk::assigned_local(stmt);
            walk::local_uses(stmt, &mut |local, how| {
                let home = &mut self.homes[local.0 as usize];
                *home = match (*home, how) {
                    (Home::Unused, Use::Write) if assigned == Some(local) => Home::List(scope),
                    (Home::List(list), Use::Read | Use::Write) if self.lists[list].1 => *home,
                    _ => Home::Anywhere,
                };
            });
            match &stmt.kind {
                StmtKind::Loop { body, step, .. } if !continues(body) => {
                    self.scope(stmt, &[body, step]);
                }
                _ => walk::inner_lists(stmt).for_each(|list| self.scope(stmt, &[list])),
            }
        }
        self.lists[scope].1 = false;
    }
}

fn continues(body: &[Stmt]) -> bool {
    let mut any = false;
    walk::statements(body, &mut |stmt| {
        any |= matches!(stmt.kind, StmtKind::Continue(_));
    });
    any
}
