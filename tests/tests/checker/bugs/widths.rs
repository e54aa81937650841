//! Kernels that claim any width, and need a certain one.

use super::{Cells, blocks};
use gpuca::prelude::*;

bugs! { b;
    NoStride: WidthDependence, blocks(1), (&b.input, &mut b.output);
    ForgottenSum: WidthDependence, blocks(1), (&b.input, &mut b.output);
    DroppedRemainder: WidthDependence, blocks(1), (&b.input, &mut b.output);
    PowerOfTwoTree: WidthDependence, blocks(1), (&b.input, &mut b.output);
    OneWarpOnly: WidthDependence, blocks(1), (&b.input, &mut b.output);
    FloatSumMissesTerms: WidthDependence, blocks(1), (&b.input, &mut b.output);
    AppendMissesItems: WidthDependence, blocks(1), (&b.input, &mut b.output, &mut b.scratch);
    OneCellForEachThread: Panic, blocks(1), (&b.input, &mut b.output);
}

/// One element for each thread.
#[gpuca_kernel(NoStride, default_kernel, max_threads = 256, any_width)]
fn no_stride<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let end = if FIXED { input.len() } else { block.size() };
    for i in block.range(0..end) {
        output.set(i, input[i]); // reported
    }
}

/// The first thread's part is stored as the total.
#[gpuca_kernel(ForgottenSum, default_kernel, max_threads = 64)]
fn forgotten_sum<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let mut sum = 0;
    for i in block.range(0..input.len()) {
        sum += input[i];
    }
    if FIXED {
        sum = block.sum(sum);
    }
    if block.thread_index() == 0 {
        output.set(0, sum); // reported
    }
}

/// The length is taken to be a multiple of the width.
#[gpuca_kernel(DroppedRemainder, default_kernel, max_threads = 64, any_width)]
fn dropped_remainder<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let share = if FIXED {
        input.len().div_ceil(block.size())
    } else {
        input.len() / block.size()
    };
    let start = share * block.thread_index();
    for &value in input.iter().skip(start).take(share) {
        output.atomic_add(0, value); // reported
    }
}

/// Halving an odd number of parts loses one.
#[gpuca_kernel(PowerOfTwoTree, default_kernel, max_threads = 64, any_width)]
fn power_of_two_tree<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    let mut sum = 0;
    for i in block.range(0..input.len()) {
        sum += input[i];
    }
    block.shared.cells[t] = sum;
    let mut parts = block.size();
    while parts > 1 {
        block.sync();
        let half = if FIXED { parts.div_ceil(2) } else { parts / 2 };
        if t < parts / 2 {
            block.shared.cells[t] += block.shared.cells[t + half];
        }
        parts = half;
    }
    if t == 0 {
        output.set(0, block.shared.cells[0]); // reported
    }
}

/// A warp's sum is taken for the block's.
#[gpuca_kernel(OneWarpOnly, default_kernel, max_threads = 64)]
fn one_warp_only<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let mut sum = 0;
    for i in block.range(0..input.len()) {
        sum += input[i];
    }
    sum = if FIXED {
        block.sum(sum)
    } else {
        block.warp_sum(sum)
    };
    if block.thread_index() == 0 {
        output.set(0, sum); // reported
    }
}

/// The order of a float sum is open. Which terms it has is not.
#[gpuca_kernel(FloatSumMissesTerms, default_kernel, max_threads = 64, any_width)]
fn float_sum_misses_terms<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
) {
    let whole_rounds = input.len() / block.size() * block.size();
    let mut sum = 0.0;
    for i in block.range(0..if FIXED { input.len() } else { whole_rounds }) {
        sum += 0.1 * input[i] as f32;
    }
    sum = block.sum(sum);
    if block.thread_index() == 0 {
        output.set(0, (sum + 0.25) as u32); // reported
    }
}

/// The order of the slots is open. How many are taken is not.
#[gpuca_kernel(AppendMissesItems, default_kernel, max_threads = 256, any_width)]
fn append_misses_items<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    scratch: Scatter<u32>,
) {
    let end = if FIXED { input.len() } else { block.size() };
    for i in block.range(0..end) {
        if input[i] > 30 {
            let slot = output.atomic_add(0, 1); // reported
            scratch.set(slot as usize, input[i]); // reported
        }
    }
}

/// Fills as many cells as there are threads, and needs all 64.
#[gpuca_kernel(OneCellForEachThread, default_kernel, max_threads = 64, any_width)]
fn one_cell_for_each_thread<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let cells = if FIXED { 64 } else { block.size() };
    for i in block.range(0..cells) {
        block.shared.cells[i] = input[i];
    }
    block.sync();
    for i in block.range(0..64) {
        output.set(i, block.shared.cells[..cells][63 - i]); // reported
    }
}
