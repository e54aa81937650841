//! Digits packed into 32 bits and sorted into buckets, one for each occupied row and slice of time.
//!
//! This stands in for a charge map of the whole detector: a row's digits in any span of slices lie
//! side by side, and a block spreads them over a small map in shared memory when it needs one.

use std::ops::Range;

use gpuca::algorithms::{Sum, exclusive_scan};
use gpuca::prelude::*;

use super::digits::DigitColumns;
use super::occupancy::{Occupancy, SLICE};
use super::{DeviceGains, DigitBuffers};
use crate::Result;
use crate::tpc::geometry::MAX_PADS;

/// Charges are counted in sixteenths of an ADC count.
pub(super) const CHARGE_UNIT: u32 = 16;
pub(super) const CHARGE_MASK: u32 = (1 << 14) - 1;
/// A packed digit knows its time only within a span of this many bins.
pub(super) const TIME_SPAN: u32 = 256;

/// The more digits a block has, the less often blocks meet at a bucket's count. But placing reads
/// them twice, and should find them still in a GPU's cache.
const COUNTED_PER_BLOCK: usize = 1 << 14;
const PLACED_PER_BLOCK: usize = 1 << 13;
const NO_BUCKET: u32 = u32::MAX;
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
    fn of(&self, digits: &DigitColumns, digit: usize) -> (u32, usize) {
        let slot = self.row_slots[digits.row_of(digit)] as u32;
        let rank = self.slice_ranks[(digits.time[digit] / SLICE) as usize] as u32;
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

/// Fills the tally, and hands `stray` the bucket of each digit whose line is another's.
#[gpuca_fn]
fn take_tally(
    block: &mut Block<Tally>,
    digits: &DigitColumns,
    numbers: Numbers,
    chunk: Range<usize>,
    stray: impl Fn(u32),
) {
    for line in block.range(0..TALLY_LINES) {
        block.shared.buckets[line] = NO_BUCKET;
        block.shared.counts[line] = 0;
    }
    block.sync();
    for i in block.range(chunk) {
        let (bucket, line) = numbers.of(digits, i);
        let owner = &mut block.shared.buckets[line];
        if owner.atomic_load() == NO_BUCKET {
            let _ = owner.atomic_compare_exchange(NO_BUCKET, bucket);
        }
        if owner.atomic_load() == bucket {
            block.shared.counts[line].atomic_add(1);
        } else {
            stray(bucket);
        }
    }
    block.sync();
}

struct FillBuckets;

#[gpuca_kernel(FillBuckets, count, max_threads = 256)]
fn count_digits(
    block: &mut Block<Tally>,
    digits: DigitColumns<'_>,
    numbers: Numbers<'_>,
    counts: Scatter<u32>,
) {
    let chunk = digits.chunk(block.index(), COUNTED_PER_BLOCK);
    take_tally(block, &digits, numbers, chunk, |bucket| {
        counts.atomic_add(bucket as usize, 1);
    });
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
#[gpuca_kernel(FillBuckets, place, max_threads = 256)]
fn place_digits(
    block: &mut Block<Tally>,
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
    let chunk = digits.chunk(block.index(), PLACED_PER_BLOCK);
    take_tally(block, &digits, numbers, chunk.start..chunk.end, |_| {});
    // From here on, a line's count is the place of its next digit.
    for line in block.range(0..TALLY_LINES) {
        let (bucket, count) = (block.shared.buckets[line], block.shared.counts[line]);
        if count > 0 {
            block.shared.counts[line] = reserve(bucket, count);
        }
    }
    block.sync();
    for i in block.range(chunk) {
        let (pad, mut charge) = (digits.pad[i], digits.charge[i]);
        let (bucket, line) = numbers.of(&digits, i);
        if !gains.is_empty() {
            charge *= gains[digits.row_of(i) * MAX_PADS + pad as usize];
        }
        let digit = PackedDigit::new(pad, digits.time[i], charge);
        let place = if block.shared.buckets[line] == bucket {
            block.shared.counts[line].atomic_add(1)
        } else {
            reserve(bucket, 1)
        };
        packed.set(place as usize, digit.bits);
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
    /// The bits of each [`PackedDigit`]. The order within a bucket is arbitrary.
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
        let mut packed = rt.uninitialized(digits.len())?;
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
