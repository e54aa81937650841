//! Digits packed into 32 bits and sorted into buckets, one for each occupied row and slice of time.
//!
//! This stands in for a charge map of the whole detector: a row's digits in any span of slices lie
//! side by side, and a block spreads them over a small map in shared memory when it needs one.

use std::ops::Range;

use gpuca::algorithms::{Sum, exclusive_scan};
use gpuca::prelude::*;

use super::occupancy::{Occupancy, SLICE};
use super::{DeviceDigits, DeviceGains};
use crate::Result;
use crate::tpc::geometry::{MAX_PADS, ROWS};

/// Charges are counted in sixteenths of an ADC count.
pub(super) const CHARGE_UNIT: u32 = 16;
pub(super) const CHARGE_MASK: u32 = (1 << 14) - 1;
/// A packed digit knows its time only within a span of this many bins.
pub(super) const TIME_SPAN: u32 = 256;

const DIGITS_PER_BLOCK: usize = 1 << 12;
const NO_BUCKET: u32 = u32::MAX;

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

/// Finds the digits of one row by their time.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct RowIndex<'a> {
    starts: &'a [u32],
    slice_ranks: &'a [u16],
}

#[gpuca_fn]
impl<'a> RowIndex<'a> {
    pub fn new(slot: usize, bucket_starts: &'a [u32], slice_ranks: &'a [u16]) -> Self {
        let slices = occupied_slices(slice_ranks);
        Self {
            starts: &bucket_starts[slot * slices..(slot + 1) * slices + 1],
            slice_ranks,
        }
    }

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

#[gpuca_fn]
fn bucket_of(row: usize, time: u32, row_slots: &[u16], slice_ranks: &[u16]) -> u32 {
    row_slots[row] as u32 * occupied_slices(slice_ranks) as u32
        + slice_ranks[(time / SLICE) as usize] as u32
}

/// Neighbouring lanes with the same bucket. Digits mostly come in such runs, and one atomic serves
/// a whole run.
#[derive(Clone, Copy, DeviceType)]
struct Run {
    first_lane: usize,
    length: u32,
}

#[gpuca_fn]
impl Run {
    fn of_lane(block: &mut Block, bucket: u32) -> Self {
        let lane = block.lane();
        let previous = block.warp_shuffle_up(bucket, 1);
        let firsts = block.warp_ballot(lane == 0 || previous != bucket);
        let first_lane = lane - (firsts << (31 - lane)).leading_zeros() as usize;
        let end =
            (lane + 1 + (firsts >> lane >> 1).trailing_zeros() as usize).min(block.warp_size());
        Self {
            first_lane,
            length: (end - first_lane) as u32,
        }
    }
}

struct FillBuckets;

#[gpuca_kernel(FillBuckets, count, max_threads = 256)]
fn count_digits(
    block: &mut Block,
    sector: &[u8],
    row: &[u8],
    time: &[u32],
    row_slots: &[u16],
    slice_ranks: &[u16],
    counts: Scatter<u32>,
) {
    let first = block.index() * DIGITS_PER_BLOCK;
    for i in block.rounds(first..time.len().min(first + DIGITS_PER_BLOCK)) {
        let bucket = i.map_or(NO_BUCKET, |i| {
            bucket_of(
                sector[i] as usize * ROWS + row[i] as usize,
                time[i],
                row_slots,
                slice_ranks,
            )
        });
        let run = Run::of_lane(block, bucket);
        if i.is_some() && block.lane() == run.first_lane {
            counts.atomic_add(bucket as usize, run.length);
        }
    }
}

/// Applies the gains and moves each digit to its bucket. `free` starts as the buckets' counts.
#[gpuca_kernel(FillBuckets, place, max_threads = 256)]
#[allow(clippy::too_many_arguments)]
fn place_digits(
    block: &mut Block,
    sector: &[u8],
    row: &[u8],
    pad: &[u8],
    time: &[u32],
    charge: &[f32],
    gains: &[f32],
    row_slots: &[u16],
    slice_ranks: &[u16],
    starts: &[u32],
    free: Scatter<u32>,
    packed: Scatter<u32>,
) {
    let first = block.index() * DIGITS_PER_BLOCK;
    for i in block.rounds(first..time.len().min(first + DIGITS_PER_BLOCK)) {
        let (bucket, digit) = i.map_or((NO_BUCKET, 0), |i| {
            let (row, pad, time, charge) = (
                sector[i] as usize * ROWS + row[i] as usize,
                pad[i],
                time[i],
                charge[i],
            );
            let gain = if gains.is_empty() {
                1.0
            } else {
                gains[row * MAX_PADS + pad as usize]
            };
            (
                bucket_of(row, time, row_slots, slice_ranks),
                PackedDigit::new(pad, time, charge * gain).bits,
            )
        });
        let run = Run::of_lane(block, bucket);
        let mut run_start = 0;
        if i.is_some() && block.lane() == run.first_lane {
            run_start =
                starts[bucket as usize] + free.atomic_sub(bucket as usize, run.length) - run.length;
        }
        let run_start = block.warp_shuffle(run_start, run.first_lane) as usize;
        if i.is_some() {
            packed.set(run_start + block.lane() - run.first_lane, digit);
        }
    }
}

#[gpuca_kernel(FillBuckets, row_sizes)]
fn row_sizes(slices: usize, starts: &[u32], sizes: Items<u32>) {
    for (slot, size) in sizes {
        *size = starts[(slot + 1) * slices] - starts[slot * slices];
    }
}

/// The digits of a frame, by row and time.
pub(super) struct Buckets {
    /// The bits of each [`PackedDigit`]. The order within a bucket is arbitrary.
    pub digits: Buffer<u32>,
    /// Where each bucket starts, by slot and then by rank of slice.
    pub starts: Buffer<u32>,
    pub slice_ranks: Buffer<u16>,
    /// The row in each slot.
    pub rows: Buffer<u16>,
    /// The number of digits in each slot.
    pub row_sizes: Buffer<u32>,
}

impl Buckets {
    pub fn fill(
        rt: &Runtime,
        digits: &DeviceDigits,
        gains: &DeviceGains,
        occupancy: &Occupancy,
    ) -> Result<Self> {
        let DeviceDigits {
            sector,
            row,
            pad,
            time,
            charge,
        } = digits;
        let (slots, slices) = (occupancy.rows.len(), occupancy.slices());
        let rows = rt.upload(&occupancy.rows)?;
        let row_slots = rt.upload(&occupancy.row_slots)?;
        let slice_ranks = rt.upload(&occupancy.slice_ranks)?;
        let grid = Grid::blocks(digits.len().div_ceil(DIGITS_PER_BLOCK));

        let mut counts = rt.zeroed(slots * slices)?;
        FillBuckets::COUNT.run_kernel_call_interface(
            rt,
            grid,
            sector,
            row,
            time,
            &row_slots,
            &slice_ranks,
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
            grid,
            sector,
            row,
            pad,
            time,
            charge,
            &gains.of_pads,
            &row_slots,
            &slice_ranks,
            &starts,
            &mut counts,
            &mut packed,
        )?;
        Ok(Self {
            digits: packed,
            starts,
            slice_ranks,
            rows,
            row_sizes,
        })
    }
}
