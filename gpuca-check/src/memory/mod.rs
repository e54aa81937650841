//! Global and shared memory, and which of its bytes have been written.

pub mod bits;
#[allow(unsafe_code)]
mod heap;
mod overlay;
#[cfg(test)]
mod race_tests;

pub use heap::{Heap, View};
pub use overlay::Overlay;
