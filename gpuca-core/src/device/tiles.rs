//! A buffer of which each block owns a part.

use super::Block;
use crate::{Plain, intrinsics};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::slice;

/// A kernel parameter that gives each block a part of a buffer, as plain slices.
///
/// The host passes `&mut buffer` for equal parts, `buffer.tiles(len)`, `buffer.tiles_at(&offsets)`
/// or `buffer.tiles_2d(row_len, [width, height])`. The threads of a block share its tile as they
/// share its shared memory.
#[derive(DeviceType)]
#[repr(C)]
pub struct Tiles<'a, T> {
    data: *mut T,
    len: usize,
    /// Empty unless the tiles come from a table.
    offsets: &'a [u32],
    first_run: usize,
    width: usize,
    /// 0 unless the tiles have two dimensions.
    height: usize,
    row_len: usize,
}

#[gpuca_fn]
impl<T: Plain> Tiles<'_, T> {
    /// The block's tile, which has one dimension.
    #[inline(always)]
    #[track_caller]
    #[allow(clippy::mut_from_ref)]
    pub fn of<'b, S>(&'b self, block: &'b mut Block<S>) -> &'b mut [T] {
        let (start, len) = self.stretch(block);
        // SAFETY: the tile is the block's own, and the block is borrowed mutably.
        unsafe { self.elements(start, len) }
    }

    /// As [`of`](Self::of), but it borrows the block only to read, so that a thread can hold
    /// tiles of several buffers at once.
    #[inline(always)]
    #[track_caller]
    pub fn of_mut<'b, S>(&'b mut self, block: &'b Block<S>) -> &'b mut [T] {
        let (start, len) = self.stretch(block);
        // SAFETY: the tile is the block's own; other threads run only while the block is borrowed
        // mutably, and this thread has no other way to the tile.
        unsafe { self.elements(start, len) }
    }

    /// A row of the block's tile, which has two dimensions.
    #[inline(always)]
    #[track_caller]
    #[allow(clippy::mut_from_ref)]
    pub fn row<'b, S>(&'b self, block: &'b mut Block<S>, row: usize) -> &'b mut [T] {
        let (start, len) = self.row_stretch(block, row);
        // SAFETY: as in `of`.
        unsafe { self.elements(start, len) }
    }

    /// As [`row`](Self::row), with the borrows of [`of_mut`](Self::of_mut).
    #[inline(always)]
    #[track_caller]
    pub fn row_mut<'b, S>(&'b mut self, block: &'b Block<S>, row: usize) -> &'b mut [T] {
        let (start, len) = self.row_stretch(block, row);
        // SAFETY: as in `of_mut`.
        unsafe { self.elements(start, len) }
    }

    /// The width and the height of the block's tile, which are smaller at the edges of a matrix.
    /// A tile of one dimension has a height of 1.
    #[inline(always)]
    #[track_caller]
    pub fn size<S>(&self, block: &Block<S>) -> [usize; 2] {
        if self.height == 0 {
            return [self.stretch(block).1, 1];
        }
        let [left, top] = self.corner(block);
        [
            cut(left, self.width, self.row_len).1,
            cut(top, self.height, self.len / self.row_len).1,
        ]
    }

    /// The start and the length of a tile of one dimension.
    #[inline(always)]
    #[track_caller]
    fn stretch<S>(&self, block: &Block<S>) -> (usize, usize) {
        assert!(
            self.height == 0,
            "a tile of two dimensions is reached by its rows"
        );
        let tile = (block.run_index() - self.first_run) * block.grid_size() + block.index();
        if self.offsets.is_empty() {
            return cut(tile * self.width, self.width, self.len);
        }
        let (start, end, len) = (
            self.offsets[tile] as usize,
            self.offsets[tile + 1] as usize,
            self.len,
        );
        assert!(
            start <= end && end <= len,
            "the tile {start}..{end} is not within a buffer of {len} elements"
        );
        (start, end - start)
    }

    /// Layers of the grid, and runs, continue downwards.
    #[inline(always)]
    fn corner<S>(&self, block: &Block<S>) -> [usize; 2] {
        let ([x, y, z], [_, rows, layers]) = (block.index_3d(), block.grid_size_3d());
        let layer = (block.run_index() - self.first_run) * layers + z;
        [x * self.width, (layer * rows + y) * self.height]
    }

    #[inline(always)]
    #[track_caller]
    fn row_stretch<S>(&self, block: &Block<S>, row: usize) -> (usize, usize) {
        let [left, top] = self.corner(block);
        // Tested without a division, since this runs for each access.
        let exists = row < self.height && (top + row).saturating_mul(self.row_len) < self.len;
        assert!(exists, "the block's tile has no row {row}");
        let (column, len) = cut(left, self.width, self.row_len);
        ((top + row) * self.row_len + column, len)
    }
}

/// The start and the length of what lies below `limit` of `len` elements from `start`.
#[gpuca_fn]
#[inline(always)]
fn cut(start: usize, len: usize, limit: usize) -> (usize, usize) {
    let start = start.min(limit);
    (start, len.min(limit - start))
}

impl<'a, T: Plain> Tiles<'a, T> {
    #[inline(always)]
    pub(crate) fn new(
        data: *mut T,
        len: usize,
        offsets: &'a [u32],
        [first_run, width, height, row_len]: [usize; 4],
    ) -> Self {
        Self {
            data,
            len,
            offsets,
            first_run,
            width,
            height,
            row_len,
        }
    }

    /// # Safety
    /// The elements are in the buffer, and nothing else reaches them during `'b`.
    #[inline(always)]
    unsafe fn elements<'b>(&self, start: usize, len: usize) -> &'b mut [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.data.add(start), len) }
    }
}

#[gpuca_fn(twin)]
impl<T: Plain> Tiles<'_, T> {
    unsafe fn elements<'b>(&self, start: usize, len: usize) -> &'b mut [T] {
        // SAFETY: the caller's promise.
        unsafe { intrinsics::slice_at(self.data.add(start), len) }
    }
}
