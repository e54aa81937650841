//! Recovers the clusters that were stored row by row, and sorts the attached ones in among them.

use std::ops::Range;

use gpuca::algorithms::{Ascending, sort_segments};
use gpuca::prelude::*;

use super::attached::AttachedRows;
use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::{CompressedBuffers, DeviceUnattached, TIME_MASK};
use crate::tpc::geometry::ROWS;
use crate::tpc::memory::Memory;
use crate::tpc::offsets::starts_of;

/// Finishes any range of rows by itself, once the tracks have been decoded.
pub struct RowDecoder {
    differences: bool,
    attached: Buffer<Cluster>,
    attached_starts: Vec<u32>,
    unattached_starts: Vec<u32>,
    /// Where each row starts in the output, and then the number of clusters.
    pub output_starts: Vec<u32>,
}

impl RowDecoder {
    pub fn new<M: Memory>(frame: &CompressedBuffers<M>, attached: AttachedRows) -> Result<Self> {
        let counts = frame.row_n_unattached.as_part().to_vec()?;
        let (attached_starts, unattached_starts) = (attached.starts, starts_of(&counts));
        Ok(Self {
            differences: frame.format.differences,
            attached: attached.records,
            output_starts: attached_starts
                .iter()
                .zip(&unattached_starts)
                .map(|(a, b)| a + b)
                .collect(),
            attached_starts,
            unattached_starts,
        })
    }

    /// Which entries of the unattached columns belong to `rows`.
    pub fn input(&self, rows: &Range<usize>) -> Range<usize> {
        span(&self.unattached_starts, rows)
    }

    /// Which clusters of the output belong to `rows`.
    pub fn output(&self, rows: &Range<usize>) -> Range<usize> {
        span(&self.output_starts, rows)
    }

    /// The clusters of `rows` in canonical order. `columns` has just the [input](Self::input) of those.
    pub fn decode(
        &self,
        rt: &Runtime,
        rows: &Range<usize>,
        columns: &DeviceUnattached,
    ) -> Result<Buffer<Cluster>> {
        let from_zero = |starts: &[u32]| {
            let starts = &starts[rows.start..=rows.end];
            rt.upload(
                &starts
                    .iter()
                    .map(|start| start - starts[0])
                    .collect::<Vec<_>>(),
            )
        };
        let output_starts = from_zero(&self.output_starts)?;
        let mut clusters = rt.uninitialized(self.output(rows).len())?;
        DecompressUnattached::run_kernel_call_interface(
            rt,
            Grid::blocks(rows.len()),
            self.differences,
            rows.start,
            &from_zero(&self.unattached_starts)?,
            columns,
            &from_zero(&self.attached_starts)?,
            &self.attached.part(span(&self.attached_starts, rows))?,
            clusters.tiles_at(&output_starts),
        )?;
        sort_segments(rt, &mut clusters, &output_starts, Ascending)?;
        Ok(clusters)
    }
}

fn span(starts: &[u32], rows: &Range<usize>) -> Range<usize> {
    starts[rows.start] as usize..starts[rows.end] as usize
}

/// The coded clusters of some rows.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DeviceUnattached)]
struct Columns<'a> {
    time: &'a [u32],
    pad: &'a [u16],
    sigma_time: &'a [u8],
    sigma_pad: &'a [u8],
    q_max: &'a [u16],
    q_tot: &'a [u16],
    flags: &'a [u8],
}

struct DecompressUnattached;

/// One block per row, from `first_row` on.
#[gpuca_kernel(DecompressUnattached, default_kernel, max_threads = 128)]
#[allow(clippy::too_many_arguments)]
fn decompress_unattached(
    block: &mut Block,
    differences: bool,
    first_row: usize,
    offsets: &[u32],
    columns: Columns<'_>,
    attached_offsets: &[u32],
    attached: &[Cluster],
    clusters: Tiles<Cluster>,
) {
    let (part, row) = (block.index(), first_row + block.index());
    let (start, end) = (offsets[part] as usize, offsets[part + 1] as usize);
    let add = |a: (u32, u32), b: (u32, u32)| (a.0.wrapping_add(b.0), a.1.wrapping_add(b.1));
    let mut before = (0, 0);
    for i in block.rounds(start..end) {
        let mut position = i.map_or((0, 0), |i| (columns.time[i], columns.pad[i] as u32));
        // Before the scan, so that all loads are under way together.
        let cluster = i.map(|i| Cluster {
            sector: (row / ROWS) as u8,
            row: (row % ROWS) as u8,
            sigma_time: columns.sigma_time[i],
            sigma_pad: columns.sigma_pad[i],
            q_max: columns.q_max[i],
            q_tot: columns.q_tot[i],
            flags: columns.flags[i],
            ..Cluster::default()
        });
        if differences {
            let (up_to, total) = block.inclusive_scan(position, add);
            position = add(before, up_to);
            before = add(before, total);
        }
        if let (Some(i), Some(cluster)) = (i, cluster) {
            clusters.of(block)[i - start] = Cluster {
                time: position.0 & TIME_MASK,
                pad: position.1 as u16,
                ..cluster
            };
        }
    }
    let attached = &attached[attached_offsets[part] as usize..attached_offsets[part + 1] as usize];
    for i in block.range(0..attached.len()) {
        clusters.of(block)[end - start + i] = attached[i];
    }
}
