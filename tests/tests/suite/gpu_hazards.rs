//! What the CUDA back end has to take special care of.

use gpuca::{Result, prelude::*};
use gpuca_tests::{expect_fault, on_backends};

on_backends!(
    a_float_atomic_keeps_subnormal_numbers,
    a_shared_struct_may_exceed_48_kib,
    large_arguments_are_read_in_place_or_copied,
    a_loop_on_a_barrier_ends_after_a_fault,
    a_loop_on_a_vote_ends_after_a_fault,
);
on_backends!(large_launches_reach_every_item_once; cpu, cuda);

struct AddFloats;

#[gpuca_kernel(AddFloats, default_kernel, threads = 64)]
fn add_floats(_block: &mut Block, addends: &[f32], sums: Scatter<f32>) {
    for (i, &addend) in addends.iter().enumerate() {
        sums.fetch_add(i, addend);
    }
}

fn a_float_atomic_keeps_subnormal_numbers(rt: &Runtime) -> Result<()> {
    let tiny = f32::from_bits(1);
    let addends = rt.upload(&[tiny, 0.0, 0.5])?;
    let mut sums = rt.upload(&[tiny; 3])?;
    AddFloats::run_kernel_call_interface(rt, Grid::blocks(1), &addends, &mut sums)?;
    assert_eq!(sums.to_vec()?, [f32::from_bits(65), tiny, 32.0]);
    Ok(())
}

const LARGE: usize = 20_000;

struct LargeShared;

#[gpuca_kernel(LargeShared, default_kernel, max_threads = 128)]
fn large_shared(block: &mut Block<[u32; LARGE]>, sums: Scatter<u32>) {
    for i in block.range(0..LARGE) {
        block.shared[i] = i as u32;
    }
    for i in block.range(0..100) {
        block.dynamic_shared::<u32>()[i] = 1_000_000;
    }
    block.sync();
    for i in block.range(0..100) {
        let fixed = block.shared[i] + block.shared[LARGE - 1 - i];
        sums.set(i, fixed + block.dynamic_shared::<u32>()[99 - i]);
    }
}

fn a_shared_struct_may_exceed_48_kib(rt: &Runtime) -> Result<()> {
    let mut sums = rt.zeroed(100)?;
    LargeShared::run_kernel_call_interface(
        rt,
        Grid::blocks(1).dynamic_shared_bytes(400),
        &mut sums,
    )?;
    assert_eq!(sums.to_vec()?, [1_019_999; 100]);
    Ok(())
}

struct Tables;

#[gpuca_kernel(Tables, default_kernel)]
fn tables(fixed: [u32; 200], mut own: [u32; 200], sums: Items<u32>) {
    own.reverse();
    for (i, sum) in sums {
        *sum = fixed[..=i].iter().sum::<u32>() + own[i];
    }
}

fn large_arguments_are_read_in_place_or_copied(rt: &Runtime) -> Result<()> {
    let table = std::array::from_fn(|i| i as u32);
    let mut sums = rt.zeroed(200)?;
    Tables::run_kernel_call_interface(rt, Grid::items(200), table, table, &mut sums)?;
    let expected: Vec<u32> = (0..200).map(|i| i * (i + 1) / 2 + 199 - i).collect();
    assert_eq!(sums.to_vec()?, expected);
    Ok(())
}

struct Waits;

#[gpuca_kernel(Waits, on_barrier, threads = 64)]
fn waits_on_barrier(block: &mut Block<u32>, signals: &[u32]) {
    let thread = block.thread_index();
    if thread == 0 {
        *block.shared = 0;
    }
    loop {
        block.sync();
        if thread == 40 {
            *block.shared = signals[thread];
        }
        block.sync();
        if *block.shared == 1 {
            break;
        }
    }
}

#[gpuca_kernel(Waits, on_vote, threads = 64)]
fn waits_on_vote(block: &mut Block, signals: &[u32]) {
    let signalled = block.lane() == 8 && signals[block.thread_index()] == 1;
    while !block.warp_any(signalled) {}
}

fn a_loop_on_a_barrier_ends_after_a_fault(rt: &Runtime) -> Result<()> {
    let signals = rt.upload(&[1; 40])?;
    Waits::ON_BARRIER.run_kernel_call_interface(rt, Grid::blocks(1), &signals)?;
    assert_eq!(expect_fault(rt.synchronize()).thread, [40, 0, 0]);
    Ok(())
}

fn a_loop_on_a_vote_ends_after_a_fault(rt: &Runtime) -> Result<()> {
    let signals = rt.upload(&[1; 40])?;
    Waits::ON_VOTE.run_kernel_call_interface(rt, Grid::blocks(1), &signals)?;
    assert_eq!(expect_fault(rt.synchronize()).thread, [40, 0, 0]);
    Ok(())
}

pub struct Stream;

#[gpuca_kernel(Stream, default_kernel)]
fn stream(bytes: &[u8], sums: Items<u32>) {
    for (i, sum) in sums {
        *sum += u32::from(bytes[i]) + i as u32;
    }
}

/// Sizes and offsets on both sides of what 16-byte accesses need.
fn large_launches_reach_every_item_once(rt: &Runtime) -> Result<()> {
    const LEN: usize = (1 << 22) + 2000;
    let bytes: Vec<u8> = (0..LEN).map(|i| (i % 251) as u8).collect();
    let on_device = rt.upload(&bytes)?;
    for (start, end) in [(0, 1 << 22), (0, LEN - 1), (1, LEN)] {
        let mut sums = rt.zeroed(LEN)?;
        let (part, grid) = (on_device.part(start..)?, Grid::items(end - start));
        Stream::run_kernel_call_interface(rt, grid, &part, &mut sums.part_mut(start..end)?)?;
        let mut expected = vec![0; LEN];
        for i in start..end {
            expected[i] = u32::from(bytes[i]) + (i - start) as u32;
        }
        assert!(sums.to_vec()? == expected, "items {start}..{end}");
    }

    let (short, mut sums) = (on_device.part(..(1 << 22) - 1)?, rt.zeroed(1 << 22)?);
    Stream::run_kernel_call_interface(rt, Grid::items(1 << 22), &short, &mut sums)?;
    assert!(
        expect_fault(rt.synchronize())
            .message
            .contains("the index is 4194303")
    );
    Ok(())
}
