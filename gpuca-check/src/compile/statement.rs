//! Statements and calls.

use super::{Call, Compiler, NOTHING, Target, Value, place::Resolved};
use crate::{
    frame::Slot,
    op::{MessageSink, OpKind, Rendezvous, Rounded},
};
use gpuca_ir::{
    BinaryOp, Expr, ExprKind, FunctionId, LocalId, Location, LocationId, Origin, Place, PlaceKind,
    Scalar, Stmt, StmtKind, SyncOp, TypeId, TypeKind, UnaryOp, evaluate,
};
use std::collections::HashMap;

impl<'a> Compiler<'a> {
    /// Emits a function's body. Nothing else may read or write `result` meanwhile.
    pub(super) fn inline(
        &mut self,
        id: FunctionId,
        arguments: Vec<Value>,
        result: Slot,
        called_at: Option<LocationId>,
    ) -> Value {
        let (function, usage) = (&self.module[id], &self.usage[id.0 as usize]);
        let stack = self.stack;
        let (body, tail) = match function.body.split_last() {
            Some((last, body)) if usage.has_one_return() => match &last.kind {
                StmtKind::Return(value) => (body, Some(value)),
                _ => (&function.body[..], None),
            },
            _ => (&function.body[..], None),
        };

        let returned = tail.and_then(whole_local);
        let mut locals = Vec::with_capacity(function.locals.len());
        for (index, local) in function.locals.iter().enumerate() {
            let id = LocalId(index as u32);
            let argument = arguments.get(index).copied();
            locals.push(match argument {
                Some(value @ (Value::Constant(_) | Value::Fixed(_))) if usage.is_fixed(id) => value,
                _ => {
                    let slot = match returned == Some(id) {
                        true => result,
                        false => self.allocate(local.ty),
                    };
                    if let Some(argument) = argument {
                        self.copy(argument, slot, self.size(local.ty));
                    }
                    match usage.is_fixed(id) {
                        true => Value::Fixed(slot),
                        false => Value::Transient(slot),
                    }
                }
            });
        }

        let end = self.new_target();
        self.calls.push(Call {
            function,
            usage,
            called_at,
            locals,
            result,
            end,
            labels: HashMap::new(),
            lengths: HashMap::new(),
        });
        self.statements(body);
        let value = match tail.map(|tail| self.expr(tail, Some(result))) {
            Some(Value::Constant(bits)) => Value::Constant(bits),
            Some(Value::Fixed(slot)) if u64::from(slot) < stack => Value::Fixed(slot),
            Some(value) => {
                self.copy(value, result, self.size(function.result));
                Value::Transient(result)
            }
            None => Value::Transient(result),
        };
        self.place_target(end);
        if called_at.is_none() {
            self.exit(function.location);
        }
        self.calls.pop();
        self.stack = stack;
        if function.origin == Origin::Math
            && self.perturbs()
            && !matches!(value, Value::Constant(_))
        {
            self.copy(value, result, self.size(function.result));
            self.perturb_result(function.result, result);
            return Value::Transient(result);
        }
        value
    }

    /// `sin_cos` gives a pair.
    fn perturb_result(&mut self, ty: TypeId, slot: Slot) {
        match &self.module[ty].kind {
            &TypeKind::Scalar(scalar) if scalar.is_float() => {
                let kind = OpKind::Perturbed(Rounded::Function, scalar);
                self.emit(kind, slot, &[Value::Transient(slot)]);
            }
            TypeKind::Struct(fields) => {
                for field in fields {
                    self.perturb_result(field.ty, slot + field.offset as Slot);
                }
            }
            _ => {}
        }
    }

    fn exit(&mut self, location: LocationId) {
        let site = self.site(location);
        self.emit(OpKind::Exit(site), 0, &[]);
    }

