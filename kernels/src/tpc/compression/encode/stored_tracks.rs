//! The table of the tracks that stored anything.

use gpuca::prelude::*;

use super::attached::CodedTracks;
use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::DeviceStoredTracks;
use crate::tpc::compression::model::momentum_code;
use crate::tpc::offsets::Offsets;

/// A track that stores anything has one residual fewer than clusters. So the difference of the
/// two tables of offsets numbers those tracks, in input order.
pub fn list(
    rt: &Runtime,
    coded: &CodedTracks,
    q_pt: &Buffer<f32>,
    clusters: &Offsets,
    residuals: &Offsets,
) -> Result<DeviceStoredTracks> {
    let mut model = DeviceStoredTracks::uninitialized(rt, clusters.total - residuals.total)?;
    ListStoredTracks::run_kernel_call_interface(
        rt,
        Grid::items(q_pt.len()),
        q_pt,
        &coded.records,
        &coded.list_offsets,
        &clusters.starts,
        &residuals.starts,
        &mut model,
    )?;
    Ok(model)
}

/// The table, for writing.
#[derive(DeviceType)]
#[gpuca(from = &mut DeviceStoredTracks)]
struct Columns<'a> {
    n_clusters: Scatter<'a, u16>,
    q_pt: Scatter<'a, u8>,
    sector: Scatter<'a, u8>,
    row: Scatter<'a, u8>,
    time: Scatter<'a, u32>,
    pad: Scatter<'a, u16>,
}

struct ListStoredTracks;

#[gpuca_kernel(ListStoredTracks, default_kernel)]
fn list_stored_tracks(
    block: &mut Block,
    q_pt: &[f32],
    coded: &[Cluster],
    list_offsets: &[u32],
    cluster_offsets: &[u32],
    residual_offsets: &[u32],
    model: Columns<'_>,
) {
    for track in block.grid_range(0..q_pt.len()) {
        let stored = cluster_offsets[track + 1] - cluster_offsets[track];
        if stored > 0 {
            let slot = (cluster_offsets[track] - residual_offsets[track]) as usize;
            let first = coded[list_offsets[track] as usize];
            model.n_clusters.set(slot, stored as u16);
            model.q_pt.set(slot, momentum_code(q_pt[track]));
            model.sector.set(slot, first.sector);
            model.row.set(slot, first.row);
            model.time.set(slot, first.time);
            model.pad.set(slot, first.pad);
        }
    }
}
