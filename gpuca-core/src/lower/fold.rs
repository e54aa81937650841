//! Builds scalar expressions, and computes those whose operands are constant.
//!
//! Compilers fold too. This is for what must be known here: branches on constants, checks that
//! cannot fail, and expressions that Rust promotes to statics.

use super::{builder::Builder, types::Types};
use gpuca_ir::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp};

/// The integer that the bits stand for.
pub fn integer(scalar: Scalar, bits: u64) -> i128 {
    if scalar.is_signed() {
        scalar.sign_extend(bits).into()
    } else {
        bits.into()
    }
}

fn float(scalar: Scalar, bits: u64) -> f64 {
    if scalar == Scalar::F32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

/// For `+ - * / %`, rounding through `f64` gives the correctly rounded `f32`.
fn float_bits(scalar: Scalar, value: f64) -> u64 {
    if scalar == Scalar::F32 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits()
    }
}

fn compare<T: PartialOrd>(operator: BinaryOp, left: T, right: T) -> Option<bool> {
    Some(match operator {
        BinaryOp::Equal => left == right,
        BinaryOp::NotEqual => left != right,
        BinaryOp::Less => left < right,
        BinaryOp::LessEqual => left <= right,
        BinaryOp::Greater => left > right,
        BinaryOp::GreaterEqual => left >= right,
        _ => return None,
    })
}

pub fn is_comparison(operator: BinaryOp) -> bool {
    compare(operator, 0, 0).is_some()
}

/// `None` where it overflows, which is left for the back end to wrap or report.
fn compute(
    operator: BinaryOp,
    scalar: Scalar,
    left: u64,
    right_scalar: Scalar,
    right: u64,
) -> Option<u64> {
    use BinaryOp::*;
    if scalar.is_float() {
        let (left, right) = (float(scalar, left), float(scalar, right));
        let result = match operator {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide => left / right,
            Remainder => left % right,
            _ => return compare(operator, left, right).map(u64::from),
        };
        return Some(float_bits(scalar, result));
    }
    let (left, right) = (integer(scalar, left), integer(right_scalar, right));
    let is_count = (0..8 * i128::from(scalar.size())).contains(&right);
    let result = match operator {
        Add => left + right,
        Subtract => left - right,
        Multiply => left.checked_mul(right)?,
        Divide => left.checked_div(right)?,
        Remainder => left.checked_rem(right)?,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        ShiftLeft => return is_count.then(|| scalar.truncate((left as u64) << right)),
        ShiftRight => is_count.then(|| left >> right)?,
        _ => return compare(operator, left, right).map(u64::from),
    };
    let bits = scalar.truncate(result as u64);
    (integer(scalar, bits) == result).then_some(bits)
}

/// The bits of `value as to`.
pub fn convert(from: Scalar, bits: u64, to: Scalar) -> u64 {
    match (from.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => float_bits(to, float(from, bits)),
        (true, _) => {
            let highest = integer(to, to.truncate(u64::MAX) >> u8::from(to.is_signed()));
            let lowest = if to.is_signed() { -highest - 1 } else { 0 };
            to.truncate((float(from, bits) as i128).clamp(lowest, highest) as u64)
        }
        (false, Scalar::F32) => (integer(from, bits) as f32).to_bits().into(),
        (false, Scalar::F64) => (integer(from, bits) as f64).to_bits(),
        (false, _) => to.truncate(integer(from, bits) as u64),
    }
}

/// The negation of a `bool`.
pub fn not(condition: Expr, types: &Types) -> Expr {
    use BinaryOp::*;
    let ty = condition.ty;
    let kind = match condition.kind {
        ExprKind::Constant(bits) => ExprKind::Constant(bits ^ 1),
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
        let types = &mut self.program.types;
        let ty = if is_comparison(operator) {
            types.scalar(Scalar::Bool)
        } else {
            left.ty
        };
        let (Some(scalar), Some(right_scalar)) =
            (types[left.ty].scalar(), types[right.ty].scalar())
        else {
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
                if let Some(bits) = compute(operator, scalar, *left, right_scalar, *right) =>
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
        match (self.program.types[value.ty].scalar(), &value.kind) {
            (Some(Scalar::Bool), _) => not(value, &self.program.types),
            (Some(scalar), ExprKind::Constant(bits)) => self.constant(scalar, !bits),
            _ => Expr {
                ty: value.ty,
                kind: ExprKind::Unary(UnaryOp::Not, value.into()),
            },
        }
    }

    pub fn negate(&mut self, value: Expr) -> Expr {
        let folded = match (self.program.types[value.ty].scalar(), &value.kind) {
            (Some(scalar), ExprKind::Constant(bits)) if scalar.is_float() => {
                Some(bits ^ (1 << (8 * scalar.size() - 1)))
            }
            (Some(scalar), ExprKind::Constant(bits)) => {
                compute(BinaryOp::Subtract, scalar, 0, scalar, *bits)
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
