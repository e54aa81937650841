//! Neighbour links: the seeding stage of the track finder.
//!
//! Each cluster is linked to the two clusters, two rows further out and two further in, that form
//! the straightest line with it. Mutual links make chains, whose inner ends are the start hits.

mod chains;
mod file;
mod finder;
mod grid;
mod settings;

use std::ops::Range;

use gpuca::prelude::*;
use gpuca::{LaunchSetup, Steps, buffer::Part};

use self::chains::{CLUSTERS_PER_BLOCK, NeighboursCleaner, StartHitsFinder};
pub use self::file::{LinksChain, LinksStep, Positions};
use self::finder::{NeighboursFinder, Search};
use self::grid::{CreateGrid, Drift, Point, RowGrid};
pub use self::settings::LinkSettings;
use super::bounds::outside;
use super::columns::DeviceClusters;
use super::geometry::{ALL_ROWS, ROWS};
use super::offsets::Offsets;
use crate::Result;
use crate::settings::Settings;

// The steps of the chain.
const GRID: &str = "grid";
const NEIGHBOURS: &str = "neighbours";
const CHAINS: &str = "chains";

/// The value of a link that leads nowhere.
pub const NO_LINK: i32 = -1;

/// The links of each cluster, as indices of clusters, and the start hits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    /// The link outwards, before cleaning.
    pub up_raw: Vec<i32>,
    /// The link inwards, before cleaning.
    pub down_raw: Vec<i32>,
    /// The link outwards, if it is mutual.
    pub up: Vec<i32>,
    /// The link inwards, if it is mutual.
    pub down: Vec<i32>,
    /// The clusters at the inner end of a chain of at least three, ascending.
    pub starts: Vec<u32>,
}

/// [`Links`] on a device.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are those of `Links`")]
pub struct DeviceLinks {
    pub up_raw: Buffer<i32>,
    pub down_raw: Buffer<i32>,
    pub up: Buffer<i32>,
    pub down: Buffer<i32>,
    pub starts: Buffer<u32>,
}

impl DeviceLinks {
    /// Copies all columns to the host.
    pub fn download(&self) -> Result<Links> {
        Ok(Links {
            up_raw: self.up_raw.to_vec()?,
            down_raw: self.down_raw.to_vec()?,
            up: self.up.to_vec()?,
            down: self.down.to_vec()?,
            starts: self.starts.to_vec()?,
        })
    }
}

/// Finds the links and start hits of `clusters`.
pub fn find_links(
    rt: &Runtime,
    clusters: &DeviceClusters,
    settings: &LinkSettings,
) -> Result<DeviceLinks> {
    find_links_on(&Steps::new(rt), clusters, settings)
}

fn find_links_on(
    steps: &Steps,
    clusters: &DeviceClusters,
    settings: &LinkSettings,
) -> Result<DeviceLinks> {
    settings.validate()?;
    let sectors = Sectors::occupied(&clusters.row_offsets.to_vec()?);
    let hits = steps.run(GRID, |rt| Hits::of(rt, clusters, &sectors, settings))?;
    let raw = steps.run(NEIGHBOURS, |rt| {
        hits.link(rt, &clusters.row_offsets, &sectors, settings)
    })?;
    steps.run(CHAINS, |rt| follow_chains(rt, raw))
}

/// The sectors from the first that has clusters to the last, which one launch serves together.
struct Sectors(Range<usize>);

impl Sectors {
    fn occupied(row_offsets: &[u32]) -> Self {
        let start = row_offsets
            .partition_point(|&offset| offset == 0)
            .saturating_sub(1)
            / ROWS;
        let end = row_offsets
            .partition_point(|offset| Some(offset) < row_offsets.last())
            .div_ceil(ROWS);
        Self(start.min(end)..end)
    }

    /// A block for each row, and a run for each sector.
    fn setup(&self) -> LaunchSetup<'static> {
        Grid::blocks(ROWS).run_range(self.0.clone())
    }

    /// These sectors' part of a table of offsets for all rows.
    fn tiling<'a>(&self, offsets: &'a Buffer<u32>) -> Result<Part<'a, u32>> {
        Ok(offsets.part(self.0.start * ROWS..=self.0.end * ROWS)?)
    }
}

