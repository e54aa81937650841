//! Values: the dispatch on a node's head, and the constructors.

use super::{Flow, Stop, builder::Builder, internal};
use crate::describe::{Fact, Shape, TypeRef};
use gpuca_ir::*;
use gpuca_outline::{Head, Node, Operator, keyword};
use std::{collections::HashMap, mem::take, ptr::from_ref};

impl Builder<'_> {
    pub fn value(&mut self, node: &Node) -> Flow<Expr> {
        self.hinted(node, None)
    }

    /// The value at a coercion site.
    pub fn coerced(&mut self, node: &Node, ty: TypeId) -> Flow<Expr> {
        let value = self.hinted(node, Some(ty))?;
        self.at(node, |this| this.coerce(value, ty))
    }

    /// The same for a type that may contain a closure which only this value defines.
    pub fn coerced_to(&mut self, node: &Node, ty: TypeRef) -> Flow<Expr> {
        let hint = self.lowering.types.try_described(ty);
        let value = self.hinted(node, hint)?;
        self.at(node, |this| {
            this.lowering
                .types
                .described(ty)
                .and_then(|ty| this.coerce(value, ty))
        })
    }

    /// `hint` is the type that the branches of an `if` or the like are coerced to.
    pub fn hinted(&mut self, node: &Node, hint: Option<TypeId>) -> Flow<Expr> {
        self.at(node, |this| {
            let value = this.dispatch(node, hint)?;
            this.confirm_branch_types(node, &value, hint)?;
            Ok(value)
        })
    }

    fn dispatch(&mut self, node: &Node, hint: Option<TypeId>) -> Flow<Expr> {
        match node.parts() {
            _ if node.is_place() => self.read(node),
            (Head::Unit, _) => Ok(self.unit()),
            (Head::Number, [text, ty]) => self.ty(ty).and_then(|ty| self.number(text.text, ty)),
            (head @ (Head::CastInteger | Head::CastFloat), [text, target]) => {
                self.cast_literal(head == Head::CastFloat, text, target)
            }
            (Head::Item, [slot]) => match self.outline.fact(slot) {
                Some(Fact::Constructor(..)) => self.constructor_item(slot),
                Some(Fact::Path(..)) => self.function_item(slot),
                fact => self.named_constant(fact),
            },
            (Head::Witnessed, [slot, written]) => self.const_block(slot, written),
            (Head::Construct, [ty, variant, fields @ ..]) => {
                let fields = fields.iter().map(|field| (field.text, &field.children[0]));
                self.construct(ty, variant, &fields.collect::<Vec<_>>())
            }
            (Head::Array, [ty, elements @ ..]) => {
                let (ty, element) = self.array_type(ty)?;
                let parts = self.in_order(elements, |this, node| this.coerced_to(node, element))?;
                let ty = self.lowering.types.described(ty)?;
                Ok(Expr {
                    kind: ExprKind::Aggregate { variant: 0, parts },
                    ty,
                })
            }
            (Head::Repeat, [ty, value]) => {
                let (ty, element) = self.array_type(ty)?;
                let kind = ExprKind::Repeat(self.coerced_to(value, element)?.into());
                Ok(Expr {
                    kind,
                    ty: self.lowering.types.described(ty)?,
                })
            }
            (head @ (Head::Borrow | Head::BorrowMut), [place]) => self
                .target(place, head == Head::BorrowMut)
                .map(|target| self.borrow(target)),
            (Head::Cast, [ty, value]) => self.cast_node(ty, value),
            (Head::Unary, [name, value, slot]) => self.unary_node(operator(name)?, value, slot),
            (Head::Binary, [name, left, right, slot]) => {
                self.binary_node(operator(name)?, left, right, slot)
            }
            (Head::Compare, [name, left, right, slot]) => {
                self.compare_node(operator(name)?, left, right, slot)
            }
            (Head::Update, [name, left, right, slot, are_numbers @ ..]) => {
                let is_generic = are_numbers.iter().any(|slot| !self.outline.says(slot));
                self.update(operator(name)?, (left, right), slot, is_generic)
            }
            (head @ (Head::And | Head::Or), [left, right]) => {
                self.short_circuit(head == Head::And, left, right)
            }
            (Head::Assign, [place, value]) => self.assignment(place, value),
            (Head::Unpack, [pattern, value]) => self.unpack(pattern, value),

            (Head::Call, [slot, arguments @ ..]) => self.call_node(slot, arguments, false),
            (Head::Method, [slot, arguments @ ..]) => self.call_node(slot, arguments, true),
            (Head::Invoke, [once, callee, arguments @ ..]) => {
                let by_value = once.children.chunks(3).find_map(|slots| {
                    let [is, refers, repeats] = [0, 1, 2].map(|n| self.outline.says(&slots[n]));
                    ((is || refers) && !repeats).then_some(!is)
                });
                self.invoke(callee, arguments, by_value)
            }
            (Head::Closure, _) => self.closure(node),
            (head @ (Head::Panic | Head::Print | Head::Eprint), [slot, values @ ..]) => {
                self.report(head, slot, values)
            }
            _ => self.control(node, hint),
        }
    }

    fn read(&mut self, node: &Node) -> Flow<Expr> {
        // The place's indices are read too.
        let outer = take(&mut self.lends_from_index);
        let place = self.place(node, false)?;
        if std::mem::replace(&mut self.lends_from_index, outer)
            && self.lowering.types.is_reference(place.ty)
        {
            return Err(Stop::Error(
                "an own `Index` needs its borrow written out here: `&*base[index]` or `&mut *base[index]`".into(),
            ));
        }
        // Rust promotes arithmetic on the parts of constants too, so they must fold.
        Ok(match self.table_part(&place) {
            Some(part) if matches!(part.kind, ExprKind::Constant(_)) => part.clone(),
            _ => self.take(place),
        })
    }

    fn array_type(&self, node: &Node) -> Flow<(TypeRef, TypeRef)> {
        let ty = self.outline.type_ref(node)?;
        match ty.0().shape {
            Shape::Array(element, _) => Ok((ty, element)),
            _ => Err(internal("an array of another type")),
        }
    }

    /// The number of the variant of that name. A struct is its own variant 0.
    fn variant_number(&self, ty: TypeId, name: &str) -> Flow<u32> {
        let variants = match self.kind(ty) {
            TypeKind::Enum { variants, .. } if variants.len() > 1 => variants,
            _ => return Ok(0),
        };
        let number = variants.iter().position(|variant| variant.name == name);
        number
            .map(|number| number as u32)
            .ok_or_else(|| self.unknown_variant(ty))
    }

    fn unknown_variant(&self, ty: TypeId) -> Stop {
        let ty = &self.lowering.types[ty].name;
        Stop::Error(format!(
            "a kernel cannot tell which variant of `{ty}` this is: write `Enum::Variant`"
        ))
    }

    /// The variant that a node names: by its own name, or by a slot.
    pub fn variant(&self, ty: TypeId, node: &Node) -> Flow<u32> {
        let (slot, name) = match node.parts() {
            (Head::Braced, [slot, name]) => (slot, name),
            (Head::Only, [name]) => {
                let only = self.lowering.types.inhabited_variant(ty);
                return only.map_or_else(|| self.variant_number(ty, name.text), Ok);
            }
            _ => (node, node),
        };
        match (self.outline.fact(slot), self.kind(ty)) {
            (Some(Fact::Constructor(_, variant)), _) => variant().ok_or_else(|| {
                Stop::Error(
                    "a kernel took this function for a constructor: put `#[gpuca_fn]` on it, and pass it on as a closure, as in `|x| f(x)`".into(),
                )
            }),
            (Some(Fact::Braced(_, candidates)), TypeKind::Enum { .. }) => match candidates()[..] {
                [only] => Ok(only),
                ref untried => Some(self.variant_number(ty, name.text)?)
                    .filter(|named| untried.contains(named))
                    .ok_or_else(|| self.unknown_variant(ty)),
            },
            _ => self.variant_number(ty, name.text),
        }
    }

    /// The last of the fields may be `..`, with the base.
    pub fn construct(&mut self, ty: &Node, named: &Node, fields: &[(&str, &Node)]) -> Flow<Expr> {
        let (base, fields) = match fields.split_last() {
            Some(((keyword::REST, base), fields)) => (Some(*base), fields),
            _ => (None, fields),
        };

        // A closure's type is known only once it is lowered, and so is that of a struct with one.
        let described = self.outline.type_ref(ty)?;
        let closures = closure_fields(described);
        let ty = self.lowering.types.try_described(described);
        let variant = ty.map_or(Ok(0), |ty| self.variant(ty, named))?;
        let mut values = self.in_order(fields, |this, &(name, value)| {
            let Some(ty) = ty else {
                let known = field_type(described, name)
                    .and_then(|ty| this.lowering.types.try_described(ty));
                return match known.filter(|_| closures.iter().all(|field| field.0 != name)) {
                    Some(ty) => this.coerced(value, ty),
                    None => this.value(value),
                };
            };
            let number = this.field_number(ty, variant, name)?;
            this.coerced(
                value,
                this.lowering.types[ty].fields(variant)[number as usize].ty,
            )
        })?;
        for (field, value) in fields.iter().zip(&values) {
            self.note_bound(field.1);
            if let Some((_, closure)) = closures.iter().find(|(name, _)| *name == field.0) {
                self.lowering.types.bind_closure(*closure, value.ty);
            }
        }
        let ty = self.lowering.types.described(described)?;
        let variant = self.variant(ty, named)?;

        let position = self.statements.len();
        let base = base
            .map(|base| self.place(base, false).map(|place| self.pin_whole(place)))
            .transpose()?;
        if base.is_some() {
            values = values
                .into_iter()
                .map(|value| self.preserve(value, position))
                .collect();
        }
        let mut parts = Vec::new();
        for (number, field) in (0..).zip(self.lowering.types[ty].fields(variant).to_vec()) {
            parts.push(
                match (fields.iter().position(|given| given.0 == field.name), &base) {
                    (Some(given), _) => self.coerce(values[given].clone(), field.ty)?,
                    (None, Some(base)) => {
                        let place = self.field(base.clone(), variant, number);
                        self.take(place)
                    }
                    (None, None) => return Err(internal("a missing field")),
                },
            );
        }
        Ok(Expr {
            kind: ExprKind::Aggregate { variant, parts },
            ty,
        })
    }

    /// The value is evaluated before the place.
    fn assignment(&mut self, place: &Node, value: &Node) -> Flow<Expr> {
        // The place's type is the value's hint, so the place is lowered first and emitted last.
        let (prelude, target) = self.nested(|this| this.place(place, true))?;
        let value = match &target {
            Some(target) => self.coerced(value, target.ty)?,
            None => self.value(value)?,
        };
        let value = self.after(value, prelude);
        self.assign(target.ok_or(Stop::Diverged)?, value);
        Ok(self.unit())
    }

    /// Emits statements that run after `value` has been evaluated.
    pub fn after(&mut self, value: Expr, statements: Vec<Stmt>) -> Expr {
        let position = self.statements.len();
        self.statements.extend(statements);
        self.preserve(value, position)
    }

    /// Reads a scrutinee or a format argument, which does not move a place as a whole.
    pub fn inspected(
        &mut self,
        node: &Node,
        read: impl FnOnce(&mut Self) -> Flow<Expr>,
    ) -> Flow<Expr> {
        let before = self.moves.whole.len();
        let value = read(self)?;
        if node.is_place() {
            self.moves.whole.truncate(before);
        }
        Ok(value)
    }

    /// As rustc does: binds the parts that are assigned, and only then finds their places.
    fn unpack(&mut self, pattern: &Node, value: &Node) -> Flow<Expr> {
        let subject = self.subject(value)?;
        self.bind_target(pattern, subject)?;
        let mut nodes = HashMap::new();
        pattern.each(&mut |node| _ = nodes.insert(from_ref(node), node));
        for (node, part) in take(&mut self.unpacked) {
            let place = self.place(nodes[&node], true)?;
            let value = self.load(part);
            let value = self.coerce(value, place.ty)?;
            self.assign(place, value);
        }
        Ok(self.unit())
    }
}

fn operator(name: &Node) -> Flow<Operator> {
    name.operator()
        .ok_or_else(|| internal("an unknown operator"))
}

fn closure_fields(ty: TypeRef) -> Vec<(&'static str, TypeRef)> {
    let (Shape::Struct(fields, _) | Shape::Tuple(fields, _)) = ty.0().shape else {
        return Vec::new();
    };
    let closures = fields
        .into_iter()
        .filter(|field| matches!(field.1.0().shape, Shape::Closure));
    closures.map(|field| (field.0, field.1)).collect()
}

fn field_type(ty: TypeRef, name: &str) -> Option<TypeRef> {
    let (Shape::Struct(fields, _) | Shape::Tuple(fields, _)) = ty.0().shape else {
        return None;
    };
    (fields.into_iter()).find_map(|field| (field.0 == name).then_some(field.1))
}
