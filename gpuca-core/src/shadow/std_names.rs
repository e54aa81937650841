//! The macros and derives of std that kernels know, each in a module of its name.
//!
//! rustc refuses a name from a glob import that hides another item. So where the author's macro is
//! imported under the same name as here, and this one by a glob inside that, they must be one.

macro_rules! modules {
    ($alias:ident: $($name:ident)*) => {$(
        #[allow(non_snake_case)]
        pub mod $name {
            pub use ::std::prelude::v1::$name as $alias;
        }
    )*};
}

modules! {
    kernels_know_only_the_std_macro_of_this_name:
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne unreachable todo
    unimplemented matches dbg print println eprint eprintln format_args
}

modules! {
    kernels_know_only_the_std_derive_of_this_name:
    Clone Copy Default PartialEq PartialOrd Ord
}
