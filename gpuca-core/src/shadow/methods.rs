//! Checks that rustc resolves a method call to the method whose probe the shadow found.
//!
//! Lookup tries the receiver's type, then `&` and `&mut` of it, and then dereferences. A method
//! without a probe could win at an earlier step than the probe's, or at the same step if it is
//! inherent. So each call is tried again by its real name on the earlier steps, and each impl of
//! a trait on its own type. A *rival* trait has that name too, and must be what is found.
//! At the probe's own step, the real method must take the same arguments and give the same type.

use super::{PhantomData, Probe, diverge};
use crate::{
    describe::{Fact, Knows, callee},
    device::Shared,
    std_twins as twin,
};
use std::{
    any::TypeId,
    ops::{self, Deref, DerefMut},
};

/// Carries the types of a call: of its receiver, of the probe's `self`, and of its result.
pub type Call<R, S, T> = PhantomData<(S, T, *const R)>;

/// What a rival's method returns.
pub struct Rival;

/// The receiver of a method. For one that numbers have, lookup starts at this type, so that a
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

/// Replays auto-dereferencing from the receiver's type `U` to the type `S` of the probe's `self`.
/// `P` lists the types of the earlier steps, and `N` fills the entries that have no type to test.
pub struct Lookup<U: ?Sized, S, P, N>(PhantomData<(S, P, N)>, PhantomData<U>);

/// The list of earlier steps, of which there are at most six.
type Six<N> = (N, N, N, N, N, N);

// The method's name is the error that an author sees if no step reaches `S`. It gives the
// candidates that come before `S` in the last step, and the list of earlier steps.
#[allow(non_snake_case)]
impl<U, P, N> Lookup<U, U, P, N> {
    signatures!([fn kernels_follow_no_own_Deref_and_few_references(&self) -> (N, N, P)]);
}

#[allow(non_snake_case)]
impl<U, P, N> Lookup<U, &U, P, N> {
    signatures!([fn kernels_follow_no_own_Deref_and_few_references(&self) -> (U, N, P)]);
}

