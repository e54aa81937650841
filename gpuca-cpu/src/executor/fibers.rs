//! The threads of one block, scheduled cooperatively on one thread of the host.
//!
//! A fiber runs the block's threads one after another until one of them has to wait. Only then does
//! another fiber start, with the next thread. So a kernel without a barrier needs one fiber, and a
//! block of one thread none.

use super::{
    panics::Stop,
    scheduler::BlockScheduler,
    stacks::{Stacks, StaggeredStack},
};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpuca_core::host::{HostBlock, Scheduler, Suspension};
use std::{cell::Cell, collections::VecDeque, rc::Rc};

type Fiber = Coroutine<(), Suspension, (), StaggeredStack>;

/// The fibers of a worker. They serve one block after another, since starting one costs as much as
/// three switches.
pub struct Fibers<'a, 'w> {
    scheduler: &'a BlockScheduler<'w>,
    block: &'a HostBlock<'a>,
    threads: u32,
    /// The kernel's entry point.
    run_threads: &'a dyn Fn(),
    stacks: Stacks,
    /// The queues below hold indices into this.
    all: Vec<Fiber>,
    ready: VecDeque<usize>,
    /// For each group, the fibers that wait at its rendezvous, in order of arrival.
    arrived: Vec<Vec<usize>>,
    polling: Vec<usize>,
    /// Those without a thread.
    idle: Vec<usize>,
    /// Tells an idle fiber to end.
    is_closing: Rc<Cell<bool>>,
}

impl<'a, 'w> Fibers<'a, 'w> {
    pub fn new(
        scheduler: &'a BlockScheduler<'w>,
        block: &'a HostBlock<'a>,
        threads: u32,
        stacks: Stacks,
        run_threads: &'a dyn Fn(),
    ) -> Self {
        Self {
            scheduler,
            block,
            threads,
            run_threads,
            stacks,
            all: Vec::new(),
            ready: VecDeque::new(),
            arrived: vec![Vec::new(); scheduler.group_count()],
            polling: Vec::new(),
            idle: Vec::new(),
            is_closing: Rc::default(),
        }
    }

    /// Runs all threads of the block. If it unwinds, neither this nor the scheduler may be used
    /// again.
    pub fn run_block(&mut self) {
        let (scheduler, block, mut first_poll) = (self.scheduler, self.block, None);
        loop {
            let fiber = if let Some(fiber) = self.ready.pop_front() {
                fiber
            } else if block.started.get() < self.threads {
                self.idle.pop().unwrap_or_else(|| self.add_fiber())
            } else if let Some((thread, location)) = first_poll.take() {
                block.running.set(thread);
                scheduler.pause(location);
                self.ready.extend(self.polling.drain(..));
                continue;
            } else {
                break;
            };
            match (self.all[fiber].resume(()), scheduler.take_latest()) {
                (CoroutineResult::Yield(Suspension::Polling(location)), _) => {
                    // Prefer a wait with a timeout: when it ends, its thread may release all the
                    // others.
                    if first_poll.is_none() || scheduler.is_timed(location) {
                        first_poll = Some((block.running.get(), location));
                    }
                    self.polling.push(fiber);
                }
                (_, Some((number, is_complete))) => {
                    self.arrived[number].push(fiber);
                    if is_complete {
                        // A released warp runs before the others, as in the checker, so that both
                        // execute atomics in the same order and can be compared.
                        for fiber in self.arrived[number].drain(..).rev() {
                            self.ready.push_front(fiber);
                        }
                    }
                }
                (_, None) => self.idle.push(fiber),
            }
        }
        if let Some((thread, fault)) = scheduler.left_waiting() {
            block.running.set(thread);
            fault.raise();
        }
    }

    #[cold]
    fn add_fiber(&mut self) -> usize {
        let stack = self.stacks.take();
        let stack = stack.unwrap_or_else(|error| Stop::NoStack(error).raise());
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
