//! Recovers the clusters that were stored with tracks, and brings them into row order.

use gpuca::prelude::*;

use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::model::{ModelTables, Position, TrackModel};
use crate::tpc::compression::{
    DeviceAttached, DeviceResiduals, DeviceStoredTracks, Format, TIME_MASK,
};
use crate::tpc::geometry::{ALL_ROWS, ROW_PADS, ROWS, SECTORS};
use crate::tpc::offsets::{starts_of, starts_on_device};

/// A recovered pad or time from here on counts as negative, and not as too large.
const NEGATIVE_PADS: u16 = 53567;
const NEGATIVE_TIMES: u32 = 16_232_447;

/// Where the clusters go that follow a failure of the model: after the detector's last row.
const LOST: Position = Position {
    sector: SECTORS as u8,
    row: 0,
    pad: 0,
    time: 0,
};

/// The attached clusters, by row.
pub struct AttachedRows {
    /// Those that were lost come last, in no row.
    pub records: Buffer<Cluster>,
    /// Where each row starts, and then where the last ends. The order within a row is arbitrary.
    pub starts: Vec<u32>,
}

pub fn decode(
    rt: &Runtime,
    format: Format,
    model: &DeviceStoredTracks,
    payload: &DeviceAttached,
    residuals: &DeviceResiduals,
) -> Result<AttachedRows> {
    if payload.len() == 0 {
        return Ok(AttachedRows {
            records: rt.uninitialized(0)?,
            starts: vec![0; ALL_ROWS + 1],
        });
    }
    let positions = decode_positions(rt, format, model, residuals)?;
    let (n, grid) = (positions.len(), Grid::items(positions.len()));
    let (mut counts, mut ranks) = (rt.zeroed(ALL_ROWS + 1)?, rt.uninitialized(n)?);
    GroupByRow::RANK.run_kernel_call_interface(rt, grid, &positions, &mut counts, &mut ranks)?;
    let starts = starts_of(&counts.part(..ALL_ROWS)?.to_vec()?);
    let mut records = rt.uninitialized(n)?;
    GroupByRow::PLACE.run_kernel_call_interface(
        rt,
        grid,
        &positions,
        &ranks,
        &rt.upload(&starts)?,
        payload,
        &mut records,
    )?;
    Ok(AttachedRows { records, starts })
}

/// The positions of the attached clusters, in the order stored.
fn decode_positions(
    rt: &Runtime,
    format: Format,
    model: &DeviceStoredTracks,
    residuals: &DeviceResiduals,
) -> Result<Buffer<Position>> {
    let mut lengths = rt.uninitialized(model.len())?;
    WidenCounts::run_kernel_call_interface(
        rt,
        Grid::items(model.len()),
        &model.n_clusters,
        &mut lengths,
    )?;
    let starts = starts_on_device(rt, &lengths)?;
    let mut positions = rt.uninitialized(model.len() + residuals.len())?;
    DecompressAttached::run_kernel_call_interface(
        rt,
        Grid::items(model.len()),
        &rt.upload(&[ModelTables::new(format.bz)])?,
        format.differences,
        64 * (format.max_time_bin + 1) - 1,
        &starts,
        model,
        residuals,
        &mut positions,
    )?;
    Ok(positions)
}

struct WidenCounts;

#[gpuca_kernel(WidenCounts, default_kernel)]
fn widen_counts(counts: &[u16], wide: Items<u32>) {
    for (i, wide) in wide {
        *wide = counts[i] as u32;
    }
}

/// Each track's momentum code and first position.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DeviceStoredTracks)]
struct Starts<'a> {
    q_pt: &'a [u8],
    sector: &'a [u8],
    row: &'a [u8],
    time: &'a [u32],
    pad: &'a [u16],
}

/// How each further position differs from the prediction.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DeviceResiduals)]
struct Corrections<'a> {
    sector_leg: &'a [u8],
    row: &'a [u8],
    time: &'a [u32],
    pad: &'a [u16],
}

struct DecompressAttached;

