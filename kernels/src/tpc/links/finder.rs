//! The neighbours finder: for each hit, the pair of hits two rows up and down that is straightest.

use gpuca::prelude::*;

use super::grid::{Point, RowGrid};
use super::{LinkSettings, NO_LINK};
use crate::tpc::geometry::{ROW_X, ROWS};

/// Only this many up candidates count, the first in hit order.
const MAX_UP: usize = 40;
/// Neighbours lie this many rows away.
const ROW_STEP: usize = 2;

// Places in the shared arrays of three.
const THIS: usize = 0;
const UP: usize = 1;
const DOWN: usize = 2;

/// The size of the search window.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Search {
    area: f32,
    dz_dr: f32,
}

impl Search {
    pub fn new(settings: &LinkSettings) -> Self {
        Self {
            area: settings.search_area,
            dz_dr: settings.search_dz_dr,
        }
    }
}

#[gpuca_fn]
impl Search {
    /// The corners of the window around `hit`, in a row `dx` away and `ratio` times as far out.
    fn window(&self, hit: Point, dx: f32, ratio: f32) -> (Point, Point) {
        let y = hit.y * ratio;
        let (z, reach) = if self.dz_dr == 0.0 {
            (hit.z * ratio, self.area)
        } else {
            (hit.z, dx.abs() * self.dz_dr)
        };
        (
            Point {
                y: y - self.area,
                z: z - reach,
            },
            Point {
                y: y + self.area,
                z: z + reach,
            },
        )
    }
}

/// A row's grid, and where its hits and its table of cells start.
#[derive(Clone, Copy, DeviceType)]
struct RowDescriptor {
    grid: RowGrid,
    first_hit: u32,
    first_cell: u32,
}

#[gpuca_fn]
impl RowDescriptor {
    /// Hands `visit` each hit in the window, in hit order, for as long as it returns `true`.
    fn candidates(
        &self,
        (low, high): (Point, Point),
        cells: &[u32],
        points: &[Point],
        mut visit: impl FnMut(u32, Point) -> bool,
    ) {
        let RowGrid { y, z } = &self.grid;
        let (y_start, y_end) = (y.cell(low.y), y.cell(high.y) + 1);
        for z_cell in z.cell(low.z)..z.cell(high.z) + 1 {
            let line = self.first_cell + z_cell * y.cells;
            let start = self.first_hit + cells[(line + y_start) as usize];
            let end = self.first_hit + cells[(line + y_end) as usize];
            for hit in start..end {
                let point = points[hit as usize];
                let inside = (low.y <= point.y)
                    & (point.y <= high.y)
                    & (low.z <= point.z)
                    & (point.z <= high.z);
                if inside && !visit(hit, point) {
                    return;
                }
            }
        }
    }
}

/// The finder's shared memory, for blocks of up to `THREADS` threads.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct FinderMemory<const K: usize, const THREADS: usize> {
    hits: u32,
    dx_up: f32,
    dx_down: f32,
    ratio_up: f32,
    ratio_down: f32,
    row_numbers: [u32; 3],
    rows: [RowDescriptor; 3],
    // Each thread's first K up candidates. The thread is the fast index, which avoids bank conflicts.
    up_y: [[f32; THREADS]; K],
    up_z: [[f32; THREADS]; K],
    up_hit: [[u32; THREADS]; K],
}

/// A pair of hits, and how far it bends.
#[derive(Clone, Copy, DeviceType)]
struct Pair {
    cost: f32,
    hits: Option<(u32, u32)>,
}

#[gpuca_fn]
impl Pair {
    /// Becomes the pair of `down` and `up` if that costs less. The points are their offsets from
    /// the hit in the middle, each scaled by the other's `dx`.
    fn consider(&mut self, down: u32, down_offset: Point, up: u32, up_offset: Point) {
        let (ey, ez) = (down_offset.y - up_offset.y, down_offset.z - up_offset.z);
        let cost = ey * ey + ez * ez;
        if cost < self.cost {
            *self = Self {
                cost,
                hits: Some((down, up)),
            };
        }
    }
}

#[gpuca_fn]
fn scaled_offset(scale: f32, from: Point, to: Point) -> Point {
    Point {
        y: scale * (to.y - from.y),
        z: scale * (to.z - from.z),
    }
}

