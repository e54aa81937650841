//! The pad baseline kernel: the tails of highly ionising particles (HIPs).
//!
//! A block takes one row through one fragment in chunks of 32 bins. All threads load a chunk, and
//! then each pad is scanned by one thread. What a pad carries from chunk to chunk lives in shared
//! memory, so that the one body serves a block of any width.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::{CHARGE_UNIT, PackedDigit, RowIndex, Slots, TIME_SPAN};
use super::fragments::Fragment;
use super::hips::Tail;
use super::occupancy::SLICE;
use crate::tpc::geometry::{ROW_PADS, ROWS};

const CHUNK: usize = 32;
const PADS: usize = 144;
/// A tail's charges are added up in this many parts, so that fewer atomics meet.
const PARTS: usize = 4;

pub(super) const SATURATED: f32 = 1023.0;
/// A trigger spreads over this many pads to either side.
const SPREAD: usize = 5;

const NO_TRIGGER: i16 = -1;
const OPEN: i16 = i16::MAX;
const NOT_CLOSED: u32 = u32::MAX;

/// The bins of a tail, counted from the start of the fragment. The end may be `OPEN`.
#[derive(Clone, Copy, DeviceType)]
struct Span {
    start: i16,
    end: i16,
}

#[gpuca_fn]
impl Span {
    fn hull(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }
}

/// The tail that a pad holds. An empty span stands for none.
#[derive(Clone, Copy, DeviceType)]
struct Follower {
    tail: Span,
    level: f32,
    /// The first bin of the run at or above the threshold that reaches the last chunk's end.
    stretch_start: i32,
}

/// The shared memory of the pad baseline kernel.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct BaselineMemory {
    /// The chunk.
    charges: [[f32; PADS]; CHUNK],
    followers: [Follower; PADS],
    /// Each pad's own trigger, which its neighbours read.
    triggers: [i16; PADS],
    /// The tails being retired, compacted, and for each pad the place of its tail among them.
    closed_pads: [u8; PADS],
    closed: [Span; PADS],
    closed_places: [u32; PADS],
    q_tot_scratch: [u32; PADS * PARTS],
    q_max_scratch: [u32; PADS * PARTS],
    /// The number of tails recorded so far.
    store_base: u32,
}

#[gpuca_fn]
impl BaselineMemory {
    fn reset(&mut self, pad: usize) {
        self.followers[pad] = Follower {
            tail: Span { start: 0, end: 0 },
            level: 0.0,
            stretch_start: 0,
        };
        for bin in 0..CHUNK {
            self.charges[bin][pad] = 0.0;
        }
    }

    fn load(&mut self, digit: PackedDigit, chunk_start: u32) {
        let (pad, bin) = (digit.pad() as usize, digit.time_since(chunk_start) as usize);
        self.charges[bin][pad] = digit.charge() as f32 / CHARGE_UNIT as f32;
    }

    /// Follows a pad's open tail through the chunk, finds its own trigger, and clears its charges.
    fn follow(&mut self, pad: usize, first_bin: i32, after_gap: bool, settings: &ClusterSettings) {
        let threshold = settings.hip_tail_threshold as f32;
        let mut follower = self.followers[pad];
        if after_gap && threshold > 0.0 {
            follower.stretch_start = first_bin;
        }
        let mut trigger = NO_TRIGGER;
        for bin in 0..CHUNK {
            let (time, charge) = (first_bin + bin as i32, self.charges[bin][pad]);
            self.charges[bin][pad] = 0.0;
            if follower.tail.end == OPEN {
                follower.level += settings.hip_tail_alpha * (charge - follower.level);
                if follower.level < threshold {
                    follower.tail.end = time as i16;
                }
            }
            if charge < threshold {
                follower.stretch_start = time + 1;
            } else if charge >= SATURATED && trigger == NO_TRIGGER {
                trigger = follower.stretch_start as i16;
            }
        }
        self.followers[pad] = follower;
        self.triggers[pad] = trigger;
    }

