//! A block's items in dynamic shared memory, and moving them there and back with wide accesses.

use super::parts::load_batch;
use crate::{
    Block, Plain, Tiles, gpuca_fn,
    memory::{wide_chunks, wide_chunks_mut},
    unroll,
};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// How many 16-byte loads a thread has in flight.
const BATCH: usize = 8;

/// The block's dynamic shared memory. Unlike `Block::dynamic_shared` it takes types with padding.
///
/// That is sound since each kernel in `algorithms` uses the memory as one type, and no code from
/// outside gets a block. So it must not leave that module.
#[gpuca_fn]
#[inline(always)]
pub(super) fn staged<S, T: Plain>(block: &mut Block<S>) -> &mut [T] {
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
    copy_items(items, copy, thread, threads);
}

/// Fills the block's tile from the start of dynamic shared memory. It is no barrier.
#[gpuca_fn]
#[inline(always)]
pub fn unstage<S, T: Plain>(block: &mut Block<S>, tiles: &mut Tiles<T>) {
    let staged = staged::<_, T>(block);
    let (start, capacity) = (staged.as_ptr(), staged.len());
    let tile = tiles.of_mut(block);
    // SAFETY: the block stays borrowed, so no other thread runs, and a tile is not shared memory.
    let copy = &unsafe { from_raw_parts(start, capacity) }[..tile.len()];
    copy_items(copy, tile, block.thread_index(), block.size());
}

/// One thread's part in copying between slices of equal length.
#[gpuca_fn]
#[inline(always)]
fn copy_items<T: Plain>(from: &[T], to: &mut [T], thread: usize, threads: usize) {
    let (first, stride) = (thread as u32, threads as u32);
    let copied = match size_of::<T>() {
        1 => copy_chunks::<T, 16>(from, to, first, stride),
        2 => copy_chunks::<T, 8>(from, to, first, stride),
        4 => copy_chunks::<T, 4>(from, to, first, stride),
        8 => copy_chunks::<T, 2>(from, to, first, stride),
        16 => copy_chunks::<T, 1>(from, to, first, stride),
        _ => 0,
    };
    let mut index = copied + thread;
    while index < from.len() {
        to[index] = from[index];
        index += threads;
    }
}

/// Gives the number of items in the chunks, which is 0 if either slice is misaligned.
#[gpuca_fn]
#[inline(always)]
fn copy_chunks<T: Plain, const N: usize>(
    from: &[T],
    to: &mut [T],
    mut next: u32,
    stride: u32,
) -> usize {
    let ((from, _), (to, _)) = (wide_chunks::<T, N>(from), wide_chunks_mut::<T, N>(to));
    let count = from.len().min(to.len()) as u32;
    while next < count {
        let batch = load_batch::<_, BATCH>(from, next, stride);
        unroll(0);
        for chunk in batch {
            if next < count {
                to[next as usize] = chunk;
            }
            next += stride;
        }
    }
    count as usize * N
}
