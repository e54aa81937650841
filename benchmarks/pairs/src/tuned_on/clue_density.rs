//! The local density of calorimeter hits over neighbouring tiles, modelled on CLUE.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

/// Tiles along each axis of a layer.
const TILES: usize = 64;
const TILE_SIZE: f32 = 5.0;
const EDGE: f32 = -160.0;

#[gpuca_fn]
fn bin(coordinate: f32) -> usize {
    (((coordinate - EDGE) / TILE_SIZE) as usize).min(TILES - 1)
}

#[gpuca_fn]
fn tile_index(layer: usize, column: usize, row: usize) -> usize {
    (layer * TILES + row) * TILES + column
}

struct PointBuffers {
    x: Buffer<f32>,
    y: Buffer<f32>,
    layer: Buffer<u32>,
    weight: Buffer<f32>,
}

#[derive(DeviceType)]
#[gpuca(from = &PointBuffers)]
struct Points<'a> {
    x: &'a [f32],
    y: &'a [f32],
    layer: &'a [u32],
    weight: &'a [f32],
}

struct TileBuffers {
    starts: Buffer<u32>,
    members: Buffer<u32>,
}

#[derive(DeviceType)]
#[gpuca(from = &TileBuffers)]
struct TileLists<'a> {
    starts: &'a [u32],
    members: &'a [u32],
}

#[gpuca_fn]
impl TileLists<'_> {
    fn points_in(&self, tile: usize) -> &[u32] {
        &self.members[self.starts[tile] as usize..self.starts[tile + 1] as usize]
    }
}

struct Clue;

#[gpuca_kernel(Clue, default_kernel)]
fn local_density(dc: f32, points: Points<'_>, tiles: TileLists<'_>, densities: Items<f32>) {
    for (i, density) in densities {
        let (x, y, layer) = (points.x[i], points.y[i], points.layer[i] as usize);
        let mut rho = 0.0;
        for row in bin(y - dc)..=bin(y + dc) {
            for column in bin(x - dc)..=bin(x + dc) {
                for &j in tiles.points_in(tile_index(layer, column, row)) {
                    let j = j as usize;
                    let (dx, dy) = (x - points.x[j], y - points.y[j]);
                    if dx * dx + dy * dy <= dc * dc {
                        let share = if i == j { 1.0 } else { 0.5 };
                        rho += share * points.weight[j];
                    }
                }
            }
        }
        *density = rho;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, layers, per_layer) = (bench.rt, bench.size(96, 2), bench.size(20_000, 600));
    let (n, dc) = (layers * per_layer, 4.0_f32);
    // The few points of a test crowd into a corner, so that they have neighbours.
    let end = EDGE + TILE_SIZE * bench.size(TILES, 14) as f32;
    let (x, y) = (bench.floats(n, EDGE, end), bench.floats(n, EDGE, end));
    let layer: Vec<u32> = (0..n).map(|i| (i / per_layer) as u32).collect();
    let weight = bench.floats(n, 0.1, 2.0);

    let mut lists = vec![Vec::new(); layers * TILES * TILES];
    for (i, (&x, &y)) in x.iter().zip(&y).enumerate() {
        lists[tile_index(layer[i] as usize, bin(x), bin(y))].push(i as u32);
    }
    let (mut starts, mut members) = (vec![0], Vec::new());
    for list in lists {
        members.extend(list);
        starts.push(members.len() as u32);
    }

    let points = PointBuffers {
        x: rt.upload(&x)?,
        y: rt.upload(&y)?,
        layer: rt.upload(&layer)?,
        weight: rt.upload(&weight)?,
    };
    let tiles = TileBuffers {
        starts: rt.upload(&starts)?,
        members: rt.upload(&members)?,
    };
    let mut densities = rt.zeroed(n)?;
    let (x, y, layer, weight) = (
        bench.twin(&x)?,
        bench.twin(&y)?,
        bench.twin(&layer)?,
        bench.twin(&weight)?,
    );
    let (starts, members, twin) = (
        bench.twin(&starts)?,
        bench.twin(&members)?,
        bench.twin(&vec![0.0_f32; n])?,
    );
    bench.time(
        || Clue::run_kernel_call_interface(rt, Grid::items(n), dc, &points, &tiles, &mut densities),
        &[launch!(
            local_density,
            [n.div_ceil(256)],
            [256],
            n as i32,
            dc,
            x,
            y,
            layer,
            weight,
            starts,
            members,
            twin
        )],
    )?;
    bench.same_bits(&densities.to_vec()?, twin)
}
