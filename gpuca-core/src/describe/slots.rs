//! The parts of `shadow` that the twins of std need too, which lie below that module.

use super::{Fact, Knows};
use std::marker::PhantomData;

/// A zero-sized marker in a shadow. Type inference decides `K`, which carries a [`Fact`].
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

/// What a probe returns: the function's result type, the fact for the caller's slot, and the type
/// of its `self`.
pub struct Probe<R, K, S = ()>(PhantomData<(R, K, S)>);

/// What the marker method that stands beside each `#[gpuca_fn]` method returns.
pub struct Annotated;
