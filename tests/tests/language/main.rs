//! The kernel language: each construct means on every back end what it means to rustc.

// The cases spell out on purpose what these lints would have written another way.
#![allow(
    clippy::style,
    clippy::complexity,
    clippy::eq_op,
    clippy::reversed_empty_ranges,
    clippy::let_and_return,
    clippy::mut_range_bound
)]

/// Defines device functions and tests each on every back end. The inputs come through a buffer, so
/// that nothing folds. The right result is the host's, and also the one after `=>`, if any.
macro_rules! cases {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($parameter:ident: $ty:ty),*) -> $result:ty $body:block
        on $(($($argument:expr),*) $(=> $expected:expr)?),+;
    )*) => {$(
        $(#[$attribute])*
        mod $name {
            use super::*;

            #[gpuca_fn]
            fn case($($parameter: $ty),*) -> $result $body

            struct Case;

            #[gpuca_kernel(Case, default_kernel, max_threads = 32)]
            fn kernel(inputs: &[($($ty,)*)], results: Items<$result>) {
                for (index, result) in results {
                    let ($($parameter,)*) = inputs[index];
                    *result = case($($parameter),*);
                }
            }

            fn on(rt: &Runtime) -> gpuca::Result<()> {
                $(
                    let _result = case($($argument),*);
                    $(assert_eq!(_result, $expected);)?
                )+
                let inputs = rt.upload(&[$(($($argument,)*)),+])?;
                let mut results = rt.upload(&vec![Default::default(); inputs.len()])?;
                Case::run_kernel_call_interface(rt, Grid::items(inputs.len()), &inputs, &mut results)?;
                // As text, so that NaN equals itself and 0.0 differs from -0.0.
                for (result, host) in results.to_vec()?.iter().zip([$(case($($argument),*)),+]) {
                    assert_eq!(format!("{result:?}"), format!("{host:?}"));
                }
                Ok(())
            }

            gpuca_tests::on_backends!(on);
        }
    )*};
}

mod abstraction;
mod captures;
mod control;
mod copies;
mod data;
mod evaluation;
mod floats;
mod groups;
mod iterators;
mod lints;
mod methods;
mod names;
mod numbers;
mod panics;
mod promotion;
mod refusals;
mod semantics;
mod spelling;

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    gpuca_tests::assert_kernels_compile(&gpuca::registry::kernels(), &["Escaping"]);
}
