//! Chooses, at run time, the instructions that a kernel uses.

#![allow(unsafe_code)]

use crate::host::HostBlock;

/// Runs `work`, as far as it is inlined, with the processor's vector instructions. That changes no
/// result, since Rust never fuses or reorders float operations.
///
/// `arguments` and `shared` are parameters and not captures, because the compiler then knows that
/// the kernel's writes to its buffers leave them alone.
#[inline(always)]
pub(super) fn with_best_instructions<A: ?Sized, S>(
    block: &HostBlock<'_>,
    arguments: &A,
    shared: &mut S,
    work: impl FnOnce(&HostBlock<'_>, &A, &mut S),
) {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    if avx2::is_available() {
        // SAFETY: the processor has the features.
        return unsafe { avx2::run(block, arguments, shared, work) };
    }
    as_compiled(block, arguments, shared, work);
}

/// Runs the body of a function that is too large to inline, and so must select its instructions
/// again.
#[inline(never)]
pub fn out_of_line<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    if avx2::is_available() {
        // SAFETY: the processor has the features.
        return unsafe { avx2::call(body) };
    }
    body()
}

#[inline(never)]
fn as_compiled<A: ?Sized, S>(
    block: &HostBlock<'_>,
    arguments: &A,
    shared: &mut S,
    work: impl FnOnce(&HostBlock<'_>, &A, &mut S),
) {
    work(block, arguments, shared);
}

#[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
mod avx2 {
    use super::HostBlock;
    use std::{is_x86_feature_detected as has, sync::LazyLock};

    #[inline]
    pub fn is_available() -> bool {
        static AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
            has!("avx2")
                && has!("fma")
                && has!("bmi1")
                && has!("bmi2")
                && has!("lzcnt")
                && has!("popcnt")
        });
        *AVAILABLE
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub fn call<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub fn run<A: ?Sized, S>(
        block: &HostBlock<'_>,
        arguments: &A,
        shared: &mut S,
        work: impl FnOnce(&HostBlock<'_>, &A, &mut S),
    ) {
        work(block, arguments, shared);
    }
}
