//! Compression: rejection, then the tracks, then the rows, and the gather of what they stored.

mod attached;
mod rejection;
mod stored_tracks;
mod truncation;
mod unattached;

use gpuca::prelude::*;

use super::gather::{Segments, Wanted};
use super::tracks::check_attachments;
use super::{
    CompressSettings, CompressedBuffers, DeviceAttached, DeviceCompressed, DeviceResiduals,
    DeviceStoredTracks, DeviceTracks, DeviceUnattached, Format, GatherVariant,
};
use crate::Result;
use crate::settings::Settings;
use crate::tpc::bounds::check_inside;
use crate::tpc::columns::DeviceClusters;
use crate::tpc::offsets::Offsets;
use attached::CodedTracks;
use unattached::CodedRows;

/// Compresses clusters, with the help of `tracks` through them if there are any.
///
/// A cluster after `max_time_bin` or beyond its row is an error, since it could not be recovered.
pub fn compress(
    rt: &Runtime,
    clusters: &DeviceClusters,
    tracks: Option<&DeviceTracks>,
    settings: &CompressSettings,
) -> Result<DeviceCompressed> {
    settings.validate()?;
    check_inside(rt, clusters, settings.max_time_bin)?;
    let (records, row_offsets) = (clusters.records.on(rt)?, clusters.row_offsets.on(rt)?);
    if let Some(tracks) = tracks {
        check_attachments(records.len(), tracks.attachment.len())?;
    }
    let mut fates = rejection::reject(rt, records.len(), tracks, settings)?;
    let (model, attached, residuals) = match tracks.filter(|_| settings.track_model) {
        Some(tracks) => {
            let coded = attached::encode(rt, &records, tracks, &mut fates, settings)?;
            gather_tracks(rt, &coded, &tracks.table.q_pt, settings.gather)?
        }
        None => (
            DeviceStoredTracks::uninitialized(rt, 0)?,
            DeviceAttached::uninitialized(rt, 0)?,
            DeviceResiduals::uninitialized(rt, 0)?,
        ),
    };
    let coded = unattached::encode(rt, &records, &row_offsets, &fates.taken, settings)?;
    Ok(DeviceCompressed(CompressedBuffers {
        format: Format::of(settings),
        model,
        attached,
        residuals,
        unattached: gather_rows(rt, &coded, &row_offsets, settings.gather)?,
        row_n_unattached: coded.n_stored,
    }))
}

fn gather_tracks(
    rt: &Runtime,
    coded: &CodedTracks,
    q_pt: &Buffer<f32>,
    variant: GatherVariant,
) -> Result<(DeviceStoredTracks, DeviceAttached, DeviceResiduals)> {
    let clusters = Segments {
        records: &coded.records,
        starts: &coded.list_offsets,
        skip: 0,
        output: &Offsets::of(rt, &coded.n_stored)?,
    };
    let all_but_first = Segments {
        skip: 1,
        output: &Offsets::of(rt, &coded.n_residuals)?,
        ..clusters
    };

    let columns = clusters.gather(rt, variant, Wanted::PAYLOAD)?;
    let attached = DeviceAttached {
        q_tot: columns.q_tot,
        q_max: columns.q_max,
        flags: columns.flags,
        sigma_pad: columns.sigma_pad,
        sigma_time: columns.sigma_time,
    };
    let columns = all_but_first.gather(rt, variant, Wanted::POSITION)?;
    let residuals = DeviceResiduals {
        row: columns.row,
        sector_leg: columns.sector,
        pad: columns.pad,
        time: columns.time,
    };
    let model = stored_tracks::list(rt, coded, q_pt, clusters.output, all_but_first.output)?;
    Ok((model, attached, residuals))
}

fn gather_rows(
    rt: &Runtime,
    coded: &CodedRows,
    row_offsets: &Buffer<u32>,
    variant: GatherVariant,
) -> Result<DeviceUnattached> {
    let rows = Segments {
        records: &coded.records,
        starts: row_offsets,
        skip: 0,
        output: &Offsets::of(rt, &coded.n_stored)?,
    };
    let columns = rows.gather(rt, variant, Wanted::ALL_BUT_THE_ROW)?;
    Ok(DeviceUnattached {
        q_tot: columns.q_tot,
        q_max: columns.q_max,
        flags: columns.flags,
        sigma_pad: columns.sigma_pad,
        sigma_time: columns.sigma_time,
        pad: columns.pad,
        time: columns.time,
    })
}
