//! Marks the loops that are known to terminate, which a back end's compiler may then assume.
//!
//! A `for` loop and a loop of this crate terminate, unless they advance an iterator that may be
//! unbounded: an open range, or an author's.

use gpuca_ir::{Module, Origin, Role, Sequence, Stmt, StmtKind, walk};

/// On entry, `ends` is set on exactly the `for` loops.
pub fn mark_loops(module: &mut Module) {
    let mut is_unbounded = Vec::new();
    for function in &mut module.functions {
        let is_core = function.origin != Origin::Author && function.role != Some(Role::Closure);
        let calls_unbounded = mark(&mut function.body, is_core, &is_unbounded);
        let sequence = function.role.and_then(Role::advances);
        is_unbounded.push(match (function.origin, function.role) {
            (Origin::Author, Some(Role::Closure)) => calls_unbounded,
            (Origin::Author, _) => sequence.is_some(),
            _ => calls_unbounded || sequence == Some(Sequence::Endless),
        });
    }
}

/// Returns whether the list calls a function that advances an unbounded iterator.
fn mark(list: &mut [Stmt], is_core: bool, is_unbounded: &[bool]) -> bool {
    let mut any = false;
    for stmt in list {
        let mut calls_unbounded = false;
        for inner in walk::mutable::inner_lists(stmt) {
            calls_unbounded |= mark(inner, is_core, is_unbounded);
        }
        match &mut stmt.kind {
            StmtKind::Call { function, .. } => calls_unbounded = is_unbounded[function.0 as usize],
            StmtKind::Loop { ends, .. } => *ends = (*ends || is_core) && !calls_unbounded,
            _ => {}
        }
        any |= calls_unbounded;
    }
    any
}
