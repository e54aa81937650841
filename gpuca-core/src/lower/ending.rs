//! Works out which loops are known to end, which a back end's compiler may then take for granted.
//!
//! A `for` loop and a loop of this crate end, unless they draw on an iterator that need not: an
//! open range, or an author's.

use gpuca_ir::{Module, Origin, Role, Sequence, Stmt, StmtKind, walk};

/// Until now, `ends` marks the `for` loops.
pub fn mark_loops(module: &mut Module) {
    let mut draws_endlessly = Vec::new();
    for function in &mut module.functions {
        let is_ours = function.origin != Origin::Author && function.role != Some(Role::Closure);
        let calls_such = mark(&mut function.body, is_ours, &draws_endlessly);
        let sequence = function.role.and_then(Role::advances);
        draws_endlessly.push(match (function.origin, function.role) {
            (Origin::Author, Some(Role::Closure)) => calls_such,
            (Origin::Author, _) => sequence.is_some(),
            _ => calls_such || sequence == Some(Sequence::Endless),
        });
    }
}

/// Returns whether the list calls a function that draws endlessly.
fn mark(list: &mut [Stmt], is_ours: bool, draws_endlessly: &[bool]) -> bool {
    let mut any = false;
    for stmt in list {
        let mut draws = false;
        for inner in walk::mutable::inner_lists(stmt) {
            draws |= mark(inner, is_ours, draws_endlessly);
        }
        match &mut stmt.kind {
            StmtKind::Call { function, .. } => draws = draws_endlessly[function.0 as usize],
            StmtKind::Loop { ends, .. } => *ends = (*ends || is_ours) && !draws,
            _ => {}
        }
        any |= draws;
    }
    any
}
