//! A thread's view of its block: indices, ranges, shared memory and barriers.

use super::{IndexRange, Rounds, Shared, WARP_SIZE, position};
use crate::{
    host::{Group, KernelThread, widen},
    intrinsics,
};
use gpuca_macros::{DeviceType, gpuca_fn, gpuca_role};
use std::{fmt, ops::Range, panic::Location};

/// A thread's handle on its block, which a kernel takes as its first parameter, `&mut Block<S>`.
///
/// `S` is the block's shared memory. Barriers and collectives take the block by `&mut`, so no
/// borrow of shared memory or of a tile lives across one.
///
/// ```
/// # use gpuca::prelude::*;
/// struct RowSums;
///
/// #[gpuca_kernel(RowSums, default_kernel)]
/// fn row_sums(block: &mut Block, rows: &[[u32; 100]], sums: Scatter<u32>) {
///     let row = &rows[block.index()];
///     let mine: u32 = block.range(0..100).map(|i| row[i]).sum();
///     let total = block.sum(mine);
///     if block.thread_index() == 0 {
///         sums.set(block.index(), total);
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let (rows, mut sums) = (rt.upload(&[[1; 100], [2; 100]])?, rt.zeroed(2)?);
/// RowSums::run_kernel_call_interface(&rt, Grid::blocks(2), &rows, &mut sums)?;
/// assert_eq!(sums.to_vec()?, [100, 200]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(DeviceType)]
pub struct Block<S = ()> {
    /// The block's shared memory, whose contents start out unspecified.
    pub shared: Shared<S>,
    #[gpuca(host_only)]
    pub(crate) thread: KernelThread,
}

impl<S> fmt::Debug for Block<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block")
            .field("index", &self.index_3d())
            .field("thread", &self.thread_index_3d())
            .finish_non_exhaustive()
    }
}

#[gpuca_fn]
impl<S> Block<S> {
    /// The block's number in the grid, counting along `x` first.
    #[inline(always)]
    #[gpuca_role(BlockIndex)]
    pub fn index(&self) -> usize {
        let ([x, y, z], [columns, rows, _]) = (self.index_3d(), self.grid_size_3d());
        x + columns * (y + rows * z)
    }

    /// The number of blocks in the grid.
    #[inline(always)]
    #[gpuca_role(GridSize)]
    pub fn grid_size(&self) -> usize {
        let [x, y, z] = self.grid_size_3d();
        x * y * z
    }

    /// The thread's number in the grid: `index() * size() + thread_index()`.
    ///
    /// With `Grid::items(n)`, it is the thread's item if it is below `n`. A loop over
    /// [`grid_range`](Self::grid_range) suits any grid, and is faster on the CPU.
    #[inline(always)]
    #[gpuca_role(GlobalIndex)]
    pub fn global_index(&self) -> usize {
        self.index() * self.size() + self.thread_index()
    }

    /// The thread's position in the grid: CUDA's `blockIdx * blockDim + threadIdx` on each axis.
    #[inline(always)]
    #[gpuca_role(GlobalIndex3d)]
    pub fn global_index_3d(&self) -> [usize; 3] {
        let (block, size, thread) = (self.index_3d(), self.size_3d(), self.thread_index_3d());
        [
            block[0] * size[0] + thread[0],
            block[1] * size[1] + thread[1],
            block[2] * size[2] + thread[2],
        ]
    }

    /// The thread's number in its warp.
    #[inline(always)]
    pub fn lane(&self) -> usize {
        self.thread_index() % WARP_SIZE
    }

    /// The number of the thread's warp in the block.
    #[inline(always)]
    pub fn warp_index(&self) -> usize {
        self.thread_index() / WARP_SIZE
    }

    /// This thread's indices of a range that the block shares: from its thread index on, in
    /// steps of the block's size.
    #[inline(always)]
    #[gpuca_role(BlockRange)]
    pub fn range(&self, range: Range<usize>) -> IndexRange {
        IndexRange::new(
            range.start,
            self.thread_index(),
            length(&range),
            self.size(),
        )
    }

    /// As [`range`](Self::range), but every thread gets equally many rounds, with `None` where
    /// the last round has no index for it. So the loop may hold barriers and collectives.
    #[inline(always)]
    #[gpuca_role(BlockRange)]
    pub fn rounds(&self, range: Range<usize>) -> Rounds {
        let first = IndexRange::new(range.start, 0, length(&range), self.size());
        Rounds::new(first, self.thread_index())
    }
}

