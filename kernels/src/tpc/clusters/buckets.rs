//! Digits packed into 32 bits and sorted into buckets, one for each occupied row and slice of time.
//!
//! This stands in for a charge map of the whole detector: a row's digits in any span of slices lie
//! side by side, and a block spreads them over a small map in shared memory when it needs one.

use std::ops::Range;

use gpuca::algorithms::{Sum, exclusive_scan};
use gpuca::memory::{Wide, view};
use gpuca::prelude::*;

use super::digits::{Digit, DigitColumns};
use super::occupancy::{Occupancy, SLICE};
use super::{DeviceGains, DigitBuffers};
use crate::Result;
use crate::tpc::geometry::MAX_PADS;

/// Charges are counted in sixteenths of an ADC count.
pub(super) const CHARGE_UNIT: u32 = 16;
pub(super) const CHARGE_MASK: u32 = (1 << 14) - 1;
/// A packed digit knows its time only within a span of this many bins.
pub(super) const TIME_SPAN: u32 = 256;

/// The more digits a block has, the less often blocks meet at a bucket's count. But placing keeps
/// them in shared memory.
const COUNTED_PER_BLOCK: usize = 1 << 14;
const PLACED_PER_BLOCK: usize = 1 << 12;
const NO_BUCKET: u32 = u32::MAX;
const NO_LINE: u16 = u16::MAX;
/// The lines of a [`Tally`], and how far apart a row's slices lie in it. No two buckets meet among
/// a sector's rows in three slices, or among a row's slices in a fragment.
const TALLY_LINES: usize = 512;
const SLICE_STRIDE: u32 = 157;

/// From the lowest bit: 14 bits of charge, 2 marks of erasure, the pad, and the time's low byte.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct PackedDigit {
    pub bits: u32,
}

#[gpuca_fn]
impl PackedDigit {
    fn new(pad: u8, time: u32, charge: f32) -> Self {
        let charge = ((charge * CHARGE_UNIT as f32) as u32).min(CHARGE_MASK);
        Self {
            bits: charge | (pad as u32) << 16 | time << 24,
        }
    }

    /// The mark of a digit that a tail has erased. A digit lies in at most two fragments, which
    /// follow one another, and each of them erases for itself.
    pub fn erased_mark(fragment: u32) -> u32 {
        1 << (14 + fragment % 2)
    }

    pub fn charge(self) -> u32 {
        self.bits & CHARGE_MASK
    }

    pub fn charge_left_in(self, fragment: u32) -> u32 {
        if self.bits & Self::erased_mark(fragment) == 0 {
            self.charge()
        } else {
            0
        }
    }

    pub fn pad(self) -> u32 {
        self.bits >> 16 & 0xFF
    }

    /// The bins since `start`, which lies less than `TIME_SPAN` before the digit.
    pub fn time_since(self, start: u32) -> u32 {
        (self.bits >> 24).wrapping_sub(start) % TIME_SPAN
    }
}

/// Hands `visit` the shared memory, and each digit of this thread's share of those at `places`.
/// It loads four at once, as [`DigitColumns::visit`] does.
#[gpuca_fn]
pub(super) fn visit_packed<S>(
    block: &mut Block<S>,
    digits: &[u32],
    places: Range<usize>,
    mut visit: impl FnMut(&mut S, PackedDigit),
) {
    let quads = view::<u32, Wide<u32, 4>>(digits);
    for quad in block.range(places.start / 4..places.end.div_ceil(4)) {
        let bits = quads[quad];
        gpuca::unroll(0);
        for k in 0..4 {
            if places.contains(&(4 * quad + k)) {
                visit(&mut block.shared, PackedDigit { bits: bits.0[k] });
            }
        }
    }
}

/// [`BucketIndex`] in a kernel.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &BucketIndex)]
pub(super) struct Slots<'a> {
    starts: &'a [u32],
    slice_ranks: &'a [u16],
    rows: &'a [u16],
}

#[gpuca_fn]
impl<'a> Slots<'a> {
    /// The row in a slot, and its index.
    pub fn get(self, slot: usize) -> (u16, RowIndex<'a>) {
        let slices = occupied_slices(self.slice_ranks);
        let index = RowIndex {
            starts: &self.starts[slot * slices..(slot + 1) * slices + 1],
            slice_ranks: self.slice_ranks,
        };
        (self.rows[slot], index)
    }
}

