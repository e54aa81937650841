//! Kernels as newcomers write them, each beside a twin in equally plain CUDA C++.
//!
//! No kernel here is ever tuned: a slow one shows a fault of the compiler.

/// Declares a module for each, beside which lies its twin.
macro_rules! pairs {
    ($($name:ident),*) => {
        $(mod $name;)*

        /// Each of them.
        pub const PAIRS: &[crate::Pair] = &[$(crate::Pair {
            name: stringify!($name),
            cuda: include_str!(concat!(stringify!($name), ".cu")),
            run: $name::run,
        }),*];
    };
}

mod bench;
pub mod held_out;
pub mod short;
pub mod tuned_on;

pub use bench::{Argument, Bench, Judge, Launch, Result, Tolerance, Twin};

/// A program and its twin.
pub struct Pair {
    /// The name of its files.
    pub name: &'static str,
    /// The twin's source.
    pub cuda: &'static str,
    /// Sets up both sides, times them and compares their results.
    pub run: fn(&Bench) -> Result,
}
