//! The link finder from columns to columns: as a chain, and from file to file.

use gpuca::{Chain, Runtime, Steps};

use super::{CHAINS, DeviceLinks, GRID, LinkSettings, Links, NEIGHBOURS, NO_LINK, find_links_on};
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::bounds::{check_pads, check_times};
use crate::tpc::columns::{Cluster, DeviceClusters};
use crate::tpc::rows::RowOrder;
use crate::tpc::step::Step;
use crate::tpc::table::{Table, table};
use crate::{Error, Result};

table! {
    /// The columns of a cluster table that links depend on.
    pub struct Positions = "cluster_" {
        /// The sector, 0 to 35.
        sector: u8,
        /// The row within the sector, 0 to 151.
        row: u8,
        /// The position in time, in 1/64 time bin.
        time: u32,
        /// The position along the row, in 1/64 pad.
        pad: u16,
    }
}

/// The link finder as a chain, which takes clusters in any order that keeps each row's own.
pub struct LinksChain {
    settings: LinkSettings,
    event: Option<(DeviceClusters, RowOrder)>,
}

impl LinksChain {
    /// A chain that has no event yet.
    pub fn new(settings: LinkSettings) -> Self {
        Self {
            settings,
            event: None,
        }
    }

    /// Downloads the links of the last event, with indices that refer to its clusters as they were given.
    pub fn download(&self, links: &DeviceLinks) -> Result<Links> {
        Ok(links.download()?.in_file_order(&self.event()?.1))
    }

    fn event(&self) -> Result<&(DeviceClusters, RowOrder)> {
        self.event.as_ref().ok_or_else(Error::no_event)
    }
}

impl Chain for LinksChain {
    const STEPS: &'static [&'static str] = &[GRID, NEIGHBOURS, CHAINS];
    type Input = Positions;
    type Output = DeviceLinks;
    type Error = Error;

    fn prepare_event(&mut self, steps: &Steps, positions: &Positions) -> Result<()> {
        self.event = None;
        positions.check_lengths()?;
        let Positions {
            sector,
            row,
            time,
            pad,
        } = positions;
        let order = RowOrder::new(sector, row)?;
        check_pads(pad, row)?;
        check_times(time, self.settings.max_time_bin)?;
        let clusters = DeviceClusters::upload(steps.runtime(GRID), &order, |i| Cluster {
            sector: sector[i],
            row: row[i],
            time: time[i],
            pad: pad[i],
            ..Cluster::default()
        })?;
        self.event = Some((clusters, order));
        Ok(())
    }

    fn run(&mut self, steps: &Steps) -> Result<DeviceLinks> {
        find_links_on(steps, &self.event()?.0, &self.settings)
    }
}

/// `gpuca tpc links`.
pub struct LinksStep(LinksChain);

impl Step for LinksStep {
    type Settings = LinkSettings;
    type Input = Positions;
    type Output = DeviceLinks;

    fn read(file: &NpzReader, _: &LinkSettings) -> Result<Positions> {
        Positions::read(file)
    }

    fn load(rt: &Runtime, positions: Positions, settings: &LinkSettings) -> Result<Self> {
        let mut chain = LinksChain::new(*settings);
        chain.prepare_event(&Steps::new(rt), &positions)?;
        Ok(Self(chain))
    }

    fn run(&mut self, rt: &Runtime, settings: &LinkSettings) -> Result<DeviceLinks> {
        self.0.settings = *settings;
        self.0.run(&Steps::new(rt))
    }

    fn save(&self, links: &DeviceLinks, file: &mut NpzWriter) -> Result<()> {
        self.0.download(links)?.write(file)
    }
}

impl Links {
    pub(crate) fn write(&self, file: &mut NpzWriter) -> Result<()> {
        file.column("link_up_raw", &self.up_raw)?;
        file.column("link_down_raw", &self.down_raw)?;
        file.column("link_up", &self.up)?;
        file.column("link_down", &self.down)?;
        file.column("start_cluster", &self.starts)
    }

    /// Makes places and values refer to the clusters as they stand in their file.
    fn in_file_order(mut self, order: &RowOrder) -> Self {
        if order.is_the_files() {
            return self;
        }
        for column in [
            &mut self.up_raw,
            &mut self.down_raw,
            &mut self.up,
            &mut self.down,
        ] {
            for link in column.iter_mut().filter(|link| **link != NO_LINK) {
                *link = order.file_index(*link as usize) as i32;
            }
            *column = order.to_file(std::mem::take(column));
        }
        for start in &mut self.starts {
            *start = order.file_index(*start as usize) as u32;
        }
        self.starts.sort_unstable();
        self
    }
}
