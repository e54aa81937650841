//! Lennard-Jones forces over a neighbour list, modelled on SHOC's MD.

use std::array;

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

/// An atom's neighbours are the others in a cube of this many lattice sites a side.
const CUBE: usize = 5;
const SPACING: f32 = 1.1;

struct LennardJones;

/// The `k`th neighbour of atom `i` is at `k * atoms + i`, so that a warp reads adjacent entries.
#[gpuca_kernel(LennardJones, default_kernel)]
fn lj_forces(
    cutoff_squared: f32,
    lj1: f32,
    lj2: f32,
    count: usize,
    positions: &[[f32; 3]],
    neighbours: &[u32],
    forces: Items<[f32; 3]>,
) {
    let atoms = positions.len();
    for (i, force) in forces {
        let here = positions[i];
        let mut total = [0.0_f32; 3];
        for j in (0..count).map(|k| neighbours[k * atoms + i] as usize) {
            let there = positions[j];
            let delta: [f32; 3] = array::from_fn(|axis| here[axis] - there[axis]);
            let r2: f32 = delta.iter().map(|d| d * d).sum();
            if r2 < cutoff_squared {
                let r2_inverse = 1.0 / r2;
                let r6_inverse = r2_inverse * r2_inverse * r2_inverse;
                let strength = r2_inverse * r6_inverse * (lj1 * r6_inverse - lj2);
                for (total, d) in total.iter_mut().zip(delta) {
                    *total += d * strength;
                }
            }
        }
        *force = total;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, side) = (bench.rt, bench.size(72, 7));
    let (n, count) = (side.pow(3), CUBE.pow(3) - 1);
    let (cutoff_squared, lj1, lj2) = (9.0_f32, 48.0_f32, 24.0_f32);

    let site = |i: usize, side: usize| [i % side, i / side % side, i / (side * side)];
    let sites: Vec<_> = (0..n).map(|i| site(i, side)).collect();
    let jitter = bench.floats(3 * n, -0.1, 0.1);
    let positions: Vec<[f32; 3]> = (sites.iter().zip(jitter.as_chunks::<3>().0))
        .map(|(site, jitter)| array::from_fn(|axis| site[axis] as f32 * SPACING + jitter[axis]))
        .collect();
    // Wrapping keeps the lists equally long; such neighbours lie beyond the cutoff.
    let wrapped: Vec<_> = (0..side + CUBE)
        .map(|c| (c + side - CUBE / 2) % side)
        .collect();
    let mut neighbours = Vec::with_capacity(count * n);
    for [dx, dy, dz] in (0..=count)
        .filter(|&k| k != count / 2)
        .map(|k| site(k, CUBE))
    {
        neighbours.extend(sites.iter().map(|[x, y, z]| {
            ((wrapped[z + dz] * side + wrapped[y + dy]) * side + wrapped[x + dx]) as u32
        }));
    }

    let (our_positions, our_neighbours, mut forces) = (
        rt.upload(&positions)?,
        rt.upload(&neighbours)?,
        rt.zeroed(n)?,
    );
    let (positions, neighbours) = (bench.twin(&positions)?, bench.twin(&neighbours)?);
    let twin = bench.twin(&vec![[0.0_f32; 3]; n])?;
    bench.time(
        || {
            LennardJones::run_kernel_call_interface(
                rt,
                Grid::items(n),
                cutoff_squared,
                lj1,
                lj2,
                count,
                &our_positions,
                &our_neighbours,
                &mut forces,
            )
        },
        &[launch!(
            lj_forces,
            [n.div_ceil(256)],
            [256],
            n as i32,
            cutoff_squared,
            lj1,
            lj2,
            count as i32,
            positions,
            neighbours,
            twin
        )],
    )?;
    bench.same_bits(&forces.to_vec()?, twin)
}
