//! Turns descriptions of types into the IR's. References lose their mutability and lifetime.

use super::{Flow, Stop, internal};
use crate::describe::{
    Callee, EnumRepr, FieldShape, Layout, PrivateField, RangeKind, Shape, TypeRef, VariantShape,
};
use gpuca_ir::{Field, FunctionId, Scalar, Type, TypeId, TypeKind, Variant};
use std::{any, collections::HashMap, ops::Index};

/// What the lowering knows of a type beyond its layout.
#[derive(Clone, Copy)]
pub enum Flavor {
    Plain,
    Tuple,
    Char,
    /// A `&str`, as its number among the module's texts.
    Text,
    Never,
    /// A reference to a slice of this element.
    Slice(TypeId),
    Range(RangeKind),
    /// The captures, which the function takes by pointer before its other parameters.
    Closure(Option<FunctionId>),
    FunctionItem(Callee),
    /// The function that makes this variant of that type.
    Constructor(TypeId, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Described(any::TypeId),
    Scalar(Scalar),
    Pointer(TypeId),
    Slice(TypeId),
    Array(TypeId, u64),
    Text,
    FunctionItem(any::TypeId),
    Constructor(TypeId, u32),
}

#[derive(Default)]
pub struct Types {
    list: Vec<Type>,
    flavors: Vec<Flavor>,
    known: HashMap<Key, TypeId>,
    /// The types that are being converted, to detect one that contains itself.
    open: Vec<any::TypeId>,
    private_fields: HashMap<TypeId, &'static [PrivateField]>,
    /// The types that implement `Deref`.
    pub with_deref: Vec<TypeId>,
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.list[id.0 as usize]
    }
}

/// `alloc::vec::Vec<a::B>` becomes `Vec<B>`.
fn without_paths(name: &str) -> String {
    let is_in_path = |letter: char| letter.is_alphanumeric() || "_:{}".contains(letter);
    let pieces = name.split_inclusive(|letter| !is_in_path(letter));
    let short: String = pieces
        .map(|piece| piece.rsplit("::").next().unwrap_or(piece))
        .collect();
    short.replace("'_, ", "").replace("<'_>", "")
}

impl Types {
    pub fn into_list(self) -> Vec<Type> {
        self.list
    }

    pub fn flavor(&self, ty: TypeId) -> Flavor {
        self.flavors[ty.0 as usize]
    }

    pub fn set_flavor(&mut self, ty: TypeId, flavor: Flavor) {
        self.flavors[ty.0 as usize] = flavor;
    }

    fn add(&mut self, ty: Type, flavor: Flavor) -> TypeId {
        self.list.push(ty);
        self.flavors.push(flavor);
        TypeId(self.list.len() as u32 - 1)
    }

    fn intern(&mut self, key: Key, make: impl FnOnce(&mut Self) -> (Type, Flavor)) -> TypeId {
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let (ty, flavor) = make(self);
        let id = self.add(ty, flavor);
        self.known.insert(key, id);
        id
    }

    fn scalar_type(name: &str, scalar: Scalar) -> Type {
        Type {
            name: name.into(),
            kind: TypeKind::Scalar(scalar),
            size: scalar.size(),
            align: scalar.size(),
            host_layout: true,
        }
    }

    pub fn scalar(&mut self, scalar: Scalar) -> TypeId {
        self.intern(Key::Scalar(scalar), |_| {
            (Self::scalar_type(scalar.name(), scalar), Flavor::Plain)
        })
    }

    pub fn unit(&mut self) -> TypeId {
        self.intern(Key::Described(any::TypeId::of::<()>()), |types| {
            (
                Type {
                    host_layout: true,
                    ..types.packed_struct("()".into(), Vec::new())
                },
                Flavor::Tuple,
            )
        })
    }

    pub fn pointer(&mut self, target: TypeId) -> TypeId {
        self.intern(Key::Pointer(target), |types| {
            let name = format!("&{}", types[target].name);
            (
                Type {
                    name,
                    kind: TypeKind::Pointer(target),
                    size: 8,
                    align: 8,
                    host_layout: false,
                },
                Flavor::Plain,
            )
        })
    }

