//! Compile-time checks that the macro emits beside an impl of a trait: that the trait is the one
//! that its name suggests, and that no inherent method without a probe hides one of its methods.

use super::{Annotated, Pair, Rival, diverge};

/// The receiver where there is nothing to test. Its only method is the rival trait's.
pub struct Nothing;

/// What the fallback for a marker method returns, where the method lacks `#[gpuca_fn]`.
pub struct Unmarked;

impl Annotated {
    signatures!([fn gpuca_keep<T>(self, _: T) -> Nothing]);
}

impl Unmarked {
    signatures!([fn gpuca_keep<T>(self, _: T) -> T]);
}

#[diagnostic::on_unimplemented(
    message = "this type has a method of its own that hides the trait's, and kernels do not know it",
    label = "a kernel would call the trait's method in its place",
    note = "put `#[gpuca_fn]` on the `impl` block of the type's own method, or rename one of the two"
)]
pub trait NotHidden {}

#[diagnostic::do_not_recommend]
impl NotHidden for Rival {}

pub struct IsStd;

pub struct IsOwn;

impl<F> Pair<F, F> {
    signatures!([fn origin(&self) -> IsStd] [fn gpuca_unify(&self)]);
}

/// The fallback for two types that do not unify.
pub trait Apart {
    fn gpuca_unify(&self) {}
}

impl<A, B> Apart for Pair<A, B> {}

pub trait OwnTrait {
    fn origin(&self) -> IsOwn {
        IsOwn
    }
}

impl<A, B> OwnTrait for Pair<A, B> {}

#[diagnostic::on_unimplemented(
    message = "this trait has the name of one of std's, which kernels take it for",
    note = "import it under another name, as in `use algebra::Add as Plus`, and write that here"
)]
pub trait StdTrait {}

#[diagnostic::do_not_recommend]
impl StdTrait for IsStd {}

signatures! {
    [fn not_hidden(_: impl NotHidden)]
    [fn std_trait(_: impl StdTrait)]
}

/// The fallback for the macro that lists the methods of a trait with `#[gpuca_fn]`.
#[doc(hidden)]
#[macro_export]
macro_rules! unknown_trait {
    ($($subject:tt)*) => {
        ::core::compile_error!(
            "kernels do not know this trait: put `#[gpuca_fn]` on it too, or if it is std's, remove the attribute here"
        );
    };
}
