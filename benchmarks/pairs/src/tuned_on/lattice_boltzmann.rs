//! Two D2Q9 steps of collision and streaming on a periodic grid with obstacles, modelled on Parboil's lbm.

use std::array;

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const Q: usize = 9;
const VELOCITIES: [(i32, i32); Q] = [
    (0, 0),
    (1, 0),
    (0, 1),
    (-1, 0),
    (0, -1),
    (1, 1),
    (-1, 1),
    (-1, -1),
    (1, -1),
];
const OPPOSITE: [usize; Q] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const WEIGHTS: [f32; Q] = [
    4.0 / 9.0,
    1.0 / 9.0,
    1.0 / 9.0,
    1.0 / 9.0,
    1.0 / 9.0,
    1.0 / 36.0,
    1.0 / 36.0,
    1.0 / 36.0,
    1.0 / 36.0,
];

#[gpuca_fn]
fn collide(f: [f32; Q], omega: f32) -> [f32; Q] {
    let density: f32 = f.iter().sum();
    let (mut ux, mut uy) = (0.0, 0.0);
    for (population, (cx, cy)) in f.into_iter().zip(VELOCITIES) {
        ux += population * cx as f32;
        uy += population * cy as f32;
    }
    let (ux, uy) = (ux / density, uy / density);
    let speed_squared = ux * ux + uy * uy;
    array::from_fn(|q| {
        let (cx, cy) = VELOCITIES[q];
        let along = cx as f32 * ux + cy as f32 * uy;
        let equilibrium =
            WEIGHTS[q] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * speed_squared);
        f[q] + omega * (equilibrium - f[q])
    })
}

#[gpuca_fn]
fn neighbour(place: usize, step: i32, len: usize) -> usize {
    match step {
        1 if place + 1 == len => 0,
        1 => place + 1,
        -1 if place == 0 => len - 1,
        -1 => place - 1,
        _ => place,
    }
}

struct Lbm;

#[gpuca_kernel(Lbm, default_kernel)]
fn collide_and_stream(
    block: &Block,
    width: usize,
    height: usize,
    omega: f32,
    solid: &[u8],
    source: &[f32],
    target: Scatter<f32>,
) {
    let cells = width * height;
    for cell in block.grid_range(0..cells) {
        let f: [f32; Q] = array::from_fn(|q| source[q * cells + cell]);
        let after = if solid[cell] != 0 {
            OPPOSITE.map(|q| f[q])
        } else {
            collide(f, omega)
        };
        let (x, y) = (cell % width, cell / width);
        for (q, &(cx, cy)) in VELOCITIES.iter().enumerate() {
            let to = neighbour(y, cy, height) * width + neighbour(x, cx, width);
            target.set(q * cells + to, after[q]);
        }
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, width, height) = (bench.rt, bench.size(2048, 36), bench.size(2000, 20));
    let (cells, omega) = (width * height, 1.7_f32);
    let solid: Vec<u8> = bench
        .words(cells, 50)
        .into_iter()
        .map(|draw| u8::from(draw == 0))
        .collect();
    let mut first = bench.floats(Q * cells, 0.9, 1.1);
    for (plane, weight) in first.chunks_mut(cells).zip(WEIGHTS) {
        for population in plane {
            *population *= weight;
        }
    }
    let (our_solid, our_first) = (rt.upload(&solid)?, rt.upload(&first)?);
    let (mut our_middle, mut our_last) =
        (rt.zeroed::<f32>(Q * cells)?, rt.zeroed::<f32>(Q * cells)?);
    let (solid, first) = (bench.twin(&solid)?, bench.twin(&first)?);
    let zeros = vec![0.0_f32; Q * cells];
    let (middle, last) = (bench.twin(&zeros)?, bench.twin(&zeros)?);

    bench.time(
        || {
            let grid = || Grid::items(cells);
            Lbm::run_kernel_call_interface(
                rt,
                grid(),
                width,
                height,
                omega,
                &our_solid,
                &our_first,
                &mut our_middle,
            )?;
            Lbm::run_kernel_call_interface(
                rt,
                grid(),
                width,
                height,
                omega,
                &our_solid,
                &our_middle,
                &mut our_last,
            )
        },
        &[(first, middle), (middle, last)].map(|(from, to)| {
            let blocks = cells.div_ceil(256);
            launch!(
                collide_and_stream,
                [blocks],
                [256],
                width as i32,
                height as i32,
                omega,
                solid,
                from,
                to
            )
        }),
    )?;
    bench.same_bits(&our_middle.to_vec()?, middle)?;
    bench.same_bits(&our_last.to_vec()?, last)
}
