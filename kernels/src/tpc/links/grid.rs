//! The grid of a row, and the kernels that turn a row's clusters into hits in the order of its cells.

use gpuca::prelude::*;

use super::LinkSettings;
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::{PAD_WIDTH, ROW_PADS, ROWS, SECTORS_PER_SIDE};

const DRIFT_LENGTH: f32 = 249.725;
/// The codes of a position span this many steps.
const CODE_STEPS: f32 = 16_777_213.0;
/// Up to this many hits in a cell are ordered by comparing each with all others.
const SMALL_CELL: u32 = 64;

/// A position within a row, in cm.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(8))]
pub(super) struct Point {
    pub y: f32,
    pub z: f32,
}

/// How time turns into z.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Drift {
    velocity: f32,
    time_offset: f32,
    max_time_bin: f32,
}

impl Drift {
    pub fn new(settings: &LinkSettings) -> Self {
        Self {
            velocity: settings.drift_velocity,
            time_offset: settings.time_offset,
            max_time_bin: settings.max_time_bin as f32,
        }
    }
}

/// How the clusters of one row turn into positions.
#[derive(Clone, Copy, DeviceType)]
struct Placement {
    drift: Drift,
    side: f32,
    middle_pad: f32,
    pad_width: f32,
}

#[gpuca_fn]
impl Placement {
    fn new(drift: Drift, sector: usize, row: usize) -> Self {
        Self {
            drift,
            side: if sector < SECTORS_PER_SIDE { 1.0 } else { -1.0 },
            middle_pad: 0.5 * (ROW_PADS[row] as f32 - 1.0),
            pad_width: PAD_WIDTH[row],
        }
    }

    fn of(&self, cluster: &Cluster) -> Point {
        let bins = cluster.time as f32 / 64.0 - self.drift.time_offset - self.drift.max_time_bin;
        Point {
            y: self.side * ((cluster.pad as f32 / 64.0 - self.middle_pad) * self.pad_width),
            // The two 250s round, so they must not be cancelled.
            z: self.side * (250.0 - (bins * self.drift.velocity + 250.0)),
        }
    }
}

/// The cells of a row along y or z, and the rounding of positions that goes with them.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Axis {
    low: f32,
    inverse_size: f32,
    step: f32,
    inverse_step: f32,
    pub cells: u32,
}

#[gpuca_fn]
impl Axis {
    fn new(low: f32, high: f32, wanted_size: f32) -> Self {
        let cells = ((high - low) / wanted_size.clamp(2.0, 1000.0) + 1.0) as u32;
        let size = ((high + 0.1 - low) / cells as f32).max(2.0);
        let step = (low + cells as f32 * size - low) * (1.0 / CODE_STEPS);
        Self {
            low,
            inverse_size: 1.0 / size,
            step,
            inverse_step: 1.0 / step,
            cells,
        }
    }

    pub fn cell(&self, position: f32) -> u32 {
        (((position - self.low) * self.inverse_size) as u32).min(self.cells - 1)
    }

    fn code(&self, position: f32) -> u32 {
        ((position - self.low) * self.inverse_step + 0.5) as u32
    }

    fn position(&self, code: u32) -> f32 {
        self.low + code as f32 * self.step
    }
}

/// The grid of a row. Cell `z * y.cells + y` has its first hit at that index of the row's table.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct RowGrid {
    pub y: Axis,
    pub z: Axis,
}

#[gpuca_fn]
impl RowGrid {
    /// Aims at one hit per cell.
    fn new(bounds: Bounds, hits: usize) -> Self {
        let Bounds { low, high } = bounds;
        let mut span = high.z - low.z;
        let mut stretch = 1.0;
        if span > DRIFT_LENGTH + 20.0 {
            stretch = span / DRIFT_LENGTH;
            span = DRIFT_LENGTH;
        }
        let density = 1.0 / (hits as f32 / stretch).sqrt();
        Self {
            y: Axis::new(low.y, high.y, (high.y - low.y) * density),
            z: Axis::new(low.z, high.z, span * density),
        }
    }

