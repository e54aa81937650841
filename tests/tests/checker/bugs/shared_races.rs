//! Races on shared memory.

use super::{Cells, blocks};
use gpuca::prelude::*;

bugs! { b;
    TransposeTile: Race, blocks(1), (&b.input, &mut b.output);
    ReductionTree: Race, blocks(1), (&b.input, &mut b.output);
    ReductionTail: Race, blocks(1), (&b.input, &mut b.output);
    ReusedTile: Race, blocks(1), (&b.input, &mut b.output);
    ScanInPlace: Race, blocks(1), (&b.input, &mut b.output);
    PlainHistogram: Race, blocks(1), (&b.input, &mut b.output);
    CountBeforeClear: Race, blocks(1), (&b.input, &mut b.output);
    FlushBeforeCount: Race, blocks(1), (&b.input, &mut b.output);
    SetupByFirstThread: Race, blocks(1), (&b.input, &mut b.output);
    LateHalo: Race, blocks(1), (&b.input, &mut b.output);
    FoundFlag: Race, blocks(1), (&b.input, &mut b.output);
    WarpBarrierForBlock: Race, blocks(1), (&b.input, &mut b.output);
    BallotForBarrier: Race, blocks(1), (&b.input, &mut b.output);
    EarlyReset: Race, blocks(1), (&b.input, &mut b.output);
    HiddenByOwnRead: Race, blocks(1), (&b.input, &mut b.output);
    PackedBits: Race, blocks(1), (&b.input, &mut b.output);
    OverlappingViews: Race, blocks(1).dynamic_shared_bytes(320), (&b.input, &mut b.output);
}

#[derive(Clone, Copy, DeviceType)]
struct Tile {
    cells: [[u32; 17]; 16],
}

/// No barrier between filling the tile and reading it.
#[gpuca_kernel(TransposeTile, default_kernel, threads = (16, 16))]
fn transpose_tile<const FIXED: bool>(block: &mut Block<Tile>, input: &[u32], output: Scatter<u32>) {
    let [x, y, _] = block.thread_index_3d();
    block.shared.cells[y][x] = input[16 * y + x]; // reported
    if FIXED {
        block.sync();
    }
    output.set(16 * y + x, block.shared.cells[x][y]); // reported
}

/// No barrier between the levels.
#[gpuca_kernel(ReductionTree, default_kernel, threads = 64)]
fn reduction_tree<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    block.sync();
    let mut half = 32;
    while half > 0 {
        if t < half {
            block.shared.cells[t] += block.shared.cells[t + half]; // reported
        }
        if FIXED {
            block.sync();
        }
        half /= 2;
    }
    if t == 0 {
        output.set(0, block.shared.cells[0]);
    }
}

/// The last warp is trusted to run in lockstep.
#[gpuca_kernel(ReductionTail, default_kernel, threads = 64)]
fn reduction_tail<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    block.sync();
    if t < 32 {
        for half in [32, 16, 8, 4, 2, 1] {
            if t < half {
                let other = block.shared.cells[t + half]; // reported
                block.shared.cells[t] += other; // reported
            }
            if FIXED {
                block.warp_sync();
            }
        }
    }
    if t == 0 {
        output.set(0, block.shared.cells[0]);
    }
}

/// The next round overwrites the tile while slower threads still read it.
#[gpuca_kernel(ReusedTile, default_kernel, threads = 64)]
fn reused_tile<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let mut sum = 0;
    for round in 0..4 {
        block.shared.cells[t] = input[64 * round + t]; // reported
        block.sync();
        for k in 0..64 {
            sum += block.shared.cells[k]; // reported
        }
        if FIXED {
            block.sync();
        }
    }
    output.set(t, sum);
}

/// A step of the scan writes what its neighbour has yet to read.
#[gpuca_kernel(ScanInPlace, default_kernel, threads = 64)]
fn scan_in_place<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    for step in 0..6 {
        block.sync();
        let mut before = 0;
        if t >= 1 << step {
            before = block.shared.cells[t - (1 << step)]; // reported
        }
        if FIXED {
            block.sync();
        }
        block.shared.cells[t] += before; // reported
    }
    output.set(t, block.shared.cells[t]);
}

/// `+=` where an atomic is needed.
#[gpuca_kernel(PlainHistogram, default_kernel, threads = 64)]
fn plain_histogram<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = 0;
    block.sync();
    let bin = input[t] as usize / 8;
    if FIXED {
        block.shared.cells[bin].atomic_add(1);
    } else {
        block.shared.cells[bin] += 1; // reported
    }
    block.sync();
    output.set(t, block.shared.cells[t]);
}

/// Counting starts while others still clear their bins.
#[gpuca_kernel(CountBeforeClear, default_kernel, threads = 64)]
fn count_before_clear<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = 0; // reported
    if FIXED {
        block.sync();
    }
    block.shared.cells[input[t] as usize].atomic_add(1); // reported
    block.sync();
    output.set(t, block.shared.cells[t]);
}

