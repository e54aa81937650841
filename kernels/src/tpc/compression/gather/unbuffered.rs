//! Copying straight to the output, with words that each lane assembles in its registers.

use gpuca::memory::view_mut;
use gpuca::prelude::*;

use super::reader::{GROUP, SegmentReader};
use super::{ColumnTiles, Word128};

/// A group's entries in one column, aligned as the type `Bits`, so that they are one store.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Word<T, Bits> {
    alignment: [Bits; 0],
    entries: [T; GROUP],
}

/// Copies a warp's run. A group of clusters makes a word of 32, 64 or 128 bits in each column.
#[gpuca_fn]
pub fn copy_unbuffered(block: &mut Block, mut reader: SegmentReader, tiles: &mut ColumnTiles) {
    for at in (reader.start + GROUP * block.lane()..reader.end).step_by(GROUP * block.warp_size()) {
        let [a, b, c, d] = reader.read_group(at, 1);
        store::<u8, u32>(
            [a.sector, b.sector, c.sector, d.sector],
            tiles.sector.of(block),
            at,
        );
        store::<u8, u32>([a.row, b.row, c.row, d.row], tiles.row.of(block), at);
        store::<u32, Word128>([a.time, b.time, c.time, d.time], tiles.time.of(block), at);
        store::<u16, u64>([a.pad, b.pad, c.pad, d.pad], tiles.pad.of(block), at);
        let sigma_time = [a.sigma_time, b.sigma_time, c.sigma_time, d.sigma_time];
        store::<u8, u32>(sigma_time, tiles.sigma_time.of(block), at);
        let sigma_pad = [a.sigma_pad, b.sigma_pad, c.sigma_pad, d.sigma_pad];
        store::<u8, u32>(sigma_pad, tiles.sigma_pad.of(block), at);
        store::<u16, u64>(
            [a.q_max, b.q_max, c.q_max, d.q_max],
            tiles.q_max.of(block),
            at,
        );
        store::<u16, u64>(
            [a.q_tot, b.q_tot, c.q_tot, d.q_tot],
            tiles.q_tot.of(block),
            at,
        );
        store::<u8, u32>(
            [a.flags, b.flags, c.flags, d.flags],
            tiles.flags.of(block),
            at,
        );
    }
}

/// Stores those of the `entries` that `column[at..]` has room for: in one word, if that is all.
#[gpuca_fn]
fn store<T: Plain, Bits: Plain>(entries: [T; GROUP], column: &mut [T], at: usize) {
    if at + GROUP <= column.len() {
        view_mut::<T, Word<T, Bits>>(&mut column[at..at + GROUP])[0] = Word {
            alignment: [],
            entries,
        };
    } else {
        // Unrolled, so that the entries stay in registers.
        gpuca::unroll(0);
        for (i, &entry) in entries.iter().enumerate() {
            if at + i < column.len() {
                column[at + i] = entry;
            }
        }
    }
}
