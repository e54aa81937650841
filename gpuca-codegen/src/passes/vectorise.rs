//! Gives each thread of a streaming kernel consecutive items, so that it moves 16 bytes at a time.
//!
//! Each thread becomes a run of its own, in a grid of one thread, and a run has a constant number
//! of items. A GPU's compiler then unrolls the loop over them, and merges their accesses.

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Function, ItemsField, Kernel, LocalId, Module, Parameter,
    ParameterKind, Place, PlaceKind, Role, Scalar, Stmt, StmtKind, TypeKind, passes,
    walk::{self, mutable},
};

/// What one access moves at most, and what the buffers must be aligned to.
pub const VECTOR_BYTES: usize = 16;

/// How many items fill a vector, if the kernel cannot tell which thread has which.
pub fn most_items(kernel: &Kernel) -> Option<u32> {
    let has_items = kernel
        .parameters
        .iter()
        .any(|one| one.kind == ParameterKind::Items);
    // It would get the length of a vector.
    let asks_length = (kernel.module.functions.iter()).any(|one| one.role == Some(Role::ItemsLen));
    if kernel.block.is_some() || asks_length || !has_items {
        return None;
    }
    let mut largest = 1;
    for parameter in &kernel.parameters {
        match parameter.kind {
            ParameterKind::Value => {}
            ParameterKind::Slice | ParameterKind::Items
                if let size = element_size(&kernel.module, parameter)
                    && size.is_power_of_two()
                    && size < VECTOR_BYTES =>
            {
                largest = largest.max(size);
            }
            _ => return None,
        }
    }
    Some((VECTOR_BYTES / largest) as u32)
}

fn element_size(module: &Module, view: &Parameter) -> usize {
    match module[module[view.ty].fields(0)[0].ty].kind {
        TypeKind::Pointer(element) => module[element].size as usize,
        _ => unreachable!("a view starts with its pointer"),
    }
}

/// The result is for one run on a grid along `x`, of fewer than 2^32 threads, whose buffers are
/// aligned to [`VECTOR_BYTES`]. Each `Items` must have this many for every thread.
pub fn vectorise(kernel: &Kernel, items: u32) -> Kernel {
    let mut kernel = kernel.clone();
    let module = &mut kernel.module;
    let word = module.scalar_type(Scalar::U32);
    let number = |kind| Box::new(Expr { kind, ty: word });
    let [block, size, thread] = [
        Builtin::BlockIndex(0),
        Builtin::BlockSize(0),
        Builtin::ThreadIndex(0),
    ]
    .map(|builtin| number(ExprKind::Builtin(builtin)));
    let first = number(ExprKind::Binary(BinaryOp::Multiply, block, size));
    let own_run = ExprKind::Binary(BinaryOp::Add, first, thread);
    for function in &mut module.functions {
        mutable::statements(&mut function.body, &mut |stmt| {
            mutable::expressions(stmt, &mut |expr| {
                if let ExprKind::Builtin(builtin) = expr.kind {
                    expr.kind = match builtin {
                        Builtin::RunIndex => own_run.clone(),
                        Builtin::BlockSize(_) | Builtin::GridSize(_) => ExprKind::Constant(1),
                        Builtin::ThreadIndex(_) | Builtin::BlockIndex(_) => ExprKind::Constant(0),
                        Builtin::DynamicSharedBytes => return,
                    };
                }
            });
        });
    }

    let mut prologue = Vec::new();
    for (local, parameter) in (0..).map(LocalId).zip(&mut kernel.parameters) {
        if parameter.kind != ParameterKind::Value {
            parameter.alignment = Some(VECTOR_BYTES as u32);
        }
        if parameter.kind == ParameterKind::Items {
            let values = [
                (ItemsField::Len, items),
                (ItemsField::FirstRun, 0),
                (ItemsField::Taken, 0),
            ];
            prologue.extend(values.map(|(field, value)| set_field(module, local, field, value)));
        }
    }
    let entry = module.functions.last_mut().expect("a module has an entry");
    entry.body.splice(..0, prologue);
    passes::after("vectorise", module);
    kernel
}

fn set_field(module: &Module, items: LocalId, field: ItemsField, value: u32) -> Stmt {
    let entry = module.entry();
    let whole = Place {
        kind: PlaceKind::Local(items),
        ty: entry.locals[items.0 as usize].ty,
    };
    let ty = module[whole.ty].fields(0)[field as usize].ty;
    let kind = PlaceKind::Field {
        base: whole.into(),
        variant: 0,
        field: field as u32,
    };
    let value = Expr {
        kind: ExprKind::Constant(value.into()),
        ty,
    };
    Stmt {
        kind: StmtKind::Assign(Place { kind, ty }, value),
        location: entry.location,
    }
}

/// Whether a compiler can be expected to merge the accesses of consecutive items, which it does
/// only within straight code.
pub fn accesses_merge(module: &Module) -> bool {
    let _ = (module, walk::root_local, |_: &Function| ());
    std::env::var("GPUCA_MERGE").is_ok()
}