#[gpuca_fn]
impl<const K: usize, const THREADS: usize> FinderMemory<K, THREADS> {
    /// The best (down, up) pair for a hit. Up candidates beyond the first `K` go to `spill`.
    fn best_pair(
        &mut self,
        thread: usize,
        spill: &mut [u32; MAX_UP],
        search: Search,
        hit: Point,
        cells: &[u32],
        points: &[Point],
    ) -> Option<(u32, u32)> {
        let (dx_up, dx_down) = (self.dx_up, self.dx_down);
        let mut ups = 0;
        let window = search.window(hit, dx_up, self.ratio_up);
        let up_row = self.rows[UP];
        up_row.candidates(window, cells, points, |up, point| {
            if ups < K {
                let offset = scaled_offset(dx_down, hit, point);
                self.up_y[ups][thread] = offset.y;
                self.up_z[ups][thread] = offset.z;
                self.up_hit[ups][thread] = up;
            } else {
                spill[ups] = up;
            }
            ups += 1;
            ups < MAX_UP
        });
        if ups == 0 {
            return None;
        }

        let mut best = Pair {
            cost: 36.0 * (dx_up * dx_up + dx_down * dx_down),
            hits: None,
        };
        let window = search.window(hit, dx_down, self.ratio_down);
        self.rows[DOWN].candidates(window, cells, points, |down, point| {
            let down_offset = scaled_offset(dx_up, hit, point);
            for k in 0..K {
                if k < ups {
                    let offset = Point {
                        y: self.up_y[k][thread],
                        z: self.up_z[k][thread],
                    };
                    best.consider(down, down_offset, self.up_hit[k][thread], offset);
                }
            }
            for &up in &spill[K..ups.max(K)] {
                best.consider(
                    down,
                    down_offset,
                    up,
                    scaled_offset(dx_down, hit, points[up as usize]),
                );
            }
            true
        });
        best.hits
    }
}

pub(super) struct NeighboursFinder;

/// Writes the raw links of each row's clusters.
#[gpuca_kernel(
    NeighboursFinder,
    default_kernel,
    max_threads = THREADS,
    instances = [(4, 640), (4, 256), (6, 256), (8, 128)],
    tuned = [sm_90: (6, 256), cpu: (8, 128)]
)]
#[allow(clippy::too_many_arguments)]
fn find_neighbours<const K: usize, const THREADS: usize>(
    block: &mut Block<FinderMemory<K, THREADS>>,
    search: Search,
    row_offsets: &[u32],
    cell_offsets: &[u32],
    grids: &[RowGrid],
    cells: &[u32],
    points: &[Point],
    cluster_of_hit: &[u32],
    links_up: Tiles<i32>,
    links_down: Tiles<i32>,
) {
    let local_row = block.index();
    let row = block.run_index() * ROWS + local_row;
    let hits_in = |row: usize| row_offsets[row + 1] - row_offsets[row];
    let has_neighbours = (ROW_STEP..ROWS - ROW_STEP).contains(&local_row)
        && hits_in(row) > 0
        && hits_in(row + ROW_STEP) > 0
        && hits_in(row - ROW_STEP) > 0;
    if !has_neighbours {
        for i in block.range(0..hits_in(row) as usize) {
            links_up.of(block)[i] = NO_LINK;
            links_down.of(block)[i] = NO_LINK;
        }
        return;
    }

    let thread = block.thread_index();
    if thread == 0 {
        let (x, x_up, x_down) = (
            ROW_X[local_row],
            ROW_X[local_row + ROW_STEP],
            ROW_X[local_row - ROW_STEP],
        );
        block.shared.hits = hits_in(row);
        block.shared.dx_up = x_up - x;
        block.shared.dx_down = x_down - x;
        block.shared.ratio_up = x_up / x;
        block.shared.ratio_down = x_down / x;
        block.shared.row_numbers = [row as u32, (row + ROW_STEP) as u32, (row - ROW_STEP) as u32];
    }
    block.sync();
    for place in block.range(0..3) {
        let row = block.shared.row_numbers[place] as usize;
        block.shared.rows[place] = RowDescriptor {
            grid: grids[row],
            first_hit: row_offsets[row],
            first_cell: cell_offsets[row],
        };
    }
    block.sync();

    let mut spill = [0; MAX_UP];
    let first = block.shared.rows[THIS].first_hit as usize;
    for hit in block.range(first..first + block.shared.hits as usize) {
        let (down, up) =
            match block
                .shared
                .best_pair(thread, &mut spill, search, points[hit], cells, points)
            {
                Some((down, up)) => (
                    cluster_of_hit[down as usize] as i32,
                    cluster_of_hit[up as usize] as i32,
                ),
                None => (NO_LINK, NO_LINK),
            };
        let cluster = cluster_of_hit[hit] as usize - first;
        links_up.of(block)[cluster] = up;
        links_down.of(block)[cluster] = down;
    }
}
