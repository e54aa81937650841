//! What a type's description holds: its fields, variants and layout.

use super::Typed;
use gpuca_ir::Scalar;
use std::any;

/// A type, described on demand.
#[derive(Clone, Copy)]
pub struct TypeRef(pub fn() -> TypeDescription);

impl TypeRef {
    /// The type `T`.
    pub const fn of<T: Typed + ?Sized>() -> Self {
        Self(|| TypeDescription {
            id: typeid::of::<T>(),
            name: any::type_name::<T>(),
            host_layout: T::HOST_LAYOUT,
            shape: T::gpuca_shape(),
            private_fields: T::PRIVATE_FIELDS,
            has_deref: T::HAS_DEREF,
        })
    }

    /// The closure or function item `F`. Only the lowering knows what it holds.
    pub const fn closure<F: ?Sized>() -> Self {
        Self(|| TypeDescription {
            id: typeid::of::<F>(),
            name: "closure",
            host_layout: false,
            shape: Shape::Closure,
            private_fields: &[],
            has_deref: false,
        })
    }
}

/// All that is known of a type.
pub struct TypeDescription {
    /// Ignores lifetimes.
    pub id: any::TypeId,
    /// With module paths.
    pub name: &'static str,
    /// See [`Typed::HOST_LAYOUT`].
    pub host_layout: bool,
    /// What it is made of.
    pub shape: Shape,
    /// See [`Typed::PRIVATE_FIELDS`].
    pub private_fields: &'static [PrivateField],
    /// See [`Typed::HAS_DEREF`].
    pub has_deref: bool,
}

/// Asks whether a type implements `Deref`: if not, lookup goes on to [`WithoutDeref`].
pub struct Dereferences<T: ?Sized>(std::marker::PhantomData<T>);

impl<T: std::ops::Deref + ?Sized> Dereferences<T> {
    /// It does.
    pub const ANSWER: bool = true;
}

/// The answer for all other types.
pub trait WithoutDeref {
    /// It does not.
    const ANSWER: bool = false;
}

impl<T: ?Sized> WithoutDeref for Dereferences<T> {}

/// What a type is made of. Offsets and layouts are rustc's.
#[allow(missing_docs)]
pub enum Shape {
    Scalar(Scalar),
    Char,
    Str,
    Closure,
    Array(TypeRef, usize),
    Slice(TypeRef),
    /// A reference or a raw pointer.
    Pointer {
        target: TypeRef,
        mutable: bool,
        is_raw: bool,
    },
    Struct(Vec<FieldShape>, Layout),
    Tuple(Vec<FieldShape>, Layout),
    Enum(Vec<VariantShape>, EnumRepr, Layout),
    Range(Vec<FieldShape>, RangeKind),
    /// It has no values.
    Never,
    /// On the device it is represented as that other type.
    Same(TypeRef),
}

/// Which of std's ranges a type is.
#[derive(Clone, Copy)]
pub enum RangeKind {
    /// `a..b`
    HalfOpen,
    /// `a..`
    From,
    /// `..b`
    To,
    /// `..`
    Full,
    /// `..=b`
    ToInclusive,
    /// `a..=b`
    Inclusive,
}

impl RangeKind {
    /// The field numbers of the start, the end, and the flags `exhausted` and `is_past_end`, where the range has them.
    pub(crate) fn fields(self) -> [Option<u32>; 4] {
        match self {
            Self::HalfOpen => [Some(0), Some(1), None, None],
            Self::From => [Some(0), None, None, None],
            Self::To | Self::ToInclusive => [None, Some(0), None, None],
            Self::Full => [None; 4],
            Self::Inclusive => [Some(0), Some(1), Some(2), Some(3)],
        }
    }

    pub(crate) fn includes_end(self) -> bool {
        matches!(self, Self::ToInclusive | Self::Inclusive)
    }
}

/// The name, the type and the offset. The offset means nothing in an enum.
pub struct FieldShape(pub &'static str, pub TypeRef, pub usize);

/// A field that is not `pub`: its name, its type's module, and the path in its `pub(…)`.
pub struct PrivateField(
    pub &'static str,
    pub &'static str,
    pub &'static [&'static str],
);

impl PrivateField {
    /// Whether code in that module can name it.
    pub fn is_visible_in(&self, module: &str) -> bool {
        let mut scope: Vec<_> = self.1.split("::").collect();
        for &step in self.2 {
            match step {
                "self" => {}
                "super" => drop(scope.pop()),
                "crate" | "$crate" => scope.truncate(1),
                child => scope.push(child),
            }
        }
        module.split("::").take(scope.len()).eq(scope)
    }
}

/// The name, the discriminant and the fields.
pub struct VariantShape(pub &'static str, pub i128, pub Vec<FieldShape>);

/// The `#[repr]` of an enum.
#[derive(Clone, Copy, Default)]
pub struct EnumRepr {
    /// The integer type, if one is named.
    pub tag: Option<Scalar>,
    /// Whether it says `C`.
    pub c: bool,
}

pub use std::alloc::Layout;

/// A field of type `T`.
pub fn field<T: Typed>(name: &'static str, offset: usize) -> FieldShape {
    FieldShape(name, TypeRef::of::<T>(), offset)
}
