//! Clusters, which all steps share: columns in a file and on the host, records on a device.

use gpuca::prelude::*;
use rayon::prelude::*;

use super::bounds::check_pads;
use super::memory::{Memory, OnDevice};
use super::rows::RowOrder;
use super::table::{Table, column, table};
use super::validate::check_below;
use crate::npz::NpzWriter;
use crate::{Error, Result};

/// A cluster's time, and the difference of two, have 24 bits.
pub(crate) const TIME_MASK: u32 = (1 << 24) - 1;

table! {
    /// Clusters: the patches of charge that particles leave where they cross a pad row.
    pub struct Clusters = "cluster_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The position in time, in 1/64 time bin.
        time: u32,
        /// The position along the row, in 1/64 pad.
        pad: u16,
        /// The width in time, in 1/32 time bin.
        sigma_time: u8,
        /// The width along the row, in 1/32 pad.
        sigma_pad: u8,
        /// The charge of the peak, in ADC counts.
        q_max: u16,
        /// The whole charge, in ADC counts.
        q_tot: u16,
        /// The sum of 1 (split in pad), 2 (split in time), 4 (edge) and 8 (single pad or time bin).
        flags: u8,
    }
}

impl Clusters {
    /// Checks the clusters, which must ascend by (sector, row), and copies them to a device.
    pub fn upload(&self, rt: &Runtime) -> Result<DeviceClusters> {
        let order = self.check()?;
        if !order.is_the_files() {
            let problem = "the clusters do not ascend by (cluster_sector, cluster_row)";
            return Err(Error::Input(problem.to_owned()));
        }
        DeviceClusters::upload(rt, &order, |index| self.record(index))
    }

    /// Checks clusters in any order of rows, and finds that order.
    pub(crate) fn check(&self) -> Result<RowOrder> {
        self.check_lengths()?;
        let order = RowOrder::new(&self.sector, &self.row)?;
        check_below("cluster_time", &self.time, |_| u64::from(TIME_MASK) + 1)?;
        check_pads(&self.pad, &self.row)?;
        Ok(order)
    }

    /// The fields of all records as columns.
    pub(crate) fn from_records(parts: &[&[Cluster]]) -> Self {
        Self {
            sector: column(parts, |_, cluster| cluster.sector),
            row: column(parts, |_, cluster| cluster.row),
            time: column(parts, |_, cluster| cluster.time),
            pad: column(parts, |_, cluster| cluster.pad),
            sigma_time: column(parts, |_, cluster| cluster.sigma_time),
            sigma_pad: column(parts, |_, cluster| cluster.sigma_pad),
            q_max: column(parts, |_, cluster| cluster.q_max),
            q_tot: column(parts, |_, cluster| cluster.q_tot),
            flags: column(parts, |_, cluster| cluster.flags),
        }
    }

    /// Adds the columns of [`from_records`](Self::from_records) to a file, without making them whole.
    pub(crate) fn write_records(parts: &[&[Cluster]], file: &mut NpzWriter) -> Result<()> {
        file.column_of("cluster_sector", parts, |_, cluster| cluster.sector)?;
        file.column_of("cluster_row", parts, |_, cluster| cluster.row)?;
        file.column_of("cluster_time", parts, |_, cluster| cluster.time)?;
        file.column_of("cluster_pad", parts, |_, cluster| cluster.pad)?;
        file.column_of("cluster_sigma_time", parts, |_, cluster| cluster.sigma_time)?;
        file.column_of("cluster_sigma_pad", parts, |_, cluster| cluster.sigma_pad)?;
        file.column_of("cluster_q_max", parts, |_, cluster| cluster.q_max)?;
        file.column_of("cluster_q_tot", parts, |_, cluster| cluster.q_tot)?;
        file.column_of("cluster_flags", parts, |_, cluster| cluster.flags)
    }

    /// The cluster at `index`.
    ///
    /// # Panics
    /// If there is none.
    pub fn record(&self, index: usize) -> Cluster {
        Cluster {
            sector: self.sector[index],
            row: self.row[index],
            time: self.time[index],
            pad: self.pad[index],
            sigma_time: self.sigma_time[index],
            sigma_pad: self.sigma_pad[index],
            q_max: self.q_max[index],
            q_tot: self.q_tot[index],
            flags: self.flags[index],
            spare: 0,
        }
    }
}

/// One entry of [`Clusters`], which a GPU loads in one access.
///
/// Within a row, its order is the canonical one: by time, pad, widths, charges and flags.
#[gpuca_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
#[repr(C, align(16))]
#[expect(missing_docs, reason = "the fields are the columns of `Clusters`")]
pub struct Cluster {
    pub time: u32,
    pub pad: u16,
    pub sigma_time: u8,
    pub sigma_pad: u8,
    pub q_max: u16,
    pub q_tot: u16,
    pub flags: u8,
    pub sector: u8,
    pub row: u8,
    /// Always 0. It stands where padding would, so that a record is copied whole.
    pub spare: u8,
}

/// [`Clusters`] on a device, row by row.
#[derive(Debug)]
pub struct DeviceClusters {
    pub(crate) records: Buffer<Cluster>,
    pub(crate) row_offsets: Buffer<u32>,
    /// If known: that every pad lies in its row, and every time in this bin or an earlier one.
    pub(crate) inside_until: Option<u32>,
}

impl DeviceClusters {
    /// Uploads the clusters that `record` makes from their indices in the file. Their pads must
    /// have been checked.
    pub(crate) fn upload(
        rt: &Runtime,
        order: &RowOrder,
        record: impl Fn(usize) -> Cluster + Sync,
    ) -> Result<Self> {
        let positions = (0..order.len()).into_par_iter();
        let records: Vec<_> = positions
            .map(|position| record(order.file_index(position)))
            .collect();
        let latest = records.par_iter().map(|cluster| cluster.time).max();
        Ok(Self {
            inside_until: Some(latest.unwrap_or(0) / 64),
            records: OnDevice::of_slice(rt, &records)?,
            row_offsets: rt.upload(order.offsets())?,
        })
    }

    /// The clusters, ascending by (sector, row).
    pub fn records(&self) -> &Buffer<Cluster> {
        &self.records
    }

    /// At `152 * sector + row`, where that row starts among the records. Their number comes last.
    pub fn row_offsets(&self) -> &Buffer<u32> {
        &self.row_offsets
    }

    /// Copies the clusters to the host.
    pub fn download(&self) -> Result<Clusters> {
        Ok(Clusters::from_records(&[&self.records.to_vec()?]))
    }
}
