//! Copying through shared memory, where a warp collects clusters until they fill whole words.

use gpuca::memory::{view, view_mut};
use gpuca::prelude::*;

use super::ColumnTiles;
use super::reader::{GROUP, SegmentReader};
use crate::tpc::columns::Cluster;

/// How many clusters a warp collects before it stores them.
pub const STAGE: usize = 256;

/// One warp's buffer. Each column is aligned for the widest word.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
pub struct Stage {
    sector: [u8; STAGE],
    row: [u8; STAGE],
    time: [u32; STAGE],
    pad: [u16; STAGE],
    sigma_time: [u8; STAGE],
    sigma_pad: [u8; STAGE],
    q_max: [u16; STAGE],
    q_tot: [u16; STAGE],
    flags: [u8; STAGE],
}

#[gpuca_fn]
impl Stage {
    fn put(&mut self, i: usize, cluster: Cluster) {
        self.sector[i] = cluster.sector;
        self.row[i] = cluster.row;
        self.time[i] = cluster.time;
        self.pad[i] = cluster.pad;
        self.sigma_time[i] = cluster.sigma_time;
        self.sigma_pad[i] = cluster.sigma_pad;
        self.q_max[i] = cluster.q_max;
        self.q_tot[i] = cluster.q_tot;
        self.flags[i] = cluster.flags;
    }
}

/// Copies a warp's run with stores of the type `Word`.
#[gpuca_fn]
pub fn copy_buffered<Word: Plain, const WARPS: usize>(
    block: &mut Block<[Stage; WARPS]>,
    mut reader: SegmentReader,
    tiles: &mut ColumnTiles,
) {
    let warp = block.warp_index();
    let lanes = Lanes {
        own: block.lane(),
        all: block.warp_size(),
    };
    for start in (reader.start..reader.end).step_by(STAGE) {
        let len = STAGE.min(reader.end - start);
        for first in (lanes.own..len).step_by(GROUP * lanes.all) {
            let clusters = reader.read_group(start + first, lanes.all);
            gpuca::unroll(0);
            for (member, &cluster) in clusters.iter().enumerate() {
                let i = first + member * lanes.all;
                if i < len {
                    block.shared[warp].put(i, cluster);
                }
            }
        }
        block.warp_sync();
        let stage = &block.shared[warp];
        lanes.flush::<Word, u8>(&stage.sector, tiles.sector.of_mut(block), start);
        lanes.flush::<Word, u8>(&stage.row, tiles.row.of_mut(block), start);
        lanes.flush::<Word, u32>(&stage.time, tiles.time.of_mut(block), start);
        lanes.flush::<Word, u16>(&stage.pad, tiles.pad.of_mut(block), start);
        lanes.flush::<Word, u8>(&stage.sigma_time, tiles.sigma_time.of_mut(block), start);
        lanes.flush::<Word, u8>(&stage.sigma_pad, tiles.sigma_pad.of_mut(block), start);
        lanes.flush::<Word, u16>(&stage.q_max, tiles.q_max.of_mut(block), start);
        lanes.flush::<Word, u16>(&stage.q_tot, tiles.q_tot.of_mut(block), start);
        lanes.flush::<Word, u8>(&stage.flags, tiles.flags.of_mut(block), start);
        block.warp_sync();
    }
}

/// A thread's lane, and how many its warp has.
#[derive(Clone, Copy, DeviceType)]
struct Lanes {
    own: usize,
    all: usize,
}

#[gpuca_fn]
impl Lanes {
    /// Copies to `column[start..]` in words. Where the column ends sooner, it gets single entries.
    fn flush<Word: Plain, T: Plain>(self, staged: &[T; STAGE], column: &mut [T], start: usize) {
        if start + STAGE <= column.len() {
            let words = view_mut::<T, Word>(&mut column[start..][..STAGE]);
            self.copy(view::<T, Word>(staged), words);
        } else if start < column.len() {
            self.copy(staged, &mut column[start..]);
        }
    }

    /// Fills `to` from the start of `from`.
    fn copy<T: Plain>(self, from: &[T], to: &mut [T]) {
        let mut i = self.own;
        while i < to.len() {
            to[i] = from[i];
            i += self.all;
        }
    }
}
