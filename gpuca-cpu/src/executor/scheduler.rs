//! The scheduler of one block: tracks which threads have arrived at barriers and collectives, and
//! which poll.

use super::{
    WaitLines,
    deadlock::{DeadlockDetector, Stall},
    memory::Scratch,
    panics::Stop,
};
use gpuca_core::{
    WARP_SIZE,
    host::{Group, Line, Rendezvous, Scheduler},
};
use gpuca_ir as ir;
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    panic::Location,
};

/// The rendezvous in progress for one group, which is the block or one of its warps.
#[derive(Default)]
struct GroupState {
    size: usize,
    arrived: usize,
    first: Option<Rendezvous>,
    /// Double-buffered, so that a thread can arrive at the next rendezvous while others have yet to
    /// read their results.
    values: [Scratch; 2],
    values_now: *mut u8,
    current: usize,
}

impl GroupState {
    #[cold]
    fn open(&mut self, rendezvous: &Rendezvous) {
        let layout = Layout::from_size_align(
            rendezvous.layout.size() * self.size,
            rendezvous.layout.align(),
        );
        self.current ^= 1;
        self.values_now =
            self.values[self.current].room(layout.expect("a block's values fit in memory"));
        self.first = Some(*rendezvous);
    }
}

/// Serves the blocks that one worker runs.
pub struct BlockScheduler<'a> {
    deadlock: &'a DeadlockDetector,
    /// The block's, then each warp's.
    groups: RefCell<Vec<GroupState>>,
    latest: Cell<Option<(usize, bool)>>,
    /// Set while all threads of the block are waiting.
    stall: RefCell<Option<Stall<'a>>>,
    lines: &'a WaitLines,
    /// The current spin loop and its latest iteration. A loop does not report its end, so the next
    /// loop's first iteration resets this.
    spin: RefCell<(Stall<'a>, u64)>,
}

const ENDLESS_WAIT: &str = "this wait can never end: every running thread waits, and a block may \
    wait only for an earlier one";

const OVERLONG_WAIT: &str = "this wait can never end, unless by itself after more than 2^27 polls: \
    every running thread waits, and a block may wait only for an earlier one";

const ENDLESS_LOOP: &str = "this loop can never end, since no running thread can change what it \
    reads: a block may wait only for an earlier one, and a thread for another of its block only \
    with `block.wait_until(|| …)`";

impl<'a> BlockScheduler<'a> {
    pub fn new(deadlock: &'a DeadlockDetector, lines: &'a WaitLines, threads: usize) -> Self {
        let warps = (0..threads)
            .step_by(WARP_SIZE)
            .map(|first| WARP_SIZE.min(threads - first));
        let groups = [threads].into_iter().chain(warps).map(|size| GroupState {
            size,
            ..GroupState::default()
        });
        Self {
            deadlock,
            groups: RefCell::new(if threads > 1 {
                groups.collect()
            } else {
                Vec::new()
            }),
            latest: Cell::new(None),
            stall: RefCell::new(None),
            lines,
            spin: RefCell::new((Stall::new(deadlock), 0)),
        }
    }

    /// Whether the `wait_until` there may end without another thread, as by a timeout.
    pub fn is_timed(&self, location: &Location<'_>) -> bool {
        includes(&self.lines.timed, location.file(), location.line())
    }

    pub fn group_count(&self) -> usize {
        self.groups.borrow().len()
    }

    /// The group at whose rendezvous a thread has arrived since the last call, and whether it was
    /// the last to arrive.
    pub fn take_latest(&self) -> Option<(usize, bool)> {
        self.latest.take()
    }

    /// A thread that still waits at a rendezvous, and its fault.
    pub fn left_waiting(&self) -> Option<(u32, Stop)> {
        // A warp that is stuck explains why the block is, so warps come first.
        self.groups.borrow().iter().rev().find_map(|group| {
            let (first, GroupState { arrived, size, .. }) = (group.first?, group);
            let message =
                format!("only {arrived} of {size} threads reach this barrier or collective");
            Some((first.thread, Stop::at(first.location, message)))
        })
    }
}

impl Scheduler for BlockScheduler<'_> {
    fn arrive(&self, rendezvous: &Rendezvous) -> (*mut u8, bool) {
        let number = match rendezvous.group {
            Group::Block => 0,
            Group::Warp => 1 + rendezvous.thread as usize / WARP_SIZE,
        };
        let group = &mut self.groups.borrow_mut()[number];
        match &group.first {
            None => group.open(rendezvous),
            Some(first) if first.value != rendezvous.value => mismatch(first, rendezvous).raise(),
            Some(_) => {}
        }
        group.arrived += 1;
        let is_last = group.arrived == group.size;
        if is_last {
            (group.arrived, group.first) = (0, None);
        }
        self.latest.set(Some((number, is_last)));
        (group.values_now, is_last)
    }

    fn pause(&self, location: &'static Location<'static>) {
        let mut stall = self.stall.borrow_mut();
        let stall = stall.get_or_insert_with(|| Stall::new(self.deadlock));
        match self.is_timed(location) {
            true => stall.pause_timed(|| Stop::at(location, OVERLONG_WAIT)),
            false => stall.pause(|| Stop::at(location, ENDLESS_WAIT)),
        }
    }

    fn end_wait(&self) {
        self.stall.take();
    }

    fn is_wait(&self, (file, line): Line) -> bool {
        includes(&self.lines.spins, file, line)
    }

    /// No other thread of the block may run here, since this one may have borrowed shared memory.
    fn spin(&self, line: Line, iteration: u64) {
        let (stall, latest) = &mut *self.spin.borrow_mut();
        if iteration == 1 {
            (*stall, *latest) = (Stall::new(self.deadlock), 0);
        }
        // If the loop has a barrier, all threads report each iteration. That counts as one poll.
        if iteration > *latest {
            *latest = iteration;
            stall.pause(|| Stop::on_line(line, ENDLESS_LOOP));
        }
    }
}

fn includes(lines: &[ir::Location], file: &str, line: u32) -> bool {
    lines.iter().any(|one| one.line == line && one.file == file)
}

#[cold]
fn mismatch(first: &Rendezvous, other: &Rendezvous) -> Stop {
    let (thread, file, line) = (first.thread, first.location.file(), first.location.line());
    Stop::at(
        other.location,
        format!("thread {thread} waits at another barrier or collective, at {file}:{line}"),
    )
}
