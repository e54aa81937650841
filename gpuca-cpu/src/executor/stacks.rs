//! Stacks for fibers, which are kept for the next launch because mapping one is slow.

use super::lock;
use corosensei::stack::{DefaultStack, Stack, StackPointer};
use std::{io, sync::Mutex};

/// Only the pages that a thread touches take memory.
const STACK_BYTES: usize = 1 << 20;

/// The most stacks that one launch uses. Each takes two of the 65,530 mappings that Linux allows.
pub const MAX_STACKS: usize = 16 << 10;

/// A stack that starts some cache lines below its top. Otherwise the frames of all threads of a
/// block would compete for the same few sets of the cache.
pub struct StaggeredStack {
    stack: DefaultStack,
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

/// The stacks of one worker. It takes an earlier worker's when it first needs one.
#[derive(Default)]
pub struct Stacks {
    spare: Vec<StaggeredStack>,
    created: usize,
}

static IDLE: Mutex<Vec<Vec<StaggeredStack>>> = Mutex::new(Vec::new());

impl Stacks {
    pub fn take(&mut self) -> io::Result<StaggeredStack> {
        if self.spare.capacity() == 0 {
            self.spare = lock(&IDLE).pop().unwrap_or_else(|| Vec::with_capacity(1));
            self.created = self.spare.len();
        }
        if let Some(stack) = self.spare.pop() {
            return Ok(stack);
        }
        self.created += 1;
        Ok(StaggeredStack {
            stack: DefaultStack::new(STACK_BYTES)?,
            skipped: self.created * 7 % 64 * 64,
        })
    }

    pub fn put(&mut self, stack: StaggeredStack) {
        self.spare.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if !self.spare.is_empty() {
            lock(&IDLE).push(std::mem::take(&mut self.spare));
        }
    }
}
