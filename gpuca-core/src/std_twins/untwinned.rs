//! The inherent methods of numbers that have no twin. Each has a probe that cannot be called, and a
//! marker method. So a call of a trait's method of the same name is refused only where Rust would
//! pick the inherent one.

#![allow(non_snake_case)]

use super::{Float, Integer, Signed, Unsigned};
use crate::describe::{
    Builtin,
    slots::{Annotated, Probe, diverge},
};

/// Has no impl, so requiring it gives this error.
#[diagnostic::on_unimplemented(
    message = "kernels do not have this method of `{Self}`",
    note = "write it as a `#[gpuca_fn]` function"
)]
pub trait HasTwin {}

macro_rules! untwinned {
    ($($name:ident for $class:ident { $($probe:ident $marker:ident($($argument:tt)*))* })*) => {$(
        pub trait $name: Sized {$(
            fn $probe<R>(self $(, $argument: impl Sized)*) -> Probe<R, Builtin, Self>
            where
                Self: HasTwin,
            {
                diverge()
            }

            fn $marker(self) -> Annotated {
                Annotated
            }
        )*}

        impl<T: $class> $name for T {}
    )*};
}

untwinned! {
    OtherFloatMethods for Float {
        abs_sub__needs_gpuca_fn abs_sub__has_gpuca_fn(_)
        classify__needs_gpuca_fn classify__has_gpuca_fn()
        next_up__needs_gpuca_fn next_up__has_gpuca_fn()
        next_down__needs_gpuca_fn next_down__has_gpuca_fn()
    }
    OtherIntegerMethods for Integer {
        checked_ilog__needs_gpuca_fn checked_ilog__has_gpuca_fn(_)
        checked_ilog10__needs_gpuca_fn checked_ilog10__has_gpuca_fn()
        overflowing_div_euclid__needs_gpuca_fn overflowing_div_euclid__has_gpuca_fn(_)
        overflowing_rem_euclid__needs_gpuca_fn overflowing_rem_euclid__has_gpuca_fn(_)
    }
    OtherSignedMethods for Signed {
        checked_isqrt__needs_gpuca_fn checked_isqrt__has_gpuca_fn()
    }
    OtherUnsignedMethods for Unsigned {
        carrying_add__needs_gpuca_fn carrying_add__has_gpuca_fn(_ _)
        borrowing_sub__needs_gpuca_fn borrowing_sub__has_gpuca_fn(_ _)
        carrying_mul__needs_gpuca_fn carrying_mul__has_gpuca_fn(_ _)
        carrying_mul_add__needs_gpuca_fn carrying_mul_add__has_gpuca_fn(_ _ _)
        checked_next_multiple_of__needs_gpuca_fn checked_next_multiple_of__has_gpuca_fn(_)
    }
}
