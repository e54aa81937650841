//! Races on global memory.

use super::blocks;
use gpuca::prelude::*;

bugs! { b;
    PlainTotal: Race, blocks(4), (&b.input, &mut b.output);
    NoBlockOffset: Race, blocks(4), (&b.input, &mut b.output);
    SharedBoundary: Race, blocks(3), (&b.input, &mut b.output);
    StencilInPlace: Race, blocks(4), (&b.input, &mut b.output);
    ReverseTile: Race, blocks(4), (&b.input, &mut b.output);
    ClearInSameLaunch: Race, blocks(4), (&b.input, &mut b.output);
    PeekBeforeMax: Race, blocks(4), (&b.input, &mut b.output);
    FlagWithoutRelease: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
    FlagWithoutAcquire: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
    WriteAfterRelease: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
    ReleaseWithoutBarrier: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
    AcquireWithoutBarrier: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
    RelaxedTicket: Race, blocks(4), (&b.input, &mut b.output, &mut b.scratch);
    ReaderNotAwaited: Race, blocks(5), (&mut b.output, &mut b.scratch);
    OnlyInAnotherOrder: Race, blocks(2), (&b.input, &mut b.output, &mut b.scratch);
}

/// Each block adds its sum to the total with a plain read and write.
#[gpuca_kernel(PlainTotal, default_kernel, threads = 64)]
fn plain_total<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let sum = block.sum(input[64 * block.index() + block.thread_index()]);
    if block.thread_index() == 0 {
        if FIXED {
            output.atomic_add(0, sum);
        } else {
            output.set(0, output.get(0) + sum); // reported
        }
    }
}

/// All blocks write the first block's part.
#[gpuca_kernel(NoBlockOffset, default_kernel, threads = 64)]
fn no_block_offset<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 64 * block.index() + block.thread_index();
    let target = if FIXED { i } else { block.thread_index() };
    output.set(target, input[i]); // reported
}

/// The ranges of neighbouring blocks overlap by one.
#[gpuca_kernel(SharedBoundary, default_kernel, max_threads = 64)]
fn shared_boundary<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let start = 64 * block.index();
    let end = if FIXED { start + 64 } else { start + 65 };
    for i in block.range(start..end) {
        output.set(i, input[i]); // reported
    }
}

/// The neighbour is read from the buffer that is being written.
#[gpuca_kernel(StencilInPlace, default_kernel, threads = 64)]
fn stencil_in_place<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 64 * block.index() + block.thread_index();
    let mut right = input[(i + 1) % 256];
    if !FIXED {
        right = output.get((i + 1) % 256); // reported
    }
    output.set(i, input[i] + right); // reported
}

/// A tile is the block's own, but its threads still need a barrier.
#[gpuca_kernel(ReverseTile, default_kernel, threads = 64)]
fn reverse_tile<const FIXED: bool>(block: &mut Block, input: &[u32], output: Tiles<u32>) {
    let t = block.thread_index();
    output.of(block)[t] = input[t];
    block.sync();
    let opposite = output.of(block)[63 - t]; // reported
    if FIXED {
        block.sync();
    }
    output.of(block)[t] = opposite; // reported
}

/// `sync` is taken for a barrier of the whole grid.
#[gpuca_kernel(ClearInSameLaunch, default_kernel, threads = 64)]
fn clear_in_same_launch<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let i = 64 * block.index() + block.thread_index();
    if !FIXED && i == 0 {
        output.set(0, 0); // reported
    }
    block.sync();
    output.atomic_add(0, input[i]); // reported
}

/// A plain read that saves an atomic. The race is meant, and `load` says so.
#[gpuca_kernel(PeekBeforeMax, default_kernel, threads = 64)]
fn peek_before_max<const FIXED: bool>(block: &mut Block, input: &[u32], output: Scatter<u32>) {
    let value = input[64 * block.index() + block.thread_index()];
    let best = if FIXED {
        output.atomic_load(0)
    } else {
        output.get(0) // reported
    };
    if value > best {
        output.atomic_max(0, value); // reported
    }
}

/// The flag may arrive before the data.
#[gpuca_kernel(FlagWithoutRelease, default_kernel, threads = 1)]
fn flag_without_release<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    if block.index() == 0 {
        output.set(0, input[0]); // reported
        if FIXED {
            flags.atomic_store_release(0, 1);
        } else {
            flags.atomic_store(0, 1);
        }
    } else {
        block.wait_until(|| flags.atomic_load_acquire(0) == 1);
        output.set(1, output.get(0)); // reported
    }
}

