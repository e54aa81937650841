//! Kernels as they are ported from CUDA, line by line. Each takes a row's length, an input and an
//! output.

use gpuca::{WARP_SIZE, prelude::*};

/// The channels of an attention head.
pub const HEAD: usize = 64;
pub const EPSILON: f32 = 1e-5;

#[gpuca_fn]
fn warp_reduce_sum<S>(block: &mut Block<S>, mut value: f32) -> f32 {
    let mut offset = WARP_SIZE / 2;
    while offset > 0 {
        value += block.warp_shuffle_xor(value, offset);
        offset /= 2;
    }
    value
}

#[gpuca_fn]
fn warp_reduce_max<S>(block: &mut Block<S>, mut value: f32) -> f32 {
    for offset in [16, 8, 4, 2, 1] {
        value = value.max(block.warp_shuffle_down(value, offset));
    }
    block.warp_shuffle(value, 0)
}

#[gpuca_fn]
fn block_reduce_sum(block: &mut Block<[f32; WARP_SIZE]>, value: f32) -> f32 {
    let (lane, warp) = (block.lane(), block.warp_index());
    let of_warp = warp_reduce_sum(block, value);
    if lane == 0 {
        block.shared[warp] = of_warp;
    }
    block.sync();
    let part = if lane < block.warp_count() {
        block.shared[lane]
    } else {
        0.0
    };
    block.sync();
    warp_reduce_sum(block, part)
}

#[gpuca_fn]
fn tree_reduce_sum(block: &mut Block<[f32; 128]>, value: f32) -> f32 {
    let t = block.thread_index();
    block.shared[t] = value;
    let mut half = block.size() / 2;
    while half > 0 {
        block.sync();
        if t < half {
            block.shared[t] += block.shared[t + half];
        }
        half /= 2;
    }
    block.sync();
    let total = block.shared[0];
    block.sync();
    total
}

pub struct Softmax;

/// A warp for each row.
#[gpuca_kernel(Softmax, default_kernel, threads = 128)]
fn softmax(block: &mut Block, n: usize, input: &[f32], output: Scatter<f32>) {
    let (start, lane) = (block.global_index() / WARP_SIZE * n, block.lane());
    let row = &input[start..start + n];
    let mut largest = f32::NEG_INFINITY;
    for i in (lane..n).step_by(WARP_SIZE) {
        largest = largest.max(row[i]);
    }
    largest = warp_reduce_max(block, largest);
    let mut sum = 0.0;
    for i in (lane..n).step_by(WARP_SIZE) {
        let power = (row[i] - largest).exp();
        output.set(start + i, power);
        sum += power;
    }
    sum = warp_reduce_sum(block, sum);
    for i in (lane..n).step_by(WARP_SIZE) {
        output.set(start + i, output.get(start + i) / sum);
    }
}

pub struct OnlineSoftmax;

/// A warp for each row, at an open width.
#[gpuca_kernel(OnlineSoftmax, default_kernel, max_threads = 128)]
fn online_softmax(block: &mut Block, n: usize, input: &[f32], output: Scatter<f32>) {
    let (start, lane) = (block.global_index() / WARP_SIZE * n, block.lane());
    let (mut largest, mut sum) = (f32::MIN, 0.0);
    for i in (lane..n).step_by(WARP_SIZE) {
        let larger = largest.max(input[start + i]);
        sum = sum * (largest - larger).exp() + (input[start + i] - larger).exp();
        largest = larger;
    }
    for offset in [16, 8, 4, 2, 1] {
        let other_largest = block.warp_shuffle_xor(largest, offset);
        let other_sum = block.warp_shuffle_xor(sum, offset);
        let larger = largest.max(other_largest);
        sum = sum * (largest - larger).exp() + other_sum * (other_largest - larger).exp();
        largest = larger;
    }
    for i in (lane..n).step_by(WARP_SIZE) {
        output.set(start + i, (input[start + i] - largest).exp() / sum);
    }
}

