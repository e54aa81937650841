//! Stores the clusters that are left, row by row, as differences from one another.

use gpuca::prelude::*;

use super::truncation::Truncation;
use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::{CompressSettings, SortOrder, TIME_MASK};
use crate::tpc::geometry::ALL_ROWS;

/// The format sorts this many clusters at a time, not the whole row.
const CHUNK: usize = 1024;

/// What the rows have stored. No row knows how much the others will, so there are gaps.
pub struct CodedRows {
    /// Each row's clusters, from the offset of its input.
    pub records: Buffer<Cluster>,
    /// By row, how many clusters it stored.
    pub n_stored: Buffer<u32>,
}

/// Stores the clusters that are not `taken`.
pub fn encode(
    rt: &Runtime,
    clusters: &Buffer<Cluster>,
    row_offsets: &Buffer<u32>,
    taken: &Buffer<u8>,
    settings: &CompressSettings,
) -> Result<CodedRows> {
    let mut coded = CodedRows {
        records: rt.uninitialized(clusters.len())?,
        n_stored: rt.uninitialized(ALL_ROWS)?,
    };
    let coding = Coding {
        differences: settings.differences,
        order: if settings.differences {
            settings.sort_order
        } else {
            SortOrder::None
        },
        truncation: Truncation::of(settings),
    };
    CompressUnattached::run_kernel_call_interface(
        rt,
        Grid::blocks(ALL_ROWS),
        coding,
        row_offsets,
        clusters,
        taken,
        coded.records.tiles_at(row_offsets),
        &mut coded.n_stored,
    )?;
    Ok(coded)
}

#[derive(Clone, Copy, DeviceType)]
struct Coding {
    differences: bool,
    order: SortOrder,
    truncation: Truncation,
}

/// The clusters of a row that wait to be sorted.
#[derive(Clone, Copy, DeviceType)]
struct Chunk {
    /// A cluster's sort key times `CHUNK`, plus its place in `indices`, which settles ties.
    keys: [u64; CHUNK],
    /// Where in the row each cluster is.
    indices: [u32; CHUNK],
}

#[gpuca_fn]
impl Chunk {
    fn put(&mut self, place: usize, index: usize, key: u64) {
        self.keys[place] = key * CHUNK as u64 + place as u64;
        self.indices[place] = index as u32;
    }

    /// Where in the row the cluster with the `rank`th key is.
    fn index(&self, rank: usize) -> usize {
        self.indices[self.keys[rank] as usize % CHUNK] as usize
    }
}

struct CompressUnattached;

/// One block per row.
#[gpuca_kernel(CompressUnattached, default_kernel, max_threads = 128)]
fn compress_unattached(
    block: &mut Block<Chunk>,
    coding: Coding,
    row_offsets: &[u32],
    clusters: &[Cluster],
    taken: &[u8],
    coded: Tiles<Cluster>,
    n_stored: Scatter<u32>,
) {
    let (start, end) = (
        row_offsets[block.index()] as usize,
        row_offsets[block.index() + 1] as usize,
    );
    let (row, taken) = (&clusters[start..end], &taken[start..end]);
    let mut writer = RowWriter {
        coding,
        row,
        stored: 0,
        last: (0, 0),
    };
    let mut waiting = 0;
    for i in block.rounds(0..row.len()) {
        let left = i
            .filter(|&i| taken[i] == 0)
            .map(|i| (i, sort_key(&row[i], coding.order)));
        let (rank, total) = block.exclusive_sum(left.is_some() as u32);
        let place = waiting + rank as usize;
        if let Some((i, key)) = left
            && place < CHUNK
        {
            block.shared.put(place, i, key);
        }
        waiting += total as usize;
        if waiting >= CHUNK {
            writer.store_chunk(block, CHUNK, &coded);
            block.sync();
            // The clusters that found the chunk full begin the next.
            waiting -= CHUNK;
            if let Some((i, key)) = left
                && place >= CHUNK
            {
                block.shared.put(place - CHUNK, i, key);
            }
        }
    }
    if waiting > 0 {
        writer.store_chunk(block, waiting, &coded);
    }
    if block.thread_index() == 0 {
        n_stored.set(block.index(), writer.stored as u32);
    }
}

/// How far the coding of a row has come. The same in all threads.
#[derive(DeviceType)]
struct RowWriter<'a> {
    coding: Coding,
    row: &'a [Cluster],
    stored: usize,
    /// The pad and time of the cluster that was stored last.
    last: (u16, u32),
}

#[gpuca_fn]
impl RowWriter<'_> {
    /// Sorts and codes the first `len` clusters of the shared chunk, and appends them to `coded`.
    fn store_chunk(&mut self, block: &mut Block<Chunk>, len: usize, coded: &Tiles<Cluster>) {
        block.sort(|block| &mut block.shared.keys[..len]);
        for rank in block.range(0..len) {
            let mut cluster = self
                .coding
                .truncation
                .apply(self.row[block.shared.index(rank)]);
            if self.coding.differences {
                let (pad, time) = if rank == 0 {
                    self.last
                } else {
                    self.pad_and_time(block.shared.index(rank - 1))
                };
                cluster.pad = cluster.pad.wrapping_sub(pad);
                cluster.time = cluster.time.wrapping_sub(time) & TIME_MASK;
            }
            coded.of(block)[self.stored + rank] = cluster;
        }
        self.stored += len;
        self.last = self.pad_and_time(block.shared.index(len - 1));
    }

    fn pad_and_time(&self, index: usize) -> (u16, u32) {
        let cluster = &self.row[index];
        (cluster.pad, cluster.time)
    }
}

#[gpuca_fn]
fn sort_key(cluster: &Cluster, order: SortOrder) -> u64 {
    let (pad, time) = (cluster.pad as u64, cluster.time as u64);
    match order {
        SortOrder::Time => time,
        SortOrder::Pad => pad,
        SortOrder::ZTimePad => (time >> 3) << 16 | pad,
        SortOrder::ZPadTime => (pad >> 3) << 24 | time,
        SortOrder::None => 0,
    }
}
