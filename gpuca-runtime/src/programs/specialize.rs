//! Compiles the values of specialised arguments into a kernel's IR.

use crate::backend::LoweredKernel;
use gpuca_ir::{
    Expr, ExprKind, Field, LocalId, Module, Place, PlaceKind, Stmt, StmtKind, TypeId, TypeKind,
};

/// Makes the entry function begin by overwriting each specialised parameter with a constant.
/// `words` are their values, flattened one after another.
pub(crate) fn specialize(kernel: &mut LoweredKernel, words: &[u64]) {
    let (module, mut words) = (&kernel.module, words.iter().copied());
    let parameters = (0..)
        .zip(kernel.descriptor.parameters)
        .zip(&kernel.parameters);
    let assignments: Vec<_> = parameters
        .filter(|((_, parameter), _)| parameter.specialized)
        .map(|((local, _), slot)| {
            let place = Place {
                kind: PlaceKind::Local(LocalId(local)),
                ty: slot.ty,
            };
            Stmt {
                kind: StmtKind::Assign(place, constant(module, slot.ty, &mut words)),
                location: module.entry().location,
            }
        })
        .collect();
    let entry = kernel.ir.module.entry_mut();
    entry.body.splice(..0, assignments);
}

fn constant(module: &Module, ty: TypeId, words: &mut dyn Iterator<Item = u64>) -> Expr {
    let of_fields = |variant, fields: &[Field], words: &mut dyn Iterator<Item = u64>| {
        let parts = fields
            .iter()
            .map(|field| constant(module, field.ty, words))
            .collect();
        ExprKind::Aggregate { variant, parts }
    };
    let kind = match &module[ty].kind {
        TypeKind::Scalar(_) => ExprKind::Constant(words.next().unwrap_or(0)),
        TypeKind::Pointer(_) => unreachable!("a `DeviceType` holds no pointer"),
        &TypeKind::Array(element, length) => ExprKind::Aggregate {
            variant: 0,
            parts: (0..length)
                .map(|_| constant(module, element, words))
                .collect(),
        },
        TypeKind::Struct(fields) => of_fields(0, fields, words),
        TypeKind::Enum { variants, .. } => {
            let variant = words.next().unwrap_or(0) as u32;
            of_fields(variant, &variants[variant as usize].fields, words)
        }
    };
    Expr { kind, ty }
}
