//! Finds the records that belong in a warp's part of the output.

use gpuca::prelude::*;

use super::buffered::STAGE;
use crate::tpc::columns::Cluster;

/// How many records a lane reads at a time, so that their loads are under way together.
pub const GROUP: usize = 4;

/// One lane's way through the segments. Its places count from the start of the block's share.
#[derive(DeviceType)]
pub struct SegmentReader<'a> {
    /// The warp's first place, a multiple of [`STAGE`].
    pub start: usize,
    /// One past its last. A warp that has nothing to do ends before it starts.
    pub end: usize,
    block_start: usize,
    records: &'a [Cluster],
    starts: &'a [u32],
    skip: u32,
    output_offsets: &'a [u32],
    next_segment: usize,
    /// Where in the output the present segment ends.
    segment_end: u32,
    /// How much further on it lies among the records.
    gap: u32,
}

#[gpuca_fn]
impl<'a> SegmentReader<'a> {
    /// Gives each warp a run of the block's `share` of the output.
    pub fn for_warp<S: Plain>(
        block: &Block<S>,
        share: usize,
        records: &'a [Cluster],
        starts: &'a [u32],
        skip: u32,
        output_offsets: &'a [u32],
    ) -> Self {
        let block_start = block.index() * share;
        let len = share.min(output_offsets[output_offsets.len() - 1] as usize - block_start);
        let run = (len as u32).div_ceil((block.warp_count() * STAGE) as u32) as usize * STAGE;
        let start = block.warp_index() * run;
        Self {
            start,
            end: len.min(start + run),
            block_start,
            records,
            starts,
            skip,
            output_offsets,
            next_segment: segment_at(output_offsets, (block_start + start) as u32),
            segment_end: 0,
            gap: 0,
        }
    }

    /// The records for the places `first`, `first + stride` and so on, which must not lie before
    /// those of the last call. Places past the warp's end repeat its last record.
    pub fn read_group(&mut self, first: usize, stride: usize) -> [Cluster; GROUP] {
        let mut locate = |member: usize| self.locate(first + member * stride);
        let [a, b, c, d] = [locate(0), locate(1), locate(2), locate(3)];
        [
            self.records[a],
            self.records[b],
            self.records[c],
            self.records[d],
        ]
    }

    fn locate(&mut self, place: usize) -> usize {
        let position = (self.block_start + place.min(self.end - 1)) as u32;
        if position >= self.segment_end {
            while position >= self.segment_end {
                self.next_segment += 1;
                self.segment_end = self.output_offsets[self.next_segment];
            }
            let segment = self.next_segment - 1;
            self.gap = self.starts[segment] + self.skip - self.output_offsets[segment];
        }
        (position + self.gap) as usize
    }
}

/// The segment that holds `position`, by bisection.
#[gpuca_fn]
fn segment_at(offsets: &[u32], position: u32) -> usize {
    let (mut low, mut high) = (0, offsets.len() - 1);
    while high - low > 1 {
        let middle = (low + high) / 2;
        if offsets[middle] <= position {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
