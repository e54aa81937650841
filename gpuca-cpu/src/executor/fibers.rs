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
    host::{Group, HostBlock, Meeting, Scheduler},
};
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    collections::VecDeque,
    panic::Location,
    ptr,
};

/// Why a fiber has stopped for now.
enum Suspension {
    /// It waits for the gathering of this number.
    Joined(usize),
    /// Its condition in `wait_until` does not hold yet.
    Polling(u32, &'static Location<'static>),
}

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

/// What the threads of a worker's block call.
pub struct Switchboard<'a> {
    waits: &'a Waits,
    /// The block's, then each warp's.
    gatherings: RefCell<Vec<Gathering>>,
    /// That of the running fiber; null outside fibers.
    yielder: Cell<*const Yielder<(), Suspension>>,
    /// Set while all threads of the block are waiting.
    stall: RefCell<Option<Stall<'a>>>,
}

fn gathering_number(meeting: &Meeting) -> usize {
    match meeting.group {
        Group::Block => 0,
        Group::Warp => 1 + meeting.thread as usize / WARP_SIZE,
    }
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
            yielder: Cell::new(ptr::null()),
            stall: RefCell::new(None),
        }
    }

    fn pause(&self, location: &Location<'_>) {
        let mut stall = self.stall.borrow_mut();
        let paused = stall
            .get_or_insert_with(|| Stall::new(self.waits))
            .pause(location);
        paused.unwrap_or_else(|stop| stop.raise());
    }

    #[inline(always)]
    fn suspend(&self, reason: Suspension) {
        let yielder = self.yielder.get();
        // SAFETY: only a fiber suspends, and each sets this whenever it starts or goes on.
        unsafe { &*yielder }.suspend(reason);
        self.yielder.set(yielder);
    }
}

impl Scheduler for Switchboard<'_> {
    fn join(&self, meeting: &Meeting) -> (*mut u8, bool) {
        let gathering = &mut self.gatherings.borrow_mut()[gathering_number(meeting)];
        match &gathering.first {
            None => {
                let layout = Layout::from_size_align(
                    meeting.layout.size() * gathering.size,
                    meeting.layout.align(),
                );
                gathering.turn ^= 1;
                gathering.values_now = gathering.values[gathering.turn]
                    .room(layout.expect("a block's values fit in memory"));
                gathering.first = Some(*meeting);
            }
            Some(first) if first.value != meeting.value => mismatch(first, meeting).raise(),
            Some(_) => {}
        }
        gathering.arrived += 1;
        (gathering.values_now, gathering.arrived == gathering.size)
    }

    fn wait(&self, meeting: &Meeting) {
        self.suspend(Suspension::Joined(gathering_number(meeting)));
    }

    fn wait_until(
        &self,
        thread: u32,
        condition: &mut dyn FnMut() -> bool,
        location: &'static Location<'static>,
    ) {
        while !condition() {
            if self.yielder.get().is_null() {
                self.pause(location);
            } else {
                self.suspend(Suspension::Polling(thread, location));
            }
        }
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
    ready: VecDeque<Fiber>,
    /// For each gathering, in the order in which they came.
    joined: Vec<Vec<Fiber>>,
    polling: Vec<Fiber>,
}

impl Fibers {
    /// Runs a block of several threads, where `run_threads` is the kernel's entry point. After an
    /// error the switchboard is of no more use.
    pub fn run(
        &mut self,
        board: &Switchboard<'_>,
        block: &HostBlock<'_>,
        threads: u32,
        run_threads: &dyn Fn(),
    ) -> Result<(), Stop> {
        let result = catch(|| self.schedule(board, block, threads, run_threads));
        let waiting = self.joined.iter_mut().flat_map(|fibers| fibers.drain(..));
        for mut fiber in waiting
            .chain(self.ready.drain(..))
            .chain(self.polling.drain(..))
        {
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
            let mut fiber = if let Some(fiber) = self.ready.pop_front() {
                fiber
            } else if block.started.get() < threads {
                let stack = self
                    .stacks
                    .take()
                    .unwrap_or_else(|error| panic!("no stack for another thread: {error}"));
                let body = move |yielder: &Yielder<(), Suspension>, ()| {
                    board.yielder.set(yielder);
                    run_threads();
                };
                // SAFETY: `run` ends every fiber before its borrows do.
                unsafe { Coroutine::with_stack_unchecked(stack, body) }
            } else if let Some((thread, location)) = first_poll.take() {
                block.running.set(thread);
                board.pause(location);
                self.ready.extend(self.polling.drain(..));
                continue;
            } else {
                break;
            };
            match fiber.resume(()) {
                CoroutineResult::Return(()) => self.stacks.put(fiber.into_stack()),
                CoroutineResult::Yield(Suspension::Polling(thread, location)) => {
                    first_poll.get_or_insert((thread, location));
                    self.polling.push(fiber);
                }
                CoroutineResult::Yield(Suspension::Joined(number)) => {
                    self.joined[number].push(fiber);
                    let gathering = &mut board.gatherings.borrow_mut()[number];
                    if gathering.arrived == gathering.size {
                        (gathering.arrived, gathering.first) = (0, None);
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
