//! Deconvolution: each peak lays claim to the cells around it, which share their charge out.

use gpuca::prelude::*;

use super::fragments::WINDOW_BINS;
use super::map::{COLUMNS, Patch, Spot};

/// A word holds the claims of four cells. All bins start on a word, so one shift serves them all.
const LINE_WORDS: usize = COLUMNS / 4;
const _: () = assert!(COLUMNS.is_multiple_of(4));
/// The words that a square of 5 × 5 cells can touch, from the first to the last.
const SQUARE_WORDS: usize = 4 * LINE_WORDS + 2;
const WORDS: usize = (WINDOW_BINS * LINE_WORDS + SQUARE_WORDS).next_multiple_of(4);

/// No two peaks touch, so a cell has at most 4 claims from nearby and 8 from further out.
const NEAR: u8 = 16;
const FAR: u8 = 1;

/// For `n` up to 8, a charge of 14 bits times the `n`th entry and shifted is the charge over `n`.
const RECIPROCAL_BITS: u32 = 17;
const RECIPROCALS: [u32; NEAR as usize] = {
    let (mut table, mut n) = ([1_u32 << RECIPROCAL_BITS; NEAR as usize], 1);
    while n < table.len() {
        table[n] = table[n].div_ceil(n as u32);
        n += 1;
    }
    table
};

/// The peaks that lay claim to one cell.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Claims {
    bits: u8,
}

#[gpuca_fn]
impl Claims {
    /// The peaks in the cell and among its inner neighbours.
    pub fn near(self) -> u8 {
        self.bits / NEAR
    }

    /// The peaks among its outer neighbours that have a live cell in between.
    pub fn far(self) -> u8 {
        self.bits % NEAR
    }
}

/// One share of a charge that so many peaks have a claim to.
#[gpuca_fn]
pub(super) fn share_of(charge: u32, peaks: u8) -> u32 {
    (charge * RECIPROCALS[peaks as usize]) >> RECIPROCAL_BITS
}

/// The [`Claims`] of each cell of a window, with a margin of 2 pads and bins.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
pub(super) struct ClaimMap {
    pub words: [u32; WORDS],
}

#[gpuca_fn]
impl ClaimMap {
    /// Adds the claims of the peak at `spot`. A cell is live above `inner_threshold`.
    pub fn add(&mut self, spot: Spot, patch: Patch, inner_threshold: u32) {
        let claim = |pads: i32, bins: i32| {
            if pads.abs() < 2 && bins.abs() < 2 {
                NEAR
            } else {
                let between = patch.cell(pads.signum(), bins.signum());
                FAR * (between.trusted_charge() > inner_threshold) as u8
            }
        };
        let line = |bins: i32| {
            let mut claims = 0_u64;
            gpuca::unroll(0);
            for column in 0..5 {
                claims |= (claim(column - 2, bins) as u64) << (8 * column);
            }
            claims
        };
        let lines = [line(-2), line(-1), line(0), line(1), line(2)];
        let words = &mut self.words[spot.index as usize / 4..][..SQUARE_WORDS];
        gpuca::unroll(0);
        for line in 0..5 {
            let claims = lines[line] << (spot.index % 4 * 8);
            words[line * LINE_WORDS].atomic_add(claims as u32);
            words[line * LINE_WORDS + 1].atomic_add((claims >> 32) as u32);
        }
    }

    /// Zeroes all words to which the peak at `spot` has added. Other peaks may share them.
    pub fn remove(&mut self, spot: Spot) {
        let words = &mut self.words[spot.index as usize / 4..][..SQUARE_WORDS];
        for line in 0..5 {
            words[line * LINE_WORDS].atomic_store(0);
            words[line * LINE_WORDS + 1].atomic_store(0);
        }
    }

    pub fn around(&self, spot: Spot) -> NearbyClaims {
        let words = &self.words[spot.index as usize / 4..][..SQUARE_WORDS];
        let mut lines = [0; 5];
        gpuca::unroll(0);
        for line in 0..5 {
            let (low, high) = (words[line * LINE_WORDS], words[line * LINE_WORDS + 1]);
            lines[line] = (low as u64 | (high as u64) << 32) >> (spot.index % 4 * 8);
        }
        NearbyClaims { lines }
    }
}

/// The claims of the 5 × 5 square around a spot.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct NearbyClaims {
    lines: [u64; 5],
}

#[gpuca_fn]
impl NearbyClaims {
    pub fn at(&self, pads: i32, bins: i32) -> Claims {
        Claims {
            bits: (self.lines[(bins + 2) as usize] >> (8 * (pads + 2))) as u8,
        }
    }
}