#[allow(non_snake_case)]
impl<'a, U, P, N> Lookup<U, &'a mut U, P, N> {
    signatures!([fn kernels_follow_no_own_Deref_and_few_references(&self) -> (U, &'a U, P)]);
}

#[allow(non_snake_case)]
impl<U: ?Sized, P, N> Lookup<*mut U, *const U, P, N> {
    signatures!([fn kernels_follow_no_own_Deref_and_few_references(&self) -> (*mut U, N, P)]);
}

/// The same for a slice, which no method takes by value.
#[allow(non_snake_case)]
pub trait UnsizedStep<Steps> {
    fn kernels_follow_no_own_Deref_and_few_references(&self) -> Steps {
        diverge()
    }
}

impl<U: ?Sized, P, N> UnsizedStep<(N, N, P)> for Lookup<U, &U, P, N> {}
impl<'a, U: ?Sized, P, N> UnsizedStep<(N, &'a U, P)> for Lookup<U, &'a mut U, P, N> {}

macro_rules! steps {
    ($([$($generics:tt)*] $from:ty => $to:ty, $before:ty => $after:ty;)*) => {$(
        impl<$($generics)*, S, A, B, C, D, N> Deref for Lookup<$from, S, $before, N> {
            type Target = Lookup<$to, S, $after, N>;

            fn deref(&self) -> &Self::Target {
                diverge()
            }
        }
    )*};
}

// The rival takes `&mut self`, so it ends a lookup on `&mut U` before that has tried `&&mut U`.
steps! {
    ['a, U: ?Sized, E] &'a U => U, (A, B, C, D, E, N) => (&'a U, A, B, C, D, E);
    ['a, U: ?Sized] &'a mut U => U, (A, B, C, D, N, N) => (&'a mut U, &'a &'a mut U, A, B, C, D);
    [T, const LENGTH: usize, E] [T; LENGTH] => [T], (A, B, C, D, E, N) => ([T; LENGTH], A, B, C, D, E);
    [T, E] Shared<T> => T, (A, B, C, D, E, N) => (Shared<T>, A, B, C, D, E);
}

#[diagnostic::on_unimplemented(
    message = "Rust calls a method here that kernels do not know",
    label = "a kernel would call another method of this name",
    note = "put `#[gpuca_fn]` on the `impl` that Rust uses, or above its `#[derive]`; or name the method that you mean, as in `Type::method(value)`"
)]
pub trait NoEarlierMethod {}

#[diagnostic::do_not_recommend]
impl NoEarlierMethod for (Rival, Rival) {}

#[diagnostic::do_not_recommend]
impl NoEarlierMethod for Six<Rival> {}

/// Keeps a type uninferred as long as `Self` is, so that a missing probe causes no second error.
pub trait Inferred {
    type Then<T>;
}

impl<S> Inferred for S {
    type Then<T> = T;
}

signatures! {
    [fn receiver<R: ?Sized, S, T>(_: Call<R, S, T>, _: &R) -> Receiver<R>]
    [fn lookup<R: ?Sized, S: Inferred, T, N>(_: Call<R, S, T>, _: PhantomData<N>) -> S::Then<Lookup<R, S, Six<N>, N>>]
    [fn argument<A>(_: PhantomData<A>, _: A) -> A]
    [fn found<R: ?Sized, S, T>(_: Call<R, S, T>) -> S]
    [fn gives<R: ?Sized, S, T>(_: Call<R, S, T>, _: T)]
    [fn no_earlier_method(_: impl NoEarlierMethod)]
}

/// The probe of `clone` for every type that the host can clone. Without a twin, `hit.clone()` would
/// otherwise go on to clone the reference, and the error would not say what is missing.
#[allow(non_snake_case)]
pub trait CloneProbe: Clone {
    fn clone__needs_gpuca_fn(&self) -> Probe<Self, Clones<Self, false>, &Self> {
        diverge()
    }

    fn clone_from__needs_gpuca_fn(&mut self, _: &Self) -> Probe<(), Clones<Self, true>, &mut Self> {
        diverge()
    }
}

/// Carries the twin of `T`'s `clone`, or of its `clone_from`.
pub struct Clones<T, const FROM: bool>(PhantomData<T>);

impl<T: twin::Clone> Knows for Clones<T, false> {
    const FACT: Fact = Fact::Probed(|| callee(T::clone__describe), TypeId::of::<()>);
}

impl<T: twin::Clone> Knows for Clones<T, true> {
    const FACT: Fact = Fact::Probed(|| callee(T::clone_from__describe), TypeId::of::<()>);
}

impl<T: Clone> CloneProbe for T {}

/// Tells whether an operator's trait is in scope: its method of that name gives `()` if so, and
/// otherwise lookup goes on to [`OutOfScope`].
pub struct Operand;

pub struct OutOfScope;

impl Deref for Operand {
    type Target = OutOfScope;

    fn deref(&self) -> &OutOfScope {
        diverge()
    }
}

/// The shadow looks a method up both with and without the operators' probes. This sends the lookup
/// that does not match the author's scope to [`Ignored`].
pub trait Scope: Sized {
    type With<'a, R: ?Sized + 'a>;
    type Without<'a, R: ?Sized + 'a>;
    type Chosen<A, B>;

    fn split<'a, R: ?Sized>(&self, _: Receiver<R>) -> (Self::With<'a, R>, Self::Without<'a, R>) {
        diverge()
    }

    fn choose<A, B>(self, _: A, _: B) -> Self::Chosen<A, B> {
        diverge()
    }
}

impl Scope for () {
    type With<'a, R: ?Sized + 'a> = &'a mut R;
    type Without<'a, R: ?Sized + 'a> = &'a Ignored;
    type Chosen<A, B> = A;
}

impl Scope for OutOfScope {
    type With<'a, R: ?Sized + 'a> = &'a Ignored;
    type Without<'a, R: ?Sized + 'a> = &'a mut R;
    type Chosen<A, B> = B;
}

pub struct Ignored;

macro_rules! operators {
    ($($operator:ident $method:ident $probe:ident ($this:ty $(, $right:ty)?) $(-> $output:ident)?;)*) => {$(
        impl ops::$operator for Operand {
            $(type $output = ();)?
            fn $method(self: $this $(, _: $right)?) {}
        }

        #[allow(clippy::should_implement_trait)]
        impl OutOfScope {
            signatures!([fn $method(&self $(, _: $right)?) -> Self]);
        }

        #[allow(non_snake_case)]
        impl Ignored {
            pub fn $probe(&self $(, _: impl Fits<$right>)?) {}
        }
    )*};
}

/// Any argument.
pub trait Fits<T> {}

impl<A, T> Fits<T> for A {}

operators! {
    Add add add__needs_gpuca_fn (Self, Operand) -> Output;
    AddAssign add_assign add_assign__needs_gpuca_fn (&mut Self, Operand);
    Sub sub sub__needs_gpuca_fn (Self, Operand) -> Output;
    SubAssign sub_assign sub_assign__needs_gpuca_fn (&mut Self, Operand);
    Mul mul mul__needs_gpuca_fn (Self, Operand) -> Output;
    MulAssign mul_assign mul_assign__needs_gpuca_fn (&mut Self, Operand);
    Div div div__needs_gpuca_fn (Self, Operand) -> Output;
    DivAssign div_assign div_assign__needs_gpuca_fn (&mut Self, Operand);
    Rem rem rem__needs_gpuca_fn (Self, Operand) -> Output;
    RemAssign rem_assign rem_assign__needs_gpuca_fn (&mut Self, Operand);
    BitAnd bitand bitand__needs_gpuca_fn (Self, Operand) -> Output;
    BitAndAssign bitand_assign bitand_assign__needs_gpuca_fn (&mut Self, Operand);
    BitOr bitor bitor__needs_gpuca_fn (Self, Operand) -> Output;
    BitOrAssign bitor_assign bitor_assign__needs_gpuca_fn (&mut Self, Operand);
    BitXor bitxor bitxor__needs_gpuca_fn (Self, Operand) -> Output;
    BitXorAssign bitxor_assign bitxor_assign__needs_gpuca_fn (&mut Self, Operand);
    Shl shl shl__needs_gpuca_fn (Self, Operand) -> Output;
    ShlAssign shl_assign shl_assign__needs_gpuca_fn (&mut Self, Operand);
    Shr shr shr__needs_gpuca_fn (Self, Operand) -> Output;
    ShrAssign shr_assign shr_assign__needs_gpuca_fn (&mut Self, Operand);
    Neg neg neg__needs_gpuca_fn (Self) -> Output;
    Not not not__needs_gpuca_fn (Self) -> Output;
}
