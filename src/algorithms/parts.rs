//! Cutting items into parts, and moving a block's part with 16-byte accesses.

use super::Operator;
use crate::{
    Block, Plain, Tiles, gpuca_fn,
    memory::{load_wide, store_wide},
    unroll,
};
use std::{ops::Range, slice::from_raw_parts_mut};

/// Items of four bytes fill one wide access.
const CHUNK: usize = 4;

/// How many chunks a thread asks for before it waits for the first.
const BATCH: usize = 4;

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
    let mut start = thread * N;
    while start + N <= items.len() {
        let chunk = load_wide::<T, N>(items, start);
        unroll(0);
        for item in chunk {
            action(item);
        }
        start += threads * N;
    }
    let mut index = items.len() / N * N + thread;
    while index < items.len() {
        action(items[index]);
        index += threads;
    }
}

/// The block's dynamic shared memory. Unlike `Block::dynamic_shared` it takes types with padding,
/// so a kernel that calls it must use that memory as no other type.
#[gpuca_fn]
#[inline(always)]
pub fn staged<S, T: Plain>(block: &mut Block<S>) -> &mut [T] {
    let bytes = block.dynamic_shared::<u8>();
    // SAFETY: it is aligned, any bytes are a `T`, and no kernel here reads padding as a number.
    unsafe {
        from_raw_parts_mut(
            bytes.as_mut_ptr() as *mut T,
            bytes.len() / Staged::<T>::SIZE,
        )
    }
}

struct Staged<T>(T);

impl<T> Staged<T> {
    const SIZE: usize = {
        assert!(
            size_of::<T>() > 0,
            "the algorithms take no items of size zero"
        );
        assert!(
            align_of::<T>() <= 16,
            "the algorithms take no items aligned to over 16 bytes"
        );
        size_of::<T>()
    };
}

/// Copies the items to the start of dynamic shared memory. It is no barrier.
#[gpuca_fn]
#[inline(always)]
pub fn stage<S, T: Plain>(block: &mut Block<S>, items: &[T]) {
    let (thread, threads) = (block.thread_index(), block.size());
    // A batch of larger items would not fit the registers.
    let chunks = if size_of::<T>() <= 8 {
        items.len() / CHUNK
    } else {
        0
    };
    let rest = block.range(chunks * CHUNK..items.len());
    let copy = &mut staged::<_, T>(block)[..items.len()];
    let mut first = thread;
    while first < chunks {
        let mut batch = [load_wide::<T, CHUNK>(items, first * CHUNK); BATCH];
        unroll(0);
        for slot in 1..BATCH {
            let chunk = (first + slot * threads).min(chunks - 1);
            batch[slot] = load_wide::<T, CHUNK>(items, chunk * CHUNK);
        }
        unroll(0);
        for slot in 0..BATCH {
            let chunk = first + slot * threads;
            if chunk < chunks {
                store_wide(copy, chunk * CHUNK, batch[slot]);
            }
        }
        first += BATCH * threads;
    }
    for index in rest {
        copy[index] = items[index];
    }
}

/// Fills the block's tile from the start of dynamic shared memory. It is no barrier.
#[gpuca_fn]
#[inline(always)]
pub fn unstage<S, T: Plain>(block: &mut Block<S>, tiles: &Tiles<T>) {
    let length = tiles.of(block).len();
    let chunks = if size_of::<T>() <= 8 {
        length / CHUNK
    } else {
        0
    };
    for chunk in block.range(0..chunks) {
        let items = load_wide::<T, CHUNK>(staged::<_, T>(block), chunk * CHUNK);
        store_wide(tiles.of(block), chunk * CHUNK, items);
    }
    for index in block.range(chunks * CHUNK..length) {
        let item = staged::<_, T>(block)[index];
        tiles.of(block)[index] = item;
    }
}
