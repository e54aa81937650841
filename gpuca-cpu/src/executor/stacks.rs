//! Stacks for kernels. The process keeps them for the next launch, because mapping one is slow.

use crate::lock;
use corosensei::stack::{DefaultStack, Stack, StackPointer};
use std::{
    io,
    sync::{Condvar, Mutex, PoisonError},
};

/// Only the pages that a thread touches take memory.
const LEAST_BYTES: usize = 1 << 20;

/// Once all runtimes together use this many stacks, a launch gets only one worker. Each stack takes
/// two of the 65,530 mappings that Linux allows a process.
const SOFT_MAX_STACKS: usize = 16 << 10;
/// And at this many, it waits for another launch to end.
const MAX_STACKS: usize = 20 << 10;

/// Of stacks above this size a worker keeps only one, since what they have touched stays in memory.
const MAX_KEPT_BYTES: usize = 16 << 20;

static IDLE: Mutex<Vec<StaggeredStack>> = Mutex::new(Vec::new());
static RESERVED: Mutex<Reserved> = Mutex::new(Reserved {
    stacks: 0,
    waiters: 0,
});
static RELEASED: Condvar = Condvar::new();

struct Reserved {
    stacks: usize,
    /// Counted because notifying a condition variable without waiters still costs a system call.
    waiters: usize,
}

/// A launch's quota of stacks. A stack is mapped only when none is idle, so the process never has
/// more than are reserved at one time.
pub struct Reservation {
    pub workers: usize,
    stacks_each: usize,
}

impl Reservation {
    /// For at least one worker.
    pub fn new(workers: usize, stacks_each: usize) -> Self {
        // With one stack for each worker, the limit on threads is reached long before that on
        // mappings.
        if stacks_each == 1 {
            return Self {
                workers,
                stacks_each: 0,
            };
        }
        let mut reserved = lock(&RESERVED);
        reserved.waiters += 1;
        let is_full = |reserved: &mut Reserved| reserved.stacks + stacks_each > MAX_STACKS;
        let waited = RELEASED.wait_while(reserved, is_full);
        let mut reserved = waited.unwrap_or_else(PoisonError::into_inner);
        let spare = SOFT_MAX_STACKS.saturating_sub(reserved.stacks);
        let workers = workers.min(spare / stacks_each).max(1);
        reserved.waiters -= 1;
        reserved.stacks += workers * stacks_each;
        Self {
            workers,
            stacks_each,
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.stacks_each > 0 {
            let mut reserved = lock(&RESERVED);
            reserved.stacks -= self.workers * self.stacks_each;
            if reserved.waiters > 0 {
                RELEASED.notify_all();
            }
        }
    }
}

/// A stack that starts some cache lines below its top. Otherwise the frames of all threads of a
/// block would compete for the same few sets of the cache.
pub struct StaggeredStack {
    stack: DefaultStack,
    bytes: usize,
    skipped: usize,
}

// SAFETY: it is a part of a valid stack, with the same guard page and alignment.
unsafe impl Stack for StaggeredStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.stack.base().get() - self.skipped)
            .expect("a stack is larger than a page")
    }

    fn limit(&self) -> StackPointer {
        self.stack.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.stack.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, limit: usize, guaranteed_bytes: usize) {
        self.stack.update_teb_fields(limit, guaranteed_bytes);
    }
}

impl StaggeredStack {
    fn new(bytes: usize) -> io::Result<Self> {
        let stack = DefaultStack::new(bytes)?;
        // A huge page would make each thread take 2 MiB.
        #[cfg(target_os = "linux")]
        if bytes > LEAST_BYTES {
            let start = std::ptr::without_provenance_mut(stack.base().get() - bytes);
            // SAFETY: the advice is for the stack's own pages, and changes no contents. It may fail.
            unsafe { libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE) };
        }
        Ok(Self {
            stack,
            bytes,
            skipped: 0,
        })
    }
}

/// The stacks of one worker.
pub struct Stacks {
    bytes: usize,
    spare: Vec<StaggeredStack>,
    taken: usize,
}

impl Stacks {
    /// Ready to give `count` stacks of at least this size.
    pub fn new(count: usize, bytes: usize) -> Self {
        let mut idle = lock(&IDLE);
        let left = idle.len().saturating_sub(count);
        Self {
            bytes: bytes.next_multiple_of(LEAST_BYTES),
            spare: idle.split_off(left),
            taken: 0,
        }
    }

    pub fn take(&mut self) -> io::Result<StaggeredStack> {
        let spare = self.spare.pop().filter(|stack| stack.bytes >= self.bytes);
        let mut stack = spare.map_or_else(|| StaggeredStack::new(self.bytes), Ok)?;
        self.taken += 1;
        stack.skipped = self.taken * 7 % 64 * 64;
        Ok(stack)
    }

    pub fn put(&mut self, stack: StaggeredStack) {
        self.taken -= 1;
        if self.bytes <= MAX_KEPT_BYTES || self.taken == 0 {
            self.spare.push(stack);
        }
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        lock(&IDLE).append(&mut self.spare);
    }
}
