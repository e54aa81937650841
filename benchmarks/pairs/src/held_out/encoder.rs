//! The sum of a token's embedding and its position's, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Encoder;

#[gpuca_kernel(Encoder, default_kernel)]
fn encoder(
    context: usize,
    channels: usize,
    tokens: &[u32],
    wte: &[f32],
    wpe: &[f32],
    out: Items<f32>,
) {
    for (i, out) in out {
        let (row, channel) = (i / channels, i % channels);
        let (token, position) = (tokens[row] as usize, row % context);
        *out = wte[token * channels + channel] + wpe[position * channels + channel];
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, batches, context) = (bench.rt, bench.size(64, 3), bench.size(1024, 11));
    let (channels, vocabulary) = (bench.size(768, 48), bench.size(50257, 97));
    let n = batches * context * channels;
    let tokens = bench.words(batches * context, vocabulary as u32);
    let wte = bench.floats(vocabulary * channels, -1.0, 1.0);
    let wpe = bench.floats(context * channels, -1.0, 1.0);

    let (our_tokens, our_wte, our_wpe) = (rt.upload(&tokens)?, rt.upload(&wte)?, rt.upload(&wpe)?);
    let mut out = rt.zeroed(n)?;
    let (tokens, wte, wpe) = (bench.twin(&tokens)?, bench.twin(&wte)?, bench.twin(&wpe)?);
    let twin = bench.twin(&vec![0.0; n])?;
    bench.time(
        || {
            let grid = Grid::items(n);
            Encoder::run_kernel_call_interface(
                rt,
                grid,
                context,
                channels,
                &our_tokens,
                &our_wte,
                &our_wpe,
                &mut out,
            )
        },
        &[launch!(
            encoder,
            [n.div_ceil(256)],
            [256],
            n as i32,
            context as i32,
            channels as i32,
            tokens,
            wte,
            wpe,
            twin
        )],
    )?;
    bench.same_bits(&out.to_vec()?, twin)
}
