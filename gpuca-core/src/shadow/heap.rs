//! Probes of std's functions that allocate. They exist only to give a clear error.

use super::{Probe, diverge};
use crate::describe::Builtin;
use std::{collections::HashMap, fmt::Display, rc::Rc, sync::Arc};

/// Has no impl, so requiring it gives this error.
#[diagnostic::on_unimplemented(
    message = "kernels have no heap: use an array, shared memory or a buffer",
    label = "this allocates"
)]
pub trait Allocates {}

macro_rules! probes {
    ($($name:ident { $([$probe:ident $($generic:ident)?]($($parameters:tt)*) -> $result:ty;)* } $(for [$($generics:tt)*] $ty:ty)*;)*) => {$(
        #[allow(non_snake_case)]
        pub trait $name {$(
            fn $probe$(<$generic>)?($($parameters)*) -> Probe<$result, Builtin, &'static Self>
            where
                Self: Allocates,
            {
                diverge()
            }
        )*}

        $(impl<$($generics)*> $name for $ty {})*
    )*};
}

probes! {
    Collections {
        [new__needs_gpuca_fn R]() -> R;
        [with_capacity__needs_gpuca_fn R](_: usize) -> R;
    } for [] Vec<()> for [] String for [] HashMap<(), ()>;
    Pointers {
        [new__needs_gpuca_fn R](_: impl Sized) -> R;
    } for [] Box<()> for [] Rc<()> for [] Arc<()>;
    Collect { [collect__needs_gpuca_fn R](&self) -> R; } for [I: Iterator] I;
    ToVec { [to_vec__needs_gpuca_fn R](&self) -> R; } for [T] [T];
    ToText { [to_string__needs_gpuca_fn R](&self) -> R; } for [T: Display] T;
}
