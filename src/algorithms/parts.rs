//! Cutting items into parts, and reading a part so that many loads are under way at once.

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

/// Shares the items among the threads, in no particular order.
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

/// Starts the loads of a later block, which then finds its tile in the cache. So memory stays busy
/// while blocks wait for one another.
#[gpuca_fn]
#[inline(always)]
pub fn prefetch_later_tile<S, T: Plain>(block: &Block<S>, items: &[T], tile_length: usize) {
    let start = block.index() * tile_length + PREFETCH_DISTANCE_BYTES / size_of::<T>();
    let step = (CACHE_LINE_BYTES / size_of::<T>()).max(1);
    for line in block.range(0..tile_length.div_ceil(step)) {
        prefetch(items, start + line * step);
    }
}

/// The items `stride` apart from `first` on, with the last in place of those that do not exist.
/// A thread asks for all of them before it waits for the first.
#[gpuca_fn]
#[inline(always)]
pub fn load_batch<T: Plain, const N: usize>(items: &[T], first: u32, stride: u32) -> [T; N] {
    assert!(!items.is_empty());
    let last = (items.len() - 1) as u32;
    // Without the limit, one address serves all loads.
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

/// A check between the loads would make each wait for the one before.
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
