//! Constructs large values directly in their destination. NVRTC keeps a returned value as well as
//! its copy, which doubles a thread's stack frame.

use gpuca_ir::{
    Expr, ExprKind, Function, LocalId, Module, PlaceKind, Stmt, StmtKind, TypeId, TypeKind,
    walk::{self, Use},
};

use super::{Code, Helper, expr::Expressions};
use crate::analysis::inlining::is_large;

/// The local that every `return` returns, which can be built in the caller's destination, as in
/// C++'s named return value optimisation.
pub fn returned_local(function: &Function) -> Option<LocalId> {
    let mut locals = Vec::new();
    walk::statements(&function.body, &mut |stmt| {
        if let StmtKind::Return(value) = &stmt.kind {
            locals.push(match &value.kind {
                ExprKind::Load(place, _) if let PlaceKind::Local(local) = place.kind => Some(local),
                _ => None,
            });
        }
    });
    locals.dedup();
    let only = locals.pop().filter(|_| locals.is_empty())?;
    only.filter(|local| local.0 as usize >= function.parameter_count)
}

/// Whether the statement, which writes the local, may also read it or hand out a pointer to it.
pub fn may_read(module: &Module, function: &Function, stmt: &Stmt, local: LocalId) -> bool {
    let mut linked = vec![false; function.locals.len()];
    let is_linked = |linked: &[bool], used: LocalId, how| {
        linked[used.0 as usize] || (used == local && how == Use::Borrow)
    };
    // A pointer may pass between any locals that one statement uses.
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        walk::statements(&function.body, &mut |stmt| {
            let mut passes = false;
            walk::local_uses(stmt, &mut |used, how| {
                passes |= is_linked(&linked, used, how)
            });
            walk::local_uses(stmt, &mut |used, _| {
                let index = used.0 as usize;
                if passes && !linked[index] && holds_pointer(module, function.locals[index].ty) {
                    (linked[index], has_grown) = (true, true);
                }
            });
        });
    }
    let mut reads = false;
    walk::local_uses(stmt, &mut |used, how| {
        reads |= how != Use::Write && (used == local || linked[used.0 as usize]);
    });
    reads
}

fn holds_pointer(module: &Module, ty: TypeId) -> bool {
    match &module[ty].kind {
        TypeKind::Scalar(_) => false,
        TypeKind::Pointer(_) => true,
        TypeKind::Array(element, _) => holds_pointer(module, *element),
        TypeKind::Struct(fields) => fields.iter().any(|field| holds_pointer(module, field.ty)),
        TypeKind::Enum { variants, .. } => (variants.iter().flat_map(|variant| &variant.fields))
            .any(|field| holds_pointer(module, field.ty)),
    }
}

impl Expressions<'_> {
    /// The lines that write the value to the target part by part. Unless it is a repetition, the
    /// value must not read the target.
    pub fn build(self, target: Code, value: &Expr) -> Vec<String> {
        let module = self.unit.module;
        let is_large = is_large(module, value.ty);
        match (&value.kind, &module[value.ty].kind) {
            _ if self.unit.is_empty(value.ty) => Vec::new(),
            (ExprKind::Repeat(_), _) if is_large => {
                let (mut element, mut depth) = (value, 0);
                while let ExprKind::Repeat(inner) = &element.kind {
                    (element, depth) = (inner, depth + 1);
                }
                let arguments = [target, self.value(element)];
                vec![format!(
                    "{};",
                    self.unit
                        .dialect
                        .helper(Helper::Fill(depth), arguments.into())
                )]
            }
            (ExprKind::Aggregate { parts, .. }, TypeKind::Struct(_)) if is_large => {
                let parts = parts.iter().enumerate();
                let parts = parts.filter(|(_, part)| !self.unit.is_empty(part.ty));
                let lines = parts.flat_map(|(index, part)| {
                    let field = self.unit.types.field(value.ty, 0, index);
                    self.build(target.clone().suffixed(&format!(".{field}")), part)
                });
                lines.collect()
            }
            _ => vec![format!("{target} = {};", self.value(value))],
        }
    }
}

/// Whether it is a large `[value; N]`, or a struct with one. Zeros do not count, since they print
/// as `{}`.
pub fn has_repetition(module: &Module, value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Repeat(element) => {
            is_large(module, value.ty) && element.kind != ExprKind::Constant(0)
        }
        ExprKind::Aggregate { parts, .. } => parts.iter().any(|part| has_repetition(module, part)),
        _ => false,
    }
}
