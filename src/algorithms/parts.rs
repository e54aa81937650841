//! Cutting items into parts, and moving a block's part with 16-byte accesses.

use super::Operator;
use crate::{
    Block, Plain, Tiles, gpuca_fn,
    memory::{is_wide, wide_chunks, wide_chunks_mut},
    unroll,
};
use std::{
    ops::Range,
    slice::{from_raw_parts, from_raw_parts_mut},
};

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
    let mut index = thread;
    if is_wide::<T, N>(items.as_ptr()) {
        let chunks = wide_chunks::<T, N>(items);
        while index < chunks.len() {
            let chunk = chunks[index];
            unroll(0);
            for item in chunk.0 {
                action(item);
            }
            index += threads;
        }
        index = chunks.len() * N + thread;
    }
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
    let copy = &mut staged::<_, T>(block)[..items.len()];
    let mut index = thread;
    if moves_in_chunks(items) {
        let (from, to) = (
            wide_chunks::<T, CHUNK>(items),
            wide_chunks_mut::<T, CHUNK>(copy),
        );
        let (mut next, count) = (thread as u32, from.len() as u32);
        while next < count {
            let batch = load_batch::<_, BATCH>(from, next, threads as u32);
            unroll(0);
            for chunk in batch {
                if next < count {
                    to[next as usize] = chunk;
                }
                next += threads as u32;
            }
        }
        index += from.len() * CHUNK;
    }
    while index < items.len() {
        copy[index] = items[index];
        index += threads;
    }
}

/// Fills the block's tile from the start of dynamic shared memory. It is no barrier.
#[gpuca_fn]
#[inline(always)]
pub fn unstage<S, T: Plain>(block: &mut Block<S>, tiles: &mut Tiles<T>) {
    let staged = staged::<_, T>(block);
    let (start, room) = (staged.as_ptr(), staged.len());
    let tile = tiles.of_mut(block);
    // SAFETY: the block stays borrowed, so no other thread runs, and a tile is not shared memory.
    let copy = &unsafe { from_raw_parts(start, room) }[..tile.len()];
    let mut moved = 0;
    if moves_in_chunks(tile) {
        let (from, to) = (
            wide_chunks::<T, CHUNK>(copy),
            wide_chunks_mut::<T, CHUNK>(tile),
        );
        for chunk in block.range(0..to.len()) {
            to[chunk] = from[chunk];
        }
        moved = to.len() * CHUNK;
    }
    for index in block.range(moved..tile.len()) {
        tile[index] = copy[index];
    }
}

/// A batch of chunks of large items would not fit the registers.
#[gpuca_fn]
#[inline(always)]
fn moves_in_chunks<T>(items: &[T]) -> bool {
    size_of::<T>() <= 8 && is_wide::<T, CHUNK>(items.as_ptr())
}

/// The items `stride` apart from `first` on, with the last in place of those that do not exist.
/// A thread asks for all of them before it waits for the first.
#[gpuca_fn]
#[inline(always)]
pub fn load_batch<T: Plain, const N: usize>(items: &[T], first: u32, stride: u32) -> [T; N] {
    let last = items.len() as u32 - 1;
    let mut batch = [items[last as usize]; N];
    unroll(0);
    for (slot, item) in batch.iter_mut().enumerate() {
        let index = (first + slot as u32 * stride).min(last);
        // SAFETY: the last item exists. A check between the loads would make each wait for the
        // one before.
        *item = unsafe { *items.get_unchecked(index as usize) };
    }
    batch
}
