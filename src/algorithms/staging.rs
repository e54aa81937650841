//! A block's items in dynamic shared memory, and moving them there and back with wide accesses.

use super::parts::load_batch;
use crate::{
    Block, Plain, Tiles, gpuca_fn,
    memory::{wide_chunks, wide_chunks_mut},
    unroll,
};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Items of four bytes fill one wide access.
const CHUNK: usize = 4;

/// A batch of chunks of larger items would not fit the registers.
const MOST_CHUNKED_BYTES: usize = 8;

/// How many chunks a thread asks for before it waits for the first.
const BATCH: usize = 4;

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
    if size_of::<T>() <= MOST_CHUNKED_BYTES {
        let (from, _) = wide_chunks::<T, CHUNK>(items);
        let (to, _) = wide_chunks_mut::<T, CHUNK>(copy);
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
    if size_of::<T>() <= MOST_CHUNKED_BYTES {
        let (from, _) = wide_chunks::<T, CHUNK>(copy);
        let (to, _) = wide_chunks_mut::<T, CHUNK>(tile);
        for chunk in block.range(0..to.len()) {
            to[chunk] = from[chunk];
        }
        moved = to.len() * CHUNK;
    }
    for index in block.range(moved..tile.len()) {
        tile[index] = copy[index];
    }
}
