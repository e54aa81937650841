//! The compressed form of a frame: what compression writes and decompression reads.

use gpuca::{ReadBuffer, Runtime};

use super::TIME_MASK;
use super::settings::CompressSettings;
use crate::npz::{MAX_ENTRIES, NpzReader, NpzWriter};
use crate::tpc::geometry::{ALL_ROWS, MAX_TIME_BIN, ROWS, SECTORS};
use crate::tpc::memory::{Memory, OnDevice, Pinned};
use crate::tpc::table::{check_below, table};
use crate::{Error, Result};

const ROW_COUNTS: &str = "row_n_unattached";

/// The settings of compression that are recorded with its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    /// Whether charges and widths were rounded.
    pub truncate: bool,
    /// Whether positions are differences.
    pub differences: bool,
    /// Whether tracks were used for prediction.
    pub track_model: bool,
    /// The magnetic field, in kG.
    pub bz: f32,
    /// The last time bin of the frame.
    pub max_time_bin: u32,
}

impl Format {
    pub(super) fn of(settings: &CompressSettings) -> Self {
        let &CompressSettings {
            truncate,
            differences,
            track_model,
            bz,
            max_time_bin,
            ..
        } = settings;
        Self {
            truncate,
            differences,
            track_model,
            bz,
            max_time_bin,
        }
    }

    fn read(file: &mut NpzReader) -> Result<Self> {
        let modes: u8 = file.scalar("format_modes")?;
        check_below("format_modes", &[modes], |_| 8)?;
        Ok(Self {
            truncate: modes & 1 != 0,
            differences: modes & 2 != 0,
            track_model: modes & 4 != 0,
            bz: file.scalar("format_bz")?,
            max_time_bin: file.scalar("format_max_time_bin")?,
        })
    }

    fn write(self, file: &mut NpzWriter) -> Result<()> {
        let modes = u8::from(self.truncate)
            + 2 * u8::from(self.differences)
            + 4 * u8::from(self.track_model);
        file.column("format_modes", &[modes])?;
        file.column("format_bz", &[self.bz])?;
        file.column("format_max_time_bin", &[self.max_time_bin as i32])
    }

    fn check(self) -> Result<()> {
        if !self.bz.is_finite() {
            return Err(Error::bad_entry("format_bz", 0, self.bz, "a finite number"));
        }
        if !(1..=MAX_TIME_BIN).contains(&self.max_time_bin) {
            let expected = format!("a value from 1 to {MAX_TIME_BIN}");
            return Err(Error::bad_entry(
                "format_max_time_bin",
                0,
                self.max_time_bin,
                expected,
            ));
        }
        Ok(())
    }
}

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

/// A [`Compressed`] frame on a device, or in pinned host memory.
pub struct DeviceCompressed<M: Memory = OnDevice> {
    /// How it was made.
    pub format: Format,
    /// The stored tracks, in input order.
    pub model: DeviceStoredTracks<M>,
    /// Their clusters' payload.
    pub attached: DeviceAttached<M>,
    /// Their clusters' positions.
    pub residuals: DeviceResiduals<M>,
    /// How many unattached clusters each of the detector's 5472 rows has.
    pub row_n_unattached: M::Buffer<u32>,
    /// Those clusters.
    pub unattached: DeviceUnattached<M>,
}

impl Compressed {
    /// Reads all 26 columns, and checks them.
    pub fn read(file: &mut NpzReader) -> Result<Self> {
        let frame = Self {
            format: Format::read(file).map_err(|error| error.in_file(file.path()))?,
            model: StoredTracks::read(file)?,
            attached: Attached::read(file)?,
            residuals: Residuals::read(file)?,
            row_n_unattached: file.column(ROW_COUNTS)?,
            unattached: Unattached::read(file)?,
        };
        frame.check().map_err(|error| error.in_file(file.path()))?;
        Ok(frame)
    }

    /// Adds all columns to a file.
    pub fn write(&self, file: &mut NpzWriter) -> Result<()> {
        self.format.write(file)?;
        self.model.write(file)?;
        self.attached.write(file)?;
        self.residuals.write(file)?;
        file.column(ROW_COUNTS, &self.row_n_unattached)?;
        self.unattached.write(file)
    }

