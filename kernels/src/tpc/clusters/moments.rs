//! From a peak to its cluster: the sums over its members, the cuts and the packing.
//!
//! Charges are shared out among peaks as a cluster reads them, so the map is never rewritten.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::CHARGE_UNIT;
use super::claims::{ClaimMap, NearbyClaims, share_of};
use super::map::{ChargeMap, Patch, Spot};
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::{ROW_PADS, ROWS};

const SPLIT_IN_PAD: u8 = 1;
const SPLIT_IN_TIME: u8 = 2;
const EDGE: u8 = 4;
const SINGLE: u8 = 8;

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

    fn add(&mut self, pads: i32, bins: i32, share: u32, is_split: bool) {
        self.split_in_pad += (is_split & (pads != 0)) as u32;
        self.split_in_time += (is_split & (bins != 0)) as u32;
        let weight = share as i32;
        self.charge += weight;
        self.pad += weight * pads;
        self.pad_squares += weight * pads * pads;
        self.time += weight * bins;
        self.time_squares += weight * bins * bins;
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
    claims: NearbyClaims,
    inner_threshold: u32,
}

#[gpuca_fn]
impl<'a> Peak<'a> {
    pub fn new(
        map: &'a ChargeMap,
        claims: &ClaimMap,
        spot: Spot,
        settings: &ClusterSettings,
    ) -> Self {
        Self {
            patch: map.around(spot),
            spot,
            claims: claims.around(spot),
            inner_threshold: settings.inner_threshold as u32 * CHARGE_UNIT,
        }
    }

    /// Adds one share of a neighbour's charge if it is a member, and returns what it adds. Which
    /// cells are members is too hard to predict for a branch.
    fn add(&self, moments: &mut Moments, pads: i32, bins: i32, peaks: u8, is_member: bool) -> u32 {
        let cell = self.patch.cell(pads, bins);
        let share = share_of(cell.charge(), peaks) * is_member as u32;
        moments.add(
            pads,
            bins,
            share,
            is_member & cell.has_digit() & (peaks > 1),
        );
        share
    }

    /// Adds an outer neighbour that the cluster reaches, unless it lies next to a peak.
    fn add_outer(&self, moments: &mut Moments, pads: i32, bins: i32, reaches: bool) {
        let claims = self.claims.at(pads, bins);
        self.add(
            moments,
            pads,
            bins,
            claims.far(),
            reaches & (claims.near() == 0),
        );
    }

    /// Adds the inner neighbour in one direction and, if its share allows, the outer ones behind it.
    fn add_direction(&self, moments: &mut Moments, pads: i32, bins: i32) -> u32 {
        let share = self.add(moments, pads, bins, self.claims.at(pads, bins).near(), true);
        let reaches = share > self.inner_threshold;
        self.add_outer(moments, 2 * pads, 2 * bins, reaches);
        if pads != 0 && bins != 0 {
            self.add_outer(moments, 2 * pads, bins, reaches);
            self.add_outer(moments, pads, 2 * bins, reaches);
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
        gpuca::unroll(0);
        for bins in [-1, 1] {
            gpuca::unroll(0);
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
