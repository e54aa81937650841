//! A buffer of which each block owns a part.

#![allow(unsafe_code)]

use super::Block;
use crate::{describe::Plain, host::BlockPlace, intrinsics};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{fmt, slice};

/// A kernel parameter that gives each block a part of a buffer, as plain slices.
///
/// The host passes `&mut buffer` for equal parts, `buffer.tiles(len)`, `buffer.tiles_at(&offsets)`
/// or `buffer.tiles_2d(row_len, [width, height])`. The threads of a block share its tile as they
/// share its shared memory.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Owners;
///
/// #[gpuca_kernel(Owners, default_kernel)]
/// fn owners(block: &mut Block, mut owners: Tiles<usize>) {
///     let tile = owners.of_mut(block);
///     for i in block.range(0..tile.len()) {
///         tile[i] = block.index();
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let (offsets, mut owners) = (rt.upload(&[0, 1, 4, 6])?, rt.uninitialized(6)?);
/// Owners::run_kernel_call_interface(&rt, Grid::blocks(3), owners.tiles_at(&offsets))?;
/// assert_eq!(owners.to_vec()?, [0, 1, 1, 1, 2, 2]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Panics
///
/// Asking for the whole of a tile of two dimensions, for a row that the tile lacks, or for a tile
/// whose offsets lie outside the buffer is a fault (`gpuca::Fault`).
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
    /// The tile's bounds, which the host looks up once, since the compiler cannot hoist that out of
    /// a loop.
    #[gpuca(host_only)]
    known_bounds: (usize, usize),
}

impl<T> fmt::Debug for Tiles<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tiles")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

#[gpuca_fn]
impl<T: Plain> Tiles<'_, T> {
    /// The block's tile, which has one dimension.
    #[inline(always)]
    #[track_caller]
    #[allow(clippy::mut_from_ref)]
    pub fn of<'b, S>(&'b self, block: &'b mut Block<S>) -> &'b mut [T] {
        let (start, len) = self.span(block);
        // SAFETY: the tile is the block's own, and the block is borrowed mutably.
        unsafe { self.elements(start, len) }
    }

    /// As [`of`](Self::of), but it borrows the block only to read, so that a thread can hold
    /// tiles of several buffers at once.
    #[inline(always)]
    #[track_caller]
    pub fn of_mut<'b, S>(&'b mut self, block: &'b Block<S>) -> &'b mut [T] {
        let (start, len) = self.span(block);
        // SAFETY: the tile is the block's own; other threads run only while the block is borrowed
        // mutably, and this thread has no other way to the tile.
        unsafe { self.elements(start, len) }
    }

    /// A row of the block's tile, which has two dimensions.
    #[inline(always)]
    #[track_caller]
    #[allow(clippy::mut_from_ref)]
    pub fn row<'b, S>(&'b self, block: &'b mut Block<S>, row: usize) -> &'b mut [T] {
        let (start, len) = self.row_span(block, row);
        // SAFETY: as in `of`.
        unsafe { self.elements(start, len) }
    }

    /// As [`row`](Self::row), with the borrows of [`of_mut`](Self::of_mut).
    #[inline(always)]
    #[track_caller]
    pub fn row_mut<'b, S>(&'b mut self, block: &'b Block<S>, row: usize) -> &'b mut [T] {
        let (start, len) = self.row_span(block, row);
        // SAFETY: as in `of_mut`.
        unsafe { self.elements(start, len) }
    }

    /// The width and the height of the block's tile, which are smaller at the edges of a matrix.
    /// A tile of one dimension has a height of 1.
    #[inline(always)]
    #[track_caller]
    pub fn size<S>(&self, block: &Block<S>) -> [usize; 2] {
        if self.height == 0 {
            return [self.span(block).1, 1];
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
    fn span<S>(&self, block: &Block<S>) -> (usize, usize) {
        assert!(
            self.height == 0,
            "a tile of two dimensions is reached by its rows"
        );
        let (start, end) = self.bounds(block);
        if start > end || end > self.len {
            outside_the_buffer(start, end, self.len);
        }
        (start, end - start)
    }

    /// The start and the end of the tile of this block of this run, not yet checked.
    #[inline(always)]
    fn look_up(&self, run: usize, block: usize, blocks: usize) -> (usize, usize) {
        let tile = (run - self.first_run) * blocks + block;
        if self.offsets.is_empty() {
            let (start, len) = cut(tile * self.width, self.width, self.len);
            (start, start + len)
        } else {
            (self.offsets[tile] as usize, self.offsets[tile + 1] as usize)
        }
    }

    /// The tile's left and top. The grid's `z`, and then the run index, continue down the rows.
    #[inline(always)]
    fn corner<S>(&self, block: &Block<S>) -> [usize; 2] {
        let ([x, y, z], [_, rows, layers]) = (block.index_3d(), block.grid_size_3d());
        let layer = (block.run_index() - self.first_run) * layers + z;
        [x * self.width, (layer * rows + y) * self.height]
    }

    #[inline(always)]
    #[track_caller]
    fn row_span<S>(&self, block: &Block<S>, row: usize) -> (usize, usize) {
        let [left, top] = self.corner(block);
        // Tested without a division, since this runs for each access.
        if row >= self.height || (top + row).saturating_mul(self.row_len) >= self.len {
            no_such_row(row);
        }
        let (column, len) = cut(left, self.width, self.row_len);
        ((top + row) * self.row_len + column, len)
    }
}

// Formatting takes the addresses of its values, which would keep them out of registers.
#[gpuca_fn]
#[cold]
#[track_caller]
fn outside_the_buffer(start: usize, end: usize, len: usize) -> ! {
    panic!("the tile {start}..{end} is not within a buffer of {len} elements")
}

#[gpuca_fn]
#[cold]
#[track_caller]
fn no_such_row(row: usize) -> ! {
    panic!("the block's tile has no row {row}")
}

/// Clips the `len` elements from `start` to `limit`. Gives the start and the length.
#[gpuca_fn]
#[inline(always)]
fn cut(start: usize, len: usize, limit: usize) -> (usize, usize) {
    let start = start.min(limit);
    (start, len.min(limit - start))
}

impl<'a, T: Plain> Tiles<'a, T> {
    /// # Safety
    /// The buffer has `len` elements, which only the `Tiles` of this launch access, one a thread.
    #[inline(always)]
    pub(crate) unsafe fn new(
        data: *mut T,
        len: usize,
        offsets: &'a [u32],
        [first_run, width, height, row_len]: [usize; 4],
        place: BlockPlace,
    ) -> Self {
        let mut tiles = Self {
            data,
            len,
            offsets,
            first_run,
            width,
            height,
            row_len,
            known_bounds: (0, 0),
        };
        let (block, blocks) = place.flat();
        tiles.known_bounds = tiles.look_up(place.run as usize, block, blocks);
        tiles
    }

    #[inline(always)]
    fn bounds<S>(&self, _block: &Block<S>) -> (usize, usize) {
        self.known_bounds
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
    fn bounds<S>(&self, block: &Block<S>) -> (usize, usize) {
        self.look_up(block.run_index(), block.index(), block.grid_size())
    }

    unsafe fn elements<'b>(&self, start: usize, len: usize) -> &'b mut [T] {
        // SAFETY: the caller's promise.
        unsafe { intrinsics::slice_at(self.data.add(start), len) }
    }
}
