//! The CUDA back end beside CUDA C++ and the driver by hand.
//!
//! Both sides are timed by the host's clock, over enough launches to hide the one wait.

mod algorithms;
mod common_kernels;
mod cub;
mod cubecl;
mod math;
mod pairs;
mod raw;
mod runtime;

use crate::{Benchmark, kernels};

pub const BENCHMARKS: &[Benchmark] = &[
    ("gpu-launch", runtime::launches),
    ("gpu-copy", runtime::pinned_copies),
    ("gpu-saxpy", runtime::large_saxpy),
    ("gpu-kernels", common_kernels::all),
    ("gpu-pairs-short", pairs::short),
    ("gpu-pairs-tuned-on", pairs::tuned_on),
    ("gpu-pairs-held-out", pairs::held_out),
    ("gpu-waves", math::damped_waves),
    ("gpu-math", math::each_function),
    ("gpu-cubecl", cubecl::all),
    ("gpu-algorithms", algorithms::all),
];
