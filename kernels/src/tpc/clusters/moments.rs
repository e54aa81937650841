//! From a peak to its cluster: deconvolution, the sums over its members, the cuts and the packing.
//!
//! Charges are shared out among peaks as a cluster reads them, so the map is never rewritten.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::CHARGE_UNIT;
use super::map::{ChargeMap, Marks, NearbyMarks, Patch, Spot};
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::{ROW_PADS, ROWS};

const SPLIT_IN_PAD: u8 = 1;
const SPLIT_IN_TIME: u8 = 2;
const EDGE: u8 = 4;
const SINGLE: u8 = 8;

/// Bits between two bins in a mask of peaks.
const STRIDE: i32 = 9;
/// In the mask around a cell: the 3 × 3 square, and the rest of the 5 × 5 square.
const INNER: u64 = 0b01110 << STRIDE | 0b01110 << (2 * STRIDE) | 0b01110 << (3 * STRIDE);
const OUTER: u64 = 0b11111
    | 0b10001 << STRIDE
    | 0b10001 << (2 * STRIDE)
    | 0b10001 << (3 * STRIDE)
    | 0b11111 << (4 * STRIDE);

/// For a place from 0 to 4 along a mask, the offset that is one step nearer to the mask's centre.
#[gpuca_fn]
fn halfway(place: u32) -> i32 {
    (place == 4) as i32 - (place == 0) as i32
}

/// The peaks in the 9 × 9 square around a peak: all that can lay claim to one of its members.
#[derive(Clone, Copy, DeviceType)]
struct NearbyPeaks {
    /// The first seven bins and the last seven, since all nine do not fit one word.
    early: u64,
    late: u64,
}

#[gpuca_fn]
impl NearbyPeaks {
    fn new(peaks: NearbyMarks) -> Self {
        let mut early = 0;
        for i in 0..7 {
            early |= peaks.line(i - 4) << (STRIDE * i);
        }
        let late =
            early >> (2 * STRIDE) | peaks.line(3) << (5 * STRIDE) | peaks.line(4) << (6 * STRIDE);
        Self { early, late }
    }

    /// The mask around the member at this offset from the peak.
    fn around(self, pads: i32, bins: i32) -> u64 {
        if bins <= 0 {
            self.early >> (STRIDE * (bins + 2) + pads + 2)
        } else {
            self.late >> (STRIDE * bins + pads + 2)
        }
    }
}

/// Sums over a cluster's members. In sixteenths of an ADC count they stay below 2²⁴, so they equal
/// the sums in `f32`.
#[derive(Clone, Copy, DeviceType)]
struct Moments {
    charge: i32,
    pad: i32,
    pad_squares: i32,
    time: i32,
    time_squares: i32,
    split_in_pad: u32,
    split_in_time: u32,
}

#[gpuca_fn]
impl Moments {
    fn of_peak(charge: u32) -> Self {
        Self {
            charge: charge as i32,
            pad: 0,
            pad_squares: 0,
            time: 0,
            time_squares: 0,
            split_in_pad: 0,
            split_in_time: 0,
        }
    }

    /// Adds one share of a charge that `claims` peaks have a claim to, and returns that share.
    fn add(&mut self, pads: i32, bins: i32, charge: u32, claims: u32) -> u32 {
        let mut share = charge;
        if claims > 1 {
            share /= claims;
            self.split_in_pad += (pads != 0) as u32;
            self.split_in_time += (bins != 0) as u32;
        }
        let weight = share as i32;
        self.charge += weight;
        self.pad += weight * pads;
        self.pad_squares += weight * pads * pads;
        self.time += weight * bins;
        self.time_squares += weight * bins * bins;
        share
    }

    /// The mean and the width that two of the sums give.
    fn spread(&self, sum: i32, squares: i32) -> (f32, f32) {
        let mean = sum as f32 / self.charge as f32;
        (
            mean,
            (squares as f32 / self.charge as f32 - mean * mean).sqrt(),
        )
    }
}

/// A peak, and all that its cluster is made from.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Peak<'a> {
    patch: Patch<'a>,
    spot: Spot,
    nearby: NearbyPeaks,
    inner_threshold: u32,
}

#[gpuca_fn]
impl<'a> Peak<'a> {
    pub fn new(map: &'a ChargeMap, peaks: &Marks, spot: Spot, settings: &ClusterSettings) -> Self {
        Self {
            patch: map.around(spot),
            spot,
            nearby: NearbyPeaks::new(peaks.around(spot)),
            inner_threshold: settings.inner_threshold as u32 * CHARGE_UNIT,
        }
    }

