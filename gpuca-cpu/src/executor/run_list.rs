//! The order in which the fibers of a block run.
//!
//! Each fiber hands over to the one that it is linked to, and the last to the worker's own stack.
//! While no thread polls, the links are in index order and never change: all threads after the
//! running one are ready, so a group's last thread is the last to arrive, and only has to go back
//! to the first. A released warp thus runs before later warps, as in the checker, so that both
//! execute atomics in the same order and can be compared.

use gpuca_core::host::Fiber;
use std::{cell::Cell, ops::Range};

pub struct RunList {
    /// One for each thread, and then one that stands for the worker.
    fibers: Box<[Fiber]>,
    is_in_order: Cell<bool>,
}

impl RunList {
    pub fn new(threads: u32) -> Self {
        let fiber = |thread| Fiber {
            thread,
            ..Fiber::default()
        };
        Self {
            fibers: (0..=threads).map(fiber).collect(),
            is_in_order: Cell::new(false),
        }
    }

    pub fn threads(&self) -> &[Fiber] {
        &self.fibers[..self.fibers.len() - 1]
    }

    pub fn worker(&self) -> &Fiber {
        &self.fibers[self.fibers.len() - 1]
    }

    /// Whether each fiber is linked to the one after it in memory.
    pub fn is_in_order(&self) -> bool {
        self.is_in_order.get()
    }

    /// Lists all threads. Like the other lists, it gives the first.
    pub fn all(&self) -> *const Fiber {
        let first = self.resume(0..self.threads().len(), self.worker());
        self.is_in_order.set(true);
        first
    }

    /// Lists a group that was waiting, and after it the fiber that was to run next.
    pub fn resume(&self, group: Range<usize>, next: *const Fiber) -> *const Fiber {
        match self.is_in_order() {
            true => self.fiber(group.start),
            false => self.link(group, next),
        }
    }

    /// Lists only these threads.
    pub fn only(&self, threads: impl DoubleEndedIterator<Item = usize>) -> *const Fiber {
        self.is_in_order.set(false);
        self.link(threads, self.worker())
    }

    fn link(
        &self,
        threads: impl DoubleEndedIterator<Item = usize>,
        last: *const Fiber,
    ) -> *const Fiber {
        threads.rfold(last, |next, thread| {
            self.fibers[thread].next.set(next);
            self.fiber(thread)
        })
    }

    /// Not from a reference to the one fiber, since threads go on from it to its neighbour.
    fn fiber(&self, thread: usize) -> *const Fiber {
        self.fibers[thread..].as_ptr()
    }
}
