//! The CPU back end beside plain Rust with rayon, and beside PoCL.
//!
//! The Rust baselines get what the back end gets: its vector instructions, and its large pages,
//! which is why their data is in pinned buffers.

/// The [`Launch`] of a class.
macro_rules! launch {
    ($class:ident) => {
        |rt, grid, n, input, output| $class::run_kernel_call_interface(rt, grid, n, input, output)
    };
}

mod any_width;
mod exact_width;
mod math;
mod pocl;
mod ports;
mod split_by_hand;

use gpuca::prelude::*;

use crate::{
    Benchmark, Result,
    measure::{Comparison, seconds_each},
    require_same_bits,
};

pub const BENCHMARKS: &[Benchmark] = &[
    ("cpu-any-width", any_width::all),
    ("cpu-exact-width", exact_width::against_loops),
    ("cpu-ports", ports::all),
    ("cpu-math", math::all),
    ("cpu-pocl", exact_width::against_pocl),
    ("cpu-algorithms", crate::cpu_algorithms::all),
];

/// Of a kernel that takes a size, an input and an output.
type Launch = fn(&Runtime, Grid, usize, &Buffer<f32>, &mut Buffer<f32>) -> gpuca::Result<()>;

/// Runs `work`, as far as it is inlined, with the instructions that the back end would choose.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the processor has the features.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// Work that reads one buffer and updates another, which starts out zeroed.
struct Case<'a, I> {
    work: &'a str,
    input: &'a [I],
    output_len: usize,
    /// The calls in one sample.
    times: u32,
}

impl<I: Plain> Case<'_, I> {
    /// Times both sides, and requires the same bits in their outputs.
    fn against<O: Plain + bytemuck::Pod>(
        &self,
        baseline_name: &str,
        ours: impl Fn(&Runtime, &Buffer<I>, &mut Buffer<O>) -> gpuca::Result<()>,
        baseline: impl Fn(&[I], &mut [O]) -> Result<()>,
    ) -> Result<Comparison> {
        self.against_by(baseline_name, ours, baseline, require_same_bits)
    }

    fn against_by<O: Plain>(
        &self,
        baseline_name: &str,
        ours: impl Fn(&Runtime, &Buffer<I>, &mut Buffer<O>) -> gpuca::Result<()>,
        baseline: impl Fn(&[I], &mut [O]) -> Result<()>,
        compare: fn(&[O], &[O]) -> Result<()>,
    ) -> Result<Comparison> {
        let rt = Runtime::new("cpu")?;
        let (our_input, mut our_output) = (rt.upload(self.input)?, rt.zeroed(self.output_len)?);
        let (input, mut output) = (rt.pinned(self.input)?, rt.pinned_zeroed(self.output_len)?);
        let (input, mut output) = (input.read()?, output.write()?);
        let mut ours = || ours(&rt, &our_input, &mut our_output);
        let comparison = Comparison::measure(
            format!("cpu: {}", self.work),
            baseline_name,
            || seconds_each(self.times, &mut ours, || rt.synchronize()),
            || seconds_each(self.times, || baseline(&input, &mut output), || Ok(())),
        )?;
        compare(&our_output.to_vec()?, &output)?;
        Ok(comparison)
    }
}
