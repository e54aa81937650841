//! A panic in a kernel is an error on the host, and the runtime goes on.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, expect_fault, in_own_process, on_backends};
use std::thread;

on_backends!(
    a_fault_says_what_and_where,
    a_fault_before_a_barrier_does_not_hang,
    launches_behind_a_fault_do_nothing,
    a_wait_gives_up_after_a_fault,
    a_bad_offset_table_is_a_fault,
    a_row_outside_the_tile_is_a_fault,
    each_host_thread_that_a_fault_concerns_hears_of_it,
    a_fault_follows_its_buffer_to_another_thread,
    workers_that_only_launch_go_on_after_a_fault,
);
on_backends!(a_barrier_that_some_threads_miss_is_a_fault, a_wait_that_cannot_end_is_a_fault; cpu);

struct Faulty;

const SCATTER_LINE: u32 = line!() + 5;

#[gpuca_kernel(Faulty, scatter, threads = (4, 2))]
fn scatter(block: &mut Block, output: Scatter<u32>) {
    if block.run_index() == 8 && block.index() == 5 && block.thread_index() == 6 {
        output.set(12, 1);
    }
}

fn a_fault_says_what_and_where(rt: &Runtime) -> Result<()> {
    let mut output = rt.zeroed(10)?;
    Faulty::SCATTER.run_kernel_call_interface(
        rt,
        Grid::blocks([3, 2]).run_range(7..9),
        &mut output,
    )?;
    let fault = expect_fault(output.to_vec());
    // Optimised IR has no slices left to name.
    let is_lowered = !std::env::var("GPUCA_CHECK_IR").is_ok_and(|ir| ir == "optimised");
    let name = if rt.backend() == "check" && is_lowered {
        " (`output[12]`)"
    } else {
        ""
    };
    let expected = format!(
        "kernel `Faulty::scatter` panicked at {}:{SCATTER_LINE}, in run 8, block (2, 1), thread (2, 1): \
         index out of bounds: the len is 10 but the index is 12{name}",
        file!()
    );
    assert_eq!(fault.to_string(), expected);
    output.accept_contents()?;
    assert_eq!(output.to_vec()?, [0; 10]);
    Ok(())
}

#[gpuca_kernel(Faulty, before_barrier, threads = 64)]
fn before_barrier(block: &mut Block<[u32; 64]>, input: &[u32], output: Items<u32>) {
    let t = block.thread_index();
    block.shared[t] = input[t];
    block.sync();
    for (_, output) in output {
        *output = block.shared[63 - t];
    }
}

fn a_fault_before_a_barrier_does_not_hang(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.upload(&[5; 64])?, rt.zeroed(64)?);
    Faulty::BEFORE_BARRIER.run_kernel_call_interface(
        rt,
        Grid::items(64),
        &input.part(..63)?,
        &mut output,
    )?;
    let fault = expect_fault(rt.synchronize());
    assert_eq!(fault.thread, [63, 0, 0]);
    assert_eq!(
        fault.message,
        "index out of bounds: the len is 63 but the index is 63"
    );
    Faulty::BEFORE_BARRIER.run_kernel_call_interface(rt, Grid::items(64), &input, &mut output)?;
    assert_eq!(output.to_vec()?, [5; 64]);
    Ok(())
}

#[gpuca_kernel(Faulty, default_kernel, threads = 1)]
fn store_small(x: u32, output: Scatter<u32>) {
    assert!(x < 4, "{x} is too large");
    output.set(0, x);
}

fn store(rt: &Runtime, x: u32, output: &mut Buffer<u32>) -> Result<()> {
    Faulty::run_kernel_call_interface(rt, Grid::blocks(1), x, output)
}

fn launches_behind_a_fault_do_nothing(rt: &Runtime) -> Result<()> {
    let (mut first, mut second) = (rt.zeroed(1)?, rt.zeroed(1)?);
    store(rt, 9, &mut first)?;
    store(rt, 8, &mut first)?;
    store(rt, 2, &mut second)?;
    assert_eq!(expect_fault(second.to_vec()).message, "9 is too large");
    first.accept_contents()?;
    second.accept_contents()?;
    assert_eq!([first.read_at(0)?, second.read_at(0)?], [0, 0]);
    store(rt, 3, &mut second)?;
    assert_eq!(second.to_vec()?, [3]);
    Ok(())
}

#[test]
fn a_fault_that_nothing_waits_for_is_printed() -> Result<()> {
    let Some(child) = in_own_process() else {
        let rt = Runtime::from_env()?;
        return store(&rt, 9, &mut rt.zeroed(1)?);
    };
    let text = String::from_utf8_lossy(&child.stderr);
    assert!(
        text.contains("nothing waited for: kernel `Faulty` panicked"),
        "{text}"
    );
    Ok(())
}

#[test]
fn a_fault_is_printed_at_the_exit_unless_it_was_collected() -> Result<()> {
    let Some(child) = in_own_process() else {
        let (collected, abandoned) = (Runtime::from_env()?, Runtime::from_env()?);
        store(&collected, 8, &mut collected.zeroed(1)?)?;
        expect_fault(collected.synchronize());
        store(&abandoned, 9, &mut abandoned.zeroed(1)?)?;
        std::process::exit(0);
    };
    let text = String::from_utf8_lossy(&child.stderr);
    assert!(child.status.success(), "{text}");
    assert_eq!(text.matches("is too large").count(), 1, "{text}");
    assert!(text.contains("9 is too large"), "{text}");
    Ok(())
}

#[gpuca_kernel(Faulty, relay, threads = 2)]
fn relay(block: &mut Block, ready: Scatter<u32>) {
    let index = block.index();
    if index > 0 {
        block.wait_until(|| ready.atomic_load_acquire(index - 1) == 1);
    }
    assert!(index != 3, "the relay breaks");
    block.sync();
    ready.atomic_store_release(index, 1);
}

