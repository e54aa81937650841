//! The checker tolerates what the order of atomics can change, and still finds a bug beside it.

use crate::{assert_findings, checker};
use gpuca::{
    Result,
    check::FindingKind::{GridDependence, WidthDependence},
    prelude::*,
};
use std::ops::Range;

struct Beside;

/// Stores the odd numbers from `start` on, each thread's together. Gives how many there are.
#[gpuca_fn]
fn keep_odd(block: &mut Block, numbers: Range<usize>, start: usize, kept: Scatter<u32>) -> u32 {
    let own = block.range(numbers.clone()).filter(|&i| i % 2 == 1).count();
    let (mut at, all) = block.exclusive_sum(own);
    for i in block.range(numbers).filter(|&i| i % 2 == 1) {
        kept.set(start + at, i as u32);
        at += 1;
    }
    all as u32
}

#[gpuca_kernel(Beside, count, max_threads = 128, any_width)]
fn count(block: &mut Block, kept: Scatter<u32>, count: Scatter<u32>) {
    let all = keep_odd(block, 0..400, 0, kept);
    if block.thread_index() == 0 {
        count.atomic_add(0, all);
    }
}

/// The buffer also holds a list in open order, its count, and the last thread to come.
#[gpuca_kernel(Beside, list, max_threads = 128, any_width)]
fn list(block: &mut Block, all: Scatter<u32>) {
    for i in block.range(0..100) {
        all.set(2 + all.atomic_add(0, 1) as usize, i as u32);
        all.atomic_store(1, i as u32);
    }
    keep_odd(block, 0..400, 102, all);
}

/// Tickets decide who makes each tile, but not what it holds.
#[gpuca_kernel(Beside, tiles, max_threads = 128, any_width)]
fn tiles(block: &mut Block, kept: Scatter<u32>, next: Scatter<u32>) {
    loop {
        let mut first = 0;
        if block.thread_index() == 0 {
            first = next.atomic_add(0, 400) as usize;
        }
        first = block.broadcast(first, 0);
        if first >= 2 * kept.len() {
            break;
        }
        keep_odd(block, first..first + 400, first / 2, kept);
    }
}

#[test]
fn an_order_that_no_atomic_decides_is_compared() -> Result<()> {
    let (rt, one) = (checker(), Grid::blocks(1));
    Beside::COUNT.run_kernel_call_interface(&rt, one, &mut rt.zeroed(200)?, &mut rt.zeroed(1)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["kept[0]"]);
    Beside::LIST.run_kernel_call_interface(&rt, one, &mut rt.zeroed(302)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["all[102]"]);
    for grid in [one, Grid::auto()] {
        Beside::TILES.run_kernel_call_interface(
            &rt,
            grid,
            &mut rt.zeroed(600)?,
            &mut rt.zeroed(1)?,
        )?;
        assert_findings(rt.synchronize(), WidthDependence, &["kept[0]"]);
    }
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Node {
    next: u32,
    round: u32,
}

#[gpuca_kernel(Beside, field, max_threads = 128, any_width)]
fn field(block: &Block, head: Scatter<u32>, nodes: Scatter<Node>) {
    for i in block.range(0..nodes.len()) {
        let (next, round) = (head.atomic_swap(0, i as u32), (i / block.size()) as u32);
        nodes.set(i, Node { next, round });
    }
}

#[gpuca_kernel(Beside, missed, max_threads = 128, any_width)]
fn missed(block: &Block, head: Scatter<u32>, links: Scatter<u32>) {
    for i in block.range(0..block.size()) {
        links.set(i, head.atomic_swap(0, i as u32));
    }
}

#[test]
fn an_open_value_excuses_neither_the_next_field_nor_a_missing_element() -> Result<()> {
    let (rt, one) = (checker(), Grid::blocks(1));
    Beside::FIELD.run_kernel_call_interface(&rt, one, &mut rt.zeroed(1)?, &mut rt.zeroed(100)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["nodes[69].round"]);
    Beside::MISSED.run_kernel_call_interface(&rt, one, &mut rt.zeroed(1)?, &mut rt.zeroed(128)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["links[69]"]);
    Ok(())
}

/// The first sum cancels, so its order changes all its digits. The second lacks terms.
#[gpuca_kernel(Beside, sums, max_threads = 128, any_width)]
fn sums(block: &Block, sums: Scatter<f32>) {
    for i in block.range(0..256) {
        let whole_rounds = 256 / block.size() * block.size();
        let terms = [
            (i as f32 - 127.5) * 0.1,
            if i < whole_rounds { 0.1 } else { 0.0 },
        ];
        for (sum, term) in terms.into_iter().enumerate() {
            sums.atomic_add(sum, term);
        }
    }
}

#[gpuca_kernel(Beside, floats, max_threads = 128, any_width)]
fn floats(block: &Block, count: Scatter<u32>, list: Scatter<f32>) {
    for i in block.range(0..list.len()) {
        list.set(
            count.atomic_add(0, 1) as usize,
            0.1 * (i % block.size()) as f32,
        );
    }
}

#[test]
fn rounding_and_order_together_excuse_no_wrong_float() -> Result<()> {
    let (rt, one) = (checker(), Grid::blocks(1));
    Beside::SUMS.run_kernel_call_interface(&rt, one, &mut rt.zeroed(2)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["sums[1]"]);
    Beside::FLOATS.run_kernel_call_interface(&rt, one, &mut rt.zeroed(1)?, &mut rt.zeroed(100)?)?;
    assert_findings(rt.synchronize(), WidthDependence, &["list[0]"]);
    Ok(())
}

/// A right queue, and a count of its items that also counts each ticket past the end.
#[gpuca_kernel(Beside, queue, threads = 32)]
fn queue(counters: Scatter<u32>, output: Scatter<u32>) {
    loop {
        let ticket = counters.atomic_add(0, 1);
        counters.atomic_add(1, 1);
        if ticket as usize >= output.len() {
            break;
        }
        output.set(ticket as usize, ticket);
    }
}

/// Appends only one item for each thread, to a list that is full anyway.
#[gpuca_kernel(Beside, overfull, max_threads = 128, any_width)]
fn overfull(block: &Block, count: Scatter<u32>, list: Scatter<usize>) {
    for i in block.range(0..block.size()) {
        let slot = count.atomic_add(0, 1) as usize;
        if slot < list.len() {
            list.set(slot, i);
        }
    }
}

/// Each block adds the whole amount, and looks at what was there.
#[gpuca_kernel(Beside, watched, threads = 1)]
fn watched(amount: u32, total: Scatter<u32>) {
    for half in [amount / 2; 2] {
        assert!(total.atomic_add(0, half) < 1 << 30);
    }
}

#[test]
fn a_wrong_count_is_no_queue() -> Result<()> {
    let rt = checker();
    for len in [0, 100] {
        Beside::QUEUE.run_kernel_call_interface(
            &rt,
            Grid::auto(),
            &mut rt.zeroed(2)?,
            &mut rt.zeroed(len)?,
        )?;
        assert_findings(rt.synchronize(), GridDependence, &["counters[1]"]);
    }
    Beside::OVERFULL.run_kernel_call_interface(
        &rt,
        Grid::blocks(1),
        &mut rt.zeroed(1)?,
        &mut rt.zeroed(8)?,
    )?;
    assert_findings(rt.synchronize(), WidthDependence, &["count[0]"]);
    Beside::WATCHED.run_kernel_call_interface(&rt, Grid::auto(), 1000, &mut rt.zeroed(1)?)?;
    assert_findings(rt.synchronize(), GridDependence, &["total[0]"]);
    Ok(())
}
