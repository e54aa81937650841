//! The device's block sort: a stable merge sort that needs no second array.
//!
//! The threads' registers are the second array of the usual merge sort. A *window* is as many
//! items as they hold. To merge two runs that fit one, each thread finds by bisection where its
//! few outputs start, merges them into registers, and writes them back after a barrier. A longer
//! merge is cut into two independent ones by a rotation, until the pieces fit.
//!
//! Each step starts with a barrier, and has none after its writes.

#![allow(unsafe_code)]

use super::MAX_WARPS;
use crate::{describe::Plain, device::WARP_SIZE, intrinsics};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::cmp::Ordering;

const MAX_PER_THREAD: usize = 9;

/// Each cut halves a merge, and lengths fit a `u32`.
const MAX_CUTS: usize = 32;

/// The sorted runs `start..middle` and `middle..end`.
#[derive(Clone, Copy, DeviceType)]
struct Merge {
    start: u32,
    middle: u32,
    end: u32,
}

#[gpuca_fn]
impl Merge {
    /// Two runs of the given length, less what lies beyond the limit.
    fn of_runs(start: u32, length: u32, limit: u32) -> Self {
        Self {
            start,
            middle: (start + length).min(limit),
            end: (start + 2 * length).min(limit),
        }
    }
}

/// For each warp, where its first thread starts in the left run of a merge.
#[derive(DeviceType)]
struct Seams([u32; MAX_WARPS]);

#[gpuca_fn]
fn seams<'a>() -> &'a mut [u32; MAX_WARPS] {
    // SAFETY: only device code comes here, where the pointer is valid and references may alias.
    unsafe { &mut (*intrinsics::shared_scratch::<Seams>()).0 }
}

/// One thread's part in a sort.
#[derive(DeviceType)]
pub(super) struct Sorter<'a, T> {
    pub items: &'a mut [T],
    pub thread: u32,
    pub threads: u32,
}

