//! Four steps of the reconstruction of ALICE's Time Projection Chamber.
//!
//! The algorithms are those of [ALICE O2](https://github.com/AliceO2Group/AliceO2), and the results
//! have the same bits as O2's in its deterministic mode.
//!
//! | Step | From | To |
//! |---|---|---|
//! | [`find_clusters`] | [`Digits`], [`Gains`] | [`Found`] |
//! | [`find_links`] | [`Clusters`] | [`Links`] |
//! | [`compress`] | [`Clusters`], [`Tracks`] | [`Compressed`] |
//! | [`decompress`] | [`Compressed`] | [`Clusters`] |
//!
//! These types are columns on the host. The steps work on their twins on a device, which `upload`
//! checks and makes, and `download` brings back.
//!
//! ```
//! use gpuca_kernels::tpc::{ClusterSettings, Digits, Gains, find_clusters};
//!
//! let rt = gpuca::Runtime::from_env()?;
//! let digits = Digits {
//!     sector: vec![4, 4],
//!     row: vec![70, 70],
//!     pad: vec![10, 11],
//!     time: vec![200, 200],
//!     charge: vec![30.0, 10.0],
//! };
//! let (digits, gains) = (digits.upload(&rt)?, Gains::default().upload(&rt)?);
//! let found = find_clusters(&rt, &digits, &gains, &ClusterSettings::default())?.download()?;
//! assert_eq!(found.clusters.q_tot, [40]);
//! assert_eq!(found.clusters.pad, [10 * 64 + 16]);
//! # Ok::<(), gpuca_kernels::Error>(())
//! ```

mod bounds;
pub(crate) mod clusters;
mod columns;
pub(crate) mod compression;
pub(crate) mod geometry;
pub(crate) mod links;
mod memory;
mod offsets;
pub(crate) mod reconstruction;
mod rows;
pub(crate) mod staging;
pub(crate) mod step;
pub(crate) mod table;
mod validate;

pub use clusters::{
    ClusterSettings, DeviceDigits, DeviceFound, DeviceGains, Digits, Found, Gains, NoisyPads,
    Tails, find_clusters,
};
pub use columns::{Cluster, Clusters, DeviceClusters};
pub use compression::{
    Attached, CompressSettings, Compressed, DeviceCompressed, DeviceTracks, Format, GatherVariant,
    Rejection, Residuals, SortOrder, StoredTracks, TrackEntries, TrackTable, Tracks, Unattached,
    compress, decompress,
};
pub use links::{DeviceLinks, LinkSettings, Links, NO_LINK, find_links};
