//! Gives each thread of a streaming kernel consecutive items, so that it moves 16 bytes at a time.
//!
//! The body is rewritten as if each thread were a whole launch: one run of a run range, on a grid
//! of one thread. A run has a constant number of items, so the GPU's compiler unrolls the loop over
//! them. The thread loads its items as one vector, works on that copy, and stores it at its end.
//! Loads from slices are left for the compiler to merge: where it cannot, all but the first hit the
//! cache.

mod choice;
mod density;

use std::slice;

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Field, ItemsField, Kernel, Label, LocalId, Module,
    ParameterKind, Place, PlaceKind, Scalar, Stmt, StmtKind, SyncOp, Type, TypeId, TypeKind,
    passes,
    walk::{self, mutable},
};

pub use self::choice::items_per_thread;
use self::choice::{element, is_data, items_types};
use super::{binary, constant, new_local};

/// The widest memory access, and the alignment that buffers need for it.
pub const VECTOR_BYTES: usize = 16;

/// Rewrites the kernel so that each thread takes `items` consecutive items.
///
/// The result needs a launch without a run range, on a grid along `x` of fewer than 2^32 threads,
/// with buffers aligned to [`VECTOR_BYTES`]. Each `Items` and each slice must have `items` elements
/// for every thread. It must not fault, since that would lose the thread's earlier items.
pub fn vectorise(kernel: &Kernel, items: u32) -> Kernel {
    let (types, mut kernel) = (items_types(kernel), kernel.clone());
    let module = &mut kernel.module;
    let word = module.scalar_type(Scalar::U32);
    let [block, size, thread] = [
        Builtin::BlockIndex(0),
        Builtin::BlockSize(0),
        Builtin::ThreadIndex(0),
    ]
    .map(|builtin| Expr {
        kind: ExprKind::Builtin(builtin),
        ty: word,
    });
    let run = binary(
        binary(block, BinaryOp::Multiply, size),
        BinaryOp::Add,
        thread,
    );
    for function in &mut module.functions {
        mutable::statements(&mut function.body, &mut |stmt| {
            mutable::expressions(stmt, &mut |expr| match &mut expr.kind {
                ExprKind::Builtin(Builtin::RunIndex) => *expr = run.clone(),
                ExprKind::Builtin(Builtin::BlockSize(_) | Builtin::GridSize(_)) => {
                    *expr = constant(1, word)
                }
                ExprKind::Builtin(Builtin::ThreadIndex(_) | Builtin::BlockIndex(_)) => {
                    *expr = constant(0, word)
                }
                ExprKind::Offset(pointer, index) if items > 1 && is_data(pointer, &types) => {
                    **index = binary(
                        (**index).clone(),
                        BinaryOp::And,
                        constant(items - 1, index.ty),
                    );
                }
                _ => {}
            });
        });
        if items > 1 {
            unroll_loops(&mut function.body, &types);
        }
    }

    let run = Expr {
        kind: ExprKind::Cast(run.into()),
        ty: module.scalar_type(Scalar::U64),
    };
    let mut entry = Entry {
        module,
        run,
        items,
        assumptions: Vec::new(),
        prologue: Vec::new(),
        epilogue: Vec::new(),
    };
    for (local, parameter) in (0..).map(LocalId).zip(&mut kernel.parameters) {
        let view = Place {
            kind: PlaceKind::Local(local),
            ty: parameter.ty,
        };
        match parameter.kind {
            ParameterKind::Items => entry.take_items(&view),
            ParameterKind::Slice => entry.assume_length(&view),
            _ => continue,
        }
        parameter.alignment = Some(VECTOR_BYTES as u32);
    }
    entry.finish(&types);
    passes::after("vectorise", &kernel.module);
    kernel
}

/// Marks the loops that access an item for full unrolling, which keeps the vector in registers.
/// Returns whether the list accesses one outside a loop.
fn unroll_loops(list: &mut [Stmt], items_types: &[TypeId]) -> bool {
    let mut any = false;
    for stmt in list {
        let mut takes = false;
        walk::expressions(stmt, &mut |expr| takes |= is_data(expr, items_types));
        mutable::inner_lists(stmt).for_each(|inner| takes |= unroll_loops(inner, items_types));
        match &mut stmt.kind {
            StmtKind::Loop { unroll, .. } if takes => *unroll = Some(0),
            _ => any |= takes,
        }
    }
    any
}

/// Builds the prologue and the epilogue around the kernel's body.
struct Entry<'a> {
    module: &'a mut Module,
    /// The thread's number in the real grid, as a `u64`.
    run: Expr,
    items: u32,
    assumptions: Vec<StmtKind>,
    prologue: Vec<StmtKind>,
    epilogue: Vec<StmtKind>,
}

