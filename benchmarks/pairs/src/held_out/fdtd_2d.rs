//! Time steps of a two-dimensional electromagnetic field (FDTD), modelled on PolyBench/GPU.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Fdtd;

#[gpuca_kernel(Fdtd, ey)]
fn update_ey(ny: usize, t: usize, source: &[f32], hz: &[f32], ey: Items<f32>) {
    for (at, ey) in ey {
        if at < ny {
            *ey = source[t];
        } else {
            *ey -= 0.5 * (hz[at] - hz[at - ny]);
        }
    }
}

#[gpuca_kernel(Fdtd, ex)]
fn update_ex(ny: usize, hz: &[f32], ex: Items<f32>) {
    for (at, ex) in ex {
        let j = at % ny;
        if j > 0 {
            *ex -= 0.5 * (hz[at] - hz[at - 1]);
        }
    }
}

#[gpuca_kernel(Fdtd, hz)]
fn update_hz(nx: usize, ny: usize, ex: &[f32], ey: &[f32], hz: Items<f32>) {
    for (at, hz) in hz {
        let (i, j) = (at / ny, at % ny);
        if i + 1 < nx && j + 1 < ny {
            *hz -= 0.7 * (ex[at + 1] - ex[at] + ey[at + ny] - ey[at]);
        }
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, nx, ny, steps) = (
        bench.rt,
        bench.size(2048, 23),
        bench.size(2048, 37),
        bench.size(10, 2),
    );
    let n = nx * ny;
    // The scheme is stable, so the fields stay finite as repetitions go on from one another.
    let [ex, ey, hz] = [n; 3].map(|len| bench.floats(len, -1.0, 1.0));
    let source = bench.floats(steps, -1.0, 1.0);
    let (mut our_ex, mut our_ey, mut our_hz) = (rt.upload(&ex)?, rt.upload(&ey)?, rt.upload(&hz)?);
    let our_source = rt.upload(&source)?;
    let (ex, ey, hz) = (bench.twin(&ex)?, bench.twin(&ey)?, bench.twin(&hz)?);
    let source = bench.twin(&source)?;
    let blocks = n.div_ceil(256);
    let launches: Vec<_> = (0..steps)
        .flat_map(|t| {
            [
                launch!(
                    update_ey,
                    [blocks],
                    [256],
                    nx as i32,
                    ny as i32,
                    t as i32,
                    source,
                    hz,
                    ey
                ),
                launch!(update_ex, [blocks], [256], nx as i32, ny as i32, hz, ex),
                launch!(update_hz, [blocks], [256], nx as i32, ny as i32, ex, ey, hz),
            ]
        })
        .collect();
    bench.time(
        || {
            for t in 0..steps {
                Fdtd::EY.run_kernel_call_interface(
                    rt,
                    Grid::items(n),
                    ny,
                    t,
                    &our_source,
                    &our_hz,
                    &mut our_ey,
                )?;
                Fdtd::EX.run_kernel_call_interface(rt, Grid::items(n), ny, &our_hz, &mut our_ex)?;
                Fdtd::HZ.run_kernel_call_interface(
                    rt,
                    Grid::items(n),
                    nx,
                    ny,
                    &our_ex,
                    &our_ey,
                    &mut our_hz,
                )?;
            }
            Ok(())
        },
        &launches,
    )?;
    bench.same_bits(&our_ex.to_vec()?, ex)?;
    bench.same_bits(&our_ey.to_vec()?, ey)?;
    bench.same_bits(&our_hz.to_vec()?, hz)
}
