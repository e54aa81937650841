//! Clusters, which all steps share: columns in a file and on the host, records on a device.

use gpuca::algorithms::{Ascending, sort_segments};
use gpuca::prelude::*;

use super::rows::RowOrder;
use super::table::{column, table};
use crate::Result;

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
    /// The fields of `records` as columns.
    pub fn from_records(records: &[Cluster]) -> Self {
        Self {
            sector: column(records, |cluster| cluster.sector),
            row: column(records, |cluster| cluster.row),
            time: column(records, |cluster| cluster.time),
            pad: column(records, |cluster| cluster.pad),
            sigma_time: column(records, |cluster| cluster.sigma_time),
            sigma_pad: column(records, |cluster| cluster.sigma_pad),
            q_max: column(records, |cluster| cluster.q_max),
            q_tot: column(records, |cluster| cluster.q_tot),
            flags: column(records, |cluster| cluster.flags),
        }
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

/// Clusters on a device, row by row.
pub struct RowClusters {
    /// The clusters, ascending by (sector, row).
    pub records: Buffer<Cluster>,
    /// Where each of the detector's rows starts among the records, and then their number.
    pub row_offsets: Buffer<u32>,
}

impl RowClusters {
    /// Uploads `clusters`, whose columns have one length, in their `order`.
    pub fn upload(rt: &Runtime, clusters: &Clusters, order: &RowOrder) -> Result<Self> {
        Self::upload_with(rt, order, |index| clusters.record(index))
    }

    /// Uploads the clusters that `record` makes from their indices in the file.
    pub fn upload_with(
        rt: &Runtime,
        order: &RowOrder,
        record: impl Fn(usize) -> Cluster,
    ) -> Result<Self> {
        let records: Vec<_> = (0..order.len())
            .map(|position| record(order.file_index(position)))
            .collect();
        Ok(Self {
            records: rt.upload(&records)?,
            row_offsets: rt.upload(order.offsets())?,
        })
    }

    /// The number of clusters.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are no clusters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Puts each row in canonical order.
    pub fn sort(&mut self, rt: &Runtime) -> Result<()> {
        Ok(sort_segments(
            rt,
            &mut self.records,
            &self.row_offsets,
            Ascending,
        )?)
    }

    /// The clusters as columns on the host.
    pub fn download(&self) -> Result<Clusters> {
        Ok(Clusters::from_records(&self.records.to_vec()?))
    }
}
