//! A happens-before race detector. It follows CUDA's memory model, not the order in which the
//! interpreter happens to run threads.

mod happens_before;
mod history;
mod vector_clock;

pub use happens_before::{HappensBefore, Stamp};
pub use history::{AccessHistory, Cells, Conflict, Kind, WriteSite, Writer};
