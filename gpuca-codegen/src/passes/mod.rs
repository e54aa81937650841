//! Rewrites a kernel's IR into what the printer prints. Results and faults stay the same.

mod apply_proofs;
mod clean_up;
mod count_arrivals;
mod gather_checks;
mod guard_loops;
pub mod vectorise;
mod version_loops;

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Local, LocalId, Module, Place, PlaceKind, Scalar, Stmt, TypeId,
    passes::after, walk::mutable,
};

use crate::{
    analysis::needs::Needs,
    prove::{Analysis, Proofs},
};

/// The passes that every variant takes, in their order.
pub fn optimise(
    module: &Module,
    block_threads: u32,
    analysis: &Analysis,
    proofs: &Proofs,
) -> Module {
    let mut module = apply_proofs::apply_proofs(module, analysis, proofs);
    after("apply_proofs", &module);
    let word = module.scalar_type(Scalar::U32);
    let mut run = |name, pass: &dyn Fn(&mut Module)| {
        pass(&mut module);
        after(name, &module);
    };
    run("drop_trusted_checks", &|module| {
        for function in &mut module.functions {
            clean_up::drop_trusted_checks(&mut function.body);
        }
    });
    run("count_arrivals", &|module| {
        count_arrivals::count_arrivals(module, block_threads)
    });
    run("merge_equal_functions", &|module| {
        clean_up::merge_equal_functions(&mut module.functions)
    });
    run("version_loops", &|module| {
        let needs = Needs::of_functions(module);
        for function in &mut module.functions {
            version_loops::version_loops(function, &needs);
        }
    });
    run("gather_checks", &|module| {
        for function in &mut module.functions {
            gather_checks::gather_checks(function, &module.types, word);
        }
    });
    run("guard_loops", &guard_loops::guard_loops);
    module
}

fn new_local(locals: &mut Vec<Local>, name: &str, ty: TypeId) -> (LocalId, Place) {
    let (local, name) = (LocalId(locals.len() as u32), name.to_owned());
    locals.push(Local { name, ty });
    let kind = PlaceKind::Local(local);
    (local, Place { kind, ty })
}

/// For a statement that now runs ahead of checks that guarded it, where its arithmetic may wrap.
fn speculative(mut stmt: Stmt) -> Stmt {
    mutable::expressions(&mut stmt, &mut |expr| {
        if let ExprKind::MustNotOverflow(operation, _) = &expr.kind {
            expr.kind = operation.kind.clone();
        }
    });
    stmt
}

fn constant(value: u32, ty: TypeId) -> Expr {
    Expr {
        kind: ExprKind::Constant(value.into()),
        ty,
    }
}

/// The result has the type of `left`.
fn binary(left: Expr, operator: BinaryOp, right: Expr) -> Expr {
    Expr {
        ty: left.ty,
        kind: ExprKind::Binary(operator, left.into(), right.into()),
    }
}
