//! From a kernel's IR to the source text of a GPU's compiler.

#![forbid(unsafe_code)]

pub mod emit;
pub mod forms;
mod inlining;
mod needs;
mod optimise;
mod progress;
mod prove;

pub use forms::{Packed, optimised_for};
