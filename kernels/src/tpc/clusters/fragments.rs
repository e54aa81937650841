//! How a frame is cut into fragments, and a fragment into the windows that fit shared memory.

use std::ops::Range;

use gpuca::prelude::*;

/// Clusters depend on cells up to this many bins from their peak, so cuts overlap by twice as much.
const REACH: u32 = 8;
/// The time bins in a window.
pub(super) const WINDOW_BINS: usize = 96;

/// A part of the frame that has its own noisy-pad check and its own tails.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub(super) struct Fragment {
    pub index: u32,
    pub start: u32,
    /// The start plus the fragment length, even where the frame ends sooner.
    pub end: u32,
    /// The bins that lie inside the frame.
    pub length: u32,
    pub is_last: bool,
}

/// A part of a fragment. It makes the clusters whose peaks lie in the bins that it owns.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub(super) struct Window {
    pub fragment: u32,
    pub start: u32,
    pub end: u32,
    pub owned_start: u32,
    pub owned_end: u32,
}

impl Fragment {
    /// The fragments of a frame whose latest digit is at `latest_time`.
    pub fn all(fragment_length: u32, latest_time: u32) -> Vec<Self> {
        let frame_end = fragment_length.max(latest_time) + 1;
        (0..)
            .zip(overlapping(0..frame_end, fragment_length))
            .map(|(index, bins)| Self {
                index,
                start: bins.start,
                end: bins.start + fragment_length,
                length: bins.end - bins.start,
                is_last: bins.end == frame_end,
            })
            .collect()
    }

    pub fn windows(self) -> impl Iterator<Item = Window> {
        overlapping(self.start..self.end, WINDOW_BINS as u32).map(move |Range { start, end }| {
            Window {
                fragment: self.index,
                start,
                end,
                owned_start: if start == 0 { start } else { start + REACH },
                owned_end: if self.is_last && end == self.end {
                    end
                } else {
                    end - REACH
                },
            }
        })
    }
}

#[gpuca_fn]
impl Fragment {
    pub fn owned_bins(&self) -> u32 {
        self.length - REACH * ((self.index != 0) as u32 + !self.is_last as u32)
    }
}

/// Cuts `bins` into overlapping parts of `length`. The first to reach the end is cut short there.
fn overlapping(bins: Range<u32>, length: u32) -> impl Iterator<Item = Range<u32>> {
    (bins.start..bins.end - 2 * REACH)
        .step_by((length - 2 * REACH) as usize)
        .map(move |start| start..bins.end.min(start + length))
}
