//! The cluster table, which all steps share.

use super::table::table;

table! {
    /// Clusters: the patches of charge that particles leave where they cross a pad row.
    pub struct Clusters, DeviceClusters = "cluster_" {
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
