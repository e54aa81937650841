//! The block's sort, in each kind of memory, and beyond what the registers hold.

use super::samples::{assert_same, random};
use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, on_backends};
use std::cmp::Ordering;

on_backends!(
    shared_memory_sorts_stably,
    wide_blocks_sort,
    a_range_of_a_tile_sorts_stably,
    dynamic_shared_memory_sorts,
);
// The CPU runs std's sort, which loses nothing either, but need not notice.
on_backends!(an_order_that_would_lose_items_is_a_fault; check, cuda);

struct BlockSort;

const ROOM: usize = 1200;

/// A key, and the position in the input, which shows whether equal keys kept their order.
type Entry = (u16, u32);

fn entries(count: usize, distinct_keys: u64) -> Vec<Entry> {
    let keys = random(count, distinct_keys).map(|bits| (bits % distinct_keys) as u16);
    keys.zip(0..).collect()
}

#[gpuca_kernel(BlockSort, by_key, threads = N)]
fn by_key<const N: usize>(block: &mut Block<[Entry; ROOM]>, entries: Tiles<Entry>) {
    let length = entries.of(block).len();
    for index in block.range(0..length) {
        block.shared[index] = entries.of(block)[index];
    }
    block.sort_by_key(|block| &mut block.shared[..length], |entry: &Entry| entry.0);
    for index in block.range(0..length) {
        entries.of(block)[index] = block.shared[index];
    }
}

fn sorts_stably<const N: usize>(rt: &Runtime, mut entries: Vec<Entry>) -> Result<()> {
    let mut buffer = rt.upload(&entries)?;
    BlockSort::BY_KEY.run_kernel_call_interface::<N>(rt, Grid::blocks(1), &mut buffer)?;
    entries.sort_by_key(|entry| entry.0);
    assert_same(&buffer.to_vec()?, &entries);
    Ok(())
}

fn shared_memory_sorts_stably(rt: &Runtime) -> Result<()> {
    // 40 threads hold 360 entries.
    for length in [
        0, 1, 2, 9, 10, 31, 32, 33, 39, 40, 41, 359, 360, 361, 721, ROOM,
    ] {
        for distinct_keys in [1, 3, 60_000] {
            sorts_stably::<40>(rt, entries(length, distinct_keys))?;
        }
        sorts_stably::<40>(rt, (0..length as u16).rev().zip(0..).collect())?;
        sorts_stably::<1>(rt, entries(length, 50))?;
    }
    Ok(())
}

fn wide_blocks_sort(rt: &Runtime) -> Result<()> {
    [575, 576, 577, ROOM]
        .into_iter()
        .try_for_each(|length| sorts_stably::<576>(rt, entries(length, 200)))
}

#[gpuca_kernel(BlockSort, tile, max_threads = 64)]
fn tile<const WORDS: usize>(block: &mut Block, records: Tiles<[u32; WORDS]>) {
    let length = records.of(block).len();
    for index in block.range(0..length) {
        records.of(block)[index][0] %= 100;
    }
    block.sort_tile_by(
        &records,
        1..length - 1,
        |a: &[u32; WORDS], b: &[u32; WORDS]| b[0].cmp(&a[0]),
    );
}

fn a_range_of_a_tile_sorts_stably(rt: &Runtime) -> Result<()> {
    fn with_words<const WORDS: usize>(rt: &Runtime) -> Result<()> {
        let words: Vec<_> = random(1400 * WORDS, 5).map(|bits| bits as u32).collect();
        let mut records = words.as_chunks::<WORDS>().0.to_vec();
        let mut buffer = rt.upload(&records)?;
        BlockSort::TILE.run_kernel_call_interface::<WORDS>(rt, Grid::blocks(2), &mut buffer)?;
        records.iter_mut().for_each(|record| record[0] %= 100);
        for tile in records.chunks_mut(700) {
            tile[1..699].sort_by_key(|record| std::cmp::Reverse(record[0]));
        }
        assert_same(&buffer.to_vec()?, &records);
        Ok(())
    }
    with_words::<4>(rt).and(with_words::<9>(rt))
}

/// Sorts the first half in static and the second in dynamic shared memory.
#[gpuca_kernel(BlockSort, halves, max_threads = 128)]
fn halves(block: &mut Block<[u64; 500]>, keys: Tiles<u64>) {
    for index in block.range(0..500) {
        block.shared[index] = keys.of(block)[index];
    }
    block.sort(|block| &mut block.shared[..]);
    for index in block.range(0..500) {
        block.dynamic_shared::<u64>()[index] = keys.of(block)[500 + index];
    }
    block.sort(|block| &mut block.dynamic_shared::<u64>()[..500]);
    for index in block.range(0..500) {
        keys.of(block)[index] = block.shared[index];
        keys.of(block)[500 + index] = block.dynamic_shared::<u64>()[index];
    }
}

fn dynamic_shared_memory_sorts(rt: &Runtime) -> Result<()> {
    let mut keys: Vec<_> = random(1000, 6).collect();
    let mut buffer = rt.upload(&keys)?;
    BlockSort::HALVES.run_kernel_call_interface(
        rt,
        Grid::blocks(1).dynamic_shared_bytes(4000),
        &mut buffer,
    )?;
    keys.chunks_mut(500).for_each(<[u64]>::sort);
    assert_same(&buffer.to_vec()?, &keys);
    Ok(())
}

#[gpuca_kernel(BlockSort, carelessly, threads = 64)]
fn carelessly(block: &mut Block, floats: Tiles<f32>) {
    let all = 0..floats.of(block).len();
    block.sort_tile_by(&floats, all, |a: &f32, b: &f32| {
        a.partial_cmp(b).unwrap_or(Ordering::Equal)
    });
}

fn an_order_that_would_lose_items_is_a_fault(rt: &Runtime) -> Result<()> {
    let float = |i: u32| {
        if i % 7 == 3 {
            f32::NAN
        } else {
            (i * 37 % 500) as f32
        }
    };
    let mut floats = rt.upload(&(0..500).map(float).collect::<Vec<_>>())?;
    let launch = BlockSort::CARELESSLY.run_kernel_call_interface(rt, Grid::blocks(1), &mut floats);
    assert_error(launch.and_then(|()| rt.synchronize()), "not total");
    Ok(())
}