    fn statements(&mut self, statements: &'a [Stmt]) {
        for statement in statements {
            let stack = self.stack;
            self.statement(statement);
            self.stack = stack;
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        let location = statement.location;
        match &statement.kind {
            StmtKind::Assign(place, value) => self.assign(place, value, location),
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                let stack = self.stack;
                let arguments = arguments.iter().map(|value| self.argument(value)).collect();
                let slot = match self.call().usage.is_fixed(*result) {
                    true => self.own_slot(*result),
                    false => self.allocate(self.module[*function].result),
                };
                let value = match self.inline(*function, arguments, slot, Some(location)) {
                    // An argument's temporary ends with this statement.
                    Value::Fixed(slot) if u64::from(slot) >= stack => Value::Transient(slot),
                    value => value,
                };
                self.define(*result, value);
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => self.sync(*result, *operation, operands, location),
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let [on_true, on_false, end] = [(); 3].map(|()| self.new_target());
                match self.branch(condition, on_true, on_false) {
                    Some(true) => self.statements(then),
                    Some(false) => self.statements(otherwise),
                    None => {
                        self.place_target(on_true);
                        self.statements(then);
                        self.emit(OpKind::Jump(end), 0, &[]);
                        self.place_target(on_false);
                        self.statements(otherwise);
                        self.place_target(end);
                    }
                }
            }
            StmtKind::Loop {
                label, body, step, ..
            } => {
                let [top, next, end] = [(); 3].map(|()| self.new_target());
                self.call().labels.insert(*label, (end, next));
                self.place_target(top);
                self.statements(body);
                self.place_target(next);
                self.statements(step);
                let site = self.site(location);
                self.emit(OpKind::BackEdge(top, site), 0, &[]);
                self.place_target(end);
            }
            StmtKind::Block { label, body } => {
                let end = self.new_target();
                self.call().labels.insert(*label, (end, end));
                self.statements(body);
                self.place_target(end);
            }
            StmtKind::Break(label) => {
                let (end, _) = self.call().labels[label];
                self.emit(OpKind::Jump(end), 0, &[]);
            }
            StmtKind::Continue(label) => {
                let (_, next) = self.call().labels[label];
                self.emit(OpKind::Jump(next), 0, &[]);
            }
            StmtKind::Return(_) if self.calls.len() == 1 => self.exit(location),
            StmtKind::Return(value) => {
                let Call { result, end, .. } = *self.call();
                self.expr_into(value, result);
                self.emit(OpKind::Jump(end), 0, &[]);
            }
            StmtKind::Check {
                condition,
                report,
                trusted,
            } => {
                let [passed, failed] = [(); 2].map(|()| self.new_target());
                if self.branch(condition, passed, failed) != Some(true) {
                    self.place_target(failed);
                    let sink = match trusted {
                        true => MessageSink::Precondition,
                        false => MessageSink::Panic,
                    };
                    self.emit_message(sink, report, location);
                    self.place_target(passed);
                }
            }
            StmtKind::Print { report, stderr } => {
                let sink = match stderr {
                    true => MessageSink::Stderr,
                    false => MessageSink::Stdout,
                };
                self.emit_message(sink, report, location);
            }
        }
    }

    /// A temporary outlives the call that it is made for, so the parameter needs no copy of it.
    fn argument(&mut self, expr: &'a Expr) -> Value {
        let stack = self.stack;
        match self.expr(expr, None) {
            Value::Transient(slot) if u64::from(slot) >= stack => Value::Fixed(slot),
            value => value,
        }
    }

    fn assign(&mut self, place: &'a Place, expr: &'a Expr, location: LocationId) {
        if let PlaceKind::Local(local) = place.kind
            && self.call().usage.is_fixed(local)
        {
            let is_temporary = self.call().function.locals[local.0 as usize]
                .name
                .is_empty();
            if let Some(slice) = self.length_of(expr).filter(|_| is_temporary) {
                self.call().lengths.insert(local, slice);
            }
            let slot = self.own_slot(local);
            let value = self.expr(expr, Some(slot));
            return self.define(local, value);
        }
        match self.place(place) {
            Resolved::Frame { value, .. } => {
                let slot = self.slot(value);
                // Only an aggregate is written before all of it has been read.
                let in_parts = matches!(expr.kind, ExprKind::Aggregate { .. });
                let into = (!in_parts || self.reads_only_fixed(expr)).then_some(slot);
                let value = self.expr(expr, into);
                self.copy(value, slot, self.size(place.ty));
            }
            Resolved::Memory {
                pointer,
                displacement,
            } => {
                let value = self.expr(expr, None);
                if let Some(access) = self.access(place.ty, displacement, location) {
                    self.emit(OpKind::Store(access), 0, &[pointer, value]);
                }
            }
        }
    }

