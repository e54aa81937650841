//! What the shadow of a function calls. These exist for their signatures, and never run.

#![allow(missing_docs)]

use super::{Callable, Called, Constructs, Fact, Formats, Knows, NameOf, Of, Value, ValueOf};
use crate::std_twins as twin;
use std::ops::{Deref, DerefMut};

pub use super::Function;
pub use crate::std_twins::operators::slots::*;
pub use std::marker::PhantomData;

/// Inference decides what it knows.
pub struct Slot<K: ?Sized>(PhantomData<K>);

impl<K: ?Sized> Clone for Slot<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: ?Sized> Copy for Slot<K> {}

impl<K: Knows + ?Sized> Knows for Slot<K> {
    const FACT: Fact = K::FACT;
}

/// Makes what follows unreachable.
pub fn diverge() -> ! {
    unreachable!("a shadow never runs")
}

macro_rules! signatures {
    ($([$($signature:tt)*])*) => {$(
        pub $($signature)* { diverge() }
    )*};
}

signatures! {
    [fn conjure<T>(_: PhantomData<T>) -> T]
    [fn typed<T>(_: Slot<Of<T>>, _: T) -> T]
    [fn returns<T>(_: Slot<Of<T>>, _: T) -> !]
    [fn callable<F: ?Sized>(_: Slot<Callable<F>>, _: &F)]
    [fn constant<T, F: Fn() -> T>(_: Slot<ValueOf<T, F>>, _: F) -> T]
    [fn thunk<T, F: Fn() -> T>(_: F) -> Thunk<T, F>]
    [fn named<F>(_: Slot<NameOf<F>>, _: F) -> F]
    [fn panic<F: Fn(&[Value]) -> String, V>(_: Slot<Formats<F>>, _: F, _: V) -> !]
    [fn print<F: Fn(&[Value]) -> String, V>(_: Slot<Formats<F>>, _: F, _: V)]
    [fn iterate<I: twin::IntoIterator>(_: Slot<twin::Iteration<I>>, _: I) -> I::IntoIter]
    [fn attempt<T: twin::Try<R>, R>(_: Slot<twin::Attempt<T, R>>, _: Slot<Of<R>>, _: T) -> T::Success]
    [fn receiver<R: ?Sized>(_: &R) -> Receiver<R>]
    [fn candidates<I, L>(_: I, _: PhantomData<L>) -> Candidates<I, First<L>>]
    [fn entry<F, C, Rest>(_: F, _: C, _: PhantomData<Rest>) -> PhantomData<(F, C, Rest)>]
    [fn associated_function<A, R, K, F: Signature<A, R>>(_: Slot<K>, _: impl Signature<A, Probe<R, K>>, _: F) -> F]
    [fn free_function<C, A, R, K, F: Signature<A, R>>(_: Slot<K>, _: impl AfterCompanion<C, A, Probe<R, K>>, _: F) -> F]
}

/// What a probe returns: the function's result, and what its caller's slot is to know.
pub struct Probe<R, K>(PhantomData<(R, K)>);

/// What the probe of a function that never returns does.
pub struct Diverging<K>(PhantomData<K>);

impl<R, A, F: Fn(PhantomData<A>) -> Function> Probe<R, Called<A, F>> {
    signatures!([fn new(_: A, _: F) -> Self]);
}

impl<A, F: Fn(PhantomData<A>) -> Function> Diverging<Called<A, F>> {
    signatures!([fn new(_: A, _: F) -> Self]);
}

// Methods, so that the type which the context expects is not forced on the probe's result.
impl<R, K> Probe<R, K> {
    signatures!([fn record(self, _: Slot<K>) -> R]);
}

impl<K> Diverging<K> {
    signatures!([fn record(self, _: Slot<K>) -> !]);
}

/// A function from the tuple `A` to `R`.
pub trait Signature<A, R> {}

/// A function from a companion and the tuple `A` to `R`.
pub trait AfterCompanion<C, A, R> {}

