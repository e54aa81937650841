//! The warp's collectives that follow from the primitives.

use crate::{
    describe::DeviceType,
    device::{Block, WARP_SIZE},
};
use gpuca_macros::{gpuca_fn, gpuca_role};
use std::ops::Add;

/// Collectives of a warp. All its lanes must make the same call. Only
/// [`warp_sync`](Self::warp_sync) orders accesses to memory.
#[gpuca_fn]
impl<S> Block<S> {
    /// The lanes of this thread's warp: 32, or fewer in the last warp of a block.
    #[inline(always)]
    pub fn warp_size(&self) -> usize {
        // The first test folds when the width is known.
        if self.size().is_multiple_of(WARP_SIZE) {
            WARP_SIZE
        } else {
            (self.size() - self.warp_index() * WARP_SIZE).min(WARP_SIZE)
        }
    }

    /// The warps of the block, a short last one included.
    #[inline(always)]
    pub fn warp_count(&self) -> usize {
        self.size().div_ceil(WARP_SIZE)
    }

    /// The value of the lane `distance` below this one, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_shuffle_up<T: DeviceType>(&mut self, value: T, distance: usize) -> T {
        let lane = self.lane();
        self.warp_shuffle(
            value,
            if distance <= lane {
                lane - distance
            } else {
                lane
            },
        )
    }

    /// The value of the lane `distance` above this one, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_shuffle_down<T: DeviceType>(&mut self, value: T, distance: usize) -> T {
        self.warp_shuffle(value, self.lane() + distance.min(WARP_SIZE))
    }

    /// The value of lane `lane() ^ mask`, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_shuffle_xor<T: DeviceType>(&mut self, value: T, mask: usize) -> T {
        self.warp_shuffle(value, self.lane() ^ mask)
    }

    /// Whether any lane passes `true`.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_any(&mut self, vote: bool) -> bool {
        self.warp_ballot(vote) != 0
    }

    /// Whether every lane passes `true`.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_all(&mut self, vote: bool) -> bool {
        self.warp_ballot(!vote) == 0
    }

    /// The sum over the warp.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_sum<T: DeviceType + Add<Output = T>>(&mut self, value: T) -> T {
        self.warp_reduce(value, |left: T, right: T| left + right)
    }

    /// The sum up to and including this lane, and that over the warp.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_inclusive_sum<T: DeviceType + Add<Output = T>>(&mut self, value: T) -> (T, T) {
        self.warp_inclusive_scan(value, |left: T, right: T| left + right)
    }

    /// The sum of the lanes before this one, and that over the warp.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_exclusive_sum<T: DeviceType + Add<Output = T> + Default>(
        &mut self,
        value: T,
    ) -> (T, T) {
        self.warp_exclusive_scan(value, T::default(), |left: T, right: T| left + right)
    }

    /// The combination of the lanes before this one, and that of all. Lane 0 gets `identity`.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(WarpCollective)]
    pub fn warp_exclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        identity: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let (up_to, total) = self.warp_inclusive_scan(value, operator);
        let before = self.warp_shuffle_up(up_to, 1);
        (if self.lane() == 0 { identity } else { before }, total)
    }
}
