//! The clusterizer: a block takes one row from digits to clusters, window by window, in shared memory.

use std::ops::Range;

use gpuca::Plain;
use gpuca::memory::{Wide, prefetch, view_mut};
use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::{CHARGE_UNIT, PackedDigit, Slots, visit_packed};
use super::claims::ClaimMap;
use super::fragments::{WINDOW_BINS, Window};
use super::map::{Cell, ChargeMap, MARK_GROUPS, Marks, Spot};
use super::moments::Peak;
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::MAX_PADS;

/// No two candidates touch, so each square of 2 × 2 cells holds at most one.
const MAX_CANDIDATES: usize = MAX_PADS.div_ceil(2) * WINDOW_BINS.div_ceil(2);
const NO_PEAK: u16 = u16::MAX;
/// Taking fewer digits than this out of a window costs less than clearing all of it.
const FEW_DIGITS: usize = 256;
/// The packed digits that one prefetch brings.
const PREFETCHED: usize = 32;
/// A cluster lies within 2 bins of its peak. So if peaks are in time order, no cluster is earlier
/// than one before it by more than this, in 1/64 bin and with room for rounding.
const DISORDER: u32 = 4 * 64 + 4;

/// The shared memory of the clusterizer.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct WindowMemory {
    map: ChargeMap,
    candidates: Marks,
    claims: ClaimMap,
    /// The candidates' spots, ascending. Those that are suppressed become `NO_PEAK`.
    list: [u16; MAX_CANDIDATES],
    noisy_since: [u32; MAX_PADS],
}

#[gpuca_fn]
impl WindowMemory {
    /// The candidate at a place of the list, unless it has been suppressed.
    fn listed(&self, place: usize) -> Option<Spot> {
        let index = self.list[place] as u32;
        (index != NO_PEAK as u32).then_some(Spot { index })
    }
}

#[gpuca_fn]
fn spot_of(digit: PackedDigit, window: &Window) -> Spot {
    Spot::new(digit.pad(), digit.time_since(window.start))
}

/// Zeroes an array of shared memory, 16 bytes at a time.
#[gpuca_fn]
fn clear<T: Plain, const N: usize>(
    block: &mut Block<WindowMemory>,
    array: impl Fn(&mut WindowMemory) -> &mut [T; N],
) {
    let share = block.range(0..size_of::<[T; N]>() / 16);
    let words = view_mut::<T, Wide<u32, 4>>(array(&mut block.shared));
    for word in share {
        words[word] = Wide([0; 4]);
    }
}

#[gpuca_fn]
fn clear_maps(block: &mut Block<WindowMemory>) {
    clear(block, |memory| &mut memory.map.cells);
    clear(block, |memory| &mut memory.claims.words);
}

/// Spreads the digits at `places` over the empty map, and marks the candidates among them.
#[gpuca_fn]
fn mark_candidates(
    block: &mut Block<WindowMemory>,
    window: Window,
    digits: &[u32],
    places: Range<usize>,
    settings: &ClusterSettings,
) {
    clear(block, |memory| &mut memory.candidates.words);
    block.sync();
    visit_packed(block, digits, places.start..places.end, |memory, digit| {
        let noisy = memory.noisy_since[digit.pad() as usize] <= window.fragment;
        let cell = Cell::of_digit(digit.charge_left_in(window.fragment), noisy);
        memory.map.set(spot_of(digit, &window), cell);
    });
    block.sync();
    let digits = &digits[places];
    for i in block.range(0..digits.len()) {
        let spot = spot_of(PackedDigit { bits: digits[i] }, &window);
        if block.shared.map.around(spot).is_candidate(settings) {
            block.shared.candidates.insert(spot);
        }
    }
    block.sync();
}

