//! The happens-before relation: which accesses are ordered before the running thread's next one.
//!
//! A block has one logical clock, which each barrier and each release advances. An access happens
//! before another if one thread makes both, if a barrier of their block or warp lies between them,
//! or if a release after the first is seen by an acquire before the second. Warps are not assumed
//! to run in lockstep.

use super::vector_clock::VectorClock;
use crate::{WARP, op::SiteId};
use gpuca_ir::MAX_THREADS;
use std::ops::Range;

/// Who made an access, where, and when. The default is no access, which is before all others.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// The block's linear index in the launch.
    pub block: u32,
    time: u32,
    site_and_thread: u32,
}

impl Stamp {
    pub const MAX_SITES: usize = (u32::MAX / MAX_THREADS) as usize;

    #[inline(always)]
    pub fn thread(self) -> usize {
        (self.site_and_thread % MAX_THREADS) as usize
    }

    #[inline(always)]
    pub fn is_access(self) -> bool {
        self.time != 0
    }

    pub fn site(self) -> SiteId {
        self.site_and_thread / MAX_THREADS
    }

    /// 0 for the same thread, 1 for the same warp, 2 for the same block, and otherwise 3.
    #[inline(always)]
    pub fn distance(self, other: Self) -> u8 {
        match self.block == other.block {
            true if self.thread() / WARP == other.thread() / WARP => {
                u8::from(self.thread() != other.thread())
            }
            true => 2,
            false => 3,
        }
    }
}

/// The state of the running block.
#[derive(Default)]
pub struct HappensBefore {
    block: u32,
    now: u32,
    /// When the last barrier ended.
    block_barrier: u32,
    warp_barriers: [u32; MAX_THREADS as usize / WARP],
    /// By thread. Empty until one of them acquires.
    acquired: Vec<VectorClock>,
}

/// The keys of a thread, its warp and its block in a vector clock.
fn keys(block: u32, thread: usize) -> [u64; 3] {
    let threads = MAX_THREADS as usize;
    [thread, threads + thread / WARP, 2 * threads].map(|scope| (scope as u64) << 32 | block as u64)
}

impl HappensBefore {
    pub fn start_block(&mut self, block: u32) {
        (self.block, self.now, self.block_barrier) = (block, 1, 1);
        self.warp_barriers.fill(1);
        self.acquired.clear();
    }

    /// Whether the block's clock might wrap before the next checkpoint.
    pub fn is_running_out(&self) -> bool {
        self.now > u32::MAX / 2
    }

    #[inline(always)]
    pub fn stamp(&self, thread: usize, site: SiteId) -> Stamp {
        Stamp {
            block: self.block,
            time: self.now,
            site_and_thread: site * MAX_THREADS + thread as u32,
        }
    }

    /// Whether an earlier access is ordered before what `thread` does now.
    #[inline(always)]
    pub fn precedes(&self, earlier: Stamp, thread: usize) -> bool {
        let warp = thread / WARP;
        !earlier.is_access()
            || earlier.block == self.block
                && (earlier.time < self.block_barrier
                    || earlier.thread() == thread
                    || earlier.thread() / WARP == warp && earlier.time < self.warp_barriers[warp])
            || !self.acquired.is_empty() && self.has_acquired(earlier, thread)
    }

    fn has_acquired(&self, earlier: Stamp, thread: usize) -> bool {
        let keys = keys(earlier.block, earlier.thread());
        let is_covered = |&key| earlier.time < self.acquired[thread].time(key);
        keys.iter().rev().any(is_covered)
    }

    pub fn block_barrier(&mut self, threads: Range<usize>) {
        self.block_barrier = self.barrier(threads);
    }

    pub fn warp_barrier(&mut self, threads: Range<usize>) {
        self.warp_barriers[threads.start / WARP] = self.barrier(threads.clone());
    }

    fn barrier(&mut self, threads: Range<usize>) -> u32 {
        if let Some(acquired) = self.acquired.get_mut(threads) {
            let each = acquired.iter();
            let joined = each.fold(VectorClock::default(), |all, one| all.join(one));
            acquired.fill(joined);
        }
        self.now += 1;
        self.now
    }

    /// The vector clock of everything that happens before a release by `thread`.
    pub(super) fn release(&mut self, thread: usize) -> VectorClock {
        self.now += 1;
        let warp_barrier = self.warp_barriers[thread / WARP];
        let times = keys(self.block, thread).into_iter();
        let times = times.zip([self.now, warp_barrier, self.block_barrier]);
        let acquired = self.acquired.get(thread).cloned().unwrap_or_default();
        times.fold(acquired, |all, (key, time)| {
            all.join(&VectorClock::of(key, time))
        })
    }

    pub(super) fn acquire(&mut self, thread: usize, released: &VectorClock) {
        if !released.is_empty() {
            let threads = MAX_THREADS as usize;
            self.acquired.resize_with(threads, VectorClock::default);
            self.acquired[thread] = self.acquired[thread].join(released);
        }
    }
}
