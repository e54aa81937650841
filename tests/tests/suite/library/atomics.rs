//! Atomics on global and shared memory, acquire and release, and waiting.

use gpuca::{Result, prelude::*};
use gpuca_tests::{expect_fault, on_backends};
use std::fmt::Debug;

on_backends!(
    contended_updates_all_count,
    atomics_give_the_old_value,
    bitwise_atomics_work,
    floats_compare_by_their_bits,
    min_and_max_ignore_nan,
    blocks_hand_data_on,
    the_last_block_sees_all_others,
    a_wait_gives_up_after_a_fault,
);

struct Atomics;

const THREADS: usize = 40;
const BLOCKS: usize = 5;

/// The four cells hold the sum, the negated sum, the least and the greatest.
#[gpuca_kernel(Atomics, contend, threads = THREADS)]
fn contend<T: Atomic>(
    block: &mut Block<[T; 4]>,
    first: [T; 4],
    values: &[T],
    global: Scatter<T>,
    of_blocks: Scatter<[T; 4]>,
) {
    let value = values[block.index() * THREADS + block.thread_index()];
    global.atomic_add(0, value);
    global.atomic_sub(1, value);
    global.atomic_min(2, value);
    global.atomic_max(3, value);

    if block.thread_index() == 0 {
        *block.shared = first;
    }
    block.sync();
    block.shared[0].atomic_add(value);
    block.shared[1].atomic_sub(value);
    block.shared[2].atomic_min(value);
    block.shared[3].atomic_max(value);
    block.sync();
    if block.thread_index() == 0 {
        of_blocks.set(block.index(), *block.shared);
    }
}

/// The numbers are small and of both signs, so that float sums are exact and unsigned ones wrap.
fn contends<T: Atomic + PartialOrd + Debug>(rt: &Runtime, convert: fn(i64) -> T) -> Result<()> {
    let numbers: Vec<_> = (0..(BLOCKS * THREADS) as i64)
        .map(|n| n * 37 % 101 - 45)
        .collect();
    let expected = |numbers: &[i64]| {
        let (sum, values) = (
            numbers.iter().sum::<i64>(),
            numbers.iter().map(|&n| convert(n)),
        );
        let least = values
            .clone()
            .fold(convert(7), |a, b| if b < a { b } else { a });
        let greatest = values.fold(convert(7), |a, b| if b > a { b } else { a });
        [convert(7 + sum), convert(7 - sum), least, greatest]
    };
    let (first, values) = (
        [convert(7); 4],
        rt.upload(&numbers.iter().map(|&n| convert(n)).collect::<Vec<_>>())?,
    );
    let (mut global, mut of_blocks) = (rt.upload(&first)?, rt.uninitialized(BLOCKS)?);
    Atomics::CONTEND.run_kernel_call_interface::<T>(
        rt,
        Grid::blocks(BLOCKS),
        first,
        &values,
        &mut global,
        &mut of_blocks,
    )?;
    assert_eq!(global.to_vec()?, expected(&numbers));
    assert_eq!(
        of_blocks.to_vec()?,
        numbers.chunks(THREADS).map(expected).collect::<Vec<_>>()
    );
    Ok(())
}

fn contended_updates_all_count(rt: &Runtime) -> Result<()> {
    contends(rt, |n| n as u32)?;
    contends(rt, |n| n as i32)?;
    contends(rt, |n| (n << 30) as u64)?;
    contends(rt, |n| n << 30)?;
    contends(rt, |n| n as f32)?;
    contends(rt, |n| n as f64)
}

