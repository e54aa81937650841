//! The clusterizer: a block takes one row from digits to clusters, window by window, in shared memory.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::{PackedDigit, Slots};
use super::fragments::{WINDOW_BINS, Window};
use super::map::{CELLS, Cell, ChargeMap, LINES, Marks, Spot};
use super::moments::Peak;
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::MAX_PADS;

/// No two candidates touch, so each square of 2 × 2 cells holds at most one.
const MAX_CANDIDATES: usize = MAX_PADS.div_ceil(2) * WINDOW_BINS.div_ceil(2);
/// A cluster lies within 2 bins of its peak. So if peaks are in time order, no cluster is earlier
/// than one before it by more than this, in 1/64 bin and with room for rounding.
const DISORDER: u32 = 4 * 64 + 4;

/// The shared memory of the clusterizer.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct WindowMemory {
    map: ChargeMap,
    candidates: Marks,
    peaks: Marks,
    /// The candidates as (pad, bin), by bin and then by pad.
    list: [[u8; 2]; MAX_CANDIDATES],
}

#[gpuca_fn]
impl WindowMemory {
    fn listed(&self, place: usize) -> Spot {
        let [pad, bin] = self.list[place];
        Spot::new(pad as u32, bin as u32)
    }
}

#[gpuca_fn]
fn spot_of(digit: PackedDigit, window: &Window) -> Spot {
    Spot::new(digit.pad(), digit.time_since(window.start))
}

/// Spreads a window's digits over the empty map and marks the candidates among them.
#[gpuca_fn]
fn mark_candidates(
    block: &mut Block<WindowMemory>,
    window: &Window,
    digits: &[u32],
    noisy_since: &[u32],
    settings: &ClusterSettings,
) {
    for line in block.range(0..LINES) {
        block.shared.candidates.clear_line(line);
        block.shared.peaks.clear_line(line);
    }
    for i in block.range(0..digits.len()) {
        let digit = PackedDigit { bits: digits[i] };
        let noisy = noisy_since[digit.pad() as usize] <= window.fragment;
        let cell = Cell::of_digit(digit.charge_left_in(window.fragment), noisy);
        block.shared.map.set(spot_of(digit, window), cell);
    }
    block.sync();
    for i in block.range(0..digits.len()) {
        let spot = spot_of(PackedDigit { bits: digits[i] }, window);
        if block.shared.map.around(spot).is_candidate(settings) {
            block.shared.candidates.insert(spot);
        }
    }
    block.sync();
}

/// Lists the candidates, marks the peaks among them, and returns the length of the list.
#[gpuca_fn]
fn mark_peaks(block: &mut Block<WindowMemory>, settings: &ClusterSettings) -> usize {
    let mut listed = 0;
    for bin in block.rounds(0..WINDOW_BINS) {
        let count = bin.map_or(0, |bin| block.shared.candidates.count_in(bin));
        let (before, total) = block.exclusive_sum(count);
        if let Some(bin) = bin
            && count > 0
        {
            let memory = &mut *block.shared;
            let (list, mut place) = (&mut memory.list, listed + before as usize);
            memory.candidates.for_pads_in(bin, |pad| {
                list[place] = [pad as u8, bin as u8];
                place += 1;
            });
        }
        listed += total as usize;
    }
    block.sync();
    for place in block.range(0..listed) {
        let memory = &mut *block.shared;
        let spot = memory.listed(place);
        if memory
            .map
            .around(spot)
            .is_peak(memory.candidates.around(spot), settings)
        {
            memory.peaks.insert(spot);
        }
    }
    block.sync();
    listed
}

pub(super) struct Clusterizer;

/// Writes a row's clusters in the order of their peaks, and counts even those that find no room.
#[gpuca_kernel(
    Clusterizer,
    default_kernel,
    max_threads = THREADS,
    min_blocks = BLOCKS,
    instances = [(192, 5), (128, 5), (256, 4), (256, 5)]
)]
#[allow(clippy::too_many_arguments)]
fn find_row_clusters<const THREADS: usize, const BLOCKS: usize>(
    block: &mut Block<WindowMemory>,
    settings: ClusterSettings,
    slots: Slots<'_>,
    windows: &[Window],
    digits: &[u32],
    noisy_since: &[u32],
    clusters: Tiles<Cluster>,
    counts: Scatter<u32>,
) {
    let slot = block.index();
    let (row, index) = slots.get(slot);
    let noisy_since = &noisy_since[slot * MAX_PADS..(slot + 1) * MAX_PADS];
    for cell in block.range(0..CELLS) {
        block.shared.map.cells[cell] = Cell::empty();
    }

    let mut found = 0;
    for window in windows {
        let digits = &digits[index.between(window.start, window.end)];
        if digits.is_empty() {
            continue;
        }
        block.sync();
        mark_candidates(block, window, digits, noisy_since, &settings);
        let listed = mark_peaks(block, &settings);

        for place in block.rounds(0..listed) {
            let memory = &*block.shared;
            let cluster = place.and_then(|place| {
                let spot = memory.listed(place);
                let time = window.start + spot.bin();
                if window.owned_start <= time
                    && time < window.owned_end
                    && memory.peaks.contains(spot)
                {
                    Peak::new(&memory.map, &memory.peaks, spot, &settings).cluster(
                        row as u32,
                        window.start,
                        &settings,
                    )
                } else {
                    None
                }
            });
            let (rank, total) = block.exclusive_sum(cluster.is_some() as u32);
            if let Some(cluster) = cluster
                && let Some(place) = clusters.of(block).get_mut((found + rank) as usize)
            {
                *place = cluster;
            }
            found += total;
        }

        // Taking the digits out again costs less than clearing the whole map.
        for i in block.range(0..digits.len()) {
            block.shared.map.set(
                spot_of(PackedDigit { bits: digits[i] }, window),
                Cell::empty(),
            );
        }
    }
    if block.thread_index() == 0 {
        counts.set(slot, found);
    }
}

/// Closes the gaps between rows. With `reorder`, for rows that are in the order of their peaks,
/// it also sorts them: each cluster has only its few neighbours in time to be compared with.
#[gpuca_kernel(Clusterizer, pack, max_threads = 256)]
fn pack_rows(
    block: &mut Block,
    reorder: bool,
    slot_starts: &[u32],
    loose: &[Cluster],
    mut packed: Tiles<Cluster>,
) {
    let packed = packed.of_mut(block);
    let first = slot_starts[block.index()] as usize;
    let row = &loose[first..first + packed.len()];
    for i in block.range(0..row.len()) {
        packed[if reorder { sorted_place(row, i) } else { i }] = row[i];
    }
}

#[gpuca_fn]
fn sorted_place(row: &[Cluster], i: usize) -> usize {
    let (this, mut place) = (row[i], i);
    for other in row[..i].iter().rev() {
        if other.time + DISORDER < this.time {
            break;
        }
        place -= (*other > this) as usize;
    }
    for other in &row[i + 1..] {
        if other.time > this.time + DISORDER {
            break;
        }
        place += (*other < this) as usize;
    }
    place
}
