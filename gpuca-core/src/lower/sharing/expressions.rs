//! The transfer functions of expressions, and of reads and writes of places.

use super::{
    accumulators::{Accumulator, PRODUCT, UNTRACED, is_partial},
    analysis::Analysis,
    effects::Kind,
    taint::*,
    values::{Leaf, TAG, Target, Value, field_step, roots},
};
use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, LocalId, Place, PlaceKind, Scalar, Storage, Type, TypeId,
    TypeKind, UnaryOp, walk,
};

impl Analysis<'_> {
    pub fn value(&self, value: &Expr) -> Value {
        let types = self.calls.types;
        if types[value.ty].size == 0 {
            return Value::default();
        }
        let leaf = match &value.kind {
            ExprKind::Constant(bits) => Leaf {
                truth: [*bits == 0, *bits != 0].map(|is_so| ThreadSet::from(is_so) * ALL_THREADS),
                accumulator: Accumulator::constant(types[value.ty].scalar(), *bits),
                ..Leaf::of(0)
            },
            ExprKind::Builtin(builtin) => Leaf::of(match *builtin {
                Builtin::ThreadIndex(_) | Builtin::BlockSize(_) => POSITION,
                Builtin::BlockIndex(axis) => BLOCK | when(axis > 0, ROW),
                Builtin::GridSize(axis) => GRID | when(axis > 0, ROWS),
                Builtin::RunIndex | Builtin::DynamicSharedBytes => 0,
            }),
            // A large constant lies in a table, and may initialise an array of accumulators.
            ExprKind::Load(
                Place {
                    kind: PlaceKind::Global(global),
                    ..
                },
                _,
            ) if let Storage::Constant(table) = &self.calls.module[*global].storage => {
                let mut copy = Leaf::pointing_to(roots::OUTSIDE, 0);
                copy.accumulator = Accumulator::default();
                walk::within(table, &mut |part| {
                    if let ExprKind::Constant(bits) = part.kind {
                        copy.accumulator = copy
                            .accumulator
                            .join(Accumulator::constant(types[part.ty].scalar(), bits));
                    }
                });
                copy
            }
            ExprKind::Load(place, _) => return self.read(&self.address(place)),
            ExprKind::Tag(place, _) => {
                Leaf::of(self.read(&self.address(place)).get(&[TAG]).whole().taint)
            }
            ExprKind::AddressOf(place) => {
                let mut address = self.address(place);
                // Pointer arithmetic may take it to another element.
                if let PlaceKind::Element(array, _) = &place.kind {
                    address.targets = self.address(array).inexact().targets;
                }
                address
            }
            ExprKind::Offset(pointer, count) => {
                let mut pointer = self.value(pointer).whole().inexact();
                pointer.taint |= self.taint_of([&**count]);
                pointer
            }
            ExprKind::Cast(inner) => match types[value.ty].kind {
                TypeKind::Pointer(_) if inner.ty == value.ty => return self.value(inner),
                TypeKind::Pointer(_) => self.value(inner).whole().inexact(),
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
                // After the loop, negation distributes over a sum.
                if self.shares == 0 && inner.accumulator.operators != PRODUCT {
                    result.accumulator = inner.accumulator;
                }
                result
            }
            ExprKind::MustNotOverflow(inner, _) => {
                let Leaf {
                    taint, accumulator, ..
                } = self.value(inner).whole();
                Leaf {
                    accumulator,
                    ..Leaf::of(taint)
                }
            }
            ExprKind::Reinterpret(inner) => self.any_function(&[&self.value(inner).whole()]),
            ExprKind::Math(function, operands) => {
                let operands = Vec::from_iter(operands.iter().map(|one| self.value(one).whole()));
                self.math(*function, &Vec::from_iter(&operands), self.scalar(value.ty))
            }
            ExprKind::Repeat(element) => {
                let mut all = self.value(element).whole().inexact();
                if !matches!(
                    types[element.ty].kind,
                    TypeKind::Scalar(_) | TypeKind::Array(..)
                ) {
                    all.accumulator = all.accumulator.under(UNTRACED);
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

    /// The taint of a result that is computed from all the operands.
    pub fn taint_of<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Taint {
        let taint = operands
            .into_iter()
            .map(|one| self.value(one).whole().taint);
        computed(taint.fold(0, |all, one| all | one))
    }

    /// A pointer counts as its address.
    fn scalar(&self, ty: TypeId) -> Scalar {
        self.calls.types[ty].scalar().unwrap_or(Scalar::U64)
    }

    fn cast(&self, value: &Expr, to: TypeId) -> Leaf {
        let (from, to) = (&self.calls.types[value.ty], &self.calls.types[to]);
        let is_float = |ty: &Type| ty.scalar().is_some_and(Scalar::is_float);
        let value = self.value(value).whole();
        let (mut taint, mut accumulator) = (value.taint, value.accumulator);
        // Widening after the loop suggests that the type holds a thread's sum, but not a block's.
        let widens = self.shares == 0 && !is_float(from) && (to.size > from.size || is_float(to));
        if widens {
            taint &= !ACCUMULATED;
        }
        let may_have_wrapped = widens && from.size < 4;
        if (may_have_wrapped || is_float(from) && !is_float(to)) && !accumulator.is_zero_or_one() {
            accumulator = self.any_function(&[&value]).accumulator;
        }
        // In a narrower type, a non-zero index could become 0.
        if to.size < 4 {
            taint = computed(taint);
        }
        Leaf {
            taint,
            accumulator,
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
            (_, Equal | LessEqual, Constant(0)) | (_, Less, Constant(1)) => (first.taint, true),
            (_, NotEqual | Greater, Constant(0)) | (_, GreaterEqual, Constant(1)) => {
                (first.taint, false)
            }
            (Constant(0), Equal | NotEqual | Less, _) => (second.taint, operator == Equal),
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
            result.taint = computed(index & !(THREAD_INDEX | BLOCK_INDEX))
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

    /// Refines a `bool` variable by the branch that was taken on it.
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

    /// A local's path. Locals are grouped by 16, so that copy-on-write copies only a few of them.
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
                    let mut address = self.address(array).inexact();
                    address.taint |= self.taint_of([&**index]);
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
                roots::SHARED => Leaf::of(across_block(found().whole().taint)).into(),
                _ if target.is_inexact => found().whole().inexact().into(),
                _ => found(),
            }
        });
        let joined = values.reduce(|mut all: Value, one| {
            all.join(&one);
            all
        });
        let mut value = joined.unwrap_or_default();
        let taint = address.taint & !NO_INDEX;
        if taint != 0 {
            value.change(&|leaf| leaf.taint |= taint);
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

    /// Writes through a pointer. Unless that goes to a local, it is an effect of this `kind`.
    pub fn write(&mut self, address: &Leaf, mut value: Value, kind: Kind) {
        let (taint, place) = (value.whole().taint, address.taint & !NO_INDEX);
        value.change(&|leaf| leaf.taint |= place);
        for target in &address.targets {
            match target.path[0] {
                roots::ITEM if kind == Kind::Write => {
                    self.note_at(Kind::WriteItem, taint, place, true)
                }
                roots::OUTSIDE | roots::ITEM => self.note_at(kind, taint, place, true),
                roots::SHARED => {
                    self.note_at(kind, taint, place, false);
                    let taint = across_block(taint | place | self.control_since(0));
                    let taint = taint | when(self.is_in_rounds(), ROUND);
                    let cell = self.state.memory.get_mut(&target.path);
                    cell.change(&|leaf| leaf.taint |= taint);
                }
                _ => {
                    // An array that is filled at a loop-carried index is sized for one thread's
                    // share.
                    if target.is_inexact && place & CARRIED != 0 && self.shares != 0 {
                        self.note(Kind::OfOneThread, 0);
                    }
                    self.write_variable(target, value.clone(), address.targets.len() > 1);
                }
            }
        }
    }

    fn write_variable(&mut self, target: &Target, mut value: Value, is_weak: bool) {
        let (control, active) = (
            self.control_since(target.path[0] as usize),
            self.state.active,
        );
        let iteration = if target.is_progress {
            0
        } else {
            self.iteration
        };
        let control = control | when(iteration > 0 && (is_weak || target.is_inexact), SCRATCH);
        value.change(&|leaf| {
            leaf.taint |= control;
            leaf.taint |= when(iteration > 0 && is_partial(leaf), ACCUMULATED);
            if (iteration > 0 || leaf.taint & ITERATION != 0) && !is_partial(leaf) {
                leaf.accumulator = leaf.accumulator.assigned_in_iteration();
            }
            leaf.truth = leaf.truth.map(|threads| threads & active);
            leaf.iteration = iteration;
        });
        let cell = self.state.memory.get_mut(&target.path);
        if target.is_inexact {
            let whole = value.whole().inexact();
            cell.change(&|leaf| leaf.join(&whole));
        } else if is_weak {
            cell.join(&value);
        } else {
            *cell = value;
        }
    }
}

fn within(mut address: Leaf, step: u32) -> Leaf {
    let exact = address.targets.iter_mut().filter(|one| !one.is_inexact);
    exact.for_each(|target| target.path.push(step));
    address
}
