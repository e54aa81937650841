//! Four steps of the reconstruction of ALICE's Time Projection Chamber.
//!
//! The algorithms are those of [ALICE O2](https://github.com/AliceO2Group/AliceO2), and the results
//! have the same bits as O2's in its deterministic mode.

pub mod clusters;
pub mod columns;
pub mod compression;
pub mod geometry;
pub mod links;
pub mod memory;
mod offsets;
pub mod reconstruction;
pub mod rows;
mod step;
mod table;

pub use step::Step;

/// The result of a host thread, whose panic is passed on.
fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
