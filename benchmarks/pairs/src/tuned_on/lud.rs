//! The first steps of an LU decomposition in place, without pivoting, modelled on Rodinia's lud.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const WIDTH: usize = 32;
const HEIGHT: usize = 8;

struct Lud;

/// Each repetition starts from the same matrix.
#[gpuca_kernel(Lud, restore)]
fn restore(original: &[f32], matrix: Items<f32>) {
    for (i, element) in matrix {
        *element = original[i];
    }
}

#[gpuca_kernel(Lud, scale_column)]
fn scale_column(block: &Block, n: usize, k: usize, matrix: Scatter<f32>) {
    for row in block.grid_range(k + 1..n) {
        matrix.set(row * n + k, matrix.get(row * n + k) / matrix.get(k * n + k));
    }
}

#[gpuca_kernel(Lud, eliminate, threads = (WIDTH, HEIGHT))]
fn eliminate(block: &Block, n: usize, k: usize, matrix: Scatter<f32>) {
    let [x, y, _] = block.global_index_3d();
    let (row, col) = (k + 1 + y, k + 1 + x);
    if row < n && col < n {
        let product = matrix.get(row * n + k) * matrix.get(k * n + col);
        matrix.set(row * n + col, matrix.get(row * n + col) - product);
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n, steps) = (bench.rt, bench.size(4096, 40), bench.size(8, 3));
    let mut original = bench.floats(n * n, -1.0, 1.0);
    // A dominant diagonal needs no pivoting.
    for diagonal in original.iter_mut().step_by(n + 1) {
        *diagonal += n as f32;
    }
    let (our_original, mut our_matrix) = (rt.upload(&original)?, rt.zeroed::<f32>(n * n)?);
    let (original, matrix) = (bench.twin(&original)?, bench.twin(&vec![0.0_f32; n * n])?);

    let mut launches = vec![launch!(
        restore,
        [(n * n).div_ceil(256)],
        [256],
        (n * n) as i32,
        original,
        matrix
    )];
    for k in 0..steps {
        let rest = n - k - 1;
        launches.push(launch!(
            scale_column,
            [rest.div_ceil(256)],
            [256],
            n as i32,
            k as i32,
            matrix
        ));
        launches.push(launch!(
            eliminate,
            [rest.div_ceil(WIDTH), rest.div_ceil(HEIGHT)],
            [WIDTH as u32, HEIGHT as u32],
            n as i32,
            k as i32,
            matrix,
        ));
    }
    bench.time(
        || {
            Lud::RESTORE.run_kernel_call_interface(
                rt,
                Grid::items(n * n),
                &our_original,
                &mut our_matrix,
            )?;
            for k in 0..steps {
                let rest = n - k - 1;
                Lud::SCALE_COLUMN.run_kernel_call_interface(
                    rt,
                    Grid::items(rest),
                    n,
                    k,
                    &mut our_matrix,
                )?;
                let grid = Grid::blocks([rest.div_ceil(WIDTH), rest.div_ceil(HEIGHT)]);
                Lud::ELIMINATE.run_kernel_call_interface(rt, grid, n, k, &mut our_matrix)?;
            }
            Ok(())
        },
        &launches,
    )?;
    bench.same_bits(&our_matrix.to_vec()?, matrix)
}