/// Finds the digits of one row by their time.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct RowIndex<'a> {
    starts: &'a [u32],
    slice_ranks: &'a [u16],
}

#[gpuca_fn]
impl RowIndex<'_> {
    /// The place of the row's first digit in or after the slice that holds `time`.
    pub fn first_from(&self, time: u32) -> usize {
        self.starts[self.slice_ranks[(time / SLICE) as usize] as usize] as usize
    }

    /// The places of the row's digits from the slice that starts at `start` up to the one at `end`.
    pub fn between(&self, start: u32, end: u32) -> Range<usize> {
        self.first_from(start)..self.first_from(end)
    }
}

#[gpuca_fn]
fn occupied_slices(slice_ranks: &[u16]) -> usize {
    slice_ranks[slice_ranks.len() - 1] as usize
}

/// The numbering of the buckets.
struct Numbering {
    row_slots: Buffer<u16>,
    slice_ranks: Buffer<u16>,
}

/// [`Numbering`] in a kernel.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &Numbering)]
struct Numbers<'a> {
    row_slots: &'a [u16],
    slice_ranks: &'a [u16],
}

#[gpuca_fn]
impl Numbers<'_> {
    /// A digit's bucket, and the line of a tally that can count it.
    fn of(&self, digit: Digit) -> (u32, usize) {
        let slot = self.row_slots[digit.row as usize] as u32;
        let rank = self.slice_ranks[(digit.time / SLICE) as usize] as u32;
        (
            slot * occupied_slices(self.slice_ranks) as u32 + rank,
            (slot + SLICE_STRIDE * rank) as usize % TALLY_LINES,
        )
    }
}

/// A block's digits by bucket. In the usual orders they fall into few buckets, so the block needs
/// one global atomic for each of those, and not one for each digit. The first bucket to ask for a
/// line keeps it.
#[derive(Clone, Copy, DeviceType)]
struct Tally {
    buckets: [u32; TALLY_LINES],
    counts: [u32; TALLY_LINES],
}

#[gpuca_fn]
impl Tally {
    fn clear_line(&mut self, line: usize) {
        self.buckets[line] = NO_BUCKET;
        self.counts[line] = 0;
    }

    /// Counts a digit and gives its rank in the line, unless the line is another bucket's.
    fn add(&mut self, bucket: u32, line: usize) -> Option<u32> {
        let mut owner = self.buckets[line].atomic_load();
        if owner == NO_BUCKET {
            let taken = self.buckets[line].atomic_compare_exchange(NO_BUCKET, bucket);
            owner = taken.err().unwrap_or(bucket);
        }
        if owner == bucket {
            Some(self.counts[line].atomic_add(1))
        } else {
            None
        }
    }
}

/// A digit that waits for its line of the tally to get room.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(8))]
struct Waiting {
    digit: PackedDigit,
    /// `NO_LINE` if the digit has been placed by itself.
    line: u16,
    rank: u16,
}

/// The shared memory of the kernel that places digits.
#[derive(Clone, Copy, DeviceType)]
struct PlacingMemory {
    tally: Tally,
    waiting: [Waiting; PLACED_PER_BLOCK],
}

struct FillBuckets;

#[gpuca_kernel(FillBuckets, count, max_threads = 256)]
fn count_digits(
    block: &mut Block<Tally>,
    digits: DigitColumns<'_>,
    numbers: Numbers<'_>,
    counts: Scatter<u32>,
) {
    for line in block.range(0..TALLY_LINES) {
        block.shared.clear_line(line);
    }
    block.sync();
    let chunk = digits.chunk(block.index(), COUNTED_PER_BLOCK);
    digits.visit(block, chunk, |tally, _, digit| {
        let (bucket, line) = numbers.of(digit);
        if tally.add(bucket, line).is_none() {
            counts.atomic_add(bucket as usize, 1);
        }
    });
    block.sync();
    for line in block.range(0..TALLY_LINES) {
        if block.shared.counts[line] > 0 {
            counts.atomic_add(
                block.shared.buckets[line] as usize,
                block.shared.counts[line],
            );
        }
    }
}

