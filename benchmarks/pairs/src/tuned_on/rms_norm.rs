//! RMS normalisation of bfloat16 values with a block for each row, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const EPSILON: f32 = 1e-5;

#[gpuca_fn]
fn from_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds a finite value to nearest, and a tie to even.
#[gpuca_fn]
fn to_bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    ((bits + 0x7fff + ((bits >> 16) & 1)) >> 16) as u16
}

struct RmsNorm;

#[gpuca_kernel(RmsNorm, default_kernel)]
fn rms_norm(block: &mut Block, input: &[u16], weight: &[u16], out: Tiles<u16>) {
    let channels = weight.len();
    let row = &input[block.index() * channels..][..channels];

    let mut squares = 0.0;
    for c in block.range(0..channels) {
        squares += from_bf16(row[c]).powi(2);
    }
    let mean_square = block.sum(squares) / channels as f32;
    let scale = (mean_square + EPSILON).sqrt().recip();

    for c in block.range(0..channels) {
        out.of(block)[c] = to_bf16(from_bf16(row[c]) * scale * from_bf16(weight[c]));
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, channels) = (bench.rt, bench.size(16 * 1024, 5), bench.size(4096, 600));
    let n = rows * channels;
    // On this grid a row's squares add up exactly in any order, so no rounding to bfloat16 can flip.
    let input: Vec<u16> = bench
        .words(n, 128)
        .into_iter()
        .map(|k| to_bf16((k as f32 - 64.0) / 16.0))
        .collect();
    let weight: Vec<u16> = bench
        .floats(channels, 0.5, 1.5)
        .into_iter()
        .map(to_bf16)
        .collect();

    let (our_input, our_weight, mut out) = (rt.upload(&input)?, rt.upload(&weight)?, rt.zeroed(n)?);
    let (input, weight, twin) = (
        bench.twin(&input)?,
        bench.twin(&weight)?,
        bench.twin(&vec![0_u16; n])?,
    );
    bench.time(
        || {
            RmsNorm::run_kernel_call_interface(
                rt,
                Grid::blocks(rows),
                &our_input,
                &our_weight,
                &mut out,
            )
        },
        &[launch!(
            rms_norm,
            [rows],
            [256],
            channels as i32,
            input,
            weight,
            twin
        )],
    )?;
    bench.same_bits(&out.to_vec()?, twin)
}
