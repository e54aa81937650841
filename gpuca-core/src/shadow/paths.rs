//! Resolves a path to a function, a constructor or a constant, and finds its description.

use super::{Call, Function, PhantomData, Probe, Slot, diverge};
use crate::describe::{Called, Constructs, Knows, Named, Typed, ValueOf};
use std::ops::Deref;

/// The result of the probe of a function that never returns.
pub struct Diverging<K, S = ()>(PhantomData<(K, S)>);

/// The result of the probe of a constructor of `T`.
pub struct Constructor<T>(PhantomData<T>);

impl<R, A, D: Fn(PhantomData<A>) -> Function, O, S> Probe<R, Called<A, D, O>, S> {
    signatures!([fn new(_: A, _: D, _: O) -> Self]);
}

impl<A, D: Fn(PhantomData<A>) -> Function, O, S> Diverging<Called<A, D, O>, S> {
    signatures!([fn new(_: A, _: D, _: O) -> Self]);
}

// `record` ends a method call. It is a method, so that the type which the context expects is not
// forced on the probe's result. `confirm` takes the function that a path really names, and its
// result.
impl<R, K, S> Probe<R, K, S> {
    signatures! {
        [fn record<U: ?Sized>(self, _: Slot<K>, _: Call<U, S, R>) -> R]
        [fn confirm<F>(self, _: Slot<Named<K, F>>, _: F, _: R)]
    }
}

impl<K, S> Diverging<K, S> {
    signatures! {
        [fn record<U: ?Sized>(self, _: Slot<K>, _: Call<U, S, ()>) -> !]
        [fn confirm<F>(self, _: Slot<Named<K, F>>, _: F, _: ())]
    }
}

impl<T> Constructor<T> {
    signatures! {
        [fn of_self() -> Self]
        [fn probes(self) -> Self]
        [fn needs_gpuca_fn<A>(self, _: A) -> Self]
        [fn confirm<F>(self, _: Slot<Constructs<F, T>>, _: F, _: T)]
    }
}

/// The probes of the variants of std's enums. The derive gives other enums theirs.
#[allow(non_snake_case)]
pub trait OptionVariants<T>: Sized {
    fn Some__needs_gpuca_fn(_: T) -> Constructor<Self> {
        diverge()
    }
}

impl<T> OptionVariants<T> for Option<T> {}

#[allow(non_snake_case)]
pub trait ResultVariants<T, E>: Sized {
    fn Ok__needs_gpuca_fn(_: T) -> Constructor<Self> {
        diverge()
    }

    fn Err__needs_gpuca_fn(_: E) -> Constructor<Self> {
        diverge()
    }
}

impl<T, E> ResultVariants<T, E> for Result<T, E> {}

/// A function from the tuple `A` to `R`.
pub trait Signature<A, R> {}

/// An `FnMut` that takes the tuple `A`.
pub trait Repeatable<A> {}

/// The callee of a call with the tuple `A`. Method lookup skips references as the call does.
pub trait Invoked<A>: Sized {
    fn gpuca_invoked(&self, _: A) -> Self {
        diverge()
    }
}

macro_rules! arities {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F: Fn($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Signature<($($first, $($rest,)*)?), R> for F {}
        impl<F: FnMut($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Repeatable<($($first, $($rest,)*)?)> for F {}
        impl<F: FnOnce($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Invoked<($($first, $($rest,)*)?)> for F {}
        $(arities!($($rest)*); const _: &str = stringify!($first);)?
    };
}
arities!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15);

/// The struct that the macro declares under a free function's name, so that every `use` of the
/// function imports it too. The function's probe is its method.
pub trait Companion {}

/// The fallback in the type namespace for a constant, or for a function without a companion.
pub struct NoCompanion {}

/// A path into a module: the value `F` that it names, a fresh instance `I` of that, and the type
/// `C` that it names too, which for a constructor is what it makes. `L` lists std's functions.
pub struct Item<F, I, C, L>(PhantomData<(F, I, C, L)>);

impl<F, C: Companion, L> Item<F, F, C, L> {
    signatures!([fn select(&self) -> Found<C>]);
}

impl<F, I, L> Item<F, I, NoCompanion, L> {
    signatures!([fn select(&self) -> Candidates<I, L>]);
}

pub trait AsConstructor<C> {
    fn select(&self) -> Constructor<C> {
        diverge()
    }
}

impl<F, C, L> AsConstructor<C> for Item<F, F, C, L> {}

pub struct Found<C>(PhantomData<C>);

impl<C> Found<C> {
    signatures!([fn probes(self) -> C]);
}

/// Finds the companion for `I` by method lookup, which walks along the list `L` of std's
/// functions. No trait can be implemented for a function's type, but two can be unified.
pub struct Candidates<I, L>(PhantomData<(I, L)>);

impl<F, C, Rest> Candidates<F, (F, C, Rest)> {
    signatures!([fn probes(&self) -> C]);
}

impl<I> Candidates<I, ()> {
    signatures!([fn probes<C>(&self) -> C where I: DeviceFunction<C>]);
}

impl<I, F, C, Rest> Deref for Candidates<I, (F, C, Rest)> {
    type Target = Candidates<I, Rest>;

    fn deref(&self) -> &Self::Target {
        diverge()
    }
}

/// Has no impl, so requiring it gives this error.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from a kernel",
    label = "only the host has it",
    note = "put `#[gpuca_fn]` on its definition"
)]
pub trait DeviceFunction<C> {}

