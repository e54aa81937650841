//! How a running thread reaches its block and its fiber, which it knows by raw pointers.

#![allow(unsafe_code)]

use super::{BlockPlace, HostBlock, Suspension};
use std::{cell::Cell, ptr};

/// One thread of the block that is running.
#[derive(Clone, Copy)]
pub struct KernelThread {
    block: *const HostBlock<'static>,
    /// A copy, so that the compiler knows that no write of the kernel changes it.
    pub(crate) place: BlockPlace,
    pub(crate) index: u32,
    /// Stored, and not computed from the index, so that a loop along `x` has no division.
    pub(crate) position: [u32; 3],
    /// `None` where one thread runs the whole block. That is a constant wherever the kernel is
    /// inlined, which makes its ranges plain loops.
    pub(crate) width: Option<[u32; 3]>,
}

impl KernelThread {
    /// # Safety
    /// The block outlives the result and all copies of it.
    #[inline(always)]
    pub(crate) unsafe fn first(block: &HostBlock<'_>, width: Option<[u32; 3]>) -> Self {
        Self {
            block: ptr::from_ref(block).cast(),
            place: block.place.get(),
            index: 0,
            position: [0; 3],
            width,
        }
    }

    /// Another thread of the same block. Rows are counted through all layers.
    #[inline(always)]
    pub(crate) fn sibling(self, row: u32, column: u32) -> Self {
        let [columns, rows, _] = self.block_size();
        Self {
            index: row * columns + column,
            position: [column, row % rows, row / rows],
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> &HostBlock<'_> {
        // SAFETY: a thread exists only inside a kernel's entry point, which borrows the block.
        unsafe { &*self.block }
    }

    #[inline(always)]
    pub(crate) fn block_size(&self) -> [u32; 3] {
        self.width.unwrap_or([1; 3])
    }

    #[inline(always)]
    pub(crate) fn block_threads(&self) -> usize {
        let [x, y, z] = self.block_size();
        (x * y * z) as usize
    }
}

impl HostBlock<'_> {
    /// Lets other threads run. It is inlined into the kernel, because the processor mispredicts
    /// each return from a call that was made before a switch of stacks.
    #[inline(always)]
    pub(crate) fn suspend(&self, reason: Suspension) {
        let (yielder, thread) = (self.yielder.get(), self.running.get());
        // SAFETY: it is null, or the running fiber has set it when it started or resumed.
        let fiber = unsafe { yielder.as_ref() }.expect("threads that wait run on fibers");
        fiber.suspend(reason);
        self.yielder.set(yielder);
        self.running.set(thread);
    }
}

thread_local! {
    static WATCHED: Cell<*const HostBlock<'static>> = const { Cell::new(ptr::null()) };
}

/// Runs `work`, during which [`with_watched_block`] finds the block on this OS thread.
pub(super) fn watch(block: &HostBlock<'_>, work: impl FnOnce()) {
    struct Restore(*const HostBlock<'static>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WATCHED.set(self.0);
        }
    }
    let _restore = Restore(WATCHED.replace(ptr::from_ref(block).cast()));
    work();
}

pub(super) fn with_watched_block<T>(ask: impl FnOnce(&HostBlock<'_>) -> T) -> Option<T> {
    // SAFETY: it is null, or `watch` borrows the block further up this thread's stack.
    unsafe { WATCHED.get().as_ref() }.map(ask)
}
