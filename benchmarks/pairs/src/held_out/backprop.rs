//! A layer's partial forward sums, and the update of its weights, modelled on Rodinia's backprop.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const SIDE: usize = 16;
const ETA: f32 = 0.3;
const MOMENTUM: f32 = 0.3;

#[derive(Clone, Copy, DeviceType)]
struct Scratch {
    inputs: [f32; SIDE],
    products: [[f32; SIDE]; SIDE],
}

struct Backprop;

/// Each block sums `SIDE` inputs for `SIDE` hidden units. Both counts are multiples of `SIDE`.
#[gpuca_kernel(Backprop, forward, threads = (SIDE, SIDE))]
fn forward(
    block: &mut Block<Scratch>,
    hidden: usize,
    inputs: &[f32],
    weights: &[f32],
    partial_sums: Scatter<f32>,
) {
    let [x, y, _] = block.thread_index_3d();
    let [unit, input, _] = block.global_index_3d();
    if x == 0 {
        block.shared.inputs[y] = inputs[input];
    }
    block.sync();
    block.shared.products[y][x] = weights[input * hidden + unit] * block.shared.inputs[y];
    block.sync();

    let mut stride = SIDE / 2;
    while stride > 0 {
        if y < stride {
            block.shared.products[y][x] += block.shared.products[y + stride][x];
        }
        block.sync();
        stride /= 2;
    }
    if y == 0 {
        let [_, group, _] = block.index_3d();
        partial_sums.set(group * hidden + unit, block.shared.products[0][x]);
    }
}

#[gpuca_kernel(Backprop, adjust)]
fn adjust(deltas: &[f32], inputs: &[f32], weights: Items<f32>, changes: Items<f32>) {
    let hidden = deltas.len();
    weights.zip(changes).for_each(|((i, weight), (_, change))| {
        *change = ETA * deltas[i % hidden] * inputs[i / hidden] + MOMENTUM * *change;
        *weight += *change;
    });
}

pub fn run(bench: &Bench) -> Result {
    let (rt, input_count, hidden) = (bench.rt, bench.size(1 << 19, 64), bench.size(64, 32));
    let (n, groups) = (input_count * hidden, input_count / SIDE);
    let (inputs, deltas) = (
        bench.floats(input_count, 0.0, 1.0),
        bench.floats(hidden, -0.01, 0.01),
    );
    let weights = bench.floats(n, -1.0, 1.0);
    let (our_inputs, our_deltas, mut our_weights) = (
        rt.upload(&inputs)?,
        rt.upload(&deltas)?,
        rt.upload(&weights)?,
    );
    let (mut our_changes, mut our_sums) =
        (rt.zeroed::<f32>(n)?, rt.zeroed::<f32>(groups * hidden)?);
    let (inputs, deltas, weights) = (
        bench.twin(&inputs)?,
        bench.twin(&deltas)?,
        bench.twin(&weights)?,
    );
    let (changes, sums) = (
        bench.twin(&vec![0.0_f32; n])?,
        bench.twin(&vec![0.0_f32; groups * hidden])?,
    );

    // The weights carry over between repetitions, but drift only linearly, and alike on both sides.
    bench.time(
        || {
            let grid = Grid::blocks([hidden / SIDE, groups]);
            Backprop::FORWARD.run_kernel_call_interface(
                rt,
                grid,
                hidden,
                &our_inputs,
                &our_weights,
                &mut our_sums,
            )?;
            Backprop::ADJUST.run_kernel_call_interface(
                rt,
                Grid::items(n),
                &our_deltas,
                &our_inputs,
                &mut our_weights,
                &mut our_changes,
            )
        },
        &[
            launch!(
                forward,
                [hidden / SIDE, groups],
                [SIDE as u32, SIDE as u32],
                hidden as i32,
                inputs,
                weights,
                sums
            ),
            launch!(
                adjust,
                [n.div_ceil(256)],
                [256],
                n as i32,
                hidden as i32,
                deltas,
                inputs,
                weights,
                changes
            ),
        ],
    )?;
    bench.same_bits(&our_sums.to_vec()?, sums)?;
    bench.same_bits(&our_weights.to_vec()?, weights)?;
    bench.same_bits(&our_changes.to_vec()?, changes)
}
