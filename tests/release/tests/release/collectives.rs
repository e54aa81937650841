//! Kernels that are split at their collectives.

use super::Words;
use gpuca::prelude::*;

struct Collectives;

/// Neither commutative nor associative, so it shows the order of any two steps.
#[gpuca_fn]
fn mix(left: f32, right: f32) -> f32 {
    left * 1.0001 + right / 3.0
}

#[gpuca_kernel(Collectives, of_the_block, threads = N, instances = [64, 45, 7, 1])]
fn of_the_block<const N: usize>(
    block: &mut Block,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let word = input[block.global_index()];
    let mut all = block.sum(word) + 3 * block.count(word > 500) as u32;
    all += u32::from(block.any(word > 1000));
    all += 2 * u32::from(block.all(word > 9));
    all ^= block.broadcast(word, n % N);
    all ^= block.reduce(word as f32, mix).to_bits();
    all ^= block.inclusive_scan(word as f32, mix).0.to_bits() >> 1;
    let (before, total) = block.exclusive_scan(word as f32, 0.5, |left, right| mix(right, left));
    all ^= (before + total).to_bits() >> 2;
    all ^= block.inclusive_sum(word).0 * block.exclusive_sum(word % 8).0;
    output.set(block.global_index(), all);
}

#[gpuca_kernel(Collectives, of_warps, threads = (X, 3), instances = [21, 11, 2])]
fn of_warps<const X: usize>(block: &mut Block, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let word = input[block.global_index()];
    let mut all = block.warp_sum(word) + block.warp_inclusive_sum(word).0;
    all += 3 * block.warp_shuffle(word, 4 * n) + 5 * block.warp_shuffle_xor(word, n);
    all += 7 * block.warp_shuffle_up(word, n) + 11 * block.warp_shuffle_down(word, 2);
    all += u32::from(block.warp_any(word > 1000));
    all += 2 * u32::from(block.warp_all(word > 9));
    all ^= block.warp_ballot(word > 500) ^ block.warp_match(word, 2);
    all ^= block.warp_reduce(word as f32, mix).to_bits();
    all ^= block.warp_inclusive_scan(word as f32, mix).0.to_bits() >> 1;
    output.set(block.global_index(), all);
}

#[gpuca_kernel(Collectives, in_a_loop, threads = 64)]
fn in_a_loop(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let (t, mut word) = (block.thread_index(), input[block.global_index()]);
    for round in 0..n {
        block.shared[t] = word;
        word = word.max(block.warp_shuffle_down(word + 1, 1 << round));
        block.sync();
        // An earlier thread overwrites what the operand was read from, once it has the result.
        block.shared[t] = block.broadcast(block.shared[63 - t], 60) + word;
        word += block.shared[t];
    }
    output.set(block.global_index(), word);
}

#[gpuca_kernel(Collectives, nested, threads = 64)]
fn nested(block: &mut Block, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let (place, mut count) = (block.global_index(), 0);
    let own: u32 = input[place..][..n].iter().sum();
    let word = block.warp_sum(own);
    let total = block.sum({
        count += 1;
        word
    });
    if block.any(own > total / 2000) {
        output.set(place, total + count);
    }
}

/// Only the declared types say what the operands are.
#[gpuca_kernel(Collectives, types_from_results, threads = 64)]
fn types_from_results(block: &mut Block, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let wide: u64 = block.sum(1 << 40);
    let most: u32 = block.reduce(input[..n].iter().sum(), |left: u32, right| left.max(right));
    let bytes = block.warp_shuffle([input[block.global_index()] as u8; 3], n);
    output.set(
        block.global_index(),
        (wide >> 40) as u32 + most + u32::from(bytes[2]),
    );
}

#[gpuca_kernel(Collectives, open_width, max_threads = 64)]
fn open_width(block: &mut Block, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let word = input[block.global_index()];
    let total = block.sum(word) + block.warp_sum(word);
    output.set(block.global_index(), total);
}

/// The macro takes it to need all its threads, but one runs it.
#[gpuca_kernel(Collectives, any_width_after_all, max_threads = 64)]
fn any_width_after_all(block: &mut Block, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let (t, mut own) = (block.thread_index(), 0);
    for i in block.range(0..input.len()) {
        own += input[i];
    }
    let total = block.sum(own);
    if t == 0 {
        output.set(block.index(), total);
    }
}
