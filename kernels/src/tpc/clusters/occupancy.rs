//! Which rows and times hold digits. All later work is laid out over these alone.

use std::ops::Range;

use gpuca::prelude::*;

use super::digits::{DigitBuffers, DigitColumns};
use crate::Result;
use crate::tpc::geometry::{ALL_ROWS, TIME_BINS};

/// Time is counted in slices of this many bins. Fragments, chunks and windows all start on one.
pub(super) const SLICE: u32 = 16;
/// Enough slices for a whole fragment that starts at the last time bin.
const SLICES: usize = ((TIME_BINS + 4096) / SLICE) as usize;

const ROW_WORDS: usize = ALL_ROWS.div_ceil(32);
const WORDS: usize = ROW_WORDS + SLICES.div_ceil(32);
const DIGITS_PER_BLOCK: usize = 1 << 15;

struct Survey;

/// Sets a bit for each row, and then one for each slice.
#[gpuca_kernel(Survey, default_kernel, max_threads = 256)]
fn survey(block: &mut Block<[u32; WORDS]>, digits: DigitColumns<'_>, bits: Scatter<u32>) {
    for word in block.range(0..WORDS) {
        block.shared[word] = 0;
    }
    block.sync();
    let chunk = digits.chunk(block.index(), DIGITS_PER_BLOCK);
    digits.visit(block, chunk, |words, _, digit| {
        set_bit(&mut words[..ROW_WORDS], digit.row as usize);
        set_bit(&mut words[ROW_WORDS..], (digit.time / SLICE) as usize);
    });
    block.sync();
    for word in block.range(0..WORDS) {
        if block.shared[word] != 0 {
            bits.atomic_or(word, block.shared[word]);
        }
    }
}

#[gpuca_fn]
fn set_bit(words: &mut [u32], bit: usize) {
    let (word, mask) = (&mut words[bit / 32], 1 << (bit % 32));
    // Most threads of a warp want the same bit, and their atomics would queue.
    if word.atomic_load() & mask == 0 {
        word.atomic_or(mask);
    }
}

/// The rows and slices of time that hold digits.
pub(super) struct Occupancy {
    /// The occupied rows, ascending. A row's place in this list is its *slot*.
    pub rows: Vec<u16>,
    /// For each row, the number of occupied rows before it.
    pub row_slots: Vec<u16>,
    /// For each slice, the number of occupied slices before it.
    pub slice_ranks: Vec<u16>,
}

impl Occupancy {
    pub fn of(rt: &Runtime, digits: &DigitBuffers) -> Result<Self> {
        let mut bits = rt.zeroed(WORDS)?;
        let grid = Grid::blocks(digits.len().div_ceil(DIGITS_PER_BLOCK));
        Survey::run_kernel_call_interface(rt, grid, digits, &mut bits)?;
        let bits = bits.to_vec()?;
        let row_slots = ranks(&bits[..ROW_WORDS], ALL_ROWS);
        let occupied = |&row: &u16| row_slots[usize::from(row)] < row_slots[usize::from(row) + 1];
        Ok(Self {
            rows: (0..ALL_ROWS as u16).filter(occupied).collect(),
            slice_ranks: ranks(&bits[ROW_WORDS..], SLICES),
            row_slots,
        })
    }

    /// The number of occupied slices.
    pub fn slices(&self) -> usize {
        self.slice_ranks[SLICES].into()
    }

    /// Whether any row has a digit in these times, which are whole slices.
    pub fn any_in(&self, times: Range<u32>) -> bool {
        let rank = |time| self.slice_ranks[(time / SLICE) as usize];
        rank(times.start) < rank(times.end)
    }
}

/// For each of the first `len` bits and for their end, the number of set bits before it.
fn ranks(words: &[u32], len: usize) -> Vec<u16> {
    let mut ranks = vec![0; len + 1];
    for bit in 0..len {
        ranks[bit + 1] = ranks[bit] + (words[bit / 32] >> (bit % 32) & 1) as u16;
    }
    ranks
}
