//! Kernels that try to reach what is not theirs.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, expect_fault, in_own_process, on_backends};
use std::{cmp::Ordering, mem};

on_backends!(
    swapped_views_keep_their_own_bounds,
    tiles_that_overlap_are_a_fault,
    huge_tiles_and_rows_do_not_wrap_around,
    a_comparison_that_lies_stays_within_its_items,
    a_local_must_fit_a_thread,
);
on_backends!(
    no_block_runs_behind_a_backward_tile,
    collectives_of_two_types_do_not_meet,
    a_fault_leaves_valid_values;
    cpu
);

struct Hostile;

#[gpuca_kernel(Hostile, swap, threads = 1)]
fn swap<'a>(block: &mut Block, index: usize, mut long: Tiles<'a, u32>, mut short: Tiles<'a, u32>) {
    mem::swap(&mut long, &mut short);
    long.of(block)[index] = 1;
}

fn swapped_views_keep_their_own_bounds(rt: &Runtime) -> Result<()> {
    let mut all = rt.zeroed(5)?;
    let mut launch = |index| {
        let (mut short, mut long) = all.split_at_mut(1)?;
        Hostile::SWAP.run_kernel_call_interface(
            rt,
            Grid::blocks(1),
            index,
            &mut long,
            &mut short,
        )?;
        rt.synchronize()
    };
    launch(0)?;
    assert_error(launch(1), "the len is 1 but the index is 1");
    all.accept_contents()?;
    assert_eq!(all.to_vec()?, [1, 0, 0, 0, 0]);
    Ok(())
}

/// Each block but one counts itself in each element of its tile.
#[gpuca_kernel(Hostile, count, threads = 1)]
fn count(block: &mut Block, idle: usize, tiles: Tiles<u32>) {
    if block.index() != idle {
        for element in tiles.of(block) {
            element.atomic_add(1);
        }
    }
}

fn tiles_that_overlap_are_a_fault(rt: &Runtime) -> Result<()> {
    for offsets in [[0, 4, 0, 4], [0, 4, u32::MAX, 4], [u32::MAX, 0, 2, 4]] {
        let (mut all, offsets) = (rt.zeroed(8)?, rt.upload(&offsets)?);
        let mut front = all.part_mut(..4)?;
        Hostile::COUNT.run_kernel_call_interface(
            rt,
            Grid::blocks(3),
            3,
            front.tiles_at(&offsets),
        )?;
        assert_error(rt.synchronize(), "is not within a buffer of 4 elements");
        assert_eq!(all.part(4..)?.to_vec()?, [0; 4]);
    }
    Ok(())
}

/// The block with the backward tile never asks for it, and the next has the first one's elements.
fn no_block_runs_behind_a_backward_tile(rt: &Runtime) -> Result<()> {
    let (mut counts, offsets) = (rt.zeroed(4)?, rt.upload(&[0, 4, 0, 4])?);
    Hostile::COUNT.run_kernel_call_interface(rt, Grid::blocks(3), 1, counts.tiles_at(&offsets))?;
    assert_error(rt.synchronize(), "ends before it starts");
    counts.accept_contents()?;
    assert_eq!(counts.to_vec()?, [1; 4]);
    Ok(())
}

#[gpuca_kernel(Hostile, row, threads = 1)]
fn count_row(block: &mut Block, row: usize, tiles: Tiles<u32>) {
    if tiles.size(block)[1] > 0 {
        for element in tiles.row(block, row) {
            *element += 1;
        }
    }
}

fn huge_tiles_and_rows_do_not_wrap_around(rt: &Runtime) -> Result<()> {
    let mut counts = rt.zeroed(4)?;
    Hostile::COUNT.run_kernel_call_interface(rt, Grid::blocks(3), 3, counts.tiles(1 << 63))?;
    assert_eq!(counts.to_vec()?, [1; 4]);

    let mut launch = |row| {
        let (grid, tiles) = (
            Grid::blocks([3, 3, 2]).run_range(7..9),
            counts.tiles_2d(2, [1 << 63; 2]),
        );
        Hostile::ROW.run_kernel_call_interface(rt, grid, row, tiles)?;
        rt.synchronize()
    };
    launch(1)?;
    for row in [1 << 63, usize::MAX] {
        assert_error(launch(row), "has no row");
    }
    counts.accept_contents()?;
    assert_eq!(counts.to_vec()?, [1, 1, 2, 2]);
    Ok(())
}