#[gpuca_fn]
impl<T: Plain> Sorter<'_, T> {
    #[track_caller]
    pub fn sort(&mut self, compare: &impl Fn(&T, &T) -> Ordering) {
        if self.is_sorted(compare) {
            return;
        }
        let length = self.items.len() as u32;
        let mut start = 0;
        while start < length {
            let end = (start + self.window()).min(length);
            self.sort_window(start, end, compare);
            start = end;
        }
        let mut run = self.window();
        while run < length {
            let mut start = 0;
            while start + run < length {
                self.merge_in_pieces(Merge::of_runs(start, run, length), compare);
                start += 2 * run;
            }
            run *= 2;
        }
        intrinsics::barrier();
    }

    /// Costs a tenth of a sort or less, and sorted input is common.
    #[track_caller]
    fn is_sorted(&self, compare: &impl Fn(&T, &T) -> Ordering) -> bool {
        let mut descends = false;
        let mut index = self.thread + 1;
        while index < self.items.len() as u32 && !descends {
            descends = compare(&self.read(index), &self.read(index - 1)).is_lt();
            index += self.threads;
        }
        intrinsics::barrier_count(descends) == 0
    }

    /// Odd, so that neighbouring threads use different banks of shared memory.
    fn per_thread() -> u32 {
        match size_of::<T>() {
            0..=12 => MAX_PER_THREAD as u32,
            13..=32 => 5,
            _ => 3,
        }
    }

    fn window(&self) -> u32 {
        self.threads * Self::per_thread()
    }

    #[track_caller]
    fn sort_window(&mut self, start: u32, end: u32, compare: &impl Fn(&T, &T) -> Ordering) {
        let own = start + self.thread * Self::per_thread();
        if own < end {
            self.sort_own(own, end, compare);
        }
        let mut sharing = 1;
        while sharing * Self::per_thread() < end - start {
            let leader = self.thread & !(2 * sharing - 1);
            let first = start + leader * Self::per_thread();
            intrinsics::barrier();
            let merge = Merge::of_runs(first, sharing * Self::per_thread(), end);
            self.merge_window(merge, own, compare);
            sharing *= 2;
        }
    }

    /// An odd-even transposition sort in registers, which is stable.
    #[track_caller]
    fn sort_own(&mut self, own: u32, end: u32, compare: &impl Fn(&T, &T) -> Ordering) {
        let mut held = [self.read(own); MAX_PER_THREAD];
        intrinsics::unroll(0);
        for slot in 1..Self::per_thread() {
            held[slot as usize] = self.read((own + slot).min(end - 1));
        }
        intrinsics::unroll(0);
        for round in 0..Self::per_thread() {
            intrinsics::unroll(0);
            for pair in 0..Self::per_thread() / 2 {
                let slot = 2 * pair + round % 2;
                let (left, right) = (held[slot as usize], held[slot as usize + 1]);
                if own + slot + 1 < end && compare(&right, &left).is_lt() {
                    held[slot as usize] = right;
                    held[slot as usize + 1] = left;
                }
            }
        }
        self.write_own(own, end, held);
    }

    /// Carries out a merge that fits a window. This thread's outputs start at `own`.
    #[track_caller]
    fn merge_window(&mut self, merge: Merge, own: u32, compare: &impl Fn(&T, &T) -> Ordering) {
        let mut held = intrinsics::unspecified::<[T; MAX_PER_THREAD]>();
        let active = own < merge.end && merge.middle < merge.end;
        let mut taken = (0, 0);
        if active {
            let last = merge.end - 1;
            let (mut left, mut right) = self.heads_at(merge, own, compare);
            taken.0 = left;
            let mut left_item = self.read(left);
            let mut right_item = self.read(right.min(last));
            intrinsics::unroll(0);
            for slot in 0..Self::per_thread() {
                let from_right = right < merge.end
                    && (left >= merge.middle || compare(&right_item, &left_item).is_lt());
                held[slot as usize] = if from_right { right_item } else { left_item };
                right += from_right as u32;
                left += !from_right as u32;
                // One load serves either side, so that the warp does not diverge.
                let next = self.read(last.min(if from_right { right } else { left }));
                if from_right {
                    right_item = next;
                } else {
                    left_item = next;
                }
            }
            taken.1 = left;
        }
        let next_start = self.wait_for_next(taken.0);
        if active {
            // Otherwise this thread and the next have both taken an item, or neither has.
            assert!(
                taken.1 == next_start || own + Self::per_thread() >= merge.end,
                "a block cannot sort by an order that is not total: compare floats by `Ascending`"
            );
            self.write_own(own, merge.end, held);
        }
    }

    /// A barrier that also gives the next thread's value. The last thread gets any.
    #[track_caller]
    fn wait_for_next(&self, value: u32) -> u32 {
        let (lanes, next) = (WARP_SIZE as u32, (self.thread + 1).min(self.threads - 1));
        let of_next_lane = intrinsics::shuffle(value, next % lanes);
        if self.thread.is_multiple_of(lanes) {
            seams()[(self.thread / lanes) as usize % MAX_WARPS] = value;
        }
        intrinsics::barrier();
        if next.is_multiple_of(lanes) {
            seams()[(next / lanes) as usize % MAX_WARPS]
        } else {
            of_next_lane
        }
    }

    /// The next index in each run when the merge has reached the output `position`: its merge path.
    #[track_caller]
    fn heads_at(
        &self,
        merge: Merge,
        position: u32,
        compare: &impl Fn(&T, &T) -> Ordering,
    ) -> (u32, u32) {
        let both = position + merge.middle;
        let mut low = both.saturating_sub(merge.end).max(merge.start);
        let mut high = position.min(merge.middle);
        while low < high {
            let left = (low + high) / 2;
            if compare(&self.read(both - left - 1), &self.read(left)).is_lt() {
                high = left;
            } else {
                low = left + 1;
            }
        }
        (low, both - low)
    }

    #[track_caller]
    fn merge_in_pieces(&mut self, whole: Merge, compare: &impl Fn(&T, &T) -> Ordering) {
        let mut pending = intrinsics::unspecified::<[Merge; MAX_CUTS]>();
        pending[0] = whole;
        let mut count = 1;
        while count > 0 {
            count -= 1;
            let merge = pending[count];
            if merge.start == merge.middle || merge.middle == merge.end {
                continue;
            }
            intrinsics::barrier();
            if merge.end - merge.start <= self.window() {
                let own = merge.start + self.thread * Self::per_thread();
                self.merge_window(merge, own, compare);
            } else {
                (pending[count + 1], pending[count]) = self.cut(merge, compare);
                count += 2;
            }
        }
    }

    /// Moves the items that belong in the first half of a merge there, in their order.
    #[track_caller]
    fn cut(&mut self, merge: Merge, compare: &impl Fn(&T, &T) -> Ordering) -> (Merge, Merge) {
        let Merge { start, middle, end } = merge;
        let half = start + (end - start).div_ceil(self.window()) / 2 * self.window();
        let (left, right) = self.heads_at(merge, half, compare);
        if left < middle && middle < right {
            intrinsics::barrier();
            self.reverse(left, middle);
            self.reverse(middle, right);
            intrinsics::barrier();
            self.reverse(left, right);
        }
        let first = Merge {
            start,
            middle: left,
            end: half,
        };
        let second = Merge {
            start: half,
            middle: right,
            end,
        };
        (first, second)
    }

    #[track_caller]
    fn reverse(&mut self, start: u32, end: u32) {
        let mut offset = self.thread;
        while offset < (end - start) / 2 {
            let (front, back) = (self.read(start + offset), self.read(end - 1 - offset));
            self.write(start + offset, back);
            self.write(end - 1 - offset, front);
            offset += self.threads;
        }
    }

    #[track_caller]
    fn write_own(&mut self, own: u32, end: u32, held: [T; MAX_PER_THREAD]) {
        intrinsics::unroll(0);
        for slot in 0..Self::per_thread() {
            if own + slot < end {
                self.write(own + slot, held[slot as usize]);
            }
        }
    }

    #[track_caller]
    fn read(&self, index: u32) -> T {
        // SAFETY: each index lies in a window or a merge, whatever the comparison answers.
        unsafe { *self.items.get_unchecked(index as usize) }
    }

    #[track_caller]
    fn write(&mut self, index: u32, item: T) {
        // SAFETY: as in `read`.
        unsafe { *self.items.get_unchecked_mut(index as usize) = item }
    }
}
