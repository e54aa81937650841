//! The traits of the types that kernels may use, and their impls for the primitive types.

#![allow(unsafe_code)]

use super::{Layout, PrivateField, Shape, TypeRef, field};
use gpuca_ir::Scalar;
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

/// A type that can occur inside a kernel. Generic device code gains this bound, so its functions
/// have a prefix that keeps them from colliding with the author's.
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

    /// Where such a field is not visible, Rust looks for one of the same name through `Deref`.
    const PRIVATE_FIELDS: &'static [PrivateField] = &[];

    /// Whether Rust may coerce a reference to it into one to another type.
    const HAS_DEREF: bool = false;

    /// What the type is made of.
    fn gpuca_shape() -> Shape;

    /// Appends the value's scalars in declaration order. An enum starts with the number of its
    /// variant, a slice with its length, and a reference stands for what it points to.
    fn gpuca_flatten(&self, words: &mut Vec<u64>);

    /// For each variant, the identity of the function that makes it, if it has one.
    fn gpuca_constructors() -> Vec<Option<any::TypeId>> {
        Vec::new()
    }

    /// A random value, on which the host tests a pattern or a `clone`. A type that points to a
    /// value has none.
    fn gpuca_sample(seed: &mut u64) -> Option<Self>
    where
        Self: Sized,
    {
        let mut all: Vec<_> = Self::gpuca_variants(seed).into_iter().flatten().collect();
        let chosen = random(seed).checked_rem(all.len() as u64)?;
        Some(all.swap_remove(chosen as usize))
    }

    /// Such a value of each variant of an enum.
    fn gpuca_variants(_seed: &mut u64) -> Vec<Option<Self>>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// What a sample of a reference to a slice or a `str` points to.
    fn gpuca_empty<'a>() -> Option<&'a mut Self> {
        None
    }
}

/// Implements [`Typed`] for a type whose layout on the device is not rustc's:
/// `[GENERICS] TYPE => SHAPE, |VALUE, WORDS| FLATTEN`. Without the last part a value flattens to no
/// words, and the lowering refuses it as a constant.
macro_rules! device_layout {
    ([$($generics:tt)*] $ty:ty => $shape:expr) => {
        $crate::describe::device_layout!([$($generics)*] $ty => $shape, |_, _| {});
    };
    ([$($generics:tt)*] $ty:ty => $shape:expr, |$value:pat_param, $words:pat_param| $flatten:expr) => {
        #[allow(unsafe_code)]
        // SAFETY: without `HOST_LAYOUT`, nothing reads or writes a value's bytes by its shape.
        unsafe impl<$($generics)*> $crate::describe::Typed for $ty {
            const HOST_LAYOUT: bool = false;

            fn gpuca_shape() -> $crate::describe::Shape {
                $shape
            }

            fn gpuca_flatten(&self, $words: &mut Vec<u64>) {
                let $value = self;
                $flatten
            }
        }
    };
}
pub(crate) use device_layout;

/// Knuth's generator for MMIX, with its weak low bits stirred.
fn random(seed: &mut u64) -> u64 {
    *seed = seed
        .wrapping_mul(6364136223846793005)
        .wrapping_add(1442695040888963407);
    *seed ^ *seed >> 32
}

/// The derive implements this for its type, which conflicts if the type has a `Drop`.
#[allow(non_camel_case_types)]
pub trait Kernels_do_not_run_Drop {}
#[allow(drop_bounds)]
impl<T: Drop> Kernels_do_not_run_Drop for T {}

macro_rules! leaves {
    ($($ty:ty => $shape:expr, |$value:ident| $bits:expr, $sample:expr;)*) => {$(
        // SAFETY: the shape is the type's own.
        unsafe impl Typed for $ty {
            const HOST_LAYOUT: bool = true;

            fn gpuca_shape() -> Shape {
                $shape
            }

            fn gpuca_flatten(&self, words: &mut Vec<u64>) {
                let $value = *self;
                words.push($bits);
            }

            fn gpuca_sample(seed: &mut u64) -> Option<Self> {
                let $value = random(seed);
                Some($sample)
            }
        }
        // SAFETY: no pointer.
        unsafe impl DeviceType for $ty {}
    )*};
}

const _: () = assert!(usize::BITS == 64, "kernels take `usize` to have 64 bits");

leaves! {
    bool => Shape::Scalar(Scalar::Bool), |value| value.into(), value & 1 == 1;
    char => Shape::Char, |value| value.into(), char::from(value as u8);
    u8 => Shape::Scalar(Scalar::U8), |value| value.into(), value as u8;
    u16 => Shape::Scalar(Scalar::U16), |value| value.into(), value as u16;
    u32 => Shape::Scalar(Scalar::U32), |value| value.into(), value as u32;
    u64 => Shape::Scalar(Scalar::U64), |value| value, value;
    usize => Shape::Scalar(Scalar::U64), |value| value as u64, value as usize;
    i8 => Shape::Scalar(Scalar::I8), |value| value.cast_unsigned().into(), value as i8;
    i16 => Shape::Scalar(Scalar::I16), |value| value.cast_unsigned().into(), value as i16;
    i32 => Shape::Scalar(Scalar::I32), |value| value.cast_unsigned().into(), value as i32;
    i64 => Shape::Scalar(Scalar::I64), |value| value.cast_unsigned(), value as i64;
    isize => Shape::Scalar(Scalar::I64), |value| value as u64, value as isize;
    f32 => Shape::Scalar(Scalar::F32), |value| value.to_bits().into(), f32::from_bits(value as u32);
    f64 => Shape::Scalar(Scalar::F64), |value| value.to_bits(), f64::from_bits(value);
}