/// The bins are read while others still count.
#[gpuca_kernel(FlushBeforeCount, default_kernel, threads = 64)]
fn flush_before_count<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = 0;
    block.sync();
    block.shared.cells[input[t] as usize].atomic_add(1); // reported
    if FIXED {
        block.sync();
    }
    output.set(t, block.shared.cells[t]); // reported
}

/// Thread 0 runs first here, so the values would be right.
#[gpuca_kernel(SetupByFirstThread, default_kernel, max_threads = 64)]
fn setup_by_first_thread<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    if block.thread_index() == 0 {
        block.shared.value = input[0]; // reported
    }
    if FIXED {
        block.sync();
    }
    for i in block.range(0..input.len()) {
        output.set(i, input[i] * block.shared.value); // reported
    }
}

/// The first thread loads the halo after the barrier.
#[gpuca_kernel(LateHalo, default_kernel, threads = 63)]
fn late_halo<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t];
    if !FIXED {
        block.sync();
    }
    if t == 0 {
        block.shared.cells[63] = input[63]; // reported
    }
    if FIXED {
        block.sync();
    }
    output.set(t, block.shared.cells[t] + block.shared.cells[t + 1]); // reported
}

/// Several threads write the same value. That may be meant, but must be said.
#[gpuca_kernel(FoundFlag, default_kernel, threads = 64)]
fn found_flag<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    if t == 0 {
        block.shared.value = 0;
    }
    block.sync();
    if input[t] > 50 {
        if FIXED {
            block.shared.value.atomic_store(1);
        } else {
            block.shared.value = 1; // reported
        }
    }
    block.sync();
    output.set(t, block.shared.value);
}

/// A warp's barrier, where the neighbour may be in another warp.
#[gpuca_kernel(WarpBarrierForBlock, default_kernel, threads = 64)]
fn warp_barrier_for_block<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t]; // reported
    if FIXED {
        block.sync();
    } else {
        block.warp_sync();
    }
    output.set(t, block.shared.cells[(t + 1) % 64]); // reported
}

/// A ballot brings the lanes together, but orders no memory.
#[gpuca_kernel(BallotForBarrier, default_kernel, threads = 32)]
fn ballot_for_barrier<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    block.shared.cells[t] = input[t]; // reported
    let odd = block.warp_ballot(input[t] % 2 == 1);
    if FIXED {
        block.warp_sync();
    }
    output.set(t, block.shared.cells[odd.trailing_zeros() as usize]); // reported
}

/// The counter is reset for the next round while others still read it.
#[gpuca_kernel(EarlyReset, default_kernel, threads = 64)]
fn early_reset<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    for round in 0..4 {
        if t == 0 {
            block.shared.value = 0; // reported
        }
        block.sync();
        block.shared.value.atomic_add(input[64 * round + t]);
        block.sync();
        output.set(64 * round + t, block.shared.value); // reported
        if FIXED {
            block.sync();
        }
    }
}

/// The writer is the last to read, which hides the other reads from a checker that keeps only one.
#[gpuca_kernel(HiddenByOwnRead, default_kernel, threads = 64)]
fn hidden_by_own_read<const FIXED: bool>(
    block: &mut Block<Cells>,
    input: &[u32],
    output: Scatter<u32>,
) {
    let t = block.thread_index();
    if t == 0 {
        block.shared.value = 100;
    }
    block.sync();
    let base = block.shared.value; // reported
    output.set(t, base + input[t]);
    if FIXED {
        block.sync();
    }
    if t == 63 {
        block.shared.value = base + 64; // reported
    }
}

/// Each thread has its own bit, but not its own word.
#[gpuca_kernel(PackedBits, default_kernel, threads = 64)]
fn packed_bits<const FIXED: bool>(block: &mut Block<Cells>, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    block.shared.cells[t] = 0;
    block.sync();
    let bit = (input[t] % 2) << (t % 32);
    if FIXED {
        block.shared.cells[t / 32].atomic_or(bit);
    } else {
        block.shared.cells[t / 32] |= bit; // reported
    }
    block.sync();
    output.set(t, block.shared.cells[t]);
}

/// Two arrays in dynamic shared memory, with the second one's offset in the wrong unit.
#[gpuca_kernel(OverlappingViews, default_kernel, threads = 64)]
fn overlapping_views<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let t = block.thread_index();
    let marks = if FIXED { 64 * 4 } else { 64 };
    block.dynamic_shared::<u32>()[t] = input[t]; // reported
    block.dynamic_shared::<u8>()[marks + t] = 1; // reported
    block.sync();
    let mark = block.dynamic_shared::<u8>()[marks + 63 - t];
    output.set(t, u32::from(mark));
}
