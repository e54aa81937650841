//! Cluster compression: clusters as small numbers that an entropy coder can pack well, and back.
//!
//! A cluster on a track is stored as its distance from where a track model expects it. Every other
//! cluster is stored as its distance from the previous one in its row.

mod compressed;
mod decode;
mod encode;
mod gather;
mod model;
mod settings;
mod steps;
mod tracks;

pub use compressed::{
    Attached, Compressed, DeviceAttached, DeviceCompressed, DeviceResiduals, DeviceStoredTracks,
    DeviceUnattached, Format, Residuals, StoredTracks, Unattached,
};
pub use decode::{PinnedClusters, decompress, decompress_pinned};
pub use encode::compress;
pub use settings::{CompressSettings, GatherVariant, Rejection, SortOrder};
pub use steps::{CompressStep, DecompressStep};
pub use tracks::{
    DeviceTrackEntries, DeviceTrackTable, DeviceTracks, TrackEntries, TrackTable, Tracks,
};

/// Times, and their differences, have 24 bits.
const TIME_MASK: u32 = (1 << 24) - 1;