/// Lists the candidates, and returns their number.
#[gpuca_fn]
fn list_candidates(block: &mut Block<WindowMemory>) -> usize {
    let mut listed = 0;
    for group in block.rounds(0..MARK_GROUPS) {
        let count = group.map_or(0, |group| block.shared.candidates.count_in(group));
        let (before, total) = block.exclusive_sum(count);
        if let Some(group) = group
            && count > 0
        {
            let memory = &mut *block.shared;
            let (list, mut place) = (&mut memory.list, listed + before);
            memory.candidates.visit(group, |spot| {
                list[place as usize] = spot.index as u16;
                place += 1;
            });
        }
        listed += total;
    }
    block.sync();
    listed as usize
}

/// Strikes the noise off the list, and lets each peak lay its claims.
#[gpuca_fn]
fn find_peaks(block: &mut Block<WindowMemory>, listed: usize, settings: &ClusterSettings) {
    for place in block.range(0..listed) {
        let memory = &mut *block.shared;
        let spot = Spot {
            index: memory.list[place] as u32,
        };
        let patch = memory.map.around(spot);
        if patch.is_peak(memory.candidates.around(spot), settings) {
            let inner_threshold = settings.inner_threshold as u32 * CHARGE_UNIT;
            memory.claims.add(spot, patch, inner_threshold);
        } else {
            memory.list[place] = NO_PEAK;
        }
    }
    block.sync();
}

/// Leaves the maps of charges and of claims empty for the next window.
#[gpuca_fn]
fn take_out(block: &mut Block<WindowMemory>, window: Window, digits: &[u32], listed: usize) {
    if digits.len() >= FEW_DIGITS {
        return clear_maps(block);
    }
    for i in block.range(0..digits.len()) {
        let spot = spot_of(PackedDigit { bits: digits[i] }, &window);
        block.shared.map.set(spot, Cell::empty());
    }
    for place in block.range(0..listed) {
        if let Some(spot) = block.shared.listed(place) {
            block.shared.claims.remove(spot);
        }
    }
}

pub(super) struct Clusterizer;

/// Writes a row's clusters in the order of their peaks, and counts even those that find no room.
#[gpuca_kernel(
    Clusterizer,
    default_kernel,
    max_threads = THREADS,
    min_blocks = BLOCKS,
    instances = [(256, 4), (192, 4), (128, 4)]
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
    for pad in block.range(0..MAX_PADS) {
        block.shared.noisy_since[pad] = noisy_since[slot * MAX_PADS + pad];
    }
    clear_maps(block);

    let mut found = 0;
    for &window in windows {
        let places = index.between(window.start, window.end);
        if places.is_empty() {
            continue;
        }
        // The next window's digits follow, and are about as many.
        for line in block.range(0..(places.end - places.start) / PREFETCHED) {
            prefetch(digits, places.end + line * PREFETCHED);
        }
        mark_candidates(block, window, digits, places.start..places.end, &settings);
        let listed = list_candidates(block);
        find_peaks(block, listed, &settings);

        for place in block.rounds(0..listed) {
            let memory = &*block.shared;
            let owned = window.owned_start..window.owned_end;
            let cluster = place
                .and_then(|place| memory.listed(place))
                .filter(|spot| owned.contains(&(window.start + spot.bin())))
                .and_then(|spot| {
                    let peak = Peak::new(&memory.map, &memory.claims, spot, &settings);
                    peak.cluster(row as u32, window.start, &settings)
                });
            let (rank, total) = block.exclusive_sum(cluster.is_some() as u32);
            if let Some(cluster) = cluster
                && let Some(place) = clusters.of(block).get_mut((found + rank) as usize)
            {
                *place = cluster;
            }
            found += total;
        }
        take_out(block, window, &digits[places], listed);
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
        place -= precedes(&this, other) as usize;
    }
    for other in &row[i + 1..] {
        if other.time > this.time + DISORDER {
            break;
        }
        place += precedes(other, &this) as usize;
    }
    place
}

/// `a < b`. Their positions nearly always settle it, in one comparison.
#[gpuca_fn]
fn precedes(a: &Cluster, b: &Cluster) -> bool {
    let position = |cluster: &Cluster| (cluster.time as u64) << 32 | cluster.pad as u64;
    if position(a) == position(b) {
        a < b
    } else {
        position(a) < position(b)
    }
}
