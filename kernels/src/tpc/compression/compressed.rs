//! The compressed form of a frame: what compression writes and decompression reads.

use std::fmt;

use gpuca::Runtime;

use super::{Format, TIME_MASK};
use crate::npz::{MAX_ENTRIES, NpzReader, NpzWriter};
use crate::tpc::geometry::{ALL_ROWS, ROWS, SECTORS};
use crate::tpc::memory::{Memory, OnDevice};
use crate::tpc::table::{Table, table};
use crate::tpc::validate::{check_below, check_count, check_sum};
use crate::{Error, Result};

const ROW_COUNTS: &str = "row_n_unattached";

table! {
    /// The tracks that have clusters stored with them, and the position of each one's first.
    pub struct StoredTracks, DeviceStoredTracks = "model_" {
        /// How many clusters are stored with the track, the first included.
        n_clusters: u16,
        /// The momentum code.
        q_pt: u8,
        /// The first cluster's sector.
        sector: u8,
        /// The first cluster's row.
        row: u8,
        /// The first cluster's time.
        time: u32,
        /// The first cluster's pad.
        pad: u16,
    }
}

table! {
    /// The payload of the clusters that are stored with a track.
    pub struct Attached, DeviceAttached = "attached_" {
        /// The whole charge.
        q_tot: u16,
        /// The charge of the peak.
        q_max: u16,
        /// The flags.
        flags: u8,
        /// The width along the row.
        sigma_pad: u8,
        /// The width in time.
        sigma_time: u8,
    }
}

table! {
    /// The positions of the attached clusters, except for each track's first.
    pub struct Residuals, DeviceResiduals = "residual_" {
        /// The row less the previous one, modulo 152. Without differences, the row.
        row: u8,
        /// The same for the sector, modulo 36, plus 36 if the leg changed.
        sector_leg: u8,
        /// The pad less the predicted one, modulo 2^16.
        pad: u16,
        /// The time less the predicted one, modulo 2^24.
        time: u32,
    }
}

table! {
    /// The clusters that are stored row by row.
    pub struct Unattached, DeviceUnattached = "unattached_" {
        /// The whole charge.
        q_tot: u16,
        /// The charge of the peak.
        q_max: u16,
        /// The flags.
        flags: u8,
        /// The width along the row.
        sigma_pad: u8,
        /// The width in time.
        sigma_time: u8,
        /// The pad less the previous one in the row, modulo 2^16. Without differences, the pad.
        pad: u16,
        /// The same for the time, modulo 2^24.
        time: u32,
    }
}

/// A compressed frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Compressed {
    /// How it was made.
    pub format: Format,
    /// The stored tracks, in input order.
    pub model: StoredTracks,
    /// Their clusters' payload.
    pub attached: Attached,
    /// Their clusters' positions.
    pub residuals: Residuals,
    /// How many unattached clusters each of the detector's 5472 rows has.
    pub row_n_unattached: Vec<u32>,
    /// Those clusters.
    pub unattached: Unattached,
}

/// [`Compressed`] on a device.
#[derive(Debug)]
pub struct DeviceCompressed(pub(crate) CompressedBuffers);

impl DeviceCompressed {
    /// Copies the frame to the host.
    pub fn download(&self) -> Result<Compressed> {
        let Self(frame) = self;
        Ok(Compressed {
            format: frame.format,
            model: frame.model.download()?,
            attached: frame.attached.download()?,
            residuals: frame.residuals.download()?,
            row_n_unattached: frame.row_n_unattached.to_vec()?,
            unattached: frame.unattached.download()?,
        })
    }
}

/// A valid frame in a runtime's buffers: only compression and [`Self::of`] make one.
pub(crate) struct CompressedBuffers<M: Memory = OnDevice> {
    pub format: Format,
    pub model: DeviceStoredTracks<M>,
    pub attached: DeviceAttached<M>,
    pub residuals: DeviceResiduals<M>,
    pub row_n_unattached: M::Buffer<u32>,
    pub unattached: DeviceUnattached<M>,
}

