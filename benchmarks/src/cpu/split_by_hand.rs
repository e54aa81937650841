//! Kernels of `kernels.rs`, split by hand at their barriers into loops that vectorise.

// The loops index several arrays, as the kernels do.
#![allow(clippy::needless_range_loop)]

use rayon::prelude::*;

use super::vectorised;

pub fn transpose(n: usize, input: &[f32], output: &mut [f32]) {
    let bands = output.par_chunks_mut(32 * n).enumerate();
    bands.for_each(|(bx, band)| {
        vectorised(
            #[inline(always)]
            move || {
                let mut shared = [[0.0; 33]; 32];
                for by in 0..n / 32 {
                    for y in 0..32 {
                        shared[y][..32]
                            .copy_from_slice(&input[(by * 32 + y) * n + bx * 32..][..32]);
                    }
                    for y in 0..32 {
                        let row = &mut band[y * n + by * 32..][..32];
                        for x in 0..32 {
                            row[x] = shared[x][y];
                        }
                    }
                }
            },
        );
    });
}

/// Each of 256 threads first adds up `EACH` items.
pub fn tree_sum<const EACH: usize>(input: &[f32], output: &mut [f32]) {
    const BLOCKS: usize = 64;
    let chunks = output
        .par_chunks_mut(BLOCKS)
        .zip(input.par_chunks(BLOCKS * EACH * 256));
    chunks.for_each(|(output, input)| {
        vectorised(
            #[inline(always)]
            move || {
                for (output, input) in output.iter_mut().zip(input.chunks_exact(EACH * 256)) {
                    let mut shared = [0.0; 256];
                    for t in 0..256 {
                        shared[t] = (0..EACH).fold(0.0, |sum, k| sum + input[k * 256 + t]);
                    }
                    for half in [128, 64, 32, 16, 8, 4, 2, 1] {
                        let (low, high) = shared.split_at_mut(half);
                        low.iter_mut()
                            .zip(high)
                            .for_each(|(low, high)| *low += *high);
                    }
                    *output = shared[0];
                }
            },
        );
    });
}

/// The sums of a row of 16 threads lie side by side, and stay in registers through a tile.
pub fn product(n: usize, input: &[f32], output: &mut [f32]) {
    let bands = output.par_chunks_mut(64 * n).enumerate();
    bands.for_each(|(by, band)| {
        vectorised(
            #[inline(always)]
            move || {
                let (mut left, mut right) = ([[0.0_f32; 16]; 64], [[0.0_f32; 64]; 16]);
                for column in (0..n).step_by(64) {
                    let mut sums = [[0.0_f32; 64]; 64];
                    for start in (0..n).step_by(16) {
                        for y in 0..64 {
                            left[y].copy_from_slice(&input[(by * 64 + y) * n + start..][..16]);
                        }
                        for k in 0..16 {
                            right[k].copy_from_slice(&input[(n + start + k) * n + column..][..64]);
                        }
                        for y in 0..64 {
                            let mut row = sums[y];
                            for k in 0..16 {
                                for x in 0..64 {
                                    row[x] = left[y][k].mul_add(right[k][x], row[x]);
                                }
                            }
                            sums[y] = row;
                        }
                    }
                    for y in 0..64 {
                        band[y * n + column..][..64].copy_from_slice(&sums[y]);
                    }
                }
            },
        );
    });
}
