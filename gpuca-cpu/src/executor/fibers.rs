//! The threads of one block, which take turns on one thread of the host.
//!
//! A fiber runs the block's threads one after another until one of them has to wait. Only then
//! does another fiber start, with the next thread. So a kernel without a barrier needs one fiber,
//! and a block of one thread none.

use super::{
    meetings::Switchboard,
    stacks::{Stacks, StaggeredStack},
};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpuca_core::host::{HostBlock, Scheduler, Suspension};
use std::{cell::Cell, collections::VecDeque, rc::Rc};

pub const NO_STACK: &str = "no stack for another thread";

type Fiber = Coroutine<(), Suspension, (), StaggeredStack>;

/// The fibers of a worker. They serve one block after another, since starting one costs as much as
/// three switches.
pub struct Fibers<'a, 'w> {
    board: &'a Switchboard<'w>,
    block: &'a HostBlock<'a>,
    threads: u32,
    /// The kernel's entry point.
    run_threads: &'a dyn Fn(),
    stacks: Stacks,
    /// The queues hold their numbers.
    all: Vec<Fiber>,
    ready: VecDeque<usize>,
    /// For each gathering, in the order in which they came.
    joined: Vec<Vec<usize>>,
    polling: Vec<usize>,
    /// Those without a thread.
    idle: Vec<usize>,
    /// Tells an idle fiber to end.
    is_closing: Rc<Cell<bool>>,
}

impl<'a, 'w> Fibers<'a, 'w> {
    pub fn new(
        board: &'a Switchboard<'w>,
        block: &'a HostBlock<'a>,
        threads: u32,
        stacks: Stacks,
        run_threads: &'a dyn Fn(),
    ) -> Self {
        Self {
            board,
            block,
            threads,
            run_threads,
            stacks,
            all: Vec::new(),
            ready: VecDeque::new(),
            joined: vec![Vec::new(); board.gathering_count()],
            polling: Vec::new(),
            idle: Vec::new(),
            is_closing: Rc::default(),
        }
    }

    /// Runs all threads of the block. After it has unwound, this and the switchboard are of no more
    /// use.
    pub fn run_block(&mut self) {
        let (board, block, mut first_poll) = (self.board, self.block, None);
        loop {
            let fiber = if let Some(fiber) = self.ready.pop_front() {
                fiber
            } else if block.started.get() < self.threads {
                self.idle.pop().unwrap_or_else(|| self.add_fiber())
            } else if let Some((thread, location)) = first_poll.take() {
                block.running.set(thread);
                board.pause(location);
                self.ready.extend(self.polling.drain(..));
                continue;
            } else {
                break;
            };
            match (self.all[fiber].resume(()), board.take_latest()) {
                (CoroutineResult::Yield(Suspension::Polling(location)), _) => {
                    // One wait that may end by itself may end all the others.
                    if first_poll.is_none() || board.is_timed(location) {
                        first_poll = Some((block.running.get(), location));
                    }
                    self.polling.push(fiber);
                }
                (_, Some((number, is_complete))) => {
                    self.joined[number].push(fiber);
                    if is_complete {
                        // A warp goes on before the others, as in the checker, which can then
                        // compare what depends on the order of atomics.
                        for fiber in self.joined[number].drain(..).rev() {
                            self.ready.push_front(fiber);
                        }
                    }
                }
                (_, None) => self.idle.push(fiber),
            }
        }
        if let Some((thread, fault)) = board.left_waiting() {
            block.running.set(thread);
            fault.raise();
        }
    }

    #[cold]
    fn add_fiber(&mut self) -> usize {
        let stack = self.stacks.take();
        let stack = stack.unwrap_or_else(|error| panic!("{NO_STACK}: {error}"));
        let (block, run_threads, is_closing) =
            (self.block, self.run_threads, self.is_closing.clone());
        let body = move |yielder: &Yielder<(), Suspension>, ()| {
            while !is_closing.get() {
                block.yielder.set(yielder);
                run_threads();
                yielder.suspend(Suspension::Parked);
            }
        };
        // SAFETY: only `self` resumes the fiber, and so within `'a`.
        self.all
            .push(unsafe { Coroutine::with_stack_unchecked(stack, body) });
        self.all.len() - 1
    }
}

impl Drop for Fibers<'_, '_> {
    fn drop(&mut self) {
        self.is_closing.set(true);
        // Unwinding is slow, so it is only for those that a fault has left waiting.
        for &fiber in &self.idle {
            self.all[fiber].resume(());
        }
        for mut fiber in self.all.drain(..).rev() {
            fiber.force_unwind();
            self.stacks.put(fiber.into_stack());
        }
    }
}
