//! The tracks that compression takes, and their claims on clusters.

use gpuca::{Buffer, Runtime};
use rayon::prelude::*;

use crate::npz::NpzReader;
use crate::tpc::offsets::starts_of;
use crate::tpc::rows::RowOrder;
use crate::tpc::table::{Table, table};
use crate::tpc::validate::{
    check_below, check_count, check_lengths, check_sum, first_repeat, first_where,
};
use crate::{Error, Result};

/// The bits of an attachment that hold the number of the owning track.
pub(super) const OWNER_MASK: u32 = (1 << 26) - 1;
/// Set in an attachment if the track is steeply inclined at the cluster.
pub(super) const STEEP: u32 = 1 << 26;
/// Set in an attachment if the cluster lies on the track's primary leg.
pub(super) const PRIMARY_LEG: u32 = 1 << 28;
/// The longest list that a track may have.
const MAX_LIST: u32 = u16::MAX as u32;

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

/// Tracks through a table of [`Clusters`](crate::tpc::Clusters).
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
#[derive(Debug)]
pub struct DeviceTracks {
    pub(super) attachment: Buffer<u32>,
    pub(super) table: DeviceTrackTable,
    pub(super) entries: DeviceTrackEntries,
}

impl Tracks {
    /// Checks that the lengths agree with the counts, that every value is in range and that no
    /// track lists a cluster twice, and copies the tracks to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceTracks> {
        self.check(self.attachment.len())?;
        self.upload_checked(rt)
    }

    /// The tracks must have passed [`Self::check`].
    pub(super) fn upload_checked(&self, rt: &Runtime) -> Result<DeviceTracks> {
        Ok(DeviceTracks {
            attachment: rt.upload(&self.attachment)?,
            table: DeviceTrackTable::of(rt, &self.table, ..)?,
            entries: DeviceTrackEntries::of(rt, &self.entries, ..)?,
        })
    }

    /// Reads the six columns, which come together or not at all.
    pub(super) fn read(file: &NpzReader) -> Result<Option<Self>> {
        if !(file.has(ATTACHMENT) || TrackTable::is_in(file) || TrackEntries::is_in(file)) {
            return Ok(None);
        }
        Ok(Some(Self {
            attachment: file.column(ATTACHMENT)?,
            table: TrackTable::read(file)?,
            entries: TrackEntries::read(file)?,
        }))
    }

    /// Checks lengths and ranges, for a table of `n_clusters` clusters.
    pub(super) fn check(&self, n_clusters: usize) -> Result<()> {
        let Self {
            attachment,
            table,
            entries,
        } = self;
        check_attachments(n_clusters, attachment.len())?;
        table.check_lengths()?;
        entries.check_lengths()?;
        check_count("tracks", table.len(), OWNER_MASK as usize + 1)?;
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
        self.check_repeats()?;

        let is_orphan = |word: u32| word != 0 && (word & OWNER_MASK) as usize >= table.len();
        first_where(n_clusters, |i| is_orphan(attachment[i])).map_or(Ok(()), |i| {
            let value = format!("{} (track {})", attachment[i], attachment[i] & OWNER_MASK);
            let expected = format!("0 or a track number below {} in bits 0 to 25", table.len());
            Err(Error::bad_entry(ATTACHMENT, i, value, expected))
        })
    }

    /// A cluster that a track listed twice would be stored twice.
    fn check_repeats(&self) -> Result<()> {
        let starts = starts_of(&self.table.n_clusters);
        let list =
            |track: usize| &self.entries.index[starts[track] as usize..starts[track + 1] as usize];
        let has_repeat = |sorted: &mut Vec<u32>, track| {
            list(track).clone_into(sorted);
            sorted.sort_unstable();
            sorted.windows(2).any(|pair| pair[0] == pair[1])
        };
        let tracks = (0..self.table.len()).into_par_iter();
        let track = tracks
            .map_init(Vec::new, has_repeat)
            .position_first(|repeats| repeats);
        let error = track.and_then(|track| {
            let (list, start) = (list(track), starts[track] as usize);
            let (first, second) = first_repeat(list.len(), |i| list[i].into())?;
            let expected = format!(
                "another cluster, since track {track} already lists this one at \
                 track_cluster_index[{}] and may not list it twice",
                start + first
            );
            Some(Error::bad_entry(
                "track_cluster_index",
                start + second,
                list[second],
                expected,
            ))
        });
        error.map_or(Ok(()), Err)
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
}

/// Checks that each cluster has an attachment.
pub(super) fn check_attachments(clusters: usize, attachments: usize) -> Result<()> {
    check_lengths(&["cluster_sector", ATTACHMENT], &[clusters, attachments])
}
