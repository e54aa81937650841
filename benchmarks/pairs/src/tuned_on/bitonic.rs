//! Global merge steps of a bitonic sort of keys and values, modelled on the CUDA samples' sorting networks.

use std::mem::swap;

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const STEPS: usize = 6;

struct Bitonic;

/// Always writes both places, so a repetition on ordered data moves as much memory as the first.
#[gpuca_kernel(Bitonic, default_kernel)]
fn merge_step(
    block: &Block,
    n: usize,
    size: usize,
    stride: usize,
    keys: Scatter<u32>,
    values: Scatter<u32>,
) {
    for pair in block.grid_range(0..n / 2) {
        let low = 2 * pair - (pair & (stride - 1));
        let high = low + stride;
        let ascending = low & size == 0;
        let mut a = (keys.get(low), values.get(low));
        let mut b = (keys.get(high), values.get(high));
        if (a.0 > b.0) == ascending {
            swap(&mut a, &mut b);
        }
        for (place, (key, value)) in [(low, a), (high, b)] {
            keys.set(place, key);
            values.set(place, value);
        }
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n) = (bench.rt, bench.size(1 << 24, 1 << 10));
    let size = n / 4;
    let strides: Vec<usize> = (1..=STEPS).map(|step| size >> step).collect();
    let (keys, values) = (bench.words(n, u32::MAX), (0..n as u32).collect::<Vec<_>>());
    let (mut our_keys, mut our_values) = (rt.upload(&keys)?, rt.upload(&values)?);
    let (keys, values) = (bench.twin(&keys)?, bench.twin(&values)?);
    let launches: Vec<_> = strides
        .iter()
        .map(|&stride| {
            launch!(
                merge_step,
                [(n / 2).div_ceil(256)],
                [256],
                n as i32,
                size as i32,
                stride as i32,
                keys,
                values
            )
        })
        .collect();
    bench.time(
        || {
            strides.iter().try_for_each(|&stride| {
                Bitonic::run_kernel_call_interface(
                    rt,
                    Grid::items(n / 2),
                    n,
                    size,
                    stride,
                    &mut our_keys,
                    &mut our_values,
                )
            })
        },
        &launches,
    )?;
    bench.same_bits(&our_keys.to_vec()?, keys)?;
    bench.same_bits(&our_values.to_vec()?, values)
}
