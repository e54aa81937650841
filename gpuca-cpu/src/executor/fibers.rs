//! The threads of one block, which take turns on one thread of the host.
//!
//! A fiber runs the block's threads one after another until one of them has to wait. Only then
//! does another fiber start, with the next thread. So a kernel without a barrier needs one fiber,
//! and a block of one thread none.

use super::{
    memory::Scratch,
    panics::{Stop, catch},
    stacks::{Stacks, StaggeredStack},
    waits::{Stall, Waits},
};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpuca_core::{
    WARP_SIZE,
    host::{Group, HostBlock, Meeting, Scheduler, Suspension},
};
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    collections::VecDeque,
    panic::Location,
};

type Fiber = Coroutine<(), Suspension, (), StaggeredStack>;

/// The meeting that the block, or one of its warps, is coming together for.
#[derive(Default)]
struct Gathering {
    size: usize,
    arrived: usize,
    first: Option<Meeting>,
    /// Meetings use these in turn, so that a thread can join the next one while others have yet
    /// to pick up their results.
    values: [Scratch; 2],
    values_now: *mut u8,
    turn: usize,
}

impl Gathering {
    #[cold]
    fn open(&mut self, meeting: &Meeting) {
        let layout =
            Layout::from_size_align(meeting.layout.size() * self.size, meeting.layout.align());
        self.turn ^= 1;
        self.values_now =
            self.values[self.turn].room(layout.expect("a block's values fit in memory"));
        self.first = Some(*meeting);
    }
}

/// What the threads of a worker's block call.
pub struct Switchboard<'a> {
    waits: &'a Waits,
    /// The block's, then each warp's.
    gatherings: RefCell<Vec<Gathering>>,
    /// The number of the gathering that was joined last, and whether that completed it.
    latest: Cell<(usize, bool)>,
    /// Set while all threads of the block are waiting.
    stall: RefCell<Option<Stall<'a>>>,
}

impl<'a> Switchboard<'a> {
    pub fn new(waits: &'a Waits, threads: usize) -> Self {
        let warps = (0..threads)
            .step_by(WARP_SIZE)
            .map(|first| WARP_SIZE.min(threads - first));
        let gatherings = [threads].into_iter().chain(warps).map(|size| Gathering {
            size,
            ..Gathering::default()
        });
        Self {
            waits,
            gatherings: RefCell::new(if threads > 1 {
                gatherings.collect()
            } else {
                Vec::new()
            }),
            latest: Cell::new((0, false)),
            stall: RefCell::new(None),
        }
    }
}

impl Scheduler for Switchboard<'_> {
    fn join(&self, meeting: &Meeting) -> (*mut u8, bool) {
        let number = match meeting.group {
            Group::Block => 0,
            Group::Warp => 1 + meeting.thread as usize / WARP_SIZE,
        };
        let gathering = &mut self.gatherings.borrow_mut()[number];
        match &gathering.first {
            None => gathering.open(meeting),
            Some(first) if first.value != meeting.value => mismatch(first, meeting).raise(),
            Some(_) => {}
        }
        gathering.arrived += 1;
        let is_last = gathering.arrived == gathering.size;
        if is_last {
            (gathering.arrived, gathering.first) = (0, None);
        }
        self.latest.set((number, is_last));
        (gathering.values_now, is_last)
    }

    fn pause(&self, location: &'static Location<'static>) {
        let mut stall = self.stall.borrow_mut();
        let stall = stall.get_or_insert_with(|| Stall::new(self.waits));
        stall.pause(location).unwrap_or_else(|stop| stop.raise());
    }

    fn end_wait(&self) {
        self.stall.take();
    }
}

#[cold]
fn mismatch(first: &Meeting, other: &Meeting) -> Stop {
    let (thread, file, line) = (first.thread, first.location.file(), first.location.line());
    Stop::at(
        other.location,
        format!("thread {thread} waits at another barrier or collective, at {file}:{line}"),
    )
}

/// The suspended fibers of a worker's block.
#[derive(Default)]
pub struct Fibers {
    stacks: Stacks,
    /// All that the block has started. The queues hold their numbers.
    started: Vec<Fiber>,
    ready: VecDeque<usize>,
    /// For each gathering, in the order in which they came.
    joined: Vec<Vec<usize>>,
    polling: Vec<usize>,
}

impl Fibers {
    /// Runs a block of several threads, where `run_threads` is the kernel's entry point. After an
    /// error, this and the switchboard are of no more use.
    pub fn run(
        &mut self,
        board: &Switchboard<'_>,
        block: &HostBlock<'_>,
        threads: u32,
        run_threads: &dyn Fn(),
    ) -> Result<(), Stop> {
        let result = catch(|| self.schedule(board, block, threads, run_threads));
        for mut fiber in self.started.drain(..).rev() {
            fiber.force_unwind();
            self.stacks.put(fiber.into_stack());
        }
        result
    }

    fn schedule(
        &mut self,
        board: &Switchboard<'_>,
        block: &HostBlock<'_>,
        threads: u32,
        run_threads: &dyn Fn(),
    ) {
        self.joined
            .resize_with(board.gatherings.borrow().len(), Vec::new);
        let mut first_poll = None;
        loop {
            let fiber = if let Some(fiber) = self.ready.pop_front() {
                fiber
            } else if block.started.get() < threads {
                let stack = self
                    .stacks
                    .take()
                    .unwrap_or_else(|error| panic!("no stack for another thread: {error}"));
                let body = move |yielder: &Yielder<(), Suspension>, ()| {
                    block.yielder.set(yielder);
                    run_threads();
                };
                // SAFETY: `run` ends every fiber before its borrows do.
                let fiber = unsafe { Coroutine::with_stack_unchecked(stack, body) };
                self.started.push(fiber);
                self.started.len() - 1
            } else if let Some((thread, location)) = first_poll.take() {
                block.running.set(thread);
                board.pause(location);
                self.ready.extend(self.polling.drain(..));
                continue;
            } else {
                break;
            };
            match self.started[fiber].resume(()) {
                CoroutineResult::Return(()) => {}
                CoroutineResult::Yield(Suspension::Polling(location)) => {
                    first_poll.get_or_insert((block.running.get(), location));
                    self.polling.push(fiber);
                }
                CoroutineResult::Yield(Suspension::Joined) => {
                    let (number, is_complete) = board.latest.get();
                    self.joined[number].push(fiber);
                    if is_complete {
                        self.ready.extend(self.joined[number].drain(..));
                    }
                }
            }
        }
        // A warp that is stuck explains why the block is, so warps come first.
        for Gathering {
            first,
            arrived,
            size,
            ..
        } in board.gatherings.borrow().iter().rev()
        {
            if let Some(first) = first {
                block.running.set(first.thread);
                let message =
                    format!("only {arrived} of {size} threads reach this barrier or collective");
                Stop::at(first.location, message).raise();
            }
        }
    }
}
