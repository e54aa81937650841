//! The chain's results: as they arrive group by group, and as the tables of the whole frame.

use gpuca::{Plain, Steps};

use super::{CLUSTERS, COMPRESS, LINKS};
use crate::Result;
use crate::npz::{Element, NpzWriter};
use crate::tpc::geometry::ALL_ROWS;
use crate::tpc::memory::{Downloaded, Landing, read_all};
use crate::tpc::offsets::starts_of;
use crate::tpc::table::{Table, column};
use crate::tpc::{
    Cluster, Clusters, Compressed, DeviceCompressed, DeviceFound, DeviceLinks, Format, Found,
    Links, NO_LINK, NoisyPads, Tails, Unattached,
};

/// The results for a group of sectors. Its links count from its own first cluster.
pub(super) struct Group {
    cluster_count: u32,
    clusters: Downloaded<Cluster>,
    noisy_pads: NoisyPads,
    tails: Tails,
    up_raw: Downloaded<i32>,
    down_raw: Downloaded<i32>,
    up: Downloaded<i32>,
    down: Downloaded<i32>,
    starts: Downloaded<u32>,
    row_n_unattached: Downloaded<u32>,
    // The columns of `Unattached`.
    q_tot: Downloaded<u16>,
    q_max: Downloaded<u16>,
    flags: Downloaded<u8>,
    sigma_pad: Downloaded<u8>,
    sigma_time: Downloaded<u8>,
    pad: Downloaded<u16>,
    time: Downloaded<u32>,
}

impl Group {
    pub fn download(
        steps: &Steps,
        landing: Landing,
        found: &DeviceFound,
        links: &DeviceLinks,
        DeviceCompressed(compressed): &DeviceCompressed,
    ) -> Result<Self> {
        let [finder, linker, coder] = [CLUSTERS, LINKS, COMPRESS].map(|step| steps.runtime(step));
        let (clusters, unattached) = (found.clusters().records(), &compressed.unattached);
        Ok(Self {
            cluster_count: clusters.len() as u32,
            noisy_pads: found.noisy_pads()?,
            tails: found.tails()?,
            clusters: landing.download(finder, clusters)?,
            up_raw: landing.download(linker, &links.up_raw)?,
            down_raw: landing.download(linker, &links.down_raw)?,
            up: landing.download(linker, &links.up)?,
            down: landing.download(linker, &links.down)?,
            starts: landing.download(linker, &links.starts)?,
            row_n_unattached: landing.download(coder, &compressed.row_n_unattached)?,
            q_tot: landing.download(coder, &unattached.q_tot)?,
            q_max: landing.download(coder, &unattached.q_max)?,
            flags: landing.download(coder, &unattached.flags)?,
            sigma_pad: landing.download(coder, &unattached.sigma_pad)?,
            sigma_time: landing.download(coder, &unattached.sigma_time)?,
            pad: landing.download(coder, &unattached.pad)?,
            time: landing.download(coder, &unattached.time)?,
        })
    }
}

/// One column of all groups, and what makes an entry of the whole frame from that of a group.
struct Joined<'a, T, F> {
    parts: Vec<&'a Downloaded<T>>,
    value: F,
}

impl<T: Plain + Element, F: Fn(usize, &T) -> T + Sync> Joined<'_, T, F> {
    fn collect(self) -> Result<Vec<T>> {
        read_all(self.parts.into_iter(), |parts| column(parts, self.value))
    }

    fn write(self, name: &str, file: &mut NpzWriter) -> Result<()> {
        let write = |parts: &[&[T]]| file.column_of(name, parts, self.value);
        read_all(self.parts.into_iter(), write)?
    }
}

/// The results of the chain in host memory, or on their way there.
pub struct Reconstructed {
    pub(super) format: Format,
    pub(super) groups: Vec<Group>,
}

