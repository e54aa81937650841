//! Kernels that run as loops.

use super::Words;
use gpuca::prelude::*;

struct Loops;

#[gpuca_kernel(Loops, tree_sum, threads = N, instances = [64, 8, 1])]
fn tree_sum<const N: usize>(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let (t, b) = (block.thread_index(), block.index());
    let own = input[b * N + t].pow(2);
    block.shared[t] = own;
    let mut half = N / 2;
    while half > 0 {
        block.sync();
        if t < half {
            block.shared[t] += block.shared[t + half];
        }
        half /= 2;
    }
    block.sync();
    output.set(b * N + t, 2 * block.shared[0] - own + 1);
}

#[gpuca_kernel(Loops, three_axes, threads = (8, 4, 2))]
fn three_axes(block: &mut Block<Words>, _n: usize, input: &[u32], output: Tiles<'_, u32>) {
    let [x, y, z] = block.thread_index_3d();
    block.shared[z * 32 + y * 8 + x] = input[100 * x + 10 * y + z];
    block.sync();
    if block.thread_index() < 21 {
        let lane = block.lane();
        block.shared[lane] += 1;
    }
    block.sync();
    output.of(block)[x * 8 + y * 2 + z] = block.shared[63 - block.thread_index()];
}

#[gpuca_kernel(Loops, no_barrier, threads = 64)]
fn no_barrier(block: &mut Block<Words>, n: usize, input: &[u32], output: Items<'_, u32>) {
    if block.thread_index() % n == 1 {
        return;
    }
    for word in &input[block.thread_index()..][..2] {
        if *word > 900 {
            return;
        }
    }
    for (i, word) in output {
        *word = input[i];
    }
}

#[gpuca_kernel(Loops, no_block, threads = 64)]
fn no_block(n: usize, input: &[u32], output: Items<'_, u32>) {
    for (i, word) in output {
        *word = input[i + n];
    }
}

#[gpuca_kernel(Loops, items_after_a_barrier, threads = 64)]
fn items_after_a_barrier(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    mut output: Items<'_, u32>,
) {
    let t = block.thread_index();
    block.shared[63 - t] = input[t];
    block.sync();
    let Some((i, word)) = output.next() else {
        return;
    };
    *word = block.shared[i % 64];
}

#[gpuca_kernel(Loops, tiles_in_a_loop, threads = 64)]
fn tiles_in_a_loop(block: &mut Block<Words>, n: usize, input: &[u32], mut output: Tiles<'_, u32>) {
    let t = block.thread_index();
    for round in 0..n {
        let tile = output.of_mut(block);
        tile[(t + round) % 64] += input[t];
        block.sync();
        for extra in 0..2 {
            let tile = output.of_mut(block);
            tile[t] += extra;
        }
        block.sync();
    }
}

#[gpuca_kernel(Loops, uniform_jumps, threads = 64)]
fn uniform_jumps(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index();
    let mut sums = [0; 3];
    'rounds: for (round, step) in (0..n).zip([2, 3, 5, 7, 11]) {
        let mut tries = 0;
        loop {
            tries += 1;
            if tries == 2 {
                continue;
            } else if round == block.index() + 2 {
                break 'rounds;
            } else if tries > 3 {
                break;
            }
            block.shared[t] = input[t * step + tries];
            block.sync();
            sums[round % 3] += block.shared[(t + step) % 64];
            block.sync();
        }
    }
    'skip: {
        if block.index() == 0 {
            break 'skip;
        }
        block.sync();
        sums[0] += 1;
    }
    if block.index() == 1 {
        return;
    }
    block.sync();
    output.set(block.index() * 64 + t, sums[0] + 2 * sums[1] + 3 * sums[2]);
}

#[gpuca_kernel(Loops, bounds_from_memory, threads = 64)]
fn bounds_from_memory(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index();
    let row = &input[block.index() * 10..][..n];
    if t == 0 {
        block.shared[0] = row[1] % 4 + 1;
    }
    block.sync();
    let rounds = block.shared[0] + row[0] % 3;
    let mut total = 0;
    for _ in 0..doubled(rounds) {
        block.sync();
        total += row[t % n];
    }
    output.set(block.index() * 64 + t, total);
}

#[gpuca_fn]
fn doubled(value: u32) -> u32 {
    2 * value
}

#[gpuca_kernel(Loops, shadows, threads = 64)]
fn shadows(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let n = n * 2;
    let t = block.thread_index();
    let place = block.index() * 64 + t;
    let mut sum = 0;
    for i in 0..n {
        let t = t + i;
        let n = n + t;
        block.sync();
        let i = input[n];
        sum += i + t as u32;
    }
    let t = t as u32 + sum;
    block.sync();
    output.set(place, t + n as u32);
}