    pub fn slice(&mut self, element: TypeId) -> TypeId {
        self.intern(Key::Slice(element), |types| {
            let fields = vec![
                ("start".into(), types.pointer(element)),
                ("length".into(), types.scalar(Scalar::U64)),
            ];
            (
                types.packed_struct(format!("&[{}]", types[element].name), fields),
                Flavor::Slice(element),
            )
        })
    }

    pub fn array(&mut self, element: TypeId, length: u64) -> TypeId {
        self.intern(Key::Array(element, length), |types| {
            let Type {
                ref name,
                size,
                align,
                host_layout,
                ..
            } = types[element];
            let (name, kind) = (
                format!("[{name}; {length}]"),
                TypeKind::Array(element, length),
            );
            (
                Type {
                    name,
                    kind,
                    size: size * length,
                    align,
                    host_layout,
                },
                Flavor::Plain,
            )
        })
    }

    pub fn closure(&mut self, captures: Vec<(String, TypeId)>) -> TypeId {
        let ty = self.packed_struct("closure".into(), captures);
        self.add(ty, Flavor::Closure(None))
    }

    pub fn function_item(&mut self, callee: Callee) -> TypeId {
        self.intern(Key::FunctionItem(callee().0), |types| {
            (
                types.packed_struct("fn".into(), Vec::new()),
                Flavor::FunctionItem(callee),
            )
        })
    }

    pub fn constructor(&mut self, ty: TypeId, variant: u32) -> TypeId {
        self.intern(Key::Constructor(ty, variant), |types| {
            (
                types.packed_struct("fn".into(), Vec::new()),
                Flavor::Constructor(ty, variant),
            )
        })
    }

    /// Binds the closure type `described` to its IR type. The first binding stays, since functions
    /// have been lowered with it; a value of another type must then be coerced.
    pub fn bind_closure(&mut self, described: TypeRef, ty: TypeId) {
        self.known
            .entry(Key::Described(described.0().id))
            .or_insert(ty);
    }

    /// Whether code in that module cannot name the field.
    pub fn is_private(&self, ty: TypeId, field: &str, module: &str) -> bool {
        let mut all = self.private_fields.get(&ty).copied().into_iter().flatten();
        all.any(|private| private.0 == field && !private.is_visible_in(module))
    }

    /// The first variant of an enum that has values.
    pub fn inhabited_variant(&self, ty: TypeId) -> Option<u32> {
        let TypeKind::Enum { variants, .. } = &self[ty].kind else {
            return None;
        };
        let has_values = |fields: &[Field]| fields.iter().all(|field| self.is_inhabited(field.ty));
        (0..)
            .zip(variants)
            .find_map(|(number, variant)| has_values(&variant.fields).then_some(number))
    }

