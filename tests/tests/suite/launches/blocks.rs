//! Indices, ranges, shared memory, barriers and waits.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(
    every_thread_knows_its_place,
    blocks_are_real,
    registers_live_across_barriers,
    ranges_cover_each_index_once,
    dynamic_shared_memory_can_exceed_48_kib,
    a_block_can_wait_for_an_earlier_one,
    a_thread_can_wait_for_a_later_one,
    collectives_follow_waits_in_any_order,
    a_run_range_repeats_the_grid,
);

struct Blocks;

#[gpuca_kernel(Blocks, places, threads = (5, 4, 3))]
fn places(block: &mut Block, places: Tiles<[usize; 18]>) {
    let ([x, y, z], [bx, by, bz]) = (block.thread_index_3d(), block.index_3d());
    let ([w, h, d], [gw, gh, gd]) = (block.size_3d(), block.grid_size_3d());
    let (thread, lane, warp) = (block.thread_index(), block.lane(), block.warp_index());
    let (index, size, blocks) = (block.index(), block.size(), block.grid_size());
    places.of(block)[thread] = [
        x, y, z, bx, by, bz, w, h, d, gw, gh, gd, thread, lane, warp, index, size, blocks,
    ];
}

fn every_thread_knows_its_place(rt: &Runtime) -> Result<()> {
    let mut places = rt.uninitialized(60 * 12)?;
    Blocks::PLACES.run_kernel_call_interface(rt, Grid::blocks([2, 3, 2]), &mut places)?;
    for (i, place) in places.to_vec()?.into_iter().enumerate() {
        let (b, t) = (i / 60, i % 60);
        let expected = [
            t % 5,
            t / 5 % 4,
            t / 20,
            b % 2,
            b / 2 % 3,
            b / 6,
            5,
            4,
            3,
            2,
            3,
            2,
            t,
            t % 32,
            t / 32,
            b,
            60,
            12,
        ];
        assert_eq!(place, expected);
    }
    Ok(())
}

#[gpuca_kernel(Blocks, rotate, threads = 256)]
fn rotate(block: &mut Block<[usize; 256]>, output: Items<usize>) {
    let t = block.thread_index();
    block.shared[t] = block.index() * 1000 + t;
    block.sync();
    for (_, output) in output {
        *output = block.shared[(t + 1) % 256];
    }
}

