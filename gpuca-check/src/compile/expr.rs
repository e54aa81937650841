//! Expressions.

use super::{Compiler, NOTHING, Rounding, Value};
use crate::{
    frame::{Slot, builtin_slot},
    op::{Choice, OpKind, Rounded},
};
use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, LocationId, MathOp, Origin, Scalar, TypeId, TypeKind,
    UnaryOp, Width, evaluate::float,
};

impl<'a> Compiler<'a> {
    /// Evaluates an expression. If that takes an operation, its output is `into`.
    pub(super) fn expr(&mut self, expr: &'a Expr, into: Option<Slot>) -> Value {
        match &expr.kind {
            // The NaN may be the result of arithmetic that the lowering has folded.
            ExprKind::Constant(bits)
                if self.rounding == Rounding::Unspecified && self.is_nan(expr.ty, *bits) =>
            {
                let choice = Choice::Nan(self.scalar(expr.ty));
                self.compute(OpKind::Choose(choice), &[Value::Constant(*bits)], into)
            }
            ExprKind::Constant(bits) => Value::Constant(*bits),
            ExprKind::Builtin(builtin) => self.builtin(*builtin),
            ExprKind::Load(place, location) | ExprKind::Tag(place, location) => {
                self.load(place, expr.ty, *location, into)
            }
            ExprKind::AddressOf(place) => self.address(place, into),
            ExprKind::Offset(pointer, index) => {
                let TypeKind::Pointer(element) = self.module[pointer.ty].kind else {
                    unreachable!("an offset takes a pointer");
                };
                let (pointer, index) = (self.expr(pointer, None), self.expr(index, None));
                self.offset(pointer, index, self.size(element), into)
            }
            ExprKind::Unary(operator, operand) => {
                let operand = self.expr(operand, None);
                let kind = OpKind::Unary(*operator, self.scalar(expr.ty));
                self.compute(kind, &[operand], into)
            }
            ExprKind::Binary(operator, left, right) => {
                let operands = [self.expr(left, None), self.expr(right, None)];
                let kind = OpKind::Binary(*operator, self.scalar(left.ty));
                self.arithmetic(kind, expr.ty, &operands, into)
            }
            ExprKind::MustNotOverflow(operation, location) => {
                self.checked(operation, *location, into)
            }
            ExprKind::Cast(operand) => match self.choice_in_cast(operand.ty, expr.ty) {
                Some(choice) => {
                    let value = self.cast(operand, self.scalar(expr.ty), None);
                    self.compute(OpKind::Choose(choice), &[value], into)
                }
                None => self.cast(operand, self.scalar(expr.ty), into),
            },
            ExprKind::Reinterpret(operand) => self.expr(operand, into),
            ExprKind::Math(function, operands) => {
                let kind = OpKind::Math(*function, self.scalar(operands[0].ty));
                let operands: Vec<_> = operands.iter().map(|each| self.expr(each, None)).collect();
                self.arithmetic(kind, expr.ty, &operands, into)
            }
            ExprKind::Aggregate { variant, parts } => {
                let output = into.unwrap_or_else(|| self.allocate(expr.ty));
                self.aggregate(expr.ty, *variant, parts, output);
                Value::Transient(output)
            }
            ExprKind::Repeat(element) => {
                let size = self.size(element.ty);
                let Some(count @ 1..) = self.size(expr.ty).checked_div(size) else {
                    return NOTHING;
                };
                let element = self.expr(element, None);
                let output = into.unwrap_or_else(|| self.allocate(expr.ty));
                self.copy(element, output, size);
                self.emit(OpKind::Repeat { size, count }, output, &[]);
                Value::Transient(output)
            }
        }
    }

    pub(super) fn expr_into(&mut self, expr: &'a Expr, slot: Slot) {
        let stack = self.stack;
        let value = self.expr(expr, Some(slot));
        self.copy(value, slot, self.size(expr.ty));
        self.stack = stack;
    }

    /// A pointer counts as a `u64`.
    pub(super) fn scalar(&self, ty: TypeId) -> Scalar {
        self.module[ty].scalar().unwrap_or(Scalar::U64)
    }

    fn builtin(&self, builtin: Builtin) -> Value {
        let block_size = |axis: u8| match self.width {
            Width::Exact(threads) => Some(threads[usize::from(axis)].into()),
            Width::Open { .. } => (axis != 0).then_some(1),
        };
        let known = match builtin {
            Builtin::BlockSize(axis) => block_size(axis),
            Builtin::ThreadIndex(axis) if block_size(axis) == Some(1) => Some(0),
            _ => None,
        };
        known.map_or(Value::Fixed(builtin_slot(builtin)), Value::Constant)
    }

