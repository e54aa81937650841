//! ALICE TPC reconstruction kernels on gpuca, and what the `gpuca` command is made of.

mod error;
pub mod npz;
pub mod settings;
pub mod tpc;

pub use error::{Error, Result};

#[cfg(doctest)]
#[doc = include_str!("../../docs/tpc.md")]
struct Manual;