/// The data may be read before the flag.
#[gpuca_kernel(FlagWithoutAcquire, default_kernel, threads = 1)]
fn flag_without_acquire<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    if block.index() == 0 {
        output.set(0, input[0]); // reported
        flags.atomic_store_release(0, 1);
    } else {
        if FIXED {
            block.wait_until(|| flags.atomic_load_acquire(0) == 1);
        } else {
            block.wait_until(|| flags.atomic_load(0) == 1);
        }
        output.set(1, output.get(0)); // reported
    }
}

/// The flag is raised before the data is written.
#[gpuca_kernel(WriteAfterRelease, default_kernel, threads = 1)]
fn write_after_release<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    if block.index() == 0 {
        if !FIXED {
            flags.atomic_store_release(0, 1);
        }
        output.set(0, input[0]); // reported
        if FIXED {
            flags.atomic_store_release(0, 1);
        }
    } else {
        block.wait_until(|| flags.atomic_load_acquire(0) == 1);
        output.set(1, output.get(0)); // reported
    }
}

/// One thread announces what the rest of its block may not have written yet.
#[gpuca_kernel(ReleaseWithoutBarrier, default_kernel, threads = 64)]
fn release_without_barrier<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let t = block.thread_index();
    if block.index() == 0 {
        output.set(t, input[t]); // reported
        if FIXED {
            block.sync();
        }
        if t == 63 {
            flags.atomic_store_release(0, 1);
        }
    } else {
        block.wait_until(|| flags.atomic_load_acquire(0) == 1);
        output.set(64 + t, output.get(t)); // reported
    }
}

/// One thread waits, and the rest of its block runs ahead.
#[gpuca_kernel(AcquireWithoutBarrier, default_kernel, threads = 64)]
fn acquire_without_barrier<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let t = block.thread_index();
    if block.index() == 0 {
        output.set(t, input[t]); // reported
        block.sync();
        if t == 0 {
            flags.atomic_store_release(0, 1);
        }
    } else {
        if t == 0 {
            block.wait_until(|| flags.atomic_load_acquire(0) == 1);
        }
        if FIXED {
            block.sync();
        }
        output.set(64 + t, output.get(t)); // reported
    }
}

/// The last block to finish adds up the parts, but the counter orders nothing.
#[gpuca_kernel(RelaxedTicket, default_kernel, threads = 1)]
fn relaxed_ticket<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    output.set(block.index(), input[block.index()]); // reported
    let finished = if FIXED {
        flags.atomic_add_acq_rel(0, 1)
    } else {
        flags.atomic_add(0, 1)
    };
    if finished == 3 {
        let mut total = 0;
        for part in 0..4 {
            total += output.get(part); // reported
        }
        output.set(4, total);
    }
}

/// The last block overwrites a value once its readers are done, but overlooks the third of four.
#[gpuca_kernel(ReaderNotAwaited, default_kernel, threads = 1)]
fn reader_not_awaited<const FIXED: bool>(
    block: &mut Block,
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    let own = block.index();
    if own < 4 {
        output.set(1 + own, output.get(0) + 1); // reported
        flags.atomic_store_release(own, 1);
    } else {
        for reader in 0..4 {
            if FIXED || reader != 2 {
                block.wait_until(|| flags.atomic_load_acquire(reader) == 1);
            }
        }
        output.set(0, 9); // reported
    }
}

/// The racing read happens only if the later block runs first.
#[gpuca_kernel(OnlyInAnotherOrder, default_kernel, threads = 1)]
fn only_in_another_order<const FIXED: bool>(
    block: &mut Block,
    input: &[u32],
    output: Scatter<u32>,
    flags: Scatter<u32>,
) {
    if block.index() == 1 {
        flags.set(1, input[0]); // reported
        flags.atomic_store_release(0, 1);
    } else {
        let is_ready = if FIXED {
            flags.atomic_load_acquire(0)
        } else {
            flags.atomic_load(0)
        };
        let mut value = input[0];
        if is_ready == 1 {
            value = flags.get(1); // reported
        }
        output.set(0, value);
    }
}
