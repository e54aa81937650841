//! From a kernel's IR to the source text that a GPU's compiler takes.
//!
//! `prove` is the range analysis, and `passes` rewrite the IR by what it proves. [`Variants`]
//! decides which optimised variant a launch may run, and the [`printer`] prints one in a back end's
//! dialect. Nothing here does I/O or knows a vendor.

#![forbid(unsafe_code)]

mod analysis;
mod build;
mod launch;
mod passes;
pub mod printer;
mod prove;
mod variants;

pub use launch::Packed;
pub use variants::{Choice, Kind, Variant, Variants, optimised_for};
