//! Rewrites a kernel's IR into what the emitter prints. Results and faults stay the same.

mod barriers;
mod gather;
mod narrow;
mod rehearse;
mod uses;

use gpuca_ir::{
    Function, FunctionId, Local, LocalId, Module, Place, PlaceKind, Scalar, Stmt, StmtKind, TypeId,
    walk::mutable,
};

pub use self::{
    narrow::gains_by_32_bits,
    uses::{Uses, count_uses},
};
use crate::{
    needs::Needs,
    prove::{Analysis, Call, Proofs},
};

/// Gives each call a function of its own, without the checks that are proved there, with
/// 32-bit operations where they are enough, and with the loops marked that are proved to end.
pub fn apply_proofs(module: &Module, analysis: &Analysis, proofs: &Proofs) -> Module {
    let mut applied = module.clone();
    if analysis.calls.is_empty() {
        return applied;
    }
    let word = applied.scalar_type(Scalar::U32);
    let instance = |call: &Call| {
        let mut function = module[call.function].clone();
        let (mut callees, mut checks) = (call.callees.iter(), call.checks.iter());
        let (mut operations, mut loops) = (call.operations.iter(), call.loops.iter());
        mutable::statements(&mut function.body, &mut |stmt| {
            mutable::expressions(stmt, &mut |expr| {
                if matches!(operations.next(), Some(&Some(claim)) if proofs.has(claim)) {
                    narrow::to_32_bits(expr, word);
                }
            });
            match &mut stmt.kind {
                StmtKind::Call { function, .. } => {
                    function.0 = *callees.next().expect("each call was walked") as u32;
                }
                StmtKind::Check { trusted, .. } if !*trusted => {
                    *trusted = proofs.has(*checks.next().expect("each check was walked"));
                }
                StmtKind::Loop { ends, .. } => {
                    let claim = loops.next().expect("each loop was walked");
                    *ends |= claim.is_some_and(|claim| proofs.has(claim));
                }
                _ => {}
            }
        });
        function
    };
    applied.functions = analysis.calls.iter().map(instance).collect();
    applied
}

/// The passes that every form of a kernel takes.
pub fn finish(mut module: Module, block_threads: u32) -> Module {
    for function in &mut module.functions {
        drop_trusted_checks(&mut function.body);
    }
    barriers::count_threads(&mut module, block_threads);
    merge_equal_functions(&mut module.functions);
    let (needs, word) = (
        Needs::of_functions(&module),
        module.scalar_type(Scalar::U32),
    );
    for function in &mut module.functions {
        rehearse::rehearse_checks(function, &needs);
        gather::gather_checks(function, &module.types, word);
    }
    module
}

fn drop_trusted_checks(list: &mut Vec<Stmt>) {
    list.retain(|stmt| !matches!(stmt.kind, StmtKind::Check { trusted: true, .. }));
    for stmt in list {
        mutable::inner_lists(stmt).for_each(drop_trusted_checks);
    }
}

fn merge_equal_functions(functions: &mut Vec<Function>) {
    let mut new_ids = Vec::new();
    for mut function in std::mem::take(functions) {
        mutable::statements(&mut function.body, &mut |stmt| {
            if let StmtKind::Call { function, .. } = &mut stmt.kind {
                *function = new_ids[function.0 as usize];
            }
        });
        let known = functions.iter().position(|other| *other == function);
        new_ids.push(FunctionId(known.unwrap_or(functions.len()) as u32));
        functions.extend(known.is_none().then_some(function));
    }
}

fn new_local(locals: &mut Vec<Local>, name: &str, ty: TypeId) -> (LocalId, Place) {
    let (local, name) = (LocalId(locals.len() as u32), name.to_owned());
    locals.push(Local { name, ty });
    let kind = PlaceKind::Local(local);
    (local, Place { kind, ty })
}
