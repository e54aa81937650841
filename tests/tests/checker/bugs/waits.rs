//! Barriers that only some threads reach, and waits that never end.

use super::{Cells, blocks};
use gpuca::prelude::*;

bugs! { b;
    BarrierUnderGuard: Divergence, blocks(1), (&b.input, &mut b.output);
    ReturnBeforeBarrier: Divergence, blocks(1), (&b.input, &mut b.output);
    BarrierInEachBranch: Divergence, blocks(1), (&b.input, &mut b.output);
    BarrierInUnevenLoop: Divergence, blocks(1), (&b.input, &mut b.output);
    SumUnderCondition: Divergence, blocks(1), (&b.input, &mut b.output);
    ShuffleUnderCondition: Divergence, blocks(1), (&b.input, &mut b.output);
    WaitForLaterBlock: EndlessWait, blocks(4), (&mut b.output, &mut b.scratch);
    FlagSkipped: EndlessWait, blocks(4), (&b.input, &mut b.output, &mut b.scratch);
    WaitBeforeBarrier: EndlessWait, blocks(1), (&mut b.output, &mut b.scratch);
    WaitForAnyFlag: EndlessWait, blocks(1), (&mut b.output, &mut b.scratch);
    PlainSpin: EndlessWait, blocks(1), (&mut b.output, &mut b.scratch);
}

/// The guard for the last elements covers the barrier too.
#[gpuca_kernel(BarrierUnderGuard, default_kernel, threads = 64)]
fn barrier_under_guard<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if t < 50 {
        block.shared.cells[t] = input[t];
        if !FIXED {
            block.sync(); // reported
        }
    }
    if FIXED {
        block.sync();
    }
    if t < 50 {
        output.set(t, block.shared.cells[49 - t]);
    }
}

/// Threads without work leave before the barrier.
#[gpuca_kernel(ReturnBeforeBarrier, default_kernel, threads = 64)]
fn return_before_barrier<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if !FIXED && t >= 50 {
        return; // reported
    }
    block.shared.cells[t] = input[t];
    block.sync(); // reported
    output.set(t, block.shared.cells[t / 2]);
}

/// Two barriers are not one.
#[gpuca_kernel(BarrierInEachBranch, default_kernel, threads = 64)]
fn barrier_in_each_branch<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    if FIXED {
        block.sync();
    } else if t.is_multiple_of(2) {
        block.sync(); // reported
    } else {
        output.set(64 + t, 1);
        block.sync(); // reported
    }
    output.set(t, block.shared.cells[63 - t]);
}

/// Some threads make one more iteration than others.
#[gpuca_kernel(BarrierInUnevenLoop, default_kernel, max_threads = 64)]
fn barrier_in_uneven_loop<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
) {
    if FIXED {
        for i in block.rounds(0..100) {
            if let Some(i) = i {
                output.set(i, input[i]);
            }
            block.sync();
        }
    } else {
        for i in block.range(0..100) {
            output.set(i, input[i]);
            block.sync(); // reported
        }
    }
}

/// Only the threads that have something to add call the collective.
#[gpuca_kernel(SumUnderCondition, default_kernel, threads = 64)]
fn sum_under_condition<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let is_kept = t < 32;
    if FIXED || is_kept {
        let sum = block.sum(if is_kept { input[t] } else { 0 }); // reported
        output.set(t, sum);
    }
}

/// Only the lanes that need the value take part.
#[gpuca_kernel(ShuffleUnderCondition, default_kernel, threads = 32)]
fn shuffle_under_condition<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if FIXED || t < 16 {
        let other = block.warp_shuffle_down(input[t], 16); // reported
        output.set(t, other);
    }
}

/// A later block need not start before this one ends.
#[gpuca_kernel(WaitForLaterBlock, default_kernel, threads = 1)]
fn wait_for_later_block<const FIXED: bool>(
    block: &mut Block,
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let own = block.index();
    let (first, step) = if FIXED { (0, 3) } else { (3, 1) };
    if own != first {
        block.wait_until(|| flags.atomic_load_acquire((own + step) % 4) == 1); // reported
    }
    output.set(own, 1);
    flags.atomic_store_release(own, 1);
}

/// A block without work leaves without raising its flag.
#[gpuca_kernel(FlagSkipped, default_kernel, threads = 1)]
fn flag_skipped<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let own = block.index();
    if own > 0 {
        block.wait_until(|| flags.atomic_load_acquire(own - 1) == 1); // reported
    }
    let has_work = input[own] < 40;
    if has_work {
        output.set(own, input[own]);
    }
    if has_work || FIXED {
        flags.atomic_store_release(own, 1);
    }
}

/// The awaited thread is held at a barrier that the waiting one has yet to reach.
#[gpuca_kernel(WaitBeforeBarrier, default_kernel, threads = 64)]
fn wait_before_barrier<const FIXED: bool>(
    block: &mut Block,
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let t = block.thread_index();
    if FIXED && t == 63 {
        flags.atomic_store_release(0, 1);
    }
    if t == 0 {
        block.wait_until(|| flags.atomic_load_acquire(0) == 1); // reported
    }
    block.sync();
    if t == 63 {
        flags.atomic_store_release(0, 1);
    }
    output.set(t, 1);
}

/// It moves on from flag to flag, but only in a circle.
#[gpuca_kernel(WaitForAnyFlag, default_kernel, threads = 1)]
fn wait_for_any_flag<const FIXED: bool>(
    block: &mut Block,
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    flags.atomic_store(2, FIXED as u32);
    let mut next = 0;
    let has_found = || {
        next = (next + 1) % 3;
        flags.atomic_load(next) == 1
    };
    block.wait_until(has_found); // reported
    output.set(0, 1);
}

/// A loop that lets no other thread run. It hangs on the CPU.
#[gpuca_kernel(PlainSpin, default_kernel, threads = 64)]
fn plain_spin<const FIXED: bool>(block: &mut Block, output: Scatter<u32>, flags: Scatter<u32>) {
    let t = block.thread_index();
    if t == 63 {
        flags.atomic_store_release(0, 1);
    }
    if FIXED {
        block.wait_until(|| flags.atomic_load_acquire(0) == 1);
    } else {
        while flags.atomic_load_acquire(0) == 0 {} // reported
    }
    output.set(t, 1);
}