    fn cell(&self, point: Point) -> usize {
        (self.z.cell(point.z) * self.y.cells + self.y.cell(point.y)) as usize
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Bounds {
    low: Point,
    high: Point,
}

#[gpuca_fn]
impl Bounds {
    fn of(point: Point) -> Self {
        Self {
            low: point,
            high: point,
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            low: Point {
                y: self.low.y.min(other.low.y),
                z: self.low.z.min(other.low.z),
            },
            high: Point {
                y: self.high.y.max(other.high.y),
                z: self.high.z.max(other.high.z),
            },
        }
    }
}

/// What decides the order of the hits in a row, most significant first.
#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
#[repr(C, align(16))]
pub(super) struct HitKey {
    cell: u32,
    y_code: u32,
    z_code: u32,
    cluster: u32,
}

pub(super) struct CreateGrid;

/// Lays a grid over each row, and says how long the row's table of cells is.
/// Lowers `first_late` to the index of each cluster that lies after the frame's last bin.
#[gpuca_kernel(CreateGrid, measure, max_threads = 384)]
fn measure_rows(
    block: &mut Block,
    drift: Drift,
    clusters: &[Cluster],
    row_offsets: &[u32],
    grids: Scatter<RowGrid>,
    table_lengths: Scatter<u32>,
    first_late: Scatter<u32>,
) {
    let row = block.run_index() * ROWS + block.index();
    let clusters = &clusters[row_offsets[row] as usize..row_offsets[row + 1] as usize];
    if clusters.is_empty() {
        return;
    }
    let placement = Placement::new(drift, row / ROWS, row % ROWS);
    let mut bounds = Bounds::of(placement.of(&clusters[0]));
    for i in block.range(0..clusters.len()) {
        bounds = bounds.join(Bounds::of(placement.of(&clusters[i])));
        if (clusters[i].time / 64) as f32 > drift.max_time_bin {
            first_late.atomic_min(0, row_offsets[row] + i as u32);
        }
    }
    let bounds = block.reduce(bounds, |a, b| a.join(b));
    if block.thread_index() == 0 {
        let grid = RowGrid::new(bounds, clusters.len());
        grids.set(row, grid);
        table_lengths.set(row, grid.y.cells * grid.z.cells + 1);
    }
}

/// Sorts each row's clusters into its cells by counting, and then orders them within each cell.
#[gpuca_kernel(CreateGrid, fill, max_threads = THREADS, min_blocks = BLOCKS, instances = [(384, 4), (512, 2), (1024, 1), (1024, 2)])]
#[allow(clippy::too_many_arguments)]
fn fill_cells<const THREADS: usize, const BLOCKS: usize>(
    block: &mut Block,
    drift: Drift,
    clusters: &[Cluster],
    row_offsets: &[u32],
    grids: &[RowGrid],
    mut cells: Tiles<u32>,
    mut keys: Tiles<HitKey>,
    mut points: Tiles<Point>,
    mut cluster_of_hit: Tiles<u32>,
) {
    let row = block.run_index() * ROWS + block.index();
    let first = row_offsets[row] as usize;
    let clusters = &clusters[first..row_offsets[row + 1] as usize];
    if clusters.is_empty() {
        return;
    }
    let placement = Placement::new(drift, row / ROWS, row % ROWS);
    let grid = grids[row];

    let table_length = cells.of(block).len();
    for cell in block.range(0..table_length) {
        cells.of(block)[cell] = 0;
    }
    block.sync();
    for i in block.range(0..clusters.len()) {
        cells.of(block)[grid.cell(placement.of(&clusters[i]))].atomic_add(1);
    }
    block.sync();
    let crowded = counts_to_ends(block, &cells);

    // Each cell fills from its end, which leaves its start in the table.
    for i in block.range(0..clusters.len()) {
        let point = placement.of(&clusters[i]);
        let cell = grid.cell(point);
        let slot = cells.of(block)[cell].atomic_sub(1) - 1;
        keys.of(block)[slot as usize] = HitKey {
            cell: cell as u32,
            y_code: grid.y.code(point.y),
            z_code: grid.z.code(point.z),
            cluster: (first + i) as u32,
        };
    }
    if crowded {
        block.sort_tile_by(&keys, 0..clusters.len(), |a, b| a.cmp(b));
    } else {
        block.sync();
    }

    let (cells, keys) = (cells.of_mut(block), keys.of_mut(block));
    for slot in block.range(0..keys.len()) {
        let key = keys[slot];
        let hit = if crowded {
            slot
        } else {
            let (start, end) = (
                cells[key.cell as usize] as usize,
                cells[key.cell as usize + 1] as usize,
            );
            start
                + keys[start..end]
                    .iter()
                    .filter(|other| **other < key)
                    .count()
        };
        points.of_mut(block)[hit] = Point {
            y: grid.y.position(key.y_code),
            z: grid.z.position(key.z_code),
        };
        cluster_of_hit.of_mut(block)[hit] = key.cluster;
    }
}

/// Replaces each cell's count by the end of its hits, and says whether any cell is crowded.
#[gpuca_fn]
fn counts_to_ends(block: &mut Block, cells: &Tiles<u32>) -> bool {
    let (mut before, mut crowded) = (0, false);
    let table_length = cells.of(block).len();
    for cell in block.rounds(0..table_length) {
        let count = cell.map_or(0, |cell| cells.of(block)[cell]);
        let (up_to, total) = block.inclusive_sum(count);
        if let Some(cell) = cell {
            cells.of(block)[cell] = before + up_to;
        }
        before += total;
        crowded |= count > SMALL_CELL;
    }
    block.any(crowded)
}
