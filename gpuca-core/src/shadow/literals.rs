//! The types of literals, of paths and arguments, and of primitive names.
//!
//! The bounds that the shadow adds could give a literal another type than the host's, so the
//! *witness*, a second copy of the body that is otherwise untouched, tells the host's.

use super::{PhantomData, Slot, diverge};
use crate::{
    describe::{Fact, Knows, Of, Typed},
    std_twins::{BehindFloat, BehindInteger},
};
use std::{any::type_name, ops::Deref};

/// A number, a `bool` or a `char`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has the name of a primitive type, but is none",
    note = "kernels need another name for it"
)]
pub trait Scalar: Typed {
    /// Unknown until the type is, so that a bound on it cannot steer inference.
    type Exactly;
}

pub struct Exactly<T>(PhantomData<T>);

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Scalar for $ty {
            type Exactly = Exactly<$ty>;
        }
    )*};
}
scalars!(bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

#[diagnostic::on_unimplemented(
    message = "a kernel would take a literal on this line as `{T}`, but the host does not",
    note = "an `impl` that the host uses here needs `#[gpuca_fn]`; or give the literal a suffix"
)]
pub trait Agrees<T> {}

#[diagnostic::do_not_recommend]
impl<T> Agrees<T> for Exactly<T> {}

/// Carries the type `T` of a literal, which is `W` in the witness.
pub struct Literal<T, W>(PhantomData<(T, W)>);

impl<T: Typed, W: Scalar> Knows for Literal<T, W>
where
    W::Exactly: Agrees<T>,
{
    const FACT: Fact = Of::<T>::FACT;
}

/// Carries the type `T` of a path or an argument, which is `W` in the witness. Each copy of the
/// body has closure types of its own, so only the types' names can be compared.
pub struct Same<T, W>(PhantomData<(T, W)>);

impl<T, W> Knows for Same<T, W> {
    const FACT: Fact = Fact::Names([type_name::<T>, type_name::<W>]);
}

/// Coerces a borrow to the kind of reference that it is in the witness, `W`.
pub struct Borrow<W>(PhantomData<W>);

// Lookup tries `self`, then `&self`, then `&mut self`. So a target whose type is not inferred yet
// is not taken for a slice.
impl<W> Borrow<&W> {
    signatures!([fn coerced<T: ?Sized>(self, _: &T) -> &T]);
}

impl<W> Borrow<&mut W> {
    signatures!([fn coerced<T: ?Sized>(self, _: &mut T) -> &mut T]);
}

impl<W> Borrow<&[W]> {
    signatures!([fn coerced<T>(&self, _: &[T]) -> &[T]]);
}

impl<W> Borrow<&mut [W]> {
    signatures!([fn coerced<T>(&self, _: &mut [T]) -> &mut [T]]);
}

pub trait OtherBorrow {
    fn coerced<T>(&mut self, _: T) -> T {
        diverge()
    }
}

impl<W> OtherBorrow for Borrow<W> {}

/// Gives the numeric type behind a receiver of type `R`, or `u8` if it is not a number.
pub struct Digits<R: ?Sized>(PhantomData<R>);

impl<R: BehindFloat> Digits<R> {
    signatures!([fn number(&self) -> R::Number] [fn float(&self) -> R::Number]);
}

pub trait IntegerDigits<T> {
    fn number(&self) -> T {
        diverge()
    }
}

impl<R: BehindInteger> IntegerDigits<R::Number> for Digits<R> {}

pub struct NoDigits;

impl NoDigits {
    signatures!([fn number(&self) -> u8] [fn float(&self) -> u8]);
}

impl<R: ?Sized> Deref for Digits<R> {
    type Target = NoDigits;

    fn deref(&self) -> &NoDigits {
        diverge()
    }
}

signatures! {
    [fn digits<R: ?Sized>(_: &R) -> Digits<R>]
    [fn literal<T, W>(_: Slot<Literal<T, W>>, _: PhantomData<W>, _: T) -> T]
    [fn same<T, W>(_: Slot<Same<T, W>>, _: PhantomData<W>, _: T) -> T]
    [fn named<W>(_: PhantomData<W>, _: &mut W) -> &mut W]
    [fn borrow<W>(_: PhantomData<W>) -> Borrow<W>]
    [fn written<W>(_: PhantomData<W>, _: W) -> W]
    [fn witnessed<T, W>(_: Slot<Of<W>>, _: PhantomData<W>, _: T) -> T]
    [fn scalar<T: Scalar>(_: Slot<Of<T>>)]
}
