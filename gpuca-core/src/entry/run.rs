//! Turns a launch's raw arguments and memory into a call of the function that the author wrote.

#![allow(unsafe_code)]

use super::instructions::with_best_instructions;
use crate::{
    describe::{DeviceType, Plain},
    device::{Block, Items, Scatter, Tiles},
    host::{BoundArgument, Fiber, HostBlock, KernelThread, ViewShape},
};
use gpuca_ir::Width;
use std::{hint::unreachable_unchecked, mem::MaybeUninit, ptr, slice};

/// Runs the threads of a block one after another, or on a fiber its one thread of every block.
///
/// The caller promises that the arguments were validated for this kernel and address host memory,
/// that the block's memory is its own, that all of its threads run on one thread of the host, and
/// that its scheduler and its fibers are the executor's.
pub type HostEntry = unsafe fn(&HostBlock<'_>, &[BoundArgument<'_>]);

/// Keeps safe code from making a descriptor, also from the fields of another.
pub struct Seal(());

impl Seal {
    /// # Safety
    /// All fields of the descriptor that it goes into are true of one kernel instance.
    pub const unsafe fn new() -> Self {
        Self(())
    }
}

/// Runs a kernel as the only thread of its block.
///
/// # Safety
/// As [`HostEntry`] says, with `N` arguments and shared memory for an `S`.
#[inline(always)]
pub unsafe fn run_alone<S: Plain, const N: usize>(
    block: &HostBlock<'_>,
    arguments: &[BoundArgument<'_>],
    kernel: impl Fn(&mut Block<S>, KernelThread, &[BoundArgument<'_>; N]),
) {
    // SAFETY: the caller's promise.
    let (arguments, shared) = unsafe { (as_array(arguments), shared_memory::<S>(block)) };
    with_best_instructions(
        block,
        arguments,
        shared,
        #[inline(always)]
        |block, arguments, shared| {
            // SAFETY: no thread outlives this call, which borrows the block.
            let thread = unsafe { KernelThread::first(block, None) };
            // SAFETY: the caller's promise.
            let mut block = unsafe { Block::new(shared.as_mut_ptr(), thread) };
            kernel(&mut block, thread, arguments);
        },
    );
}

/// Runs a kernel for each thread of the block. A fiber runs only its own thread, and stays in here
/// from one block to the next until it is cancelled, since a return after a switch is mispredicted.
///
/// `width` is a closure so that it is still a constant after inlining.
///
/// # Safety
/// As for [`run_alone`].
#[inline(always)]
pub unsafe fn run_threads<S: Plain, const N: usize>(
    block: &HostBlock<'_>,
    arguments: &[BoundArgument<'_>],
    width: impl Fn() -> Width,
    kernel: impl Fn(&mut Block<S>, KernelThread, &[BoundArgument<'_>; N]),
) {
    with_best_instructions(
        block,
        // SAFETY: the caller's promise.
        unsafe { as_array(arguments) },
        // Other fibers write shared memory during this call, so it cannot be borrowed.
        &mut (),
        #[inline(always)]
        |block, arguments, ()| {
            let mut fiber = block.fiber.get();
            loop {
                // SAFETY: no thread outlives this call, which borrows the block.
                let first = unsafe { KernelThread::first(block, Some(threads_of(block, width()))) };
                let [columns, rows, layers] = first.block_size();
                // SAFETY: it is null or the running fiber.
                let mut index = unsafe { fiber.as_ref() }.map_or(0, |own| own.thread);
                loop {
                    // A width that is chosen at run time would cost each thread a division.
                    let mut thread = match rows * layers {
                        1 => first.sibling(0, index),
                        _ => first.sibling(index / columns, index % columns),
                    };
                    thread.fiber = fiber;
                    // SAFETY: the caller's promise.
                    let mut handle = unsafe { Block::new(block.shared.cast(), thread) };
                    kernel(&mut handle, thread, arguments);
                    if !fiber.is_null() {
                        fiber = handle.thread.fiber;
                        break;
                    }
                    index += 1;
                    if index as usize == first.block_threads() {
                        return;
                    }
                    block.running.set(index);
                }
                // SAFETY: the fiber is the running one, and its link can be resumed.
                unsafe {
                    fiber = Fiber::switch(fiber, (*fiber).next.get());
                    if (*fiber).is_cancelled.get() {
                        return;
                    }
                }
            }
        },
    );
}

/// Runs a kernel that leaves its width open, with as many threads as the executor has chosen.
///
/// # Safety
/// As for [`run_alone`].
#[inline(always)]
pub unsafe fn run_either<S: Plain, const N: usize>(
    block: &HostBlock<'_>,
    arguments: &[BoundArgument<'_>],
    width: impl Fn() -> Width,
    kernel: impl Fn(&mut Block<S>, KernelThread, &[BoundArgument<'_>; N]),
) {
    // SAFETY: the caller's promise.
    unsafe {
        match block.is_alone {
            true => run_alone(block, arguments, kernel),
            false => run_threads(block, arguments, width, kernel),
        }
    }
}

#[inline(always)]
pub(super) fn threads_of(block: &HostBlock<'_>, width: Width) -> [u32; 3] {
    match width {
        Width::Exact(threads) => threads,
        Width::Open { .. } => [block.threads, 1, 1],
    }
}

/// An array needs no bounds checks, so the compiler can hoist reads of the arguments out of loops.
///
/// # Safety
/// There are `N`.
#[inline(always)]
unsafe fn as_array<'a, 'b, const N: usize>(
    arguments: &'a [BoundArgument<'b>],
) -> &'a [BoundArgument<'b>; N] {
    // SAFETY: the caller's promise.
    unsafe { arguments.as_array().unwrap_unchecked() }
}

/// # Safety
/// The block has shared memory for an `S`, and nothing else accesses it during `'a`.
#[inline(always)]
pub(super) unsafe fn shared_memory<'a, S>(block: &HostBlock<'_>) -> &'a mut MaybeUninit<S> {
    // SAFETY: the caller's promise.
    unsafe { &mut *block.shared.cast() }
}

#[inline(always)]
fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// Takes a buffer's pointer and the fields of its shape, without a branch in each thread.
macro_rules! unpack {
    ($argument:expr => $data:ident, $shape:pat) => {
        let BoundArgument::Buffer {
            address,
            shape: $shape,
            ..
        } = *$argument
        else {
            // SAFETY: the caller has promised that the argument is of this kind.
            unsafe { unreachable_unchecked() }
        };
        let $data = pointer(address);
    };
}

/// An argument as the kernel's parameter. Each borrows the argument, so no view is `'static`.
///
/// The caller promises that the argument was validated for a parameter of that kind and type,
/// that it addresses host memory, and that each thread takes it once.
#[doc(hidden)]
#[allow(clippy::missing_safety_doc)]
impl BoundArgument<'_> {
    #[inline(always)]
    pub unsafe fn as_value<T: DeviceType>(&self) -> T {
        match *self {
            // SAFETY: the caller's promise.
            Self::Value(value) => unsafe { *ptr::from_ref(value).cast::<T>() },
            // SAFETY: as above.
            Self::Buffer { .. } => unsafe { unreachable_unchecked() },
        }
    }

    #[inline(always)]
    pub unsafe fn as_reference<T: DeviceType>(&self) -> &T {
        unpack!(self => data, ViewShape::Reference);
        // SAFETY: the caller's promise; nothing writes the buffer during the launch.
        unsafe { &*data }
    }

    #[inline(always)]
    pub unsafe fn as_slice<T: DeviceType>(&self) -> &[T] {
        unpack!(self => data, ViewShape::Slice { len });
        // SAFETY: as above.
        unsafe { slice::from_raw_parts(data, len) }
    }

    #[inline(always)]
    pub unsafe fn as_items<T: DeviceType>(&self, thread: KernelThread) -> Items<'_, T> {
        unpack!(self => data, ViewShape::Items { len, first_run, .. });
        // SAFETY: the caller's promise.
        unsafe { Items::new(data, len, first_run, thread) }
    }

    #[inline(always)]
    pub unsafe fn as_tiles<T: Plain>(&self, thread: KernelThread) -> Tiles<'_, T> {
        unpack!(self => data, ViewShape::Tiles(shape));
        let offsets = match shape.offsets {
            (_, 0) => &[],
            // SAFETY: the caller's promise; nothing writes the table during the launch.
            (table, len) => unsafe { slice::from_raw_parts(pointer(table), len) },
        };
        let division = [shape.first_run, shape.width, shape.height, shape.row_len];
        // SAFETY: the caller's promise.
        unsafe { Tiles::new(data, shape.len, offsets, division, thread.place) }
    }

    #[inline(always)]
    pub unsafe fn as_scatter<T: Plain>(&self) -> Scatter<'_, T> {
        unpack!(self => data, ViewShape::Slice { len });
        // SAFETY: the caller's promise.
        unsafe { Scatter::new(data, len) }
    }
}