    /// Opens a new tail if a trigger reaches the pad, and then returns the tail that it held.
    fn restart(&mut self, pad: usize, pads: usize) -> Option<Span> {
        let mut trigger = self.triggers[pad];
        if trigger == NO_TRIGGER {
            for other in pad.saturating_sub(SPREAD)..pads.min(pad + SPREAD + 1) {
                trigger = trigger.max(self.triggers[other]);
            }
        }
        if trigger == NO_TRIGGER {
            return None;
        }
        let held = self.held(pad, trigger);
        self.followers[pad].tail = Span {
            start: trigger,
            end: OPEN,
        };
        self.followers[pad].level = SATURATED;
        held
    }

    /// The tail that a pad holds, ended at `end` if it is open, unless it covers nothing.
    fn held(&self, pad: usize, end: i16) -> Option<Span> {
        let mut tail = self.followers[pad].tail;
        if tail.end == OPEN {
            tail.end = end;
        }
        if tail.start < tail.end {
            Some(tail)
        } else {
            None
        }
    }

    /// Adds a digit in bin `time` to its pad's closed tail, and says whether one covers it.
    fn add_to_tail(&mut self, digit: PackedDigit, time: i16, fragment: u32) -> bool {
        let place = self.closed_places[digit.pad() as usize];
        if place == NOT_CLOSED {
            return false;
        }
        let tail = self.closed[place as usize];
        let covered = tail.start <= time && time < tail.end;
        if covered {
            let part = place as usize * PARTS + time as usize % PARTS;
            self.q_tot_scratch[part].atomic_add(digit.charge_left_in(fragment));
            self.q_max_scratch[part].atomic_max(digit.charge_left_in(fragment));
        }
        covered
    }

    fn closed_tail(&self, place: usize, row: u16, fragment: u32) -> Tail {
        let (mut q_tot, mut q_max) = (0, 0);
        for part in place * PARTS..(place + 1) * PARTS {
            q_tot += self.q_tot_scratch[part];
            q_max = self.q_max_scratch[part].max(q_max);
        }
        Tail {
            row,
            fragment: fragment as u16,
            pad: self.closed_pads[place] as u16,
            start: self.closed[place].start as u16,
            end: self.closed[place].end as u16,
            q_tot_bits: (q_tot as f32 / CHARGE_UNIT as f32).to_bits(),
            q_max: q_max as u16,
        }
    }
}

/// The row and fragment that a block works on.
#[derive(DeviceType)]
struct Work<'a> {
    row: u16,
    pads: usize,
    fragment: Fragment,
    index: RowIndex<'a>,
    /// Read and marked with atomics, since the blocks of two fragments share the overlap's digits.
    digits: Scatter<'a, u32>,
}