#[gpuca_kernel(Atomics, in_turn, threads = 1)]
fn in_turn<T: Atomic>(
    block: &mut Block<[T; 1]>,
    operands: [T; 3],
    global: Scatter<T>,
    seen: Scatter<[T; 7]>,
) {
    let [a, b, c] = operands;
    global.atomic_store(0, a);
    seen.set(
        0,
        [
            global
                .atomic_compare_exchange(0, b, c)
                .unwrap_or_else(|old| old),
            global
                .atomic_compare_exchange(0, a, b)
                .unwrap_or_else(|old| old),
            global.atomic_swap(0, c),
            global.atomic_min(0, a),
            global.atomic_max(0, b),
            global.atomic_add(0, c),
            global.atomic_load(0),
        ],
    );
    let cell = &mut block.shared[0];
    cell.atomic_store(a);
    seen.set(
        1,
        [
            cell.atomic_compare_exchange(b, c).unwrap_or_else(|old| old),
            cell.atomic_compare_exchange(a, b).unwrap_or_else(|old| old),
            cell.atomic_swap(c),
            cell.atomic_min(a),
            cell.atomic_max(b),
            cell.atomic_add(c),
            cell.atomic_load(),
        ],
    );
}

/// For `a < b < c`, the values seen in global and in shared memory must be `a a b c a b b+c`.
fn seen_in_turn<T: Atomic>(rt: &Runtime, operands: [T; 3]) -> Result<Vec<[T; 7]>> {
    let mut seen = rt.uninitialized(2)?;
    Atomics::IN_TURN.run_kernel_call_interface::<T>(
        rt,
        Grid::blocks(1),
        operands,
        &mut rt.uninitialized(1)?,
        &mut seen,
    )?;
    seen.to_vec()
}

fn atomics_give_the_old_value(rt: &Runtime) -> Result<()> {
    assert_eq!(
        seen_in_turn(rt, [-1_i32, 2, 3])?,
        [[-1, -1, 2, 3, -1, 2, 5]; 2]
    );
    assert_eq!(
        seen_in_turn(rt, [1, 2, u64::MAX])?,
        [[1, 1, 2, u64::MAX, 1, 2, 1]; 2]
    );
    assert_eq!(
        seen_in_turn(rt, [-2.0_f64, -1.0, 3.0])?,
        [[-2.0, -2.0, -1.0, 3.0, -2.0, -1.0, 2.0]; 2]
    );
    Ok(())
}

/// The two zeros differ, and a subnormal sum is not flushed.
fn floats_compare_by_their_bits(rt: &Runtime) -> Result<()> {
    let (a, b, c) = (-0.0_f32, 0.0, 1e-40);
    for seen in seen_in_turn(rt, [a, b, c])? {
        assert_eq!(
            seen.map(f32::to_bits),
            [a, a, b, c, a, b, c].map(f32::to_bits)
        );
    }
    Ok(())
}

/// Each pair of cells takes the least and the greatest of all values.
#[gpuca_kernel(Atomics, extremes, threads = 4)]
fn extremes<T: Atomic>(block: &mut Block, values: [T; 4], global: Scatter<T>, tile: Tiles<T>) {
    let value = values[block.thread_index()];
    global.atomic_min(0, value);
    global.atomic_max(1, value);
    let cells = tile.of(block);
    cells[0].atomic_min(value);
    cells[1].atomic_max(value);
}

fn min_and_max_ignore_nan(rt: &Runtime) -> Result<()> {
    fn with<T: Atomic + Debug + PartialEq + From<i8>>(rt: &Runtime, nans: [T; 2]) -> Result<()> {
        for [low, high] in [[-3, 2], [-3, -2], [2, 3]].map(|pair| pair.map(T::from)) {
            for start in [nans[0], nans[1], low] {
                let (mut global, mut tile) = (rt.upload(&[start; 2])?, rt.upload(&[start; 2])?);
                let values = [nans[0], high, low, nans[1]];
                Atomics::EXTREMES.run_kernel_call_interface::<T>(
                    rt,
                    Grid::blocks(1),
                    values,
                    &mut global,
                    &mut tile,
                )?;
                assert_eq!([global.to_vec()?, tile.to_vec()?], [[low, high]; 2]);
            }
        }
        Ok(())
    }
    with(rt, [f32::NAN, -f32::NAN])?;
    with(rt, [f64::NAN, -f64::NAN])
}

