//! The whole chain: from digits to clusters, links and compressed columns.

use std::thread;

use gpuca::{Chain, Runtime, Steps};

use super::clusters::{ClusterSettings, DeviceFound, DeviceGains, Digits, Gains, SectorGroups};
use super::columns::RowClusters;
use super::compression::{CompressSettings, DeviceCompressed, compress};
use super::geometry::SECTORS;
use super::links::{DeviceLinks, LinkSettings, find_links};
use super::{Step, joined};
use crate::npz::{NpzReader, NpzWriter};
use crate::settings::{Setting, Settings, choices, settings};
use crate::{Error, Result};

const CLUSTERS: &str = "clusters";
const LINKS: &str = "links";
const COMPRESS: &str = "compress";

choices! {
    /// Where a step runs.
    pub enum Place {
        /// On the back end of the whole run.
        Default = "default",
        /// On the CPU.
        Cpu = "cpu",
        /// On the GPU.
        Cuda = "cuda",
        /// On the checker.
        Check = "check",
    }
}

settings! {
    /// How the chain's work is laid out. None of this changes a result.
    pub struct ChainSettings {
        /// How many groups of sectors overlap, each on a stream; with 1, nothing overlaps
        streams: u8 = 2, 1..=SECTORS as u8;
        /// The back end that finds clusters
        clusters_on: Place = Place::Default, ..;
        /// The back end that finds links
        links_on: Place = Place::Default, ..;
        /// The back end that compresses
        compress_on: Place = Place::Default, ..;
    }
}

impl ChainSettings {
    /// Opens the back ends that the steps are placed on. The others run on `rt`.
    pub fn steps(&self, rt: &Runtime) -> Result<Steps> {
        let mut steps = Steps::new(rt);
        for (step, place) in [
            (CLUSTERS, self.clusters_on),
            (LINKS, self.links_on),
            (COMPRESS, self.compress_on),
        ] {
            if place != Place::Default {
                steps.place_by_setting(&format!("{step}={place}"))?;
            }
        }
        Ok(steps)
    }
}

/// The settings of `gpuca tpc run`: those of its three steps, and its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RunSettings {
    /// Those of the cluster finder.
    pub clusters: ClusterSettings,
    /// Those of the link finder.
    pub links: LinkSettings,
    /// Those of compression.
    pub compress: CompressSettings,
    /// Streams and placement.
    pub chain: ChainSettings,
}

impl Settings for RunSettings {
    fn table(&mut self) -> Vec<Setting<'_>> {
        let tables = [
            self.clusters.table(),
            self.links.table(),
            self.compress.table(),
            self.chain.table(),
        ];
        tables.into_iter().flatten().collect()
    }
}

/// The input of the chain.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The digits.
    pub digits: Digits,
    /// The gains of the pads that have one.
    pub gains: Gains,
}

/// The results of the chain, each on the device of its step.
pub struct Reconstructed {
    /// The clusters, noisy pads and tails.
    pub found: DeviceFound,
    /// The links between the clusters.
    pub links: DeviceLinks,
    /// The compressed clusters.
    pub compressed: DeviceCompressed,
}

impl Reconstructed {
    /// Downloads all columns and adds them to a file.
    pub fn write(&self, file: &mut NpzWriter) -> Result<()> {
        self.found.download()?.write(file)?;
        self.links.download()?.write(file)?;
        self.compressed.download()?.write(file)
    }
}

/// The chain. Groups of sectors overlap while it finds clusters, and then links overlap compression.
pub struct Reconstruction {
    settings: RunSettings,
    event: Option<(SectorGroups, DeviceGains)>,
}

impl Reconstruction {
    /// A chain that has no event yet. [`ChainSettings::steps`] gives the placement to run it with.
    pub fn new(settings: RunSettings) -> Self {
        Self {
            settings,
            event: None,
        }
    }
}

impl Chain for Reconstruction {
    const STEPS: &'static [&'static str] = &[CLUSTERS, LINKS, COMPRESS];
    type Input = Frame;
    type Output = Reconstructed;
    type Error = Error;

    fn prepare_event(&mut self, steps: &Steps, frame: &Frame) -> Result<()> {
        self.event = None;
        self.settings.validate()?;
        frame.digits.check()?;
        let rt = steps.runtime(CLUSTERS);
        let gains = frame.gains.upload(rt)?;
        let groups = SectorGroups::upload(rt, &frame.digits, self.settings.chain.streams.into())?;
        self.event = Some((groups, gains));
        Ok(())
    }

    fn run(&mut self, steps: &Steps) -> Result<Reconstructed> {
        let (groups, gains) = self.event.as_ref().ok_or_else(Error::no_event)?;
        let settings = &self.settings;
        let found = steps.run(CLUSTERS, |rt| {
            groups.find_clusters(rt, gains, &settings.clusters)
        })?;
        let clusters = &found.clusters;

        let link = || steps.run(LINKS, |rt| find_links(rt, clusters, &settings.links));
        let encode = |rt: &Runtime| {
            rt.step(COMPRESS, || {
                compress_on(rt, steps.runtime(CLUSTERS), clusters, &settings.compress)
            })
        };
        let (links, compressed) = if settings.chain.streams == 1 {
            (link()?, encode(steps.runtime(COMPRESS))?)
        } else {
            let stream = steps.runtime(COMPRESS).stream()?;
            let (links, compressed) = thread::scope(|scope| {
                let compressing = scope.spawn(|| encode(&stream));
                (link(), joined(compressing))
            });
            (links?, compressed?)
        };
        Ok(Reconstructed {
            found,
            links,
            compressed,
        })
    }
}

/// Compresses without tracks, on a copy of the clusters if they were found on another device.
fn compress_on(
    rt: &Runtime,
    finder: &Runtime,
    clusters: &RowClusters,
    settings: &CompressSettings,
) -> Result<DeviceCompressed> {
    if rt.shares_buffers_with(finder) {
        return compress(rt, clusters, None, settings);
    }
    let copy = RowClusters {
        records: rt.upload(&clusters.records.to_vec()?)?,
        row_offsets: rt.upload(&clusters.row_offsets.to_vec()?)?,
    };
    compress(rt, &copy, None, settings)
}

/// `gpuca tpc run`.
pub struct RunStep {
    chain: Reconstruction,
    steps: Steps,
}

impl Step for RunStep {
    type Settings = RunSettings;
    type Output = Reconstructed;

    fn load(rt: &Runtime, file: &mut NpzReader, settings: &RunSettings) -> Result<Self> {
        let (mut chain, steps) = (Reconstruction::new(*settings), settings.chain.steps(rt)?);
        let frame = Frame {
            gains: Gains::read_if_present(file)?,
            digits: Digits::read(file)?,
        };
        chain.prepare_event(&steps, &frame)?;
        Ok(Self { chain, steps })
    }

    fn run(&mut self, _: &Runtime, settings: &RunSettings) -> Result<Reconstructed> {
        self.chain.settings = *settings;
        self.chain.run(&self.steps)
    }

    fn save(&self, results: &Reconstructed, file: &mut NpzWriter) -> Result<()> {
        results.write(file)
    }

    fn placement(&self, _: &Runtime) -> Steps {
        self.steps.clone()
    }
}
