//! Places: variables, fields, indexing, and the dereferences and coercions that Rust inserts.

use super::{
    Flow, Stop,
    builder::Builder,
    internal,
    stability::{is_fixed, is_path},
    types::Flavor,
};
use crate::describe::{FieldShape, RangeKind, Shape, TypeRef};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};

/// A place, which may be a slice.
#[derive(Clone)]
pub enum Target {
    Sized(Place),
    /// What this reference to a slice refers to.
    Slice(Expr),
}

/// The start and the length of some elements. Both may be used more than once.
pub struct Elements {
    pub start: Expr,
    pub length: Expr,
}

impl Builder<'_> {
    pub fn place(&mut self, node: &Node, mutable: bool) -> Flow<Place> {
        match self.target(node, mutable)? {
            Target::Sized(place) => Ok(place),
            Target::Slice(_) => Err(internal("a slice by value")),
        }
    }

    /// A value that is no place gets a temporary, or a table if it is constant and not `mutable`.
    pub fn target(&mut self, node: &Node, mutable: bool) -> Flow<Target> {
        self.at(node, |this| match node.parts() {
            (Head::Atom, _) => {
                let name = node.text;
                let place = this
                    .variables
                    .get(name)
                    .ok_or_else(|| internal(format_args!("the unknown local `{name}`")))?;
                Ok(Target::Sized(place.clone()))
            }
            (head @ (Head::Mutable | Head::Shared), [place]) => {
                this.target(place, head == Head::Mutable)
            }
            (Head::Consumable, [place, is_copy, _]) => {
                let target = this.target(place, mutable)?;
                if let (Target::Sized(place), false) = (&target, this.outline.says(is_copy)) {
                    this.moves.owned.push(place.clone());
                }
                Ok(target)
            }
            (Head::Deref, [pointer, is_unsafe @ ..]) if pointer.is_place() => {
                let pointer = this.target(pointer, mutable)?;
                if let (Target::Sized(pointer), [_]) = (&pointer, is_unsafe) {
                    this.reborrows.raw_pointers.push(pointer.clone());
                }
                this.autoderef(&pointer).ok_or_else(own_deref)
            }
            (Head::Deref, [pointer, ..]) => {
                let pointer = this.value(pointer)?;
                let pointer = this.detach(pointer);
                this.dereference(pointer).ok_or_else(own_deref)
            }
            (Head::Field, [base, name]) => {
                let mut base = this.target(base, mutable)?;
                loop {
                    if let Target::Sized(place) = &base
                        && let TypeKind::Struct(_) = this.kind(place.ty)
                        && let Ok(number) = this.field_number(place.ty, 0, name.text)
                        && !this
                            .lowering
                            .types
                            .is_private(place.ty, name.text, this.outline.module)
                    {
                        return Ok(Target::Sized(this.field(place.clone(), 0, number)));
                    }
                    base = this.autoderef(&base).ok_or_else(own_deref)?;
                }
            }
            (Head::Index, [base, index, slot, is_built_in @ ..]) => {
                let is_call = is_built_in.iter().any(|slot| !this.outline.says(slot));
                this.index((base, index), slot, mutable, is_call)
            }
            _ => {
                let value = this.value(node)?;
                Ok(Target::Sized(if mutable {
                    this.changeable(value)
                } else {
                    this.promote(value)
                }))
            }
        })
    }

    /// A copy of the pointer, which later assignments to its variable do not change.
    fn detach(&mut self, pointer: Expr) -> Expr {
        if !reads_a_pointer(&pointer) {
            return pointer;
        }
        let held = self.spill(pointer);
        self.load(held)
    }

    pub fn field_number(&self, ty: TypeId, variant: u32, name: &str) -> Flow<u32> {
        let ty = &self.lowering.types[ty];
        let number = ty
            .fields(variant)
            .iter()
            .position(|field| field.name == name);
        number
            .map(|number| number as u32)
            .ok_or_else(|| internal(format_args!("`{}` has no field `{name}`", ty.name)))
    }

    pub fn field(&self, base: Place, variant: u32, field: u32) -> Place {
        let ty = self.lowering.types[base.ty].fields(variant)[field as usize].ty;
        Place {
            kind: PlaceKind::Field {
                base: base.into(),
                variant,
                field,
            },
            ty,
        }
    }

    /// One field of a struct's value.
    pub fn part(&mut self, value: Expr, field: u32) -> Expr {
        let base = match value.kind {
            ExprKind::Aggregate { mut parts, .. } => return parts.swap_remove(field as usize),
            ExprKind::Load(place, _) => place,
            _ => self.spill(value),
        };
        let place = self.field(base, 0, field);
        self.load(place)
    }

    pub fn dereference(&mut self, pointer: Expr) -> Option<Target> {
        if let Flavor::Slice(_) = self.lowering.types.flavor(pointer.ty) {
            return Some(Target::Slice(pointer));
        }
        let ty = self.lowering.types.pointee(pointer.ty)?;
        Some(Target::Sized(match pointer.kind {
            ExprKind::AddressOf(place) => place,
            _ => Place {
                kind: PlaceKind::Deref(pointer.into()),
                ty,
            },
        }))
    }

    /// One step of automatic dereferencing.
    pub fn autoderef(&mut self, target: &Target) -> Option<Target> {
        let Target::Sized(place) = target else {
            return None;
        };
        let pointer = self.load(place.clone());
        self.dereference(pointer)
    }

    /// The target after all references are dereferenced.
    pub fn peel(&mut self, mut target: Target) -> Target {
        while let Some(next) = self.autoderef(&target) {
            target = next;
        }
        target
    }

    pub fn address(&mut self, place: Place) -> Expr {
        match place.kind {
            PlaceKind::Deref(pointer) => *pointer,
            _ => Expr {
                ty: self.lowering.types.pointer(place.ty),
                kind: ExprKind::AddressOf(place),
            },
        }
    }

    pub fn borrow(&mut self, target: Target) -> Expr {
        match target {
            Target::Sized(place) => self.address(place),
            Target::Slice(reference) => reference,
        }
    }

    /// The same place with its address fixed, so that later changes to its indices do not move it.
    pub fn pin(&mut self, place: Place) -> Place {
        if is_fixed(&place) {
            return place;
        }
        let (ty, pointer) = (place.ty, self.address(place));
        let pointer = self.copy(pointer);
        Place {
            kind: PlaceKind::Deref(self.load(pointer).into()),
            ty,
        }
    }

    /// As `pin`, for a place that is only destructured, during which rustc lets no reference on its
    /// path change. A closure then captures the parts, and not the whole.
    pub fn pin_whole(&mut self, place: Place) -> Place {
        if is_path(&place) {
            place
        } else {
            self.pin(place)
        }
    }

    pub fn slice(&mut self, start: Expr, length: Expr) -> Flow<Expr> {
        let element = self
            .lowering
            .types
            .pointee(start.ty)
            .ok_or_else(|| internal("a slice without a pointer"))?;
        Ok(Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: vec![start, length],
            },
            ty: self.lowering.types.slice(element),
        })
    }

    /// The elements of an array or a slice.
    pub fn elements(&mut self, target: Target) -> Option<Elements> {
        let (start, length) = match target {
            Target::Slice(reference) => {
                let reference = if let ExprKind::Aggregate { .. } = reference.kind {
                    reference
                } else {
                    self.reusable(reference)
                };
                (self.part(reference.clone(), 0), self.part(reference, 1))
            }
            Target::Sized(place) => {
                let &TypeKind::Array(element, length) = self.kind(place.ty) else {
                    return None;
                };
                let (array, ty) = (self.address(place), self.lowering.types.pointer(element));
                (
                    Expr {
                        kind: ExprKind::Cast(array.into()),
                        ty,
                    },
                    self.constant(Scalar::U64, length),
                )
            }
        };
        Some(Elements {
            start: self.reusable(start),
            length: self.reusable(length),
        })
    }

    pub fn offset(&mut self, pointer: Expr, count: Expr) -> Expr {
        match count.kind {
            ExprKind::Constant(0) => pointer,
            _ => Expr {
                ty: pointer.ty,
                kind: ExprKind::Offset(pointer.into(), count.into()),
            },
        }
    }

    /// The elements from `first` up to `end`, without a check.
    pub fn subslice(&mut self, elements: Elements, first: Expr, end: Expr) -> Flow<Target> {
        let length = self.binary(BinaryOp::Subtract, end, first.clone());
        let start = self.offset(elements.start, first);
        self.slice(start, length).map(Target::Slice)
    }

    /// An element of an array or a slice, and their number. The index is not checked.
    pub fn element(&mut self, target: Target, index: Expr) -> Flow<(Place, Expr)> {
        if let Target::Sized(place) = &target
            && let &TypeKind::Array(ty, length) = self.kind(place.ty)
        {
            return Ok((
                Place {
                    kind: PlaceKind::Element(place.clone().into(), index.into()),
                    ty,
                },
                self.constant(Scalar::U64, length),
            ));
        }
        let Elements { start, length } = self.elements(target).ok_or_else(own_deref)?;
        let ty = self
            .lowering
            .types
            .pointee(start.ty)
            .ok_or_else(own_deref)?;
        Ok((
            Place {
                kind: PlaceKind::Deref(self.offset(start, index).into()),
                ty,
            },
            length,
        ))
    }

    /// rustc follows the references in the base after it has evaluated the index, unless it calls
    /// `Index`. It does so for a range, and for a generic type, whatever that turns out to be.
    fn index(
        &mut self,
        (base, index): (&Node, &Node),
        slot: &Node,
        mutable: bool,
        is_call: bool,
    ) -> Flow<Target> {
        if let [callee] = self.outline.callees(slot) {
            let (_, outline) = self.lowering.outline(*callee)?;
            if mutable && outline.role != Some(Role::IndexMut) {
                return Err(Stop::Error(
                    "an own `IndexMut` needs its borrow written out here: `(&mut base[index])`"
                        .into(),
                ));
            }
            let reference = self.call_nodes(*callee, &[base, index], true)?;
            self.lends_from_index |= outline.role != Some(Role::IndexMut)
                && matches!(outline.type_ref(&outline.result)?.0().shape, Shape::Pointer { target, .. } if holds_mutable(target));
            return self.dereference(reference).ok_or_else(own_deref);
        }

        let base = self.target(base, mutable)?;
        let mut base = self.peel(base);
        if is_call {
            let reference = self.borrow(base);
            let reference = self.detach(reference);
            base = self.dereference(reference).ok_or_else(own_deref)?;
        }
        let position = self.statements.len();
        let is_computed =
            matches!(&base, Target::Slice(slice) if !matches!(slice.kind, ExprKind::Load(..)));
        let index = self.value(index)?;
        let is_range = matches!(self.lowering.types.flavor(index.ty), Flavor::Range(_));
        if self.is_overwritten_since(position) {
            base = match base {
                Target::Sized(array) if !is_range => {
                    Target::Sized(self.preserve_indices(array, position))
                }
                Target::Slice(Expr {
                    kind: ExprKind::Load(holder, _),
                    ..
                }) if !is_range => {
                    let holder = self.preserve_indices(holder, position);
                    Target::Slice(self.load(holder))
                }
                base => {
                    let reference = self.borrow(base);
                    let reference = self.preserve(reference, position);
                    self.dereference(reference).ok_or_else(own_deref)?
                }
            };
        }
        if let Flavor::Range(kind) = self.lowering.types.flavor(index.ty) {
            let elements = self.elements(base).ok_or_else(own_deref)?;
            return self.index_by_range(elements, index, kind);
        }
        if self.lowering.types[index.ty].scalar() != Some(Scalar::U64) {
            return Err(Stop::Error(
                "kernels index arrays and slices by `usize` and by ranges: convert this index"
                    .into(),
            ));
        }
        let index = self.reusable(index);
        let (mut place, length) = self.element(base, index.clone())?;
        if is_computed && let PlaceKind::Deref(pointer) = &mut place.kind {
            **pointer = self.detach(*pointer.clone());
        }
        self.check_index(index, length, false)?;
        Ok(Target::Sized(place))
    }

    /// The place with the indices that it had at `position`. Its references are left to be read later.
    fn preserve_indices(&mut self, mut place: Place, position: usize) -> Place {
        match &mut place.kind {
            PlaceKind::Local(_) | PlaceKind::Global(_) => {}
            PlaceKind::Field { base, .. } => {
                **base = self.preserve_indices(*base.clone(), position)
            }
            PlaceKind::Element(base, index) => {
                **index = self.preserve(*index.clone(), position);
                **base = self.preserve_indices(*base.clone(), position);
            }
            PlaceKind::Deref(pointer) => match &mut pointer.kind {
                ExprKind::Load(holder, _) => {
                    *holder = self.preserve_indices(holder.clone(), position)
                }
                _ => **pointer = self.preserve(*pointer.clone(), position),
            },
        }
        place
    }

    fn index_by_range(&mut self, elements: Elements, range: Expr, kind: RangeKind) -> Flow<Target> {
        let range = if let ExprKind::Aggregate { .. } = range.kind {
            range
        } else {
            self.reusable(range)
        };
        let [first, end, mut exhausted, is_past_end] = kind.fields().map(|field| {
            let value = self.part(range.clone(), field?);
            Some(self.reusable(value))
        });
        let length = elements.length.clone();
        let mut first = first.unwrap_or_else(|| self.constant(Scalar::U64, 0));
        if let Some(is_past_end) = is_past_end {
            // Back to the form that std's range has.
            let step = self.cast(is_past_end.clone(), first.ty)?;
            first = self.binary(BinaryOp::Subtract, first, step);
            exhausted = exhausted.map(|flag| self.binary(BinaryOp::Or, flag, is_past_end));
        }
        let fits = self.binary(BinaryOp::LessEqual, first.clone(), length.clone());
        self.check(
            fits,
            (
                MessageKind::Other,
                "range start index {} out of range for slice of length {}",
            ),
            [first.clone(), length.clone()],
            false,
        )?;
        let Some(mut end) = end else {
            return self.subslice(elements, first, length);
        };

        let fits = self.binary(
            if kind.includes_end() {
                BinaryOp::Less
            } else {
                BinaryOp::LessEqual
            },
            end.clone(),
            length.clone(),
        );
        self.check(
            fits,
            (
                MessageKind::Other,
                "range end index {} out of range for slice of length {}",
            ),
            [end.clone(), length],
            false,
        )?;
        if kind.includes_end() {
            let one = self.constant(Scalar::U64, 1);
            end = self.binary(BinaryOp::Add, end, one);
        }
        if let Some(exhausted) = exhausted {
            // An exhausted range has `start == end`, and is empty.
            let exhausted = self.cast(exhausted, first.ty)?;
            first = self.binary(BinaryOp::Add, first, exhausted);
        }
        let ordered = self.binary(BinaryOp::LessEqual, first.clone(), end.clone());
        self.check(
            ordered,
            (
                MessageKind::Other,
                "slice index starts at {} but ends at {}",
            ),
            [first.clone(), end.clone()],
            false,
        )?;
        self.subslice(elements, first, end)
    }

    /// Borrows the target as a `ty`, if that takes no dereference.
    pub fn borrow_as(&mut self, target: &Target, ty: TypeId) -> Flow<Option<Expr>> {
        let types = &self.lowering.types;
        Ok(match (target, types.flavor(ty)) {
            (Target::Slice(reference), _) => (reference.ty == ty).then(|| reference.clone()),
            (Target::Sized(place), _) if types.pointee(ty) == Some(place.ty) => {
                Some(self.address(place.clone()))
            }
            (Target::Sized(place), Flavor::Slice(wanted)) if matches!(types[place.ty].kind, TypeKind::Array(element, _) if element == wanted) =>
            {
                // A constant's address stays an expression, so that it can be promoted in turn.
                let &TypeKind::Array(_, length) = self.kind(place.ty) else {
                    return Ok(None);
                };
                let start = Expr {
                    kind: ExprKind::Cast(self.address(place.clone()).into()),
                    ty: self.lowering.types.pointer(wanted),
                };
                let length = self.constant(Scalar::U64, length);
                Some(self.slice(start, length)?)
            }
            _ => None,
        })
    }

    /// Dereferences and unsizes, which are the coercions that change a value.
    pub fn coerce(&mut self, value: Expr, ty: TypeId) -> Flow<Expr> {
        if value.ty == ty {
            return Ok(value);
        }
        let from = value.ty;
        let mut step = self.dereference(value);
        while let Some(target) = step {
            if let Some(reference) = self.borrow_as(&target, ty)? {
                return Ok(reference);
            }
            step = self.autoderef(&target);
        }
        let types = &self.lowering.types;
        let is_callable = matches!(
            types.flavor(types.peeled(from)),
            Flavor::Closure(_) | Flavor::FunctionItem(_) | Flavor::Constructor(..)
        );
        if is_callable {
            return Err(Stop::Error(
                "Rust makes a function pointer or a `dyn` of this, and kernels have none: \
                 choose inside one closure, or call each function in its own branch"
                    .into(),
            ));
        }
        Err(Stop::Error(format!(
            "cannot convert `{}` to `{}` here: write the type out in a `let`",
            types[from].name, types[ty].name
        )))
    }
}

