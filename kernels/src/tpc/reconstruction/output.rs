//! The chain's results: as they arrive group by group, and as the tables of the whole frame.

use gpuca::{PinnedBuffer, Steps};

use super::{CLUSTERS, COMPRESS, LINKS};
use crate::Result;
use crate::npz::NpzWriter;
use crate::tpc::compression::DeviceUnattached;
use crate::tpc::geometry::ALL_ROWS;
use crate::tpc::memory::{Memory, Pinned, collect, read_all};
use crate::tpc::offsets::starts_of;
use crate::tpc::table::Table;
use crate::tpc::{
    Cluster, Clusters, Compressed, DeviceCompressed, DeviceFound, DeviceLinks, Format, Found,
    Links, NO_LINK, NoisyPads, Tails,
};

/// The results for a group of sectors. Its links count from its own first cluster.
pub(super) struct Group {
    clusters: PinnedBuffer<Cluster>,
    noisy_pads: NoisyPads,
    tails: Tails,
    up_raw: PinnedBuffer<i32>,
    down_raw: PinnedBuffer<i32>,
    up: PinnedBuffer<i32>,
    down: PinnedBuffer<i32>,
    starts: PinnedBuffer<u32>,
    row_n_unattached: PinnedBuffer<u32>,
    unattached: DeviceUnattached<Pinned>,
}

impl Group {
    /// Queues the large copies, and does not wait for them.
    pub fn download(
        steps: &Steps,
        found: &DeviceFound,
        links: &DeviceLinks,
        DeviceCompressed(compressed): &DeviceCompressed,
    ) -> Result<Self> {
        let [finder, linker, coder] = [CLUSTERS, LINKS, COMPRESS].map(|step| steps.runtime(step));
        Ok(Self {
            noisy_pads: found.noisy_pads()?,
            tails: found.tails()?,
            clusters: Pinned::copy_of(finder, found.clusters().records())?,
            up_raw: Pinned::copy_of(linker, &links.up_raw)?,
            down_raw: Pinned::copy_of(linker, &links.down_raw)?,
            up: Pinned::copy_of(linker, &links.up)?,
            down: Pinned::copy_of(linker, &links.down)?,
            starts: Pinned::copy_of(linker, &links.starts)?,
            row_n_unattached: Pinned::copy_of(coder, &compressed.row_n_unattached)?,
            unattached: compressed.unattached.copy_to(coder, ..)?,
        })
    }
}

/// The results of the chain in pinned host memory, or on their way there.
pub struct Reconstructed {
    pub(super) format: Format,
    pub(super) groups: Vec<Group>,
}

impl Reconstructed {
    /// Waits for the groups, and joins them.
    pub fn collect(&self) -> Result<Results> {
        let groups = || self.groups.iter();
        let mut row_n_unattached = vec![0; ALL_ROWS];
        for group in groups() {
            let counts = group.row_n_unattached.read()?;
            for (sum, count) in row_n_unattached.iter_mut().zip(&*counts) {
                *sum += count;
            }
        }
        Ok(Results {
            found: Found {
                clusters: read_all(groups().map(|g| &g.clusters), Clusters::from_records)?,
                noisy_pads: NoisyPads::concatenate(groups().map(|group| &group.noisy_pads)),
                tails: Tails::concatenate(groups().map(|group| &group.tails)),
            },
            links: self.links()?,
            compressed: Compressed {
                format: self.format,
                model: Default::default(),
                attached: Default::default(),
                residuals: Default::default(),
                row_n_unattached,
                unattached: DeviceUnattached::collect(groups().map(|group| &group.unattached))?,
            },
        })
    }

    fn links(&self) -> Result<Links> {
        let groups = || self.groups.iter();
        let sizes: Vec<_> = groups().map(|group| group.clusters.len() as u32).collect();
        let firsts = starts_of(&sizes);
        let column = |of: fn(&Group) -> &PinnedBuffer<i32>| {
            collect(groups().map(of), |group, &link| match link {
                NO_LINK => NO_LINK,
                _ => firsts[group] as i32 + link,
            })
        };
        let starts = groups().map(|group| &group.starts);
        Ok(Links {
            up_raw: column(|group| &group.up_raw)?,
            down_raw: column(|group| &group.down_raw)?,
            up: column(|group| &group.up)?,
            down: column(|group| &group.down)?,
            starts: collect(starts, |group, start| firsts[group] + start)?,
        })
    }
}

/// The results of the chain for a whole frame.
#[derive(Debug, PartialEq)]
pub struct Results {
    /// The clusters, noisy pads and tails.
    pub found: Found,
    /// The links between the clusters.
    pub links: Links,
    /// The compressed clusters.
    pub compressed: Compressed,
}

impl Results {
    /// Adds all columns to a file.
    pub fn write(&self, file: &mut NpzWriter) -> Result<()> {
        self.found.write(file)?;
        self.links.write(file)?;
        self.compressed.write(file)
    }
}
