//! Reads of memory that nothing has written.

use super::{Cells, blocks};
use gpuca::prelude::*;

bugs! { b;
    BinsNotCleared: UnwrittenRead, blocks(1), (&b.input, &mut b.output);
    HalfTheBinsCleared: UnwrittenRead, blocks(1), (&b.input, &mut b.output);
    ShortLastTile: UnwrittenRead, blocks(4), (&b.input, &mut b.output);
    SetupByFirstBlock: UnwrittenRead, blocks(2), (&b.input, &mut b.output);
    SumsNotZeroed: UnwrittenRead, blocks(1), (&b.input, &mut b.unwritten, &mut b.output);
    ForgottenUpload: UnwrittenRead, Grid::items(256), (&b.input, &b.unwritten, &mut b.output);
    HalfWrittenStruct: UnwrittenRead, blocks(1), (&b.input, &mut b.output);
}

/// Has padding, which is never written.
#[derive(Clone, Copy, DeviceType)]
struct Hit {
    charge: u32,
    flags: u8,
}

#[derive(Clone, Copy, DeviceType)]
struct Hits {
    hits: [Hit; 64],
}

/// Shared memory is taken to start as zeros.
#[gpuca_kernel(BinsNotCleared, default_kernel, threads = 64)]
fn bins_not_cleared<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if FIXED {
        block.shared.cells[t] = 0;
    }
    block.sync();
    block.shared.cells[input[t] as usize].atomic_add(1); // reported
    block.sync();
    output.set(t, block.shared.cells[t]);
}

/// There are more bins than threads.
#[gpuca_kernel(HalfTheBinsCleared, default_kernel, threads = 32)]
fn half_the_bins_cleared<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = 0;
    if FIXED {
        block.shared.cells[32 + t] = 0;
    }
    block.sync();
    block.shared.cells[input[t] as usize].atomic_add(1); // reported
    block.sync();
    output.set(t, block.shared.cells[t]);
}

/// The last block fills only a part of its tile, and adds up all of it.
#[gpuca_kernel(ShortLastTile, default_kernel, threads = 64)]
fn short_last_tile<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    let i = 64 * block.index() + t;
    if i < 200 {
        block.shared.cells[t] = input[i];
    } else if FIXED {
        block.shared.cells[t] = 0;
    }
    block.sync();
    if t == 0 {
        let mut sum = 0;
        for k in 0..64 {
            sum += block.shared.cells[k]; // reported
        }
        output.set(block.index(), sum);
    }
}

/// The index in the grid is tested where that in the block is meant.
#[gpuca_kernel(SetupByFirstBlock, default_kernel, threads = 64)]
fn setup_by_first_block<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    let i = 64 * block.index() + t;
    if i == 0 || FIXED && t == 0 {
        block.shared.value = input[0];
    }
    block.sync();
    output.set(i, block.shared.value); // reported
}

/// Accumulates into a buffer that was never cleared.
#[gpuca_kernel(SumsNotZeroed, default_kernel, threads = 64)]
fn sums_not_zeroed<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    sums: Scatter<u32>,
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if FIXED {
        sums.set(t, 0);
    }
    for round in 0..4 {
        let sum = sums.get(t); // reported
        sums.set(t, sum + input[64 * round + t]);
    }
    output.set(t, sums.get(t));
}

/// Reads a buffer that nothing has filled.
#[gpuca_kernel(ForgottenUpload, default_kernel)]
fn forgotten_upload<const FIXED: bool>(input: &[u32], stale: &[u32], output: Items<u32>) {
    let source = if FIXED { input } else { stale };
    for (i, output) in output {
        *output = source[i]; // reported
    }
}

/// The struct may be copied, but its unwritten field may not be used.
#[gpuca_kernel(HalfWrittenStruct, default_kernel, threads = 64)]
fn half_written_struct<const FIXED: bool>(
    block: &mut Block<Hits>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.hits[t].charge = input[t];
    if FIXED {
        block.shared.hits[t].flags = 1;
    }
    block.sync();
    let hit = block.shared.hits[63 - t]; // reported
    output.set(t, hit.charge + u32::from(hit.flags));
}
