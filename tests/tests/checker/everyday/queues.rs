//! Work that is handed out by tickets.

use super::{on_each_grid, sorted};
use gpuca::prelude::*;

struct Queue;

#[gpuca_kernel(Queue, by_threads, max_threads = 128, any_width)]
fn by_threads(block: &Block, values: &[u32], next: Scatter<u32>, output: Scatter<u32>) {
    assert!(block.grid_size() > 0);
    loop {
        let i = next.atomic_add(0, 1) as usize;
        if i >= values.len() {
            break;
        }
        output.set(i, 2 * values[i]);
    }
}

#[gpuca_fn]
fn take(next: Scatter<u32>, count: u32, len: usize) -> Option<usize> {
    Some(next.atomic_add(0, count) as usize).filter(|&first| first < len)
}

/// Takes its first ticket on another line.
#[gpuca_kernel(Queue, in_chunks, threads = 32)]
fn in_chunks(values: &[u32], next: Scatter<u32>, output: Scatter<u32>) {
    let mut chunk = take(next, 4, values.len());
    while let Some(first) = chunk {
        for i in (first..values.len()).take(4) {
            output.set(i, 2 * values[i]);
        }
        chunk = take(next, 4, values.len());
    }
}

#[gpuca_kernel(Queue, by_blocks, max_threads = 128, any_width)]
fn by_blocks(block: &mut Block<u32>, values: &[u32], next: Scatter<u32>, output: Scatter<u32>) {
    assert!(block.grid_size() > 0);
    loop {
        if block.thread_index() == 0 {
            *block.shared = next.atomic_add(0, block.size() as u32);
        }
        block.sync();
        let first = *block.shared as usize;
        block.sync();
        if first >= values.len() {
            return;
        }
        for i in block.range(first..values.len().min(first + block.size())) {
            output.set(i, 2 * values[i]);
        }
    }
}

/// A thread may take two tickets past the end.
#[gpuca_kernel(Queue, in_rounds, max_threads = 128, any_width)]
fn in_rounds(block: &mut Block, values: &[u32], next: Scatter<u32>, output: Scatter<u32>) {
    assert!(block.grid_size() > 0);
    loop {
        let item = take(next, 1, values.len());
        if let Some(i) = item {
            output.set(i, 2 * values[i]);
        }
        if block.count(item.is_some()) == 0 {
            break;
        }
    }
}

#[gpuca_kernel(Queue, downwards, threads = 32)]
fn downwards(values: &[u32], left: Scatter<i32>, output: Scatter<u32>) {
    while let Ok(i) = usize::try_from(left.atomic_sub(0, 1) - 1) {
        output.set(i, 2 * values[i]);
    }
}

#[test]
fn a_counter_may_overshoot() {
    macro_rules! doubles {
        ($kernel:ident, $first:expr) => {
            on_each_grid(|rt, grid, values| {
                let (mut next, mut output) = (
                    rt.upload(&[$first(values.len())])?,
                    rt.uninitialized(values.len())?,
                );
                Queue::$kernel.run_kernel_call_interface(
                    rt,
                    grid,
                    &rt.upload(values)?,
                    &mut next,
                    &mut output,
                )?;
                assert!(
                    output
                        .to_vec()?
                        .into_iter()
                        .eq(values.iter().map(|value| 2 * value))
                );
                Ok(())
            })
        };
    }
    doubles!(BY_THREADS, |_| 0);
    doubles!(IN_CHUNKS, |_| 0);
    doubles!(BY_BLOCKS, |_| 0);
    doubles!(IN_ROUNDS, |_| 0);
    doubles!(DOWNWARDS, |len| len as i32);
}

/// Persistent blocks empty a queue for each half of the values, and append the odd ones.
#[gpuca_kernel(Queue, filter, max_threads = 128, any_width)]
fn filter(block: &mut Block, values: &[u32], counters: Scatter<u32>, list: Scatter<u32>) {
    let halves = [0, values.len() / 2, values.len()];
    for pass in 0..2 {
        let half = (pass + block.index() + block.grid_size()) % 2;
        loop {
            let mut tile = 0;
            if block.thread_index() == 0 {
                tile = counters.atomic_add(half, 1) as usize;
            }
            let first = halves[half] + 100 * block.broadcast(tile, 0);
            if first >= halves[half + 1] {
                break;
            }
            for i in block.range(first..halves[half + 1].min(first + 100)) {
                if values[i] % 2 == 1 {
                    list.set(counters.atomic_add(2, 1) as usize, values[i]);
                }
            }
        }
    }
}

#[test]
fn queues_may_feed_a_list() {
    on_each_grid(|rt, grid, values| {
        let odd = sorted(values.iter().copied().filter(|value| value % 2 == 1));
        let (mut counters, mut list) = (rt.zeroed(3)?, rt.uninitialized(odd.len())?);
        Queue::FILTER.run_kernel_call_interface(
            rt,
            grid,
            &rt.upload(values)?,
            &mut counters,
            &mut list,
        )?;
        assert_eq!(sorted(list.to_vec()?), odd);
        Ok(())
    });
}

/// A running sum in one pass: each tile waits for the one with the ticket before.
#[gpuca_kernel(Queue, chained, threads = 1)]
fn chained(block: &mut Block, values: &[u32], next: Scatter<u32>, sums: Scatter<u32>) {
    while let Some(i) = take(next, 1, values.len()) {
        block.wait_until(|| sums.atomic_load_acquire(i) != 0);
        sums.atomic_store_release(i + 1, sums.atomic_load(i) + values[i]);
    }
}

#[test]
fn a_ticket_may_wait_for_the_one_before() {
    on_each_grid(|rt, grid, values| {
        let mut sums = vec![0; values.len() + 1];
        sums[0] = 1;
        let (mut next, mut sums) = (rt.zeroed(1)?, rt.upload(&sums)?);
        Queue::CHAINED.run_kernel_call_interface(
            rt,
            grid,
            &rt.upload(values)?,
            &mut next,
            &mut sums,
        )?;
        assert_eq!(sums.read_at(values.len())?, 1 + values.iter().sum::<u32>());
        Ok(())
    });
}
