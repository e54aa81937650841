//! Moves a local array of constants, which a variable indexes, to a table. Each thread would
//! otherwise build its own in local memory.

use gpuca_ir::{
    Expr, ExprKind, Global, GlobalId, Module, PlaceKind, StmtKind, Storage, TypeKind,
    walk::{self, mutable},
};

use crate::analysis::uses::count_uses;

pub fn make_tables(module: &mut Module) {
    let Module {
        functions,
        globals,
        types,
        ..
    } = module;
    for function in functions {
        let uses = count_uses(&function.body, function.locals.len());
        let mut tables = vec![None; function.locals.len()];
        mutable::statements(&mut function.body, &mut |stmt| {
            if let (StmtKind::Assign(place, value), Some(local)) =
                (&stmt.kind, walk::assigned_local(stmt))
                && let index = local.0 as usize
                && matches!(types[place.ty.0 as usize].kind, TypeKind::Array(..))
                && (uses[index].writes, uses[index].borrows) == (1, 0)
                && index >= function.parameter_count
                && is_constant(value)
            {
                tables[index] = Some(GlobalId(globals.len() as u32));
                globals.push(Global {
                    name: format!("{} table", function.locals[index].name),
                    ty: place.ty,
                    storage: Storage::Constant(value.clone()),
                });
            }
            // The assignment itself is left to be dead code.
            mutable::places(stmt, &mut |place, how| {
                if let Some(table) =
                    walk::root_local(place).and_then(|local| tables[local.0 as usize])
                    && how == walk::Use::Read
                {
                    mutable::root(place).kind = PlaceKind::Global(table);
                }
            });
        });
    }
}

fn is_constant(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Constant(_) => true,
        ExprKind::Aggregate { parts, .. } => parts.iter().all(is_constant),
        _ => false,
    }
}
