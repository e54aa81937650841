//! Decompression: first the tracks, and then the rows.

mod attached;
mod rows;

use gpuca::PinnedBuffer;
use gpuca::prelude::*;

use super::{CompressedBuffers, DeviceCompressed};
use crate::Result;
use crate::tpc::columns::{Cluster, DeviceClusters};
use crate::tpc::geometry::{ALL_ROWS, ROWS};
use crate::tpc::memory::Pinned;
use rows::RowDecoder;

/// Enough rows to fill a GPU, and few enough that the first download starts early.
const BATCH_ROWS: usize = 3 * ROWS;
/// An upload, kernels and a download can be under way at once, with one more batch in line.
const STREAMS: usize = 4;

/// Recovers the clusters of a compressed frame, ascending by (sector, row) and then as [`Cluster`]s.
pub fn decompress(rt: &Runtime, frame: &DeviceCompressed) -> Result<DeviceClusters> {
    let DeviceCompressed(frame) = frame;
    let attached = attached::decode(
        rt,
        frame.format,
        &frame.model,
        &frame.attached,
        &frame.residuals,
    )?;
    let decoder = RowDecoder::new(frame, attached)?;
    Ok(DeviceClusters {
        row_offsets: rt.upload(&decoder.output_starts)?,
        records: decoder.decode(rt, &(0..ALL_ROWS), &frame.unattached)?,
        inside_until: None,
    })
}

/// As [`decompress`], from pinned host memory to the same, with the copies overlapping the kernels.
pub(super) fn decompress_pinned(
    rt: &Runtime,
    frame: &CompressedBuffers<Pinned>,
) -> Result<PinnedBuffer<Cluster>> {
    let attached = attached::decode(
        rt,
        frame.format,
        &frame.model.copy_to(rt, ..)?,
        &frame.attached.copy_to(rt, ..)?,
        &frame.residuals.copy_to(rt, ..)?,
    )?;
    let decoder = RowDecoder::new(frame, attached)?;
    let mut records = rt.pinned_uninitialized(decoder.output(&(0..ALL_ROWS)).len())?;
    let streams = (0..STREAMS)
        .map(|_| rt.stream())
        .collect::<Result<Vec<_>, _>>()?;
    for (first, stream) in (0..ALL_ROWS)
        .step_by(BATCH_ROWS)
        .zip(streams.iter().cycle())
    {
        let rows = first..ALL_ROWS.min(first + BATCH_ROWS);
        let columns = frame.unattached.copy_to(stream, decoder.input(&rows))?;
        let batch = decoder.decode(stream, &rows, &columns)?;
        stream.copy(&batch, &mut records.part_mut(decoder.output(&rows))?)?;
    }
    Ok(records)
}
