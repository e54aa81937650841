//! The settings that a compressed frame carries with it.

use super::CompressSettings;
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::geometry::MAX_TIME_BIN;
use crate::tpc::validate::check_below;
use crate::{Error, Result};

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
    pub(crate) fn of(settings: &CompressSettings) -> Self {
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

    pub(super) fn read(file: &NpzReader) -> Result<Self> {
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

    pub(super) fn write(self, file: &mut NpzWriter) -> Result<()> {
        let modes = u8::from(self.truncate)
            + 2 * u8::from(self.differences)
            + 4 * u8::from(self.track_model);
        file.column("format_modes", &[modes])?;
        file.column("format_bz", &[self.bz])?;
        file.column("format_max_time_bin", &[self.max_time_bin as i32])
    }

    pub(super) fn check(self) -> Result<()> {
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
