//! Results that depend on a grid that the back end chooses.

use crate::{assert_findings, checker, report};
use gpuca::{Result, check::FindingKind::GridDependence, prelude::*};

struct Chosen;

/// Each block sums everything.
#[gpuca_kernel(Chosen, repeated)]
fn repeated(block: &mut Block, values: &[u32], total: Scatter<u32>, copies: Items<u32>) {
    let own: u32 = block.range(0..values.len()).map(|i| values[i]).sum();
    let sum = block.sum(own);
    if block.thread_index() == 0 {
        total.atomic_add(0, sum);
    }
    for (i, copy) in copies {
        *copy = values[i];
    }
}

#[test]
fn work_that_each_block_repeats_is_reported() -> Result<()> {
    let rt = checker();
    for len in [2, 100, 10_000] {
        let (values, mut copies) = (rt.filled(len, 1)?, rt.zeroed(len)?);
        let mut launch = |grid: Grid| {
            let mut total = rt.zeroed(1)?;
            Chosen::REPEATED.run_kernel_call_interface(
                &rt,
                grid,
                &values,
                &mut total,
                &mut copies,
            )?;
            total.read_at(0)
        };
        assert_findings(launch(Grid::auto()), GridDependence, &["total[0]"]);
        assert_eq!(launch(Grid::blocks(3))?, 3 * len as u32);
    }
    Ok(())
}

#[gpuca_kernel(Chosen, one_each, threads = 64)]
fn one_each(block: &Block, marks: Scatter<u32>) {
    // It strides, but not to the end.
    let threads = block.grid_size() * block.size();
    for i in (block.global_index()..marks.len().min(threads)).step_by(threads) {
        marks.set(i, 1);
    }
}

#[test]
fn an_exact_width_does_not_fix_the_grid() -> Result<()> {
    let rt = checker();
    let launch = |grid: Grid, len| {
        let mut marks = rt.zeroed(len)?;
        Chosen::ONE_EACH.run_kernel_call_interface(&rt, grid, &mut marks)?;
        marks.to_vec()
    };
    let finding = report(launch(Grid::auto(), 100_000)).findings.remove(0);
    assert_eq!(
        finding.message,
        "the back end chooses the grid, but `marks[320]` is 0 with 5 blocks and 1 with 257 blocks"
    );
    assert!(finding.help.contains("grid_range") && finding.help.contains("Grid::blocks"));
    assert_findings(launch(Grid::auto(), 65), GridDependence, &["marks[64]"]);
    assert_eq!(launch(Grid::auto(), 64)?, [1; 64]);
    assert_eq!(launch(Grid::items(1000), 1000)?, [1; 1000]);
    Ok(())
}

/// The length is taken to be a multiple of the number of blocks.
#[gpuca_kernel(Chosen, shares, max_threads = 128, any_width)]
fn shares(block: &Block, marks: Scatter<u32>) {
    let share = marks.len() / block.grid_size();
    for i in block.range(block.index() * share..(block.index() + 1) * share) {
        marks.set(i, 1);
    }
}

#[test]
fn a_round_length_does_not_hide_a_dropped_remainder() -> Result<()> {
    let rt = checker();
    Chosen::SHARES.run_kernel_call_interface(&rt, Grid::auto(), &mut rt.zeroed(3000)?)?;
    assert_findings(rt.synchronize(), GridDependence, &["marks[2827]"]);
    Ok(())
}

/// Nothing in the launch adds the parts up.
#[gpuca_kernel(Chosen, parts, threads = 32)]
fn parts(block: &mut Block, parts: Scatter<usize>) {
    let count = block.sum(block.grid_range(0..1000).count());
    if block.thread_index() == 0 {
        parts.set(block.index(), count);
    }
}

#[test]
fn a_result_for_each_block_is_reported() -> Result<()> {
    let rt = checker();
    for len in [8, 4096] {
        Chosen::PARTS.run_kernel_call_interface(&rt, Grid::auto(), &mut rt.zeroed(len)?)?;
        assert_findings(rt.synchronize(), GridDependence, &["parts[0]"]);
    }
    Ok(())
}

/// Each block appends every multiple of ten.
#[gpuca_kernel(Chosen, duplicates, threads = 32)]
fn duplicates(block: &Block, count: Scatter<u32>, list: Scatter<usize>) {
    for i in block.range(0..10) {
        let slot = count.atomic_add(0, 1) as usize;
        if slot < list.len() {
            list.set(slot, 10 * i);
        }
    }
}

#[test]
fn a_full_list_does_not_hide_its_count() -> Result<()> {
    let rt = checker();
    let (mut count, mut list) = (rt.zeroed(1)?, rt.zeroed(10)?);
    Chosen::DUPLICATES.run_kernel_call_interface(&rt, Grid::auto(), &mut count, &mut list)?;
    assert_findings(rt.synchronize(), GridDependence, &["count[0]"]);
    Ok(())
}
