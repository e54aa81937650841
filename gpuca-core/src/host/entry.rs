//! What a kernel's entry point calls to run the function that the author wrote.

use super::{HostBlock, KernelThread, instructions::with_best_instructions};
use crate::{Block, Plain, host::BoundArgument};
use gpuca_ir::Width;
use std::mem::MaybeUninit;

/// Runs a kernel as the only thread of its block.
///
/// # Safety
/// As [`HostEntry`](super::HostEntry) says, with `N` arguments and room for an `S`.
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
            let thread = KernelThread::first(block, None);
            let mut block = Block::new(shared.as_mut_ptr(), thread);
            kernel(&mut block, thread, arguments);
        },
    );
}

/// Runs a kernel for each thread of the block that has not started. While a thread
/// waits at a barrier, the executor calls this again on another fiber.
///
/// `width` is a closure so that it stays a constant on the way.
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
            let first = KernelThread::first(block, Some(threads_of(block, width())));
            let [columns, rows, layers] = first.block_size();
            while (block.started.get() as usize) < first.block_threads() {
                let index = block.started.get();
                block.started.set(index + 1);
                block.running.set(index);
                // An open width is no constant, and would cost each thread a division.
                let thread = match rows * layers {
                    1 => first.sibling(0, index),
                    _ => first.sibling(index / columns, index % columns),
                };
                let mut block = Block::new(block.shared.cast(), thread);
                kernel(&mut block, thread, arguments);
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

/// As an array, the compiler may read the arguments ahead of a loop.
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
/// The block has room for an `S`, and nothing else reaches it during `'a`.
#[inline(always)]
pub(super) unsafe fn shared_memory<'a, S>(block: &HostBlock<'_>) -> &'a mut MaybeUninit<S> {
    // SAFETY: the caller's promise.
    unsafe { &mut *block.shared.cast() }
}
