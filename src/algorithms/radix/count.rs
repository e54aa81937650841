//! Where each digit's items start, for all passes at once.

use super::{DIGIT_BITS, DIGITS, Digit, MAX_PASSES};
use crate::{
    Atomic, Block, Buffer, Grid, Plain, ReadBuffer, Result, Runtime, Scatter,
    algorithms::{
        SortKey, Sum, exclusive_scan,
        parts::{part, visit},
    },
    gpuca_kernel, unroll,
};

const TILE_LENGTH: usize = 64 << 10;

/// One exclusive scan over the histograms of all passes. An entry minus the first of its pass,
/// modulo 2^32, is the number of keys with a smaller digit.
pub(super) fn digit_starts<K: Plain, S: SortKey<K>>(
    rt: &Runtime,
    keys: &impl ReadBuffer<K>,
    order: S,
) -> Result<Buffer<u32>> {
    let passes = order.bits().div_ceil(DIGIT_BITS) as usize;
    let mut counts = rt.zeroed(passes * DIGITS)?;
    let grid = Grid::blocks(keys.as_part().len().div_ceil(TILE_LENGTH));
    CountDigits::run_kernel_call_interface::<K, S>(rt, grid, keys, order, &mut counts)?;
    let mut sums = rt.uninitialized(counts.len())?;
    exclusive_scan(rt, &counts, &mut sums, Sum)?;
    Ok(sums)
}

pub(in crate::algorithms) struct CountDigits;

#[gpuca_kernel(CountDigits, default_kernel, max_threads = 256, any_width)]
fn count_digits<K: Plain, S: SortKey<K>>(
    block: &mut Block<[u32; MAX_PASSES * DIGITS]>,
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
        for pass in 0..MAX_PASSES as u32 {
            if pass * DIGIT_BITS < bits {
                let digit = Digit::of_pass(order, pass, bits).of(&key);
                own[pass as usize * DIGITS + digit].atomic_add(1);
            }
        }
    });
    block.sync();
    for counter in block.range(0..counts.len()) {
        counts.atomic_add(counter, block.shared[counter]);
    }
}
