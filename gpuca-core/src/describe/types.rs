//! Descriptions of types, with rustc's layout.

use crate::ir::Scalar;
use std::{
    any,
    cmp::{Ordering, Reverse},
    convert::Infallible,
    marker::PhantomData,
    mem::offset_of,
    num::Wrapping,
};

/// A type that can be copied to the device: as a kernel argument, or as an element of a buffer.
///
/// Numbers and `bool` have it, and so do arrays, tuples and `Option`s of types that have it.
/// Derive it for a struct or an enum. The device sees rustc's layout, reordered fields included.
/// Rust does not tell where the tag of an enum with data lies, so in a buffer such an enum needs
/// `#[repr(u8)]` or the like.
///
/// A struct that holds references, or is not `Copy`, needs the derive too. It then works inside
/// kernels, but does not get this trait.
///
/// # Safety
///
/// Only the derive implements it. The type holds no pointer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to the device",
    note = "a struct or an enum needs `#[derive(Clone, Copy, DeviceType)]`, and no references",
    note = "for a `Vec` or a `Buffer`, a kernel takes `&[T]` to read, and `Items<T>`, `Tiles<T>` or `Scatter<T>` to write"
)]
pub unsafe trait DeviceType: Typed + Copy + Send + Sync + 'static {}

/// A type that can occur inside a kernel.
///
/// # Safety
///
/// The description is true.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    note = "a struct or an enum needs `#[derive(DeviceType)]`; there is no heap, `dyn` or 128-bit integer on the device"
)]
pub unsafe trait Typed {
    /// Whether the device's layout is rustc's, so that bytes can be copied as they are.
    const HOST_LAYOUT: bool;

    /// What the type is made of.
    fn shape() -> Shape;

    /// Appends the value's scalars in declaration order. An enum starts with the number of its
    /// variant, a slice with its length, and a reference stands for what it points to.
    fn flatten(&self, words: &mut Vec<u64>);

    /// For each variant, the identity of the function that makes it, if it has one.
    fn constructors() -> Vec<Option<any::TypeId>> {
        Vec::new()
    }

    /// Any value, only to be matched against a pattern. A type that holds a pointer has none.
    fn sample() -> Option<Self>
    where
        Self: Sized,
    {
        Self::variants().into_iter().flatten().next()
    }

    /// Such a value of each variant of an enum.
    fn variants() -> Vec<Option<Self>>
    where
        Self: Sized,
    {
        Vec::new()
    }
}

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
            shape: T::shape(),
        })
    }

    /// The closure or function item `F`. Only the lowering knows what it holds.
    pub const fn closure<F: ?Sized>() -> Self {
        Self(|| TypeDescription {
            id: typeid::of::<F>(),
            name: "closure",
            host_layout: false,
            shape: Shape::Closure,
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
}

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
    },
    /// Also a tuple.
    Struct(Vec<FieldShape>, Layout),
    Enum(Vec<VariantShape>, EnumRepr, Layout),
    /// A range of std: its bounds, and whether it includes its end.
    Range(Vec<FieldShape>, bool),
    /// It has no values.
    Never,
    /// On the device it is that other type.
    Same(TypeRef),
}

/// The name, the type and the offset. The offset means nothing in an enum.
pub struct FieldShape(pub &'static str, pub TypeRef, pub usize);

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

/// The derive implements this for its type, which conflicts if the type has a `Drop`.
#[allow(non_camel_case_types)]
pub trait Kernels_do_not_run_Drop {}
#[allow(drop_bounds)]
impl<T: Drop> Kernels_do_not_run_Drop for T {}

macro_rules! leaves {
    ($($ty:ty => $shape:expr, |$value:ident| $bits:expr;)*) => {$(
        // SAFETY: the shape is the type's own.
        unsafe impl Typed for $ty {
            const HOST_LAYOUT: bool = true;

            fn shape() -> Shape {
                $shape
            }

            fn flatten(&self, words: &mut Vec<u64>) {
                let $value = *self;
                words.push($bits);
            }

            fn sample() -> Option<Self> {
                Some(Self::default())
            }
        }
        // SAFETY: no pointer.
        unsafe impl DeviceType for $ty {}
    )*};
}

const _: () = assert!(usize::BITS == 64, "kernels take `usize` to have 64 bits");

leaves! {
    bool => Shape::Scalar(Scalar::Bool), |value| value.into();
    char => Shape::Char, |value| value.into();
    u8 => Shape::Scalar(Scalar::U8), |value| value.into();
    u16 => Shape::Scalar(Scalar::U16), |value| value.into();
    u32 => Shape::Scalar(Scalar::U32), |value| value.into();
    u64 => Shape::Scalar(Scalar::U64), |value| value;
    usize => Shape::Scalar(Scalar::U64), |value| value as u64;
    i8 => Shape::Scalar(Scalar::I8), |value| value.cast_unsigned().into();
    i16 => Shape::Scalar(Scalar::I16), |value| value.cast_unsigned().into();
    i32 => Shape::Scalar(Scalar::I32), |value| value.cast_unsigned().into();
    i64 => Shape::Scalar(Scalar::I64), |value| value.cast_unsigned();
    isize => Shape::Scalar(Scalar::I64), |value| value as u64;
    f32 => Shape::Scalar(Scalar::F32), |value| value.to_bits().into();
    f64 => Shape::Scalar(Scalar::F64), |value| value.to_bits();
}

// SAFETY: an array's layout follows from its element's.
unsafe impl<T: Typed, const N: usize> Typed for [T; N] {
    const HOST_LAYOUT: bool = T::HOST_LAYOUT;

    fn shape() -> Shape {
        Shape::Array(TypeRef::of::<T>(), N)
    }

    fn flatten(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|element| element.flatten(words));
    }

    fn sample() -> Option<Self> {
        let elements: Option<Vec<T>> = (0..N).map(|_| T::sample()).collect();
        elements?.try_into().ok()
    }
}
// SAFETY: the elements hold no pointer.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {}

