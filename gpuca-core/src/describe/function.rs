//! The description of a function: its *outline*, which is the body's structure as text, and the
//! *facts* that rustc inferred for it, such as types, constants and callees. Each fact is carried
//! by the type of a zero-sized *slot* in the function's `shadow`.

use super::{Intrinsic, TypeRef, Typed, Value, types::for_each_tuple};
use gpuca_ir::{Origin, Role};
use std::{any, marker::PhantomData, panic::Location};

/// One instance of a device function.
#[derive(Clone, Copy)]
pub struct Function {
    pub(crate) outline: &'static [&'static str],
    pub(crate) facts: &'static Fact,
    pub(crate) module: &'static str,
    pub(crate) origin: Origin,
    pub(crate) role: Option<Role>,
    pub(crate) intrinsic: Option<Intrinsic>,
    /// The location of the function's name, which the outline's lines count from.
    pub(crate) location: &'static Location<'static>,
}

impl Function {
    /// `S` holds the shadow's slots, in nested tuples.
    #[track_caller]
    pub fn new<S: Knows>(module: &'static str, outline: &'static [&'static str], _: S) -> Self {
        Self {
            outline,
            module,
            facts: const { &S::FACT },
            origin: Origin::Author,
            role: None,
            intrinsic: None,
            location: Location::caller(),
        }
    }

    /// For core's own functions.
    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn with_intrinsic(self, intrinsic: Intrinsic) -> Self {
        let intrinsic = Some(intrinsic);
        Self { intrinsic, ..self }
    }

    /// For a function that an analysis must recognise.
    pub fn with_role(self, role: Role) -> Self {
        let role = Some(role);
        Self { role, ..self }
    }
}

/// Gives the identity of a function's instance, and its description.
pub type Callee = fn() -> (any::TypeId, Function);

/// What rustc inferred for one slot.
pub enum Fact {
    /// The facts of several slots.
    Slots(&'static [Fact]),
    /// The type of a value.
    Type(TypeRef),
    /// The targets of a call or an operator. None, if it is built in.
    Calls(&'static [Callee]),
    /// The function that a probe describes, and the identity of the host's function. A twin has
    /// none.
    Probed(Callee, fn() -> any::TypeId),
    /// What a probe found for a path, and the identity and the name of what the path names.
    Path(&'static Fact, fn() -> (any::TypeId, &'static str)),
    /// A type, and a function that flattens a value of it.
    Constant(TypeRef, fn(&mut Vec<u64>)),
    /// The name is a local variable.
    Local,
    /// A constructor as a function: the type that it makes, and the variant. That is `None` if the
    /// function turns out not to be a constructor.
    Constructor(TypeRef, fn() -> Option<u32>),
    /// A path before braces: its type, and the variants that it may be.
    Braced(TypeRef, fn() -> Vec<u32>),
    /// The name of a type in the shadow, and in the witness.
    Names([fn() -> &'static str; 2]),
    /// The answer to a question about types.
    Flag(bool),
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
    assert!(size_of::<F>() == 0, "a fact cannot depend on a local");
    // SAFETY: it has no bytes, and every caller's bound says that it can be called, which only
    // closures, function items and references to them can. A reference has bytes.
    unsafe { std::mem::zeroed() }
}

/// The [`Callee`] that the function `describe` describes.
pub fn callee<A, F: Fn(PhantomData<A>) -> Function>(describe: F) -> (any::TypeId, Function) {
    (typeid::of::<F>(), describe(PhantomData))
}

/// Carries a type.
pub struct Of<T: ?Sized>(PhantomData<T>);

impl<T: Typed + ?Sized> Knows for Of<T> {
    const FACT: Fact = Fact::Type(TypeRef::of::<T>());
}

/// Carries the type of a closure.
pub struct Callable<F: ?Sized>(PhantomData<F>);

impl<F: ?Sized> Knows for Callable<F> {
    const FACT: Fact = Fact::Type(TypeRef::closure::<F>());
}

/// Carries the function `O` with parameters `A` that `F` describes. For a twin, `O` is `()`.
pub struct Called<A, F, O>(PhantomData<(A, F, O)>);

impl<A, F: Fn(PhantomData<A>) -> Function + Copy, O> Knows for Called<A, F, O> {
    const FACT: Fact = Fact::Probed(|| callee(stateless::<F>()), typeid::of::<O>);
}

/// Carries the fact of `K`, for a path that names `F`.
pub struct Named<K, F>(PhantomData<(K, F)>);

impl<K: Knows, F> Knows for Named<K, F> {
    const FACT: Fact = Fact::Path(&K::FACT, || (typeid::of::<F>(), any::type_name::<F>()));
}

/// Carries a yes or a no.
pub struct Flag<const YES: bool>;

impl<const YES: bool> Knows for Flag<YES> {
    const FACT: Fact = Fact::Flag(YES);
}

/// Carries whether a name is a local: only then does the closure `F`, which borrows it, capture
/// anything.
pub struct Captures<F>(PhantomData<F>);

impl<F> Knows for Captures<F> {
    const FACT: Fact = Fact::Flag(size_of::<F>() != 0);
}

/// Says that the operation is built in, and calls nothing.
pub struct Builtin;

impl Knows for Builtin {
    const FACT: Fact = Fact::Calls(&[]);
}

/// Carries the value that `F` returns.
pub struct ValueOf<T, F>(PhantomData<(T, F)>);

impl<T: Typed, F: Fn() -> T + Copy> Knows for ValueOf<T, F> {
    const FACT: Fact = {
        assert!(
            size_of::<F>() == 0,
            "a constant in a kernel cannot depend on a local"
        );
        Fact::Constant(TypeRef::of::<T>(), |words| {
            stateless::<F>()().gpuca_flatten(words)
        })
    };
}

/// Carries what a name of type `T` is: `F` flattens its value, and captures it if it is a local.
pub struct Name<T, F>(PhantomData<(T, F)>);

impl<T: Typed, F: Fn(&mut Vec<u64>) -> PhantomData<T> + Copy> Knows for Name<T, F> {
    const FACT: Fact = match size_of::<F>() {
        0 => Fact::Constant(TypeRef::of::<T>(), |words| _ = stateless::<F>()(words)),
        _ => Fact::Local,
    };
}

/// Carries which variant of `T` the function `F` makes.
pub struct Constructs<F, T>(PhantomData<(F, T)>);

impl<F, T: Typed> Knows for Constructs<F, T> {
    const FACT: Fact = Fact::Constructor(TypeRef::of::<T>(), || {
        let mut numbered = (0..).zip(T::gpuca_constructors());
        let found = numbered.find(|(_, constructor)| *constructor == Some(typeid::of::<F>()));
        found.map(|(variant, _)| variant)
    });
}

/// Carries which variant of `T` the test `F` accepts, found by trying it on a value of each.
pub struct Braced<T, F>(PhantomData<(T, F)>);

impl<T: Typed, F: Fn(&T) -> bool + Copy> Knows for Braced<T, F> {
    const FACT: Fact = Fact::Braced(TypeRef::of::<T>(), || {
        let mut untried = Vec::new();
        for (variant, sample) in (0..).zip(T::gpuca_variants(&mut 0)) {
            match sample {
                Some(value) if stateless::<F>()(&value) => return vec![variant],
                Some(_) => {}
                None => untried.push(variant),
            }
        }
        untried
    });
}

/// The identity of a function.
pub fn identity<F>(_: F) -> Option<any::TypeId> {
    Some(typeid::of::<F>())
}

/// Carries the function `F` that formats a message.
pub struct Formats<F>(PhantomData<F>);

impl<F: Fn(&[Value]) -> String + Copy> Knows for Formats<F> {
    const FACT: Fact = Fact::Format(|values| stateless::<F>()(values));
}
