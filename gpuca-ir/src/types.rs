//! Types and their layout.

use super::TypeId;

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

/// `usize` is `U64`, `isize` is `I64`, and `char` is `U32`.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Scalar {
    /// The size and the alignment, in bytes.
    pub const fn size(self) -> u64 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Keeps as many low bits as the type has.
    pub const fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - 8 * self.size()))
    }

    /// Reads the type's bits as a signed integer.
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - 8 * self.size();
        (bits << unused) as i64 >> unused
    }

    /// The Rust name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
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
