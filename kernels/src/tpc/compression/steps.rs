//! Compression and decompression from file to file.

use gpuca::{PinnedBuffer, Runtime};

use super::decode::decompress_pinned;
use super::{
    CompressSettings, Compressed, CompressedBuffers, DeviceCompressed, DeviceTracks, Tracks,
    compress,
};
use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::bounds::check_times;
use crate::tpc::columns::{Cluster, Clusters, DeviceClusters};
use crate::tpc::memory::Pinned;
use crate::tpc::step::Step;
use crate::tpc::table::Table;

/// The input of `gpuca tpc compress`, on a device.
pub struct CompressStep {
    clusters: DeviceClusters,
    tracks: Option<DeviceTracks>,
}

impl CompressStep {
    /// Checks and uploads clusters in any order of rows, and tracks that refer to that order.
    pub fn new(rt: &Runtime, clusters: &Clusters, tracks: Option<Tracks>) -> Result<Self> {
        let order = clusters.check()?;
        let upload = |tracks: Tracks| {
            tracks.check(clusters.len())?;
            tracks.in_row_order(&order).upload_checked(rt)
        };
        Ok(Self {
            tracks: tracks.map(upload).transpose()?,
            clusters: DeviceClusters::upload(rt, &order, |index| clusters.record(index))?,
        })
    }
}

impl Step for CompressStep {
    type Settings = CompressSettings;
    type Input = (Clusters, Option<Tracks>);
    type Output = DeviceCompressed;

    fn read(file: &NpzReader, settings: &CompressSettings) -> Result<Self::Input> {
        let clusters = Clusters::read(file)?;
        // Compression would find a late cluster too, but could not name its place in the file.
        check_times(&clusters.time, settings.max_time_bin)?;
        Ok((clusters, Tracks::read(file)?))
    }

    fn load(rt: &Runtime, (clusters, tracks): Self::Input, _: &CompressSettings) -> Result<Self> {
        Self::new(rt, &clusters, tracks)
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
    frame: CompressedBuffers<Pinned>,
}

impl DecompressStep {
    /// Checks a frame, and copies it to pinned memory.
    pub fn new(rt: &Runtime, frame: &Compressed) -> Result<Self> {
        let frame = CompressedBuffers::of(rt, frame)?;
        Ok(Self { frame })
    }
}

impl Step for DecompressStep {
    type Settings = ();
    type Input = Compressed;
    type Output = PinnedBuffer<Cluster>;

    fn read(file: &NpzReader, (): &()) -> Result<Compressed> {
        Compressed::read(file)
    }

    fn load(rt: &Runtime, frame: Compressed, (): &()) -> Result<Self> {
        Self::new(rt, &frame)
    }

    fn run(&mut self, rt: &Runtime, (): &()) -> Result<PinnedBuffer<Cluster>> {
        decompress_pinned(rt, &self.frame)
    }

    fn save(&self, output: &PinnedBuffer<Cluster>, file: &mut NpzWriter) -> Result<()> {
        Clusters::write_records(&[&output.read()?], file)
    }

    fn warning(&self, output: &PinnedBuffer<Cluster>) -> Option<String> {
        let stored = self.frame.attached.len() + self.frame.unattached.len();
        let lost = stored - output.len();
        (lost > 0).then(|| {
            format!("the residuals are damaged, and {lost} of the {stored} clusters are lost")
        })
    }
}
