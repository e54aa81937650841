//! What a kernel needs from the CPU executor when it runs as a plain Rust function: its arguments,
//! its block, and a scheduler for barriers. `entry` is the other side, which the executor calls.

mod bound;
mod iterations;
mod thread;
mod value;

pub use bound::{BoundArgument, TileShape, ViewShape};
pub use iterations::{Iterations, Line, watch_loops};
pub use thread::KernelThread;
pub use value::{Value, freeze};

use corosensei::Yielder;
use std::{alloc::Layout, any::TypeId, cell::Cell, panic::Location};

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
    /// How many of its threads have started.
    pub started: Cell<u32>,
    /// Which of them is running, for the report of a fault.
    pub running: Cell<u32>,
    /// The handle by which the running fiber suspends; null outside fibers.
    pub yielder: Cell<*const Yielder<(), Suspension>>,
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

/// Why a fiber stops for now. One word, which a switch passes in a register.
#[derive(Clone, Copy)]
pub enum Suspension {
    /// It waits at a rendezvous until its whole group has arrived, or it has no thread left to run.
    Parked,
    /// Its condition in the `wait_until` on this line does not hold yet.
    Polling(&'static Location<'static>),
}

/// The threads that take part in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// All of the block.
    Block,
    /// Those of the caller's warp.
    Warp,
}

/// One thread's arrival at a barrier or a collective.
#[derive(Clone, Copy)]
pub struct Rendezvous {
    /// Who takes part.
    pub group: Group,
    /// The thread that has arrived.
    pub thread: u32,
    /// The type of the value that each thread brings, on which all must agree.
    pub value: TypeId,
    /// Its layout.
    pub layout: Layout,
    /// The author's line.
    pub location: &'static Location<'static>,
}

/// Keeps track of what the threads of a block wait for. Its calls unwind after a fault.
pub trait Scheduler {
    /// Records the running thread's arrival; it must suspend next. Gives an array with a value for
    /// each thread of the group, which stays valid until all have arrived at the next rendezvous,
    /// and whether the thread is the last to arrive.
    fn arrive(&self, rendezvous: &Rendezvous) -> (*mut u8, bool);

    /// Lets other blocks run while this one can only poll.
    fn pause(&self, location: &'static Location<'static>);

    /// Tells that a wait has ended.
    fn end_wait(&self);

    /// Whether the plain loop on this line can end only by what another thread writes.
    fn is_wait(&self, line: Line) -> bool;

    /// As `pause`, for such a loop. Each thread counts its iterations from 1.
    fn spin(&self, line: Line, iteration: u64);
}