/// The clusters as hits: at rounded positions, and in the order of the cells of their row's grid.
struct Hits {
    grids: Buffer<RowGrid>,
    /// Each row's table of where its cells' hits start, and where each table starts.
    cells: Buffer<u32>,
    cell_offsets: Buffer<u32>,
    points: Buffer<Point>,
    clusters: Buffer<u32>,
}

impl Hits {
    fn of(
        rt: &Runtime,
        clusters: &DeviceClusters,
        sectors: &Sectors,
        settings: &LinkSettings,
    ) -> Result<Self> {
        let (records, row_offsets) = (clusters.records.on(rt)?, clusters.row_offsets.on(rt)?);
        let (n, drift) = (records.len(), Drift::new(settings));
        let (mut grids, mut table_lengths) = (rt.zeroed(ALL_ROWS)?, rt.zeroed(ALL_ROWS)?);
        let mut first_late = rt.upload(&[u32::MAX])?;
        CreateGrid::MEASURE.run_kernel_call_interface(
            rt,
            sectors.setup(),
            drift,
            &records,
            &row_offsets,
            &mut grids,
            &mut table_lengths,
            &mut first_late,
        )?;
        let late = first_late.read_at(0)? as usize;
        if late < n {
            return Err(outside(records.read_at(late)?, settings.max_time_bin));
        }
        let tables = Offsets::of(rt, &table_lengths)?;
        let mut hits = Self {
            grids,
            cells: rt.uninitialized(tables.total)?,
            cell_offsets: tables.starts,
            points: rt.uninitialized(n)?,
            clusters: rt.uninitialized(n)?,
        };
        let rows = sectors.tiling(&row_offsets)?;
        CreateGrid::FILL.run_tuned(
            rt,
            sectors.setup(),
            drift,
            &records,
            &row_offsets,
            &hits.grids,
            hits.cells.tiles_at(&sectors.tiling(&hits.cell_offsets)?),
            rt.uninitialized(n)?.tiles_at(&rows),
            hits.points.tiles_at(&rows),
            hits.clusters.tiles_at(&rows),
        )?;
        Ok(hits)
    }

    /// The raw links, up and down.
    fn link(
        self,
        rt: &Runtime,
        row_offsets: &Buffer<u32>,
        sectors: &Sectors,
        settings: &LinkSettings,
    ) -> Result<[Buffer<i32>; 2]> {
        let row_offsets = row_offsets.on(rt)?;
        let (n, rows) = (self.points.len(), sectors.tiling(&row_offsets)?);
        let (mut up, mut down) = (rt.uninitialized(n)?, rt.uninitialized(n)?);
        NeighboursFinder::run_tuned(
            rt,
            sectors.setup(),
            Search::new(settings),
            &row_offsets,
            &self.cell_offsets.on(rt)?,
            &self.grids.on(rt)?,
            &self.cells.on(rt)?,
            &self.points.on(rt)?,
            &self.clusters.on(rt)?,
            up.tiles_at(&rows),
            down.tiles_at(&rows),
        )?;
        Ok([up, down])
    }
}

/// Cleans the raw links and finds the start hits.
fn follow_chains(
    rt: &Runtime,
    [mut up_raw, mut down_raw]: [Buffer<i32>; 2],
) -> Result<DeviceLinks> {
    up_raw.move_to(rt)?;
    down_raw.move_to(rt)?;
    let n = up_raw.len();
    let (mut up, mut down) = (rt.uninitialized(n)?, rt.uninitialized(n)?);
    NeighboursCleaner::run_kernel_call_interface(
        rt,
        Grid::items(n),
        &up_raw,
        &down_raw,
        &mut up,
        &mut down,
    )?;

    let mut counts = rt.uninitialized(n.div_ceil(CLUSTERS_PER_BLOCK))?;
    let chunks = Grid::blocks(counts.len());
    StartHitsFinder::COUNT.run_kernel_call_interface(rt, chunks, &up, &down, &mut counts)?;
    let found = Offsets::of(rt, &counts)?;
    let mut starts = rt.uninitialized(found.total)?;
    StartHitsFinder::PACK.run_kernel_call_interface(
        rt,
        chunks,
        &up,
        &down,
        starts.tiles_at(&found.starts),
    )?;
    Ok(DeviceLinks {
        up_raw,
        down_raw,
        up,
        down,
        starts,
    })
}
