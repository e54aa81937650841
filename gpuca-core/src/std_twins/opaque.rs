//! Types of std with private fields. On the device each is a struct of ours, so a shadow has the
//! author's own types, and a twin reaches the fields at no cost.

use crate::describe::Typed;
use gpuca_macros::gpuca_fn;

/// A type of std that the IR does not tell apart from its `Fields`.
#[gpuca_fn(twin)]
pub trait Opaque: Typed + Sized {
    type Fields: Typed;

    /// The IR has no mutability, so this serves `&self` and `&mut self` alike.
    fn fields(&self) -> &mut Self::Fields {
        intrinsic!(Reinterpret)
    }

    fn into_fields(self) -> Self::Fields {
        intrinsic!(Reinterpret)
    }
}

#[gpuca_fn(twin)]
pub fn from_fields<T: Opaque>(fields: T::Fields) -> T {
    intrinsic!(Reinterpret)
}

/// Implements `Opaque` and `Typed`: `[GENERICS] TYPE => FIELDS;`.
macro_rules! opaque {
    ($([$($generics:tt)*] $ty:ty => $fields:ty;)*) => {$(
        impl<$($generics)*> $crate::std_twins::opaque::Opaque for $ty {
            type Fields = $fields;
        }

        $crate::describe::device_layout! {
            [$($generics)*] $ty =>
            $crate::describe::Shape::Same($crate::describe::TypeRef::of::<$fields>())
        }
    )*};
}
pub(super) use opaque;
