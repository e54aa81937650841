//! The cluster finder's results.

use gpuca::prelude::*;

use super::buckets::CHARGE_UNIT;
use super::fragments::Fragment;
use super::hips::Tail;
use crate::Result;
use crate::npz::NpzWriter;
use crate::tpc::columns::{Clusters, DeviceClusters};
use crate::tpc::geometry::{MAX_PADS, ROWS};
use crate::tpc::table::{Table, table};

/// In a table of the first fragment in which each pad is noisy: in none.
pub(super) const NEVER: u32 = u32::MAX;

table! {
    /// The pads that have lost their baseline, ascending.
    pub struct NoisyPads = "noisy_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The pad within the row.
        pad: u8,
        /// The first fragment in which the pad is noisy.
        fragment: u16,
    }
}

table! {
    /// The erased tails of highly ionising particles, ascending by all columns.
    pub struct Tails = "tail_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The fragment in which the tail was found.
        fragment: u16,
        /// The pad within the row.
        pad: u8,
        /// The tail's first time bin.
        start: u32,
        /// The time bin after its last.
        end: u32,
        /// The sum of its charges.
        q_tot: f32,
        /// The largest of its charges.
        q_max: f32,
    }
}

/// All that the cluster finder finds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// The clusters, ascending by all columns.
    pub clusters: Clusters,
    /// The noisy pads.
    pub noisy_pads: NoisyPads,
    /// The tails, of which there are none unless `hip_tail_filter` is on.
    pub tails: Tails,
}

impl Found {
    pub(crate) fn write(&self, file: &mut NpzWriter) -> Result<()> {
        self.clusters.write(file)?;
        self.noisy_pads.write(file)?;
        self.tails.write(file)
    }
}

/// [`Found`] on a device.
#[derive(Debug)]
pub struct DeviceFound {
    pub(crate) clusters: DeviceClusters,
    /// The occupied rows, and for each of their pads the first fragment in which it is noisy.
    pub(super) rows: Vec<u16>,
    pub(super) noisy_since: Buffer<u32>,
    pub(super) fragments: Vec<Fragment>,
    pub(super) tails: Buffer<Tail>,
}

impl DeviceFound {
    /// The clusters, ascending by all columns.
    pub fn clusters(&self) -> &DeviceClusters {
        &self.clusters
    }

    /// Copies all tables to the host.
    pub fn download(&self) -> Result<Found> {
        Ok(Found {
            clusters: self.clusters.download()?,
            noisy_pads: self.noisy_pads()?,
            tails: self.tails()?,
        })
    }

    pub(crate) fn noisy_pads(&self) -> Result<NoisyPads> {
        let since = self.noisy_since.to_vec()?;
        let noisy: Vec<_> = (0..since.len())
            .filter(|&place| since[place] != NEVER)
            .collect();
        Ok(NoisyPads {
            sector: column(&noisy, |place| sector_of(self.rows[place / MAX_PADS])),
            row: column(&noisy, |place| row_of(self.rows[place / MAX_PADS])),
            pad: column(&noisy, |place| (place % MAX_PADS) as u8),
            fragment: column(&noisy, |&place| since[place] as u16),
        })
    }

    pub(crate) fn tails(&self) -> Result<Tails> {
        let tails = self.tails.to_vec()?;
        let origin = |tail: &Tail| self.fragments[usize::from(tail.fragment)].start;
        Ok(Tails {
            sector: column(&tails, |tail| sector_of(tail.row)),
            row: column(&tails, |tail| row_of(tail.row)),
            fragment: column(&tails, |tail| tail.fragment),
            pad: column(&tails, |tail| tail.pad as u8),
            start: column(&tails, |tail| origin(tail) + u32::from(tail.start)),
            end: column(&tails, |tail| origin(tail) + u32::from(tail.end)),
            q_tot: column(&tails, |tail| f32::from_bits(tail.q_tot_bits)),
            q_max: column(&tails, |tail| f32::from(tail.q_max) / CHARGE_UNIT as f32),
        })
    }
}

fn column<R, T>(records: &[R], field: impl Fn(&R) -> T) -> Vec<T> {
    records.iter().map(field).collect()
}

fn sector_of(row: u16) -> u8 {
    (usize::from(row) / ROWS) as u8
}

fn row_of(row: u16) -> u8 {
    (usize::from(row) % ROWS) as u8
}
