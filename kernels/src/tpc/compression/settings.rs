//! The settings of compression. Decompression has none.

use gpuca::DeviceType;

use crate::settings::{Rule, choices, settings};
use crate::tpc::geometry::MAX_TIME_BIN;

/// The field that the detector usually runs in, in kG.
pub(super) const NOMINAL_BZ: f32 = -5.00668;

settings! {
    /// The settings of `gpuca tpc compress`.
    pub struct CompressSettings {
        /// Round charges and widths to their significant bits
        truncate: bool = true, ..;
        /// Store differences instead of absolute values
        differences: bool = true, ..;
        /// Use tracks for prediction; they decide rejection either way
        track_model: bool = true, ..;
        /// How unattached clusters are sorted, in chunks of 1024, before differences are taken
        sort_order: SortOrder = SortOrder::Time, ..;
        /// Which clusters are dropped: a drops junk, b also those that no track claims
        rejection: Rejection = Rejection::A, ..;
        /// Clusters of tracks above this q/pt (c/GeV, scaled to the nominal field) are junk
        reject_q_pt: f32 = 20.0, Rule("a number of 0 or more", |v| v >= 0.0);
        /// Significant bits of the charges; 0 keeps all
        charge_bits: u8 = 4, 0..=16;
        /// Significant bits of the widths; 0 keeps all
        width_bits: u8 = 3, 0..=16;
        /// Magnetic field, in kG
        bz: f32 = NOMINAL_BZ, ..;
        /// Last time bin of the frame
        max_time_bin: u32 = MAX_TIME_BIN, 1..=MAX_TIME_BIN;
        /// The kernel that copies the result to its columns; all give the same output
        gather: GatherVariant = GatherVariant::MultiBlock, ..;
    }
}

choices! {
    /// The key by which each chunk of a row's unattached clusters is sorted.
    #[derive(DeviceType)]
    pub enum SortOrder {
        /// By time.
        Time = "time",
        /// By pad.
        Pad = "pad",
        /// By eighths of a time bin, then by pad.
        ZTimePad = "z_time_pad",
        /// By eighths of a pad, then by time.
        ZPadTime = "z_pad_time",
        /// They stay in input order.
        None = "none",
    }
}

choices! {
    /// Which clusters are dropped.
    pub enum Rejection {
        /// None.
        None = "none",
        /// Junk: clusters of loopers, slow tracks, later legs and steeply inclined stretches.
        A = "a",
        /// Junk, and all clusters that no track claims.
        B = "b",
    }
}

choices! {
    /// How the coded clusters are copied to their columns.
    pub enum GatherVariant {
        /// Two blocks, whose threads assemble words in registers.
        Unbuffered = "unbuffered",
        /// Two blocks, whose warps collect clusters in shared memory and store 32-bit words.
        Buffered32 = "buffered32",
        /// The same with 64-bit words.
        Buffered64 = "buffered64",
        /// The same with 128-bit words.
        Buffered128 = "buffered128",
        /// As `Buffered128`, with as many blocks as the data fills. The fastest.
        MultiBlock = "multi_block",
    }
}
