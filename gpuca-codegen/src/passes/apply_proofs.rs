//! Puts what the range analysis has proved into the IR.

use gpuca_ir::{Expr, ExprKind, Module, Scalar, StmtKind, TypeId, walk::mutable};

use crate::prove::{Analysis, Call, Proofs};

/// Clones the callee for each call site. In the clone, proved checks are marked as trusted,
/// operations that fit are done in 32 bits, and loops that are proved to end are marked so.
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
                    to_32_bits(expr, word);
                }
                // What has just been narrowed is proved not to overflow.
                if let ExprKind::MustNotOverflow(operation, _) = &expr.kind
                    && let ExprKind::Cast(_) = operation.kind
                {
                    expr.kind = operation.kind.clone();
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

/// Narrows a 64-bit operation whose operands and result fit `word`, which is `u32`: the size of a
/// GPU's registers.
fn to_32_bits(operation: &mut Expr, word: TypeId) {
    let ExprKind::Binary(_, left, right) = &mut operation.kind else {
        return;
    };
    let is_comparison = left.ty != operation.ty;
    for operand in [left, right] {
        **operand = low_half(operand, word);
    }
    if !is_comparison {
        let (kind, ty) = (operation.kind.clone(), word);
        operation.kind = ExprKind::Cast(Box::new(Expr { kind, ty }));
    }
}

fn low_half(value: &Expr, word: TypeId) -> Expr {
    let kind = match &value.kind {
        ExprKind::MustNotOverflow(operation, _) => return low_half(operation, word),
        ExprKind::Cast(operand) if operand.ty == word => operand.kind.clone(),
        ExprKind::Constant(bits) => ExprKind::Constant(Scalar::U32.truncate(*bits)),
        _ => ExprKind::Cast(Box::new(value.clone())),
    };
    Expr { kind, ty: word }
}
