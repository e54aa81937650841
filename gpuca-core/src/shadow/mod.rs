//! What shadows call. These functions exist for their signatures, and never run.
//!
//! A *shadow* is the macro's copy of a function's body that rustc only type-checks. Its literals,
//! operators and calls pass through the functions here, so that inference gives each [`Slot`] a
//! type that says what the lowering needs to know. A call goes to the callee's *probe*: a generated
//! function with the same signature, whose result type carries the callee's description.

#![allow(missing_docs)]

use crate::{
    describe::{Callable, Flag, Formats, Of, Plain, Value, ValueOf},
    std_twins::{self as twin, operators::Operation},
};

pub use crate::describe::{Function, slots::*};
pub use crate::std_twins::operators::{probes as operator_probes, slots::*};
pub use std::marker::PhantomData;

macro_rules! signatures {
    ($([$($signature:tt)*])*) => {$(
        pub $($signature)* { diverge() }
    )*};
}

mod heap;
mod impls;
mod literals;
mod methods;
mod paths;
mod patterns;
pub mod std_names;

pub use {impls::*, literals::*, methods::*, paths::*, patterns::*};

signatures! {
    [fn conjure<T>(_: PhantomData<T>) -> T]
    [fn anything<T>() -> T]
    [fn typed<T>(_: Slot<Of<T>>, _: T) -> T]
    [fn returns<T>(_: Slot<Of<T>>, _: T) -> !]
    [fn callable<F: ?Sized>(_: Slot<Callable<F>>, _: &F)]
    [fn constant<T, F: Fn() -> T>(_: Slot<ValueOf<T, F>>, _: F) -> T]
    [fn panic<F: Fn(&[Value]) -> String, V>(_: Slot<Formats<F>>, _: F, _: V) -> !]
    [fn print<F: Fn(&[Value]) -> String, V>(_: Slot<Formats<F>>, _: F, _: V)]
    [fn iterate<I: twin::IntoIterator>(_: Slot<twin::Iteration<I>>, _: I) -> I::IntoIter]
    [fn attempt<T: twin::Try<R>, R>(_: Slot<twin::Attempt<T, R>>, _: Slot<Of<R>>, _: T) -> T::Success]
    [fn pointee<'a, T: ?Sized>(_: *mut T) -> &'a mut T]
    [fn remember<'a, T: ?Sized, K>(_: PhantomData<(K, *const T)>, _: Slot<K>, _: &T) -> &'a mut T]
    [fn recall<T: ?Sized, K>(_: PhantomData<(K, *const T)>) -> (Type<T>, Slot<K>)]
}

// Each question below is an inherent method where the answer is yes. Elsewhere method lookup goes
// on to the trait `Otherwise`. It decides under the function's own bounds, as rustc does.

/// Asks whether two values have one type.
pub struct Pair<A, B>(pub A, pub B);

impl<T> Pair<T, T> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

/// Asks whether a type is `Copy`.
pub struct Type<T: ?Sized>(PhantomData<T>);

impl<T: Copy> Type<T> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

/// Asks whether both operands are numbers, so that the operator is built in and not a call.
pub struct Operands<L: ?Sized, R>(PhantomData<R>, PhantomData<L>);

impl<L: Scalar, R: Scalar> Operands<L, R> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

/// Asks whether an array or a slice is indexed by a `usize`, which is built in and not a call.
pub struct Indexing<L: ?Sized, I>(PhantomData<I>, PhantomData<L>);

impl<T> Indexing<[T], usize> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

impl<T, const N: usize> Indexing<[T; N], usize> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

/// Asks whether an `F` can be called with the tuple `A` without being consumed.
pub struct Invocation<F, A>(pub F, pub A);

impl<F: Repeatable<A>, A> Invocation<F, A> {
    signatures!([fn agree(&self, _: Slot<Flag<true>>)]);
}

// A `PhantomData` carries an operator's slot and the answer's slot to a later point, where
// inference knows the operands' types.
signatures! {
    [fn ask_later<K, A>(_: PhantomData<(K, A)>, _: Slot<K>, _: Slot<A>) -> Slot<K>]
    [fn operands<O, L: ?Sized, R, A>(_: PhantomData<(Operation<O, L, R>, A)>) -> (Operands<L, R>, Slot<A>)]
    [fn indexing<O, L: ?Sized, I, A>(_: PhantomData<(Operation<O, L, I>, A)>) -> (Indexing<L, I>, Slot<A>)]
}

/// Asks whether a write to a part of a temporary is lost. It is for a `Plain` one, which holds no
/// reference.
impl<T: Plain> Type<T> {
    signatures!([fn kept(&self) -> Lost<T>]);
}

pub struct Lost<T>(PhantomData<T>);

#[diagnostic::on_unimplemented(
    message = "this changes a copy of the element, and the change is lost",
    label = "`get` gives a copy",
    note = "read it into a variable, change that, and write it back with `set`"
)]
pub trait Kept {}

impl Kept for () {}

signatures! {
    [fn type_of<T>(_: &T) -> Type<T>]
    [fn not_lost(_: impl Kept)]
}

pub trait Otherwise {
    fn agree(&self, _: Slot<Flag<false>>) {}
    fn kept(&self) {}
}

impl<A, B> Otherwise for Pair<A, B> {}
impl<T: ?Sized> Otherwise for Type<T> {}
impl<L: ?Sized, R> Otherwise for Operands<L, R> {}
impl<L: ?Sized, I> Otherwise for Indexing<L, I> {}
impl<F, A> Otherwise for Invocation<F, A> {}

/// The traits that every shadow has in scope, apart from the twins.
pub mod traits {
    pub use super::{
        AsConstant as _, AsConstructor as _, AsFunction as _, CloneProbe as _, IntegerDigits as _,
        Invoked as _, OptionVariants as _, OtherBorrow as _, Otherwise as _, ResultVariants as _,
        UnsizedStep as _,
        heap::{Collect as _, Collections as _, Pointers as _, ToText as _, ToVec as _},
    };
    pub use crate::std_twins::operators::{Indexed as _, IndexedMut as _};
}
