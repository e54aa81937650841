//! Lists and tables whose layout the order of atomics decides.

use super::{on_each_grid, sorted};
use gpuca::prelude::*;

struct Collect;

/// From both ends, on two lines.
#[gpuca_kernel(Collect, split, max_threads = 128, any_width)]
fn split(block: &Block, values: &[u32], counts: Scatter<u32>, list: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        if values[i] % 2 == 1 {
            list.set(counts.atomic_add(0, 1) as usize, values[i]);
        } else {
            list.set(list.len() - 1 - counts.atomic_add(1, 1) as usize, values[i]);
        }
    }
}

/// One addition for each block, after which each thread stores its items together.
#[gpuca_kernel(Collect, by_blocks, max_threads = 128, any_width)]
fn by_blocks(block: &mut Block, values: &[u32], counts: Scatter<u32>, list: Scatter<u32>) {
    let (rank, total) = block.exclusive_sum(block.grid_range(0..values.len()).count());
    let mut first = 0;
    if block.thread_index() == 0 {
        first = counts.atomic_add(0, total as u32) as usize;
    }
    first = block.broadcast(first, 0) + rank;
    for (slot, i) in (first..list.len()).zip(block.grid_range(0..values.len())) {
        list.set(slot, values[i]);
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Stage {
    items: [u32; 1024],
    len: u32,
    first: u32,
}

#[gpuca_kernel(Collect, staged, max_threads = 128, any_width)]
fn staged(block: &mut Block<Stage>, values: &[u32], counts: Scatter<u32>, list: Scatter<u32>) {
    if block.thread_index() == 0 {
        block.shared.len = 0;
    }
    block.sync();
    for i in block.grid_range(0..values.len()) {
        let slot = block.shared.len.atomic_add(1);
        block.shared.items[slot as usize] = values[i];
    }
    block.sync();
    if block.thread_index() == 0 {
        block.shared.first = counts.atomic_add(0, block.shared.len);
    }
    block.sync();
    for i in block.range(0..block.shared.len as usize) {
        list.set(block.shared.first as usize + i, block.shared.items[i]);
    }
}

#[test]
fn a_list_may_have_any_order() {
    macro_rules! appends {
        ($($kernel:ident),*) => {$(
            on_each_grid(|rt, grid, values| {
                let (mut counts, mut list) = (rt.zeroed(2)?, rt.uninitialized(values.len())?);
                Collect::$kernel.run_kernel_call_interface(rt, grid, &rt.upload(values)?, &mut counts, &mut list)?;
                assert_eq!(sorted(list.to_vec()?), sorted(values.to_vec()));
                Ok(())
            });
        )*};
    }
    appends!(SPLIT, BY_BLOCKS, STAGED);
}

/// Gives up at the first slot past the end.
#[gpuca_kernel(Collect, some, max_threads = 128, any_width)]
fn some(block: &Block, values: &[u32], count: Scatter<u32>, list: Scatter<(u32, f32)>) {
    for i in block.grid_range(0..values.len()) {
        let slot = count.atomic_add(0, 1) as usize;
        if slot >= list.len() {
            return;
        }
        list.set(slot, (i as u32, 0.1 * values[i] as f32));
    }
}

#[test]
fn a_short_list_may_hold_any_items() {
    on_each_grid(|rt, grid, values| {
        let (mut count, mut list) = (rt.zeroed(1)?, rt.zeroed(values.len().min(5))?);
        Collect::SOME.run_kernel_call_interface(
            rt,
            grid,
            &rt.upload(values)?,
            &mut count,
            &mut list,
        )?;
        let is_item = |&(i, value): &(u32, f32)| value == 0.1 * values[i as usize] as f32;
        assert!(list.to_vec()?.iter().all(is_item));
        Ok(())
    });
}

/// Each item takes as many cells as its value's last two bits say.
#[gpuca_kernel(Collect, allocate, max_threads = 128, any_width)]
fn allocate(block: &Block, values: &[u32], starts: Scatter<u32>, heap: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        let start = 1 + heap.atomic_add(0, values[i] % 4);
        starts.set(i, start);
        for cell in 0..values[i] % 4 {
            heap.set((start + cell) as usize, values[i] + cell);
        }
    }
}

#[test]
fn allocations_may_lie_anywhere() {
    on_each_grid(|rt, grid, values| {
        let (mut starts, mut heap) = (rt.zeroed(values.len())?, rt.zeroed(1 + 3 * values.len())?);
        Collect::ALLOCATE.run_kernel_call_interface(
            rt,
            grid,
            &rt.upload(values)?,
            &mut starts,
            &mut heap,
        )?;
        let heap = heap.to_vec()?;
        for (&value, start) in values.iter().zip(starts.to_vec()?) {
            assert!(value % 4 == 0 || heap[start as usize] == value);
        }
        Ok(())
    });
}

const EMPTY: u32 = u32::MAX;

/// Counts and sums by key. With a `growth` the steps of the search get longer.
#[gpuca_kernel(Collect, probe, max_threads = 128, any_width)]
fn probe(
    block: &Block,
    growth: usize,
    values: &[u32],
    keys: Scatter<u32>,
    counts: Scatter<u32>,
    sums: Scatter<f32>,
) {
    for i in block.grid_range(0..values.len()) {
        let (key, mut step) = (values[i], 1);
        let mut slot = key as usize / 8 * 9;
        while keys
            .atomic_compare_exchange(slot, EMPTY, key)
            .is_err_and(|found| found != key)
        {
            slot = (slot + step) % keys.len();
            step += growth;
        }
        counts.atomic_add(slot, 1);
        sums.atomic_add(slot, 0.1 * i as f32);
    }
}

#[test]
fn keys_that_collide_may_take_any_slots() {
    for growth in [0, 1] {
        on_each_grid(|rt, grid, values| {
            let (mut keys, mut counts, mut sums) =
                (rt.filled(128, EMPTY)?, rt.zeroed(128)?, rt.zeroed(128)?);
            Collect::PROBE.run_kernel_call_interface(
                rt,
                grid,
                growth,
                &rt.upload(values)?,
                &mut keys,
                &mut counts,
                &mut sums,
            )?;
            let entries = keys.to_vec()?.into_iter().zip(counts.to_vec()?);
            let all = entries.flat_map(|(key, count)| vec![key; count as usize]);
            assert_eq!(sorted(all), sorted(values.to_vec()));
            Ok(())
        });
    }
}

#[gpuca_kernel(Collect, chain, max_threads = 128, any_width)]
fn chain(block: &Block, values: &[u32], heads: Scatter<u32>, links: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        links.set(
            i,
            heads.atomic_swap(values[i] as usize % heads.len(), i as u32),
        );
    }
}

#[test]
fn chains_may_link_in_any_order() {
    on_each_grid(|rt, grid, values| {
        let (mut heads, mut links) = (rt.filled(16, EMPTY)?, rt.uninitialized(values.len())?);
        Collect::CHAIN.run_kernel_call_interface(
            rt,
            grid,
            &rt.upload(values)?,
            &mut heads,
            &mut links,
        )?;
        let linked = sorted([heads.to_vec()?, links.to_vec()?].concat());
        assert!(
            linked
                .into_iter()
                .take_while(|&i| i != EMPTY)
                .eq(0..values.len() as u32)
        );
        Ok(())
    });
}
