//! Builds scalar expressions, and computes those whose operands are constant.
//!
//! Compilers fold too. This is for what must be known here: branches on constants, checks that
//! cannot fail, and expressions that Rust promotes to statics.

use super::{builder::Builder, types::Types};
use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Scalar, UnaryOp,
    evaluate::{self, is_comparison},
};

/// `None` where it overflows, which is left for the back end to wrap or report.
fn compute(operator: BinaryOp, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    let fits = !evaluate::overflows(operator, scalar, left, right);
    fits.then(|| evaluate::binary(operator, scalar, left, right))
}

/// The negation of a `bool`.
pub fn not(condition: Expr, types: &Types) -> Expr {
    use BinaryOp::*;
    let ty = condition.ty;
    let kind = match condition.kind {
        ExprKind::Constant(bits) => {
            ExprKind::Constant(evaluate::unary(UnaryOp::Not, Scalar::Bool, bits))
        }
        ExprKind::Unary(UnaryOp::Not, inner) => return *inner,
        // With a NaN, only `==` and `!=` are each other's opposite.
        ExprKind::Binary(operator, left, right)
            if matches!(operator, Equal | NotEqual)
                || (is_comparison(operator)
                    && !types[left.ty].scalar().is_some_and(Scalar::is_float)) =>
        {
            let opposite = match operator {
                Equal => NotEqual,
                NotEqual => Equal,
                Less => GreaterEqual,
                LessEqual => Greater,
                Greater => LessEqual,
                _ => Less,
            };
            ExprKind::Binary(opposite, left, right)
        }
        kind => ExprKind::Unary(UnaryOp::Not, Expr { kind, ty }.into()),
    };
    Expr { kind, ty }
}

impl Builder<'_> {
    pub fn binary(&mut self, operator: BinaryOp, left: Expr, right: Expr) -> Expr {
        use {BinaryOp::*, ExprKind::Constant};
        let types = &mut self.lowering.types;
        let ty = if is_comparison(operator) {
            types.scalar(Scalar::Bool)
        } else {
            left.ty
        };
        let (Some(scalar), Some(_)) = (types[left.ty].scalar(), types[right.ty].scalar()) else {
            return Expr {
                kind: ExprKind::Binary(operator, left.into(), right.into()),
                ty,
            };
        };
        let (is_bool, is_unsigned) = (
            scalar == Scalar::Bool,
            !scalar.is_float() && !scalar.is_signed(),
        );
        let kind = match (operator, &left.kind, &right.kind) {
            (_, Constant(left), Constant(right))
                if let Some(bits) = compute(operator, scalar, *left, *right) =>
            {
                Constant(bits)
            }
            (Add | Subtract, _, Constant(0)) if !scalar.is_float() => return left,
            (LessEqual, Constant(0), _) if is_unsigned => Constant(1),
            (And, Constant(1), _) | (Or, Constant(0), _) if is_bool => return right,
            (And, _, Constant(1)) | (Or, _, Constant(0)) if is_bool => return left,
            (Or, _, Constant(1)) | (Or, Constant(1), _) if is_bool => Constant(1),
            _ => ExprKind::Binary(operator, left.into(), right.into()),
        };
        Expr { kind, ty }
    }

    pub fn not(&mut self, value: Expr) -> Expr {
        match (self.lowering.types[value.ty].scalar(), &value.kind) {
            (Some(Scalar::Bool), _) => not(value, &self.lowering.types),
            (Some(scalar), ExprKind::Constant(bits)) => {
                self.constant(scalar, evaluate::unary(UnaryOp::Not, scalar, *bits))
            }
            _ => Expr {
                ty: value.ty,
                kind: ExprKind::Unary(UnaryOp::Not, value.into()),
            },
        }
    }

    pub fn negate(&mut self, value: Expr) -> Expr {
        let folded = match (self.lowering.types[value.ty].scalar(), &value.kind) {
            (Some(scalar), ExprKind::Constant(bits)) if scalar.is_float() => {
                Some(evaluate::unary(UnaryOp::Negate, scalar, *bits))
            }
            (Some(scalar), ExprKind::Constant(bits)) => {
                compute(BinaryOp::Subtract, scalar, 0, *bits)
            }
            _ => None,
        };
        Expr {
            ty: value.ty,
            kind: folded.map_or_else(
                || ExprKind::Unary(UnaryOp::Negate, value.into()),
                ExprKind::Constant,
            ),
        }
    }
}
