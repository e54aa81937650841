//! The scheduler of one block: tracks which threads have arrived at barriers and collectives, and
//! which poll.

use super::{
    WaitLines,
    deadlock::{DeadlockDetector, Stall},
    memory::Scratch,
    panics::Stop,
    run_list::RunList,
};
use gpuca_core::{
    WARP_SIZE,
    host::{Fiber, Line, Operand, Rendezvous, Scheduler},
};
use gpuca_ir as ir;
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    ops::Range,
    panic::Location,
    ptr,
};

/// A thread, and the author's line at which it waits.
type Waiter = (u32, &'static Location<'static>);

/// The scheduler's part of the rendezvous of a group, which is the block or one of its warps.
#[derive(Default)]
struct GroupState {
    threads: Range<usize>,
    /// The first to arrive, and its operand.
    first: Option<(Waiter, &'static Operand)>,
    /// Double-buffered, so that a thread can arrive at the next rendezvous while others have yet to
    /// read their results.
    values: [Scratch; 2],
    current: usize,
}

/// Serves the blocks that one worker runs.
pub struct BlockScheduler<'a> {
    pub list: RunList,
    /// The block's, then each warp's.
    groups: RefCell<Vec<GroupState>>,
    /// The threads whose condition has failed since `next_polls`.
    polling: RefCell<Vec<usize>>,
    /// The one of them that stands for all in the detection of a deadlock.
    first_poll: Cell<Option<Waiter>>,
    deadlock: &'a DeadlockDetector,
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
    /// For blocks of this many fibers, which is 0 if their threads never switch.
    pub fn new(deadlock: &'a DeadlockDetector, lines: &'a WaitLines, fibers: u32) -> Self {
        let threads = fibers as usize;
        let warps = (0..threads).step_by(WARP_SIZE);
        let warps = warps.map(|first| first..threads.min(first + WARP_SIZE));
        let block = (threads > 0).then_some(0..threads);
        let groups = block.into_iter().chain(warps).map(|threads| GroupState {
            threads,
            ..GroupState::default()
        });
        Self {
            list: RunList::new(fibers),
            groups: RefCell::new(groups.collect()),
            polling: RefCell::default(),
            first_poll: Cell::new(None),
            deadlock,
            stall: RefCell::new(None),
            lines,
            spin: RefCell::new((Stall::new(deadlock), 0)),
        }
    }

    /// Whether the `wait_until` there may end without another thread, as by a timeout.
    fn is_timed(&self, location: &Location<'_>) -> bool {
        includes(&self.lines.timed, location.file(), location.line())
    }

    /// Lists the threads that poll, if any do. Gives the one that stands for all, its line, and the
    /// head of the list.
    pub fn next_polls(
        &self,
        rendezvous: &[Rendezvous],
    ) -> Option<(u32, &'static Location<'static>, *const Fiber)> {
        let (thread, location) = self.first_poll.take()?;
        if self.list.is_in_order() {
            (rendezvous.iter()).for_each(|one| one.operand.set(ptr::null()));
        }
        let first = self.list.only(self.polling.borrow_mut().drain(..));
        Some((thread, location, first))
    }

    /// A thread that still waits at a rendezvous, and its fault.
    pub fn left_waiting(&self, rendezvous: &[Rendezvous]) -> Option<(u32, Stop)> {
        let groups = self.groups.borrow();
        // A warp that is stuck explains why the block is, so warps come first.
        let mut groups = groups.iter().zip(rendezvous).rev();
        groups.find_map(|(group, rendezvous)| {
            let (((thread, location), _), size) = (group.first?, group.threads.len());
            let arrived = size - rendezvous.missing.get();
            let message =
                format!("only {arrived} of {size} threads reach this barrier or collective");
            Some((thread, Stop::at(location, message)))
        })
    }
}

impl Scheduler for BlockScheduler<'_> {
    fn admit(
        &self,
        rendezvous: &Rendezvous,
        thread: u32,
        operand: &'static Operand,
        location: &'static Location<'static>,
    ) -> *const Fiber {
        let mut groups = self.groups.borrow_mut();
        let group = groups.get_mut(rendezvous.group);
        let group = group.expect("threads that wait run on fibers");
        match group.first {
            Some((first, theirs)) if (theirs.id)() != (operand.id)() => {
                mismatch(first, location).raise()
            }
            Some(_) => {}
            None => {
                let (one, size) = (operand.layout, group.threads.len());
                let all = Layout::from_size_align(one.size() * size, one.align());
                let all = all.expect("a block's values fit in memory");
                group.current ^= 1;
                group.first = Some(((thread, location), operand));
                rendezvous.values.set(group.values[group.current].room(all));
                rendezvous.missing.set(size);
            }
        }
        if self.list.is_in_order() {
            rendezvous.operand.set(operand);
        }
        self.list.threads()[thread as usize].next.get()
    }

    fn release(&self, rendezvous: &Rendezvous, next: *const Fiber) -> *const Fiber {
        rendezvous.operand.set(ptr::null());
        let group = &mut self.groups.borrow_mut()[rendezvous.group];
        group.first = None;
        self.list.resume(group.threads.clone(), next)
    }

    fn poll_again(&self, thread: u32, location: &'static Location<'static>) {
        // Prefer a wait with a timeout: when it ends, its thread may release all the others.
        if self.first_poll.get().is_none() || self.is_timed(location) {
            self.first_poll.set(Some((thread, location)));
        }
        self.polling.borrow_mut().push(thread as usize);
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
fn mismatch((thread, first): Waiter, other: &Location<'_>) -> Stop {
    let (file, line) = (first.file(), first.line());
    Stop::at(
        other,
        format!("thread {thread} waits at another barrier or collective, at {file}:{line}"),
    )
}
