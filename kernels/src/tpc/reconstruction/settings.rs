//! The settings of the whole chain.

use gpuca::{Runtime, Steps};

use super::{CLUSTERS, COMPRESS, LINKS};
use crate::Result;
use crate::settings::{Setting, Settings, choices, settings};
use crate::tpc::geometry::SECTORS;
use crate::tpc::{ClusterSettings, CompressSettings, LinkSettings};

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
        /// The frame goes through the chain in groups of whole sectors with about this many digits
        group_digits: u32 = 12_000_000, 1..=u32::MAX;
        /// How many groups are under way at once, each on a stream; 0 takes 4 with a GPU, else 1
        streams: u8 = 0, 0..=SECTORS as u8;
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