    fn is_inhabited(&self, ty: TypeId) -> bool {
        match &self[ty].kind {
            _ if matches!(self.flavor(ty), Flavor::Never) => false,
            TypeKind::Enum { .. } => self.inhabited_variant(ty).is_some(),
            TypeKind::Struct(fields) => fields.iter().all(|field| self.is_inhabited(field.ty)),
            TypeKind::Array(element, length) => *length == 0 || self.is_inhabited(*element),
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => true,
        }
    }

    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty].kind {
            TypeKind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// Whether it is a pointer or a reference, to a slice or not.
    pub fn is_reference(&self, ty: TypeId) -> bool {
        self.pointee(ty).is_some() || matches!(self.flavor(ty), Flavor::Slice(_))
    }

    /// Whether a value of type `whole` has one inside it whose type passes the test.
    pub fn holds(&self, whole: TypeId, test: &impl Fn(TypeId) -> bool) -> bool {
        let any = |fields: &[Field]| fields.iter().any(|field| self.holds(field.ty, test));
        test(whole)
            || match &self[whole].kind {
                TypeKind::Struct(fields) => any(fields),
                TypeKind::Enum { variants, .. } => {
                    variants.iter().any(|variant| any(&variant.fields))
                }
                TypeKind::Array(element, _) => self.holds(*element, test),
                _ => false,
            }
    }

    /// The type behind all references to sized types.
    pub fn peeled(&self, ty: TypeId) -> TypeId {
        self.pointee(ty).map_or(ty, |target| self.peeled(target))
    }

    /// Places the fields one after another from `start`, as C does. Gives their end and alignment.
    fn place_in_order(&self, fields: Vec<(String, TypeId)>, start: u64) -> (Vec<Field>, u64, u64) {
        let (mut end, mut align) = (start, 1);
        let place = |(name, ty): (String, TypeId)| {
            let offset = end.next_multiple_of(self[ty].align);
            (end, align) = (offset + self[ty].size, align.max(self[ty].align));
            Field { name, ty, offset }
        };
        let fields = fields.into_iter().map(place).collect();
        (fields, end, align)
    }

    fn packed_struct(&self, name: String, fields: Vec<(String, TypeId)>) -> Type {
        let (fields, end, align) = self.place_in_order(fields, 0);
        Type {
            name,
            kind: TypeKind::Struct(fields),
            size: end.next_multiple_of(align),
            align,
            host_layout: false,
        }
    }

    fn fields(&mut self, shapes: &[FieldShape]) -> Flow<Vec<(String, TypeId)>> {
        shapes
            .iter()
            .map(|FieldShape(name, ty, _)| Ok((name.to_string(), self.described(*ty)?)))
            .collect()
    }

    /// `None` for a type that contains a closure which has not been lowered yet. Any other error
    /// recurs when the type is needed.
    pub fn try_described(&mut self, ty: TypeRef) -> Option<TypeId> {
        self.described(ty).ok()
    }

    pub fn described(&mut self, ty: TypeRef) -> Flow<TypeId> {
        let description = ty.0();
        if let Some(&id) = self.known.get(&Key::Described(description.id)) {
            return Ok(id);
        }
        let name = without_paths(description.name);
        if self.open.contains(&description.id) {
            return Err(Stop::Error(format!(
                "`{name}` refers to itself: link its values by index instead"
            )));
        }
        self.open.push(description.id);
        let id = self.shaped(name, description.shape, description.host_layout);
        self.open.pop();
        let id = id?;
        // The shape may be that of a type with the host's layout while this one lacks it: a `&str`
        // is a number.
        self.list[id.0 as usize].host_layout &= description.host_layout;
        self.with_deref.extend(description.has_deref.then_some(id));
        if !description.private_fields.is_empty() {
            self.private_fields.insert(id, description.private_fields);
        }
        self.known.insert(Key::Described(description.id), id);
        Ok(id)
    }

    fn shaped(&mut self, name: String, shape: Shape, host_layout: bool) -> Flow<TypeId> {
        let (ty, flavor) = match shape {
            Shape::Scalar(scalar) => return Ok(self.scalar(scalar)),
            Shape::Same(other) => return self.described(other),
            Shape::Array(element, length) => {
                return self
                    .described(element)
                    .map(|element| self.array(element, length as u64));
            }
            Shape::Pointer { target, .. } => {
                return Ok(match target.0().shape {
                    Shape::Slice(element) => {
                        self.described(element).map(|element| self.slice(element))?
                    }
                    Shape::Str => self.intern(Key::Text, |_| {
                        (Self::scalar_type("&str", Scalar::U32), Flavor::Text)
                    }),
                    _ => self.described(target).map(|target| self.pointer(target))?,
                });
            }
            Shape::Closure => {
                return Err(Stop::Error(
                    "a closure must reach a struct through a parameter of a function".into(),
                ));
            }
            Shape::Slice(_) | Shape::Str => return Err(internal("an unsized value")),
            Shape::Char => (Self::scalar_type("char", Scalar::U32), Flavor::Char),
            Shape::Never => (self.packed_struct(name, Vec::new()), Flavor::Never),
            Shape::Enum(variants, ..) if variants.is_empty() => {
                (self.packed_struct(name, Vec::new()), Flavor::Never)
            }
            Shape::Enum(variants, repr, layout) => (
                self.enumeration(name, &variants, repr, host_layout.then_some(layout))?,
                Flavor::Plain,
            ),
            Shape::Range(fields, kind) => {
                let fields = self.fields(&fields)?;
                (self.packed_struct(name, fields), Flavor::Range(kind))
            }
            Shape::Tuple(shapes, _) if shapes.is_empty() => return Ok(self.unit()),
            Shape::Struct(ref shapes, layout) | Shape::Tuple(ref shapes, layout) => {
                let flavor = if let Shape::Tuple(..) = shape {
                    Flavor::Tuple
                } else {
                    Flavor::Plain
                };
                let fields = self.fields(shapes)?;
                if !host_layout {
                    (self.packed_struct(name, fields), flavor)
                } else {
                    let placed = fields
                        .into_iter()
                        .zip(shapes)
                        .map(|((name, ty), shape)| Field {
                            name,
                            ty,
                            offset: shape.2 as u64,
                        });
                    let kind = TypeKind::Struct(placed.collect());
                    (
                        Type {
                            name,
                            kind,
                            size: layout.size() as u64,
                            align: layout.align() as u64,
                            host_layout,
                        },
                        flavor,
                    )
                }
            }
        };
        Ok(self.add(ty, flavor))
    }

    /// Lays out an enum. Given the host's `layout`, it does so as the Rust reference defines for
    /// the `repr`.
    fn enumeration(
        &mut self,
        name: String,
        shapes: &[VariantShape],
        repr: EnumRepr,
        layout: Option<Layout>,
    ) -> Flow<Type> {
        use Scalar::*;
        let signed = shapes.iter().any(|variant| variant.1 < 0);
        let widths = if signed {
            [I8, I16, I32, I64]
        } else {
            [U8, U16, U32, U64]
        };
        let holds = |tag: Scalar, value: i128| {
            let bits = tag.truncate(value as u64);
            value
                == if signed {
                    tag.sign_extend(bits).into()
                } else {
                    bits.into()
                }
        };
        let least = match layout {
            _ if repr.c => 4,
            Some(layout) => layout.size() as u64,
            None => 1,
        };
        let fitting = widths
            .into_iter()
            .find(|&tag| tag.size() >= least && shapes.iter().all(|variant| holds(tag, variant.1)));
        let tag = repr
            .tag
            .or(fitting)
            .ok_or_else(|| internal("an enum without a tag"))?;

        let all: Vec<_> = shapes
            .iter()
            .map(|variant| self.fields(&variant.2))
            .collect::<Flow<_>>()?;
        let widest = all
            .iter()
            .flatten()
            .map(|(_, ty)| self[*ty].align)
            .max()
            .unwrap_or(1);
        let first = if repr.c {
            tag.size().next_multiple_of(widest)
        } else {
            tag.size()
        };
        let (mut end, mut variants) = (tag.size(), Vec::new());
        for (VariantShape(name, discriminant, _), fields) in shapes.iter().zip(all) {
            let (fields, own_end, _) =
                self.place_in_order(fields, if layout.is_some() { first } else { end });
            end = end.max(own_end);
            variants.push(Variant {
                name: name.to_string(),
                discriminant: tag.truncate(*discriminant as u64),
                fields,
            });
        }
        let align = layout.map_or(widest.max(tag.size()), |layout| layout.align() as u64);
        let size = end.next_multiple_of(align);
        if layout.is_some_and(|layout| layout.size() as u64 != size) {
            return Err(Stop::Error(format!(
                "rustc lays out `{name}` in a way that gpuca does not know: give it `#[repr(u8)]` or the like"
            )));
        }
        Ok(Type {
            name,
            kind: TypeKind::Enum { tag, variants },
            size,
            align,
            host_layout: layout.is_some(),
        })
    }
}