/// A path of type `T` that is not called, which `G` returns. Lookup tries it as a function first.
pub struct Thunk<T, G>(PhantomData<(T, G)>);

pub trait AsFunction<T, A, R>: Sized {
    /// For a path into a module: what finds its probe, and its arguments and result.
    fn in_module<I, C, L>(self, _: T, _: I, _: C, _: PhantomData<L>) -> (Item<T, I, C, L>, A, R) {
        diverge()
    }

    /// For a path into a type, with its probe.
    fn with_probe<P: ProbeOf<T, R>>(self, _: Slot<P::Known>, _: impl Signature<A, P>) -> T {
        diverge()
    }

    /// For a path into a type that is no function of the author's.
    fn without_probe(self, _: Slot<Constructs<T, R>>) -> T {
        diverge()
    }
}

impl<T: Signature<A, R>, G, A, R> AsFunction<T, A, R> for Thunk<T, G> {}

pub trait AsConstant<T, G> {
    fn in_module<C, L>(&self, _: T, _: T, _: C, _: PhantomData<L>) -> (Constant<T, G, C>, (), ()) {
        diverge()
    }

    fn with_probe(&self, _: Slot<ValueOf<T, G>>, _: ()) -> T {
        diverge()
    }

    fn without_probe(&self, _: Slot<ValueOf<T, G>>) -> T {
        diverge()
    }
}

impl<T, G> AsConstant<T, G> for Thunk<T, G> {}

/// What a probe returns, for the function `F` with the result `R`.
pub trait ProbeOf<F, R> {
    type Known: Knows;
}

impl<F, R, K, S> ProbeOf<F, R> for Probe<R, K, S>
where
    Named<K, F>: Knows,
{
    type Known = Named<K, F>;
}

impl<F, T: Typed> ProbeOf<F, T> for Constructor<T> {
    type Known = Constructs<F, T>;
}

/// A constant of type `T`, which `G` returns, beside a type `C` of its name.
pub struct Constant<T, G, C>(PhantomData<(T, G, C)>);

/// A unit struct or a unit variant. This gives `C` its generic arguments.
impl<T, G> Constant<T, G, T> {
    signatures!([fn select(&self) -> Evaluated<T, G>]);
}

impl<T, G, C> Deref for Constant<T, G, C> {
    type Target = Evaluated<T, G>;

    fn deref(&self) -> &Self::Target {
        diverge()
    }
}

/// Has, for a constant, the methods that a companion has for a function.
pub struct Evaluated<T, G>(PhantomData<(T, G)>);

impl<T, G> Evaluated<T, G> {
    signatures! {
        [fn select(&self) -> Self]
        [fn probes(self) -> Self]
        [fn needs_gpuca_fn(self, _: ()) -> Self]
        [fn confirm(self, _: Slot<ValueOf<T, G>>, _: T, _: ())]
    }
}

signatures! {
    [fn item<F, I, C, L>(_: F, _: I, _: C, _: PhantomData<L>) -> Item<F, I, C, L>]
    [fn entry<F, C, Rest>(_: F, _: C, _: PhantomData<Rest>) -> PhantomData<(F, C, Rest)>]
    [fn thunk<T, G: Fn() -> T>(_: G) -> Thunk<T, G>]
}

/// Chooses the first of two spellings of a path's probe.
#[doc(hidden)]
#[macro_export]
macro_rules! first_guess {
    ($first:tt $second:tt) => {
        $first
    };
}

/// Chooses the second.
#[doc(hidden)]
#[macro_export]
macro_rules! second_guess {
    ($first:tt $second:tt) => {
        $second
    };
}
