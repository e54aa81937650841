//! Compression: rejection, then the tracks, then the rows, and the gather of what they stored.

mod attached;
mod rejection;
mod stored_tracks;
mod truncation;
mod unattached;

use gpuca::prelude::*;

use super::gather::{Columns, Segments, Wanted};
use super::{
    CompressSettings, DeviceAttached, DeviceCompressed, DeviceResiduals, DeviceStoredTracks,
    DeviceTracks, DeviceUnattached, Format, GatherVariant,
};
use crate::Result;
use crate::settings::Settings;
use crate::tpc::columns::RowClusters;
use crate::tpc::offsets::Offsets;
use attached::CodedTracks;
use unattached::CodedRows;

/// Compresses clusters, with the help of `tracks` through them if there are any.
///
/// The tracks' attachments and indices refer to the clusters in row order. Tracks that
/// [`Tracks::check`](super::Tracks::check) would refuse give an error or a fault.
pub fn compress(
    rt: &Runtime,
    clusters: &RowClusters,
    tracks: Option<&DeviceTracks>,
    settings: &CompressSettings,
) -> Result<DeviceCompressed> {
    settings.validate()?;
    if let Some(tracks) = tracks {
        tracks.check_lengths(clusters.len())?;
    }
    let mut fates = rejection::reject(rt, clusters.len(), tracks, settings)?;
    let (model, attached, residuals) = match tracks.filter(|_| settings.track_model) {
        Some(tracks) => {
            let coded = attached::encode(rt, &clusters.records, tracks, &mut fates, settings)?;
            gather_tracks(rt, &coded, &tracks.table.q_pt, settings.gather)?
        }
        None => (
            DeviceStoredTracks::uninitialized(rt, 0)?,
            DeviceAttached::uninitialized(rt, 0)?,
            DeviceResiduals::uninitialized(rt, 0)?,
        ),
    };
    let coded = unattached::encode(rt, clusters, &fates.taken, settings)?;
    Ok(DeviceCompressed {
        format: Format::of(settings),
        model,
        attached,
        residuals,
        unattached: gather_rows(rt, &coded, &clusters.row_offsets, settings.gather)?,
        row_n_unattached: coded.n_stored,
    })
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

    let payload = Wanted {
        sector_and_row: false,
        time_and_pad: false,
        payload: true,
    };
    let Columns {
        q_tot,
        q_max,
        flags,
        sigma_pad,
        sigma_time,
        ..
    } = clusters.gather(rt, variant, payload)?;
    let attached = DeviceAttached {
        q_tot,
        q_max,
        flags,
        sigma_pad,
        sigma_time,
    };

    let positions = Wanted {
        sector_and_row: true,
        time_and_pad: true,
        payload: false,
    };
    let Columns {
        row,
        sector,
        pad,
        time,
        ..
    } = all_but_first.gather(rt, variant, positions)?;
    let residuals = DeviceResiduals {
        row,
        sector_leg: sector,
        pad,
        time,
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
    let wanted = Wanted {
        sector_and_row: false,
        time_and_pad: true,
        payload: true,
    };
    let Columns {
        q_tot,
        q_max,
        flags,
        sigma_pad,
        sigma_time,
        pad,
        time,
        ..
    } = rows.gather(rt, variant, wanted)?;
    Ok(DeviceUnattached {
        q_tot,
        q_max,
        flags,
        sigma_pad,
        sigma_time,
        pad,
        time,
    })
}
