//! Works out which loops are known to end, which a back end's compiler may then take for granted.
//!
//! A `for` loop and a loop of this crate end, unless they draw on an iterator that need not: an
//! open range, or an author's.

use super::{Program, fuse::advances};
use gpuca_ir::{Stmt, StmtKind, walk};

/// Until now, `ends` marks the `for` loops.
pub fn mark_loops(program: &mut Program) {
    // Neither for a closure, which may be ours or an author's.
    let mut is_ours = vec![None; program.module.functions.len()];
    for (key, id) in &program.functions {
        let in_core = |module: &str| module.split("::").next() == Some(env!("CARGO_CRATE_NAME"));
        is_ours[id.0 as usize] = (program.outlines.get(key)).map(|outline| in_core(outline.module));
    }
    let mut draws_endlessly = Vec::new();
    for (function, is_ours) in program.module.functions.iter_mut().zip(is_ours) {
        let calls_such = mark(&mut function.body, is_ours == Some(true), &draws_endlessly);
        draws_endlessly.push(match is_ours {
            Some(false) => advances(function),
            _ => calls_such || advances(function) && function.name.starts_with("RangeFrom::"),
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
