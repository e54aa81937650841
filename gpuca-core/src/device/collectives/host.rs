//! The primitives on the host: each is one rendezvous, at which the last thread computes for all.
//!
//! Each follows its twin's order of association, so that floats round alike.

use super::WARP_STEPS;
use crate::{
    describe::DeviceType,
    device::{Block, WARP_SIZE},
    host::Group,
};

impl<S> Block<S> {
    /// Waits for the warp, and makes its lanes' writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn warp_sync(&mut self) {
        self.thread.rendezvous(Group::Warp, (), |_| {}, |_, _| {});
    }

    /// The value of the given lane, or this lane's own if the warp has no such lane.
    ///
    /// ```
    /// # use gpuca::prelude::*;
    /// # struct Example;
    /// #[gpuca_kernel(Example, default_kernel, threads = 4)]
    /// fn reverse(block: &mut Block, values: Scatter<u32>) {
    ///     let lane = block.lane();
    ///     let opposite = block.warp_shuffle(values.get(lane), 3 - lane);
    ///     values.set(lane, opposite);
    /// }
    /// # let rt = Runtime::from_env()?;
    ///
    /// let mut values = rt.upload(&[1, 2, 3, 4])?;
    /// Example::run_kernel_call_interface(&rt, Grid::blocks(1), &mut values)?;
    /// assert_eq!(values.to_vec()?, [4, 3, 2, 1]);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn warp_shuffle<T: DeviceType>(&mut self, value: T, lane: usize) -> T {
        let pick =
            |lanes: &[Shuffled<T>], own| lanes[if lane < lanes.len() { lane } else { own }].0;
        (self.thread).rendezvous(Group::Warp, Shuffled(value), |_| {}, pick)
    }

    /// A mask with the bit set of each lane that passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn warp_ballot(&mut self, vote: bool) -> u32 {
        self.fold(Group::Warp, u32::from(vote) << self.lane(), |lanes| {
            lanes.iter().fold(0, |mask, bit| mask | bit)
        })
    }

    /// A mask of the lanes whose key has the same lowest `bits` bits as this lane's. All lanes
    /// must pass the same `bits`; on a GPU each costs a ballot.
    #[inline(always)]
    #[track_caller]
    pub fn warp_match(&mut self, key: u32, bits: u32) -> u32 {
        let key = key & !u32::MAX.unbounded_shl(bits);
        let pick = |lanes: &[Key], _| {
            let peers = lanes.iter().rev().map(|other| u32::from(other.0 == key));
            peers.fold(0, |mask, is_peer| mask << 1 | is_peer)
        };
        self.thread.rendezvous(Group::Warp, Key(key), |_| {}, pick)
    }

    /// The combination of the lanes' values, in their order, by an associative operator.
    #[inline(always)]
    #[track_caller]
    pub fn warp_reduce<T: DeviceType>(&mut self, value: T, operator: impl Fn(T, T) -> T) -> T {
        self.reduce_group(Group::Warp, value, operator)
    }

    /// The combination up to and including this lane, and that of all lanes.
    #[inline(always)]
    #[track_caller]
    pub fn warp_inclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        self.scan_group(Group::Warp, value, None, operator)
    }

    /// How many threads pass `true`.
    #[inline(always)]
    #[track_caller]
    pub fn count(&mut self, vote: bool) -> usize {
        self.fold(Group::Block, usize::from(vote), |votes| votes.iter().sum())
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn value_of_thread<T: DeviceType>(&mut self, value: T, thread: usize) -> T {
        self.fold(Group::Block, value, |values| values[thread])
    }

    /// The combination of the threads' values, in their order.
    ///
    /// The operator must be associative and the same in all threads; it need not commute. The
    /// order of association depends only on the block's size.
    ///
    /// ```
    /// # use gpuca::prelude::*;
    /// # struct Example;
    /// #[gpuca_kernel(Example, default_kernel, threads = 3)]
    /// fn normalize(block: &mut Block, values: Scatter<f32>) {
    ///     let own = values.get(block.thread_index());
    ///     let largest = block.reduce(own, f32::max);
    ///     values.set(block.thread_index(), own / largest);
    /// }
    /// # let rt = Runtime::from_env()?;
    ///
    /// let mut values = rt.upload(&[1.0, 4.0, 2.0])?;
    /// Example::run_kernel_call_interface(&rt, Grid::blocks(1), &mut values)?;
    /// assert_eq!(values.to_vec()?, [0.25, 1.0, 0.5]);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: DeviceType>(&mut self, value: T, operator: impl Fn(T, T) -> T) -> T {
        self.reduce_group(Group::Block, value, operator)
    }

    /// The combination up to and including this thread, and that of all threads. The operator is
    /// as for [`reduce`](Self::reduce).
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        self.scan_group(Group::Block, value, None, operator)
    }

    /// The combination of the threads before this one, and that of all threads. Thread 0 gets
    /// `identity`. The operator is as for [`reduce`](Self::reduce).
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: DeviceType>(
        &mut self,
        value: T,
        identity: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let (before, total) = self.scan_group(Group::Block, value, Some(identity), operator);
        (
            if self.thread_index() == 0 {
                identity
            } else {
                before
            },
            total,
        )
    }

    #[inline(always)]
    #[track_caller]
    fn reduce_group<T: Copy>(&mut self, group: Group, value: T, operator: impl Fn(T, T) -> T) -> T {
        if self.size() == 1 {
            return value;
        }
        self.fold(
            group,
            value,
            #[inline(always)]
            |values| reduce_threads(values, operator),
        )
    }

    /// Gives every thread of the group what `fold` makes of their values.
    #[inline(always)]
    #[track_caller]
    fn fold<T: Copy>(&mut self, group: Group, value: T, fold: impl FnOnce(&mut [T]) -> T) -> T {
        self.thread.rendezvous(
            group,
            value,
            #[inline(always)]
            |values| values[0] = fold(values),
            |values, _| values[0],
        )
    }

    /// The scan is exclusive if there is an identity.
    #[inline(always)]
    #[track_caller]
    fn scan_group<T: Copy>(
        &mut self,
        group: Group,
        value: T,
        identity: Option<T>,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        if self.size() == 1 {
            return (identity.unwrap_or(value), value);
        }
        self.thread.rendezvous(
            group,
            (value, value),
            #[inline(always)]
            |threads| scan_threads(threads, identity, operator),
            |threads, own| threads[own],
        )
    }
}

