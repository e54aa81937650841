//! Cutting items into parts, and reading a part with many loads in flight.

use super::Operator;
use crate::{
    Block, Plain, gpuca_fn,
    memory::{prefetch, wide_chunks},
    unroll,
};
use std::ops::Range;

const CACHE_LINE_BYTES: usize = 128;

/// About what an H100 reads during one load's latency. At four times that, much is evicted unread.
const PREFETCH_DISTANCE_BYTES: usize = 1536 << 10;

/// Part number `index` when `total` items are cut into parts of `length`. Empty past the end.
#[gpuca_fn]
#[inline(always)]
pub fn part(index: usize, length: usize, total: usize) -> Range<usize> {
    (index * length).min(total)..(index * length + length).min(total)
}

/// How many items fit that many bytes, taking an item as four bytes or more.
#[gpuca_fn]
#[inline(always)]
pub fn items_in<T>(bytes: usize) -> usize {
    bytes / size_of::<T>().max(4)
}

/// Combines the items from left to right.
#[gpuca_fn]
#[inline(always)]
pub fn fold<T: Plain, O: Operator<T>>(items: &[T], operator: O) -> T {
    let mut total = operator.identity();
    for item in items {
        total = operator.combine(total, *item);
    }
    total
}

/// Calls `action` on this thread's share of the items, in no particular order.
#[gpuca_fn]
#[inline(always)]
pub fn visit<T: Plain>(items: &[T], thread: usize, threads: usize, action: impl FnMut(T)) {
    if size_of::<T>() == 1 {
        visit_chunks::<T, 16>(items, thread, threads, action);
    } else {
        visit_chunks::<T, 8>(items, thread, threads, action);
    }
}

#[gpuca_fn]
#[inline(always)]
fn visit_chunks<T: Plain, const N: usize>(
    items: &[T],
    thread: usize,
    threads: usize,
    mut action: impl FnMut(T),
) {
    let (chunks, rest) = wide_chunks::<T, N>(items);
    let mut index = thread;
    while index < chunks.len() {
        let chunk = chunks[index];
        unroll(0);
        for item in chunk.0 {
            action(item);
        }
        index += threads;
    }
    index = thread;
    while index < rest.len() {
        action(rest[index]);
        index += threads;
    }
}

/// Prefetches the tile of a later block into L2, so that memory stays busy while blocks wait in the
/// look-back.
#[gpuca_fn]
#[inline(always)]
pub fn prefetch_later_tile<S, T: Plain>(block: &Block<S>, items: &[T], tile_length: usize) {
    let start = block.index() * tile_length + PREFETCH_DISTANCE_BYTES / size_of::<T>().max(1);
    prefetch_items(block, items, start, tile_length);
}

/// Has the block fetch so many items into the cache.
#[gpuca_fn]
#[inline(always)]
pub fn prefetch_items<S, T: Plain>(block: &Block<S>, items: &[T], start: usize, count: usize) {
    let step = (CACHE_LINE_BYTES / size_of::<T>().max(1)).max(1);
    for line in block.range(0..count.div_ceil(step)) {
        prefetch(items, start + line * step);
    }
}

/// Loads `N` items, `stride` apart from `first` on. An index past the end gives the last item. All
/// the loads are issued before the first is used.
#[gpuca_fn]
#[inline(always)]
pub fn load_batch<T: Plain, const N: usize>(items: &[T], first: u32, stride: u32) -> [T; N] {
    assert!(!items.is_empty());
    let last = (items.len() - 1) as u32;
    // Without clamping, all loads use one base address.
    if first as usize + (N - 1) * stride as usize <= last as usize {
        // SAFETY: the last index has just been tested.
        unsafe { gather(items, |slot: usize| first as usize + slot * stride as usize) }
    } else {
        // SAFETY: the last item exists.
        unsafe {
            gather(items, |slot: usize| {
                (first + slot as u32 * stride).min(last) as usize
            })
        }
    }
}

/// Loads without bounds checks, since a branch between the loads would serialise them.
///
/// # Safety
/// Each index is in the slice.
#[gpuca_fn]
#[inline(always)]
unsafe fn gather<T: Plain, const N: usize>(items: &[T], index: impl Fn(usize) -> usize) -> [T; N] {
    // SAFETY: the caller's promise.
    let mut batch = [unsafe { *items.get_unchecked(index(0)) }; N];
    unroll(0);
    for (slot, item) in batch.iter_mut().enumerate() {
        // SAFETY: as above.
        *item = unsafe { *items.get_unchecked(index(slot)) };
    }
    batch
}
