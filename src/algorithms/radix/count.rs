//! Where each digit's items start, for all passes at once.

use super::{DIGIT_BITS, DIGITS, Digit, MOST_PASSES};
use crate::{
    Atomic, Block, Buffer, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, Tiles,
    algorithms::{
        SortKey,
        parts::{part, visit},
    },
    gpuca_kernel, unroll,
};

const TILE_LENGTH: usize = 64 << 10;

/// For each pass and digit, the number of keys with a smaller digit.
pub(super) fn digit_starts<K: Plain, S: SortKey<K>>(
    rt: &Runtime,
    keys: &impl ReadBuffer<K>,
    order: S,
) -> Result<Buffer<u32>> {
    let passes = order.bits().div_ceil(DIGIT_BITS) as usize;
    let mut counts = rt.zeroed(passes * DIGITS)?;
    let grid = Grid::blocks(keys.as_part().len().div_ceil(TILE_LENGTH));
    RadixDigits::COUNT.run_kernel_call_interface::<K, S>(rt, grid, keys, order, &mut counts)?;
    RadixDigits::SUM.run_kernel_call_interface(rt, Grid::blocks(passes), counts.tiles(DIGITS))?;
    Ok(counts)
}

struct RadixDigits;

#[gpuca_kernel(RadixDigits, count, max_threads = 256)]
fn count_digits<K: Plain, S: SortKey<K>>(
    block: &mut Block<[u32; MOST_PASSES * DIGITS]>,
    keys: &[K],
    order: S,
    counts: Scatter<u32>,
) {
    let tile = &keys[part(block.index(), TILE_LENGTH, keys.len())];
    for counter in block.range(0..counts.len()) {
        block.shared[counter] = 0;
    }
    block.sync();
    let (thread, threads, bits) = (block.thread_index(), block.size(), order.bits());
    let own = &mut *block.shared;
    visit(tile, thread, threads, |key: K| {
        unroll(0);
        for pass in 0..MOST_PASSES as u32 {
            if pass * DIGIT_BITS < bits {
                let digit = Digit::of_pass(order, pass, bits).of(&key);
                own[pass as usize * DIGITS + digit].atomic_add(1);
            }
        }
    });
    block.sync();
    for counter in block.range(0..counts.len()) {
        counts.fetch_add(counter, block.shared[counter]);
    }
}

#[gpuca_kernel(RadixDigits, sum, max_threads = 256)]
fn sum_digits(block: &mut Block, counts: Tiles<u32>) {
    let mut smaller = 0;
    for digit in block.rounds(0..DIGITS) {
        let count = match digit {
            Some(digit) => counts.of(block)[digit],
            None => 0,
        };
        let (before, total) = block.exclusive_sum(count);
        if let Some(digit) = digit {
            counts.of(block)[digit] = smaller + before;
        }
        smaller += total;
    }
}