/// In its own loop, nothing says that `one` is a `u64`.
#[gpuca_kernel(Loops, types_from_later_uses, threads = 64)]
fn types_from_later_uses(
    block: &mut Block<Words>,
    _n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let one = 1;
    let mut small = 200;
    let shifted = (one << (block.thread_index() % 8 + 32) >> 32) as u32;
    block.sync();
    let wide: u64 = one;
    small = u8::wrapping_add(small, 100);
    block.sync();
    output.set(
        block.index() * 64 + block.thread_index(),
        shifted + wide as u32 + u32::from(small),
    );
}

#[gpuca_kernel(Loops, changed_parameters, threads = 64)]
fn changed_parameters(
    block: &mut Block<Words>,
    mut n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    const STEP: usize = 2;
    let t = block.thread_index();
    let mut best = None;
    while n >= STEP {
        n -= STEP;
        block.sync();
        best = best.max(Some(input[t + n]));
    }
    assert!(n < STEP, "thread {t} is left with {n}");
    output.set(block.index() * 64 + t, best.unwrap_or(7));
}

#[gpuca_fn]
fn put(block: &mut Block<Words>, word: u32) {
    let t = block.thread_index();
    block.shared[t] = word;
}

#[derive(Clone, Copy, DeviceType)]
struct Generator(u32);

#[gpuca_fn]
impl Generator {
    fn draw(&mut self) -> u32 {
        self.0 = self.0 * 5 % 1021;
        self.0
    }
}

#[gpuca_kernel(Loops, helpers_and_methods, threads = 64)]
fn helpers_and_methods(
    block: &mut Block<Words>,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut generator = Generator(input[block.thread_index()]);
    let (mut low, mut high) = (1, 2);
    for _ in 0..n {
        put(block, generator.draw());
        block.sync();
        (low, high) = (high, low + block.shared[63 - block.thread_index()]);
        block.sync();
    }
    output.set(
        block.index() * 64 + block.thread_index(),
        generator.draw() + low + high,
    );
}

type Output<'a> = Items<'a, u32>;

#[gpuca_kernel(Loops, a_view, threads = 64)]
fn a_view(block: &Block, n: usize, input: &[u32], output: Output<'_>) {
    for (i, word) in output {
        *word = input[i + n] + block.global_index() as u32;
    }
}

macro_rules! scaled {
    ($factor:expr) => {
        #[gpuca_kernel(Loops, from_a_macro, threads = 64)]
        fn from_a_macro(
            block: &mut Block<Words>,
            _n: usize,
            input: &[u32],
            output: Scatter<'_, u32>,
        ) {
            let t = block.thread_index();
            block.shared[t] = input[t] * $factor;
            block.sync();
            output.set(block.index() * 64 + t, block.shared[63 - t]);
        }
    };
}

scaled!(1 + 2);

#[gpuca_kernel(Loops, tuples_that_reuse_names, threads = 64)]
#[allow(non_snake_case)]
fn tuples_that_reuse_names(block: &Block, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    if n > 0 {
        let (X, Y) = (input[block.thread_index()], 3);
        let (X, Y) = (X + Y, X * Y);
        let c = 7;
        let (a @ c, b) = (1, c);
        output.set(block.global_index(), 100 * X + Y + a + b + c);
    }
}

/// Only odd numbers are less.
#[derive(Clone, Copy, DeviceType)]
struct Odd;

#[gpuca_fn]
impl PartialEq<Odd> for usize {
    fn eq(&self, _: &Odd) -> bool {
        false
    }
}

#[gpuca_fn]
impl PartialOrd<Odd> for usize {
    fn partial_cmp(&self, _: &Odd) -> Option<std::cmp::Ordering> {
        (*self % 2 == 1).then_some(std::cmp::Ordering::Less)
    }
}

#[gpuca_kernel(Loops, an_own_comparison, threads = 64)]
fn an_own_comparison(block: &mut Block, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index();
    block.sync();
    if t < Odd {
        output.set(block.global_index(), input[t]);
    }
}

#[gpuca_fn]
trait ByColumns {
    fn thread_index(self) -> usize;
}

#[gpuca_fn]
impl ByColumns for [usize; 3] {
    fn thread_index(self) -> usize {
        self[0] * 8 + self[1]
    }
}

#[gpuca_kernel(Loops, an_own_thread_index, threads = (8, 8))]
fn an_own_thread_index(block: &mut Block, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index_3d().thread_index();
    block.sync();
    if t < 20 {
        output.set(block.global_index(), input[t]);
    }
}
