//! Names in patterns and struct literals: which variant or constant they are, or a binding.

use super::{PhantomData, Signature, Slot, diverge};
use crate::describe::{Braced, Captures, Constructs, Name, Typed};
use std::ops::Deref;

/// Finds the type `T` of a pattern behind the references of the matched value's type `U`, which
/// gives a variant its generic arguments.
pub struct Behind<U: ?Sized, T>(PhantomData<T>, PhantomData<U>);

impl<T> Behind<T, T> {
    signatures!([fn matches(&self)]);
}

impl<U: Deref + ?Sized, T> Deref for Behind<U, T> {
    type Target = Behind<U::Target, T>;

    fn deref(&self) -> &Self::Target {
        diverge()
    }
}

signatures! {
    [fn behind<U, T>(_: U, _: T) -> Behind<U, T>]
    [fn constructor<F: Signature<A, T>, A, T>(_: Slot<Constructs<F, T>>, _: F) -> T]
    [fn braced<T, F: Fn(&T) -> bool>(_: Slot<Braced<T, F>>, _: T, _: F) -> T]
    [fn name<T, F: Fn(&mut Vec<u64>) -> PhantomData<T>>(_: Slot<Name<T, F>>, _: F) -> T]
    [fn captures<F: Fn()>(_: Slot<Captures<F>>, _: F)]
}

/// The body of the closure that [`name`] takes. Unlike the rest, it runs.
pub fn flatten<T: Typed>(value: &T, words: &mut Vec<u64>) -> PhantomData<T> {
    value.gpuca_flatten(words);
    PhantomData
}
