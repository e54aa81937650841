//! Makes a 64-bit local a 32-bit one, if only its low half is ever read.

use gpuca_ir::{
    ExprKind, Function, Module, StmtKind, TypeId,
    walk::{self, mutable},
};

use crate::{
    analysis::uses::count_uses,
    build::{self, cast},
};

pub fn narrow_locals(module: &Module, function: &Function) -> Function {
    let mut function = function.clone();
    let is_integer = |ty: TypeId, size| {
        module[ty].size == size && module[ty].scalar().is_some_and(|one| one.is_integer())
    };
    let uses = count_uses(&function.body, function.locals.len());
    // For each local, the uses that allow it, and a type that it is read as.
    let mut narrow = vec![(0, None); function.locals.len()];
    walk::statements(&function.body, &mut |stmt| {
        if let (StmtKind::Assign(..), Some(local)) = (&stmt.kind, walk::assigned_local(stmt)) {
            narrow[local.0 as usize].0 += 1;
        }
        walk::expressions(stmt, &mut |expr| {
            if let ExprKind::Cast(read) = &expr.kind
                && let Some(local) = build::loaded_local(read)
                && is_integer(read.ty, 8)
                && is_integer(expr.ty, 4)
            {
                let (count, ty) = &mut narrow[local.0 as usize];
                *count += 1;
                ty.get_or_insert(expr.ty);
            }
        });
    });
    let new_types =
        (narrow.into_iter().zip(uses).enumerate()).map(|(index, ((count, ty), uses))| {
            ty.filter(|_| count == uses.all && index >= function.parameter_count)
        });
    let new_types: Vec<_> = new_types.collect();
    for (local, ty) in function.locals.iter_mut().zip(&new_types) {
        local.ty = ty.unwrap_or(local.ty);
    }
    mutable::statements(&mut function.body, &mut |stmt| {
        mutable::expressions(stmt, &mut |expr| {
            if let Some(ty) = build::loaded_local(expr).and_then(|one| new_types[one.0 as usize])
                && let ExprKind::Load(place, _) = &mut expr.kind
            {
                (place.ty, expr.ty) = (ty, ty);
            }
        });
        if let Some(ty) = walk::assigned_local(stmt).and_then(|one| new_types[one.0 as usize])
            && let StmtKind::Assign(place, value) = &mut stmt.kind
        {
            (place.ty, *value) = (ty, cast(value.clone(), ty));
        }
    });
    function
}
