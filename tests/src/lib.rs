//! The harness of the suite that every back end must pass.

mod barriers;

pub use barriers::assert_each_barrier_is_needed;
use gpuca_cuda::{Kind, Variant};

use gpuca::{Error, Fault, Result, Runtime, registry::KernelDescriptor};
use gpuca_runtime::backend::LoweredKernel;
use rayon::prelude::*;
use std::{
    env,
    fmt::Debug,
    process::{Command, Output},
    thread,
};

/// Makes tests of functions that take a `&Runtime`: `name::cpu`, `name::check` and `name::cuda`.
///
/// The last is ignored without the `cuda` feature. `on_backends!(first, second; cpu, cuda)` keeps
/// the functions to some back ends.
#[macro_export]
macro_rules! on_backends {
    ($($name:ident),+ $(,)?) => {
        $crate::on_backends!($($name),+; cpu, check, cuda);
    };
    ($($name:ident),+; $($backend:ident),+) => {
        $crate::on_backends!(@functions [$($backend)+] $($name)+);
    };
    (@functions $backends:tt $($name:ident)+) => {
        $($crate::on_backends!(@module $name $backends);)+
    };
    (@module $name:ident [$($backend:ident)+]) => {
        mod $name {
            $($crate::on_backends!(@test $name $backend);)+
        }
    };
    (@test $name:ident cuda) => {
        #[test]
        #[cfg_attr(not(feature = "cuda"), ignore = "needs the `cuda` feature and a GPU")]
        fn cuda() {
            $crate::run_on("cuda", super::$name);
        }
    };
    (@test $name:ident $backend:ident) => {
        #[test]
        fn $backend() {
            $crate::run_on(stringify!($backend), super::$name);
        }
    };
}

/// Runs a test on a runtime of its own. A fault that the test never waited for fails it.
pub fn run_on(backend: &str, test: fn(&Runtime) -> Result<()>) {
    let outcome = Runtime::new(backend).and_then(|rt| test(&rt).and_then(|()| rt.synchronize()));
    if let Err(error) = outcome {
        panic!("{error}");
    }
}

/// Runs the calling test again in a process of its own, and gives how that ended. In that process
/// it gives `None`.
pub fn in_own_process() -> Option<Output> {
    const MARK: &str = "GPUCA_TEST_CHILD";
    env::var_os(MARK).is_none().then(|| {
        let thread = thread::current();
        let test = thread.name().expect("a test's thread has its name");
        Command::new(env::current_exe().expect("a test has a file"))
            .args([test, "--exact", "--nocapture"])
            .env(MARK, "1")
            .current_dir(env::temp_dir())
            .output()
            .expect("a test can start itself")
    })
}

/// A size in bytes that keeps a GPU busy. The other back ends finish each command at once.
pub fn large(rt: &Runtime) -> usize {
    if rt.backend() == "cuda" {
        64 << 20
    } else {
        1 << 10
    }
}

/// The fault that a wait must have reported.
#[track_caller]
pub fn expect_fault(result: Result<impl Debug>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, but got {other:?}"),
    }
}

/// Asserts that a call failed with a message that has these words.
#[track_caller]
pub fn assert_error(result: Result<impl Sized>, words: &str) {
    match result {
        Err(error) => assert!(
            error.to_string().contains(words),
            "expected `{words}` in: {error}"
        ),
        Ok(_) => panic!("expected an error with `{words}`"),
    }
}

/// Runs the manual's programs.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../../docs/debugging.md")]
    mod debugging {}
    #[doc = include_str!("../../docs/from-cuda.md")]
    mod from_cuda {}
    #[doc = include_str!("../../docs/from-o2.md")]
    mod from_o2 {}
    #[doc = include_str!("../../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../../docs/cpu.md")]
    mod cpu {}
    #[doc = include_str!("../../docs/library.md")]
    mod library {}
    #[doc = include_str!("../../docs/chains.md")]
    mod chains {}
    #[doc = include_str!("../../docs/tuning.md")]
    mod tuning {}
    #[doc = include_str!("../../docs/language.md")]
    mod language {}
    #[doc = include_str!("../../docs/checker.md")]
    mod checker {}
    #[doc = include_str!("../../docs/back-ends.md")]
    mod back_ends {}
}

/// A device function in another crate than its callers.
#[gpuca::gpuca_fn]
pub fn scramble(value: u32) -> u32 {
    value.wrapping_mul(0x9E37_79B9).rotate_left(5)
}

/// A device type in another crate than its users.
#[derive(Clone, Copy, gpuca::DeviceType)]
pub struct Mixer {
    /// What it mixes in.
    pub salt: u32,
}

#[gpuca::gpuca_fn]
impl Mixer {
    /// Scrambles the value with the salt.
    pub fn mix(self, value: u32) -> u32 {
        scramble(value ^ self.salt)
    }
}

/// What tests that must pass with any NVRTC compile for. `scripts/nvrtc-matrix.sh` varies both.
pub fn architecture() -> String {
    env::var("GPUCA_TEST_ARCH").unwrap_or_else(|_| "sm_90".to_owned())
}

/// Compiles each kernel to a cubin, apart from the named ones, which the lowering must refuse.
///
/// With `GPUCA_TEST_SHARE=k/n` it takes only every `n`th kernel, from number `k` on.
pub fn assert_kernels_compile(kernels: &[&'static KernelDescriptor], refused: &[&str]) {
    for name in refused {
        let is_known = kernels.iter().any(|kernel| kernel.to_string() == *name);
        assert!(is_known, "there is no kernel `{name}`");
    }
    let share = env::var("GPUCA_TEST_SHARE").unwrap_or_else(|_| "0/1".to_owned());
    let numbers = share.split_once('/');
    let (first, step): (usize, usize) = numbers
        .and_then(|(first, step)| first.parse().ok().zip(step.parse().ok()))
        .expect("GPUCA_TEST_SHARE is two numbers, as in 2/5");
    let kernels: Vec<_> = kernels.iter().copied().skip(first).step_by(step).collect();
    let complain = |kernel: &&'static KernelDescriptor| {
        let is_refused = refused.contains(&&*kernel.to_string());
        let error = match LoweredKernel::new(kernel) {
            Ok(_) if is_refused => return Some(format!("`{kernel}` is not refused")),
            // The general variant differs little, so only a quarter of them is compiled.
            Ok(lowered) => {
                let other = Variant::of(&lowered, Kind::Coarsened).or_else(|| {
                    let is_sampled = lowered.name.bytes().map(usize::from).sum::<usize>() % 4 == 0;
                    is_sampled
                        .then(|| Variant::of(&lowered, Kind::General))
                        .flatten()
                });
                let mut variants = [Variant::usual(&lowered)].into_iter().chain(other);
                variants
                    .find_map(|variant| gpuca_cuda::variant_cubin(&variant, &architecture()).err())
            }
            Err(error) => (!is_refused).then_some(error),
        };
        error.map(|error| error.to_string())
    };
    let complaints: Vec<_> = kernels.par_iter().filter_map(complain).collect();
    assert!(complaints.is_empty(), "{complaints:#?}");
}
