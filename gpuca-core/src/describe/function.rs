//! Descriptions of functions: the macro's outline, and the facts that rustc inferred for it.

use super::{TypeRef, Typed, Value, types::for_each_tuple};
use std::{any, marker::PhantomData, panic::Location};

/// One instance of a device function.
#[derive(Clone, Copy)]
pub struct Function {
    pub(crate) outline: &'static [&'static str],
    pub(crate) facts: &'static Fact,
    /// Of the function's name, which the outline's lines count from.
    pub(crate) location: &'static Location<'static>,
}

impl Function {
    /// `S` holds the shadow's slots, in nested tuples.
    #[track_caller]
    pub fn new<S: Knows>(outline: &'static [&'static str], _: S) -> Self {
        Self {
            outline,
            facts: const { &S::FACT },
            location: Location::caller(),
        }
    }
}

/// Gives the identity of a function's instance, and its description.
pub type Callee = fn() -> (any::TypeId, Function);

/// What a slot knows.
pub enum Fact {
    /// Those of several slots.
    Slots(&'static [Fact]),
    /// The type of a value.
    Type(TypeRef),
    /// The targets of a call or an operator. None, if it is built in.
    Calls(&'static [Callee]),
    /// A type, and a function that flattens a value of it.
    Constant(TypeRef, fn(&mut Vec<u64>)),
    /// The path of a constructor.
    Name(fn() -> &'static str),
    /// A constructor as a function: what it makes, and its path.
    Constructor(TypeRef, fn() -> &'static str),
    /// Formats the values of a panic or a print.
    Format(fn(&[Value]) -> String),
}

/// A type that carries a fact. Constant evaluation gathers them, so slots cost no code.
pub trait Knows {
    /// The fact.
    const FACT: Fact;
}

impl<K: Knows> Knows for PhantomData<K> {
    const FACT: Fact = K::FACT;
}

macro_rules! tuple {
    ($($slot:ident $index:tt)*) => {
        impl<$($slot: Knows),*> Knows for ($($slot,)*) {
            const FACT: Fact = Fact::Slots(&[$($slot::FACT),*]);
        }
    };
}
for_each_tuple!(tuple);

/// The only value of a closure that captures nothing, or of a function item.
#[allow(unsafe_code)]
fn stateless<F: Copy>() -> F {
    const {
        assert!(
            size_of::<F>() == 0,
            "a constant in a kernel cannot depend on a local"
        )
    };
    // SAFETY: it has no bytes, and every caller's bound says that it can be called, which only
    // closures, function items and references to them can. A reference has bytes.
    unsafe { std::mem::zeroed() }
}

/// The [`Callee`] that the function `describe` describes.
pub fn callee<A, F: Fn(PhantomData<A>) -> Function>(describe: F) -> (any::TypeId, Function) {
    (typeid::of::<F>(), describe(PhantomData))
}

/// Knows a type.
pub struct Of<T: ?Sized>(PhantomData<T>);

impl<T: Typed + ?Sized> Knows for Of<T> {
    const FACT: Fact = Fact::Type(TypeRef::of::<T>());
}

/// Knows the type of a closure.
pub struct Callable<F: ?Sized>(PhantomData<F>);

impl<F: ?Sized> Knows for Callable<F> {
    const FACT: Fact = Fact::Type(TypeRef::closure::<F>());
}

/// Knows the function with parameters `A` that `F` describes.
pub struct Called<A, F>(PhantomData<(A, F)>);

impl<A, F: Fn(PhantomData<A>) -> Function + Copy> Knows for Called<A, F> {
    const FACT: Fact = Fact::Calls(&[|| callee(stateless::<F>())]);
}

/// Knows that the lowering has the operation itself.
pub struct Builtin;

impl Knows for Builtin {
    const FACT: Fact = Fact::Calls(&[]);
}

/// Knows the value that `F` returns.
pub struct ValueOf<T, F>(PhantomData<(T, F)>);

impl<T: Typed, F: Fn() -> T + Copy> Knows for ValueOf<T, F> {
    const FACT: Fact = Fact::Constant(TypeRef::of::<T>(), |words| {
        stateless::<F>()().flatten(words)
    });
}

/// Knows the path of the constructor `F`.
pub struct NameOf<F>(PhantomData<F>);

impl<F> Knows for NameOf<F> {
    const FACT: Fact = Fact::Name(any::type_name::<F>);
}

/// Knows that the constructor `F` makes a `T`.
pub struct Constructs<F, T>(PhantomData<(F, T)>);

impl<F, T: Typed> Knows for Constructs<F, T> {
    const FACT: Fact = Fact::Constructor(TypeRef::of::<T>(), any::type_name::<F>);
}

/// Knows how `F` formats.
pub struct Formats<F>(PhantomData<F>);

impl<F: Fn(&[Value]) -> String + Copy> Knows for Formats<F> {
    const FACT: Fact = Fact::Format(|values| stateless::<F>()(values));
}