    /// Adds an inner neighbour, and returns its share.
    fn add_inner(&self, moments: &mut Moments, pads: i32, bins: i32) -> u32 {
        let cell = self.patch.cell(pads, bins);
        let claims = if cell.has_digit() {
            (self.nearby.around(pads, bins) & INNER).count_ones()
        } else {
            0
        };
        moments.add(pads, bins, cell.charge(), claims)
    }

    /// Adds an outer neighbour, unless it lies next to a peak.
    fn add_outer(&self, moments: &mut Moments, pads: i32, bins: i32) {
        let (cell, peaks) = (self.patch.cell(pads, bins), self.nearby.around(pads, bins));
        if !cell.has_digit() || peaks & INNER != 0 {
            return;
        }
        let (mut claimants, mut claims) = (peaks & OUTER, 0);
        // One peak alone cannot split a charge, whether its claim holds or not.
        if claimants.count_ones() > 1 {
            while claimants != 0 {
                let bit = claimants.trailing_zeros();
                claimants &= claimants - 1;
                let (column, line) = (bit % STRIDE as u32, bit / STRIDE as u32);
                let between = self
                    .patch
                    .cell(pads + halfway(column), bins + halfway(line));
                claims += (between.trusted_charge() > self.inner_threshold) as u32;
            }
        }
        moments.add(pads, bins, cell.charge(), claims);
    }

    /// Adds the inner neighbour in one direction and, if its share allows, the outer ones behind it.
    fn add_direction(&self, moments: &mut Moments, pads: i32, bins: i32) -> u32 {
        let share = self.add_inner(moments, pads, bins);
        if share > self.inner_threshold {
            self.add_outer(moments, 2 * pads, 2 * bins);
            if pads != 0 && bins != 0 {
                self.add_outer(moments, 2 * pads, bins);
                self.add_outer(moments, pads, 2 * bins);
            }
        }
        share
    }

    /// The cluster, unless a cut drops it. `row` counts among all rows, and `origin` is the time
    /// of the map's first bin.
    pub fn cluster(&self, row: u32, origin: u32, settings: &ClusterSettings) -> Option<Cluster> {
        let q_max = self.patch.cell(0, 0).charge();
        let mut moments = Moments::of_peak(q_max);
        let below = self.add_direction(&mut moments, -1, 0);
        let above = self.add_direction(&mut moments, 1, 0);
        for bins in [-1, 1] {
            for pads in [-1, 0, 1] {
                self.add_direction(&mut moments, pads, bins);
            }
        }
        let (pad_offset, sigma_pad) = moments.spread(moments.pad, moments.pad_squares);
        let (time_offset, sigma_time) = moments.spread(moments.time, moments.time_squares);
        let time = time_offset + (origin + self.spot.bin()) as f32;
        let q_tot = (moments.charge as u32 + CHARGE_UNIT / 2) / CHARGE_UNIT;
        if q_tot <= settings.q_tot_cutoff as u32
            || time < settings.time_shift
            || (sigma_time == 0.0
                && q_max <= settings.q_max_cutoff_single_time as u32 * CHARGE_UNIT)
            || (sigma_pad == 0.0 && q_max <= settings.q_max_cutoff_single_pad as u32 * CHARGE_UNIT)
        {
            return None;
        }

        let (peak_pad, last_pad) = (self.spot.pad(), ROW_PADS[row as usize % ROWS] as u32 - 1);
        let two_pads = settings.edge_two_pads;
        let low_edge = peak_pad == 0 || (two_pads && peak_pad == 1 && below >= CHARGE_UNIT);
        let high_edge =
            peak_pad == last_pad || (two_pads && peak_pad == last_pad - 1 && above >= CHARGE_UNIT);
        let points_inwards = (low_edge && pad_offset > 0.0) || (high_edge && pad_offset < 0.0);
        let pad = if two_pads && points_inwards {
            peak_pad as f32
        } else {
            pad_offset + peak_pad as f32
        };

        let flag = |flag: u8, set: bool| if set { flag } else { 0 };
        Some(Cluster {
            sector: (row / ROWS as u32) as u8,
            row: (row % ROWS as u32) as u8,
            time: ((time - settings.time_shift) * 64.0).round() as u32,
            pad: (pad * 64.0).round() as u16,
            sigma_time: (sigma_time * 32.0).round() as u8,
            sigma_pad: (sigma_pad * 32.0).round() as u8,
            q_max: (q_max / CHARGE_UNIT) as u16,
            q_tot: q_tot as u16,
            flags: flag(
                SPLIT_IN_PAD,
                moments.split_in_pad >= settings.min_split_num as u32,
            ) | flag(
                SPLIT_IN_TIME,
                moments.split_in_time >= settings.min_split_num as u32,
            ) | flag(EDGE, low_edge || high_edge)
                | flag(SINGLE, sigma_pad == 0.0 || sigma_time == 0.0),
            spare: 0,
        })
    }
}
