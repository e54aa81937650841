//! What a kernel needs from an executor when it runs as the plain Rust function that it is.

mod entry;

pub use entry::{KernelThread, run_threads, with_best_instructions};

use crate::Argument;
use std::{alloc::Layout, any::TypeId, cell::Cell, panic::Location};

/// Runs the threads of a block that have not started yet, one after another.
///
/// The caller promises that the arguments were validated for this kernel and address host memory,
/// that the block's memory is its own, and that all of its threads run on one thread of the host.
pub type HostEntry = unsafe fn(&HostBlock<'_>, &[Argument<'_>]);

/// The block that is running.
pub struct HostBlock<'a> {
    /// The blocks of one run, by axis.
    pub grid: [u32; 3],
    /// This block, by axis.
    pub index: [u32; 3],
    /// Its index in the run range.
    pub run: u32,
    /// Room for the kernel's shared struct.
    pub shared: *mut u8,
    /// Aligned to 16 bytes.
    pub dynamic_shared: *mut [u8],
    /// How many of its threads have started.
    pub started: Cell<u32>,
    /// Which of them is running, for the report of a fault.
    pub running: Cell<u32>,
    /// Switches between its threads.
    pub scheduler: &'a dyn Scheduler,
}

/// The threads that meet in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// All of the block.
    Block,
    /// Those of the caller's warp.
    Warp,
}

/// What the threads of a group must agree on when they meet.
#[derive(Clone, Copy)]
pub struct Meeting {
    /// Who takes part.
    pub group: Group,
    /// The thread that has come.
    pub thread: u32,
    /// The type of the value that each thread brings.
    pub value: TypeId,
    /// Its layout.
    pub layout: Layout,
    /// The author's line.
    pub location: &'static Location<'static>,
}

/// Switches between the threads of a block. A call never returns if the launch has faulted.
pub trait Scheduler {
    /// Counts the running thread in. Gives an array with a value for each thread of the group,
    /// which stays valid until all of them have joined the meeting after this one, and whether
    /// the thread is the last to come.
    fn join(&self, meeting: &Meeting) -> (*mut u8, bool);

    /// Lets other threads run until the whole group has joined, and those that came earlier have
    /// had their turn.
    fn wait(&self, meeting: &Meeting);

    /// Polls a condition until it holds, and lets other threads and blocks run in between.
    fn wait_until(
        &self,
        thread: u32,
        condition: &mut dyn FnMut() -> bool,
        location: &'static Location<'static>,
    );
}