#[gpuca_fn]
#[inline(always)]
fn length(range: &Range<usize>) -> usize {
    range.end - range.start.min(range.end)
}

impl<S> Block<S> {
    /// The block's position in the grid.
    #[inline(always)]
    pub fn index_3d(&self) -> [usize; 3] {
        widen(self.thread.place.index)
    }

    /// The blocks of the grid, by axis.
    #[inline(always)]
    pub fn grid_size_3d(&self) -> [usize; 3] {
        widen(self.thread.place.grid)
    }

    /// The thread's number in the block, counting along `x` first.
    #[inline(always)]
    pub fn thread_index(&self) -> usize {
        self.thread.index as usize
    }

    /// The thread's position in the block.
    #[inline(always)]
    pub fn thread_index_3d(&self) -> [usize; 3] {
        widen(self.thread.position)
    }

    /// The number of threads in the block.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.thread.block_threads()
    }

    /// The threads of the block, by axis.
    #[inline(always)]
    pub fn size_3d(&self) -> [usize; 3] {
        widen(self.thread.block_size())
    }

    /// Which index of the launch's run range the block serves. 0 without a run range.
    #[inline(always)]
    pub fn run_index(&self) -> usize {
        self.thread.place.run as usize
    }

    /// This thread's indices of a range that the whole grid shares. In a kernel of any width,
    /// which thread gets which is the back end's choice.
    #[inline(always)]
    pub fn grid_range(&self, range: Range<usize>) -> IndexRange {
        self.thread.share(range.start, length(&range))
    }

    /// Waits until all threads of the block are here, and makes their writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn sync(&mut self) {
        self.thread.rendezvous(Group::Block, (), |_| {}, |_, _| {});
    }

    /// Waits until the condition holds. It is the only way to wait for another thread or an
    /// earlier block, usually with `atomic_load_acquire` in the condition. It gives up after a fault.
    #[inline]
    #[track_caller]
    pub fn wait_until(&mut self, mut condition: impl FnMut() -> bool) {
        if condition() {
            return;
        }
        loop {
            self.thread.pause(Location::caller());
            if condition() {
                return self.thread.block().scheduler.end_wait();
            }
        }
    }
}

#[gpuca_fn(twin)]
impl<S> Block<S> {
    #[gpuca_role(BlockIndex3d)]
    pub fn index_3d(&self) -> [usize; 3] {
        [
            intrinsics::block_index(0) as usize,
            intrinsics::block_index(1) as usize,
            intrinsics::block_index(2) as usize,
        ]
    }

    #[gpuca_role(GridSize)]
    pub fn grid_size_3d(&self) -> [usize; 3] {
        [
            intrinsics::grid_size(0) as usize,
            intrinsics::grid_size(1) as usize,
            intrinsics::grid_size(2) as usize,
        ]
    }

    #[gpuca_role(ThreadIndex)]
    pub fn thread_index(&self) -> usize {
        position::thread_in_block()
    }

    pub fn thread_index_3d(&self) -> [usize; 3] {
        [
            intrinsics::thread_index(0) as usize,
            intrinsics::thread_index(1) as usize,
            intrinsics::thread_index(2) as usize,
        ]
    }

    pub fn size(&self) -> usize {
        position::block_threads()
    }

    pub fn size_3d(&self) -> [usize; 3] {
        [
            intrinsics::block_size(0) as usize,
            intrinsics::block_size(1) as usize,
            intrinsics::block_size(2) as usize,
        ]
    }

    pub fn run_index(&self) -> usize {
        intrinsics::run_index() as usize
    }

    #[gpuca_role(GridRange)]
    pub fn grid_range(&self, range: Range<usize>) -> IndexRange {
        IndexRange::new(
            range.start,
            position::thread_in_grid(),
            length(&range),
            position::grid_threads(),
        )
    }

    #[track_caller]
    #[gpuca_role(BlockSync)]
    pub fn sync(&mut self) {
        intrinsics::barrier();
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut condition: impl FnMut() -> bool) {
        while !condition() {
            intrinsics::pause();
        }
    }
}
