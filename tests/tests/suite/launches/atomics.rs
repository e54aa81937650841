//! Atomics on global and on shared memory.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(
    global_atomics_lose_no_update,
    atomics_give_the_old_value,
    shared_atomics_lose_no_update
);

struct Atomics;

#[gpuca_kernel(Atomics, fold, max_threads = 64)]
fn fold<T: Atomic>(block: &mut Block, values: &[T], cells: Scatter<T>) {
    for i in block.grid_range(0..values.len()) {
        cells.atomic_add(0, values[i]);
        cells.atomic_sub(1, values[i]);
        cells.atomic_min(2, values[i]);
        cells.atomic_max(3, values[i]);
    }
}

fn global_atomics_lose_no_update(rt: &Runtime) -> Result<()> {
    fn check<T: Atomic + From<i16> + PartialEq + std::fmt::Debug>(rt: &Runtime) -> Result<()> {
        let values = rt.upload(&(-100..150).map(T::from).collect::<Vec<_>>())?;
        let mut cells = rt.zeroed(4)?;
        Atomics::FOLD.run_kernel_call_interface(rt, Grid::blocks(5), &values, &mut cells)?;
        assert_eq!(cells.to_vec()?, [6125, -6125, -100, 149].map(T::from));
        Ok(())
    }
    check::<i32>(rt)?;
    check::<i64>(rt)?;
    check::<f32>(rt)?;
    check::<f64>(rt)
}

#[gpuca_kernel(Atomics, sequence, threads = 1)]
fn sequence(block: &mut Block<u64>, cell: Scatter<u64>, seen: Tiles<[u64; 9]>) {
    cell.atomic_store(0, u64::MAX);
    seen.of(block)[0] = [
        cell.atomic_add(0, 7),
        cell.atomic_or(0, 9),
        cell.atomic_and(0, 12),
        cell.atomic_xor(0, 5),
        cell.atomic_compare_exchange(0, 8, 1).err().unwrap(),
        cell.atomic_compare_exchange(0, 9, 2).unwrap(),
        cell.atomic_swap(0, 40),
        cell.atomic_sub(0, 1),
        cell.atomic_load(0),
    ];
    block.shared.atomic_store(u64::MAX);
    let in_shared = [
        block.shared.atomic_add(7),
        block.shared.atomic_or(9),
        block.shared.atomic_and(12),
        block.shared.atomic_xor(5),
        block.shared.atomic_compare_exchange(8, 1).err().unwrap(),
        block.shared.atomic_compare_exchange(9, 2).unwrap(),
        block.shared.atomic_swap(40),
        block.shared.atomic_sub(1),
        block.shared.atomic_load(),
    ];
    seen.of(block)[1] = in_shared;
}

fn atomics_give_the_old_value(rt: &Runtime) -> Result<()> {
    let mut seen = rt.uninitialized(2)?;
    Atomics::SEQUENCE.run_kernel_call_interface(
        rt,
        Grid::blocks(1),
        &mut rt.uninitialized(1)?,
        &mut seen,
    )?;
    assert_eq!(seen.to_vec()?, [[u64::MAX, 6, 15, 12, 9, 9, 2, 40, 39]; 2]);
    Ok(())
}

#[gpuca_kernel(Atomics, histogram, threads = 100)]
fn histogram(block: &mut Block<[u32; 3]>, counts: Tiles<u32>) {
    let thread = block.thread_index();
    if thread < 3 {
        block.shared[thread] = 0;
    }
    block.sync();
    block.shared[thread % 3].atomic_add(1);
    block.sync();
    let count = block.shared[thread % 3];
    counts.of(block)[0].atomic_min(count);
    counts.of(block)[1].atomic_max(count);
}

fn shared_atomics_lose_no_update(rt: &Runtime) -> Result<()> {
    let mut counts = rt.upload(&[99, 0, 99, 0])?;
    Atomics::HISTOGRAM.run_kernel_call_interface(rt, Grid::blocks(2), &mut counts)?;
    assert_eq!(counts.to_vec()?, [33, 34, 33, 34]);
    Ok(())
}