impl fmt::Debug for CompressedBuffers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (attached, unattached) = (self.attached.len(), self.unattached.len());
        write!(f, "{attached} attached, {unattached} unattached")
    }
}

impl<M: Memory> CompressedBuffers<M> {
    pub fn of(rt: &Runtime, frame: &Compressed) -> Result<Self> {
        frame.check()?;
        Ok(Self {
            format: frame.format,
            model: DeviceStoredTracks::of(rt, &frame.model, ..)?,
            attached: DeviceAttached::of(rt, &frame.attached, ..)?,
            residuals: DeviceResiduals::of(rt, &frame.residuals, ..)?,
            row_n_unattached: M::of_slice(rt, &frame.row_n_unattached)?,
            unattached: DeviceUnattached::of(rt, &frame.unattached, ..)?,
        })
    }
}

impl Compressed {
    /// Checks that the lengths agree with the counts and that every value is in range, and copies
    /// the frame to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceCompressed> {
        CompressedBuffers::of(rt, self).map(DeviceCompressed)
    }

    pub(super) fn read(file: &NpzReader) -> Result<Self> {
        Ok(Self {
            format: Format::read(file)?,
            model: StoredTracks::read(file)?,
            attached: Attached::read(file)?,
            residuals: Residuals::read(file)?,
            row_n_unattached: file.column(ROW_COUNTS)?,
            unattached: Unattached::read(file)?,
        })
    }

    pub(crate) fn write(&self, file: &mut NpzWriter) -> Result<()> {
        self.write_all_but_unattached(file)?;
        self.unattached.write(file)
    }

    pub(crate) fn write_all_but_unattached(&self, file: &mut NpzWriter) -> Result<()> {
        self.format.write(file)?;
        self.model.write(file)?;
        self.attached.write(file)?;
        self.residuals.write(file)?;
        file.column(ROW_COUNTS, &self.row_n_unattached)
    }

    fn check(&self) -> Result<()> {
        self.format.check()?;
        self.model.check_lengths()?;
        self.attached.check_lengths()?;
        self.residuals.check_lengths()?;
        self.unattached.check_lengths()?;
        self.check_counts()?;

        let (model, residuals) = (&self.model, &self.residuals);
        let time_limit = |_| u64::from(TIME_MASK) + 1;
        check_below("model_sector", &model.sector, |_| SECTORS as u64)?;
        check_below("model_row", &model.row, |_| ROWS as u64)?;
        check_below("model_time", &model.time, time_limit)?;
        check_below("residual_row", &residuals.row, |_| ROWS as u64)?;
        check_below("residual_sector_leg", &residuals.sector_leg, |_| {
            2 * SECTORS as u64
        })?;
        if !self.format.differences {
            check_below("unattached_time", &self.unattached.time, time_limit)?;
        }
        Ok(())
    }

    /// Checks the lengths of the five tables against each other, and against the counts in them.
    fn check_counts(&self) -> Result<()> {
        let (lists, rows) = (&self.model.n_clusters, &self.row_n_unattached);
        let (tracks, residuals) = (lists.len(), self.residuals.len());
        let (attached, unattached) = (self.attached.len(), self.unattached.len());
        if let Some(i) = lists.iter().position(|&n| n == 0) {
            return Err(Error::bad_entry("model_n_clusters", i, 0, "at least 1"));
        }
        check_sum("attached_q_tot", attached, "model_n_clusters", lists)?;
        if residuals + tracks != attached {
            return Err(Error::Input(format!(
                "column residual_row has {residuals} entries, expected one for each of the \
                 {attached} attached clusters but the first of each of the {tracks} tracks"
            )));
        }
        if rows.len() != ALL_ROWS {
            return Err(Error::Input(format!(
                "column {ROW_COUNTS} has {} entries, expected {ALL_ROWS}",
                rows.len()
            )));
        }
        check_count("clusters", attached + unattached, MAX_ENTRIES)?;
        check_sum("unattached_q_tot", unattached, ROW_COUNTS, rows)
    }
}
