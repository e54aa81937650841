//! Distributes the blocks of a launch over the worker pool. They start in index order.

use super::{
    HostKernel,
    deadlock::DeadlockDetector,
    fibers::Fibers,
    memory::Scratch,
    panics::{Stop, catch},
    pool::WorkerPool,
    scheduler::BlockScheduler,
    stacks::{Reservation, Stacks},
    tiles::first_backward_tile,
};
use crate::lock;
use gpuca_core::host::{BlockPlace, HostBlock, Rendezvous, watch_loops};
use gpuca_runtime::{
    Error, Fault,
    backend::{Extent, Launch, ThreadPosition},
};
use std::{
    alloc::Layout,
    cell::Cell,
    io,
    ops::Range,
    ptr,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// Where the executor chooses the grid, each worker gets at least this many blocks, which evens
/// out their loads.
const BLOCKS_PER_WORKER: u64 = 8;
/// And a block gets at most about this many items.
const ITEMS_PER_BLOCK: u64 = 1 << 16;
/// The most blocks that a worker claims at once.
const MAX_CLAIM: u64 = 64;
/// A kernel whose frames take no more than this runs on the stack of its worker, or of the caller.
const SMALL_FRAMES: usize = 128 << 10;
/// What a stack needs beyond the kernel's frames, for the executor, printing and unwinding.
const STACK_MARGIN: usize = 512 << 10;

/// Why a launch ended early. Users see a fault in either case.
pub enum Failure {
    Fault(Box<Fault>),
    /// Not the kernel's doing: the system gave no stack for a thread.
    NoStack(Box<Fault>),
}

impl From<Failure> for Error {
    fn from((Failure::Fault(fault) | Failure::NoStack(fault)): Failure) -> Self {
        Self::Fault(fault)
    }
}

struct Job<'a> {
    launch: &'a Launch<'a>,
    host_kernel: &'a HostKernel,
    grid: [u32; 3],
    block_size: [u32; 3],
    workers: u64,
    stacks_each: usize,
    /// The first block, by linear index in the launch, that no worker has claimed.
    next: AtomicU64,
    /// No block starts from here on. A fault lowers it, so the first block to fault is reported.
    end: AtomicU64,
    failure: Mutex<Option<(u64, Failure)>>,
    deadlock: DeadlockDetector,
}

/// # Safety
/// As for `Device::submit`.
pub unsafe fn run(pool: &WorkerPool, launch: &Launch<'_>) -> Result<(), Failure> {
    let (cores, runs) = (pool.size() as u64, launch.runs.len() as u64);
    let filling = (cores * BLOCKS_PER_WORKER).div_ceil(runs);
    let grid = match launch.extent {
        Extent::Blocks(grid) => grid,
        Extent::Items(items) => [filling.max(items / ITEMS_PER_BLOCK).min(items) as u32, 1, 1],
        Extent::Fill => [filling as u32, 1, 1],
    };
    let block_size = launch.host_block_size();
    let blocks = grid.map(u64::from).iter().product::<u64>() * runs;
    // SAFETY: the caller's promise.
    let overlap = unsafe { first_backward_tile(launch) };
    let host_kernel: &HostKernel = launch.program();
    let stacks_each = match host_kernel.loops {
        Err(_) if host_kernel.switches => block_size.iter().product::<u32>() as usize,
        _ => 1,
    };
    let reservation = Reservation::new(cores.min(blocks) as usize, stacks_each);
    let job = Job {
        launch,
        host_kernel,
        grid,
        block_size,
        workers: reservation.workers as u64,
        stacks_each,
        next: AtomicU64::new(0),
        end: AtomicU64::new(overlap.as_ref().map_or(blocks, |&(block, _)| block + 1)),
        failure: Mutex::new(None),
        deadlock: DeadlockDetector::new(reservation.workers),
    };
    pool.run(job.workers as usize, &|| {
        // SAFETY: the caller's promise, and no two blocks that run have overlapping tiles.
        unsafe { job.work() };
        job.deadlock.leave();
    });
    if let Some((block, message)) = overlap {
        job.report(block, Failure::Fault(job.fault(block, 0, message, None)));
    }
    let failure = lock(&job.failure).take();
    failure.map_or(Ok(()), |(_, failure)| Err(failure))
}

