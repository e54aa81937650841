//! The marks of expressions, and reading and writing places.

use super::{
    flow::Flow,
    marks::*,
    totals::{PRODUCT, Total, UNTRACED, is_part},
    values::{Leaf, TAG, Target, Value, field_step, roots},
    verdict::Kind,
};
use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, LocalId, Place, PlaceKind, Scalar, Storage, Type, TypeId,
    TypeKind, UnaryOp, walk,
};

impl Flow<'_> {
    pub fn value(&self, value: &Expr) -> Value {
        let types = self.calls.types;
        if types[value.ty].size == 0 {
            return Value::default();
        }
        let leaf = match &value.kind {
            ExprKind::Constant(bits) => Leaf {
                truth: [*bits == 0, *bits != 0].map(|is_so| Who::from(is_so) * ALL_THREADS),
                total: Total::constant(types[value.ty].scalar(), *bits),
                ..Leaf::of(0)
            },
            ExprKind::Builtin(builtin) => Leaf::of(match *builtin {
                Builtin::ThreadIndex(_) | Builtin::BlockSize(_) => PLACE,
                Builtin::BlockIndex(axis) => BLOCK | when(axis > 0, ROW),
                Builtin::GridSize(axis) => GRID | when(axis > 0, ROWS),
                Builtin::RunIndex | Builtin::DynamicSharedBytes => 0,
            }),
            // A long constant lies in a table, and may be the start of as many totals.
            ExprKind::Load(
                Place {
                    kind: PlaceKind::Global(global),
                    ..
                },
                _,
            ) if let Storage::Constant(table) = &self.calls.module[*global].storage => {
                let mut copy = Leaf::pointing_to(roots::OUTSIDE, 0);
                copy.total = Total::default();
                walk::within(table, &mut |part| {
                    if let ExprKind::Constant(bits) = part.kind {
                        copy.total = copy
                            .total
                            .join(Total::constant(types[part.ty].scalar(), bits));
                    }
                });
                copy
            }
            ExprKind::Load(place, _) => return self.read(&self.address(place)),
            ExprKind::Tag(place, _) => {
                Leaf::of(self.read(&self.address(place)).get(&[TAG]).whole().marks)
            }
            ExprKind::AddressOf(place) => {
                let mut address = self.address(place);
                // A pointer to an element may be moved on to another.
                if let PlaceKind::Element(array, _) = &place.kind {
                    address.targets = self.address(array).blurred().targets;
                }
                address
            }
            ExprKind::Offset(pointer, count) => {
                let mut pointer = self.value(pointer).whole().blurred();
                pointer.marks |= self.marks_of([&**count]);
                pointer
            }
            ExprKind::Cast(inner) => match types[value.ty].kind {
                TypeKind::Pointer(_) if inner.ty == value.ty => return self.value(inner),
                TypeKind::Pointer(_) => self.value(inner).whole().blurred(),
                _ => self.cast(inner, value.ty),
            },
            ExprKind::Unary(UnaryOp::Not, inner) => {
                let inner = self.value(inner).whole();
                Leaf {
                    truth: [inner.truth[1], inner.truth[0]],
                    ..self.any_function(&[&inner])
                }
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            ExprKind::Unary(UnaryOp::Negate, inner) => {
                let inner = self.value(inner).whole();
                let mut result = self.any_function(&[&inner]);
                // After the loop, the sign can be taken out of a sum.
                if self.shares == 0 && inner.total.operators != PRODUCT {
                    result.total = inner.total;
                }
                result
            }
            ExprKind::MustNotOverflow(inner, _) => {
                let Leaf { marks, total, .. } = self.value(inner).whole();
                Leaf {
                    total,
                    ..Leaf::of(marks)
                }
            }
            ExprKind::Reinterpret(inner) => self.any_function(&[&self.value(inner).whole()]),
            ExprKind::Math(function, operands) => {
                let operands = Vec::from_iter(operands.iter().map(|one| self.value(one).whole()));
                self.math(*function, &Vec::from_iter(&operands), self.scalar(value.ty))
            }
            ExprKind::Repeat(element) => {
                let mut all = self.value(element).whole().blurred();
                if !matches!(
                    types[element.ty].kind,
                    TypeKind::Scalar(_) | TypeKind::Array(..)
                ) {
                    all.total = all.total.under(UNTRACED);
                }
                all
            }
            ExprKind::Aggregate { variant, parts } => {
                let mut whole = Value::default();
                for (field, part) in (0..).zip(parts) {
                    *whole.get_mut(&[field_step(*variant, field)]) = self.value(part);
                }
                if let TypeKind::Enum { .. } = types[value.ty].kind {
                    *whole.get_mut(&[TAG]) = Leaf::of(0).into();
                }
                return whole;
            }
        };
        leaf.into()
    }

    /// The marks of something that is computed from all of them.
    pub fn marks_of<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Marks {
        let marks = operands
            .into_iter()
            .map(|one| self.value(one).whole().marks);
        computed(marks.fold(0, |all, one| all | one))
    }

    /// A pointer counts as its address.
    fn scalar(&self, ty: TypeId) -> Scalar {
        self.calls.types[ty].scalar().unwrap_or(Scalar::U64)
    }

    fn cast(&self, value: &Expr, to: TypeId) -> Leaf {
        let (from, to) = (&self.calls.types[value.ty], &self.calls.types[to]);
        let is_float = |ty: &Type| ty.scalar().is_some_and(Scalar::is_float);
        let value = self.value(value).whole();
        let (mut marks, mut total) = (value.marks, value.total);
        // A total that fits a thread's part need not fit a block's.
        let widens = self.shares == 0 && !is_float(from) && (to.size > from.size || is_float(to));
        if widens {
            marks &= !ACCUMULATED;
        }
        let may_have_wrapped = widens && from.size < 4;
        if (may_have_wrapped || is_float(from) && !is_float(to)) && !total.is_zero_or_one() {
            total = self.any_function(&[&value]).total;
        }
        // A narrower type would not keep an index apart from 0.
        if to.size < 4 {
            marks = computed(marks);
        }
        Leaf {
            marks,
            total,
            ..Leaf::of(0)
        }
    }

    fn binary(&self, operator: BinaryOp, left: &Expr, right: &Expr) -> Leaf {
        use {BinaryOp::*, ExprKind::Constant};
        let (first, second) = (self.value(left).whole(), self.value(right).whole());
        let ty = self.scalar(left.ty);
        let mut result = match operator {
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => {
                self.comparison(operator, [&first, &second], ty)
            }
            _ => self.arithmetic(operator, [&first, &second], ty),
        };
        let (index, means_zero) = match (&left.kind, operator, &right.kind) {
            (_, Equal | LessEqual, Constant(0)) | (_, Less, Constant(1)) => (first.marks, true),
            (_, NotEqual | Greater, Constant(0)) | (_, GreaterEqual, Constant(1)) => {
                (first.marks, false)
            }
            (Constant(0), Equal | NotEqual | Less, _) => (second.marks, operator == Equal),
            (_, And | Or, _) if ty == Scalar::Bool => {
                let both = usize::from(operator == And);
                result.truth[both] = first.truth[both] & second.truth[both];
                result.truth[1 - both] = first.truth[1 - both] | second.truth[1 - both];
                return result;
            }
            _ => return result,
        };
        if index & NO_INDEX == 0 {
            let (of_thread, of_block) = (index & THREAD_INDEX != 0, index & BLOCK_INDEX != 0);
            result.marks = computed(index & !(THREAD_INDEX | BLOCK_INDEX))
                | when(of_thread, FIRST)
                | when(of_block, FIRST_BLOCK);
            if of_thread {
                result.truth[usize::from(means_zero)] = FIRST_THREAD;
            }
            if of_thread && !of_block {
                result.truth[usize::from(!means_zero)] = OTHER_THREADS;
            }
        }
        result
    }

    /// Notes in the variable that a branch has tested what it holds.
    pub fn assume(&mut self, condition: &Expr, holds: bool) {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.assume(inner, !holds),
            ExprKind::Load(place, _) if let PlaceKind::Local(local) = place.kind => {
                let path = self.variable(local).path;
                let cell = self.state.memory.get_mut(&path);
                cell.change(&|leaf| leaf.truth[usize::from(!holds)] = 0);
            }
            _ => {}
        }
    }

    /// Two steps, so that a write copies only a few of a long function's variables.
    pub fn variable(&self, local: LocalId) -> Target {
        Target::at(vec![self.frames.len() as u32 - 1, local.0 / 16, local.0])
    }

    fn address(&self, place: &Place) -> Leaf {
        let at = |target| Leaf {
            targets: vec![target],
            ..Leaf::of(0)
        };
        match &place.kind {
            PlaceKind::Local(local) => at(self.variable(*local)),
            PlaceKind::Global(global) => at(Target::at(match self.calls.module[*global].storage {
                Storage::Constant(_) => vec![roots::OUTSIDE],
                Storage::Shared | Storage::DynamicShared => vec![roots::SHARED, global.0],
            })),
            PlaceKind::Deref(pointer) => self.value(pointer).whole(),
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                let mut address = within(self.address(base), field_step(*variant, *field));
                if self.calls.is_progress(base.ty, *field) {
                    (address.targets.iter_mut()).for_each(|target| target.is_progress = true);
                }
                address
            }
            PlaceKind::Element(array, index) => match index.kind {
                ExprKind::Constant(index) => within(self.address(array), index as u32),
                _ => {
                    let mut address = self.address(array).blurred();
                    address.marks |= self.marks_of([&**index]);
                    address
                }
            },
        }
    }

    pub fn read(&self, address: &Leaf) -> Value {
        let values = address.targets.iter().map(|target| {
            let found = || self.state.memory.get(&target.path);
            match target.path[0] {
                roots::OUTSIDE | roots::ITEM => Leaf::pointing_to(roots::OUTSIDE, 0).into(),
                roots::SHARED => Leaf::of(pooled(found().whole().marks)).into(),
                _ if target.is_blurred => found().whole().blurred().into(),
                _ => found(),
            }
        });
        let joined = values.reduce(|mut all: Value, one| {
            all.join(&one);
            all
        });
        let mut value = joined.unwrap_or_default();
        let marks = address.marks & !NO_INDEX;
        if marks != 0 {
            value.change(&|leaf| leaf.marks |= marks);
        }
        value
    }

    pub fn assign(&mut self, place: &Place, value: Value) {
        if self.calls.types[place.ty].size > 0 {
            self.write(&self.address(place), value, Kind::Write);
        }
    }

    pub fn set(&mut self, local: LocalId, value: Value) {
        self.write_variable(&self.variable(local), value, false);
    }

    /// `kind` is the effect that it is, unless it goes to a variable.
    pub fn write(&mut self, address: &Leaf, mut value: Value, kind: Kind) {
        let (marks, place) = (value.whole().marks, address.marks & !NO_INDEX);
        value.change(&|leaf| leaf.marks |= place);
        for target in &address.targets {
            match target.path[0] {
                roots::ITEM if kind == Kind::Write => {
                    self.note_at(Kind::WriteItem, marks, place, true)
                }
                roots::OUTSIDE | roots::ITEM => self.note_at(kind, marks, place, true),
                roots::SHARED => {
                    self.note_at(kind, marks, place, false);
                    let marks = pooled(marks | place | self.control_since(0));
                    let marks = marks | when(self.is_in_rounds(), ROUND);
                    let cell = self.state.memory.get_mut(&target.path);
                    cell.change(&|leaf| leaf.marks |= marks);
                }
                _ => {
                    // A list that grows from turn to turn has room for one thread's share.
                    if target.is_blurred && place & CARRIED != 0 && self.shares != 0 {
                        self.note(Kind::OfOneThread, 0);
                    }
                    self.write_variable(target, value.clone(), address.targets.len() > 1);
                }
            }
        }
    }

    fn write_variable(&mut self, target: &Target, mut value: Value, may_miss: bool) {
        let (control, who) = (self.control_since(target.path[0] as usize), self.state.who);
        let turn = if target.is_progress { 0 } else { self.turn };
        let control = control | when(turn > 0 && (may_miss || target.is_blurred), SCRATCH);
        value.change(&|leaf| {
            leaf.marks |= control;
            leaf.marks |= when(turn > 0 && is_part(leaf), ACCUMULATED);
            if (turn > 0 || leaf.marks & OWN != 0) && !is_part(leaf) {
                leaf.total = leaf.total.assigned_in_turn();
            }
            leaf.truth = leaf.truth.map(|threads| threads & who);
            leaf.turn = turn;
        });
        let cell = self.state.memory.get_mut(&target.path);
        if target.is_blurred {
            let whole = value.whole().blurred();
            cell.change(&|leaf| leaf.join(&whole));
        } else if may_miss {
            cell.join(&value);
        } else {
            *cell = value;
        }
    }
}

fn within(mut address: Leaf, step: u32) -> Leaf {
    let exact = address.targets.iter_mut().filter(|one| !one.is_blurred);
    exact.for_each(|target| target.path.push(step));
    address
}
