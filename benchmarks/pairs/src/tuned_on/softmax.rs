//! Softmax with a block for each row, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Softmax;

#[gpuca_kernel(Softmax, default_kernel)]
fn softmax(block: &mut Block, columns: usize, input: &[f32], out: Tiles<f32>) {
    let start = block.index() * columns;
    let row = &input[start..start + columns];

    let max = block
        .range(0..columns)
        .map(|i| row[i])
        .fold(f32::NEG_INFINITY, f32::max);
    let max = block.reduce(max, f32::max);
    let sum: f32 = block.range(0..columns).map(|i| (row[i] - max).exp()).sum();
    let scale = 1.0 / block.sum(sum);

    for i in block.range(0..columns) {
        out.of(block)[i] = (row[i] - max).exp() * scale;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, columns) = (bench.rt, bench.size(16 * 1024, 5), bench.size(4096, 600));
    let n = rows * columns;
    let input = bench.floats(n, -10.0, 10.0);
    let (our_input, mut out) = (rt.upload(&input)?, rt.zeroed(n)?);
    let (input, twin) = (bench.twin(&input)?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || {
            Softmax::run_kernel_call_interface(
                rt,
                Grid::blocks(rows),
                columns,
                &our_input,
                &mut out,
            )
        },
        &[launch!(softmax, [rows], [256], columns as i32, input, twin)],
    )?;
    // The tolerance is absolute here, and the probabilities are far below 1.
    bench.close(&out.to_vec()?, twin, 1e-6)
}
