//! `C = alpha A B + beta C` with a thread for each element, modelled on PolyBench/GPU.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Gemm;

#[gpuca_kernel(Gemm, default_kernel)]
fn gemm(nj: usize, nk: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], c: Items<f32>) {
    for (index, c) in c {
        let (i, j) = (index / nj, index % nj);
        let dot: f32 = (0..nk).map(|k| a[i * nk + k] * b[k * nj + j]).sum();
        *c = alpha * dot + beta * *c;
    }
}

pub fn run(bench: &Bench) -> Result {
    let rt = bench.rt;
    let (ni, nj, nk) = (
        bench.size(1024, 20),
        bench.size(1024, 28),
        bench.size(1024, 17),
    );
    // With `beta` below 1, repetitions converge.
    let (alpha, beta) = (1.5_f32, 0.5_f32);
    let a = bench.floats(ni * nk, -1.0, 1.0);
    let b = bench.floats(nk * nj, -1.0, 1.0);
    let c = bench.floats(ni * nj, -1.0, 1.0);
    let (our_a, our_b, mut our_c) = (rt.upload(&a)?, rt.upload(&b)?, rt.upload(&c)?);
    let (a, b, c) = (bench.twin(&a)?, bench.twin(&b)?, bench.twin(&c)?);
    bench.time(
        || {
            Gemm::run_kernel_call_interface(
                rt,
                Grid::items(ni * nj),
                nj,
                nk,
                alpha,
                beta,
                &our_a,
                &our_b,
                &mut our_c,
            )
        },
        &[launch!(
            gemm,
            [(ni * nj).div_ceil(256)],
            [256],
            ni as i32,
            nj as i32,
            nk as i32,
            alpha,
            beta,
            a,
            b,
            c
        )],
    )?;
    bench.same_bits(&our_c.to_vec()?, c)
}