macro_rules! arities {
    ($(($($parameter:ident)*))*) => {$(
        impl<F: Fn($($parameter),*) -> R, R, $($parameter),*> Signature<($($parameter,)*), R> for F {}
        impl<F: Fn(C, $($parameter),*) -> R, C, R, $($parameter),*> AfterCompanion<C, ($($parameter,)*), R> for F {}
    )*};
}
arities!(() (A0) (A0 A1) (A0 A1 A2) (A0 A1 A2 A3) (A0 A1 A2 A3 A4) (A0 A1 A2 A3 A4 A5));

/// A path of type `T`, which `F` returns. Method lookup tries it as a function first.
pub struct Thunk<T, F>(PhantomData<(T, F)>);

pub trait AsConstructor<T, A, R>: Sized {
    fn unit_or_constructor(self, _: Slot<Constructs<T, R>>) -> T {
        diverge()
    }
}

impl<T: Signature<A, R>, F, A, R> AsConstructor<T, A, R> for Thunk<T, F> {}

pub trait AsUnit<T, F> {
    fn unit_or_constructor(&self, _: Slot<ValueOf<T, F>>) -> T {
        diverge()
    }
}

impl<T, F> AsUnit<T, F> for Thunk<T, F> {}

/// The receiver of a method that numbers have. Method lookup tries this type first, so a
/// number's own method goes before a trait's, as in the author's code.
pub struct Receiver<R: ?Sized>(PhantomData<R>);

impl<R: ?Sized> Deref for Receiver<R> {
    type Target = R;

    fn deref(&self) -> &R {
        diverge()
    }
}

impl<R: ?Sized> DerefMut for Receiver<R> {
    fn deref_mut(&mut self) -> &mut R {
        diverge()
    }
}

/// The enum that stands beside a free function, under its name.
pub trait Companion {}

/// Supplies the name that a function without a companion leaves open.
pub enum NoCompanion {}

/// Finds the companion for `I` by method lookup, which walks along the list `L` of std's
/// functions. No trait can be implemented for a function's type, but two can be unified.
pub struct Candidates<I, L>(PhantomData<(I, L)>);

/// The step before the list.
pub struct First<L>(PhantomData<L>);

impl<I: Companion, L> Candidates<I, First<L>> {
    signatures!([fn select(&self) -> I]);
}

impl<F, C, Rest> Candidates<F, (F, C, Rest)> {
    signatures!([fn select(&self) -> C]);
}

impl<I> Candidates<I, ()> {
    signatures!([fn select<C>(&self) -> C where I: DeviceFunction<C>]);
}

/// Has no impl: it carries the message.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from a kernel",
    label = "only the host has it",
    note = "put `#[gpuca_fn]` on its definition"
)]
pub trait DeviceFunction<C> {}

impl<I, L> Deref for Candidates<I, First<L>> {
    type Target = Candidates<I, L>;

    fn deref(&self) -> &Self::Target {
        diverge()
    }
}

impl<I, F, C, Rest> Deref for Candidates<I, (F, C, Rest)> {
    type Target = Candidates<I, Rest>;

    fn deref(&self) -> &Self::Target {
        diverge()
    }
}

/// Two functions. Method lookup tells whether they are one.
pub struct Pair<A, B>(pub A, pub B);

/// What [`Pair`] answers.
pub struct IsOwn<const YES: bool>;

impl<F> Pair<F, F> {
    signatures!([fn first_is_own(&self) -> IsOwn<false>]);
}

pub trait Different {
    fn first_is_own(&self) -> IsOwn<true> {
        IsOwn
    }
}

impl<A, B> Different for Pair<A, B> {}

#[diagnostic::on_unimplemented(
    message = "this type has a `min`, `max` or `clamp` of its own that kernels do not know",
    label = "a kernel would call the one of `Ord` in its place",
    note = "put `#[gpuca_fn]` on the `impl` block of that method"
)]
pub trait Agreeing {}

#[diagnostic::do_not_recommend]
impl<const YES: bool> Agreeing for (IsOwn<YES>, IsOwn<YES>) {}

/// A type that has its own method must have its own probe for it.
pub fn method_has_probe(_: impl Agreeing) {}
