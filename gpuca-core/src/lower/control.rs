//! Statements, branches, loops and jumps.

use super::{
    Flow, Stop, builder::Builder, flatten::CUT_DEPTH, internal, places::Target, types::Flavor,
};
use crate::describe::{RangeKind, variants};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};

/// A jump target whose value comes from several branches: an `if`, a `match`, a loop or a block.
pub struct Jump {
    /// The outline's label, if the author can name it.
    name: Option<&'static str>,
    label: Label,
    /// The first value decides it, unless the context does.
    ty: Option<TypeId>,
    result: Option<Place>,
    /// Its only value so far, if that is constant. rustc promotes such a construct.
    constant: Option<Expr>,
}

fn has_pattern(condition: &Node) -> bool {
    condition.head == Head::Is
        || (condition.head == Head::And && condition.children.iter().any(has_pattern))
}

impl Builder<'_> {
    pub fn control(&mut self, node: &Node, hint: Option<TypeId>) -> Flow<Expr> {
        let start = self.statements.len();
        match self.control_form(node, hint) {
            Err(Stop::Unsized { jump, slice })
                if jump == self.jumps.len() && hint != Some(slice) =>
            {
                self.statements.truncate(start);
                self.control_form(node, Some(slice))
            }
            result => result,
        }
    }

    fn control_form(&mut self, node: &Node, hint: Option<TypeId>) -> Flow<Expr> {
        match node.parts() {
            (Head::Block, [statements @ .., value]) => {
                for statement in statements {
                    let value = self.value(statement)?;
                    self.discard(value);
                }
                self.hinted(value, hint)
            }
            (Head::Let, [ty, value, otherwise, pattern]) => self
                .let_statement(ty, value, otherwise, pattern)
                .map(|()| self.unit()),
            (Head::Declare, bindings) => {
                for binding in bindings {
                    let place = self.ty(&binding.children[0]).map(|ty| self.temporary(ty))?;
                    self.name(binding.text, place);
                }
                Ok(self.unit())
            }
            (Head::If, [condition, then, otherwise]) => {
                self.if_else(condition, then, otherwise, hint)
            }
            (Head::Match, [value, arms @ ..]) => self.match_arms(value, arms, hint),
            (Head::Labelled, [name, body]) => self.joined(Some(name), hint, |this, label| {
                this.labelled_as(label, |this| this.yield_value(label, body))
            }),
            (Head::Loop, [name, body]) => self.repeat(
                name,
                false,
                hint,
                |this, _| this.value(body).map(drop),
                |_| (),
            ),
            (Head::While, [name, condition, body]) => self.repeat(
                name,
                false,
                None,
                |this, label| {
                    this.condition(condition, label)?;
                    this.value(body).map(drop)
                },
                |_| (),
            ),
            (Head::For, [slot, iterable, name, pattern, body]) => {
                self.for_loop(slot, iterable, name, pattern, body)
            }
            (Head::Break, [name, value]) => {
                let label = self.named_label(name)?;
                self.yield_value(label, value)?;
                self.leave(label)
            }
            (Head::Continue, [name]) => {
                let label = self.named_label(name)?;
                self.emit(StmtKind::Continue(label));
                Err(Stop::Diverged)
            }
            (Head::Return, [value]) => {
                let value = self.coerced_to(value, self.result)?;
                self.emit(StmtKind::Return(value));
                Err(Stop::Diverged)
            }
            (Head::Try, [slot, value]) => self.question_mark(slot, value),
            (head, _) => Err(internal(format_args!("the node `{head:?}`"))),
        }
    }

    /// An unused value still reads memory and may overflow, which the checker wants to see.
    fn discard(&mut self, value: Expr) {
        if self.lowering.types[value.ty].size > 0 && !matches!(value.kind, ExprKind::Constant(_)) {
            self.spill(value);
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn named_label(&self, name: &Node) -> Flow<Label> {
        let jump = self.jumps.iter().rfind(|jump| jump.name == Some(name.text));
        jump.map(|jump| jump.label)
            .ok_or_else(|| internal("a jump without a target"))
    }

    pub fn leave<T>(&mut self, label: Label) -> Flow<T> {
        self.used_labels.insert(label);
        self.emit(StmtKind::Break(label));
        Err(Stop::Diverged)
    }

    pub fn leave_unless(&mut self, condition: Expr, label: Label) -> Flow<()> {
        let fails = self.not(condition);
        self.when(fails, |this| this.leave(label))
    }

    /// A block that `lower` may leave early by the label that it is given.
    pub fn labelled(&mut self, lower: impl FnOnce(&mut Self, Label) -> Flow<()>) -> Flow<()> {
        let label = self.new_label();
        self.labelled_as(label, |this| lower(this, label))
    }

    fn labelled_as(&mut self, label: Label, lower: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (body, end) = self.nested(lower)?;
        if self.used_labels.contains(&label) {
            self.emit(StmtKind::Block { label, body });
            return Ok(());
        }
        self.statements.extend(body);
        end.ok_or(Stop::Diverged)
    }

    /// Joins the values that `lower` yields to the label that it is given.
    fn joined(
        &mut self,
        name: Option<&Node>,
        hint: Option<TypeId>,
        lower: impl FnOnce(&mut Self, Label) -> Flow<()>,
    ) -> Flow<Expr> {
        let label = self.new_label();
        self.jumps.push(Jump {
            name: name.map(|name| name.text),
            label,
            ty: hint,
            result: None,
            constant: None,
        });
        let flow = lower(self, label);
        let jump = self.jumps.pop().expect("it was pushed above");
        flow?;
        Ok(match (jump.constant, jump.result) {
            (Some(constant), _) => constant,
            (None, Some(result)) => self.load(result),
            (None, None) => self.unit(),
        })
    }

    fn yield_value(&mut self, label: Label, node: &Node) -> Flow<()> {
        let position = self
            .jumps
            .iter()
            .rposition(|jump| jump.label == label)
            .ok_or_else(|| internal("a value without a target"))?;
        let value = self.hinted(node, self.jumps[position].ty)?;
        let ty = *self.jumps[position].ty.get_or_insert(value.ty);
        let types = &self.lowering.types;
        if let (Flavor::Slice(_), Some(_)) = (types.flavor(value.ty), types.pointee(ty)) {
            return Err(Stop::Unsized {
                jump: position,
                slice: value.ty,
            });
        }
        let value = self.at(node, |this| this.coerce(value, ty))?;
        let is_first = self.jumps[position].result.is_none();
        self.jumps[position].constant = self
            .constant_tree(&value)
            .filter(|_| is_first)
            .map(|_| value.clone());
        let result = self.jumps[position]
            .result
            .take()
            .unwrap_or_else(|| self.temporary(ty));
        self.jumps[position].result = Some(result.clone());
        self.assign(result, value);
        Ok(())
    }

    /// Breaks out of `failure` unless the condition holds, and binds its patterns.
    pub fn condition(&mut self, node: &Node, failure: Label) -> Flow<()> {
        self.at(node, |this| match node.parts() {
            (Head::And, [left, right]) if has_pattern(node) => {
                this.condition(left, failure)?;
                this.condition(right, failure)
            }
            (Head::Is, [value, pattern]) => {
                let subject = this.subject(value)?;
                this.test(pattern, subject, Some(failure))
            }
            _ => {
                let condition = this.value(node)?;
                this.leave_unless(condition, failure)
            }
        })
    }

    fn if_else(
        &mut self,
        condition: &Node,
        then: &Node,
        otherwise: &Node,
        hint: Option<TypeId>,
    ) -> Flow<Expr> {
        let (mut arms, mut last) = (vec![(condition, then)], otherwise);
        while let (Head::If, [condition, then, rest]) = last.parts() {
            arms.push((condition, then));
            last = rest;
        }
        // A long chain shares one result, as a `match` does, so that it can be made flat.
        if arms.len() <= CUT_DEPTH {
            arms.truncate(1);
            last = otherwise;
        }
        if has_pattern(condition) || arms.len() > 1 {
            return self.joined(None, hint, |this, end| {
                this.labelled_as(end, |this| {
                    for (condition, then) in arms {
                        this.labelled(|this, failure| {
                            this.condition(condition, failure)?;
                            this.yield_value(end, then)?;
                            this.leave(end)
                        })?;
                    }
                    this.yield_value(end, last)
                })
            });
        }
        let condition = self.value(condition)?;
        if let ExprKind::Constant(holds) = condition.kind {
            return self.hinted(if holds == 1 { then } else { otherwise }, hint);
        }
        self.joined(None, hint, |this, end| {
            let (then, then_end) = this.nested(|this| this.yield_value(end, then))?;
            let (otherwise, otherwise_end) =
                this.nested(|this| this.yield_value(end, otherwise))?;
            this.emit(StmtKind::If {
                condition,
                then,
                otherwise,
            });
            then_end.or(otherwise_end).ok_or(Stop::Diverged)
        })
    }

    fn match_arms(&mut self, value: &Node, arms: &[Node], hint: Option<TypeId>) -> Flow<Expr> {
        let subject = self.subject(value)?;
        self.joined(None, hint, |this, end| {
            this.labelled_as(end, |this| {
                for (position, arm) in arms.iter().enumerate() {
                    let [pattern, guard, body] = &arm.children[..] else {
                        return Err(internal("a malformed arm"));
                    };
                    this.at(arm, |this| {
                        this.labelled(|this, next| {
                            // The arms are exhaustive, so what gets to the last one matches it.
                            let failure =
                                (position + 1 < arms.len() || !guard.is_absent()).then_some(next);
                            match guard.present() {
                                Some(guard) => this.guarded_test(pattern, &subject, guard, next)?,
                                None => this.test(pattern, subject.clone(), failure)?,
                            }
                            this.yield_value(end, body)?;
                            this.leave(end)
                        })
                    })?;
                }
                Err(Stop::Diverged)
            })
        })
    }

    fn let_statement(
        &mut self,
        ty: &Node,
        value: &Node,
        otherwise: &Node,
        pattern: &Node,
    ) -> Flow<()> {
        let ty = ty
            .present()
            .map(|ty| self.outline.type_ref(ty))
            .transpose()?;
        let is_plain = matches!(pattern.parts(), (Head::Bind, [_])) && otherwise.is_absent();
        let subject = match ty {
            None if is_plain => {
                return self
                    .value(value)
                    .and_then(|value| self.bind(pattern, value));
            }
            None => self.subject(value)?,
            Some(ty) if is_plain => {
                return self
                    .coerced_to(value, ty)
                    .and_then(|value| self.bind(pattern, value));
            }
            // A place that needs no coercion stays a place, which the pattern may borrow from.
            Some(ty) => match self.inspected(value, |this| this.coerced_to(value, ty))? {
                Expr {
                    kind: ExprKind::Load(place, _),
                    ..
                } if value.is_place() => Target::Sized(self.pin_whole(place)),
                constant if value.head == Head::Shared => Target::Sized(self.promote(constant)),
                value => Target::Sized(self.spill(value)),
            },
        };
        let Some(otherwise) = otherwise.present() else {
            return self.bind_target(pattern, subject);
        };
        self.labelled(|this, matched| {
            this.labelled(|this, failure| {
                this.test(pattern, subject, Some(failure))?;
                this.leave(matched)
            })?;
            this.value(otherwise)?;
            Err(Stop::Diverged)
        })
    }

    fn repeat(
        &mut self,
        name: &Node,
        is_for: bool,
        hint: Option<TypeId>,
        body: impl FnOnce(&mut Self, Label) -> Flow<()>,
        step: impl FnOnce(&mut Self),
    ) -> Flow<Expr> {
        let unroll = self.unroll.take();
        self.joined(Some(name), hint, |this, label| {
            let (body, _) = this.nested(|this| body(this, label))?;
            let (step, _) = this.nested(|this| {
                step(this);
                Ok(())
            })?;
            this.emit(StmtKind::Loop {
                label,
                body,
                step,
                unroll,
                ends: is_for,
            });
            if this.used_labels.contains(&label) {
                Ok(())
            } else {
                Err(Stop::Diverged)
            }
        })
    }

    fn for_loop(
        &mut self,
        slot: &Node,
        iterable: &Node,
        name: &Node,
        pattern: &Node,
        body: &Node,
    ) -> Flow<Expr> {
        let unroll = self.unroll.take();
        let iterable = self.value(iterable)?;
        self.unroll = unroll;
        if let Flavor::Range(RangeKind::HalfOpen) = self.lowering.types.flavor(iterable.ty) {
            let range = if let ExprKind::Aggregate { .. } = iterable.kind {
                iterable
            } else {
                self.reusable(iterable)
            };
            let ends = (self.part(range.clone(), 0), self.part(range, 1));
            return self.counted_loop(ends, None, name, pattern, body);
        }
        // An array's iterator has the array and the counter in one struct, which would keep both
        // out of registers.
        if let TypeKind::Array(element, length) = *self.kind(iterable.ty) {
            let array = self.copy(iterable);
            let ends = [0, length].map(|end| self.constant(Scalar::U64, end));
            return self.counted_loop(ends.into(), Some((array, element)), name, pattern, body);
        }
        let [into_iter, next] = self.outline.callees(slot) else {
            return Err(internal("a loop without an iterator"));
        };
        let iterator = self.call_values(*into_iter, vec![iterable])?;
        let iterator = self.spill(iterator);
        self.repeat(
            name,
            true,
            None,
            |this, label| {
                let iterator = this.address(iterator);
                let item = this.call_values(*next, vec![iterator])?;
                let item = this.spill(item);
                let is_some = this.is_variant(item.clone(), variants::SOME)?;
                this.leave_unless(is_some, label)?;
                let item = this.field(item, variants::SOME, 0);
                this.bind_target(pattern, Target::Sized(item))?;
                this.value(body).map(drop)
            },
            |_| (),
        )
    }

    /// A `for` over a range or an array as a plain counted loop, which compilers optimise best. Its
    /// items are the counter's values, or the array's elements at those indices.
    fn counted_loop(
        &mut self,
        (start, mut end): (Expr, Expr),
        array: Option<(Place, TypeId)>,
        name: &Node,
        pattern: &Node,
        body: &Node,
    ) -> Flow<Expr> {
        let counter = self.copy(start);
        if !matches!(end.kind, ExprKind::Constant(_)) {
            let copy = self.copy(end);
            end = self.load(copy);
        }
        let (current, one) = (
            self.load(counter.clone()),
            Expr {
                kind: ExprKind::Constant(1),
                ty: counter.ty,
            },
        );
        let next = self.binary(BinaryOp::Add, current.clone(), one);
        self.repeat(
            name,
            true,
            None,
            |this, label| {
                let goes_on = this.binary(BinaryOp::Less, current.clone(), end);
                this.leave_unless(goes_on, label)?;
                let item = match array {
                    Some((array, ty)) => {
                        let kind = PlaceKind::Element(array.into(), current.into());
                        this.load(Place { kind, ty })
                    }
                    None => current,
                };
                let item = this.copy(item);
                this.bind_temporary(pattern, item)?;
                this.value(body).map(drop)
            },
            |this| this.assign(counter, next),
        )
    }

    /// The slot converts the error of a `Result`, and is empty for an `Option`.
    fn question_mark(&mut self, slot: &Node, value: &Node) -> Flow<Expr> {
        let value = self.value(value)?;
        let value = self.spill(value);
        let conversion = self.outline.callees(slot).first();
        let (success, failure) = match conversion {
            Some(_) => (variants::OK, variants::ERR),
            None => (variants::SOME, variants::NONE),
        };
        let failed = self.is_variant(value.clone(), failure)?;
        self.when(failed, |this| {
            let error = conversion.map(|conversion| {
                let error = this.field(value.clone(), failure, 0);
                let error = this.load(error);
                this.call_values(*conversion, vec![error])
            });
            let parts = error.into_iter().collect::<Flow<_>>()?;
            let ty = this.lowering.types.described(this.result)?;
            this.emit(StmtKind::Return(Expr {
                kind: ExprKind::Aggregate {
                    variant: failure,
                    parts,
                },
                ty,
            }));
            Err(Stop::Diverged)
        })?;
        let payload = self.field(value, success, 0);
        Ok(self.load(payload))
    }
}
