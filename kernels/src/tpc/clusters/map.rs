//! The charge map of one row in one window, and the peaks in it.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::CHARGE_UNIT;
use super::fragments::WINDOW_BINS;
use crate::tpc::geometry::MAX_PADS;

/// The cells of a bin. The two empty ones after the last pad also lie before the next bin's first.
pub(super) const COLUMNS: usize = MAX_PADS + 2;
/// A patch reaches 3 bins and 2 pads from its centre.
const PATCH_CENTRE: usize = 3 * COLUMNS + 2;
/// With empty cells before and after the window, so that no patch leaves the map.
const CELLS: usize = (WINDOW_BINS * COLUMNS + 2 * PATCH_CENTRE).next_multiple_of(8);

/// Marks are counted and listed in groups of this many words.
const GROUP_WORDS: usize = 4;
pub(super) const MARK_GROUPS: usize = (CELLS + 32).div_ceil(32 * GROUP_WORDS);

const HAS_DIGIT: u16 = 1;
const NOISY: u16 = 2;
const FLAG_BITS: u32 = 2;

/// A pad and a bin of the window, as an index that ascends by bin and then by pad.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Spot {
    pub index: u32,
}

#[gpuca_fn]
impl Spot {
    pub fn new(pad: u32, bin: u32) -> Self {
        Self {
            index: bin * COLUMNS as u32 + pad,
        }
    }

    pub fn pad(self) -> u32 {
        self.index % COLUMNS as u32
    }

    pub fn bin(self) -> u32 {
        self.index / COLUMNS as u32
    }
}

/// A charge in sixteenths of an ADC count, above two flags.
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
            bits: (charge << FLAG_BITS) as u16 | HAS_DIGIT | if noisy { NOISY } else { 0 },
        }
    }

    pub fn charge(self) -> u32 {
        self.bits as u32 >> FLAG_BITS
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

    fn higher_charge(self, other: Self) -> u32 {
        (self.bits as u32).max(other.bits as u32) >> FLAG_BITS
    }
}

/// A set of spots, with a bit for each cell of the map.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
pub(super) struct Marks {
    pub words: [u32; MARK_GROUPS * GROUP_WORDS],
}

#[gpuca_fn]
impl Marks {
    pub fn insert(&mut self, spot: Spot) {
        let bit = spot.index + PATCH_CENTRE as u32;
        self.words[bit as usize / 32].atomic_or(1 << (bit % 32));
    }

    pub fn around(&self, spot: Spot) -> NearbyMarks<'_> {
        NearbyMarks {
            words: &self.words[spot.index as usize / 32..][..2 * PATCH_CENTRE / 32 + 3],
            first_bit: spot.index % 32,
        }
    }

    pub fn count_in(&self, group: usize) -> u32 {
        let mut count = 0;
        for k in 0..GROUP_WORDS {
            count += self.words[group * GROUP_WORDS + k].count_ones();
        }
        count
    }

    /// Hands `visit` each spot of a group, ascending.
    pub fn visit(&self, group: usize, mut visit: impl FnMut(Spot)) {
        for k in 0..GROUP_WORDS {
            let word = group * GROUP_WORDS + k;
            let mut bits = self.words[word];
            while bits != 0 {
                let index = 32 * word as u32 + bits.trailing_zeros() - PATCH_CENTRE as u32;
                visit(Spot { index });
                bits &= bits - 1;
            }
        }
    }
}

/// The marks in the patch around a spot.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct NearbyMarks<'a> {
    words: &'a [u32],
    first_bit: u32,
}

#[gpuca_fn]
impl NearbyMarks<'_> {
    /// Those `bins` from the spot, as five bits from 2 pads below it to 2 above.
    fn line(self, bins: i32) -> u64 {
        let bit = self.first_bit + (3 + bins) as u32 * COLUMNS as u32;
        let word = bit as usize / 32;
        (self.words[word] as u64 | (self.words[word + 1] as u64) << 32) >> (bit % 32) & 0x1F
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
        self.cells[spot.index as usize + PATCH_CENTRE] = cell;
    }

    pub fn around(&self, spot: Spot) -> Patch<'_> {
        Patch {
            cells: &self.cells[spot.index as usize..][..2 * PATCH_CENTRE + 1],
        }
    }
}

/// The cells up to 2 pads and 3 bins from a spot. Its length is a constant, so one bounds check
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
        let charge = self.cell(0, 0).trusted_charge();
        let tops = |before: u32, after: u32| (before <= charge) & (after < charge);
        let sides = |step: i32| self.cell(step, 0).higher_charge(self.cell(0, step));
        let corners = |pads: i32| self.cell(pads, -1).higher_charge(self.cell(pads, 1));
        // The four nearest neighbours rule out most cells.
        tops(sides(-1), sides(1))
            && tops(corners(-1), corners(1))
            && charge / CHARGE_UNIT > settings.q_max_cutoff as u32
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
        gpuca::unroll(0);
        for line in 0..7 {
            nearby |= candidates.line(line - 3) << (8 * line);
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
