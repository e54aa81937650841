//! How a running thread reaches its block and its fiber, which it knows by raw pointers.

#![allow(unsafe_code)]

use super::{
    BlockPlace, Fiber, Group, HostBlock, LANES, MAX_GROUPS, Operand, Part, Rendezvous, Step,
};
use std::{cell::Cell, hint::cold_path, panic::Location, ptr, slice};

/// One thread of the block that is running.
#[derive(Clone, Copy)]
pub struct KernelThread {
    block: *const HostBlock<'static>,
    /// Null if the block's threads run one after another.
    pub(crate) fiber: *const Fiber,
    /// `None` where a collective is a whole rendezvous. It is a constant after inlining.
    pub(crate) part: Option<Part>,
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
            fiber: ptr::null(),
            part: None,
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

/// The places at which threads switch. They are inlined into the kernel, because the processor
/// mispredicts each return from a call that was made before a switch of stacks.
impl KernelThread {
    /// A barrier of the block or the warp, at which each thread deposits a value. The last to
    /// arrive runs `combine` on all of them, in thread order, and then each thread runs `pick`,
    /// which also gets the place of its own.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn rendezvous<T: Copy, R>(
        &mut self,
        group: Group,
        mut value: T,
        combine: impl FnOnce(&mut [T]),
        pick: impl FnOnce(&[T], usize) -> R,
    ) -> R {
        let (index, threads) = (self.index as usize, self.block_threads());
        if threads == 1 {
            combine(slice::from_mut(&mut value));
            return pick(&[value], 0);
        }
        let (warp, lane) = (index / LANES, index % LANES);
        let (group, place, count) = match group {
            Group::Block => (0, index, threads),
            // The test folds when the width is known.
            Group::Warp if threads.is_multiple_of(LANES) => (1 + warp, lane, LANES),
            Group::Warp => (1 + warp, lane, LANES.min(threads - warp * LANES)),
        };
        // Computing it, rather than loading the link, takes a load off the path between switches.
        let mut next = self.fiber.wrapping_add(1);
        let (values, is_last) = match self.part {
            None => self.arrive::<T>(group, &mut next),
            Some(Part { step, values, room }) => {
                assert!(size_of::<T>() <= room.size() && align_of::<T>() <= room.align());
                // SAFETY: it has room for a `T` for each thread.
                let values = unsafe { values.cast::<T>().add(index - place) };
                (values, step == Step::Combine && place + 1 == count)
            }
        };
        let step = self.part.map(|part| part.step);
        // SAFETY: `values` has a `T` for each thread of the group, and is read only after all have
        // written theirs. An open rendezvous shows that the thread is on a fiber, and that the
        // one after it in memory can be resumed, unless the scheduler has named another.
        unsafe {
            if matches!(step, None | Some(Step::Deposit)) {
                values.add(place).write(value);
            }
            if is_last {
                cold_path();
                combine(slice::from_raw_parts_mut(values, count));
            }
            if step.is_none() {
                if is_last {
                    next = (self.block().scheduler).release(self.of_group(group), next);
                }
                self.fiber = Fiber::wait(self.fiber, next);
            }
            let (values, place) = match step {
                // The caller drops the result.
                Some(Step::Deposit | Step::Combine) => (slice::from_ref(&value), 0),
                _ => (slice::from_raw_parts(values, count), place),
            };
            pick(values, place)
        }
    }

    /// Counts the thread in. Gives the group's values, and whether it is the last.
    #[inline(always)]
    #[track_caller]
    fn arrive<T>(&self, group: usize, next: &mut *const Fiber) -> (*mut T, bool) {
        let (rendezvous, operand) = (self.of_group(group), Operand::of::<T>());
        if !ptr::eq(rendezvous.operand.get(), operand) {
            cold_path();
            *next =
                (self.block().scheduler).admit(rendezvous, self.index, operand, Location::caller());
        }
        let missing = rendezvous.missing.get() - 1;
        rendezvous.missing.set(missing);
        (rendezvous.values.get().cast(), missing == 0)
    }

    #[inline(always)]
    fn of_group(&self, group: usize) -> &Rendezvous {
        debug_assert!(group < MAX_GROUPS);
        // SAFETY: no launch has a block of more warps.
        unsafe { self.block().rendezvous.get_unchecked(group) }
    }

    /// Lets other threads and blocks run between two polls of the wait on that line.
    #[inline(always)]
    pub(crate) fn pause(&mut self, location: &'static Location<'static>) {
        if self.fiber.is_null() {
            return self.block().scheduler.pause(location);
        }
        self.block().scheduler.poll_again(self.index, location);
        // SAFETY: the fiber is the running one, and its link can be resumed.
        self.fiber = unsafe { Fiber::wait(self.fiber, (*self.fiber).next.get()) };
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