fn blocks_are_real(rt: &Runtime) -> Result<()> {
    let mut output = rt.uninitialized(64 * 256)?;
    Blocks::ROTATE.run_kernel_call_interface(rt, Grid::items(64 * 256), &mut output)?;
    let expected: Vec<_> = (0..64 * 256)
        .map(|i| i / 256 * 1000 + (i + 1) % 256)
        .collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

#[gpuca_kernel(Blocks, tree_sum, threads = N)]
fn tree_sum<const N: usize>(block: &mut Block<[u64; N]>, values: Tiles<u64>) {
    let t = block.thread_index();
    let own = values.of(block)[t];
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
    let others = block.shared[0] - own;
    values.of(block)[t] = others;
}

fn registers_live_across_barriers(rt: &Runtime) -> Result<()> {
    let input: Vec<u64> = (0..3 * 1024).map(|i| i * i).collect();
    let others = |block: &[u64]| {
        block
            .iter()
            .map(|own| block.iter().sum::<u64>() - own)
            .collect::<Vec<_>>()
    };
    let mut values = rt.upload(&input)?;
    Blocks::TREE_SUM.run_kernel_call_interface::<1024>(rt, Grid::blocks(3), &mut values)?;
    assert_eq!(
        values.to_vec()?,
        input.chunks(1024).flat_map(others).collect::<Vec<_>>()
    );
    Blocks::TREE_SUM.run_kernel_call_interface::<1>(
        rt,
        Grid::blocks(3),
        &mut values.part_mut(..3)?,
    )?;
    assert_eq!(values.part(..3)?.to_vec()?, [0; 3]);
    Ok(())
}

#[gpuca_fn]
fn count_indices(block: &Block, start: usize, end: usize, counts: Scatter<u32>) {
    for i in block.grid_range(start..end) {
        counts.atomic_add(i - start, 1);
    }
    if block.index() == 0 {
        for i in block.range(start..end) {
            counts.atomic_add(i - start, 10);
        }
        for round in block.rounds(start..end) {
            let Some(i) = round else { continue };
            counts.atomic_add(i - start, 100);
        }
    }
}

#[gpuca_kernel(Blocks, any_ranges, max_threads = 96)]
fn any_ranges(block: &mut Block, start: usize, end: usize, counts: Scatter<u32>) {
    count_indices(block, start, end, counts);
}

#[gpuca_kernel(Blocks, exact_ranges, threads = (8, 5))]
fn exact_ranges(block: &mut Block, start: usize, end: usize, counts: Scatter<u32>) {
    count_indices(block, start, end, counts);
}

fn ranges_cover_each_index_once(rt: &Runtime) -> Result<()> {
    for (start, end) in [
        (0, 1),
        (7, 300),
        (9, 9),
        (9, 2),
        (usize::MAX - 50, usize::MAX),
    ] {
        for grid in [Grid::blocks([3, 2]), Grid::items(17), Grid::auto()] {
            let len = end.saturating_sub(start);
            let mut counts = rt.zeroed(len)?;
            Blocks::ANY_RANGES.run_kernel_call_interface(rt, grid, start, end, &mut counts)?;
            Blocks::EXACT_RANGES.run_kernel_call_interface(rt, grid, start, end, &mut counts)?;
            assert_eq!(
                counts.to_vec()?,
                vec![222; len],
                "{start}..{end} on {grid:?}"
            );
        }
    }
    Ok(())
}

#[gpuca_kernel(Blocks, reverse, max_threads = 64)]
fn reverse(block: &mut Block, values: Tiles<u64>) {
    let len = block.dynamic_shared::<u64>().len();
    for i in block.range(0..len) {
        let value = values.of(block)[i];
        block.dynamic_shared::<u64>()[len - 1 - i] = value;
    }
    block.sync();
    for i in block.range(0..len) {
        let value = block.dynamic_shared::<u64>()[i];
        values.of(block)[i] = value;
    }
}

fn dynamic_shared_memory_can_exceed_48_kib(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&(0..7000).collect::<Vec<u64>>())?;
    let setup = Grid::blocks(1).dynamic_shared_bytes(7000 * 8 + 5);
    Blocks::REVERSE.run_kernel_call_interface(rt, setup, &mut values)?;
    assert_eq!(values.to_vec()?, (0..7000).rev().collect::<Vec<_>>());
    Ok(())
}

#[gpuca_fn]
fn pass_on(block: &mut Block, ready: Scatter<u32>, sums: Scatter<usize>) {
    let index = block.index();
    if block.thread_index() == 0 {
        let mut before = 0;
        if index > 0 {
            block.wait_until(|| ready.atomic_load_acquire(index - 1) == 1);
            before = sums.get(index - 1);
        }
        sums.set(index, before + index);
        ready.atomic_store_release(index, 1);
    }
    block.sync();
}

#[gpuca_kernel(Blocks, any_relay, max_threads = 32)]
fn any_relay(block: &mut Block, ready: Scatter<u32>, sums: Scatter<usize>) {
    pass_on(block, ready, sums);
}

#[gpuca_kernel(Blocks, exact_relay, threads = 4)]
fn exact_relay(block: &mut Block, ready: Scatter<u32>, sums: Scatter<usize>) {
    pass_on(block, ready, sums);
}

