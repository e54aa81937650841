//! The dot product of two vectors of doubles, modelled on BabelStream.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Dot;

// Which terms a block gets depends on its width.
#[gpuca_kernel(Dot, partial, threads = 256)]
fn dot_partial(block: &mut Block, a: &[f64], b: &[f64], sums: Scatter<f64>) {
    let part: f64 = block.grid_range(0..a.len()).map(|i| a[i] * b[i]).sum();
    let sum = block.sum(part);
    if block.thread_index() == 0 {
        sums.set(block.index(), sum);
    }
}

#[gpuca_kernel(Dot, finish)]
fn dot_finish(block: &mut Block, sums: &[f64], total: Scatter<f64>) {
    let part: f64 = block.range(0..sums.len()).map(|i| sums[i]).sum();
    let sum = block.sum(part);
    if block.thread_index() == 0 {
        total.set(0, sum);
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n, blocks) = (bench.rt, bench.size(1 << 25, 3000), bench.size(1024, 4));
    // Multiples of 1/256, so that the sum is exact in any order.
    let vector = || -> Vec<f64> {
        let words = bench.words(n, 512);
        words
            .into_iter()
            .map(|w| f64::from(w) / 256.0 - 1.0)
            .collect()
    };
    let (a, b) = (vector(), vector());
    let (our_a, our_b) = (rt.upload(&a)?, rt.upload(&b)?);
    let (mut our_sums, mut our_total) = (rt.zeroed::<f64>(blocks)?, rt.zeroed::<f64>(1)?);
    let (a, b) = (bench.twin(&a)?, bench.twin(&b)?);
    let (sums, total) = (bench.twin(&vec![0.0_f64; blocks])?, bench.twin(&[0.0_f64])?);
    bench.time(
        || {
            Dot::PARTIAL.run_kernel_call_interface(
                rt,
                Grid::blocks(blocks),
                &our_a,
                &our_b,
                &mut our_sums,
            )?;
            Dot::FINISH.run_kernel_call_interface(rt, Grid::blocks(1), &our_sums, &mut our_total)
        },
        &[
            launch!(dot_partial, [blocks], [256], n as i32, a, b, sums),
            launch!(dot_finish, [1], [256], blocks as i32, sums, total),
        ],
    )?;
    bench.same_bits(&our_total.to_vec()?, total)
}
