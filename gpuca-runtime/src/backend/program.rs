//! What a device makes of a kernel.

use crate::Result;
use std::any::Any;

/// A kernel that is ready to launch on one device. The device downcasts it.
pub trait Program: Any + Send + Sync {
    /// What the summary table shows, where the back end knows it.
    fn resources(&self) -> Option<Resources> {
        None
    }

    /// Compiles ahead whatever else launches of it may need.
    fn compile_variants(&self) -> Result<()> {
        Ok(())
    }
}

/// What a compiled kernel occupies on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// For each thread.
    pub registers: u32,
    /// Local memory for each thread: spills and the stack.
    pub local_bytes: u32,
    /// The share of a multiprocessor's threads that can be resident, from 0 to 1.
    pub occupancy: f32,
}

impl Resources {
    #[doc(hidden)]
    pub fn new(registers: u32, local_bytes: u32, occupancy: f32) -> Self {
        Self {
            registers,
            local_bytes,
            occupancy,
        }
    }
}
