//! Cluster compression: clusters as small numbers that an entropy coder can pack well, and back.
//!
//! A cluster on a track is stored as its distance from where a track model expects it. Every other
//! cluster is stored as its distance from the previous one in its row.

mod compressed;
mod decode;
mod encode;
mod format;
mod gather;
mod model;
mod settings;
mod steps;
mod tracks;

pub use compressed::{Attached, Compressed, DeviceCompressed, Residuals, StoredTracks, Unattached};
use compressed::{
    CompressedBuffers, DeviceAttached, DeviceResiduals, DeviceStoredTracks, DeviceUnattached,
};
pub use decode::decompress;
pub use encode::compress;
pub use format::Format;
pub use settings::{CompressSettings, GatherVariant, Rejection, SortOrder};
pub use steps::{CompressStep, DecompressStep};
pub use tracks::{DeviceTracks, TrackEntries, TrackTable, Tracks};

use super::columns::TIME_MASK;
