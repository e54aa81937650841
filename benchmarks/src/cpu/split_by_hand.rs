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

/// So that no vector straddles two cache lines.
#[repr(align(64))]
struct Aligned<T>(T);

pub fn product(n: usize, input: &[f32], output: &mut [f32]) {
    let bands = output.par_chunks_mut(64 * n).enumerate();
    bands.for_each(|(by, band)| {
        vectorised(
            #[inline(always)]
            move || {
                let (left, right) = (
                    &mut Aligned([[0.0; 16]; 64]).0,
                    &mut Aligned([[0.0; 64]; 16]).0,
                );
                for column in (0..n).step_by(64) {
                    let sums = &mut Aligned([[0.0; 64]; 64]).0;
                    for start in (0..n).step_by(16) {
                        for y in 0..64 {
                            left[y].copy_from_slice(&input[(by * 64 + y) * n + start..][..16]);
                        }
                        for k in 0..16 {
                            right[k].copy_from_slice(&input[(n + start + k) * n + column..][..64]);
                        }
                        add_product(sums, left, right);
                    }
                    for y in 0..64 {
                        band[y * n + column..][..64].copy_from_slice(&sums[y]);
                    }
                }
            },
        );
    });
}

/// Four sums of each of a row's 16 threads stay in registers through the tile.
#[inline(always)]
fn add_product(sums: &mut [[f32; 64]; 64], left: &[[f32; 16]; 64], right: &[[f32; 64]; 16]) {
    // Unrolled, the loop over `k` would have LLVM hoist its loads and spill them.
    let depth = std::hint::black_box(16).min(16);
    for y in 0..16 {
        for j in 0..4 {
            let mut held = [[0.0; 16]; 4];
            for i in 0..4 {
                held[i].copy_from_slice(&sums[y + 16 * i][16 * j..][..16]);
            }
            for k in 0..depth {
                for i in 0..4 {
                    for x in 0..16 {
                        held[i][x] = left[y + 16 * i][k].mul_add(right[k][16 * j + x], held[i][x]);
                    }
                }
            }
            for i in 0..4 {
                sums[y + 16 * i][16 * j..][..16].copy_from_slice(&held[i]);
            }
        }
    }
}
