//! The covariance matrix of `n` samples of `m` variables, modelled on PolyBench/GPU.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Covariance;

#[gpuca_kernel(Covariance, means)]
fn column_means(n: usize, m: usize, data: &[f32], means: Items<f32>) {
    for (j, mean) in means {
        *mean = data[j..].iter().step_by(m).sum::<f32>() / n as f32;
    }
}

#[gpuca_kernel(Covariance, centre)]
fn centre(data: &[f32], means: &[f32], centred: Items<f32>) {
    centred.for_each(|(at, value)| *value = data[at] - means[at % means.len()]);
}

#[gpuca_kernel(Covariance, products, threads = (32, 8))]
fn products(block: &Block, n: usize, m: usize, centred: &[f32], matrix: Scatter<f32>) {
    let [column, row, _] = block.global_index_3d();
    // The matrix is symmetric, so the upper triangle's threads fill both halves.
    if row <= column && column < m {
        let mut sum = 0.0;
        for sample in centred.chunks(m) {
            sum += sample[row] * sample[column];
        }
        let covariance = sum / (n - 1) as f32;
        matrix.set(row * m + column, covariance);
        matrix.set(column * m + row, covariance);
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n, m) = (bench.rt, bench.size(2048, 19), bench.size(1024, 37));
    let data = bench.floats(n * m, 0.0, 10.0);
    let (our_data, mut our_means) = (rt.upload(&data)?, rt.zeroed::<f32>(m)?);
    let (mut our_centred, mut our_matrix) = (rt.zeroed::<f32>(n * m)?, rt.zeroed::<f32>(m * m)?);
    let zeros = |len| bench.twin(&vec![0.0_f32; len]);
    let (data, means, centred, matrix) =
        (bench.twin(&data)?, zeros(m)?, zeros(n * m)?, zeros(m * m)?);
    let (across, down) = (m.div_ceil(32), m.div_ceil(8));
    bench.time(
        || {
            Covariance::MEANS.run_kernel_call_interface(
                rt,
                Grid::items(m),
                n,
                m,
                &our_data,
                &mut our_means,
            )?;
            Covariance::CENTRE.run_kernel_call_interface(
                rt,
                Grid::items(n * m),
                &our_data,
                &our_means,
                &mut our_centred,
            )?;
            Covariance::PRODUCTS.run_kernel_call_interface(
                rt,
                Grid::blocks([across, down]),
                n,
                m,
                &our_centred,
                &mut our_matrix,
            )
        },
        &[
            launch!(
                column_means,
                [m.div_ceil(256)],
                [256],
                n as i32,
                m as i32,
                data,
                means
            ),
            launch!(
                centre,
                [(n * m).div_ceil(256)],
                [256],
                n as i32,
                m as i32,
                data,
                means,
                centred
            ),
            launch!(
                products,
                [across, down],
                [32, 8],
                n as i32,
                m as i32,
                centred,
                matrix
            ),
        ],
    )?;
    bench.same_bits(&our_means.to_vec()?, means)?;
    bench.same_bits(&our_centred.to_vec()?, centred)?;
    bench.same_bits(&our_matrix.to_vec()?, matrix)
}
