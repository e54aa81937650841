//! The cluster finder's input: digits and gains.

use gpuca::prelude::*;

use crate::tpc::geometry::{ALL_ROWS, MAX_PADS, ROW_PADS, ROWS, SECTORS, TIME_BINS};
use crate::tpc::table::{check_below, table};
use crate::{Error, Result};

const MAX_CHARGE: f32 = 2048.0;

table! {
    /// Digits: the samples that survive zero suppression, in any order.
    pub struct Digits, DeviceDigits = "digit_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The pad within the row.
        pad: u8,
        /// The time bin, below 114,048.
        time: u32,
        /// The charge in ADC counts, at least 0 and below 2048.
        charge: f32,
    }
}

impl Digits {
    /// Checks that every value is in range, and that no cell occurs twice.
    pub fn check(&self) -> Result<()> {
        self.check_lengths()?;
        check_pads("digit", &self.sector, &self.row, &self.pad)?;
        check_below("digit_time", &self.time, |_| TIME_BINS.into())?;
        if let Some(i) = self
            .charge
            .iter()
            .position(|charge| !(0.0..MAX_CHARGE).contains(charge))
        {
            let expected = format_args!("at least 0 and below {MAX_CHARGE}");
            return Err(Error::bad_entry(
                "digit_charge",
                i,
                self.charge[i],
                expected,
            ));
        }
        let cell = |i: usize| {
            let (sector, time) = (u64::from(self.sector[i]), u64::from(self.time[i]));
            sector << 48 | time << 16 | u64::from(self.row[i]) << 8 | u64::from(self.pad[i])
        };
        match first_repeat(self.len(), cell) {
            None => Ok(()),
            Some((first, i)) => Err(Error::Input(format!(
                "digits {first} and {i} are the same cell (digit_sector {}, digit_row {}, \
                 digit_pad {}, digit_time {}), expected no cell twice",
                self.sector[i], self.row[i], self.pad[i], self.time[i]
            ))),
        }
    }
}

table! {
    /// The gains of some pads. All others have gain 1.
    pub struct Gains = "gain_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The pad within the row.
        pad: u8,
        /// The factor on the pad's charges, which is limited to between 0 and 2.
        factor: f32,
    }
}

/// The gain of every pad, on a device.
pub struct DeviceGains {
    /// `MAX_PADS` to each row, or none at all if every gain is 1.
    pub(super) of_pads: Buffer<f32>,
}

impl Gains {
    /// Checks the gains and copies them to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceGains> {
        self.check_lengths()?;
        check_pads("gain", &self.sector, &self.row, &self.pad)?;
        if let Some(i) = self.factor.iter().position(|factor| !factor.is_finite()) {
            return Err(Error::bad_entry(
                "gain_factor",
                i,
                self.factor[i],
                "a finite number",
            ));
        }
        let place = |i: usize| {
            let row = usize::from(self.sector[i]) * ROWS + usize::from(self.row[i]);
            row * MAX_PADS + usize::from(self.pad[i])
        };
        if let Some((first, i)) = first_repeat(self.len(), |i| place(i) as u64) {
            return Err(Error::Input(format!(
                "gains {first} and {i} are for the same pad (gain_sector {}, gain_row {}, \
                 gain_pad {}), expected no pad twice",
                self.sector[i], self.row[i], self.pad[i]
            )));
        }
        let mut of_pads = vec![
            1.0;
            if self.is_empty() {
                0
            } else {
                ALL_ROWS * MAX_PADS
            }
        ];
        for (i, factor) in self.factor.iter().enumerate() {
            // O2 keeps a gain in 16 bits.
            let code = (factor.clamp(0.0, 2.0) * 65534.0 / 2.0).round();
            of_pads[place(i)] = 2.0 * code / 65534.0;
        }
        Ok(DeviceGains {
            of_pads: rt.upload(&of_pads)?,
        })
    }
}

fn check_pads(table: &str, sector: &[u8], row: &[u8], pad: &[u8]) -> Result<()> {
    check_below(&format!("{table}_sector"), sector, |_| SECTORS as u64)?;
    check_below(&format!("{table}_row"), row, |_| ROWS as u64)?;
    check_below(&format!("{table}_pad"), pad, |i| {
        ROW_PADS[usize::from(row[i])].into()
    })
}

/// The first entry whose key an earlier one has, after that earlier one.
fn first_repeat(len: usize, key: impl Fn(usize) -> u64) -> Option<(usize, usize)> {
    if (0..len).map(&key).is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut keys: Vec<_> = (0..len).map(&key).collect();
    keys.sort_unstable();
    let repeated = keys.windows(2).filter(|pair| pair[0] == pair[1]);
    let mut first_seen: std::collections::HashMap<_, _> =
        repeated.map(|pair| (pair[0], None)).collect();
    (0..len).find_map(|i| Some((first_seen.get_mut(&key(i))?.replace(i)?, i)))
}
