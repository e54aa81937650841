//! The cluster finder's input: digits and gains.

use std::ops::Range;

use gpuca::memory::{Wide, view};
use gpuca::prelude::*;
use rayon::prelude::*;

use crate::npz::NpzReader;
use crate::tpc::geometry::{ALL_ROWS, MAX_PADS, ROW_PADS, ROWS, SECTORS, TIME_BINS};
use crate::tpc::table::{Table, table};
use crate::tpc::validate::{check_below, first_repeat, first_where};
use crate::{Error, Result};

const MAX_CHARGE: f32 = 2048.0;

table! {
    /// Digits: the samples that survive zero suppression, in any order.
    pub struct Digits, DigitBuffers = "digit_" {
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

/// One entry of [`Digits`].
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Digit {
    /// Among all rows of the detector.
    pub row: u32,
    pub pad: u8,
    pub time: u32,
    pub charge: f32,
}

#[gpuca_fn]
impl Digit {
    fn new(sector: u8, row: u8, pad: u8, time: u32, charge: f32) -> Self {
        Self {
            row: sector as u32 * ROWS as u32 + row as u32,
            pad,
            time,
            charge,
        }
    }
}

/// [`Digits`] in a kernel.
#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &DigitBuffers)]
pub(super) struct DigitColumns<'a> {
    sector: &'a [u8],
    row: &'a [u8],
    pad: &'a [u8],
    time: &'a [u32],
    charge: &'a [f32],
}

#[gpuca_fn]
impl DigitColumns<'_> {
    /// The `number`th chunk of `len` digits, which is a multiple of four.
    pub fn chunk(&self, number: usize, len: usize) -> Range<usize> {
        number * len..self.time.len().min((number + 1) * len)
    }

    /// Hands `visit` the shared memory, and each digit of this thread's share of a chunk with its
    /// place in the chunk. Loading four digits at once keeps enough bytes in flight to fill a GPU's
    /// memory bus.
    pub fn visit<S>(
        &self,
        block: &mut Block<S>,
        chunk: Range<usize>,
        mut visit: impl FnMut(&mut S, usize, Digit),
    ) {
        for quad in block.range(chunk.start / 4..chunk.end / 4) {
            let bytes = |column: &[u8]| view::<u8, u32>(column)[quad].to_ne_bytes();
            let (sector, row, pad) = (bytes(self.sector), bytes(self.row), bytes(self.pad));
            let time = view::<u32, Wide<u32, 4>>(self.time)[quad];
            let charge = view::<f32, Wide<f32, 4>>(self.charge)[quad];
            gpuca::unroll(0);
            for k in 0..4 {
                let digit = Digit::new(sector[k], row[k], pad[k], time.0[k], charge.0[k]);
                visit(&mut block.shared, 4 * quad + k - chunk.start, digit);
            }
        }
        for i in block.range(chunk.end / 4 * 4..chunk.end) {
            let (sector, row, pad) = (self.sector[i], self.row[i], self.pad[i]);
            let digit = Digit::new(sector, row, pad, self.time[i], self.charge[i]);
            visit(&mut block.shared, i - chunk.start, digit);
        }
    }
}

/// [`Digits`] on a device.
#[derive(Debug)]
pub struct DeviceDigits {
    pub(crate) buffers: DigitBuffers,
    /// That of the whole frame, of which these may be some sectors. Its fragments depend on it.
    pub(crate) latest_time: u32,
}

impl Digits {
    /// Checks that every value is in range and that no cell occurs twice, and copies the digits to
    /// a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceDigits> {
        self.check()?;
        Ok(DeviceDigits {
            buffers: DigitBuffers::of(rt, self, ..)?,
            latest_time: self.latest_time(),
        })
    }

    pub(crate) fn latest_time(&self) -> u32 {
        let pieces = self.time.par_chunks(1 << 16);
        let latest = pieces.map(|times| times.iter().copied().fold(0, u32::max));
        latest.max().unwrap_or(0)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_lengths()?;
        check_pads("digit", &self.sector, &self.row, &self.pad)?;
        check_below("digit_time", &self.time, |_| TIME_BINS.into())?;
        let is_bad = |i| !(0.0..MAX_CHARGE).contains(&self.charge[i]);
        if let Some(i) = first_where(self.len(), is_bad) {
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

/// [`Gains`] on a device.
#[derive(Debug)]
pub struct DeviceGains {
    /// `MAX_PADS` to each row, or none at all if every gain is 1.
    pub(super) of_pads: Buffer<f32>,
}

impl Gains {
    /// A file need not have any.
    pub(crate) fn read_if_present(file: &NpzReader) -> Result<Self> {
        if Self::is_in(file) {
            Self::read(file)
        } else {
            Ok(Self::default())
        }
    }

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
        let rows = if self.is_empty() { 0 } else { ALL_ROWS };
        let mut of_pads = vec![1.0; rows * MAX_PADS];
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