#[gpuca_kernel(Atomics, bitwise, threads = 3)]
fn bitwise<T: AtomicInteger>(block: &mut Block, masks: [T; 3], global: Scatter<T>, tile: Tiles<T>) {
    let mask = masks[block.thread_index()];
    global.atomic_and(0, mask);
    global.atomic_or(1, mask);
    global.atomic_xor(2, mask);
    let cells = tile.of(block);
    cells[0].atomic_and(mask);
    cells[1].atomic_or(mask);
    cells[2].atomic_xor(mask);
}

fn bitwise_atomics_work(rt: &Runtime) -> Result<()> {
    fn with<T: AtomicInteger + PartialEq + Debug>(
        rt: &Runtime,
        convert: fn(u32) -> T,
    ) -> Result<()> {
        let first = [0b1111, 0b1_0000, 0].map(convert);
        let (mut global, mut tile) = (rt.upload(&first)?, rt.upload(&first)?);
        let masks = [0b0011, 0b0101, 0b0111].map(convert);
        Atomics::BITWISE.run_kernel_call_interface::<T>(
            rt,
            Grid::blocks(1),
            masks,
            &mut global,
            &mut tile,
        )?;
        let expected = [0b0001, 0b1_0111, 0b0001].map(convert);
        assert_eq!([global.to_vec()?, tile.to_vec()?], [expected; 2]);
        Ok(())
    }
    with(rt, |bits| bits).and(with(rt, |bits| i64::from(bits) << 30))
}

/// Each block adds its number to what the block before it published.
#[gpuca_kernel(Atomics, relay, threads = THREADS)]
fn relay(block: &mut Block, failing: usize, ready: Scatter<u32>, sums: Scatter<usize>) {
    let (index, thread) = (block.index(), block.thread_index());
    assert!(index != failing, "this block fails");
    let mut sum = thread;
    if index > 0 {
        block.wait_until(|| ready.atomic_load_acquire(index - 1) == 1);
        sum = sums.get((index - 1) * THREADS + thread);
    }
    sums.set(index * THREADS + thread, sum + index);
    block.sync();
    if thread == 0 {
        ready.atomic_store_release(index, 1);
    }
}

fn relayed(rt: &Runtime, failing: usize) -> Result<Vec<usize>> {
    let mut sums = rt.uninitialized(20 * THREADS)?;
    Atomics::RELAY.run_kernel_call_interface(
        rt,
        Grid::blocks(20),
        failing,
        &mut rt.zeroed(20)?,
        &mut sums,
    )?;
    sums.to_vec()
}

fn blocks_hand_data_on(rt: &Runtime) -> Result<()> {
    assert_eq!(
        relayed(rt, 20)?[19 * THREADS..],
        Vec::from_iter(190..190 + THREADS)
    );
    Ok(())
}

fn a_wait_gives_up_after_a_fault(rt: &Runtime) -> Result<()> {
    assert_eq!(expect_fault(relayed(rt, 3)).block, [3, 0, 0]);
    blocks_hand_data_on(rt)
}

#[gpuca_kernel(Atomics, finish, threads = 1)]
fn finish(
    block: &mut Block,
    finished: Scatter<usize>,
    parts: Scatter<usize>,
    total: Scatter<usize>,
) {
    parts.set(block.index(), block.index());
    if finished.atomic_add_acq_rel(0, 1) == block.grid_size() - 1 {
        total.set(0, (0..parts.len()).map(|index| parts.get(index)).sum());
    }
}

fn the_last_block_sees_all_others(rt: &Runtime) -> Result<()> {
    let (mut parts, mut total) = (rt.uninitialized(100)?, rt.uninitialized(1)?);
    Atomics::FINISH.run_kernel_call_interface(
        rt,
        Grid::blocks(100),
        &mut rt.zeroed(1)?,
        &mut parts,
        &mut total,
    )?;
    assert_eq!(total.read_at(0)?, 4950);
    Ok(())
}
