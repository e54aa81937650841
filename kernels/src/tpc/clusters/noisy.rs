//! Noisy pads: those that have lost their baseline, and fire nearly all the time.
//!
//! A block takes one row through one fragment, a span of bins at a time. All threads mark the bins
//! that hold charge, and then each pad's marks are counted by one thread.

use gpuca::prelude::*;

use super::ClusterSettings;
use super::buckets::{CHARGE_UNIT, Slots, TIME_SPAN, visit_packed};
use super::fragments::Fragment;
use crate::tpc::geometry::{MAX_PADS, ROW_PADS, ROWS};

const SPAN_WORDS: usize = TIME_SPAN as usize / 32;

/// How many bins of a pad have held charge so far.
#[derive(Clone, Copy, DeviceType)]
struct Activity {
    count: u32,
    /// The unbroken run that reaches the end of the last word.
    run: u32,
    longest_run: u32,
}

#[gpuca_fn]
impl Activity {
    /// Takes in 32 bins, of which those with charge are the bits of `filled`.
    fn add(&mut self, filled: u32, after_gap: bool) {
        let first_run = (!filled).trailing_zeros() + if after_gap { 0 } else { self.run };
        self.count += filled.count_ones();
        self.longest_run = self.longest_run.max(first_run);
        if filled.count_ones() > self.longest_run {
            let (mut rest, mut inner_run) = (filled, 0);
            while rest != 0 {
                rest &= rest >> 1;
                inner_run += 1;
            }
            self.longest_run = self.longest_run.max(inner_run);
        }
        self.run = if filled == u32::MAX {
            first_run
        } else {
            (!filled).leading_zeros()
        };
    }

    fn is_noisy(&self, saturated: bool, fragment: &Fragment, settings: &ClusterSettings) -> bool {
        let count_limit = settings.noisy_pad_bins_per_1000 as u32 * fragment.owned_bins() / 1000;
        let run_limit = settings.noisy_pad_consecutive_bins as u32;
        let busy = (0 < count_limit && count_limit <= self.count)
            || (0 < run_limit && run_limit <= self.longest_run);
        busy && (!saturated || settings.noisy_pad_saturation == 0)
    }
}

/// The shared memory of the kernel that finds noisy pads.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct PadMemory {
    /// A bit for each bin of the span that has charge.
    filled: [[u32; MAX_PADS]; SPAN_WORDS],
    /// 1 if the pad has reached `noisy_pad_saturation`.
    saturated: [u32; MAX_PADS],
    activity: [Activity; MAX_PADS],
}

#[gpuca_fn]
impl PadMemory {
    fn reset(&mut self, pad: usize) {
        for word in 0..SPAN_WORDS {
            self.filled[word][pad] = 0;
        }
        self.saturated[pad] = 0;
        self.activity[pad] = Activity {
            count: 0,
            run: 0,
            longest_run: 0,
        };
    }

    /// Moves a pad's marks into its activity.
    fn count(&mut self, pad: usize, after_gap: bool) {
        if (0..SPAN_WORDS).fold(0, |any, word| any | self.filled[word][pad]) == 0 {
            self.activity[pad].run = 0;
            return;
        }
        let mut activity = self.activity[pad];
        for word in 0..SPAN_WORDS {
            let filled = core::mem::replace(&mut self.filled[word][pad], 0);
            activity.add(filled, after_gap && word == 0);
        }
        self.activity[pad] = activity;
    }
}

pub(super) struct FindNoisyPads;

/// Lowers `noisy_since` of each noisy pad to the fragment. Blocks go by slot, and then by fragment.
#[gpuca_kernel(FindNoisyPads, default_kernel, max_threads = 128)]
fn find_noisy_pads(
    block: &mut Block<PadMemory>,
    settings: ClusterSettings,
    slots: Slots<'_>,
    fragments: &[Fragment],
    digits: &[u32],
    noisy_since: Scatter<u32>,
) {
    let (slot, fragment) = (
        block.index() / fragments.len(),
        fragments[block.index() % fragments.len()],
    );
    let (row, index) = slots.get(slot);
    if index.between(fragment.start, fragment.end).is_empty() {
        return;
    }
    let pads = ROW_PADS[row as usize % ROWS] as usize;
    for pad in block.range(0..pads) {
        block.shared.reset(pad);
    }

    let saturation = settings.noisy_pad_saturation as u32 * CHARGE_UNIT;
    let mut after_gap = false;
    for start in (fragment.start..fragment.end).step_by(TIME_SPAN as usize) {
        let span = index.between(start, fragment.end.min(start + TIME_SPAN));
        if span.is_empty() {
            after_gap = true;
            continue;
        }
        block.sync();
        visit_packed(block, digits, span, |memory, digit| {
            let (pad, bin) = (digit.pad() as usize, digit.time_since(start));
            if digit.charge() > 0 {
                memory.filled[bin as usize / 32][pad].atomic_or(1 << (bin % 32));
            }
            if digit.charge() >= saturation {
                memory.saturated[pad].atomic_or(1);
            }
        });
        block.sync();
        for pad in block.range(0..pads) {
            block.shared.count(pad, after_gap);
        }
        after_gap = false;
    }

    for pad in block.range(0..pads) {
        let saturated = block.shared.saturated[pad] != 0;
        if block.shared.activity[pad].is_noisy(saturated, &fragment, &settings) {
            noisy_since.atomic_min(slot * MAX_PADS + pad, fragment.index);
        }
    }
}
