//! Sorting by the whole block, in each kind of memory that it owns.

#![allow(unsafe_code)]

use super::merge_sort::Sorter;
use crate::{
    describe::Plain,
    device::{Block, Tiles},
    host::Group,
    intrinsics,
};
use gpuca_macros::{gpuca_fn, gpuca_role};
use std::{cmp::Ordering, ops::Range, slice};

/// Keeps the device's index arithmetic within 32 bits.
const MAX_ITEMS: usize = 1 << 30;

/// Stable sorts. They are collectives, with a barrier before and after.
///
/// They need no second array and take up to 2^30 items at any width. A GPU is fastest while its
/// threads' registers hold all items: 9 a thread for items of up to 12 bytes, 5 up to 32 bytes,
/// and 3 beyond. If the order is not total, a sort faults or leaves the items in some order.
#[gpuca_fn]
impl<S> Block<S> {
    /// Sorts the slice of static or dynamic shared memory that `part` picks.
    ///
    /// ```
    /// # use gpuca::prelude::*;
    /// # struct Median;
    /// #[gpuca_kernel(Median, default_kernel, max_threads = 128)]
    /// fn median(block: &mut Block<[u32; 5]>, row: &[u32], median: Scatter<u32>) {
    ///     for i in block.range(0..5) {
    ///         block.shared[i] = row[i];
    ///     }
    ///     block.sort(|block| &mut block.shared[..]);
    ///     if block.thread_index() == 0 {
    ///         median.set(0, block.shared[2]);
    ///     }
    /// }
    /// # let rt = Runtime::from_env()?;
    /// # let (row, mut median) = (rt.upload(&[9, 1, 8, 4, 2])?, rt.zeroed(1)?);
    /// # Median::run_kernel_call_interface(&rt, Grid::blocks(1), &row, &mut median)?;
    /// # assert_eq!(median.to_vec()?, [4]);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn sort<T: Plain + Ord>(&mut self, part: impl Fn(&mut Self) -> &mut [T]) {
        self.sort_by(part, |left: &T, right: &T| left.cmp(right));
    }

    /// As [`sort`](Self::sort), by a key, which is computed for each comparison.
    #[inline(always)]
    #[track_caller]
    pub fn sort_by_key<T: Plain, K: Ord>(
        &mut self,
        part: impl Fn(&mut Self) -> &mut [T],
        key: impl Fn(&T) -> K,
    ) {
        self.sort_by(part, |left: &T, right: &T| key(left).cmp(&key(right)));
    }

    /// As [`sort`](Self::sort), by a comparison.
    ///
    /// Compare floats by `Ascending.compare(left, right)` from `gpuca::algorithms`, which puts
    /// all NaNs last.
    #[inline(always)]
    #[track_caller]
    pub fn sort_by<T: Plain>(
        &mut self,
        part: impl Fn(&mut Self) -> &mut [T],
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        self.sync();
        let items = part(self);
        let (start, length) = (items.as_mut_ptr(), items.len());
        // SAFETY: the items were just borrowed from the block.
        unsafe { self.sort_raw(start, length, compare) }
    }

    /// Sorts a range of the block's tile by a comparison. Shared memory is several times faster.
    ///
    /// # Panics
    ///
    /// If the range reaches past the tile, or has more than 2^30 items.
    #[inline(always)]
    #[track_caller]
    pub fn sort_tile_by<T: Plain>(
        &mut self,
        tiles: &Tiles<T>,
        range: Range<usize>,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        self.sync();
        let items = &mut tiles.of(self)[range];
        let (start, length) = (items.as_mut_ptr(), items.len());
        // SAFETY: as in `sort_by`.
        unsafe { self.sort_raw(start, length, compare) }
    }

    /// Sorts items that the block has written before its last barrier.
    ///
    /// # Safety
    ///
    /// They were borrowed mutably from the block since that barrier.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockSort)]
    unsafe fn sort_raw<T: Plain>(
        &mut self,
        start: *mut T,
        length: usize,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        assert!(
            length <= MAX_ITEMS,
            "a block sorts at most 2^30 items, not {length}"
        );
        // SAFETY: the caller's promise.
        unsafe { self.sort_at(start, length, compare) }
    }
}

impl<S> Block<S> {
    /// # Safety
    ///
    /// The items were borrowed mutably from the block since its last barrier.
    #[inline(always)]
    #[track_caller]
    unsafe fn sort_at<T: Plain>(
        &mut self,
        start: *mut T,
        length: usize,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        let sort = |_: &mut [()]| {
            // SAFETY: this runs in the last thread to arrive, and no other has run since it
            // borrowed the items.
            unsafe { slice::from_raw_parts_mut(start, length) }.sort_by(compare);
        };
        self.thread.rendezvous(Group::Block, (), sort, |_, _| {});
    }
}

#[gpuca_fn(twin)]
impl<S> Block<S> {
    #[track_caller]
    unsafe fn sort_at<T: Plain>(
        &mut self,
        start: *mut T,
        length: usize,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        let mut sorter = Sorter {
            // SAFETY: the caller's promise.
            items: unsafe { intrinsics::slice_at(start, length) },
            thread: self.thread_index() as u32,
            threads: self.size() as u32,
        };
        sorter.sort(&compare);
    }
}
