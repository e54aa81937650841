//! Turns loops over iterators into plain loops.
//!
//! A GPU's compiler optimises `next` on its own first, and turns its branch into selects. After
//! that it no longer sees the loop's counter, so it unrolls nothing and keeps arrays in memory.
//! This inlines `next`, and sends each path that makes a `None` straight out of the loop.

mod inline;
mod jump_threading;

use gpuca_ir::{Function, FunctionId, Module, Role, StmtKind, TypeKind, walk};

pub fn fuse_iterators(module: &mut Module) {
    for index in 0..module.functions.len() {
        let (callees, rest) = module.functions.split_at_mut(index);
        let function = &mut rest[0];
        // An adapter hands the item on through helpers, such as `Option::map`.
        let is_adapter = advances(function);
        let wanted = |callee: &Function| {
            let gives_enum = matches!(
                module.types[callee.result.0 as usize].kind,
                TypeKind::Enum { .. }
            );
            // Inlined code takes the call's line, which is right only for these.
            callee.tracks_caller && gives_enum && (is_adapter || advances(callee))
        };
        if inline::inline_calls(function, callees, &wanted) {
            jump_threading::thread_jumps(&mut function.body, &module.types);
        }
    }
    remove_uncalled(&mut module.functions);
}

fn advances(function: &Function) -> bool {
    function.role.and_then(Role::advances).is_some()
}

fn remove_uncalled(functions: &mut Vec<Function>) {
    let mut called = vec![false; functions.len()];
    called[functions.len() - 1] = true;
    for (index, function) in functions.iter_mut().enumerate().rev() {
        if called[index] {
            each_callee(function, |callee| called[callee.0 as usize] = true);
        }
    }
    let mut new_ids = Vec::new();
    for (mut function, called) in std::mem::take(functions).into_iter().zip(called) {
        new_ids.push(FunctionId(functions.len() as u32));
        if called {
            each_callee(&mut function, |callee| *callee = new_ids[callee.0 as usize]);
            functions.push(function);
        }
    }
}

fn each_callee(function: &mut Function, mut visit: impl FnMut(&mut FunctionId)) {
    walk::mutable::statements(&mut function.body, &mut |statement| {
        if let StmtKind::Call { function, .. } = &mut statement.kind {
            visit(function);
        }
    });
}
