//! What kernels see.
//!
//! A method that differs between the host and the device has two bodies: plain Rust for the CPU,
//! and a twin in terms of the IR's intrinsics. All others are written once.

macro_rules! origin {
    () => {
        gpuca_ir::Origin::Device
    };
}

pub mod address;
mod atomic;
mod block;
mod collectives;
mod items;
mod number;
pub(crate) mod position;
mod ranges;
mod scatter;
mod shared;
mod tiles;
mod zip;

pub use atomic::{Atomic, AtomicInteger};
pub use block::Block;
pub use items::Items;
pub use ranges::{IndexRange, Rounds};
pub use scatter::Scatter;
pub use shared::Shared;
pub use tiles::Tiles;
pub use zip::{LinesUp, Zip};

/// The threads of a full warp.
pub const WARP_SIZE: usize = crate::host::LANES;