/// One thread per track, as in compression.
#[gpuca_kernel(DecompressAttached, default_kernel, max_threads = 64)]
#[allow(clippy::too_many_arguments)]
fn decompress_attached(
    block: &mut Block,
    tables: &ModelTables,
    differences: bool,
    last_time: u32,
    offsets: &[u32],
    tracks: Starts<'_>,
    residuals: Corrections<'_>,
    positions: Scatter<Position>,
) {
    for track in block.grid_range(0..tracks.q_pt.len()) {
        let (mut next, end) = (offsets[track] as usize, offsets[track + 1] as usize);
        let mut position = Position {
            sector: tracks.sector[track],
            row: tracks.row[track],
            pad: tracks.pad[track],
            time: tracks.time[track],
        };
        let mut model = TrackModel::start(tables, tracks.q_pt[track], position);
        positions.set(next, position);
        next += 1;
        while next < end {
            // This track's first cluster has no residuals, and neither has that of any before it.
            let i = next - (track + 1);
            let origin = if differences {
                (position.sector, position.row)
            } else {
                (0, 0)
            };
            let sector = (origin.0 as u32 + residuals.sector_leg[i] as u32) % SECTORS as u32;
            let row = (origin.1 as u32 + residuals.row[i] as u32) % ROWS as u32;
            let new_leg = residuals.sector_leg[i] >= SECTORS as u8;
            let Some(predicted) = model.predict(sector as u8, row as u8, new_leg) else {
                break;
            };
            let pad = predicted.pad.wrapping_add(residuals.pad[i]);
            let time = predicted.time.wrapping_add(residuals.time[i]) & TIME_MASK;
            position = into_detector(
                Position {
                    pad,
                    time,
                    ..predicted
                },
                last_time,
            );
            positions.set(next, position);
            next += 1;
            if model.measure(position).is_none() {
                break;
            }
        }
        for lost in next..end {
            positions.set(lost, LOST);
        }
    }
}

/// Moves a position that damaged residuals have put outside the detector to its edge.
#[gpuca_fn]
fn into_detector(position: Position, last_time: u32) -> Position {
    let last_pad = 64 * ROW_PADS[position.row as usize] as u16 - 1;
    Position {
        pad: if position.pad >= NEGATIVE_PADS {
            0
        } else {
            position.pad.min(last_pad)
        },
        time: if position.time >= NEGATIVE_TIMES {
            0
        } else {
            position.time.min(last_time)
        },
        ..position
    }
}

/// All that a cluster has besides its position.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DeviceAttached)]
struct Payload<'a> {
    sigma_time: &'a [u8],
    sigma_pad: &'a [u8],
    q_max: &'a [u16],
    q_tot: &'a [u16],
    flags: &'a [u8],
}

struct GroupByRow;

#[gpuca_fn]
fn row_of(position: &Position) -> usize {
    ROWS * position.sector as usize + position.row as usize
}

/// Counts each row's clusters, and numbers them within it.
#[gpuca_kernel(GroupByRow, rank)]
fn rank_in_rows(positions: &[Position], counts: Scatter<u32>, ranks: Items<u32>) {
    for (i, rank) in ranks {
        *rank = counts.atomic_add(row_of(&positions[i]), 1);
    }
}

/// Joins positions and payload, and puts each cluster in its row.
#[gpuca_kernel(GroupByRow, place)]
fn place_in_rows(
    block: &mut Block,
    positions: &[Position],
    ranks: &[u32],
    starts: &[u32],
    payload: Payload<'_>,
    clusters: Scatter<Cluster>,
) {
    for i in block.grid_range(0..positions.len()) {
        let position = positions[i];
        let cluster = Cluster {
            sigma_time: payload.sigma_time[i],
            sigma_pad: payload.sigma_pad[i],
            q_max: payload.q_max[i],
            q_tot: payload.q_tot[i],
            flags: payload.flags[i],
            ..position.cluster()
        };
        clusters.set((starts[row_of(&position)] + ranks[i]) as usize, cluster);
    }
}
