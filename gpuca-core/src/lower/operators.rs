//! Operators and casts. On numbers they are the IR's own; on other types they are calls.

use super::{
    Flow, Stop,
    builder::Builder,
    internal,
    places::Target,
    stability::{is_harmless, is_local, is_repeatable, may_write},
    types::Flavor,
};
use crate::describe::Shape;
use gpuca_ir::*;
use gpuca_outline::{Node, Operator};

pub fn binary_operator(operator: Operator) -> Flow<BinaryOp> {
    use BinaryOp::*;
    Ok(match operator {
        Operator::Add => Add,
        Operator::Sub => Subtract,
        Operator::Mul => Multiply,
        Operator::Div => Divide,
        Operator::Rem => Remainder,
        Operator::BitAnd => And,
        Operator::BitOr => Or,
        Operator::BitXor => Xor,
        Operator::Shl => ShiftLeft,
        Operator::Shr => ShiftRight,
        Operator::Eq => Equal,
        Operator::Ne => NotEqual,
        Operator::Lt => Less,
        Operator::Le => LessEqual,
        Operator::Gt => Greater,
        Operator::Ge => GreaterEqual,
        Operator::Neg | Operator::Not => {
            return Err(internal("a unary operator with two operands"));
        }
    })
}

impl Builder<'_> {
    fn is_number(&self, ty: TypeId) -> bool {
        let types = &self.lowering.types;
        types[types.peeled(ty)].scalar().is_some()
    }

    /// The number behind any references.
    pub fn number_behind(&mut self, mut value: Expr) -> Expr {
        while self.lowering.types.pointee(value.ty).is_some() {
            let Some(Target::Sized(place)) = self.dereference(value) else {
                unreachable!("a pointer has a sized target")
            };
            value = self
                .table_value(&place)
                .cloned()
                .unwrap_or_else(|| self.load(place));
        }
        value
    }

    fn must_not_overflow(&mut self, value: Expr) -> Expr {
        let is_float = self.lowering.types[value.ty]
            .scalar()
            .is_some_and(Scalar::is_float);
        match value.kind {
            ExprKind::Unary(..) | ExprKind::Binary(..) if !is_float => Expr {
                ty: value.ty,
                kind: ExprKind::MustNotOverflow(value.into(), self.here()),
            },
            _ => value,
        }
    }

    /// An operator on numbers, with its checks.
    pub fn arithmetic(&mut self, written: Operator, left: Expr, right: Expr) -> Flow<Expr> {
        use BinaryOp::*;
        let operator = binary_operator(written)?;
        let (mut left, mut right) = (self.number_behind(left), self.number_behind(right));
        let scalar = self.scalar_of(left.ty)?;
        if matches!(operator, Divide | Remainder) && !scalar.is_float() {
            let (by_zero, overflow) = match operator {
                Divide => (
                    "attempt to divide by zero",
                    "attempt to divide with overflow",
                ),
                _ => (
                    "attempt to calculate the remainder with a divisor of zero",
                    "attempt to calculate the remainder with overflow",
                ),
            };
            right = self.reusable(right);
            let differs = |this: &mut Self, value: &Expr, bits| {
                let constant = this.constant(scalar, bits);
                this.binary(NotEqual, value.clone(), constant)
            };
            let nonzero = differs(self, &right, 0);
            self.check(nonzero, (MessageKind::Other, by_zero), [], false)?;
            let not_minus_one = differs(self, &right, u64::MAX);
            if scalar.is_signed() && !matches!(not_minus_one.kind, ExprKind::Constant(1)) {
                left = self.reusable(left);
                let not_lowest = differs(self, &left, 1 << (8 * scalar.size() - 1));
                let fits = self.binary(Or, not_lowest, not_minus_one);
                self.check(fits, (MessageKind::Other, overflow), [], false)?;
            }
        }
        // `x + 0` folds to `x`, which may be an operation that is meant to wrap.
        let is_exact = match (operator, &right.kind) {
            (Add | Subtract, ExprKind::Constant(0)) => true,
            (ShiftLeft | ShiftRight, &ExprKind::Constant(count)) => count < 8 * scalar.size(),
            _ => !matches!(operator, Add | Subtract | Multiply | ShiftLeft | ShiftRight),
        };
        let value = self.binary(operator, left, right);
        Ok(if is_exact {
            value
        } else {
            self.must_not_overflow(value)
        })
    }

    pub fn unary_arithmetic(&mut self, operator: Operator, operand: Expr) -> Expr {
        let operand = self.number_behind(operand);
        if operator == Operator::Not {
            return self.not(operand);
        }
        let value = self.negate(operand);
        self.must_not_overflow(value)
    }

    pub fn unary_node(&mut self, operator: Operator, operand: &Node, slot: &Node) -> Flow<Expr> {
        match self.outline.callees(slot) {
            [callee] => self.call_nodes(*callee, &[operand], false),
            _ => self
                .value(operand)
                .map(|operand| self.unary_arithmetic(operator, operand)),
        }
    }

    pub fn binary_node(
        &mut self,
        operator: Operator,
        left: &Node,
        right: &Node,
        slot: &Node,
    ) -> Flow<Expr> {
        if let [callee] = self.outline.callees(slot) {
            return self.call_nodes(*callee, &[left, right], false);
        }
        let [left, right] = self.pair(left, right, Self::value)?;
        self.arithmetic(operator, left, right)
    }

    fn pair(
        &mut self,
        left: &Node,
        right: &Node,
        lower: impl FnMut(&mut Self, &Node) -> Flow<Expr>,
    ) -> Flow<[Expr; 2]> {
        self.in_order([left, right], lower)?
            .try_into()
            .map_err(|_| internal("an operator without two operands"))
    }

    /// The slot has `eq` and `ne`, or `lt`, `le`, `gt` and `ge`.
    pub fn compare_node(
        &mut self,
        operator: Operator,
        left: &Node,
        right: &Node,
        slot: &Node,
    ) -> Flow<Expr> {
        let callees = self.outline.callees(slot);
        let position = match operator {
            Operator::Eq | Operator::Lt => 0,
            Operator::Ne | Operator::Le => 1,
            Operator::Gt => 2,
            _ => 3,
        };
        if let Some(callee) = callees.get(position) {
            let (_, outline) = self.lowering.outline(*callee)?;
            let types = outline
                .parameters
                .iter()
                .map(|parameter| self.parameter_type(&outline, parameter))
                .collect::<Flow<Vec<_>>>()?;
            if !types.iter().all(|&ty| self.is_number(ty)) {
                let operands = self.pair(left, right, |this, node| {
                    this.target(node, false).map(|target| this.borrow(target))
                })?;
                return self.call_values(*callee, operands.into());
            }
        }
        let [left, right] = self.pair(left, right, Self::value)?;
        self.arithmetic(operator, left, right)
    }

    /// `left op= right`. Only where rustc sees two numbers is the right side evaluated first;
    /// elsewhere it is a method call, whatever the types turn out to be.
    pub fn update(
        &mut self,
        operator: Operator,
        (left, right): (&Node, &Node),
        slot: &Node,
        is_generic: bool,
    ) -> Flow<Expr> {
        if let [callee] = self.outline.callees(slot) {
            return self.call_nodes(*callee, &[left, right], true);
        }
        let (evaluation, right) = self.nested(|this| this.value(right))?;
        let is_borrowed = right
            .as_ref()
            .is_some_and(|right| self.lowering.types.is_reference(right.ty));
        if is_generic || is_borrowed {
            let mut place = self.place(left, true)?;
            if may_write(&evaluation, &self.locals) && !is_local(&place) {
                let (ty, pointer) = (place.ty, self.address(place));
                let pointer = self.copy(pointer);
                let kind = PlaceKind::Deref(self.load(pointer).into());
                place = Place { kind, ty };
            }
            self.statements.extend(evaluation);
            return self.update_place(operator, place, right.ok_or(Stop::Diverged)?);
        }
        self.statements.extend(evaluation);
        let right = right.ok_or(Stop::Diverged)?;
        let (prelude, place) = self.nested(|this| this.place(left, true))?;
        let right = self.after(right, prelude);
        self.update_place(operator, place.ok_or(Stop::Diverged)?, right)
    }

    pub fn update_place(&mut self, operator: Operator, place: Place, right: Expr) -> Flow<Expr> {
        let place = if is_repeatable(&place) {
            place
        } else {
            self.pin(place)
        };
        let left = self.load(place.clone());
        let value = self.arithmetic(operator, left, right)?;
        self.assign(place, value);
        Ok(self.unit())
    }

    pub fn short_circuit(&mut self, is_and: bool, left: &Node, right: &Node) -> Flow<Expr> {
        let left = self.value(left)?;
        if let ExprKind::Constant(bits) = left.kind {
            return if (bits == 1) == is_and {
                self.value(right)
            } else {
                Ok(left)
            };
        }
        let (mut then, right) = self.nested(|this| this.value(right))?;
        if let Some(right) = right
            .as_ref()
            .filter(|right| then.is_empty() && is_harmless(right))
        {
            return Ok(self.binary(
                if is_and { BinaryOp::And } else { BinaryOp::Or },
                left,
                right.clone(),
            ));
        }
        let result = self.copy(left);
        let location = self.here();
        then.extend(right.map(|right| Stmt {
            kind: StmtKind::Assign(result.clone(), right),
            location,
        }));
        let value = self.release(result);
        let condition = if is_and {
            value.clone()
        } else {
            self.not(value.clone())
        };
        self.emit(StmtKind::If {
            condition,
            then,
            otherwise: Vec::new(),
        });
        Ok(value)
    }

    pub fn cast_node(&mut self, ty: &Node, value: &Node) -> Flow<Expr> {
        let is_reference = matches!(
            self.outline.type_ref(ty)?.0().shape,
            Shape::Pointer { is_raw: false, .. }
        );
        let ty = self.ty(ty)?;
        let is_slice = matches!(self.lowering.types.flavor(ty), Flavor::Slice(_));
        let value = self.hinted(value, is_slice.then_some(ty))?;
        if is_reference {
            return self.coerce(value, ty);
        }
        if let Some(target) = self.lowering.types.pointee(value.ty)
            && self.lowering.types[ty].scalar().is_some()
        {
            self.refuse_foreign_layout(target, ty)?;
        }
        self.cast(value, ty)
    }

    /// Refuses pointer casts and address arithmetic that would expose a layout which differs
    /// between the host and the device.
    fn refuse_foreign_layout(&self, from: TypeId, to: TypeId) -> Flow<()> {
        let types = &self.lowering.types;
        let element = |mut ty: TypeId| {
            while let TypeKind::Array(inner, _) = types[ty].kind {
                ty = inner;
            }
            ty
        };
        let (from, to) = (element(from), element(to));
        let differs = |ty: &TypeId| !types[*ty].host_layout && types[*ty].size > 0;
        match [from, to].into_iter().find(differs) {
            Some(ty) if from != to => Err(Stop::Error(format!(
                "a device lays `{}` out otherwise than rustc does, so a pointer to it cannot be cast: use its fields",
                types[ty].name
            ))),
            _ => Ok(()),
        }
    }

    pub fn tag(&mut self, place: Place) -> Flow<Expr> {
        let &TypeKind::Enum { tag, .. } = self.kind(place.ty) else {
            return Err(internal("the tag of what is no enum"));
        };
        Ok(Expr {
            kind: ExprKind::Tag(place, self.here()),
            ty: self.lowering.types.scalar(tag),
        })
    }

    pub fn cast(&mut self, value: Expr, ty: TypeId) -> Flow<Expr> {
        if value.ty == ty {
            return Ok(value);
        }
        let types = &self.lowering.types;
        if let (Some(from), Some(to)) = (types.pointee(value.ty), types.pointee(ty)) {
            self.refuse_foreign_layout(from, to)?;
        }
        let value = match self.kind(value.ty) {
            TypeKind::Enum { .. } => self.constant_tree(&value).unwrap_or(value),
            _ => value,
        };
        let kind = match (
            self.kind(value.ty).clone(),
            self.kind(ty),
            value.kind.clone(),
        ) {
            (TypeKind::Enum { tag, variants }, _, ExprKind::Aggregate { variant, .. }) => {
                let tag = self.constant(tag, variants[variant as usize].discriminant);
                return self.cast(tag, ty);
            }
            (TypeKind::Enum { .. }, _, kind) => {
                let place = if let ExprKind::Load(place, _) = kind {
                    place
                } else {
                    self.spill(value)
                };
                let tag = self.tag(place)?;
                return self.cast(tag, ty);
            }
            (TypeKind::Scalar(from), &TypeKind::Scalar(to), ExprKind::Constant(bits)) => {
                ExprKind::Constant(evaluate::cast(from, to, bits))
            }
            (TypeKind::Scalar(_), TypeKind::Pointer(_), _) => {
                return Err(Stop::Error(
                    "a kernel cannot make a pointer from a number".into(),
                ));
            }
            (TypeKind::Pointer(_), &TypeKind::Scalar(to), _) if to != Scalar::U64 => {
                let address = Expr {
                    kind: ExprKind::Cast(value.into()),
                    ty: self.lowering.types.scalar(Scalar::U64),
                };
                return self.cast(address, ty);
            }
            (
                TypeKind::Scalar(_) | TypeKind::Pointer(_),
                TypeKind::Scalar(_) | TypeKind::Pointer(_),
                _,
            ) => ExprKind::Cast(value.into()),
            (TypeKind::Struct(_), TypeKind::Pointer(_), _) => {
                let start = self.part(value, 0);
                return self.cast(start, ty);
            }
            _ => return self.coerce(value, ty),
        };
        Ok(Expr { kind, ty })
    }
}