impl Reconstructed {
    /// Waits for the groups, and joins them.
    pub fn collect(&self) -> Result<Results> {
        let clusters = self.groups.iter().map(|group| &group.clusters);
        Ok(Results {
            found: Found {
                clusters: read_all(clusters, Clusters::from_records)?,
                noisy_pads: self.table(|group| &group.noisy_pads),
                tails: self.table(|group| &group.tails),
            },
            links: Links {
                up_raw: self.links(|group| &group.up_raw).collect()?,
                down_raw: self.links(|group| &group.down_raw).collect()?,
                up: self.links(|group| &group.up).collect()?,
                down: self.links(|group| &group.down).collect()?,
                starts: self.starts().collect()?,
            },
            compressed: self.compressed(Unattached {
                q_tot: self.column(|group| &group.q_tot).collect()?,
                q_max: self.column(|group| &group.q_max).collect()?,
                flags: self.column(|group| &group.flags).collect()?,
                sigma_pad: self.column(|group| &group.sigma_pad).collect()?,
                sigma_time: self.column(|group| &group.sigma_time).collect()?,
                pad: self.column(|group| &group.pad).collect()?,
                time: self.column(|group| &group.time).collect()?,
            })?,
        })
    }

    /// Adds the columns of [`collect`](Self::collect) to a file, without making them whole.
    pub(super) fn write(&self, file: &mut NpzWriter) -> Result<()> {
        let clusters = self.groups.iter().map(|group| &group.clusters);
        read_all(clusters, |parts| Clusters::write_records(parts, file))??;
        self.table(|group| &group.noisy_pads).write(file)?;
        self.table(|group| &group.tails).write(file)?;

        self.links(|g| &g.up_raw).write("link_up_raw", file)?;
        self.links(|g| &g.down_raw).write("link_down_raw", file)?;
        self.links(|g| &g.up).write("link_up", file)?;
        self.links(|g| &g.down).write("link_down", file)?;
        self.starts().write("start_cluster", file)?;

        let compressed = self.compressed(Unattached::default())?;
        compressed.write_all_but_unattached(file)?;
        self.column(|g| &g.q_tot).write("unattached_q_tot", file)?;
        self.column(|g| &g.q_max).write("unattached_q_max", file)?;
        self.column(|g| &g.flags).write("unattached_flags", file)?;
        self.column(|g| &g.sigma_pad)
            .write("unattached_sigma_pad", file)?;
        self.column(|g| &g.sigma_time)
            .write("unattached_sigma_time", file)?;
        self.column(|g| &g.pad).write("unattached_pad", file)?;
        self.column(|g| &g.time).write("unattached_time", file)
    }

    fn table<T: Table>(&self, of: fn(&Group) -> &T) -> T {
        T::concatenate(self.groups.iter().map(of))
    }

    fn column<T: Copy>(
        &self,
        of: fn(&Group) -> &Downloaded<T>,
    ) -> Joined<'_, T, impl Fn(usize, &T) -> T> {
        Joined {
            parts: self.groups.iter().map(of).collect(),
            value: |_, value: &T| *value,
        }
    }

    fn links(
        &self,
        of: fn(&Group) -> &Downloaded<i32>,
    ) -> Joined<'_, i32, impl Fn(usize, &i32) -> i32> {
        let firsts = self.first_clusters();
        Joined {
            parts: self.groups.iter().map(of).collect(),
            value: move |group: usize, link: &i32| {
                let first = firsts[group] as i32;
                if *link == NO_LINK {
                    NO_LINK
                } else {
                    first + link
                }
            },
        }
    }

    fn starts(&self) -> Joined<'_, u32, impl Fn(usize, &u32) -> u32> {
        let firsts = self.first_clusters();
        Joined {
            parts: self.groups.iter().map(|group| &group.starts).collect(),
            value: move |group: usize, start: &u32| firsts[group] + start,
        }
    }

    fn first_clusters(&self) -> Vec<u32> {
        let counts = self.groups.iter().map(|group| group.cluster_count);
        starts_of(&counts.collect::<Vec<_>>())
    }

    fn compressed(&self, unattached: Unattached) -> Result<Compressed> {
        let mut row_n_unattached = vec![0; ALL_ROWS];
        for group in &self.groups {
            let counts = group.row_n_unattached.read()?;
            for (sum, count) in row_n_unattached.iter_mut().zip(counts.iter()) {
                *sum += count;
            }
        }
        Ok(Compressed {
            format: self.format,
            model: Default::default(),
            attached: Default::default(),
            residuals: Default::default(),
            row_n_unattached,
            unattached,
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
