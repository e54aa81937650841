//! What a kernel needs from the CPU executor when it runs as a plain Rust function: its arguments,
//! its block, and a scheduler for barriers. `entry` is the other side, which the executor calls.

mod bound;
mod context;
mod fiber;
mod iterations;
mod rendezvous;
mod thread;
mod value;

pub use bound::{BoundArgument, TileShape, ViewShape};
pub use context::Context;
pub use fiber::Fiber;
pub use iterations::{Iterations, Line, watch_loops};
pub(crate) use rendezvous::Part;
pub use rendezvous::{Group, LANES, MAX_GROUPS, Operand, Rendezvous, Step};
pub use thread::KernelThread;
pub use value::{Value, freeze};

use std::{cell::Cell, panic::Location};

/// The block that is running.
pub struct HostBlock<'a> {
    /// Where it is in the launch.
    pub place: Cell<BlockPlace>,
    /// The memory for the kernel's shared struct.
    pub shared: *mut u8,
    /// Aligned to 16 bytes.
    pub dynamic_shared: *mut [u8],
    /// How many threads it has.
    pub threads: u32,
    /// Whether one thread runs the whole block, and takes one contiguous chunk of the items.
    pub is_alone: bool,
    /// Which of them is running, for the report of a fault.
    pub running: Cell<u32>,
    /// The fiber that is entering the kernel; null if the threads run one after another.
    pub fiber: Cell<*const Fiber>,
    /// That of the block, then that of each warp.
    pub rendezvous: [Rendezvous; MAX_GROUPS],
    /// Keeps track of what its threads wait for.
    pub scheduler: &'a dyn Scheduler,
}

/// Where a block is in its launch.
#[derive(Clone, Copy)]
pub struct BlockPlace {
    /// The blocks of one run, by axis.
    pub grid: [u32; 3],
    /// This block, by axis.
    pub index: [u32; 3],
    /// Its index in the run range.
    pub run: u32,
    /// The items that a GPU gives each block in one grid stride, if the kernel can observe that.
    pub items_per_block: Option<u32>,
}

impl BlockPlace {
    /// The block's number in the grid, and the number of blocks.
    #[inline(always)]
    pub(crate) fn flat(&self) -> (usize, usize) {
        let ([x, y, z], [columns, rows, layers]) = (widen(self.index), widen(self.grid));
        (x + columns * (y + rows * z), columns * rows * layers)
    }
}

#[inline(always)]
pub(crate) fn widen([x, y, z]: [u32; 3]) -> [usize; 3] {
    [x as usize, y as usize, z as usize]
}

/// Keeps track of what the threads of a block wait for. Its calls unwind after a fault.
pub trait Scheduler {
    /// Opens the rendezvous if no thread waits there, and otherwise compares the operands. It
    /// returns only on a fiber, and gives that fiber's link.
    fn admit(
        &self,
        rendezvous: &Rendezvous,
        thread: u32,
        operand: &'static Operand,
        location: &'static Location<'static>,
    ) -> *const Fiber;

    /// Closes the rendezvous, and gives the fiber to run before `next`.
    fn release(&self, rendezvous: &Rendezvous, next: *const Fiber) -> *const Fiber;

    /// Notes that the condition of this thread's `wait_until` does not hold yet.
    fn poll_again(&self, thread: u32, location: &'static Location<'static>);

    /// Lets other blocks run while this one can only poll.
    fn pause(&self, location: &'static Location<'static>);

    /// Tells that a wait has ended.
    fn end_wait(&self);

    /// Whether the plain loop on this line can end only by what another thread writes.
    fn is_wait(&self, line: Line) -> bool;

    /// As `pause`, for such a loop. Each thread counts its iterations from 1.
    fn spin(&self, line: Line, iteration: u64);
}
