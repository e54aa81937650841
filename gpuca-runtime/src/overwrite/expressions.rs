//! Reads, writes and arithmetic.

use super::{
    Analysis, Frame, Paths, Thread,
    value::{Number, Step, Value},
};
use gpuca_ir::{BinaryOp, Builtin, Expr, ExprKind, Place, PlaceKind, Scalar, TypeKind, UnaryOp};

fn truth(holds: Option<bool>) -> Value {
    holds.map_or(Value::Unknown, |holds| Value::constant(holds.into()))
}

impl Analysis<'_> {
    /// A pointer to the place.
    fn address(&mut self, place: &Place, thread: &Thread, frame: &Frame) -> Option<Value> {
        let within = |whole| match whole {
            Value::Element { index, .. } => Value::Element {
                index,
                is_whole: false,
            },
            other => other.widened(),
        };
        let address = match &place.kind {
            PlaceKind::Local(local) => Value::Local(frame.slot(*local), Vec::new()),
            PlaceKind::Global(_) => Value::Unknown,
            PlaceKind::Deref(pointer) => self.value(pointer, thread, frame)?,
            PlaceKind::Field {
                base,
                variant,
                field,
            } => match self.address(base, thread, frame)? {
                Value::Local(slot, mut path) => {
                    path.push(Step {
                        variant: *variant,
                        field: *field as usize,
                        field_count: self.module[base.ty].fields(*variant).len(),
                    });
                    Value::Local(slot, path)
                }
                other => within(other),
            },
            PlaceKind::Element(base, index) => {
                self.value(index, thread, frame)?;
                within(self.address(base, thread, frame)?)
            }
        };
        let ty = &self.module[place.ty];
        Some(match address {
            _ if ty.size == 0 => Value::Unknown,
            Value::Local(..) if matches!(ty.kind, TypeKind::Array(..)) => Value::Unknown,
            other => other,
        })
    }

    fn load(&mut self, place: &Place, thread: &Thread, frame: &Frame) -> Option<Value> {
        let last_written = self.next_element.earlier().at(thread.iteration);
        match self.address(place, thread, frame)? {
            Value::Local(slot, path) => Some(thread.stack.get(slot)?.part(&path)),
            Value::Element { index, .. }
                if index == last_written && thread.iteration != Some(0) =>
            {
                Some(Value::Unknown)
            }
            Value::Unknown => Some(Value::Unknown),
            _ => None,
        }
    }

    pub(super) fn assign(
        &mut self,
        place: &Place,
        value: &Expr,
        mut thread: Thread,
        frame: &Frame,
    ) -> Option<Paths> {
        let value = self.value(value, &thread, frame)?;
        let next = self.next_element.at(thread.iteration);
        match self.address(place, &thread, frame)? {
            Value::Local(slot, path) => thread.stack.get_mut(slot)?.set_part(&path, value),
            _ if value.is_tracked() => return None,
            Value::Element { index, is_whole } if is_whole && index == next && thread.has_more => {
                match &mut thread.iteration {
                    Some(iteration) => *iteration += 1,
                    None => thread.stack.iter_mut().for_each(Value::advance_iteration),
                }
                let with_more = (!self.has_one_iteration).then(|| thread.clone());
                thread.has_more = false;
                return Some(with_more.into_iter().chain([thread]).collect());
            }
            Value::Element { .. } | Value::Unknown => {}
            _ => return None,
        }
        Some(vec![thread])
    }

    pub(super) fn value(&mut self, expr: &Expr, thread: &Thread, frame: &Frame) -> Option<Value> {
        let value = self.deeper(|this| this.evaluate(expr, thread, frame))?;
        Some(match (&self.module[expr.ty].kind, value) {
            (TypeKind::Scalar(scalar), value @ Value::Number(_)) if !scalar.is_float() => value,
            (TypeKind::Array(..), value) if value.is_tracked() => return None,
            (TypeKind::Scalar(_) | TypeKind::Array(..), _) => Value::Unknown,
            _ if self.module[expr.ty].size == 0 => Value::Unknown,
            (_, value) => value,
        })
    }

    fn evaluate(&mut self, expr: &Expr, thread: &Thread, frame: &Frame) -> Option<Value> {
        let module = self.module;
        let mut of = |operand| self.value(operand, thread, frame);
        Some(match &expr.kind {
            &ExprKind::Constant(bits) => Value::constant(bits),
            ExprKind::Builtin(Builtin::RunIndex) => Value::Number(self.run_index),
            ExprKind::Builtin(_) => Value::Unknown,
            ExprKind::Load(place, _) => self.load(place, thread, frame)?,
            ExprKind::Tag(place, _) => {
                match (self.load(place, thread, frame)?, &module[place.ty].kind) {
                    (Value::Parts(variant, _), TypeKind::Enum { variants, .. }) => {
                        Value::constant(variants[variant as usize].discriminant)
                    }
                    _ => Value::Unknown,
                }
            }
            ExprKind::AddressOf(place) => self.address(place, thread, frame)?,
            ExprKind::Offset(pointer, count) => match (of(pointer)?, of(count)?) {
                (Value::Element { index, is_whole }, Value::Number(count)) if is_whole => {
                    let index = index.plus(count, 1);
                    Value::Element { index, is_whole }
                }
                (pointer, _) => pointer.widened(),
            },
            ExprKind::Unary(UnaryOp::Not, operand)
                if module[expr.ty].scalar() == Some(Scalar::Bool) =>
            {
                truth(of(operand)?.as_constant().map(|bit| bit == 0))
            }
            ExprKind::Binary(operator, left, right) => {
                let operands = [of(left)?, of(right)?];
                self.binary(*operator, module[left.ty].scalar()?, operands, thread)
            }
            ExprKind::MustNotOverflow(operand, _) => of(operand)?,
            ExprKind::Cast(operand) => {
                let widens = matches!(
                    [operand.ty, expr.ty].map(|ty| module[ty].scalar()),
                    [Some(from), Some(Scalar::U64)] if !from.is_signed() && !from.is_float()
                );
                match of(operand)? {
                    value if widens || operand.ty == expr.ty => value,
                    value => value.widened(),
                }
            }
            ExprKind::Unary(_, operand)
            | ExprKind::Reinterpret(operand)
            | ExprKind::Repeat(operand) => of(operand)?.widened(),
            ExprKind::Math(_, operands) => {
                operands.iter().try_for_each(|each| of(each).map(drop))?;
                Value::Unknown
            }
            ExprKind::Aggregate { variant, parts } => {
                Value::Parts(*variant, parts.iter().map(of).collect::<Option<_>>()?)
            }
        })
    }

    fn binary(&self, op: BinaryOp, ty: Scalar, operands: [Value; 2], thread: &Thread) -> Value {
        let constants = operands.each_ref().map(Value::as_constant);
        match (op, ty, constants) {
            (BinaryOp::Equal | BinaryOp::NotEqual, _, [Some(a), Some(b)]) => {
                return truth(Some((a == b) == (op == BinaryOp::Equal)));
            }
            (BinaryOp::Divide, Scalar::U64, [Some(a), Some(b @ 1..)]) => {
                return Value::constant(a / b);
            }
            (BinaryOp::Remainder, Scalar::U64, [Some(a), Some(b @ 1..)]) => {
                return Value::constant(a % b);
            }
            (BinaryOp::And | BinaryOp::Or, Scalar::Bool, _) => {
                let decisive = op == BinaryOp::Or;
                let is_decided = constants.contains(&Some(decisive.into()));
                let is_known = is_decided || !constants.contains(&None);
                return truth(is_known.then_some(is_decided == decisive));
            }
            _ => {}
        }
        let (Scalar::U64, [Value::Number(a), Value::Number(b)]) = (ty, operands) else {
            return Value::Unknown;
        };
        let not = |holds: bool| !holds;
        match op {
            BinaryOp::Add => Value::Number(a.plus(b, 1)),
            BinaryOp::Subtract => Value::Number(a.minus(b)),
            BinaryOp::Multiply => (a.times(b).or(b.times(a))).map_or(Value::Unknown, Value::Number),
            BinaryOp::Less => truth(self.is_less(a, b, thread)),
            BinaryOp::Greater => truth(self.is_less(b, a, thread)),
            BinaryOp::GreaterEqual => truth(self.is_less(a, b, thread).map(not)),
            BinaryOp::LessEqual => truth(self.is_less(b, a, thread).map(not)),
            _ => Value::Unknown,
        }
    }

    fn is_less(&self, number: Number, limit: Number, thread: &Thread) -> Option<bool> {
        let limit = limit.as_constant()?;
        let is_next_in_run = number == Number::NEXT.at(thread.iteration);
        match number.as_constant() {
            Some(number) => Some(number < limit),
            None if !thread.has_more => (is_next_in_run && limit <= self.share).then_some(false),
            None if is_next_in_run => (limit >= self.share).then_some(true),
            None => {
                let is_next = number == self.next_element.at(thread.iteration);
                (is_next && limit >= self.len).then_some(true)
            }
        }
    }
}