/// Whether a value of the type has a `&mut` in it, which rustc borrows through `IndexMut`.
fn holds_mutable(ty: TypeRef) -> bool {
    let any = |fields: &[FieldShape]| fields.iter().any(|field| holds_mutable(field.1));
    match ty.0().shape {
        Shape::Pointer { mutable, .. } => mutable,
        Shape::Array(element, _) | Shape::Slice(element) => holds_mutable(element),
        Shape::Struct(fields, _) | Shape::Tuple(fields, _) => any(&fields),
        Shape::Enum(variants, ..) => variants.iter().any(|variant| any(&variant.2)),
        _ => false,
    }
}

pub fn own_deref() -> Stop {
    Stop::Error("kernels do not follow an own `Deref`: name the field, or call a method".into())
}

/// Whether the address depends on a pointer that a variable holds.
fn reads_a_pointer(address: &Expr) -> bool {
    let mut place = match &address.kind {
        ExprKind::Load(..) => return true,
        ExprKind::Cast(inner) => return reads_a_pointer(inner),
        ExprKind::AddressOf(place) => place,
        _ => return false,
    };
    loop {
        match &place.kind {
            PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => place = base,
            PlaceKind::Deref(pointer) => return reads_a_pointer(pointer),
            PlaceKind::Local(_) | PlaceKind::Global(_) => return false,
        }
    }
}
