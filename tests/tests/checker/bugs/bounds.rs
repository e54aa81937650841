//! Bad indices, bad pointers and overflow.

use super::{Cells, blocks};
use gpuca::prelude::*;

bugs! { b;
    UncheckedTail: OutOfBounds, blocks(3), (&b.input, &mut b.output);
    UncheckedNeighbour: OutOfBounds, blocks(1), (&b.input, &mut b.output);
    UncheckedLocal: OutOfBounds, blocks(1), (&b.input, &mut b.output);
    PointerPastEnd: OutOfBounds, blocks(4), (&b.input, &mut b.output);
    MisalignedPair: BadPointer, blocks(1), (&b.input, &mut b.output);
    NoGuard: Panic, blocks(3), (&b.input, &mut b.output);
    LeftOfFirst: Overflow, blocks(1), (&b.input, &mut b.output);
    NarrowAverage: Overflow, blocks(1), (&b.input, &mut b.output);
    NarrowIndex: Overflow, blocks(1), (&b.input, &mut b.output);
    MaskOfAllLanes: Overflow, blocks(1), (&mut b.output);
}

/// The grid is rounded up, and nothing guards the last threads.
#[gpuca_kernel(UncheckedTail, default_kernel, threads = 96)]
fn unchecked_tail<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 96 * block.index() + block.thread_index();
    if !FIXED || i < input.len() {
        // SAFETY: only when fixed.
        let value = unsafe { *input.get_unchecked(i) }; // reported
        output.atomic_add(0, value);
    }
}

/// The last thread reads the field that follows the array.
#[gpuca_kernel(UncheckedNeighbour, default_kernel, threads = 64)]
fn unchecked_neighbour<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    block.sync();
    let right = if FIXED { (t + 1) % 64 } else { t + 1 };
    // SAFETY: only when fixed.
    output.set(t, unsafe { *block.shared.cells.get_unchecked(right) }); // reported
}

/// A private array is one too short.
#[gpuca_kernel(UncheckedLocal, default_kernel, threads = 64)]
fn unchecked_local<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let mut counts = [0_u32; 8];
    for k in 0..4 {
        let bin = (input[64 * k + t] as usize + if FIXED { 0 } else { 1 }) / 8;
        // SAFETY: only when fixed.
        unsafe { *counts.get_unchecked_mut(bin) += 1 }; // reported
    }
    output.set(t, counts[t % 8]);
}

/// A raw pointer has no check at all.
#[gpuca_kernel(PointerPastEnd, default_kernel, threads = 64)]
fn pointer_past_end<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 64 * block.index() + block.thread_index();
    let next = if FIXED { (i + 1) % 256 } else { i + 1 };
    // SAFETY: only when fixed.
    output.set(i, unsafe { *input.as_ptr().add(next) }); // reported
}

/// Loads two words at once from an odd index.
#[gpuca_kernel(MisalignedPair, default_kernel, threads = 64)]
fn misaligned_pair<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let first = if FIXED { 2 * t } else { t };
    // SAFETY: only when fixed.
    let pair = unsafe { *(input.as_ptr().add(first) as *const u64) }; // reported
    output.set(t, (pair % 1009) as u32);
}

/// A checked index, which is a fault on every back end.
#[gpuca_kernel(NoGuard, default_kernel, threads = 96)]
fn no_guard<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 96 * block.index() + block.thread_index();
    if !FIXED || i < input.len() {
        output.atomic_add(0, input[i]); // reported
    }
}

/// An unsigned index goes below zero.
#[gpuca_kernel(LeftOfFirst, default_kernel, threads = 64)]
fn left_of_first<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let left = if FIXED {
        t.saturating_sub(1)
    } else {
        (t - 1).min(63) // reported
    };
    output.set(t, input[left]);
}

/// The sum of two bytes is no byte.
#[gpuca_kernel(NarrowAverage, default_kernel, threads = 64)]
fn narrow_average<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let (a, b) = (4 * input[t] as u8, 4 * input[t + 1] as u8);
    let average = if FIXED {
        (u32::from(a) + u32::from(b)) / 2
    } else {
        u32::from((a + b) / 2) // reported
    };
    output.set(t, average);
}

/// The product is widened only afterwards.
#[gpuca_kernel(NarrowIndex, default_kernel, threads = 64)]
fn narrow_index<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let (row, pitch) = (input[t] as i32 * 1000, 65_536);
    let offset = if FIXED {
        i64::from(row) * i64::from(pitch)
    } else {
        i64::from(row * pitch) // reported
    };
    output.set(t, (offset >> 16) as u32);
}

/// The last lane shifts by the whole width.
#[gpuca_kernel(MaskOfAllLanes, default_kernel, threads = 32)]
fn mask_of_all_lanes<const FIXED: bool>(block: &mut Block, output: Scatter<u32>) {
    let lane = block.lane();
    let up_to_lane = if FIXED {
        u32::MAX >> (31 - lane)
    } else {
        (1_u32 << (lane + 1)).wrapping_sub(1) // reported
    };
    output.set(lane, up_to_lane);
}
