//! Short ways to write IR.

use std::collections::HashMap;

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Label, Local, LocalId, LocationId, Module, Place, PlaceKind, Scalar,
    Stmt, StmtKind, TypeId, TypeKind, UnaryOp,
    walk::{self, mutable},
};

/// The ids of the types that passes introduce.
#[derive(Clone, Copy)]
pub struct Scalars {
    ids: [TypeId; Scalar::ALL.len()],
}

impl Scalars {
    /// Adds those that the module lacks.
    pub fn of(module: &mut Module) -> Self {
        Self {
            ids: std::array::from_fn(|index| module.scalar_type(Scalar::ALL[index])),
        }
    }

    pub fn id(&self, scalar: Scalar) -> TypeId {
        self.ids[scalar as usize]
    }

    pub fn compare(&self, left: Expr, operator: BinaryOp, right: Expr) -> Expr {
        Expr {
            ty: self.id(Scalar::Bool),
            ..binary(left, operator, right)
        }
    }

    /// Wraps the number to the type.
    pub fn number(&self, value: i128, scalar: Scalar) -> Expr {
        constant(scalar.truncate(value as u64), self.id(scalar))
    }
}

pub fn new_local(locals: &mut Vec<Local>, name: &str, ty: TypeId) -> (LocalId, Place) {
    let (local, name) = (LocalId(locals.len() as u32), name.to_owned());
    locals.push(Local { name, ty });
    let kind = PlaceKind::Local(local);
    (local, Place { kind, ty })
}

pub fn constant(bits: u64, ty: TypeId) -> Expr {
    let kind = ExprKind::Constant(bits);
    Expr { kind, ty }
}

/// The result has the type of `left`.
pub fn binary(left: Expr, operator: BinaryOp, right: Expr) -> Expr {
    Expr {
        ty: left.ty,
        kind: ExprKind::Binary(operator, left.into(), right.into()),
    }
}

pub fn not(condition: Expr) -> Expr {
    Expr {
        ty: condition.ty,
        kind: ExprKind::Unary(UnaryOp::Not, condition.into()),
    }
}

pub fn cast(value: Expr, ty: TypeId) -> Expr {
    if value.ty == ty {
        return value;
    }
    let kind = ExprKind::Cast(value.into());
    Expr { kind, ty }
}

pub fn load(place: Place, location: LocationId) -> Expr {
    Expr {
        ty: place.ty,
        kind: ExprKind::Load(place, location),
    }
}

/// The local, if the expression just reads one.
pub fn loaded_local(expr: &Expr) -> Option<LocalId> {
    match expr.kind {
        ExprKind::Load(
            Place {
                kind: PlaceKind::Local(local),
                ..
            },
            _,
        ) => Some(local),
        _ => None,
    }
}

/// Strips `MustNotOverflow`.
pub fn bare(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::MustNotOverflow(operation, _) => operation,
        _ => expr,
    }
}

pub fn field(module: &Module, base: Place, variant: u32, field: u32) -> Place {
    Place {
        ty: module[base.ty].fields(variant)[field as usize].ty,
        kind: PlaceKind::Field {
            base: base.into(),
            variant,
            field,
        },
    }
}

pub fn element(module: &Module, array: Place, index: Expr) -> Place {
    let TypeKind::Array(ty, _) = module[array.ty].kind else {
        unreachable!("only an array has elements")
    };
    let kind = PlaceKind::Element(array.into(), index.into());
    Place { kind, ty }
}

/// Some value of the type, for what is never really read.
pub fn zero(module: &Module, ty: TypeId) -> Expr {
    let kind = match &module[ty].kind {
        TypeKind::Scalar(_) | TypeKind::Pointer(_) => ExprKind::Constant(0),
        TypeKind::Array(element, _) => ExprKind::Repeat(zero(module, *element).into()),
        TypeKind::Struct(_) | TypeKind::Enum { .. } => ExprKind::Aggregate {
            variant: 0,
            parts: (module[ty].fields(0).iter())
                .map(|field| zero(module, field.ty))
                .collect(),
        },
    };
    Expr { kind, ty }
}

pub fn assign(place: Place, value: Expr, location: LocationId) -> Stmt {
    let kind = StmtKind::Assign(place, value);
    Stmt { kind, location }
}

pub fn branch(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>, at: LocationId) -> Stmt {
    let kind = StmtKind::If {
        condition,
        then,
        otherwise,
    };
    Stmt { kind, location: at }
}

/// Whether the list ends in a jump or a panic.
pub fn leaves(list: &[Stmt]) -> bool {
    list.last().is_some_and(|last| match &last.kind {
        StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_) => true,
        StmtKind::Check { condition, .. } => condition.kind == ExprKind::Constant(0),
        _ => false,
    })
}

pub fn local(local: LocalId, ty: TypeId) -> Place {
    let kind = PlaceKind::Local(local);
    Place { kind, ty }
}

/// Gives each loop and block of a copied list a new label, counting up from `next`.
pub fn relabel(list: &mut [Stmt], next: &mut u32) {
    let mut new_labels = HashMap::new();
    mutable::statements(list, &mut |stmt| match &mut stmt.kind {
        StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } => {
            new_labels.insert(*label, Label(*next));
            (*label, *next) = (Label(*next), *next + 1);
        }
        StmtKind::Break(label) | StmtKind::Continue(label) => {
            *label = new_labels.get(label).copied().unwrap_or(*label);
        }
        _ => {}
    });
}

/// The number of statements, at any depth.
pub fn size(list: &[Stmt]) -> usize {
    let mut count = 0;
    walk::statements(list, &mut |_| count += 1);
    count
}

/// For a statement that now runs ahead of what guarded it, where its arithmetic may wrap.
pub fn speculative(mut stmt: Stmt) -> Stmt {
    mutable::expressions(&mut stmt, &mut |expr| {
        if let ExprKind::MustNotOverflow(operation, _) = &expr.kind {
            expr.kind = operation.kind.clone();
        }
    });
    stmt
}

pub fn assigns_local(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Assign(..)) && walk::assigned_local(stmt).is_some()
}

/// Where a loop's body leaves it, if only assignments to locals come first.
pub fn exit_test(body: &[Stmt]) -> Option<usize> {
    let position = body.iter().position(|stmt| !assigns_local(stmt))?;
    let StmtKind::If {
        then, otherwise, ..
    } = &body[position].kind
    else {
        return None;
    };
    let (last, copies) = then.split_last()?;
    let leaves = matches!(last.kind, StmtKind::Break(_) | StmtKind::Return(_));
    (leaves && otherwise.is_empty() && copies.iter().all(assigns_local)).then_some(position)
}

/// Whether it holds a `Break` of the label.
pub fn breaks(stmt: &Stmt, label: Label) -> bool {
    stmt.kind == StmtKind::Break(label)
        || walk::inner_lists(stmt)
            .flatten()
            .any(|inner| breaks(inner, label))
}

/// Whether it holds a jump to something around it.
pub fn jumps_out(stmt: &Stmt) -> bool {
    let (mut own, mut any) = (Vec::new(), false);
    walk::statements(std::slice::from_ref(stmt), &mut |stmt| match &stmt.kind {
        StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } => own.push(*label),
        StmtKind::Break(label) | StmtKind::Continue(label) => any |= !own.contains(label),
        StmtKind::Return(_) => any = true,
        _ => {}
    });
    any
}

/// For loops that seldom run.
pub fn keep_rolled(list: &mut [Stmt]) {
    mutable::statements(list, &mut |stmt| {
        if let StmtKind::Loop { unroll, .. } = &mut stmt.kind {
            unroll.get_or_insert(1);
        }
    });
}