// SAFETY: an array's layout follows from its element's.
unsafe impl<T: Typed, const N: usize> Typed for [T; N] {
    const HOST_LAYOUT: bool = T::HOST_LAYOUT;

    fn gpuca_shape() -> Shape {
        Shape::Array(TypeRef::of::<T>(), N)
    }

    fn gpuca_flatten(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|element| element.gpuca_flatten(words));
    }

    fn gpuca_sample(seed: &mut u64) -> Option<Self> {
        let elements: Option<Vec<T>> = (0..N).map(|_| T::gpuca_sample(seed)).collect();
        elements?.try_into().ok()
    }
}
// SAFETY: the elements hold no pointer.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {}

// SAFETY: it claims no layout.
unsafe impl<T: Typed> Typed for [T] {
    const HOST_LAYOUT: bool = false;

    fn gpuca_shape() -> Shape {
        Shape::Slice(TypeRef::of::<T>())
    }

    fn gpuca_flatten(&self, words: &mut Vec<u64>) {
        words.push(self.len() as u64);
        self.iter().for_each(|element| element.gpuca_flatten(words));
    }

    fn gpuca_empty<'a>() -> Option<&'a mut Self> {
        Some(Default::default())
    }
}

// SAFETY: it claims no layout.
unsafe impl Typed for str {
    const HOST_LAYOUT: bool = false;

    fn gpuca_shape() -> Shape {
        Shape::Str
    }

    fn gpuca_flatten(&self, words: &mut Vec<u64>) {
        self.as_bytes().gpuca_flatten(words);
    }

    fn gpuca_empty<'a>() -> Option<&'a mut Self> {
        Some(Default::default())
    }
}

macro_rules! pointers {
    ($($ty:ty, $mutable:literal, $is_raw:literal, |$value:pat_param, $words:pat_param| $flatten:expr;)*) => {$(
        // SAFETY: it claims no layout.
        unsafe impl<T: Typed + ?Sized> Typed for $ty {
            const HOST_LAYOUT: bool = false;

            fn gpuca_shape() -> Shape {
                Shape::Pointer { target: TypeRef::of::<T>(), mutable: $mutable, is_raw: $is_raw }
            }

            fn gpuca_flatten(&self, $words: &mut Vec<u64>) {
                let $value = self;
                $flatten
            }

            fn gpuca_sample(_: &mut u64) -> Option<Self> {
                T::gpuca_empty().map(|empty| -> Self { empty })
            }
        }
    )*};
}

// The first word says whether the target follows.
pointers! {
    &T, false, false, |value, words| { words.push(1); T::gpuca_flatten(value, words) };
    &mut T, true, false, |value, words| { words.push(1); T::gpuca_flatten(value, words) };
    *const T, false, true, |_, words| words.push(0);
    *mut T, true, true, |_, words| words.push(0);
}

// SAFETY: it is empty.
unsafe impl<T: ?Sized> Typed for PhantomData<T> {
    const HOST_LAYOUT: bool = true;

    fn gpuca_shape() -> Shape {
        <()>::gpuca_shape()
    }

    fn gpuca_flatten(&self, _: &mut Vec<u64>) {}

    fn gpuca_sample(_seed: &mut u64) -> Option<Self> {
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

            fn gpuca_shape() -> Shape {
                let fields = vec![$(field::<$part>(stringify!($index), offset_of!(Self, $index))),*];
                Shape::Tuple(fields, Layout::new::<Self>())
            }

            fn gpuca_flatten(&self, _words: &mut Vec<u64>) {
                $(self.$index.gpuca_flatten(_words);)*
            }

            fn gpuca_sample(_seed: &mut u64) -> Option<Self> {
                Some(($($part::gpuca_sample(_seed)?,)*))
            }
        }
        // SAFETY: the elements hold no pointer.
        unsafe impl<$($part: DeviceType),*> DeviceType for ($($part,)*) {}
    };
}
for_each_tuple!(tuple);

/// The numbers of the variants of `Option` and `Result`, in the order of the declarations below.
pub(crate) mod variants {
    pub const NONE: u32 = 0;
    pub const SOME: u32 = 1;
    pub const OK: u32 = 0;
    pub const ERR: u32 = 1;
}

gpuca_macros::describe_foreign_types! {
    enum Option<T> { None, Some(T) }
    enum Result<T, E> { Ok(T), Err(E) }
    #[repr(i8)]
    enum Ordering { Less = -1, Equal, Greater }
    struct Reverse<T>(pub T);
    struct Wrapping<T>(pub T);
}

device_layout!([] Infallible => Shape::Never);