fn a_wait_gives_up_after_a_fault(rt: &Runtime) -> Result<()> {
    Faulty::RELAY.run_kernel_call_interface(rt, Grid::blocks(500), &mut rt.zeroed(500)?)?;
    let fault = expect_fault(rt.synchronize());
    assert_eq!(
        (&*fault.message, fault.block),
        ("the relay breaks", [3, 0, 0])
    );
    Ok(())
}

#[gpuca_kernel(Faulty, tile, threads = 1)]
fn tile(block: &mut Block, tiles: Tiles<u32>) {
    for element in tiles.of(block) {
        *element = 1;
    }
}

fn a_bad_offset_table_is_a_fault(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.zeroed(10)?;
    for (offsets, tile) in [([0, 4, 2], "4..2"), ([0, 4, 11], "4..11")] {
        let offsets = rt.upload(&offsets)?;
        Faulty::TILE.run_kernel_call_interface(rt, Grid::blocks(2), buffer.tiles_at(&offsets))?;
        let fault = expect_fault(buffer.to_vec());
        assert_eq!(
            fault.message,
            format!("the tile {tile} is not within a buffer of 10 elements")
        );
        assert_eq!((&*fault.file, fault.block), (file!(), [1, 0, 0]));
    }
    Ok(())
}

#[gpuca_kernel(Faulty, row, threads = 1)]
fn row(block: &mut Block, row: usize, tiles: Tiles<u32>) {
    tiles.row(block, row)[0] = 1;
}

fn a_row_outside_the_tile_is_a_fault(rt: &Runtime) -> Result<()> {
    let mut matrix = rt.zeroed(4 * 3)?;
    for (rows_of_blocks, row) in [(1, 2), (2, 1)] {
        Faulty::ROW.run_kernel_call_interface(
            rt,
            Grid::blocks([1, rows_of_blocks]),
            row,
            matrix.tiles_2d(4, [4, 2]),
        )?;
        assert_error(
            rt.synchronize(),
            &format!("the block's tile has no row {row}"),
        );
    }
    Faulty::TILE.run_kernel_call_interface(rt, Grid::blocks(1), matrix.tiles_2d(4, [2, 2]))?;
    assert_error(
        rt.synchronize(),
        "a tile of two dimensions is reached by its rows",
    );
    Ok(())
}

fn each_host_thread_that_a_fault_concerns_hears_of_it(rt: &Runtime) -> Result<()> {
    let (mut own, mut other) = (rt.zeroed(1)?, rt.zeroed(1)?);
    store(rt, 9, &mut own)?;
    let elsewhere = || {
        // Its launch is skipped, so it must not get a clean download.
        store(rt, 1, &mut other)?;
        expect_fault(other.to_vec());
        rt.zero(&mut other)?;
        store(rt, 1, &mut other)?;
        other.to_vec()
    };
    assert_eq!(
        thread::scope(|scope| scope.spawn(elsewhere).join()).unwrap()?,
        [1]
    );
    assert_eq!(expect_fault(rt.synchronize()).message, "9 is too large");
    rt.synchronize()
}

fn a_fault_follows_its_buffer_to_another_thread(rt: &Runtime) -> Result<()> {
    let (mut spoilt, mut copy) = (rt.zeroed(1)?, rt.zeroed(1)?);
    thread::scope(|scope| scope.spawn(|| store(rt, 9, &mut spoilt)).join()).unwrap()?;
    expect_fault(rt.synchronize());
    let read_a_copy = || rt.copy(&spoilt, &mut copy).and_then(|()| copy.to_vec());
    expect_fault(thread::scope(|scope| scope.spawn(read_a_copy).join()).unwrap());
    expect_fault(spoilt.to_vec());
    Ok(())
}

fn workers_that_only_launch_go_on_after_a_fault(rt: &Runtime) -> Result<()> {
    let worker = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let mut output = rt.zeroed(1)?;
    worker.install(|| store(rt, 9, &mut output))?;
    expect_fault(rt.synchronize());
    rt.zero(&mut output)?;
    worker.install(|| store(rt, 3, &mut output))?;
    assert_eq!(output.to_vec()?, [3]);

    rt.write(&[2], &mut output)?;
    assert_eq!(
        thread::scope(|scope| scope.spawn(|| output.to_vec()).join()).unwrap()?,
        [2]
    );
    Ok(())
}

#[gpuca_kernel(Faulty, diverge, threads = 40)]
fn diverge(block: &mut Block) {
    if block.thread_index() < 30 {
        block.sync();
    }
}

fn a_barrier_that_some_threads_miss_is_a_fault(rt: &Runtime) -> Result<()> {
    Faulty::DIVERGE.run_kernel_call_interface(rt, Grid::blocks(2))?;
    assert_error(rt.synchronize(), "only 30 of 40 threads reach this barrier");
    Ok(())
}

#[gpuca_kernel(Faulty, stuck, threads = N)]
fn stuck<const N: usize>(block: &mut Block, flag: Scatter<u32>) {
    block.wait_until(|| flag.atomic_load_acquire(0) == 1);
}

fn a_wait_that_cannot_end_is_a_fault(rt: &Runtime) -> Result<()> {
    Faulty::STUCK.run_kernel_call_interface::<1>(rt, Grid::blocks(100), &mut rt.zeroed(1)?)?;
    assert_error(rt.synchronize(), "this wait can never end");
    Faulty::STUCK.run_kernel_call_interface::<3>(rt, Grid::blocks(100), &mut rt.zeroed(1)?)?;
    assert_error(rt.synchronize(), "this wait can never end");
    Ok(())
}