    fn arithmetic(
        &mut self,
        kind: OpKind,
        ty: TypeId,
        operands: &[Value],
        into: Option<Slot>,
    ) -> Value {
        let (scalar, operation) = (self.scalar(ty), self.rounded(kind));
        let keeps_bits = matches!(kind, OpKind::Math(MathOp::Abs | MathOp::Copysign, _));
        if self.rounding != Rounding::Unspecified || !scalar.is_float() || keeps_bits {
            return self.compute(operation, operands, into);
        }
        let result = self.compute(operation, operands, None);
        match (kind, operands) {
            (OpKind::Math(MathOp::Min | MathOp::Max, _), &[left, right]) => self.compute(
                OpKind::Choose(Choice::Extremum(scalar)),
                &[result, left, right],
                into,
            ),
            _ => self.compute(OpKind::Choose(Choice::Nan(scalar)), &[result], into),
        }
    }

    fn is_nan(&self, ty: TypeId, bits: u64) -> bool {
        float(self.scalar(ty), bits).is_some_and(f64::is_nan)
    }

    fn choice_in_cast(&self, from: TypeId, to: TypeId) -> Option<Choice> {
        match (self.module[from].scalar(), self.module[to].scalar()?) {
            _ if self.rounding != Rounding::Unspecified => None,
            (None, _) => Some(Choice::Address),
            (Some(from), to) => (from.is_float() && to.is_float()).then_some(Choice::Nan(to)),
        }
    }

    fn rounded(&self, kind: OpKind) -> OpKind {
        let (operation, scalar) = match kind {
            OpKind::Binary(BinaryOp::Add, scalar) => (Rounded::Add, scalar),
            OpKind::Binary(BinaryOp::Subtract, scalar) => (Rounded::Subtract, scalar),
            OpKind::Binary(BinaryOp::Multiply, scalar) => (Rounded::Multiply, scalar),
            OpKind::Math(MathOp::MulAdd, scalar) => (Rounded::MulAdd, scalar),
            _ => return kind,
        };
        match self.perturbs() && scalar.is_float() {
            true => OpKind::Perturbed(operation, scalar),
            false => kind,
        }
    }

    /// Inside `sin`, a few ULPs in the range reduction can change the quadrant, so only the
    /// function's result is perturbed.
    pub(super) fn perturbs(&self) -> bool {
        let mut calls = self.calls.iter();
        self.rounding != Rounding::Ieee && !calls.any(|call| call.function.origin == Origin::Math)
    }

    fn cast(&mut self, operand: &'a Expr, to: Scalar, into: Option<Slot>) -> Value {
        let from = self.scalar(operand.ty);
        let keeps_low_bytes = !from.is_float() && !to.is_float() && to.size() <= from.size();
        match self.expr(operand, None) {
            value @ (Value::Fixed(_) | Value::Transient(_)) if keeps_low_bytes => value,
            value => self.compute(OpKind::Cast { from, to }, &[value], into),
        }
    }

    fn checked(&mut self, operation: &'a Expr, location: LocationId, into: Option<Slot>) -> Value {
        let (operator, operands) = match &operation.kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                let operands = [Value::Constant(0), self.expr(operand, None)];
                (BinaryOp::Subtract, operands)
            }
            ExprKind::Binary(shift @ (BinaryOp::ShiftLeft | BinaryOp::ShiftRight), left, count) => {
                let operands = [self.expr(left, None), self.cast(count, Scalar::U64, None)];
                (*shift, operands)
            }
            ExprKind::Binary(operator, left, right) => {
                (*operator, [self.expr(left, None), self.expr(right, None)])
            }
            other => unreachable!("{other:?} cannot overflow"),
        };
        let kind = OpKind::Checked(operator, self.scalar(operation.ty), self.site(location));
        self.compute(kind, &operands, into)
    }

    fn aggregate(&mut self, ty: TypeId, variant: u32, parts: &'a [Expr], output: Slot) {
        let ty = &self.module[ty];
        if let TypeKind::Array(element, _) = ty.kind {
            for (index, part) in (0..).zip(parts) {
                self.expr_into(part, output + index * self.size(element));
            }
            return;
        }
        let tag = match &ty.kind {
            TypeKind::Enum { tag, variants } => {
                Some((variants[variant as usize].discriminant, tag.size() as u32))
            }
            _ => None,
        };
        // Runs are compared by their bytes, so padding that may reach a buffer is zero.
        let data = parts.iter().map(|part| self.size(part.ty)).sum::<u32>();
        let count = ty.size as u32;
        if ty.host_layout && data + tag.map_or(0, |(_, size)| size) < count {
            self.copy(NOTHING, output, count.min(8));
            if count > 8 {
                self.emit(OpKind::Repeat { size: 1, count }, output, &[]);
            }
        }
        if let Some((discriminant, size)) = tag {
            self.copy(Value::Constant(discriminant), output, size);
        }
        for (field, part) in ty.fields(variant).iter().zip(parts) {
            self.expr_into(part, output + field.offset as Slot);
        }
    }
}
