//! Redirects `x.sin()` and the like, in the host's build of annotated code, to [`math`].
//!
//! The macro wraps each receiver of a method of such a name. A float has inherent methods here,
//! which give an [`Exact`]; any other type finds those of [`traits`], which change nothing.

#![allow(missing_docs)]

use crate::device::Shared;
pub use crate::math;
use std::{marker::PhantomData, ops::Deref};

/// A float, behind any number of references, or in shared memory.
pub trait Float {
    type Number: math::Float;

    fn get(&self) -> Self::Number;
}

macro_rules! floats {
    ($([$($generics:tt)*] $ty:ty => $number:ty, |$this:ident| $value:expr;)*) => {$(
        impl<$($generics)*> Float for $ty {
            type Number = $number;

            #[inline(always)]
            fn get(&$this) -> $number {
                $value
            }
        }
    )*};
}

floats! {
    [] f32 => f32, |self| *self;
    [] f64 => f64, |self| *self;
    [T: Float] &T => T::Number, |self| T::get(self);
    [T: Float] &mut T => T::Number, |self| T::get(self);
    [T: Float] Shared<T> => T::Number, |self| T::get(self);
}

/// A float whose methods are gpuca's.
#[derive(Clone, Copy)]
pub struct Exact<T>(T);

macro_rules! methods {
    ($($name:ident($($argument:ident: $ty:ty)?) -> $result:ty;)*) => {
        impl<T: math::Float> Exact<T> {$(
            #[inline(always)]
            pub fn $name(self $(, $argument: $ty)?) -> $result {
                math::$name(self.0 $(, $argument)?)
            }
        )*}
    };
}

methods! {
    sin() -> T; cos() -> T; tan() -> T; sin_cos() -> (T, T); asin() -> T; acos() -> T; atan() -> T;
    sinh() -> T; cosh() -> T; tanh() -> T; asinh() -> T; acosh() -> T; atanh() -> T;
    exp() -> T; exp2() -> T; exp_m1() -> T; ln() -> T; ln_1p() -> T; log2() -> T; log10() -> T;
    cbrt() -> T; atan2(other: T) -> T; log(base: T) -> T; powf(exponent: T) -> T;
    powi(exponent: i32) -> T; hypot(other: T) -> T;
}

/// A receiver that is a value expression.
pub struct Value<T>(pub T);

impl<T: Float> Value<T> {
    #[inline(always)]
    pub fn gpuca_receiver(self) -> Exact<T::Number> {
        Exact(self.0.get())
    }
}

/// The type of a receiver that is a place expression, which must not be moved.
pub struct Kind<T: ?Sized>(pub PhantomData<T>);

impl<T: ?Sized> Clone for Kind<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Kind<T> {}

/// Makes inference give the [`Kind`] the place's type. It stands in a branch that is never taken.
pub fn kind_of<T: ?Sized>(_: Kind<T>, _: &T) -> ! {
    unreachable!("only its signature is used")
}

impl<T: Float> Kind<T> {
    #[inline(always)]
    pub fn gpuca_is_float(self) -> bool {
        true
    }

    #[inline(always)]
    pub fn gpuca_proof(self) {}

    #[inline(always)]
    pub fn gpuca_place(self, (): (), place: &T) -> Held<T::Number> {
        Held(Exact(place.get()))
    }
}

/// The uninhabited proof that a non-float is a float, which makes the branch for floats
/// unreachable.
pub enum NoFloat {}

/// Dereferences to an [`Exact`], so that the macro can write `*` for floats and other types alike.
pub struct Held<T>(Exact<T>);

impl<T> Deref for Held<T> {
    type Target = Exact<T>;

    #[inline(always)]
    fn deref(&self) -> &Exact<T> {
        &self.0
    }
}

/// The function that a path names, and the float method of that name, to test whether they are one.
pub struct Function<F, M>(pub F, pub M);

impl<F> Function<F, F> {
    #[inline(always)]
    pub fn gpuca_or<G>(self, ours: G) -> G {
        ours
    }
}

/// Wraps an expression in a call, so that it parses wherever a call did.
#[inline(always)]
pub fn same<T>(value: T) -> T {
    value
}

/// Wraps an expression that was expanded already, where the syntax needs a macro call.
#[doc(hidden)]
#[macro_export]
macro_rules! expression {
    ($value:expr) => {
        $value
    };
}

pub mod traits {
    pub use super::{OtherFunction as _, OtherPlace as _, OtherValue as _};
}

pub trait OtherValue<T> {
    fn gpuca_receiver(self) -> T;
}

impl<T> OtherValue<T> for Value<T> {
    #[inline(always)]
    fn gpuca_receiver(self) -> T {
        self.0
    }
}

pub trait OtherPlace<T: ?Sized>: Sized {
    #[inline(always)]
    fn gpuca_is_float(self) -> bool {
        false
    }

    fn gpuca_proof(self) -> NoFloat {
        unreachable!("only a float takes this branch")
    }

    fn gpuca_place<'a>(self, proof: NoFloat, _: &T) -> &'a mut T {
        match proof {}
    }
}

impl<T: ?Sized> OtherPlace<T> for Kind<T> {}

pub trait OtherFunction<F> {
    fn gpuca_or<G>(self, ours: G) -> F;
}

impl<F, M> OtherFunction<F> for Function<F, M> {
    #[inline(always)]
    fn gpuca_or<G>(self, _: G) -> F {
        self.0
    }
}
