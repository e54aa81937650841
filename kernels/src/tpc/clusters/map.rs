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

const PATCH_CENTRE: usize = 3 * COLUMNS + 3;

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

    pub fn around(&self, spot: Spot) -> NearbyMarks<'_> {
        NearbyMarks {
            lines: &self.lines[spot.bin() as usize..][..2 * MARGIN + 1],
            first_column: spot.pad(),
        }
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

/// The marks in the 9 × 9 square around a spot.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct NearbyMarks<'a> {
    lines: &'a [[u32; LINE_WORDS]],
    first_column: u32,
}

#[gpuca_fn]
impl NearbyMarks<'_> {
    /// Those `bins` from the spot, as nine bits from 4 pads below it to 4 above.
    pub fn line(self, bins: i32) -> u64 {
        let (line, word) = (
            &self.lines[(MARGIN as i32 + bins) as usize],
            self.first_column as usize / 32,
        );
        (line[word] as u64 | (line[word + 1] as u64) << 32) >> (self.first_column % 32) & 0x1FF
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
    pub fn set(&mut self, spot: Spot, cell: Cell) {
        self.cells[spot.index()] = cell;
    }

    pub fn around(&self, spot: Spot) -> Patch<'_> {
        Patch {
            cells: &self.cells[spot.index() - PATCH_CENTRE..][..2 * PATCH_CENTRE + 1],
        }
    }
}

/// The cells up to 3 pads and bins from a spot. Its length is a constant, so one bounds check
/// serves all constant offsets.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Patch<'a> {
    cells: &'a [Cell],
}

#[gpuca_fn]
impl Patch<'_> {
    pub fn cell(self, pads: i32, bins: i32) -> Cell {
        self.cells[(PATCH_CENTRE as i32 + bins * COLUMNS as i32 + pads) as u32 as usize]
    }

    fn charge(self, pads: i32, bins: i32) -> u32 {
        self.cell(pads, bins).charge()
    }

    /// Whether the centre is a local maximum. Of equal neighbours the last by (pad, bin) is one, so
    /// no two candidates touch.
    pub fn is_candidate(self, settings: &ClusterSettings) -> bool {
        let highest_on = |pads: i32| {
            self.charge(pads, -1)
                .max(self.charge(pads, 0))
                .max(self.charge(pads, 1))
        };
        let before = highest_on(-1).max(self.charge(0, -1));
        let after = highest_on(1).max(self.charge(0, 1));
        let charge = self.cell(0, 0).trusted_charge();
        (charge / CHARGE_UNIT > settings.q_max_cutoff as u32)
            & (before <= charge)
            & (after < charge)
    }

    /// Whether a valley separates the candidate in the centre from each higher one nearby.
    pub fn is_peak(self, candidates: NearbyMarks, settings: &ClusterSettings) -> bool {
        let charge = self.charge(0, 0);
        let is_valley = |pads: i32, bins: i32| {
            let depth = charge.saturating_sub(self.charge(pads, bins));
            depth > settings.noise_epsilon as u32 * CHARGE_UNIT
                && depth as f32 / charge as f32 > settings.noise_epsilon_relative as f32 / 255.0
        };
        // A byte for each of seven bins, with a bit for each of five pads. The centre is no rival.
        let mut nearby = 0_u64;
        for line in 0..7 {
            nearby |= (candidates.line(line - 3) >> 2 & 0x1F) << (8 * line);
        }
        nearby &= !(1 << (8 * 3 + 2));
        while nearby != 0 {
            let bit = nearby.trailing_zeros();
            nearby &= nearby - 1;
            let (pads, bins) = ((bit % 8) as i32 - 2, (bit / 8) as i32 - 3);
            if self.charge(pads, bins) > charge {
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