/// A block for each row. `$sum` adds up `$part` over `$block`.
macro_rules! layer_norm {
    ($class:ident, $name:ident, $shared:ty, $threads:literal, |$block:ident, $part:ident| $sum:expr) => {
        pub struct $class;

        #[gpuca_kernel($class, default_kernel, threads = $threads)]
        fn $name($block: &mut Block<$shared>, n: usize, input: &[f32], output: Scatter<f32>) {
            let start = $block.index() * n;
            let row = &input[start..start + n];
            let mut $part = 0.0;
            for i in $block.range(0..n) {
                $part += row[i];
            }
            let mean = $sum / n as f32;
            $part = 0.0;
            for i in $block.range(0..n) {
                $part += (row[i] - mean) * (row[i] - mean);
            }
            let scale = 1.0 / ($sum / n as f32 + EPSILON).sqrt();
            for i in $block.range(0..n) {
                output.set(start + i, (row[i] - mean) * scale);
            }
        }
    };
}

layer_norm! { NormBySum, norm_by_sum, (), 256, |block, part| block.sum(part) }
layer_norm! { NormByShuffles, by_shuffles, [f32; 32], 128, |block, part| block_reduce_sum(block, part) }
layer_norm! { NormByTree, by_tree, [f32; 128], 128, |block, part| tree_reduce_sum(block, part) }

pub struct BlockSum;

/// An element for each thread.
#[gpuca_kernel(BlockSum, default_kernel, threads = 256)]
fn block_sum(block: &mut Block, _n: usize, input: &[f32], output: Scatter<f32>) {
    let total = block.sum(input[block.global_index()]);
    if block.thread_index() == 0 {
        output.set(block.index(), total);
    }
}

pub struct OpenBlockSum;

#[gpuca_kernel(OpenBlockSum, default_kernel, max_threads = 256)]
fn open_block_sum(block: &mut Block, _n: usize, input: &[f32], output: Scatter<f32>) {
    let total = block.sum(input[block.global_index()]);
    if block.thread_index() == 0 {
        output.set(block.index(), total);
    }
}

pub struct AttentionByKeys;

/// A warp for each query, and a lane for each key of a round. The input has `n` tokens, which are
/// queries, keys and values at once.
#[gpuca_kernel(AttentionByKeys, default_kernel, threads = 128)]
fn attention_by_keys(block: &mut Block, n: usize, input: &[f32], output: Scatter<f32>) {
    let (query, lane) = (block.global_index() / WARP_SIZE * HEAD, block.lane());
    let (mut largest, mut sum, mut mixed) = (f32::MIN, 0.0, [0.0; HEAD / WARP_SIZE]);
    for first in (0..n).step_by(WARP_SIZE) {
        let mut score = 0.0;
        for c in 0..HEAD {
            score += input[query + c] * input[(first + lane) * HEAD + c];
        }
        let larger = largest.max(warp_reduce_max(block, score));
        let (decay, weight) = ((largest - larger).exp(), (score - larger).exp());
        sum = sum * decay + warp_reduce_sum(block, weight);
        largest = larger;
        for part in &mut mixed {
            *part *= decay;
        }
        for key in 0..WARP_SIZE {
            let weight = block.warp_shuffle(weight, key);
            for (i, part) in mixed.iter_mut().enumerate() {
                *part += weight * input[(first + key) * HEAD + i * WARP_SIZE + lane];
            }
        }
    }
    for (i, part) in mixed.iter().enumerate() {
        output.set(query + i * WARP_SIZE + lane, part / sum);
    }
}

pub struct AttentionByChannels;

/// The same with the lanes across a head's channels, so that each score takes five shuffles, and
/// every lane computes its exponentials.
#[gpuca_kernel(AttentionByChannels, default_kernel, threads = 128)]
fn attention_by_channels(block: &mut Block, n: usize, input: &[f32], output: Scatter<f32>) {
    let (query, lane) = (block.global_index() / WARP_SIZE * HEAD, block.lane());
    let (mut largest, mut sum, mut mixed) = (f32::MIN, 0.0, [0.0; HEAD / WARP_SIZE]);
    for key in 0..n {
        let mut partial = 0.0;
        for c in (lane..HEAD).step_by(WARP_SIZE) {
            partial += input[query + c] * input[key * HEAD + c];
        }
        let score = warp_reduce_sum(block, partial);
        let larger = largest.max(score);
        let (decay, weight) = ((largest - larger).exp(), (score - larger).exp());
        sum = sum * decay + weight;
        largest = larger;
        for (i, part) in mixed.iter_mut().enumerate() {
            *part = *part * decay + weight * input[key * HEAD + i * WARP_SIZE + lane];
        }
    }
    for (i, part) in mixed.iter().enumerate() {
        output.set(query + i * WARP_SIZE + lane, part / sum);
    }
}