#[gpuca_fn]
impl Work<'_> {
    /// Retires the tails that `closing` takes from the pads. All threads of the block call this.
    /// The tails are only counted if there is no room for any.
    fn retire(
        &self,
        block: &mut Block<BaselineMemory>,
        tails: &Tiles<Tail>,
        closing: impl Fn(&mut BaselineMemory, usize) -> Option<Span>,
    ) {
        let base = block.shared.store_base as usize;
        let (mut count, mut covered) = (
            0,
            Span {
                start: OPEN,
                end: 0,
            },
        );
        for pad in block.rounds(0..self.pads) {
            let tail = pad.and_then(|pad| closing(&mut block.shared, pad));
            let (rank, total) = block.exclusive_sum(tail.is_some() as u32);
            if let Some(pad) = pad {
                block.shared.closed_places[pad] = if tail.is_some() {
                    count + rank
                } else {
                    NOT_CLOSED
                };
                if let Some(tail) = tail {
                    let place = (count + rank) as usize;
                    block.shared.closed_pads[place] = pad as u8;
                    block.shared.closed[place] = tail;
                    covered = covered.hull(tail);
                }
            }
            count += total;
        }
        let count = count as usize;
        if count > 0 && !tails.of(block).is_empty() {
            for part in block.range(0..count * PARTS) {
                block.shared.q_tot_scratch[part] = 0;
                block.shared.q_max_scratch[part] = 0;
            }
            let covered = block.reduce(covered, |a, b| a.hull(b));
            self.sum_and_erase(block, covered);
            block.sync();
            for place in block.range(0..count) {
                tails.of(block)[base + place] =
                    block
                        .shared
                        .closed_tail(place, self.row, self.fragment.index);
            }
        }
        if block.thread_index() == 0 {
            block.shared.store_base = (base + count) as u32;
        }
    }

    /// Moves the charges that the closed tails cover, all within `covered`, into their sums.
    fn sum_and_erase(&self, block: &mut Block<BaselineMemory>, covered: Span) {
        let Fragment {
            index: fragment,
            start: origin,
            ..
        } = self.fragment;
        let mut start = origin + covered.start as u32 / SLICE * SLICE;
        let end = origin + (covered.end as u32).div_ceil(SLICE) * SLICE;
        while start < end {
            for i in block.range(self.index.between(start, end.min(start + TIME_SPAN))) {
                let digit = PackedDigit {
                    bits: self.digits.atomic_load(i),
                };
                let time = (start - origin + digit.time_since(start)) as i16;
                if block.shared.add_to_tail(digit, time, fragment) {
                    self.digits.atomic_or(i, PackedDigit::erased_mark(fragment));
                }
            }
            start += TIME_SPAN;
        }
    }

    /// Takes all pads through the fragment's chunks, skipping those in which nothing can happen.
    fn scan(
        &self,
        block: &mut Block<BaselineMemory>,
        tails: &Tiles<Tail>,
        settings: &ClusterSettings,
    ) {
        let pads = self.pads;
        let last_digit = self.index.first_from(self.fragment.end);
        let (mut any_open, mut after_gap) = (false, false);
        for first_bin in (0..self.fragment.length).step_by(CHUNK) {
            let start = self.fragment.start + first_bin;
            let chunk = self.index.between(start, start + CHUNK as u32);
            if chunk.start == chunk.end && !any_open {
                if chunk.end == last_digit {
                    break;
                }
                after_gap = true;
                continue;
            }
            for i in block.range(chunk) {
                let bits = self.digits.atomic_load(i);
                block.shared.load(PackedDigit { bits }, start);
            }
            block.sync();

            let (mut triggered, mut open) = (false, false);
            for pad in block.range(0..pads) {
                let memory = &mut *block.shared;
                memory.follow(pad, first_bin as i32, after_gap, settings);
                triggered |= memory.triggers[pad] != NO_TRIGGER;
                open |= memory.followers[pad].tail.end == OPEN;
            }
            after_gap = false;
            any_open = block.any(triggered || open);
            if any_open && block.any(triggered) {
                self.retire(block, tails, |memory, pad| memory.restart(pad, pads));
            }
        }
    }
}

pub(super) struct CheckPadBaseline;

/// Counts the tails. Given room for them, it also records and erases them. Blocks go by slot, and
/// then by fragment.
#[gpuca_kernel(
    CheckPadBaseline,
    default_kernel,
    max_threads = THREADS,
    instances = [576, 256, 160],
    tuned = [sm_90: 160]
)]
fn check_pad_baseline<const THREADS: usize>(
    block: &mut Block<BaselineMemory>,
    settings: ClusterSettings,
    slots: Slots<'_>,
    fragments: &[Fragment],
    digits: Scatter<u32>,
    tail_counts: Scatter<u32>,
    tails: Tiles<Tail>,
) {
    let (slot, fragment) = (
        block.index() / fragments.len(),
        fragments[block.index() % fragments.len()],
    );
    let (row, index) = slots.get(slot);
    if index.first_from(fragment.start) == index.first_from(fragment.end) {
        return;
    }
    let pads = ROW_PADS[row as usize % ROWS] as usize;
    let work = Work {
        row,
        pads,
        fragment,
        index,
        digits,
    };

    for pad in block.range(0..pads) {
        block.shared.reset(pad);
    }
    if block.thread_index() == 0 {
        block.shared.store_base = 0;
    }
    block.sync();
    work.scan(block, &tails, &settings);

    block.sync();
    work.retire(block, &tails, |memory, pad| {
        memory.held(pad, fragment.length as i16)
    });
    if block.thread_index() == 0 {
        tail_counts.set(block.index(), block.shared.store_base);
    }
}
