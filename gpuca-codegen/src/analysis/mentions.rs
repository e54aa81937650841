//! The types and globals that a module's code needs. Inlining leaves many that it does not.

use gpuca_ir::{
    Expr, ExprKind, Module, Place, PlaceKind, StmtKind, Storage, TypeId, TypeKind, walk,
};

pub struct Mentions {
    pub types: Vec<bool>,
    /// Shared memory always counts, since a launch reserves it.
    pub globals: Vec<bool>,
}

impl Mentions {
    pub fn of(module: &Module) -> Self {
        let is_shared = |global: &gpuca_ir::Global| !matches!(global.storage, Storage::Constant(_));
        let mut all = Self {
            types: vec![false; module.types.len()],
            globals: module.globals.iter().map(is_shared).collect(),
        };
        for function in &module.functions {
            let locals = function.locals.iter().map(|local| local.ty);
            locals.chain([function.result]).for_each(|ty| all.ty(ty));
            walk::statements(&function.body, &mut |stmt| {
                if let StmtKind::Assign(place, _) = &stmt.kind {
                    all.place(place);
                }
                walk::expressions(stmt, &mut |expr| all.expr(expr));
            });
        }
        // What a global or a type mentions precedes it.
        for (index, global) in module.globals.iter().enumerate().rev() {
            if all.globals[index] {
                all.ty(global.ty);
                if let Storage::Constant(value) = &global.storage {
                    walk::within(value, &mut |expr| all.expr(expr));
                }
            }
        }
        for (index, ty) in module.types.iter().enumerate().rev() {
            match &ty.kind {
                _ if !all.types[index] => {}
                TypeKind::Scalar(_) => {}
                TypeKind::Pointer(part) | TypeKind::Array(part, _) => all.ty(*part),
                TypeKind::Struct(fields) => fields.iter().for_each(|field| all.ty(field.ty)),
                TypeKind::Enum { variants, .. } => {
                    let fields = variants.iter().flat_map(|variant| &variant.fields);
                    fields.for_each(|field| all.ty(field.ty));
                }
            }
        }
        all
    }

    fn ty(&mut self, ty: TypeId) {
        self.types[ty.0 as usize] = true;
    }

    fn expr(&mut self, expr: &Expr) {
        self.ty(expr.ty);
        if let ExprKind::Load(place, _) | ExprKind::Tag(place, _) | ExprKind::AddressOf(place) =
            &expr.kind
        {
            self.place(place);
        }
    }

    fn place(&mut self, place: &Place) {
        if let PlaceKind::Global(global) = walk::root(place).kind {
            self.globals[global.0 as usize] = true;
        }
    }
}
