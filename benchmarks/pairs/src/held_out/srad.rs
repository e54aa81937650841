//! One iteration of speckle-reducing anisotropic diffusion, modelled on Rodinia's srad.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

/// The differences between a pixel's neighbours and itself.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Gradient {
    north: f32,
    south: f32,
    west: f32,
    east: f32,
}

#[gpuca_fn]
impl Gradient {
    fn diffusion_coefficient(self, pixel: f32, q0_squared: f32) -> f32 {
        let Self {
            north,
            south,
            west,
            east,
        } = self;
        let g2 = (north * north + south * south + west * west + east * east) / (pixel * pixel);
        let laplacian = (north + south + west + east) / pixel;
        let numerator = 0.5 * g2 - 0.0625 * laplacian.powi(2);
        let q_squared = numerator / (1.0 + 0.25 * laplacian).powi(2);
        let excess = (q_squared - q0_squared) / (q0_squared * (1.0 + q0_squared));
        (1.0 / (1.0 + excess)).clamp(0.0, 1.0)
    }
}

struct Srad;

#[gpuca_kernel(Srad, prepare)]
fn prepare(
    rows: usize,
    cols: usize,
    q0_squared: f32,
    image: &[f32],
    gradients: Items<Gradient>,
    coefficients: Items<f32>,
) {
    for ((i, gradient), (_, coefficient)) in gradients.zip(coefficients) {
        let (row, col) = (i / cols, i % cols);
        let pixel = image[i];
        *gradient = Gradient {
            north: if row > 0 {
                image[i - cols] - pixel
            } else {
                0.0
            },
            south: if row + 1 < rows {
                image[i + cols] - pixel
            } else {
                0.0
            },
            west: if col > 0 { image[i - 1] - pixel } else { 0.0 },
            east: if col + 1 < cols {
                image[i + 1] - pixel
            } else {
                0.0
            },
        };
        *coefficient = gradient.diffusion_coefficient(pixel, q0_squared);
    }
}

#[gpuca_kernel(Srad, diffuse)]
fn diffuse(
    rows: usize,
    cols: usize,
    lambda: f32,
    image: &[f32],
    gradients: &[Gradient],
    coefficients: &[f32],
    out: Items<f32>,
) {
    for (i, out) in out {
        let (row, col) = (i / cols, i % cols);
        let here = coefficients[i];
        let south = if row + 1 < rows {
            coefficients[i + cols]
        } else {
            here
        };
        let east = if col + 1 < cols {
            coefficients[i + 1]
        } else {
            here
        };
        let d = &gradients[i];
        let divergence = here * d.north + south * d.south + here * d.west + east * d.east;
        *out = image[i] + 0.25 * lambda * divergence;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, cols) = (bench.rt, bench.size(4000, 30), bench.size(4096, 45));
    let n = rows * cols;
    let (q0_squared, lambda) = (0.08_f32, 0.5_f32);
    let image = bench.floats(n, 1.0, 2.7);
    let our_image = rt.upload(&image)?;
    let mut our_gradients = rt.zeroed::<Gradient>(n)?;
    let (mut our_coefficients, mut our_out) = (rt.zeroed::<f32>(n)?, rt.zeroed::<f32>(n)?);
    let image = bench.twin(&image)?;
    let gradients = bench.twin(&vec![0.0_f32; 4 * n])?;
    let zeros = vec![0.0_f32; n];
    let (coefficients, out) = (bench.twin(&zeros)?, bench.twin(&zeros)?);

    let (blocks, height, width) = (n.div_ceil(256), rows as i32, cols as i32);
    bench.time(
        || {
            Srad::PREPARE.run_kernel_call_interface(
                rt,
                Grid::items(n),
                rows,
                cols,
                q0_squared,
                &our_image,
                &mut our_gradients,
                &mut our_coefficients,
            )?;
            Srad::DIFFUSE.run_kernel_call_interface(
                rt,
                Grid::items(n),
                rows,
                cols,
                lambda,
                &our_image,
                &our_gradients,
                &our_coefficients,
                &mut our_out,
            )
        },
        &[
            launch!(
                srad_prepare,
                [blocks],
                [256],
                height,
                width,
                q0_squared,
                image,
                gradients,
                coefficients
            ),
            launch!(
                srad_diffuse,
                [blocks],
                [256],
                height,
                width,
                lambda,
                image,
                gradients,
                coefficients,
                out
            ),
        ],
    )?;
    let flat: Vec<f32> = our_gradients
        .to_vec()?
        .iter()
        .flat_map(|d| [d.north, d.south, d.west, d.east])
        .collect();
    bench.same_bits(&flat, gradients)?;
    bench.same_bits(&our_coefficients.to_vec()?, coefficients)?;
    bench.same_bits(&our_out.to_vec()?, out)
}
