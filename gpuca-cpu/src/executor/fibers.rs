//! Runs the threads of a block on a fiber each, on one thread of the host.
//!
//! The fibers hand over to each other in the order of the `run_list`. They come back here only
//! when none is ready: at the end of the block, between two polls, and after a fault.

use super::{
    scheduler::BlockScheduler,
    stacks::{Stacks, StaggeredStack},
};
use gpuca_core::host::{Context, Fiber, HostBlock, Scheduler};
use std::{
    any::Any,
    cell::Cell,
    io,
    panic::{self, AssertUnwindSafe},
};

/// The fibers of a worker, which serve one block after another.
pub struct Fibers<'a, 'w> {
    scheduler: &'a BlockScheduler<'w>,
    block: &'a HostBlock<'a>,
    /// The kernel's entry point.
    run_threads: &'a dyn Fn(),
    /// The thread that has unwound, and why.
    unwound: Cell<Option<(u32, Box<dyn Any + Send>)>>,
}

impl<'a, 'w> Fibers<'a, 'w> {
    /// Gives `work` a function that runs all threads of the block, and must not be called again
    /// once it has unwound. Fails with the first thread that gets no stack.
    pub fn with(
        scheduler: &'a BlockScheduler<'w>,
        block: &'a HostBlock<'a>,
        stacks: Stacks,
        run_threads: &'a dyn Fn(),
        work: impl FnOnce(&dyn Fn()),
    ) -> Result<(), (u32, io::Error)> {
        let fibers = Self {
            scheduler,
            block,
            run_threads,
            unwound: Cell::new(None),
        };
        let body = |own: *const Context| fibers.run_fiber(own.cast()).cast();
        let (threads, mut started) = (
            scheduler.list.threads(),
            Started {
                scheduler,
                stacks,
                taken: Vec::with_capacity(block.threads as usize),
            },
        );
        for fiber in threads {
            let stack = started.stacks.take();
            let stack = stack.map_err(|error| (fiber.thread, error))?;
            // SAFETY: `taken` never grows beyond its capacity, and dropping `started` ends the body
            // before it lets go of the stack. `run_fiber` catches all panics.
            unsafe { fiber.context.start(started.taken.push_mut(stack), &body) };
        }
        work(&|| fibers.run_block());
        Ok(())
    }

    fn run_block(&self) {
        let (scheduler, block, list) = (self.scheduler, self.block, &self.scheduler.list);
        let mut first = list.all();
        loop {
            // SAFETY: all fibers are started, and none ends before it has unwound or is cancelled.
            unsafe { Fiber::switch(list.worker(), first) };
            if let Some((thread, payload)) = self.unwound.take() {
                block.running.set(thread);
                panic::resume_unwind(payload);
            }
            let Some((thread, location, polling)) = scheduler.next_polls(&block.rendezvous) else {
                break;
            };
            block.running.set(thread);
            scheduler.pause(location);
            first = polling;
        }
        if let Some((thread, fault)) = scheduler.left_waiting(&block.rendezvous) {
            block.running.set(thread);
            fault.raise();
        }
    }

    /// The whole life of a fiber. Gives the one to go on with.
    fn run_fiber(&self, own: *const Fiber) -> *const Fiber {
        // SAFETY: it is in the scheduler's list.
        let fiber = unsafe { &*own };
        if !fiber.is_cancelled.get() {
            self.block.fiber.set(own);
            let result = panic::catch_unwind(AssertUnwindSafe(self.run_threads));
            self.unwound
                .set(result.err().map(|why| (fiber.thread, why)));
        }
        fiber.is_cancelled.set(true);
        self.scheduler.list.worker()
    }
}

/// The stacks of the fibers that have been started.
struct Started<'a, 'w> {
    scheduler: &'a BlockScheduler<'w>,
    stacks: Stacks,
    taken: Vec<StaggeredStack>,
}

impl Drop for Started<'_, '_> {
    fn drop(&mut self) {
        let list = &self.scheduler.list;
        for fiber in list.threads()[..self.taken.len()].iter().rev() {
            // The flag is already set in one that has ended.
            if !fiber.is_cancelled.replace(true) {
                // SAFETY: it has been started, and has not ended.
                unsafe { Fiber::switch(list.worker(), fiber) };
            }
        }
        for stack in self.taken.drain(..).rev() {
            self.stacks.put(stack);
        }
    }
}