/// Applies the gains and moves each digit to its bucket. `free` starts as the buckets' counts.
#[gpuca_kernel(FillBuckets, place, max_threads = 512)]
fn place_digits(
    block: &mut Block<PlacingMemory>,
    digits: DigitColumns<'_>,
    numbers: Numbers<'_>,
    gains: &[f32],
    starts: &[u32],
    free: Scatter<u32>,
    packed: Scatter<u32>,
) {
    let reserve = |bucket: u32, count: u32| {
        starts[bucket as usize] + free.atomic_sub(bucket as usize, count) - count
    };
    for line in block.range(0..TALLY_LINES) {
        block.shared.tally.clear_line(line);
    }
    block.sync();
    let chunk = digits.chunk(block.index(), PLACED_PER_BLOCK);
    let len = chunk.end - chunk.start;
    digits.visit(block, chunk, |memory, i, digit| {
        let (bucket, line) = numbers.of(digit);
        let mut charge = digit.charge;
        if !gains.is_empty() {
            charge *= gains[digit.row as usize * MAX_PADS + digit.pad as usize];
        }
        let digit = PackedDigit::new(digit.pad, digit.time, charge);
        let (line, rank) = match memory.tally.add(bucket, line) {
            Some(rank) => (line as u16, rank as u16),
            None => {
                packed.set(reserve(bucket, 1) as usize, digit.bits);
                (NO_LINE, 0)
            }
        };
        memory.waiting[i] = Waiting { digit, line, rank };
    });
    block.sync();
    // From here on, a line's count is the place of its first digit.
    for line in block.range(0..TALLY_LINES) {
        let tally = &mut block.shared.tally;
        if tally.counts[line] > 0 {
            tally.counts[line] = reserve(tally.buckets[line], tally.counts[line]);
        }
    }
    block.sync();
    for i in block.range(0..len) {
        let Waiting { digit, line, rank } = block.shared.waiting[i];
        if line != NO_LINE {
            let place = block.shared.tally.counts[line as usize] + rank as u32;
            packed.set(place as usize, digit.bits);
        }
    }
}

#[gpuca_kernel(FillBuckets, row_sizes)]
fn row_sizes(slices: usize, starts: &[u32], sizes: Items<u32>) {
    for (slot, size) in sizes {
        *size = starts[(slot + 1) * slices] - starts[slot * slices];
    }
}

/// Where the digits of each row and time are.
pub(super) struct BucketIndex {
    /// Where each bucket starts, by slot and then by rank of slice.
    starts: Buffer<u32>,
    slice_ranks: Buffer<u16>,
    /// The row in each slot.
    rows: Buffer<u16>,
}

/// The digits of a frame, by row and time.
pub(super) struct Buckets {
    /// The bits of each [`PackedDigit`], and zeros up to a multiple of four. The order within a
    /// bucket is arbitrary.
    pub digits: Buffer<u32>,
    pub index: BucketIndex,
    /// The number of digits in each slot.
    pub row_sizes: Buffer<u32>,
}

impl Buckets {
    pub fn fill(
        rt: &Runtime,
        digits: &DigitBuffers,
        gains: &DeviceGains,
        occupancy: &Occupancy,
    ) -> Result<Self> {
        let (slots, slices) = (occupancy.rows.len(), occupancy.slices());
        let rows = rt.upload(&occupancy.rows)?;
        let numbering = Numbering {
            row_slots: rt.upload(&occupancy.row_slots)?,
            slice_ranks: rt.upload(&occupancy.slice_ranks)?,
        };
        let grid = |per_block| Grid::blocks(digits.len().div_ceil(per_block));

        let mut counts = rt.zeroed(slots * slices)?;
        FillBuckets::COUNT.run_kernel_call_interface(
            rt,
            grid(COUNTED_PER_BLOCK),
            digits,
            &numbering,
            &mut counts,
        )?;
        let mut starts = rt.uninitialized(counts.len() + 1)?;
        exclusive_scan(rt, &counts, &mut starts, Sum)?;
        let mut row_sizes = rt.uninitialized(slots)?;
        FillBuckets::ROW_SIZES.run_kernel_call_interface(
            rt,
            Grid::items(slots),
            slices,
            &starts,
            &mut row_sizes,
        )?;
        let mut packed = rt.uninitialized(digits.len().next_multiple_of(4))?;
        rt.zero(&mut packed.part_mut(digits.len()..)?)?;
        FillBuckets::PLACE.run_kernel_call_interface(
            rt,
            grid(PLACED_PER_BLOCK),
            digits,
            &numbering,
            &gains.of_pads,
            &starts,
            &mut counts,
            &mut packed,
        )?;
        Ok(Self {
            digits: packed,
            index: BucketIndex {
                starts,
                slice_ranks: numbering.slice_ranks,
                rows,
            },
            row_sizes,
        })
    }
}
