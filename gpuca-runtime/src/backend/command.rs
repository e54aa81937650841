//! The work that the runtime hands to a device.

use super::{LoweredKernel, Program};
use gpuca_core::host::BoundArgument;
use std::{any::Any, ops::Range};

/// One piece of work for a stream. None is empty.
#[allow(missing_docs)]
pub enum Command<'a> {
    Launch(Launch<'a>),
    /// Between any two kinds of memory. The ranges do not overlap.
    Copy {
        source: u64,
        destination: u64,
        bytes: usize,
    },
    Zero {
        destination: u64,
        bytes: usize,
    },
}

/// The grid, which a launch repeats for each index of its run range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// By axis, within the device's [`Limits::grid_blocks`](super::Limits::grid_blocks).
    Blocks([u32; 3]),
    /// A one-dimensional grid for this many items, whose size the back end chooses. Any size is
    /// correct, since the kernel has grid-stride loops. Only for kernels of any width.
    Items(u64),
    /// A one-dimensional grid that, over all runs together, fills the device.
    Fill,
}

/// A validated launch. Blocks start in the order of `x`, then `y`, then `z`, then the run.
pub struct Launch<'a> {
    /// What was compiled.
    pub kernel: &'a LoweredKernel,
    /// What `compile` made of it.
    pub program: &'a dyn Program,
    /// The grid of each run.
    pub extent: Extent,
    /// The block size that the user prefers, within the kernel's limit. `None` if the kernel fixes
    /// its own.
    pub threads: Option<u32>,
    /// The values of `Builtin::RunIndex`; `0..1` without a run range.
    pub runs: Range<u32>,
    /// The value of `Builtin::DynamicSharedBytes`.
    pub dynamic_shared_bytes: u32,
    /// One for each of the descriptor's parameters.
    pub arguments: &'a [BoundArgument<'a>],
    /// Identifies the launch in [`Device::faulted_launch`](super::Device::faulted_launch).
    pub number: u64,
}

impl Launch<'_> {
    /// The program as the type that this device's `compile` returns.
    pub fn program<P: Program>(&self) -> &P {
        let program: &dyn Any = self.program;
        program
            .downcast_ref()
            .expect("the runtime gives a device its own programs")
    }

    /// Writes each argument as the entry function takes it, at its place in
    /// [`gpuca_ir::Kernel::parameters`]. `bytes` has at least [`gpuca_ir::Kernel::argument_bytes`].
    #[inline]
    pub fn pack_arguments(&self, bytes: &mut [u8]) {
        self.kernel
            .pack_arguments(self.arguments.iter().copied(), bytes);
    }
}