    fn reads_only_fixed(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Aggregate { parts, .. } => {
                parts.iter().all(|part| self.reads_only_fixed(part))
            }
            _ => whole_local(expr).is_some_and(|local| self.call().usage.is_fixed(local)),
        }
    }

    /// The slot of a local that is about to be defined.
    fn own_slot(&mut self, local: LocalId) -> Slot {
        let value = self.call().locals[local.0 as usize];
        self.slot(value)
    }

    fn define(&mut self, local: LocalId, value: Value) {
        let call = self.call();
        if call.usage.is_fixed(local) && !matches!(value, Value::Transient(_)) {
            call.locals[local.0 as usize] = value;
        } else {
            let ty = call.function.locals[local.0 as usize].ty;
            let slot = self.own_slot(local);
            self.copy(value, slot, self.size(ty));
        }
    }

    /// Gives the condition's value, and emits no jump, if it is a constant.
    fn branch(&mut self, condition: &'a Expr, then: Target, otherwise: Target) -> Option<bool> {
        let stack = self.stack;
        let (comparison, scalar, operands) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, opposite) => {
                return self.branch(opposite, otherwise, then).map(|holds| !holds);
            }
            &ExprKind::Binary(comparison, ref left, ref right)
                if evaluate::is_comparison(comparison) =>
            {
                let operands = [self.expr(left, None), self.expr(right, None)];
                (comparison, self.scalar(left.ty), operands)
            }
            _ => (
                BinaryOp::NotEqual,
                Scalar::Bool,
                [self.expr(condition, None), NOTHING],
            ),
        };
        self.stack = stack;
        if let [Value::Constant(_), Value::Constant(_)] = operands {
            let holds = self.compute(OpKind::Binary(comparison, scalar), &operands, None);
            return Some(holds == Value::Constant(1));
        }
        let branch = OpKind::Branch {
            comparison,
            scalar,
            then,
            otherwise,
        };
        self.emit(branch, 0, &operands);
        None
    }

    fn sync(
        &mut self,
        result: LocalId,
        operation: SyncOp,
        operands: &'a [Expr],
        location: LocationId,
    ) {
        let site = self.site(location);
        let info = operation.info();
        let kind = match operation {
            SyncOp::Pause => OpKind::Pause(site),
            // After a fault, the interpreter stops each thread at its next barrier or wait anyway.
            SyncOp::ExitIfFaulted | SyncOp::KeepLoop | SyncOp::Prefetch => return,
            SyncOp::Atomic(operator, ordering) => {
                let TypeKind::Pointer(pointee) = self.module[operands[0].ty].kind else {
                    unreachable!("an atomic takes a pointer");
                };
                OpKind::Atomic {
                    operator,
                    ordering,
                    scalar: self.scalar(pointee),
                    access: self
                        .access(pointee, 0, location)
                        .expect("a scalar has a size"),
                }
            }
            // The collectives. `complete_rendezvous` gives each its meaning.
            _ => {
                let barrier =
                    (info.result == gpuca_ir::Operand::Unit).then(|| self.barrier_line(location));
                OpKind::Rendezvous(Rendezvous { operation, barrier }, site)
            }
        };
        let operands: Vec<_> = operands.iter().map(|expr| self.expr(expr, None)).collect();
        let output = self.own_slot(result);
        self.emit(kind, output, &operands);
    }

    /// The source line of a barrier: the first outside wrappers, which are functions that do
    /// nothing else.
    fn barrier_line(&self, mut location: LocationId) -> Location {
        for call in self.calls.iter().rev() {
            let mut effects = call.function.body.iter().filter(|statement| {
                !matches!(statement.kind, StmtKind::Assign(..) | StmtKind::Return(_))
            });
            let is_wrapper = effects.next().is_some_and(|only| {
                matches!(only.kind, StmtKind::Call { .. } | StmtKind::Sync { .. })
            }) && effects.next().is_none();
            match call.called_at {
                Some(caller) if is_wrapper => location = caller,
                _ => break,
            }
        }
        self.module[location]
    }
}

/// The local that an expression reads, if that is all it does.
pub(super) fn whole_local(expr: &Expr) -> Option<LocalId> {
    match expr.kind {
        ExprKind::Load(
            Place {
                kind: PlaceKind::Local(local),
                ..
            },
            _,
        ) => Some(local),
        _ => None,
    }
}
