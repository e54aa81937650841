//! The forward pass of layer normalisation with a warp for each row, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const WARP: usize = 32;
const ROWS_PER_BLOCK: usize = 8;
const EPSILON: f32 = 1e-5;

#[gpuca_fn]
fn warp_total(block: &mut Block, mut value: f32) -> f32 {
    for mask in [16, 8, 4, 2, 1] {
        value += block.warp_shuffle_xor(value, mask);
    }
    value
}

struct LayerNorm;

#[gpuca_kernel(LayerNorm, default_kernel, threads = WARP * ROWS_PER_BLOCK)]
#[expect(clippy::too_many_arguments)]
fn layer_norm(
    block: &mut Block,
    channels: usize,
    input: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: Tiles<f32>,
    means: Scatter<f32>,
    rstds: Scatter<f32>,
) {
    let (warp, lane) = (block.warp_index(), block.lane());
    let row = block.index() * ROWS_PER_BLOCK + warp;
    if row >= means.len() {
        return;
    }
    let x = &input[row * channels..][..channels];

    let sum = x.iter().skip(lane).step_by(WARP).sum();
    let mean = warp_total(block, sum) / channels as f32;
    let squares = x
        .iter()
        .skip(lane)
        .step_by(WARP)
        .map(|&x| (x - mean) * (x - mean))
        .sum();
    let variance = warp_total(block, squares) / channels as f32;
    let rstd = 1.0 / (variance + EPSILON).sqrt();
    if lane == 0 {
        means.set(row, mean);
        rstds.set(row, rstd);
    }

    let out = &mut out.of(block)[warp * channels..][..channels];
    for c in (lane..channels).step_by(WARP) {
        out[c] = (x[c] - mean) * rstd * weight[c] + bias[c];
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, channels) = (bench.rt, bench.size(64 * 1024, 21), bench.size(768, 100));
    let (n, blocks) = (rows * channels, rows.div_ceil(ROWS_PER_BLOCK));
    let input = bench.floats(n, -1.0, 3.0);
    let (weight, bias) = (
        bench.floats(channels, 0.5, 1.5),
        bench.floats(channels, -0.5, 0.5),
    );

    let (our_input, our_weight, our_bias) =
        (rt.upload(&input)?, rt.upload(&weight)?, rt.upload(&bias)?);
    let (mut out, mut means, mut rstds) = (rt.zeroed(n)?, rt.zeroed(rows)?, rt.zeroed(rows)?);
    let (input, weight, bias) = (
        bench.twin(&input)?,
        bench.twin(&weight)?,
        bench.twin(&bias)?,
    );
    let twin_out = bench.twin(&vec![0.0; n])?;
    let (twin_means, twin_rstds) = (bench.twin(&vec![0.0; rows])?, bench.twin(&vec![0.0; rows])?);
    bench.time(
        || {
            LayerNorm::run_kernel_call_interface(
                rt,
                Grid::blocks(blocks),
                channels,
                &our_input,
                &our_weight,
                &our_bias,
                out.tiles(ROWS_PER_BLOCK * channels),
                &mut means,
                &mut rstds,
            )
        },
        &[launch!(
            layer_norm,
            [blocks],
            [256],
            rows as i32,
            channels as i32,
            input,
            weight,
            bias,
            twin_out,
            twin_means,
            twin_rstds,
        )],
    )?;
    bench.same_bits(&means.to_vec()?, twin_means)?;
    bench.same_bits(&rstds.to_vec()?, twin_rstds)?;
    bench.same_bits(&out.to_vec()?, twin_out)
}