/// The device's sort does not check its indices, but the checker does.
#[gpuca_kernel(Hostile, sort, threads = 5)]
fn sort(block: &mut Block, salt: u32, keys: Tiles<u32>) {
    let (len, thread) = (keys.of(block).len(), block.thread_index() as u32);
    block.sort_tile_by(&keys, 10..len - 10, |left: &u32, right: &u32| {
        match gpuca_tests::scramble(*left ^ (*right << 9) ^ (salt * thread)) % 3 {
            0 => Ordering::Less,
            _ => Ordering::Greater,
        }
    });
}

fn a_comparison_that_lies_stays_within_its_items(rt: &Runtime) -> Result<()> {
    let keys: Vec<u32> = (0..60).collect();
    let mut buffer = rt.upload(&keys)?;
    Hostile::SORT.run_kernel_call_interface(rt, Grid::blocks(1), 77, &mut buffer)?;
    // The sort may notice.
    if let Err(error) = rt.synchronize() {
        assert_error(Err::<(), _>(error), "total");
    }
    buffer.accept_contents()?;
    let sorted = buffer.to_vec()?;
    assert_eq!((&sorted[..10], &sorted[50..]), (&keys[..10], &keys[50..]));
    assert!(sorted[10..50].iter().all(|key| (10..50).contains(key)));
    Ok(())
}

#[gpuca_kernel(Hostile, mixed, threads = 2)]
fn mixed(block: &mut Block, flags: Items<bool>) {
    if block.thread_index() == 0 {
        block.broadcast(7_u8, 0);
    } else {
        let flag = block.broadcast(true, 0);
        for (_, own) in flags {
            *own = flag;
        }
    }
}

/// Otherwise the second thread would get 7 as a `bool`.
fn collectives_of_two_types_do_not_meet(rt: &Runtime) -> Result<()> {
    let mut flags = rt.upload(&[false; 2])?;
    Hostile::MIXED.run_kernel_call_interface(rt, Grid::blocks(1), &mut flags)?;
    assert_error(rt.synchronize(), "barrier or collective");
    flags.accept_contents()?;
    assert_eq!(flags.to_vec()?, [false; 2]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(u8)]
enum Either {
    Byte(u8, u8),
    Flags(bool, bool),
}

#[gpuca_kernel(Hostile, half, threads = 2)]
fn half(block: &mut Block, flags: &[bool], values: Items<Either>) {
    for (i, value) in values {
        *value = Either::Flags(block.any(true), flags[i]);
    }
}

/// The second thread faults between the two fields of its new value.
fn a_fault_leaves_valid_values(rt: &Runtime) -> Result<()> {
    let (flags, mut values) = (rt.upload(&[true])?, rt.upload(&[Either::Byte(7, 7); 2])?);
    Hostile::HALF.run_kernel_call_interface(rt, Grid::blocks(1), &flags, &mut values)?;
    expect_fault(rt.synchronize());
    values.accept_contents()?;
    assert_eq!(values.read_at(1)?, Either::Byte(7, 7));
    Ok(())
}

/// Holds four arrays of `N` bytes across a barrier.
#[gpuca_kernel(Hostile, deep, threads = 2)]
fn deep<const N: usize>(block: &mut Block, sums: Items<usize>) {
    let t = block.thread_index();
    let mut a = [1_u8; N];
    let mut b = [1_u8; N];
    let mut c = [1_u8; N];
    let mut d = [1_u8; N];
    (a[t], b[t], c[t], d[t]) = (t as u8, t as u8, t as u8, t as u8);
    block.sync();
    for (_, sum) in sums {
        for i in 0..N {
            *sum += usize::from(a[i] + b[i] + c[i] + d[i]);
        }
    }
}

fn a_local_must_fit_a_thread(rt: &Runtime) -> Result<()> {
    let launch =
        Hostile::DEEP.run_kernel_call_interface::<600_000>(rt, Grid::blocks(1), &mut rt.zeroed(2)?);
    assert_error(launch, "holds a `[u8; 600000]` of 600000 bytes");
    Ok(())
}

/// Locals that fit one by one may still overflow the stack. That ends the process, as it does in
/// any Rust program, before it reaches another thread's stack.
#[test]
#[cfg(unix)]
fn a_stack_overflow_corrupts_nothing() -> Result<()> {
    use std::os::unix::process::ExitStatusExt;
    const N: usize = 500_000;
    let Some(child) = in_own_process() else {
        let rt = Runtime::new("cpu")?;
        let mut sums = rt.zeroed(2)?;
        Hostile::DEEP.run_kernel_call_interface::<N>(&rt, Grid::blocks(1), &mut sums)?;
        assert_eq!(sums.to_vec()?, [4 * N - 4, 4 * N]);
        return Ok(());
    };
    let has_passed = String::from_utf8_lossy(&child.stdout).contains("1 passed");
    assert!(has_passed || child.status.signal().is_some(), "{child:?}");
    Ok(())
}