    /// Checks that the lengths agree with the counts, and that every value is in range.
    pub fn check(&self) -> Result<()> {
        let Self {
            format,
            model,
            attached,
            residuals,
            row_n_unattached,
            unattached,
        } = self;
        format.check()?;
        model.check_lengths()?;
        attached.check_lengths()?;
        residuals.check_lengths()?;
        unattached.check_lengths()?;
        if let Some(i) = model.n_clusters.iter().position(|&n| n == 0) {
            return Err(Error::bad_entry("model_n_clusters", i, 0, "at least 1"));
        }
        check_sum(
            "attached_q_tot",
            attached.len(),
            "model_n_clusters",
            &model.n_clusters,
        )?;
        check_sizes(
            model.len(),
            attached.len(),
            residuals.len(),
            row_n_unattached.len(),
            unattached.len(),
        )?;
        check_sum(
            "unattached_q_tot",
            unattached.len(),
            ROW_COUNTS,
            row_n_unattached,
        )?;

        let time_limit = |_| u64::from(TIME_MASK) + 1;
        check_below("model_sector", &model.sector, |_| SECTORS as u64)?;
        check_below("model_row", &model.row, |_| ROWS as u64)?;
        check_below("model_time", &model.time, time_limit)?;
        check_below("residual_row", &residuals.row, |_| ROWS as u64)?;
        check_below("residual_sector_leg", &residuals.sector_leg, |_| {
            2 * SECTORS as u64
        })?;
        if !format.differences {
            check_below("unattached_time", &unattached.time, time_limit)?;
        }
        Ok(())
    }

    /// Copies the frame to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceCompressed> {
        Ok(DeviceCompressed {
            format: self.format,
            model: self.model.upload(rt)?,
            attached: self.attached.upload(rt)?,
            residuals: self.residuals.upload(rt)?,
            row_n_unattached: rt.upload(&self.row_n_unattached)?,
            unattached: self.unattached.upload(rt)?,
        })
    }

    /// Copies the frame to pinned host memory.
    pub fn pin(&self, rt: &Runtime) -> Result<DeviceCompressed<Pinned>> {
        Ok(DeviceCompressed {
            format: self.format,
            model: self.model.pin(rt)?,
            attached: self.attached.pin(rt)?,
            residuals: self.residuals.pin(rt)?,
            row_n_unattached: rt.pinned(&self.row_n_unattached)?,
            unattached: self.unattached.pin(rt)?,
        })
    }
}

impl<M: Memory> DeviceCompressed<M> {
    /// Queues a copy of the frame to the memory `N`.
    pub fn copy_to<N: Memory>(&self, rt: &Runtime) -> Result<DeviceCompressed<N>> {
        Ok(DeviceCompressed {
            format: self.format,
            model: self.model.copy_to(rt, ..)?,
            attached: self.attached.copy_to(rt, ..)?,
            residuals: self.residuals.copy_to(rt, ..)?,
            row_n_unattached: N::copy_of(rt, self.row_n_unattached.as_part())?,
            unattached: self.unattached.copy_to(rt, ..)?,
        })
    }

    /// Copies the frame to the host.
    pub fn download(&self) -> Result<Compressed> {
        Ok(Compressed {
            format: self.format,
            model: self.model.download()?,
            attached: self.attached.download()?,
            residuals: self.residuals.download()?,
            row_n_unattached: self.row_n_unattached.as_part().to_vec()?,
            unattached: self.unattached.download()?,
        })
    }

    /// Checks what the host can see. A value out of range is a fault in the kernel that meets it.
    pub(super) fn check_lengths(&self) -> Result<()> {
        let Self {
            format,
            model,
            attached,
            residuals,
            row_n_unattached,
            unattached,
        } = self;
        format.check()?;
        model.check_lengths()?;
        attached.check_lengths()?;
        residuals.check_lengths()?;
        unattached.check_lengths()?;
        check_sizes(
            model.len(),
            attached.len(),
            residuals.len(),
            row_n_unattached.as_part().len(),
            unattached.len(),
        )
    }
}

/// Checks the lengths of the five tables against each other.
fn check_sizes(
    tracks: usize,
    attached: usize,
    residuals: usize,
    rows: usize,
    unattached: usize,
) -> Result<()> {
    let problem = if residuals + tracks != attached {
        format!(
            "column residual_row has {residuals} entries, expected one for each of the {attached} \
             attached clusters but the first of each of the {tracks} tracks"
        )
    } else if rows != ALL_ROWS {
        format!("column {ROW_COUNTS} has {rows} entries, expected {ALL_ROWS}")
    } else if attached + unattached > MAX_ENTRIES {
        format!(
            "there are {} clusters, expected at most {MAX_ENTRIES}",
            attached + unattached
        )
    } else {
        return Ok(());
    };
    Err(Error::Input(problem))
}

/// Checks that `column` is as long as the `counts` of the column `counted_by` add up to.
pub(super) fn check_sum<T: Copy + Into<u64>>(
    column: &str,
    length: usize,
    counted_by: &str,
    counts: &[T],
) -> Result<()> {
    check_total(
        column,
        length,
        counted_by,
        counts.iter().map(|&count| count.into()).sum(),
    )
}

/// The same for counts that have been added up.
pub(super) fn check_total(column: &str, length: usize, counted_by: &str, sum: u64) -> Result<()> {
    if sum == length as u64 {
        return Ok(());
    }
    Err(Error::Input(format!(
        "column {column} has {length} entries, expected {sum}, the sum of {counted_by}"
    )))
}
