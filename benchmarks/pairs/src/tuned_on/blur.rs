//! Gaussian blur of an 8-bit RGBA image with clamped edges, modelled on the CUDA samples' image filters.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

type Rgba = [u8; 4];

struct Blur;

#[gpuca_kernel(Blur, default_kernel)]
fn gaussian_blur(
    width: usize,
    height: usize,
    radius: usize,
    weights: &[f32],
    input: &[Rgba],
    output: Items<Rgba>,
) {
    for (i, out) in output {
        let (x, y) = (i % width, i / width);
        let mut sums = [0.0_f32; 4];
        for (dy, weight_y) in weights.iter().enumerate() {
            let row = (y + dy).saturating_sub(radius).min(height - 1);
            for (dx, weight_x) in weights.iter().enumerate() {
                let column = (x + dx).saturating_sub(radius).min(width - 1);
                let weight = weight_y * weight_x;
                for (sum, channel) in sums.iter_mut().zip(input[row * width + column]) {
                    *sum += weight * f32::from(channel);
                }
            }
        }
        *out = sums.map(|sum| (sum + 0.5) as u8);
    }
}

fn gaussian(radius: usize) -> Vec<f32> {
    let sigma = radius as f32 / 2.0;
    let bell: Vec<f32> = (0..=2 * radius)
        .map(|i| (-0.5 * ((i as f32 - radius as f32) / sigma).powi(2)).exp())
        .collect();
    let total: f32 = bell.iter().sum();
    bell.iter().map(|weight| weight / total).collect()
}

pub fn run(bench: &Bench) -> Result {
    let rt = bench.rt;
    let (width, height, radius) = (bench.size(3840, 37), bench.size(2160, 21), bench.size(4, 2));
    let n = width * height;
    let weights = gaussian(radius);
    let input: Vec<Rgba> = bench
        .words(n, u32::MAX)
        .into_iter()
        .map(u32::to_le_bytes)
        .collect();
    let (our_weights, our_input, mut output) =
        (rt.upload(&weights)?, rt.upload(&input)?, rt.zeroed(n)?);
    let (weights, input, twin) = (
        bench.twin(&weights)?,
        bench.twin(&input)?,
        bench.twin(&vec![[0_u8; 4]; n])?,
    );
    bench.time(
        || {
            Blur::run_kernel_call_interface(
                rt,
                Grid::items(n),
                width,
                height,
                radius,
                &our_weights,
                &our_input,
                &mut output,
            )
        },
        &[launch!(
            gaussian_blur,
            [n.div_ceil(256)],
            [256],
            width as i32,
            height as i32,
            radius as i32,
            weights,
            input,
            twin
        )],
    )?;
    bench.same_bits(&output.to_vec()?, twin)
}
