//! A 3×3×3 convolution of a volume's interior, modelled on PolyBench/GPU.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const WEIGHTS: [[[f32; 3]; 3]; 3] = [
    [[0.2, -0.3, 0.4], [0.5, 0.6, 0.7], [-0.8, -0.9, 0.1]],
    [[-0.4, 0.7, 0.3], [0.9, 1.5, -0.6], [0.2, -0.5, 0.8]],
    [[0.6, 0.1, -0.7], [-0.2, 0.4, 0.9], [0.3, -0.8, 0.5]],
];

#[derive(Clone, Copy, DeviceType)]
struct Shape {
    ni: usize,
    nj: usize,
    nk: usize,
}

#[gpuca_fn]
impl Shape {
    fn at(self, i: usize, j: usize, k: usize) -> usize {
        (i * self.nj + j) * self.nk + k
    }

    fn is_interior(self, i: usize, j: usize, k: usize) -> bool {
        (1..self.ni - 1).contains(&i)
            && (1..self.nj - 1).contains(&j)
            && (1..self.nk - 1).contains(&k)
    }
}

struct Convolution;

#[gpuca_kernel(Convolution, default_kernel, threads = (32, 8))]
fn convolve(block: &Block, shape: Shape, input: &[f32], output: Scatter<f32>) {
    let [k, j, i] = block.global_index_3d();
    if !shape.is_interior(i, j, k) {
        return;
    }
    let mut sum = 0.0;
    for (di, plane) in WEIGHTS.iter().enumerate() {
        for (dj, row) in plane.iter().enumerate() {
            for (dk, weight) in row.iter().enumerate() {
                sum += weight * input[shape.at(i + di - 1, j + dj - 1, k + dk - 1)];
            }
        }
    }
    output.set(shape.at(i, j, k), sum);
}

pub fn run(bench: &Bench) -> Result {
    let rt = bench.rt;
    let (ni, nj, nk) = (bench.size(256, 5), bench.size(256, 11), bench.size(256, 35));
    let (shape, len) = (Shape { ni, nj, nk }, ni * nj * nk);
    let input = bench.floats(len, -1.0, 1.0);
    let (our_input, mut our_output) = (rt.upload(&input)?, rt.zeroed::<f32>(len)?);
    let (input, output) = (bench.twin(&input)?, bench.twin(&vec![0.0_f32; len])?);
    let (across, down) = (nk.div_ceil(32), nj.div_ceil(8));
    bench.time(
        || {
            Convolution::run_kernel_call_interface(
                rt,
                Grid::blocks([across, down, ni]),
                shape,
                &our_input,
                &mut our_output,
            )
        },
        &[launch!(
            convolve,
            [across, down, ni],
            [32, 8],
            ni as i32,
            nj as i32,
            nk as i32,
            input,
            output
        )],
    )?;
    bench.same_bits(&our_output.to_vec()?, output)
}
