//! Where a thread is on the device. Only twins call these.

use crate::intrinsics::{block_index, block_size, grid_size, thread_index};
use gpuca_macros::{gpuca_fn, gpuca_role};

#[gpuca_fn]
pub fn thread_in_block() -> usize {
    (thread_index(0) + block_size(0) * (thread_index(1) + block_size(1) * thread_index(2))) as usize
}

#[gpuca_fn]
pub fn block_threads() -> usize {
    (block_size(0) * block_size(1) * block_size(2)) as usize
}

/// The thread's first index in a grid-stride loop.
#[gpuca_fn]
#[gpuca_role(ThreadInGrid)]
pub fn thread_in_grid() -> usize {
    let row = block_index(1) + grid_size(1) * block_index(2);
    let block = block_index(0) as usize + grid_size(0) as usize * row as usize;
    block * block_threads() + thread_in_block()
}

/// The stride of that loop.
#[gpuca_fn]
#[gpuca_role(GridThreads)]
pub fn grid_threads() -> usize {
    grid_size(0) as usize * (grid_size(1) * grid_size(2)) as usize * block_threads()
}
