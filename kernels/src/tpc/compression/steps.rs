//! Compression and decompression from file to file.

use gpuca::Runtime;

use super::{
    CompressSettings, Compressed, DeviceCompressed, DeviceTracks, PinnedClusters, TIME_MASK,
    Tracks, compress, decompress_pinned,
};
use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::Step;
use crate::tpc::columns::{Clusters, RowClusters};
use crate::tpc::memory::Pinned;
use crate::tpc::rows::RowOrder;
use crate::tpc::table::check_below;

/// The input of `gpuca tpc compress`, on a device.
pub struct CompressStep {
    clusters: RowClusters,
    tracks: Option<DeviceTracks>,
}

impl CompressStep {
    /// Checks and uploads clusters in any order of rows, and tracks that refer to that order.
    pub fn new(rt: &Runtime, clusters: &Clusters, tracks: Option<Tracks>) -> Result<Self> {
        clusters.check_lengths()?;
        let order = RowOrder::new(&clusters.sector, &clusters.row)?;
        check_below("cluster_time", &clusters.time, |_| u64::from(TIME_MASK) + 1)?;
        let upload = |tracks: Tracks| {
            tracks.check(clusters.len())?;
            tracks.in_row_order(&order).upload(rt)
        };
        Ok(Self {
            tracks: tracks.map(upload).transpose()?,
            clusters: RowClusters::upload(rt, clusters, &order)?,
        })
    }
}

impl Step for CompressStep {
    type Settings = CompressSettings;
    type Output = DeviceCompressed;

    fn load(rt: &Runtime, file: &mut NpzReader, _: &CompressSettings) -> Result<Self> {
        Self::new(rt, &Clusters::read(file)?, Tracks::read(file)?)
    }

    fn run(&mut self, rt: &Runtime, settings: &CompressSettings) -> Result<DeviceCompressed> {
        compress(rt, &self.clusters, self.tracks.as_ref(), settings)
    }

    fn save(&self, output: &DeviceCompressed, file: &mut NpzWriter) -> Result<()> {
        output.download()?.write(file)
    }
}

/// The input of `gpuca tpc decompress`, in pinned host memory. A run includes the copies both ways.
pub struct DecompressStep {
    frame: DeviceCompressed<Pinned>,
}

impl Step for DecompressStep {
    type Settings = ();
    type Output = PinnedClusters;

    fn load(rt: &Runtime, file: &mut NpzReader, (): &()) -> Result<Self> {
        let frame = Compressed::read(file)?.pin(rt)?;
        Ok(Self { frame })
    }

    fn run(&mut self, rt: &Runtime, (): &()) -> Result<PinnedClusters> {
        decompress_pinned(rt, &self.frame)
    }

    fn save(&self, output: &PinnedClusters, file: &mut NpzWriter) -> Result<()> {
        Clusters::from_records(&output.records.read()?).write(file)
    }
}
