//! `y = Aᵀ (A x)` with a thread for each row and then each column, modelled on PolyBench/GPU.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Atax;

#[gpuca_kernel(Atax, rows)]
fn atax_rows(a: &[f32], x: &[f32], tmp: Items<f32>) {
    let ny = x.len();
    for (i, tmp) in tmp {
        let row = &a[i * ny..(i + 1) * ny];
        *tmp = row.iter().zip(x).map(|(a, x)| a * x).sum();
    }
}

#[gpuca_kernel(Atax, columns)]
fn atax_columns(ny: usize, a: &[f32], tmp: &[f32], y: Items<f32>) {
    for (j, y) in y {
        *y = a.chunks_exact(ny).zip(tmp).map(|(row, t)| row[j] * t).sum();
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, nx, ny) = (bench.rt, bench.size(4096, 70), bench.size(4096, 50));
    let (a, x) = (
        bench.floats(nx * ny, -1.0, 1.0),
        bench.floats(ny, -1.0, 1.0),
    );
    let (our_a, our_x) = (rt.upload(&a)?, rt.upload(&x)?);
    let (mut our_tmp, mut our_y) = (rt.zeroed::<f32>(nx)?, rt.zeroed::<f32>(ny)?);
    let (a, x) = (bench.twin(&a)?, bench.twin(&x)?);
    let (tmp, y) = (
        bench.twin(&vec![0.0_f32; nx])?,
        bench.twin(&vec![0.0_f32; ny])?,
    );
    bench.time(
        || {
            Atax::ROWS.run_kernel_call_interface(
                rt,
                Grid::items(nx),
                &our_a,
                &our_x,
                &mut our_tmp,
            )?;
            Atax::COLUMNS.run_kernel_call_interface(
                rt,
                Grid::items(ny),
                ny,
                &our_a,
                &our_tmp,
                &mut our_y,
            )
        },
        &[
            launch!(
                atax_rows,
                [nx.div_ceil(256)],
                [256],
                nx as i32,
                ny as i32,
                a,
                x,
                tmp
            ),
            launch!(
                atax_columns,
                [ny.div_ceil(256)],
                [256],
                nx as i32,
                ny as i32,
                a,
                tmp,
                y
            ),
        ],
    )?;
    bench.same_bits(&our_tmp.to_vec()?, tmp)?;
    bench.same_bits(&our_y.to_vec()?, y)
}