impl Entry<'_> {
    fn take_items(&mut self, view: &Place) {
        for (field, value) in [
            (ItemsField::Len, self.items),
            (ItemsField::FirstRun, 0),
            (ItemsField::Taken, 0),
        ] {
            let place = self.field(view, field as u32);
            let value = constant(value, place.ty);
            self.prologue.push(StmtKind::Assign(place, value));
        }
        if self.items == 1 {
            return;
        }
        let (vector, pointer) = self.vector_of(element(self.module, view.ty));
        let data = self.field(view, ItemsField::Data as u32);
        let ((_, home), (_, copy)) = (self.local("home", pointer), self.local("vector", vector));
        let pointer = |kind| Expr { kind, ty: pointer };
        let vectors = pointer(ExprKind::Cast(self.load(&data).into()));
        let in_buffer = Place {
            kind: PlaceKind::Deref(self.load(&home).into()),
            ty: vector,
        };
        let kind = ExprKind::Cast(pointer(ExprKind::AddressOf(copy.clone())).into());
        self.prologue.extend([
            StmtKind::Assign(
                home,
                pointer(ExprKind::Offset(vectors.into(), self.run.clone().into())),
            ),
            StmtKind::Assign(copy.clone(), self.load(&in_buffer)),
            StmtKind::Assign(data.clone(), Expr { kind, ty: data.ty }),
        ]);
        self.epilogue
            .push(StmtKind::Assign(in_buffer, self.load(&copy)));
    }

    /// Tells the compiler that the slice covers the thread's items, so that it can drop bounds
    /// tests that are plain branches, as in `get` and `zip`.
    fn assume_length(&mut self, slice: &Place) {
        let (unit, truth) = (
            self.module.unit_type(),
            self.module.scalar_type(Scalar::Bool),
        );
        let ((result, _), length) = (self.local("", unit), self.load(&self.field(slice, 1)));
        let first = binary(
            self.run.clone(),
            BinaryOp::Multiply,
            constant(self.items, length.ty),
        );
        for item in 0..self.items {
            let index = binary(first.clone(), BinaryOp::Add, constant(item, length.ty));
            let operands = vec![Expr {
                ty: truth,
                ..binary(index, BinaryOp::Less, length.clone())
            }];
            self.assumptions.push(StmtKind::Sync {
                result,
                operation: SyncOp::Assume,
                operands,
            });
        }
    }

    fn finish(self, items_types: &[TypeId]) {
        let entry = self.module.entry_mut();
        let (label, location) = (Label(walk::label_count(&entry.body)), entry.location);
        // What returns before it names an `Items` has nothing to load or store.
        let names_items = |stmt: &Stmt| {
            let mut names = false;
            walk::statements(slice::from_ref(stmt), &mut |stmt| {
                walk::local_uses(stmt, &mut |local, _| {
                    names |= items_types.contains(&entry.locals[local.0 as usize].ty)
                });
            });
            names
        };
        let start = entry.body.iter().position(names_items).unwrap_or(0);
        let mut body = entry.body.split_off(start);
        mutable::statements(&mut body, &mut |stmt| {
            if let StmtKind::Return(_) = stmt.kind {
                stmt.kind = StmtKind::Break(label);
            }
        });
        let kinds = self
            .prologue
            .into_iter()
            .chain([StmtKind::Block { label, body }])
            .chain(self.epilogue);
        let at = |kind| Stmt { kind, location };
        entry.body.extend(kinds.map(at));
        entry.body.splice(..0, self.assumptions.into_iter().map(at));
    }

    /// Adds a struct of the thread's items that is aligned to its size, and a pointer to that.
    fn vector_of(&mut self, element: TypeId) -> (TypeId, TypeId) {
        let (
            items,
            Type {
                name, size, align, ..
            },
        ) = (self.items.into(), self.module[element].clone());
        let mut add = |name, kind, size, align| {
            self.module.types.push(Type {
                name,
                kind,
                size,
                align,
                host_layout: false,
            });
            TypeId(self.module.types.len() as u32 - 1)
        };
        let (bytes, vector) = (size * items, format!("Vector<{name}, {items}>"));
        let ty = add(
            format!("[{name}; {items}]"),
            TypeKind::Array(element, items),
            bytes,
            align,
        );
        let fields = vec![Field {
            name: "items".into(),
            ty,
            offset: 0,
        }];
        let ty = add(vector.clone(), TypeKind::Struct(fields), bytes, bytes);
        (ty, add(format!("&{vector}"), TypeKind::Pointer(ty), 8, 8))
    }

    fn local(&mut self, name: &str, ty: TypeId) -> (LocalId, Place) {
        new_local(&mut self.module.entry_mut().locals, name, ty)
    }

    fn field(&self, view: &Place, field: u32) -> Place {
        let ty = self.module[view.ty].fields(0)[field as usize].ty;
        Place {
            kind: PlaceKind::Field {
                base: view.clone().into(),
                variant: 0,
                field,
            },
            ty,
        }
    }

    fn load(&self, place: &Place) -> Expr {
        Expr {
            kind: ExprKind::Load(place.clone(), self.module.entry().location),
            ty: place.ty,
        }
    }
}
