//! Types and their layout.

use super::{Module, Scalar, TypeId};

/// A type with its layout on the device, which every back end must keep.
#[derive(Clone, Debug)]
pub struct Type {
    /// The Rust name without module paths, such as `Option<u32>`. Not unique.
    pub name: String,
    /// What it is made of.
    pub kind: TypeKind,
    /// In bytes, a multiple of the alignment. May be zero.
    pub size: u64,
    /// In bytes. May exceed that of every field.
    pub align: u64,
    /// Whether this is also rustc's layout, so that host memory can be copied as it is.
    pub host_layout: bool,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// Eight bytes that address local, shared, constant or global memory.
    Pointer(TypeId),
    /// The element and the length.
    Array(TypeId, u64),
    /// Also tuples, `()`, `!`, closures, and references to slices (a pointer, then a `u64`).
    Struct(Vec<Field>),
    /// The tag is at offset 0 and holds the discriminant. With `host_layout` the variants'
    /// fields overlap; without it they lie side by side, which keeps them in registers.
    Enum {
        /// An integer.
        tag: Scalar,
        /// In declaration order.
        variants: Vec<Variant>,
    },
}

/// Fields are listed in declaration order, which need not be the order of their offsets.
#[derive(Clone, Debug)]
pub struct Field {
    /// `0`, `1`, … in a tuple.
    pub name: String,
    /// The field's type.
    pub ty: TypeId,
    /// In bytes, from the start of the struct or the enum.
    pub offset: u64,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The Rust name.
    pub name: String,
    /// The tag's bits, zero-extended.
    pub discriminant: u64,
    /// Its data.
    pub fields: Vec<Field>,
}

impl Type {
    /// The fields of a struct, or of one variant of an enum.
    pub fn fields(&self, variant: u32) -> &[Field] {
        match &self.kind {
            TypeKind::Struct(fields) => fields,
            TypeKind::Enum { variants, .. } => &variants[variant as usize].fields,
            _ => &[],
        }
    }

    /// The scalar that it is, if any.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }
}

impl Module {
    /// Adds the type if the module lacks it.
    pub fn scalar_type(&mut self, scalar: Scalar) -> TypeId {
        let known = self.types.iter().position(|ty| ty.scalar() == Some(scalar));
        self.known_or_new(
            known,
            scalar.name(),
            TypeKind::Scalar(scalar),
            scalar.size(),
        )
    }

    /// A type of size zero, which is added if the module has none.
    pub fn unit_type(&mut self) -> TypeId {
        let is_unit = |ty: &Type| matches!(&ty.kind, TypeKind::Struct(fields) if fields.is_empty());
        let known = self.types.iter().position(is_unit);
        self.known_or_new(known, "()", TypeKind::Struct(Vec::new()), 0)
    }

    fn known_or_new(
        &mut self,
        known: Option<usize>,
        name: &str,
        kind: TypeKind,
        size: u64,
    ) -> TypeId {
        let index = known.unwrap_or_else(|| {
            let (name, align) = (name.to_owned(), size.max(1));
            self.types.push(Type {
                name,
                kind,
                size,
                align,
                host_layout: true,
            });
            self.types.len() - 1
        });
        TypeId(index as u32)
    }

    /// The type behind any number of pointers.
    pub fn peeled(&self, mut ty: TypeId) -> TypeId {
        while let TypeKind::Pointer(target) = self[ty].kind {
            ty = target;
        }
        ty
    }
}
