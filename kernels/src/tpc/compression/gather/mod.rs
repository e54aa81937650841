//! The gather: closes the gaps between segments of coded clusters, and splits them into columns.
//!
//! Blocks and warps share out the *output*, not the segments. So the work is even however long the
//! segments are, and every word that is stored is aligned.

mod buffered;
mod reader;
mod unbuffered;

use gpuca::prelude::*;

use super::GatherVariant;
use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::offsets::Offsets;
use buffered::{STAGE, Stage, copy_buffered};
use reader::SegmentReader;
use unbuffered::copy_unbuffered;

/// Entries of the output for each block of the multi-block variant.
const MULTI_BLOCK_SHARE: usize = 8192;

/// The widest store of a GPU.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
struct Word128([u64; 2]);

/// Runs of records with gaps between them.
#[derive(Clone, Copy)]
pub struct Segments<'a> {
    pub records: &'a Buffer<Cluster>,
    /// Segment `i` begins at `starts[i] + skip`.
    pub starts: &'a Buffer<u32>,
    pub skip: u32,
    /// Where each segment goes, which also tells its length.
    pub output: &'a Offsets,
}

/// Which columns to make.
#[derive(Clone, Copy)]
pub struct Wanted {
    sector_and_row: bool,
    time_and_pad: bool,
    payload: bool,
}

impl Wanted {
    pub const PAYLOAD: Self = Self {
        sector_and_row: false,
        time_and_pad: false,
        payload: true,
    };
    pub const POSITION: Self = Self {
        sector_and_row: true,
        time_and_pad: true,
        payload: false,
    };
    pub const ALL_BUT_THE_ROW: Self = Self {
        time_and_pad: true,
        ..Self::PAYLOAD
    };
}

/// The fields of the records. A column that was not wanted is empty.
pub struct Columns {
    pub sector: Buffer<u8>,
    pub row: Buffer<u8>,
    pub time: Buffer<u32>,
    pub pad: Buffer<u16>,
    pub sigma_time: Buffer<u8>,
    pub sigma_pad: Buffer<u8>,
    pub q_max: Buffer<u16>,
    pub q_tot: Buffer<u16>,
    pub flags: Buffer<u8>,
}

impl Columns {
    fn uninitialized(rt: &Runtime, len: usize, wanted: Wanted) -> Result<Self> {
        let len = |wanted: bool| if wanted { len } else { 0 };
        Ok(Self {
            sector: rt.uninitialized(len(wanted.sector_and_row))?,
            row: rt.uninitialized(len(wanted.sector_and_row))?,
            time: rt.uninitialized(len(wanted.time_and_pad))?,
            pad: rt.uninitialized(len(wanted.time_and_pad))?,
            sigma_time: rt.uninitialized(len(wanted.payload))?,
            sigma_pad: rt.uninitialized(len(wanted.payload))?,
            q_max: rt.uninitialized(len(wanted.payload))?,
            q_tot: rt.uninitialized(len(wanted.payload))?,
            flags: rt.uninitialized(len(wanted.payload))?,
        })
    }
}

impl Segments<'_> {
    pub fn gather(self, rt: &Runtime, variant: GatherVariant, wanted: Wanted) -> Result<Columns> {
        let total = self.output.total;
        let mut columns = Columns::uninitialized(rt, total, wanted)?;
        let share = match variant {
            GatherVariant::MultiBlock => MULTI_BLOCK_SHARE,
            _ => total.div_ceil(2).max(1).next_multiple_of(STAGE),
        };
        macro_rules! launch {
            ($variant:ident) => {
                Gather::$variant.run_kernel_call_interface(
                    rt,
                    Grid::blocks(total.div_ceil(share)),
                    share,
                    self.records,
                    self.starts,
                    self.skip,
                    &self.output.starts,
                    columns.sector.tiles(share),
                    columns.row.tiles(share),
                    columns.time.tiles(share),
                    columns.pad.tiles(share),
                    columns.sigma_time.tiles(share),
                    columns.sigma_pad.tiles(share),
                    columns.q_max.tiles(share),
                    columns.q_tot.tiles(share),
                    columns.flags.tiles(share),
                )
            };
        }
        match variant {
            GatherVariant::Unbuffered => launch!(UNBUFFERED),
            GatherVariant::Buffered32 => launch!(BUFFERED32),
            GatherVariant::Buffered64 => launch!(BUFFERED64),
            GatherVariant::Buffered128 => launch!(BUFFERED128),
            GatherVariant::MultiBlock => launch!(MULTI_BLOCK),
        }?;
        Ok(columns)
    }
}

/// A block's share of each of the [`Columns`].
#[derive(DeviceType)]
struct ColumnTiles<'a> {
    sector: Tiles<'a, u8>,
    row: Tiles<'a, u8>,
    time: Tiles<'a, u32>,
    pad: Tiles<'a, u16>,
    sigma_time: Tiles<'a, u8>,
    sigma_pad: Tiles<'a, u8>,
    q_max: Tiles<'a, u16>,
    q_tot: Tiles<'a, u16>,
    flags: Tiles<'a, u8>,
}

struct Gather;

/// The variants take the same arguments, and differ in their shared memory and their way to copy.
macro_rules! variant {
    ($name:ident, max_threads = $threads:literal, $shared:ty, $copy:path) => {
        #[gpuca_kernel(Gather, $name, max_threads = $threads, any_width)]
        #[allow(clippy::too_many_arguments)]
        fn $name(
            block: &mut Block<$shared>,
            share: usize,
            records: &[Cluster],
            starts: &[u32],
            skip: u32,
            output_offsets: &[u32],
            sector: Tiles<u8>,
            row: Tiles<u8>,
            time: Tiles<u32>,
            pad: Tiles<u16>,
            sigma_time: Tiles<u8>,
            sigma_pad: Tiles<u8>,
            q_max: Tiles<u16>,
            q_tot: Tiles<u16>,
            flags: Tiles<u8>,
        ) {
            let reader =
                SegmentReader::for_warp(block, share, records, starts, skip, output_offsets);
            let mut tiles = ColumnTiles {
                sector,
                row,
                time,
                pad,
                sigma_time,
                sigma_pad,
                q_max,
                q_tot,
                flags,
            };
            $copy(block, reader, &mut tiles);
        }
    };
}

variant!(unbuffered, max_threads = 512, (), copy_unbuffered);
variant!(
    buffered32,
    max_threads = 512,
    [Stage; 16],
    copy_buffered::<u32, 16>
);
variant!(
    buffered64,
    max_threads = 512,
    [Stage; 16],
    copy_buffered::<u64, 16>
);
variant!(
    buffered128,
    max_threads = 512,
    [Stage; 16],
    copy_buffered::<Word128, 16>
);
variant!(
    multi_block,
    max_threads = 256,
    [Stage; 8],
    copy_buffered::<Word128, 8>
);
