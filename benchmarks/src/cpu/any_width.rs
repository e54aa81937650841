//! Kernels of any width beside loops over rayon's chunks.

use std::hint::black_box;

use gpuca::prelude::*;
use rayon::prelude::*;

use super::{Case, vectorised};
use crate::{Result, measure::Comparison, random_floats, random_words, saxpy};

const TARGET: f64 = 1.15;
const RAYON: &str = "a rayon loop";
const SIDE: usize = 1 << 13;
const ITEMS: usize = SIDE * SIDE;
const CHUNK: usize = 1 << 14;

pub fn all() -> Result<Vec<Comparison>> {
    let (floats, words) = (random_floats(ITEMS), random_words(ITEMS));
    let all = [
        saxpy("saxpy, 2^26", &floats, 2)?,
        saxpy("saxpy, 2^20", &floats[..1 << 20], 64)?,
        stencil(&floats)?,
        reduction(&words)?,
        histogram(&floats)?,
    ];
    Ok(all.map(|comparison| comparison.with_target(TARGET)).into())
}

fn saxpy(work: &str, input: &[f32], times: u32) -> Result<Comparison> {
    let a = black_box(saxpy::FACTOR);
    let case = Case {
        work,
        input,
        output_len: input.len(),
        times,
    };
    case.against(RAYON, saxpy::launch, |x, y| {
        let chunks = y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK));
        chunks.for_each(|(y, x)| {
            vectorised(
                #[inline(always)]
                || y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x),
            );
        });
        Ok(())
    })
}

struct AnyWidth;

/// A block for each row.
#[gpuca_kernel(AnyWidth, stencil)]
fn average_neighbours(block: &mut Block, n: usize, input: &[f32], output: Tiles<f32>) {
    let y = block.index();
    if y == 0 || y == n - 1 {
        return;
    }
    for x in block.range(1..n - 1) {
        let i = y * n + x;
        let sum = input[i] + input[i - 1] + input[i + 1] + input[i - n] + input[i + n];
        output.of(block)[x] = 0.2 * sum;
    }
}

fn stencil(input: &[f32]) -> Result<Comparison> {
    let n = black_box(SIDE);
    let case = Case {
        work: "stencil, 8192^2",
        input,
        output_len: ITEMS,
        times: 2,
    };
    case.against(
        RAYON,
        |rt, input, output| {
            AnyWidth::STENCIL.run_kernel_call_interface(rt, Grid::blocks(n), n, input, output)
        },
        |input, output: &mut [f32]| {
            let rows = output[n..n * (n - 1)].par_chunks_mut(n).enumerate();
            rows.for_each(|(y, output)| {
                let inner = |start: usize| &input[y * n + start..][..n - 2];
                let [above, left, centre, right, below] =
                    [1, n, n + 1, n + 2, 2 * n + 1].map(inner);
                vectorised(
                    #[inline(always)]
                    move || {
                        for (x, output) in output[1..n - 1].iter_mut().enumerate() {
                            *output = 0.2 * (centre[x] + left[x] + right[x] + above[x] + below[x]);
                        }
                    },
                );
            });
            Ok(())
        },
    )
}

#[gpuca_kernel(AnyWidth, reduction)]
fn add_up(block: &mut Block, input: &[u32], total: Scatter<u32>) {
    let mut sum = 0_u32;
    for i in block.grid_range(0..input.len()) {
        sum = sum.wrapping_add(input[i]);
    }
    let sum = block.reduce(sum, u32::wrapping_add);
    if block.thread_index() == 0 {
        total.atomic_add(0, sum);
    }
}

fn reduction(input: &[u32]) -> Result<Comparison> {
    let case = Case {
        work: "reduction, 2^26",
        input,
        output_len: 1,
        times: 4,
    };
    case.against(
        RAYON,
        |rt, input, total| {
            AnyWidth::REDUCTION.run_kernel_call_interface(rt, Grid::auto(), input, total)
        },
        |input, total: &mut [u32]| {
            let sums = input.par_chunks(CHUNK).map(|words| {
                vectorised(
                    #[inline(always)]
                    || words.iter().copied().fold(0, u32::wrapping_add),
                )
            });
            total[0] = total[0].wrapping_add(sums.reduce(|| 0, u32::wrapping_add));
            Ok(())
        },
    )
}

#[gpuca_fn]
fn bin(value: f32) -> usize {
    (((value + 0.5) * 256.0) as u32).min(255) as usize
}

#[gpuca_kernel(AnyWidth, histogram)]
fn count_bins(block: &mut Block<[u32; 256]>, input: &[f32], counts: Scatter<u32>) {
    for bin in block.range(0..256) {
        block.shared[bin] = 0;
    }
    block.sync();
    for i in block.grid_range(0..input.len()) {
        block.shared[bin(input[i])].atomic_add(1);
    }
    block.sync();
    for bin in block.range(0..256) {
        counts.atomic_add(bin, block.shared[bin]);
    }
}

fn histogram(input: &[f32]) -> Result<Comparison> {
    let case = Case {
        work: "histogram, 2^26",
        input,
        output_len: 256,
        times: 1,
    };
    let count = |values: &[f32]| {
        vectorised(
            #[inline(always)]
            || {
                let mut counts = [0_u32; 256];
                values.iter().for_each(|&value| counts[bin(value)] += 1);
                counts
            },
        )
    };
    let add =
        |left: [u32; 256], right: [u32; 256]| std::array::from_fn(|bin| left[bin] + right[bin]);
    case.against(
        RAYON,
        |rt, input, counts| {
            AnyWidth::HISTOGRAM.run_kernel_call_interface(rt, Grid::auto(), input, counts)
        },
        |input, counts: &mut [u32]| {
            let new = input
                .par_chunks(4 * CHUNK)
                .map(count)
                .reduce(|| [0; 256], add);
            counts
                .iter_mut()
                .zip(new)
                .for_each(|(count, new)| *count += new);
            Ok(())
        },
    )
}