/// Operands have types of their own, so that lanes at different collectives are a fault.
#[derive(Clone, Copy)]
struct Shuffled<T>(T);

#[derive(Clone, Copy)]
struct Key(u32);

/// Folds the warps' results from left to right.
#[inline(always)]
fn reduce_threads<T: Copy>(threads: &mut [T], operator: impl Fn(T, T) -> T) -> T {
    let mut total = None;
    for lanes in threads.chunks_mut(WARP_SIZE) {
        // The same call, but LLVM unrolls that with a constant length.
        let of_warp = match lanes.as_mut_array::<WARP_SIZE>() {
            Some(lanes) => reduce_lanes(lanes, &operator),
            None => reduce_lanes(lanes, &operator),
        };
        total = Some(match total {
            Some(earlier) => operator(earlier, of_warp),
            None => of_warp,
        });
    }
    total.expect("a group has a thread")
}

/// Combines neighbours, then neighbouring pairs, and so on.
#[inline(always)]
fn reduce_lanes<T: Copy>(lanes: &mut [T], operator: &impl Fn(T, T) -> T) -> T {
    let mut len = lanes.len();
    for _ in 0..WARP_STEPS {
        for pair in 0..len / 2 {
            lanes[pair] = operator(lanes[2 * pair], lanes[2 * pair + 1]);
        }
        if len % 2 == 1 {
            lanes[len / 2] = lanes[len - 1];
        }
        len = len.div_ceil(2);
    }
    lanes[0]
}

/// Replaces the first of each pair by its scan, and the second by the total.
#[inline(always)]
fn scan_threads<T: Copy>(
    threads: &mut [(T, T)],
    identity: Option<T>,
    operator: impl Fn(T, T) -> T,
) {
    let mut earlier_warps = None;
    for lanes in threads.chunks_mut(WARP_SIZE) {
        for distance in (0..WARP_STEPS).map(|step| 1 << step) {
            for lane in (distance..lanes.len()).rev() {
                lanes[lane].0 = operator(lanes[lane - distance].0, lanes[lane].0);
            }
        }
        let mut before = earlier_warps.or(identity);
        let mut up_to = lanes[0].0;
        for (own, _) in lanes {
            up_to = earlier_warps.map_or(*own, |earlier| operator(earlier, *own));
            *own = identity.and(before).unwrap_or(up_to);
            before = Some(up_to);
        }
        earlier_warps = Some(up_to);
    }
    for (_, total) in threads {
        *total = earlier_warps.expect("a group has a thread");
    }
}
