//! The tracks that compression takes, and their claims on clusters.

use gpuca::{Buffer, Runtime};

use super::compressed::check_sum;
use crate::npz::NpzReader;
use crate::tpc::rows::RowOrder;
use crate::tpc::table::{check_below, check_lengths, table};
use crate::{Error, Result};

/// The bits of an attachment that hold the number of the owning track.
pub(super) const OWNER_MASK: u32 = (1 << 26) - 1;
/// Set in an attachment if the track is steeply inclined at the cluster.
pub(super) const STEEP: u32 = 1 << 26;
/// Set in an attachment if the cluster lies on the track's primary leg.
pub(super) const PRIMARY_LEG: u32 = 1 << 28;
/// The longest list that a track may have.
pub(super) const MAX_LIST: u32 = u16::MAX as u32;

const ATTACHMENT: &str = "cluster_attachment";

table! {
    /// One entry per track.
    pub struct TrackTable, DeviceTrackTable = "track_" {
        /// Charge over transverse momentum, in c/GeV.
        q_pt: f32,
        /// 1 if the track is a later turn of a spiral, else 0.
        looper: u8,
        /// The length of the track's list, up to 65535.
        n_clusters: u32,
    }
}

table! {
    /// The tracks' lists of clusters, end to end.
    pub struct TrackEntries, DeviceTrackEntries = "track_cluster_" {
        /// The index of the cluster.
        index: u32,
        /// The number of the half turn that it lies on.
        leg: u8,
    }
}

/// Tracks through a table of clusters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracks {
    /// One per cluster: 0 if no track claims it. Otherwise bits 0 to 25 are the number of its
    /// owner, bit 26 says that the track is steep there, and bit 28 that it is on the primary leg.
    pub attachment: Vec<u32>,
    /// The tracks.
    pub table: TrackTable,
    /// Their lists.
    pub entries: TrackEntries,
}

/// [`Tracks`] on a device.
pub struct DeviceTracks {
    /// One per cluster, as in [`Tracks`].
    pub attachment: Buffer<u32>,
    /// The tracks.
    pub table: DeviceTrackTable,
    /// Their lists.
    pub entries: DeviceTrackEntries,
}

impl Tracks {
    /// Reads the six columns, which come together or not at all.
    pub fn read(file: &mut NpzReader) -> Result<Option<Self>> {
        let mut names = [&[ATTACHMENT], TrackTable::COLUMNS, TrackEntries::COLUMNS]
            .concat()
            .into_iter();
        if !names.any(|name| file.has(name)) {
            return Ok(None);
        }
        Ok(Some(Self {
            attachment: file.column(ATTACHMENT)?,
            table: TrackTable::read(file)?,
            entries: TrackEntries::read(file)?,
        }))
    }

    /// Checks lengths and ranges, for a table of `n_clusters` clusters.
    pub fn check(&self, n_clusters: usize) -> Result<()> {
        let Self {
            attachment,
            table,
            entries,
        } = self;
        check_lengths(
            &["cluster_sector", ATTACHMENT],
            &[n_clusters, attachment.len()],
        )?;
        table.check_lengths()?;
        entries.check_lengths()?;
        check_track_count(table.len())?;
        if let Some(i) = table.q_pt.iter().position(|q_pt| q_pt.is_nan()) {
            return Err(Error::bad_entry("track_q_pt", i, "NaN", "a number"));
        }
        check_below("track_looper", &table.looper, |_| 2)?;
        check_below("track_n_clusters", &table.n_clusters, |_| {
            u64::from(MAX_LIST) + 1
        })?;
        check_sum(
            "track_cluster_index",
            entries.len(),
            "track_n_clusters",
            &table.n_clusters,
        )?;
        check_below("track_cluster_index", &entries.index, |_| n_clusters as u64)?;

        let is_orphan = |&word: &u32| word != 0 && (word & OWNER_MASK) as usize >= table.len();
        attachment.iter().position(is_orphan).map_or(Ok(()), |i| {
            let value = format!("{} (track {})", attachment[i], attachment[i] & OWNER_MASK);
            let expected = format!("0 or a track number below {} in bits 0 to 25", table.len());
            Err(Error::bad_entry(ATTACHMENT, i, value, expected))
        })
    }

    /// The same tracks through the clusters in row order. They must have passed [`Self::check`].
    pub(super) fn in_row_order(mut self, order: &RowOrder) -> Self {
        if let Some(places) = order.positions() {
            for index in &mut self.entries.index {
                *index = places[*index as usize];
            }
            self.attachment = order.to_rows(self.attachment);
        }
        self
    }

    /// Copies the tracks to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceTracks> {
        Ok(DeviceTracks {
            attachment: rt.upload(&self.attachment)?,
            table: self.table.upload(rt)?,
            entries: self.entries.upload(rt)?,
        })
    }
}

impl DeviceTracks {
    /// Checks what the host can see. A value out of range is a fault in the kernel that meets it.
    pub(super) fn check_lengths(&self, n_clusters: usize) -> Result<()> {
        check_lengths(
            &["cluster_sector", ATTACHMENT],
            &[n_clusters, self.attachment.len()],
        )?;
        self.table.check_lengths()?;
        self.entries.check_lengths()?;
        check_track_count(self.table.len())
    }
}

fn check_track_count(count: usize) -> Result<()> {
    let limit = OWNER_MASK as usize + 1;
    if count > limit {
        let problem = format!("column track_q_pt has {count} entries, expected at most {limit}");
        return Err(Error::Input(problem));
    }
    Ok(())
}
