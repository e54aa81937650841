//! Stores clusters with their tracks, as residuals from the track model's predictions.

use gpuca::prelude::*;

use super::rejection::Fates;
use super::truncation::Truncation;
use crate::Result;
use crate::tpc::columns::Cluster;
use crate::tpc::compression::model::{ModelTables, Position, TrackModel, momentum_code};
use crate::tpc::compression::tracks::DeviceTrackEntries;
use crate::tpc::compression::{CompressSettings, DeviceTracks, TIME_MASK};
use crate::tpc::geometry::{ROWS, SECTORS};
use crate::tpc::offsets::starts_on_device;

/// What the tracks have stored. No track knows how much the others will, so there are gaps.
pub struct CodedTracks {
    /// Each track's clusters, from the offset of its list: the first as it is, then residuals.
    pub records: Buffer<Cluster>,
    pub list_offsets: Buffer<u32>,
    /// By track, how many clusters it stored.
    pub n_stored: Buffer<u32>,
    /// By track, how many of those have residuals: all but the first.
    pub n_residuals: Buffer<u32>,
}

/// Marks the clusters that it stores as taken.
pub fn encode(
    rt: &Runtime,
    clusters: &Buffer<Cluster>,
    tracks: &DeviceTracks,
    fates: &mut Fates,
    settings: &CompressSettings,
) -> Result<CodedTracks> {
    let n_tracks = tracks.table.len();
    let mut coded = CodedTracks {
        records: rt.uninitialized(tracks.entries.len())?,
        list_offsets: starts_on_device(rt, &tracks.table.n_clusters)?,
        n_stored: rt.uninitialized(n_tracks)?,
        n_residuals: rt.uninitialized(n_tracks)?,
    };
    let n_entries = tracks.entries.len();
    let (mut listed, mut owners) = (rt.uninitialized(n_entries)?, rt.uninitialized(n_entries)?);
    CompressAttached::FETCH.run_kernel_call_interface(
        rt,
        Grid::items(n_entries),
        &tracks.entries.index,
        clusters,
        &fates.owners,
        &mut listed,
        &mut owners,
    )?;
    CompressAttached::run_kernel_call_interface(
        rt,
        Grid::items(n_tracks),
        &rt.upload(&[ModelTables::new(settings.bz)])?,
        settings.differences,
        Truncation::of(settings),
        &tracks.table.q_pt,
        &tracks.entries,
        &listed,
        &owners,
        &mut fates.taken,
        &mut coded,
    )?;
    Ok(coded)
}

/// The tracks' lists, end to end.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DeviceTrackEntries)]
struct Entries<'a> {
    index: &'a [u32],
    leg: &'a [u8],
}

#[derive(DeviceType)]
#[gpuca(from = &mut CodedTracks)]
struct Output<'a> {
    records: Scatter<'a, Cluster>,
    list_offsets: &'a [u32],
    n_stored: Items<'a, u32>,
    n_residuals: Items<'a, u32>,
}

struct CompressAttached;

/// Looks up the cluster of each list entry, and its owner. Here those scattered reads are under way
/// together, while the track model would wait for each.
#[gpuca_kernel(CompressAttached, fetch)]
fn fetch_listed(
    indices: &[u32],
    clusters: &[Cluster],
    owners: &[u32],
    listed: Items<Cluster>,
    listed_owners: Items<u32>,
) {
    for ((entry, cluster), (_, owner)) in listed.zip(listed_owners) {
        *cluster = clusters[indices[entry] as usize];
        *owner = owners[indices[entry] as usize];
    }
}

/// One thread per track. Tracks differ in length, so small blocks make room for others sooner.
#[gpuca_kernel(CompressAttached, default_kernel, max_threads = 64)]
#[allow(clippy::too_many_arguments)]
fn compress_attached(
    tables: &ModelTables,
    differences: bool,
    truncation: Truncation,
    q_pt: &[f32],
    entries: Entries<'_>,
    listed: &[Cluster],
    owners: &[u32],
    taken: Scatter<u8>,
    coded: Output<'_>,
) {
    let (list_offsets, records, legs) = (coded.list_offsets, coded.records, entries.leg);
    for ((track, n_stored), (_, n_residuals)) in coded.n_stored.zip(coded.n_residuals) {
        let list = list_offsets[track] as usize..list_offsets[track + 1] as usize;
        let start = list.start;
        let mut candidates = list.rev().filter(|&entry| owners[entry] == track as u32);
        let store = |place: u32, entry: usize, record: Cluster| {
            records.set(start + place as usize, truncation.apply(record));
            taken.set(entries.index[entry] as usize, 1);
        };

        let mut stored = 0;
        if let Some(entry) = candidates.next() {
            let first = listed[entry];
            store(stored, entry, first);
            stored += 1;
            let (mut previous, mut leg) = (Position::of(first), legs[entry]);
            let mut model = TrackModel::start(tables, momentum_code(q_pt[track]), previous);
            for entry in candidates {
                let cluster = listed[entry];
                let new_leg = legs[entry] != leg;
                let Some(predicted) = model.predict(cluster.sector, cluster.row, new_leg) else {
                    break;
                };
                let origin = if differences {
                    (previous.sector, previous.row)
                } else {
                    (0, 0)
                };
                store(
                    stored,
                    entry,
                    residuals(cluster, predicted, origin, new_leg),
                );
                stored += 1;
                (previous, leg) = (Position::of(cluster), legs[entry]);
                if model.measure(previous).is_none() {
                    break;
                }
            }
        }
        *n_stored = stored;
        *n_residuals = stored.saturating_sub(1);
    }
}

/// `cluster` with its pad and time counted from `predicted`, and its sector and row from `origin`.
#[gpuca_fn]
fn residuals(cluster: Cluster, predicted: Position, origin: (u8, u8), new_leg: bool) -> Cluster {
    let sectors = (cluster.sector as u32 + SECTORS as u32 - origin.0 as u32) % SECTORS as u32;
    let rows = (cluster.row as u32 + ROWS as u32 - origin.1 as u32) % ROWS as u32;
    Cluster {
        sector: sectors as u8 + if new_leg { SECTORS as u8 } else { 0 },
        row: rows as u8,
        pad: cluster.pad.wrapping_sub(predicted.pad),
        time: cluster.time.wrapping_sub(predicted.time) & TIME_MASK,
        ..cluster
    }
}
