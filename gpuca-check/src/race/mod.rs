//! Finds races by the order that CUDA's memory model promises, not by the order of the run.

mod knowledge;
mod order;
mod shadow;
#[cfg(test)]
mod tests;

pub use order::{Order, Stamp};
pub use shadow::{Cells, Conflict, Kind, Line, Shadow, Writer};
