//! The charge map of one row in one window, and the peaks in it.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::{CHARGE_MASK, CHARGE_UNIT};
use super::fragments::WINDOW_BINS;
use crate::tpc::geometry::MAX_PADS;

/// Empty cells on every side, so that no neighbourhood leaves the map.
const MARGIN: usize = 4;
const COLUMNS: usize = MAX_PADS + 2 * MARGIN;
pub(super) const LINES: usize = WINDOW_BINS + 2 * MARGIN;
pub(super) const CELLS: usize = LINES * COLUMNS;
/// One word more than a line's bits take, so that any nine of them can be read from two words.
const LINE_WORDS: usize = COLUMNS.div_ceil(32) + 1;

const HAS_DIGIT: u16 = 1 << 14;
const NOISY: u16 = 1 << 15;

/// A place on the map, which counts pads and bins from the corner of the margin.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Spot {
    column: u32,
    line: u32,
}

#[gpuca_fn]
impl Spot {
    pub fn new(pad: u32, bin: u32) -> Self {
        Self {
            column: pad + MARGIN as u32,
            line: bin + MARGIN as u32,
        }
    }

    pub fn pad(self) -> u32 {
        self.column - MARGIN as u32
    }

    pub fn bin(self) -> u32 {
        self.line - MARGIN as u32
    }

    pub fn moved(self, pads: i32, bins: i32) -> Self {
        Self {
            column: self.column.wrapping_add(pads as u32),
            line: self.line.wrapping_add(bins as u32),
        }
    }

    fn index(self) -> usize {
        (self.line * COLUMNS as u32 + self.column) as usize
    }
}

/// A charge in sixteenths of an ADC count, and two flags.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Cell {
    bits: u16,
}

#[gpuca_fn]
impl Cell {
    pub fn empty() -> Self {
        Self { bits: 0 }
    }

    pub fn of_digit(charge: u32, noisy: bool) -> Self {
        Self {
            bits: charge as u16 | HAS_DIGIT | if noisy { NOISY } else { 0 },
        }
    }

    pub fn charge(self) -> u32 {
        self.bits as u32 & CHARGE_MASK
    }

    pub fn has_digit(self) -> bool {
        self.bits & HAS_DIGIT != 0
    }

    /// The charge, or 0 on a noisy pad.
    pub fn trusted_charge(self) -> u32 {
        if self.bits & NOISY == 0 {
            self.charge()
        } else {
            0
        }
    }
}

/// A set of spots.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Marks {
    lines: [[u32; LINE_WORDS]; LINES],
}

#[gpuca_fn]
impl Marks {
    pub fn clear_line(&mut self, line: usize) {
        self.lines[line] = [0; LINE_WORDS];
    }

    pub fn insert(&mut self, spot: Spot) {
        self.lines[spot.line as usize][spot.column as usize / 32]
            .atomic_or(1 << (spot.column % 32));
    }

    pub fn contains(&self, spot: Spot) -> bool {
        self.lines[spot.line as usize][spot.column as usize / 32] >> (spot.column % 32) & 1 != 0
    }

    /// The marks in the spot's bin from 4 pads below it to 4 above, as nine bits.
    pub fn around(&self, spot: Spot) -> u32 {
        let (line, first) = (&self.lines[spot.line as usize], spot.column - 4);
        let word = first as usize / 32;
        ((line[word] as u64 | (line[word + 1] as u64) << 32) >> (first % 32)) as u32 & 0x1FF
    }

    pub fn count_in(&self, bin: usize) -> u32 {
        let mut count = 0;
        for word in self.lines[bin + MARGIN] {
            count += word.count_ones();
        }
        count
    }

    /// Hands `visit` each marked pad of a bin, ascending.
    pub fn for_pads_in(&self, bin: usize, mut visit: impl FnMut(u32)) {
        for word in 0..LINE_WORDS {
            let mut bits = self.lines[bin + MARGIN][word];
            while bits != 0 {
                visit(32 * word as u32 + bits.trailing_zeros() - MARGIN as u32);
                bits &= bits - 1;
            }
        }
    }
}

/// The cells of one row in one window.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
pub(super) struct ChargeMap {
    pub cells: [Cell; CELLS],
}

#[gpuca_fn]
impl ChargeMap {
    pub fn cell(&self, spot: Spot) -> Cell {
        self.cells[spot.index()]
    }

    pub fn set(&mut self, spot: Spot, cell: Cell) {
        self.cells[spot.index()] = cell;
    }

    fn charge(&self, spot: Spot, pads: i32, bins: i32) -> u32 {
        self.cell(spot.moved(pads, bins)).charge()
    }

    /// Whether a spot is a local maximum. Of equal neighbours the last by (pad, bin) is one, so no
    /// two candidates touch.
    pub fn is_candidate(&self, spot: Spot, settings: &ClusterSettings) -> bool {
        let charge = self.cell(spot).trusted_charge();
        let before = self
            .charge(spot, -1, -1)
            .max(self.charge(spot, -1, 0))
            .max(self.charge(spot, -1, 1))
            .max(self.charge(spot, 0, -1));
        let after = self
            .charge(spot, 0, 1)
            .max(self.charge(spot, 1, -1))
            .max(self.charge(spot, 1, 0))
            .max(self.charge(spot, 1, 1));
        (charge / CHARGE_UNIT > settings.q_max_cutoff as u32)
            & (before <= charge)
            & (after < charge)
    }

    /// Whether a valley separates a candidate from each higher one nearby.
    pub fn is_peak(&self, spot: Spot, candidates: &Marks, settings: &ClusterSettings) -> bool {
        let charge = self.cell(spot).charge();
        let is_valley = |pads: i32, bins: i32| {
            let depth = charge.saturating_sub(self.charge(spot, pads, bins));
            depth > settings.noise_epsilon as u32 * CHARGE_UNIT
                && depth as f32 / charge as f32 > settings.noise_epsilon_relative as f32 / 255.0
        };
        // Five bits for each of seven bins.
        let mut nearby = 0_u64;
        for line in 0..7 {
            nearby |=
                ((candidates.around(spot.moved(0, line - 3)) >> 2 & 0x1F) as u64) << (8 * line);
        }
        while nearby != 0 {
            let bit = nearby.trailing_zeros() as i32;
            nearby &= nearby - 1;
            let (pads, bins) = (bit % 8 - 2, bit / 8 - 3);
            if self.charge(spot, pads, bins) > charge {
                let separated = is_valley(pads.signum(), bins.signum())
                    || (bins.abs() == 3 && is_valley(pads.signum(), 2 * bins.signum()));
                if !separated {
                    return false;
                }
            }
        }
        true
    }
}
