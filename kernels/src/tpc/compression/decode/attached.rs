//! Recovers the clusters that were stored with tracks, and brings them into row order.

use gpuca::algorithms::{Binning, SortKey, histogram, sort};
use gpuca::prelude::*;

use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::compressed::check_total;
use crate::tpc::compression::model::{ModelTables, Position, TrackModel};
use crate::tpc::compression::{
    DeviceAttached, DeviceResiduals, DeviceStoredTracks, Format, TIME_MASK,
};
use crate::tpc::geometry::{ALL_ROWS, ROW_PADS, ROWS, SECTORS};
use crate::tpc::offsets::Offsets;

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
    /// How many each row has.
    pub counts: Vec<u32>,
}

pub fn decode(
    rt: &Runtime,
    format: Format,
    model: &DeviceStoredTracks,
    payload: &DeviceAttached,
    residuals: &DeviceResiduals,
) -> Result<AttachedRows> {
    if payload.is_empty() {
        return Ok(AttachedRows {
            records: rt.uninitialized(0)?,
            counts: vec![0; ALL_ROWS],
        });
    }
    let mut records = decode_positions(rt, format, model, residuals)?;
    AddPayload::run_kernel_call_interface(
        rt,
        Grid::items(records.len()),
        &payload.sigma_time,
        &payload.sigma_pad,
        &payload.q_max,
        &payload.q_tot,
        &payload.flags,
        &mut records,
    )?;
    sort(rt, &mut records, ByRow)?;
    let mut counts = rt.uninitialized(ALL_ROWS)?;
    histogram(rt, &records, &mut counts, ByRow)?;
    Ok(AttachedRows {
        records,
        counts: counts.to_vec()?,
    })
}

/// The attached clusters in the order stored, without their payload.
fn decode_positions(
    rt: &Runtime,
    format: Format,
    model: &DeviceStoredTracks,
    residuals: &DeviceResiduals,
) -> Result<Buffer<Cluster>> {
    let mut lengths = rt.uninitialized(model.len())?;
    WidenCounts::run_kernel_call_interface(
        rt,
        Grid::items(model.len()),
        &model.n_clusters,
        &mut lengths,
    )?;
    let tracks = Offsets::of(rt, &lengths)?;
    check_total(
        "attached_q_tot",
        model.len() + residuals.len(),
        "model_n_clusters",
        tracks.total as u64,
    )?;

    let mut records = rt.uninitialized(tracks.total)?;
    DecompressAttached::run_kernel_call_interface(
        rt,
        Grid::items(model.len()),
        &rt.upload(&[ModelTables::new(format.bz)])?,
        format.differences,
        64 * (format.max_time_bin + 1) - 1,
        &tracks.starts,
        &model.q_pt,
        &model.sector,
        &model.row,
        &model.time,
        &model.pad,
        &residuals.sector_leg,
        &residuals.row,
        &residuals.time,
        &residuals.pad,
        &mut records,
    )?;
    Ok(records)
}

struct WidenCounts;

#[gpuca_kernel(WidenCounts, default_kernel)]
fn widen_counts(counts: &[u16], wide: Items<u32>) {
    for (i, wide) in wide {
        *wide = counts[i] as u32;
    }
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
    code: &[u8],
    first_sector: &[u8],
    first_row: &[u8],
    first_time: &[u32],
    first_pad: &[u16],
    residual_sector_leg: &[u8],
    residual_row: &[u8],
    residual_time: &[u32],
    residual_pad: &[u16],
    clusters: Scatter<Cluster>,
) {
    for track in block.grid_range(0..code.len()) {
        let (mut next, end) = (offsets[track] as usize, offsets[track + 1] as usize);
        let mut position = Position {
            sector: first_sector[track],
            row: first_row[track],
            pad: first_pad[track],
            time: first_time[track],
        };
        let mut model = TrackModel::start(tables, code[track], position);
        clusters.set(next, position.cluster());
        next += 1;
        while next < end {
            // This track's first cluster has no residuals, and neither has that of any before it.
            let i = next - (track + 1);
            let origin = if differences {
                (position.sector, position.row)
            } else {
                (0, 0)
            };
            let sector = (origin.0 as u32 + residual_sector_leg[i] as u32) % SECTORS as u32;
            let row = (origin.1 as u32 + residual_row[i] as u32) % ROWS as u32;
            let new_leg = residual_sector_leg[i] >= SECTORS as u8;
            let Some(predicted) = model.predict(sector as u8, row as u8, new_leg) else {
                break;
            };
            let pad = predicted.pad.wrapping_add(residual_pad[i]);
            let time = predicted.time.wrapping_add(residual_time[i]) & TIME_MASK;
            position = into_detector(
                Position {
                    pad,
                    time,
                    ..predicted
                },
                last_time,
            );
            clusters.set(next, position.cluster());
            next += 1;
            if model.measure(position).is_none() {
                break;
            }
        }
        for lost in next..end {
            clusters.set(lost, LOST.cluster());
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

struct AddPayload;

/// A kernel of its own, because here neighbouring threads read neighbouring entries.
#[gpuca_kernel(AddPayload, default_kernel)]
fn add_payload(
    sigma_time: &[u8],
    sigma_pad: &[u8],
    q_max: &[u16],
    q_tot: &[u16],
    flags: &[u8],
    clusters: Items<Cluster>,
) {
    for (i, cluster) in clusters {
        *cluster = Cluster {
            sigma_time: sigma_time[i],
            sigma_pad: sigma_pad[i],
            q_max: q_max[i],
            q_tot: q_tot[i],
            flags: flags[i],
            ..*cluster
        };
    }
}

/// Orders and counts clusters by their row's number in the detector.
#[derive(Clone, Copy, DeviceType)]
struct ByRow;

#[gpuca_fn]
impl SortKey<Cluster> for ByRow {
    fn bits(&self) -> u32 {
        usize::BITS - ALL_ROWS.leading_zeros()
    }

    fn key(&self, cluster: &Cluster) -> u64 {
        ROWS as u64 * cluster.sector as u64 + cluster.row as u64
    }
}

#[gpuca_fn]
impl Binning<Cluster> for ByRow {
    fn bin(&self, cluster: &Cluster) -> Option<usize> {
        let row = self.key(cluster) as usize;
        if row < ALL_ROWS { Some(row) } else { None }
    }
}
