//! The primitives on a device: shuffles within a warp, and shared memory between warps.

use super::WARP_STEPS;
use crate::{
    describe::DeviceType,
    device::{Block, WARP_SIZE, shared::scratch},
    intrinsics,
};
use gpuca_macros::gpuca_fn;

#[gpuca_fn(twin)]
impl<S> Block<S> {
    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_sync(&mut self) {
        intrinsics::warp_barrier();
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_shuffle<T: DeviceType>(&mut self, value: T, lane: usize) -> T {
        let source = if lane < self.warp_size() {
            lane
        } else {
            self.lane()
        };
        intrinsics::shuffle(value, source as u32)
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_ballot(&mut self, vote: bool) -> u32 {
        intrinsics::ballot(vote)
    }

    /// One ballot for each bit. The hardware's `match.any` takes an iteration for each distinct
    /// key.
    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_match(&mut self, key: u32, bits: u32) -> u32 {
        let mut peers = u32::MAX >> (WARP_SIZE - self.warp_size());
        intrinsics::unroll(0);
        for bit in 0..bits.min(u32::BITS) {
            // All ones or all zeros, which takes fewer instructions than a select.
            let spread = ((key << (31 - bit)) as i32 >> 31) as u32;
            peers &= !(intrinsics::ballot(spread != 0) ^ spread);
        }
        peers
    }

    /// After each step, all lanes of an aligned span hold that span's result.
    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_reduce<T: DeviceType>(&mut self, mut value: T, operator: impl Fn(T, T) -> T) -> T {
        let (lane, lanes) = (self.lane() as u32, self.warp_size() as u32);
        intrinsics::unroll(0);
        for step in 0..WARP_STEPS {
            let span = 1 << step;
            // The other span's first lane exists if any of its lanes does.
            let partner = if lanes == WARP_SIZE as u32 {
                lane ^ span
            } else {
                (lane ^ span) & !(span - 1)
            };
            let other = intrinsics::shuffle(value, partner);
            if lanes == WARP_SIZE as u32 || partner < lanes {
                let (left, right) = if lane & span == 0 {
                    (value, other)
                } else {
                    (other, value)
                };
                value = operator(left, right);
            }
        }
        value
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(WarpCollective)]
    pub fn warp_inclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let up_to = scan_lanes(value, self.lane() as u32, &operator);
        (
            up_to,
            intrinsics::shuffle(up_to, self.warp_size() as u32 - 1),
        )
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(BlockCount)]
    pub fn count(&mut self, vote: bool) -> usize {
        intrinsics::barrier_count(vote) as usize
    }

    #[track_caller]
    pub(super) fn value_of_thread<T: DeviceType>(&mut self, value: T, thread: usize) -> T {
        if self.thread_index() == thread {
            scratch::<T>()[0] = value;
        }
        intrinsics::barrier();
        let value = scratch::<T>()[0];
        intrinsics::barrier();
        value
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(BlockReduce)]
    pub fn reduce<T: DeviceType>(&mut self, value: T, operator: impl Fn(T, T) -> T) -> T {
        // `lower::sharing` finds an operator that is a function through this closure.
        let of_warp = self.warp_reduce(value, |left: T, right: T| operator(left, right));
        join_warps(self, of_warp, &operator).1
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(BlockScan)]
    pub fn inclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let mut up_to = scan_lanes(value, self.lane() as u32, &operator);
        let (earlier_warps, total) = join_warps(self, up_to, &operator);
        if self.warp_index() > 0 {
            up_to = operator(earlier_warps, up_to);
        }
        (up_to, total)
    }

    #[track_caller]
    #[gpuca_macros::gpuca_role(BlockScan)]
    pub fn exclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        identity: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let lane = self.lane() as u32;
        let up_to = scan_lanes(value, lane, &operator);
        let earlier_lanes = intrinsics::shuffle(up_to, lane.wrapping_sub(1) % WARP_SIZE as u32);
        let (earlier_warps, total) = join_warps(self, up_to, &operator);
        let before = match (self.warp_index() > 0, lane > 0) {
            (false, false) => identity,
            (false, true) => earlier_lanes,
            (true, false) => earlier_warps,
            (true, true) => operator(earlier_warps, earlier_lanes),
        };
        (before, total)
    }
}

/// The inclusive scan of Kogge and Stone.
#[gpuca_fn]
#[track_caller]
fn scan_lanes<T: DeviceType>(mut value: T, lane: u32, operator: &impl Fn(T, T) -> T) -> T {
    intrinsics::unroll(0);
    for step in 0..WARP_STEPS {
        let distance = 1 << step;
        let earlier = intrinsics::shuffle(value, lane.wrapping_sub(distance) % WARP_SIZE as u32);
        if lane >= distance {
            value = operator(earlier, value);
        }
    }
    value
}

/// Folds the values of the warps' last lanes from left to right. Gives the result of the earlier
/// warps, which is unspecified in the first warp, and that of all warps.
#[gpuca_fn]
#[track_caller]
fn join_warps<S, T: DeviceType>(
    block: &Block<S>,
    value: T,
    operator: &impl Fn(T, T) -> T,
) -> (T, T) {
    let own = block.warp_index();
    if block.lane() == block.warp_size() - 1 {
        scratch::<T>()[own] = value;
    }
    intrinsics::barrier();
    let mut total = scratch::<T>()[0];
    let mut before = total;
    for warp in 1..block.warp_count() {
        if warp == own {
            before = total;
        }
        total = operator(total, scratch::<T>()[warp]);
    }
    intrinsics::barrier();
    (before, total)
}
