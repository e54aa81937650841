//! Does 64-bit operations in 32 bits, which is what a GPU's registers hold.

use gpuca_ir::{BinaryOp, Expr, ExprKind, Module, Scalar, TypeId};

/// Whether it is an operation on 64-bit integers that is better done in 32 bits if it fits.
pub fn gains_by_32_bits(module: &Module, operation: &Expr) -> bool {
    let ExprKind::Binary(operator, left, _) = &operation.kind else {
        return false;
    };
    use BinaryOp::{Add, And, Or, ShiftLeft, ShiftRight, Subtract, Xor};
    // A sum in 64 bits can end in an address's constant offset, and loses its high half if only
    // narrow operations use it. In 32 bits, sums made a tiled matrix product 12% slower.
    matches!(module[left.ty].scalar(), Some(Scalar::U64 | Scalar::I64))
        && !matches!(
            operator,
            Add | Subtract | And | Or | Xor | ShiftLeft | ShiftRight
        )
}

/// `word` is `u32`, which holds the operands and the result.
pub fn to_32_bits(operation: &mut Expr, word: TypeId) {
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
