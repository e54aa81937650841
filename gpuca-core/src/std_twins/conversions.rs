//! `Clone`, `Default`, `From` and their kin.

use super::{Integer, host::HostTryFrom};
use crate::{
    describe::{Fact, Knows, Layout, Shape, Typed, callee, device_layout, field, for_each_tuple},
    intrinsics::{cast, duplicate, unspecified},
};
use gpuca_macros::gpuca_fn;
use std::{array::TryFromSliceError, marker::PhantomData, num::TryFromIntError};

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot clone `{Self}`",
    note = "put `#[gpuca_fn]` on the `impl Clone`, or above the `#[derive(Clone)]`"
)]
pub trait Clone: std::clone::Clone + Typed {
    fn clone(&self) -> Self;

    fn clone_from(&mut self, source: &Self) {
        *self = Clone::clone(source);
    }
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel has no default for `{Self}`",
    note = "put `#[gpuca_fn]` on the `impl Default`, or above the `#[derive(Default)]`"
)]
pub trait Default: std::default::Default + Typed {
    fn default() -> Self;
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert `{T}` to `{Self}`",
    note = "the `impl From` needs `#[gpuca_fn]`"
)]
pub trait From<T>: std::convert::From<T> + Typed {
    fn from(value: T) -> Self;
}

#[gpuca_fn(twin)]
pub trait Into<T>: std::convert::Into<T> + Typed {
    fn into(self) -> T;
}

#[gpuca_fn(twin)]
pub trait TryFrom<T>: HostTryFrom<T, Error: Typed> + Typed {
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

#[gpuca_fn(twin)]
pub trait TryInto<T>: std::convert::TryInto<T, Error: Typed> + Typed {
    fn try_into(self) -> Result<T, Self::Error>;
}

/// Carries, as a fact, the conversion that `?` applies.
pub struct Conversion<A, B>(PhantomData<(A, B)>);

impl<A: Typed, B: From<A>> Knows for Conversion<A, B> {
    const FACT: Fact = Fact::Calls(&[|| callee(B::from__describe)]);
}

#[gpuca_fn(twin)]
impl<T> From<T> for T {
    fn from(value: T) -> Self {
        intrinsic!(Reinterpret)
    }
}

#[gpuca_fn(twin)]
impl<A, B: From<A>> Into<B> for A {
    fn into(self) -> B {
        From::from(self)
    }
}

#[gpuca_fn(twin)]
impl<A, B: TryFrom<A>> TryInto<B> for A {
    fn try_into(self) -> Result<B, Self::Error> {
        TryFrom::try_from(self)
    }
}

macro_rules! widenings {
    ($($from:ty => $($to:ty)*;)*) => {$($(
        #[gpuca_fn(twin)]
        impl From<$from> for $to {
            fn from(value: $from) -> Self { intrinsic!(Cast) }
        }
    )*)*};
}
widenings! {
    bool => u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64;
    char => u32 u64;
    u8 => char u16 u32 u64 usize i16 i32 i64 isize f32 f64;
    u16 => u32 u64 usize i32 i64 f32 f64;
    u32 => u64 i64 f64;
    i8 => i16 i32 i64 isize f32 f64;
    i16 => i32 i64 isize f32 f64;
    i32 => i64 f64;
    f32 => f64;
}

/// The errors of std's conversions. On the device they carry nothing.
macro_rules! opaque_errors {
    ($($ty:ty)*) => {$(
        device_layout!([] $ty => Shape::Struct(vec![field::<()>("0", 0)], Layout::new::<()>()));
    )*};
}
opaque_errors!(TryFromIntError TryFromSliceError);

#[gpuca_fn(twin)]
impl<A: Integer, B: Integer + HostTryFrom<A, Error: Typed>> TryFrom<A> for B {
    fn try_from(value: A) -> Result<B, Self::Error> {
        let converted: B = cast(value);
        let is_same =
            cast::<B, A>(converted) == value && (converted < B::ZERO) == (value < A::ZERO);
        if is_same {
            Ok(converted)
        } else {
            Err(unspecified())
        }
    }
}

#[gpuca_fn(twin)]
impl<T: Copy, const N: usize> TryFrom<&[T]> for [T; N] {
    fn try_from(value: &[T]) -> Result<Self, TryFromSliceError> {
        if value.len() == N {
            Ok(std::array::from_fn(|index| value[index]))
        } else {
            Err(unspecified())
        }
    }
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        #[gpuca_fn(twin)]
        impl Clone for $ty {
            fn clone(&self) -> Self { intrinsic!(Duplicate) }
        }

        #[gpuca_fn(twin)]
        impl Default for $ty {
            fn default() -> Self { 0_u8 as $ty }
        }
    )*};
}
scalars!(char u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

#[gpuca_fn(twin)]
impl Clone for bool {
    fn clone(&self) -> Self {
        intrinsic!(Duplicate)
    }
}

#[gpuca_fn(twin)]
impl Default for bool {
    fn default() -> Self {
        false
    }
}

#[gpuca_fn(twin)]
impl<T: ?Sized> Clone for &T {
    fn clone(&self) -> Self {
        intrinsic!(Duplicate)
    }
}

#[gpuca_fn(twin)]
impl<T> Clone for PhantomData<T> {
    fn clone(&self) -> Self {
        duplicate(self)
    }
}

#[gpuca_fn(twin)]
impl<T> Default for PhantomData<T> {
    fn default() -> Self {
        unspecified()
    }
}

#[gpuca_fn(twin)]
impl<T: Clone> Clone for Option<T> {
    fn clone(&self) -> Self {
        self.as_ref().cloned()
    }

    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Some(value), Some(source)) => Clone::clone_from(value, source),
            (this, _) => *this = Clone::clone(source),
        }
    }
}

#[gpuca_fn(twin)]
impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

#[gpuca_fn(twin)]
impl<T: Clone, E: Clone> Clone for Result<T, E> {
    fn clone(&self) -> Self {
        match self {
            Ok(value) => Ok(Clone::clone(value)),
            Err(error) => Err(Clone::clone(error)),
        }
    }

    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Ok(value), Ok(source)) => Clone::clone_from(value, source),
            (Err(error), Err(source)) => Clone::clone_from(error, source),
            (this, _) => *this = Clone::clone(source),
        }
    }
}

#[gpuca_fn(twin)]
impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> Self {
        std::array::from_fn(|index| Clone::clone(&self[index]))
    }

    fn clone_from(&mut self, source: &Self) {
        for index in 0..N {
            Clone::clone_from(&mut self[index], &source[index]);
        }
    }
}

use std::default::Default as HostDefault;

#[gpuca_fn(twin)]
impl<T: Default, const N: usize> Default for [T; N]
where
    Self: HostDefault,
{
    fn default() -> Self {
        std::array::from_fn(|_| Default::default())
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        #[gpuca_fn(twin)]
        impl<$($part: Clone),*> Clone for ($($part,)*) {
            fn clone(&self) -> Self { ($(Clone::clone(&self.$index),)*) }
        }

        #[gpuca_fn(twin)]
        impl<$($part: Default),*> Default for ($($part,)*) {
            fn default() -> Self { ($(<$part as Default>::default(),)*) }
        }
    };
}
for_each_tuple!(tuple);
