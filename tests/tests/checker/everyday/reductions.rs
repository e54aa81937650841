//! Results that all blocks make together.

use super::on_each_grid;
use gpuca::prelude::*;

struct Reduce;

/// The block that is done last adds up the parts.
#[gpuca_kernel(Reduce, last_block, max_threads = 128, any_width)]
fn last_block(
    block: &mut Block,
    values: &[u32],
    parts: Scatter<f32>,
    done: Scatter<u32>,
    total: Scatter<f32>,
) {
    let own: f32 = block
        .grid_range(0..values.len())
        .map(|i| 0.1 * values[i] as f32)
        .sum();
    let (part, mut is_last) = (block.sum(own), false);
    if block.thread_index() == 0 {
        parts.set(block.index(), part);
        is_last = done.atomic_add_acq_rel(0, 1) as usize == block.grid_size() - 1;
    }
    if block.count(is_last) == 1 {
        let own: f32 = block
            .range(0..block.grid_size())
            .map(|i| parts.get(i))
            .sum();
        let sum = block.sum(own);
        if block.thread_index() == 0 {
            total.set(0, sum);
        }
    }
}

#[test]
fn the_parts_and_the_roll_call_are_no_results() {
    for room in [16, 4096] {
        on_each_grid(|rt, grid, values| {
            let (mut parts, mut done, mut total) =
                (rt.uninitialized(room)?, rt.zeroed(1)?, rt.zeroed(1)?);
            Reduce::LAST_BLOCK.run_kernel_call_interface(
                rt,
                grid,
                &rt.upload(values)?,
                &mut parts,
                &mut done,
                &mut total,
            )?;
            assert!((total.read_at(0)? - 0.1 * values.iter().sum::<u32>() as f32).abs() < 0.1);
            Ok(())
        });
    }
}

/// The first index of the least value, and any index of a value below ten.
#[gpuca_kernel(Reduce, search, max_threads = 128, any_width)]
fn search(block: &Block, values: &[u32], least: Scatter<u64>, found: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        least.atomic_min(0, u64::from(values[i]) << 32 | i as u64);
        if values[i] < 10 {
            let _ = found.atomic_compare_exchange(0, u32::MAX, i as u32);
        }
    }
}

/// Any index of the least value.
#[gpuca_kernel(Reduce, argmin, max_threads = 128, any_width)]
fn argmin(block: &Block, values: &[u32], best: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        let mut seen = best.atomic_load(0);
        while values[i] < values[seen as usize] {
            match best.atomic_compare_exchange(0, seen, i as u32) {
                Ok(_) => break,
                Err(other) => seen = other,
            }
        }
    }
}

#[test]
fn a_tie_may_go_either_way() {
    on_each_grid(|rt, grid, values| {
        let (mut least, mut found) = (rt.filled(1, u64::MAX)?, rt.filled(1, u32::MAX)?);
        let (input, mut best) = (rt.upload(values)?, rt.zeroed(1)?);
        Reduce::SEARCH.run_kernel_call_interface(rt, grid, &input, &mut least, &mut found)?;
        Reduce::ARGMIN.run_kernel_call_interface(rt, grid, &input, &mut best)?;
        for index in [least.read_at(0)? as u32, best.read_at(0)?] {
            assert_eq!(values.get(index as usize), values.iter().min());
        }
        let found = values.get(found.read_at(0)? as usize);
        assert_eq!(
            found.is_some_and(|&value| value < 10),
            values.iter().any(|&value| value < 10)
        );
        Ok(())
    });
}

/// Float sums of both signs, by way of shared memory.
#[gpuca_kernel(Reduce, bins, max_threads = 128, any_width)]
fn bins(block: &mut Block<[f32; 8]>, values: &[u32], sums: Scatter<f32>) {
    for bin in block.range(0..8) {
        block.shared[bin] = 0.0;
    }
    block.sync();
    for i in block.grid_range(0..values.len()) {
        block.shared[i % 8].atomic_add(0.1 * (values[i] as f32 - 48.0));
    }
    block.sync();
    for bin in block.range(0..8) {
        sums.atomic_add(bin, block.shared[bin]);
    }
}

#[test]
fn float_sums_may_round_otherwise_on_another_grid() {
    on_each_grid(|rt, grid, values| {
        let mut sums = rt.zeroed(8)?;
        Reduce::BINS.run_kernel_call_interface(rt, grid, &rt.upload(values)?, &mut sums)?;
        let expected: f32 = values
            .iter()
            .map(|&value| 0.1 * (value as f32 - 48.0))
            .sum();
        assert!((sums.to_vec()?.iter().sum::<f32>() - expected).abs() < 0.01);
        Ok(())
    });
}