fn a_block_can_wait_for_an_earlier_one(rt: &Runtime) -> Result<()> {
    let (grid, expected) = (
        Grid::blocks(200),
        (0..200).map(|n| n * (n + 1) / 2).collect::<Vec<_>>(),
    );
    let (mut any, mut exact) = (rt.uninitialized(200)?, rt.uninitialized(200)?);
    Blocks::ANY_RELAY.run_kernel_call_interface(rt, grid, &mut rt.zeroed(200)?, &mut any)?;
    Blocks::EXACT_RELAY.run_kernel_call_interface(rt, grid, &mut rt.zeroed(200)?, &mut exact)?;
    assert_eq!(any.to_vec()?, expected);
    assert_eq!(exact.to_vec()?, expected);
    Ok(())
}

#[gpuca_kernel(Blocks, countdown, threads = 70)]
fn countdown(block: &mut Block, turn: Scatter<usize>, order: Scatter<usize>) {
    let rank = 69 - block.thread_index();
    block.wait_until(|| turn.atomic_load_acquire(0) == rank);
    order.set(rank, block.thread_index());
    turn.atomic_store_release(0, rank + 1);
}

fn a_thread_can_wait_for_a_later_one(rt: &Runtime) -> Result<()> {
    let mut order = rt.uninitialized(70)?;
    Blocks::COUNTDOWN.run_kernel_call_interface(
        rt,
        Grid::blocks(1),
        &mut rt.zeroed(1)?,
        &mut order,
    )?;
    assert_eq!(order.to_vec()?, (0..70).rev().collect::<Vec<_>>());
    Ok(())
}

/// The lanes of three warps reach each collective interleaved, and out of order.
#[gpuca_kernel(Blocks, waits_and_sums, threads = 70)]
fn waits_and_sums(block: &mut Block, turns: Scatter<usize>, results: Scatter<[usize; 2]>) {
    let (t, index, mut result) = (block.thread_index(), block.index(), [0; 2]);
    for round in 0..2 {
        // One block never waits, and follows one that has.
        if index != 1 {
            let rank = 70 * round + (69 - t) * 33 % 70;
            block.wait_until(|| turns.atomic_load_acquire(index) == rank);
            turns.atomic_store_release(index, rank + 1);
        }
        let neighbour = block.warp_shuffle_xor(t + round, 1);
        result[0] += neighbour;
        result[1] += block.warp_sum(neighbour) + block.sum(t);
    }
    results.set(block.global_index(), result);
}

fn collectives_follow_waits_in_any_order(rt: &Runtime) -> Result<()> {
    let (mut turns, mut results) = (rt.zeroed(40)?, rt.uninitialized(40 * 70)?);
    let grid = Grid::blocks(40);
    Blocks::WAITS_AND_SUMS.run_kernel_call_interface(rt, grid, &mut turns, &mut results)?;
    let expected = (0..40 * 70).map(|i| {
        let (t, first) = (i % 70, i % 70 / 32 * 32);
        let of_warp: usize = (first..70.min(first + 32)).map(|lane| 2 * lane + 1).sum();
        [2 * (t ^ 1) + 1, of_warp + 69 * 70]
    });
    assert_eq!(results.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[gpuca_kernel(Blocks, runs, max_threads = 32)]
fn runs(block: &mut Block, items: Items<[usize; 2]>, tiles: Tiles<[usize; 3]>) {
    for (i, item) in items {
        *item = [block.run_index(), i];
    }
    if block.thread_index() == 0 {
        let place = [block.run_index(), block.index(), block.grid_size()];
        tiles.of(block)[0] = place;
    }
}

fn a_run_range_repeats_the_grid(rt: &Runtime) -> Result<()> {
    let (mut items, mut tiles) = (rt.uninitialized(3 * 50)?, rt.uninitialized(3 * 4)?);
    let setup = Grid::blocks([2, 1, 2]).run_range(33..36);
    Blocks::RUNS.run_kernel_call_interface(rt, setup, &mut items, &mut tiles)?;
    assert_eq!(
        items.to_vec()?,
        (0..150).map(|i| [33 + i / 50, i]).collect::<Vec<_>>()
    );
    assert_eq!(
        tiles.to_vec()?,
        (0..12).map(|i| [33 + i / 4, i % 4, 4]).collect::<Vec<_>>()
    );
    Ok(())
}
