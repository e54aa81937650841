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
    /// Hands `visit` each hit in the cells that the window touches, in hit order, for as long as it
    /// returns `true`. It also says whether the hit lies in the window, which is too hard to
    /// predict for a branch.
    fn visit_cells(
        &self,
        (low, high): (Point, Point),
        cells: &[u32],
        points: &[Point],
        mut visit: impl FnMut(u32, Point, bool) -> bool,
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
                if !visit(hit, point, inside) {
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
    /// Each thread's first K up candidates. The thread is the fast index, which avoids bank conflicts.
    up_hits: [[u32; THREADS]; K],
}

/// How far a pair bends, from the offsets of its hits from the one in the middle, each scaled by
/// the other's `dx`. These are the bits of a square, which order as it does, with NaN last. Unlike
/// floats, their minimum can be taken in any order, and so with vector instructions.
#[gpuca_fn]
fn cost_of(down: Point, up: Point) -> u32 {
    let (ey, ez) = (down.y - up.y, down.z - up.z);
    (ey * ey + ez * ez).to_bits()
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
        up_row.visit_cells(window, cells, points, |up, _, inside| {
            if ups < K {
                self.up_hits[ups][thread] = up;
            } else {
                spill[ups] = up;
            }
            ups += inside as usize;
            ups < MAX_UP
        });
        if ups == 0 {
            return None;
        }

        let up_offset = |up: u32| scaled_offset(dx_down, hit, points[up as usize]);
        // In registers. Places beyond the last candidate repeat it.
        let (mut up_y, mut up_z) = ([0.0; K], [0.0; K]);
        gpuca::unroll(0);
        for k in 0..K {
            let offset = up_offset(self.up_hits[k.min(ups - 1)][thread]);
            (up_y[k], up_z[k]) = (offset.y, offset.z);
        }
        let spilled = &spill[K..ups.max(K)];
        let cost_with = |down: Point, k: usize| {
            cost_of(
                down,
                Point {
                    y: up_y[k],
                    z: up_z[k],
                },
            )
        };

        let limit = (36.0 * (dx_up * dx_up + dx_down * dx_down)).to_bits();
        let (mut least, mut best_down) = (limit, 0);
        let window = search.window(hit, dx_down, self.ratio_down);
        self.rows[DOWN].visit_cells(window, cells, points, |down, point, inside| {
            let (offset, mut cost) = (scaled_offset(dx_up, hit, point), u32::MAX);
            gpuca::unroll(0);
            for k in 0..K {
                cost = cost.min(cost_with(offset, k));
            }
            if !spilled.is_empty() && inside {
                for &up in spilled {
                    cost = cost.min(cost_of(offset, up_offset(up)));
                }
            }
            let is_better = inside & (cost < least);
            least = if is_better { cost } else { least };
            best_down = if is_better { down } else { best_down };
            true
        });
        if least == limit {
            return None;
        }

        // The first up candidate that gave that cost.
        let (offset, mut first) = (scaled_offset(dx_up, hit, points[best_down as usize]), K);
        gpuca::unroll(0);
        for k in 0..K {
            first = first.min(if cost_with(offset, k) == least { k } else { K });
        }
        if first < K {
            return Some((best_down, self.up_hits[first][thread]));
        }
        let fits = |up: &&u32| cost_of(offset, up_offset(**up)) == least;
        spilled.iter().find(fits).map(|up| (best_down, *up))
    }
}

pub(super) struct NeighboursFinder;

/// Writes the raw links of each row's clusters.
#[gpuca_kernel(
    NeighboursFinder,
    default_kernel,
    max_threads = THREADS,
    any_width,
    instances = [(8, 256), (6, 256), (16, 128)],
    tuned = [sm_90: (6, 256), cpu: (16, 128)]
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
