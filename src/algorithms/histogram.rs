//! Counting items by bin.

use super::{
    Binning,
    parts::{items_in, part, visit},
};
use crate::{
    Atomic, Block, Error, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, WriteBuffer, gpuca_fn,
    gpuca_kernel,
};

/// Up to this many bins, each block counts in shared memory first.
const MAX_SHARED_BINS: usize = 12 << 10;

const TILE_BYTES: usize = 128 << 10;

/// A tile has at least this many items for each bin, so that flushing a block's counts to global
/// memory costs little.
const ITEMS_PER_BIN: usize = 16;

/// Sets each of the counts to the number of items in that bin.
///
/// ```
/// use gpuca::{algorithms::{ByValue, histogram}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let mut counts = rt.uninitialized(3)?;
/// histogram(&rt, &rt.upload(&[2_u8, 0, 2])?, &mut counts, ByValue)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 2]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] for 2^32 items or more, and [those of any algorithm](super#errors). A bin
/// that does not exist is a fault.
pub fn histogram<T: Plain, B: Binning<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    counts: &mut impl WriteBuffer<u32>,
    binning: B,
) -> Result<()> {
    let (items, bins) = (input.as_part().len(), counts.as_part().len());
    if u32::try_from(items).is_err() {
        return Err(Error::Invalid(format!(
            "`histogram` counts in 32 bits, which {items} items could overflow"
        )));
    }
    rt.zero(counts)?;
    let max_shared_bins = MAX_SHARED_BINS.min(rt.max_shared_bytes() / size_of::<u32>());
    let shared_bins = if bins <= max_shared_bins { bins } else { 0 };
    let tile_length = items_in::<T>(TILE_BYTES)
        .next_multiple_of(ITEMS_PER_BIN)
        .max(ITEMS_PER_BIN * shared_bins.max(1));
    let grid = Grid::blocks(items.div_ceil(tile_length))
        .dynamic_shared_bytes(shared_bins * size_of::<u32>());
    Histogram::run_kernel_call_interface::<T, B>(rt, grid, input, tile_length, binning, counts)
}

pub(super) struct Histogram;

#[gpuca_kernel(Histogram, default_kernel, max_threads = 256, any_width)]
fn count_tiles<T: Plain, B: Binning<T>>(
    block: &mut Block,
    input: &[T],
    tile_length: usize,
    binning: B,
    counts: Scatter<u32>,
) {
    let tile = &input[part(block.index(), tile_length, input.len())];
    if counts.len() <= block.dynamic_shared::<u32>().len() {
        count_in_shared_memory(block, tile, binning, counts);
        return;
    }
    visit(tile, block.thread_index(), block.size(), |item: T| {
        if let Some(bin) = binning.bin(&item) {
            counts.atomic_add(bin, 1);
        }
    });
}

#[gpuca_fn]
#[inline(always)]
fn count_in_shared_memory<T: Plain, B: Binning<T>>(
    block: &mut Block,
    tile: &[T],
    binning: B,
    counts: Scatter<u32>,
) {
    for bin in block.range(0..counts.len()) {
        block.dynamic_shared::<u32>()[bin] = 0;
    }
    block.sync();
    let (thread, threads) = (block.thread_index(), block.size());
    let own = &mut block.dynamic_shared::<u32>()[..counts.len()];
    visit(tile, thread, threads, |item: T| {
        if let Some(bin) = binning.bin(&item) {
            own[bin].atomic_add(1);
        }
    });
    block.sync();
    for bin in block.range(0..counts.len()) {
        let count = block.dynamic_shared::<u32>()[bin];
        if count != 0 {
            counts.atomic_add(bin, count);
        }
    }
}
