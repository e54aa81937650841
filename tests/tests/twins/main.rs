//! The device's twins of std, against std itself: results, and the order of all effects.

// The cases spell out on purpose what these lints would have written another way.
#![allow(
    clippy::style,
    clippy::complexity,
    clippy::perf,
    clippy::derive_ord_xor_partial_ord,
    clippy::non_canonical_clone_impl,
    clippy::non_canonical_partial_ord_impl,
    clippy::suspicious_map,
    clippy::unnecessary_first_then_check
)]

/// Defines device functions that draw their inputs from a [`trace::Trace`] and note there all that
/// they see, and tests on every back end that each seed gives the host's trace.
macro_rules! seeded {
    ($(fn $name:ident($trace:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[gpuca_fn]
            fn steps($trace: Trace) $body

            #[gpuca_fn]
            fn case(seed: u64) -> u64 {
                let mut state = [seed, 0];
                steps(Trace(state.as_mut_ptr()));
                state[1]
            }

            struct Case;

            #[gpuca_kernel(Case, default_kernel, max_threads = 32)]
            fn kernel(hashes: Items<u64>) {
                for (seed, hash) in hashes {
                    *hash = case(seed as u64);
                }
            }

            fn on(rt: &Runtime) -> gpuca::Result<()> {
                let mut hashes = rt.uninitialized(crate::SEEDS)?;
                Case::run_kernel_call_interface(rt, Grid::items(crate::SEEDS), &mut hashes)?;
                crate::assert_traces(&hashes.to_vec()?, case);
                Ok(())
            }

            gpuca_tests::on_backends!(on);
        }
    )*};
}

mod adapters;
mod comparisons;
mod drivers;
mod integers;
mod pitfalls;
mod slices;
mod sorting;
mod sources;
mod spies;
mod trace;
mod values;

const SEEDS: usize = 600;

fn assert_traces(hashes: &[u64], case: fn(u64) -> u64) {
    for (seed, hash) in (0..).zip(hashes) {
        assert_eq!(*hash, case(seed), "seed {seed}");
    }
    assert!(
        hashes.iter().any(|hash| *hash != hashes[0]),
        "the case notes nothing"
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    gpuca_tests::assert_kernels_compile(&gpuca::registry::kernels(), &["Long::printing"]);
}
