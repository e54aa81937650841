//! Stream compaction in a single pass.
//!
//! Each warp packs what it keeps of its share of a tile into shared memory, and copies that out
//! once the block knows where it belongs.

use super::{
    Predicate,
    look_back::{LookBackState, TERMS, state_buffers},
    parts::{items_in, load_batch, part, prefetch_later_tile},
    staging::staged,
};
use crate::{
    Block, Error, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, WriteBuffer, gpuca_fn,
    gpuca_kernel, unroll,
};

/// Copies the items that pass a test to the start of the output, in their order. Waits, and
/// returns their number. The rest of the output stays as it was.
///
/// The [module's example](super) calls it.
///
/// # Errors
///
/// [`Error::Invalid`] if the items do not fit the output, which then holds the first of them. Also
/// [those of any algorithm](super#errors).
pub fn select<T: Plain, P: Predicate<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    predicate: P,
) -> Result<usize> {
    let tiles = input.as_part().len().div_ceil(tile_length::<T>()).max(1);
    let (mut words, mut values) = state_buffers(rt, tiles)?;
    let mut total = rt.uninitialized(1)?;
    // `stage_kept` looks at the slot after the last item.
    let staged_bytes = (tile_length::<T>() + 1) * size_of::<T>();
    Select::run_kernel_call_interface::<T, P>(
        rt,
        Grid::blocks(tiles)
            .dynamic_shared_bytes(staged_bytes)
            .not_reading_outputs(),
        input,
        predicate,
        &mut words,
        &mut values,
        &mut *output,
        &mut total,
    )?;
    let (total, capacity) = (total.read_at(0)?, output.as_part().len());
    // The launch cannot declare how much of the output it overwrites, so the poison of that part is
    // cleared here.
    output
        .as_part()
        .part(..total.min(capacity))?
        .accept_contents()?;
    if total > capacity {
        return Err(Error::Invalid(format!(
            "`select` keeps {total} items, but the output has room for {capacity}"
        )));
    }
    Ok(total)
}

/// Short enough that the staged tiles of six blocks fit a multiprocessor.
#[gpuca_fn]
#[inline(always)]
fn tile_length<T>() -> usize {
    items_in::<T>(32 << 10).max(1)
}

pub(super) struct Select;

#[gpuca_kernel(Select, default_kernel, max_threads = 256, any_width, min_blocks = 6)]
fn select_tiles<T: Plain, P: Predicate<T>>(
    block: &mut Block,
    input: &[T],
    predicate: P,
    words: Scatter<u64>,
    values: Scatter<usize>,
    output: Scatter<T>,
    total: Scatter<usize>,
) {
    prefetch_later_tile(block, input, tile_length::<T>());
    let tile = &input[part(block.index(), tile_length::<T>(), input.len())];
    let share = tile_length::<T>().div_ceil(block.warp_count());
    let own = part(block.warp_index(), share, tile.len());
    let first = own.start;
    // A batch must fit the registers.
    let kept = match size_of::<T>() {
        0..=4 => stage_kept::<T, P, 16>(block, &tile[own], first, predicate),
        5..=8 => stage_kept::<T, P, 8>(block, &tile[own], first, predicate),
        _ => stage_kept::<T, P, 4>(block, &tile[own], first, predicate),
    };

    let is_last_lane = block.lane() == block.warp_size() - 1;
    let (earlier_warps, in_tile) = block.exclusive_sum(if is_last_lane { kept } else { 0 });
    let prefix = look_back(block, &LookBackState { words, values }, in_tile as usize);
    if block.index() == block.grid_size() - 1 && block.thread_index() == 0 {
        total.set(0, prefix + in_tile as usize);
    }

    let start = prefix + earlier_warps as usize;
    // The constant bound proves that `index` cannot wrap, so the loop is known to end. A loop that
    // may not gets a dummy side effect, to keep C++ from removing it.
    let kept = kept.min(tile_length::<T>() as u32);
    let fitting = output.len().saturating_sub(start).min(kept as usize);
    let (mut index, lanes) = (block.lane() as u32, block.warp_size() as u32);
    let items = &staged::<_, T>(block)[first..][..fitting];
    unroll(4);
    while index < fitting as u32 {
        output.set(start + index as usize, items[index as usize]);
        index += lanes;
    }
}

/// Stages the items that a warp keeps side by side from `first` on, and counts them.
#[gpuca_fn]
#[inline(always)]
fn stage_kept<T: Plain, P: Predicate<T>, const BATCH: usize>(
    block: &mut Block,
    items: &[T],
    first: usize,
    predicate: P,
) -> u32 {
    let (lane, lanes) = (block.lane() as u32, block.warp_size() as u32);
    let (mut next, mut kept) = (0, 0);
    while next < items.len() as u32 {
        let batch = load_batch::<T, BATCH>(items, next + lane, lanes);
        unroll(0);
        for item in batch {
            let exists = next + lane < items.len() as u32;
            let keeps = exists && predicate.test(&item);
            let keepers = block.warp_ballot(keeps);
            let rank = (keepers & ((1 << lane) - 1)).count_ones();
            // The bounds check comes first, so that a GPU can predicate the store. A warp of one
            // lane, as on the CPU, stores every item, and the next overwrites one that was not
            // kept.
            let slot = &mut staged::<_, T>(block)[(first as u32 + kept + rank) as usize];
            if keeps || (exists && lanes == 1) {
                *slot = item;
            }
            kept += keepers.count_ones();
            next += lanes;
        }
    }
    kept
}

/// Gives the number of items that earlier tiles keep.
#[gpuca_fn]
#[inline(always)]
fn look_back(block: &mut Block, state: &LookBackState<'_, usize>, kept: usize) -> usize {
    if block.thread_index() == 0 {
        state.publish_total(block, kept);
    }
    let mut own_terms = 0;
    for term in block.range(0..TERMS) {
        own_terms += state.term(block, term, 0);
    }
    let prefix = block.sum(own_terms);
    if block.thread_index() == 0 {
        state.publish_prefix(block, prefix);
    }
    prefix
}
