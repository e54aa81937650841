//! Removes what nothing reads: assignments, empty branches, locals and functions.

use std::mem;

use gpuca_ir::{
    Function, FunctionId, LocalId, Module, Stmt, StmtKind,
    walk::{self, Use, mutable},
};

pub fn remove_dead_code(function: &mut Function) {
    let mut is_live = vec![false; function.locals.len()];
    loop {
        let mut has_grown = false;
        mark(&function.body, &mut is_live, &mut has_grown);
        if !has_grown {
            break;
        }
    }
    sweep(&mut function.body, &is_live);

    let mut new_ids: Vec<_> = (0..function.locals.len())
        .map(|index| (index < function.parameter_count).then_some(LocalId(index as u32)))
        .collect();
    let old = mem::take(&mut function.locals);
    let mut locals = old[..function.parameter_count].to_vec();
    mutable::statements(&mut function.body, &mut |stmt| {
        mutable::locals(stmt, &mut |local| {
            *local = *new_ids[local.0 as usize].get_or_insert_with(|| {
                locals.push(old[local.0 as usize].clone());
                LocalId(locals.len() as u32 - 1)
            });
        });
    });
    function.locals = locals;
}

/// Marks what the needed statements read, and gives whether there are any.
fn mark(list: &[Stmt], is_live: &mut [bool], has_grown: &mut bool) -> bool {
    let mut any = false;
    for stmt in list.iter().rev() {
        let mut holds_needed = false;
        for inner in [1, 0]
            .into_iter()
            .filter_map(|index| walk::inner_lists(stmt).nth(index))
        {
            holds_needed |= mark(inner, is_live, has_grown);
        }
        if is_needed(stmt, holds_needed, is_live) {
            any = true;
            walk::local_uses(stmt, &mut |local, how| {
                if how != Use::Write {
                    *has_grown |= !mem::replace(&mut is_live[local.0 as usize], true);
                }
            });
        }
    }
    any
}

fn is_needed(stmt: &Stmt, holds_needed: bool, is_live: &[bool]) -> bool {
    match &stmt.kind {
        StmtKind::Assign(place, _) => {
            walk::root_local(place).is_none_or(|one| is_live[one.0 as usize])
        }
        StmtKind::If { .. } | StmtKind::Block { .. } => holds_needed,
        _ => true,
    }
}

fn sweep(list: &mut Vec<Stmt>, is_live: &[bool]) {
    list.retain_mut(|stmt| {
        mutable::inner_lists(stmt).for_each(|inner| sweep(inner, is_live));
        is_needed(
            stmt,
            walk::inner_lists(stmt).any(|inner| !inner.is_empty()),
            is_live,
        )
    });
}

/// Visits the entry, and then each function that a visited one calls after its visit. Drops the
/// others.
pub fn rewrite_reachable(
    module: &mut Module,
    mut rewrite: impl FnMut(&Module, FunctionId) -> Function,
) {
    let count = module.functions.len();
    let (mut is_called, mut kept) = (vec![false; count], Vec::new());
    is_called[count - 1] = true;
    for index in (0..count).rev() {
        if is_called[index] {
            let function = rewrite(module, FunctionId(index as u32));
            walk::statements(&function.body, &mut |stmt| {
                if let StmtKind::Call { function, .. } = stmt.kind {
                    is_called[function.0 as usize] = true;
                }
            });
            kept.push(function);
        }
    }
    let new_ids = is_called.iter().scan(0, |next, &is_kept| {
        Some(FunctionId(mem::replace(next, *next + u32::from(is_kept))))
    });
    let new_ids: Vec<_> = new_ids.collect();
    kept.reverse();
    for function in &mut kept {
        mutable::statements(&mut function.body, &mut |stmt| {
            if let StmtKind::Call { function, .. } = &mut stmt.kind {
                *function = new_ids[function.0 as usize];
            }
        });
    }
    module.functions = kept;
}