impl Job<'_> {
    fn claim(&self) -> Range<u64> {
        // A block that waits for its predecessor must not queue behind a whole batch.
        let left = self
            .end
            .load(Relaxed)
            .saturating_sub(self.next.load(Relaxed));
        let count = match self.host_kernel.waits {
            true => 1,
            false => (left / (self.workers * 2 * BLOCKS_PER_WORKER)).clamp(1, MAX_CLAIM),
        };
        let first = self.next.fetch_add(count, Relaxed);
        first..first + count
    }

    fn place(&self, block: u64) -> BlockPlace {
        let (index, run) = unflatten(block, self.grid);
        BlockPlace {
            grid: self.grid,
            index,
            run: self.launch.runs.start + run,
            items_per_block: self.launch.host_items_per_block(),
        }
    }

    /// # Safety
    /// As for `Device::submit`, and the tiles of blocks before `end` are disjoint.
    unsafe fn work(&self) {
        let (kernel, threads) = (
            self.launch.kernel.descriptor,
            self.block_size.iter().product(),
        );
        let dynamic = Layout::from_size_align(self.launch.dynamic_shared_bytes as usize, 16);
        let dynamic = dynamic.expect("shared memory is small");
        let (mut shared, mut dynamic_shared) = (Scratch::default(), Scratch::default());
        let fibers = if self.stacks_each > 1 { threads } else { 0 };
        let scheduler = BlockScheduler::new(&self.deadlock, &self.host_kernel.lines, fibers);
        let block = HostBlock {
            place: Cell::new(self.place(0)),
            shared: shared.room(kernel.shared),
            dynamic_shared: ptr::slice_from_raw_parts_mut(
                dynamic_shared.room(dynamic),
                dynamic.size(),
            ),
            threads,
            is_alone: self.launch.runs_alone_on_host(),
            running: Cell::new(0),
            fiber: Cell::new(ptr::null()),
            rendezvous: Rendezvous::of_block(),
            scheduler: &scheduler,
        };
        // SAFETY: the caller's promise; the block and its memory are this worker's own.
        let run_threads = || unsafe {
            match &self.host_kernel.loops {
                Ok(loops) if !block.is_alone => loops.run(&block, self.launch.arguments),
                _ => (kernel.run_on_host)(&block, self.launch.arguments),
            }
        };
        let stacks = || {
            Stacks::new(
                self.stacks_each,
                self.host_kernel.stack_bytes + STACK_MARGIN,
            )
        };
        let work = || {
            if fibers > 0 {
                let work = |run_block: &dyn Fn()| self.run_blocks(&block, run_block);
                let result = Fibers::with(&scheduler, &block, stacks(), &run_threads, work);
                result.unwrap_or_else(|(thread, error)| self.report_no_stack(thread, &error));
            } else if self.host_kernel.stack_bytes <= SMALL_FRAMES {
                self.run_blocks(&block, run_threads);
            } else {
                self.on_own_stack(stacks(), || self.run_blocks(&block, run_threads));
            }
        };
        match self.host_kernel.lines.spins.is_empty() {
            true => work(),
            false => watch_loops(&block, work),
        }
    }

    fn on_own_stack(&self, mut stacks: Stacks, work: impl FnOnce()) {
        match stacks.take() {
            Ok(mut stack) => {
                corosensei::on_stack(&mut stack, work);
                stacks.put(stack);
            }
            Err(error) => self.report_no_stack(0, &error),
        }
    }

    /// Runs blocks until none is left, or one has stopped.
    fn run_blocks(&self, block: &HostBlock<'_>, mut run_block: impl FnMut()) {
        loop {
            for number in self.claim() {
                if number >= self.end.load(Relaxed) {
                    return;
                }
                block.place.set(self.place(number));
                block.running.set(0);
                match catch(&mut run_block) {
                    Ok(()) => {}
                    Err(Stop::Cancelled) => return,
                    Err(Stop::Panic { message, position }) => {
                        let fault = self.fault(number, block.running.get(), message, position);
                        return self.report(number, Failure::Fault(fault));
                    }
                }
            }
        }
    }

    /// Without a `source`, it is reported at the kernel's own line.
    fn fault(
        &self,
        number: u64,
        thread: u32,
        message: String,
        source: Option<(String, u32)>,
    ) -> Box<Fault> {
        let (kernel, place) = (self.launch.kernel, self.place(number));
        let position = ThreadPosition {
            run: place.run,
            block: place.index,
            thread: unflatten(thread.into(), self.block_size).0,
        };
        let source = source
            .as_ref()
            .map_or(kernel.descriptor.source(), |(file, line)| (file, *line));
        Box::new(Fault::new(&kernel.name, source, position, message))
    }

    fn report_no_stack(&self, thread: u32, error: &io::Error) {
        let message = format!("no stack for another thread: {error}");
        self.report(0, Failure::NoStack(self.fault(0, thread, message, None)));
    }

    /// Stops the blocks from `number` on, and keeps the failure of the earliest.
    fn report(&self, number: u64, failure: Failure) {
        self.end.fetch_min(number, Relaxed);
        self.deadlock.has_faulted.store(true, Relaxed);
        let mut first = lock(&self.failure);
        if first.as_ref().is_none_or(|&(earlier, _)| number < earlier) {
            *first = Some((number, failure));
        }
    }
}

/// Splits a linear index into a position within `size`, and the number of whole `size`s before it.
fn unflatten(number: u64, size: [u32; 3]) -> ([u32; 3], u32) {
    let mut rest = number;
    let position = size.map(u64::from).map(|len| {
        // Most grids have one axis, and a division costs as much as a small block.
        let (index, carry) = if rest < len {
            (rest, 0)
        } else {
            (rest % len, rest / len)
        };
        rest = carry;
        index as u32
    });
    (position, rest as u32)
}
