//! Each barrier of the library is needed: the checker reports a violation when it is taken out.

use gpuca::{
    algorithms::{self, Ascending, Binning, Predicate, Sum},
    prelude::*,
};
use gpuca_tests::assert_each_barrier_is_needed;

const ITEMS: usize = 1000;

struct Collectives;

/// Each collective follows one that does not end in a barrier that could hide a missing one.
#[gpuca_kernel(Collectives, default_kernel, threads = 40)]
fn collectives(block: &mut Block<[u32; ITEMS]>, input: &[u32], output: Tiles<u32>) {
    let mut value = input[block.thread_index()];
    for round in 0..2 {
        value += block.broadcast(value, round);
    }
    for _ in 0..2 {
        value += block.sum(value);
    }

    for i in block.range(0..ITEMS) {
        block.shared[i] = input[i] + value;
    }
    block.sort(|block| &mut block.shared[..]);
    for i in block.range(0..ITEMS) {
        block.dynamic_shared::<u32>()[i] = block.shared[ITEMS - 1 - i];
    }
    block.sort(|block| block.dynamic_shared::<u32>());
    for i in block.range(0..ITEMS) {
        output.of(block)[i] = block.dynamic_shared::<u32>()[ITEMS - 1 - i];
    }
    block.sort_tile_by(&output, 0..ITEMS, |a: &u32, b: &u32| a.cmp(b));
}

#[derive(Clone, Copy, DeviceType)]
struct LowBits;

#[gpuca_fn]
impl Predicate<u32> for LowBits {
    fn test(&self, item: &u32) -> bool {
        item.is_multiple_of(4)
    }
}

#[gpuca_fn]
impl Binning<u32> for LowBits {
    fn bin(&self, item: &u32) -> Option<usize> {
        Some(*item as usize % 64)
    }
}

#[test]
fn each_barrier_of_the_library_is_needed() {
    assert_each_barrier_is_needed(&["gpuca-core/src/device", "src/algorithms"], |rt| {
        let items: Vec<_> = (0..30_000_u32).map(|i| i * 7919 % 10_007).collect();
        let (input, mut output) = (rt.upload(&items)?, rt.upload(&items)?);
        let grid = Grid::blocks(1).dynamic_shared_bytes(ITEMS * size_of::<u32>());
        Collectives::run_kernel_call_interface(rt, grid, &input, &mut output)?;

        algorithms::reduce(rt, &input, Sum)?;
        algorithms::exclusive_scan(rt, &input, &mut output, Sum)?;
        algorithms::select(rt, &input, &mut output, LowBits)?;
        algorithms::histogram(rt, &input, &mut rt.zeroed(64)?, LowBits)?;
        algorithms::sort(rt, &mut rt.upload(&items[..5000])?, algorithms::LowBits(8))?;
        let offsets = rt.upload(&[0, 500])?;
        algorithms::sort_segments(rt, &mut rt.upload(&items)?, &offsets, Ascending)
    });
}

#[gpuca_kernel(Collectives, idle, threads = 2)]
fn idle(block: &mut Block, output: Scatter<u32>) {
    output.set(block.thread_index(), 1);
    block.sync();
    output.set(block.thread_index(), 2);
}

#[test]
#[should_panic(expected = "no launch needs this barrier")]
fn a_needless_barrier_is_noticed() {
    assert_each_barrier_is_needed(&[file!()], |rt| {
        Collectives::IDLE.run_kernel_call_interface(rt, Grid::blocks(1), &mut rt.zeroed(2)?)
    });
}
