//! Removes what applying the proofs has left over.

use gpuca_ir::{Function, FunctionId, Stmt, StmtKind, walk::mutable};

pub fn drop_trusted_checks(list: &mut Vec<Stmt>) {
    list.retain(|stmt| !matches!(stmt.kind, StmtKind::Check { trusted: true, .. }));
    for stmt in list {
        mutable::inner_lists(stmt).for_each(drop_trusted_checks);
    }
}

/// Merges the clones that `apply_proofs` made, where they came out equal.
pub fn merge_equal_functions(functions: &mut Vec<Function>) {
    let mut new_ids = Vec::new();
    for mut function in std::mem::take(functions) {
        mutable::statements(&mut function.body, &mut |stmt| {
            if let StmtKind::Call { function, .. } = &mut stmt.kind {
                *function = new_ids[function.0 as usize];
            }
        });
        let known = functions.iter().position(|other| *other == function);
        new_ids.push(FunctionId(known.unwrap_or(functions.len()) as u32));
        functions.extend(known.is_none().then_some(function));
    }
}
