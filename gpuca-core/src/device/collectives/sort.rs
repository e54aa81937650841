//! Sorting by the whole block, in each kind of memory that it owns.

use crate::{Block, Plain, Tiles};
use gpuca_macros::gpuca_fn;
use std::{cmp::Ordering, ops::Range};

/// Keeps the device's index arithmetic within 32 bits.
const MOST_ITEMS: usize = 1 << 30;

/// Stable sorts. They are collectives, with a barrier before and after.
///
/// They need no extra memory and take up to 2^30 items at any width. A GPU is fastest while its
/// threads' registers hold all items: 9 a thread for items of up to 12 bytes, 5 up to 32 bytes,
/// and 3 beyond. If the order is not total, a sort may fault, or lose and repeat items.
#[gpuca_fn]
impl<S> Block<S> {
    /// Sorts a part of shared memory: `block.sort(|shared| &mut shared.keys[..n])`.
    #[inline(always)]
    #[track_caller]
    pub fn sort<T: Plain + Ord>(&mut self, part: impl Fn(&mut S) -> &mut [T]) {
        self.sort_by(part, |left: &T, right: &T| left.cmp(right));
    }

    /// Sorts a part of shared memory by a key, which is computed for each comparison.
    #[inline(always)]
    #[track_caller]
    pub fn sort_by_key<T: Plain, K: Ord>(
        &mut self,
        part: impl Fn(&mut S) -> &mut [T],
        key: impl Fn(&T) -> K,
    ) {
        self.sort_by(part, |left: &T, right: &T| key(left).cmp(&key(right)));
    }

    /// Sorts a part of shared memory by a comparison.
    #[inline(always)]
    #[track_caller]
    pub fn sort_by<T: Plain>(
        &mut self,
        part: impl Fn(&mut S) -> &mut [T],
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        self.sync();
        let items = part(&mut self.shared);
        let (start, length) = (items.as_mut_ptr(), items.len());
        // SAFETY: the items were just borrowed from the block.
        unsafe { self.sort_raw(start, length, compare) }
    }

    /// Sorts a range of the block's tile by a comparison. Shared memory is several times faster.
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

    /// Sorts a range of dynamic shared memory by a comparison.
    #[inline(always)]
    #[track_caller]
    pub fn sort_dynamic_shared_by<T: Plain>(
        &mut self,
        range: Range<usize>,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        self.sync();
        let items = &mut self.dynamic_shared::<T>()[range];
        let (start, length) = (items.as_mut_ptr(), items.len());
        // SAFETY: as in `sort_by`.
        unsafe { self.sort_raw(start, length, compare) }
    }

    /// Sorts items that the block has written before its last barrier.
    ///
    /// # Safety
    ///
    /// They were borrowed mutably from the block since that barrier.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sort_raw<T: Plain>(
        &mut self,
        start: *mut T,
        length: usize,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        assert!(
            length <= MOST_ITEMS,
            "a block sorts at most 2^30 items, not {length}"
        );
        // SAFETY: the caller's promise.
        unsafe { self.sort_at(start, length, compare) }
    }
}