// SAFETY: it claims no layout.
unsafe impl<T: Typed> Typed for [T] {
    const HOST_LAYOUT: bool = false;

    fn shape() -> Shape {
        Shape::Slice(TypeRef::of::<T>())
    }

    fn flatten(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        self.iter().for_each(|element| element.flatten(words));
    }
}

// SAFETY: it claims no layout.
unsafe impl Typed for str {
    const HOST_LAYOUT: bool = false;

    fn shape() -> Shape {
        Shape::Str
    }

    fn flatten(&self, words: &mut Vec<u64>) {
        self.as_bytes().flatten(words);
    }
}

macro_rules! pointers {
    ($($ty:ty, $mutable:literal, |$value:pat_param, $words:pat_param| $flatten:expr;)*) => {$(
        // SAFETY: it claims no layout.
        unsafe impl<T: Typed + ?Sized> Typed for $ty {
            const HOST_LAYOUT: bool = false;

            fn shape() -> Shape {
                Shape::Pointer { target: TypeRef::of::<T>(), mutable: $mutable }
            }

            fn flatten(&self, $words: &mut Vec<u64>) {
                let $value = self;
                $flatten
            }
        }
    )*};
}

// A constant raw pointer adds no word, which the lowering refuses.
pointers! {
    &T, false, |value, words| T::flatten(value, words);
    &mut T, true, |value, words| T::flatten(value, words);
    *const T, false, |_, _| ();
    *mut T, true, |_, _| ();
}

// SAFETY: it is empty.
unsafe impl<T: ?Sized> Typed for PhantomData<T> {
    const HOST_LAYOUT: bool = true;

    fn shape() -> Shape {
        <()>::shape()
    }

    fn flatten(&self, _: &mut Vec<u64>) {}

    fn sample() -> Option<Self> {
        Some(Self)
    }
}
// SAFETY: it is empty.
unsafe impl<T: ?Sized + Send + Sync + 'static> DeviceType for PhantomData<T> {}

/// Calls a macro for each length of tuple, with a type name and an index per element.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement!();
        $implement!(A 0);
        $implement!(A 0 B 1);
        $implement!(A 0 B 1 C 2);
        $implement!(A 0 B 1 C 2 D 3);
        $implement!(A 0 B 1 C 2 D 3 E 4);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
        $implement!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        // SAFETY: the offsets and the layout are rustc's.
        unsafe impl<$($part: Typed),*> Typed for ($($part,)*) {
            const HOST_LAYOUT: bool = true $(&& $part::HOST_LAYOUT)*;

            fn shape() -> Shape {
                let fields = vec![$(field::<$part>(stringify!($index), offset_of!(Self, $index))),*];
                Shape::Struct(fields, Layout::new::<Self>())
            }

            fn flatten(&self, _words: &mut Vec<u64>) {
                $(self.$index.flatten(_words);)*
            }

            fn sample() -> Option<Self> {
                Some(($($part::sample()?,)*))
            }
        }
        // SAFETY: the elements hold no pointer.
        unsafe impl<$($part: DeviceType),*> DeviceType for ($($part,)*) {}
    };
}
for_each_tuple!(tuple);

gpuca_macros::describe_foreign_types! {
    enum Option<T> { None, Some(T) }
    enum Result<T, E> { Ok(T), Err(E) }
    #[repr(i8)]
    enum Ordering { Less = -1, Equal, Greater }
    struct Reverse<T>(T);
    struct Wrapping<T>(T);
}

// SAFETY: it claims no layout.
unsafe impl Typed for Infallible {
    const HOST_LAYOUT: bool = false;

    fn shape() -> Shape {
        Shape::Never
    }

    fn flatten(&self, _: &mut Vec<u64>) {}
}
