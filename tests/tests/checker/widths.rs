//! The rule that tells a dependence on the width from a nondeterministic order.

use crate::{checker, report};
use gpuca::{check::FindingKind, prelude::*};

struct Width;

/// Values of both signs and many sizes, whose sum is far smaller than they are.
fn cancelling(count: usize) -> Vec<f32> {
    let value = |i: usize| (i / 2 * 7919 % 1000) as f32 * 1.37_f32.powi((i / 2 % 20) as i32);
    (0..count)
        .map(|i| {
            if i < count / 2 {
                value(i)
            } else {
                -value(count - 1 - i)
            }
        })
        .collect()
}

#[gpuca_kernel(Width, centre, max_threads = 128, any_width)]
fn centre(block: &mut Block, values: &[f32], output: Scatter<f32>, signs: Scatter<u32>) {
    let mut sum = 0.0;
    for i in block.range(0..values.len()) {
        sum += values[i];
    }
    let mean = block.sum(sum) / values.len() as f32;
    for i in block.range(0..values.len()) {
        output.set(i, values[i] - mean);
        signs.set(i, u32::from(values[i] > mean));
    }
}

#[test]
fn what_follows_from_a_float_sum_may_differ() -> gpuca::Result<()> {
    let rt = checker();
    for values in [vec![0.1; 5000], cancelling(1000)] {
        let (mut output, mut signs) = (rt.zeroed(values.len())?, rt.zeroed(values.len())?);
        let values = rt.upload(&values)?;
        Width::CENTRE.run_kernel_call_interface(
            &rt,
            Grid::blocks(1),
            &values,
            &mut output,
            &mut signs,
        )?;
        rt.synchronize()?;
    }
    Ok(())
}

#[gpuca_kernel(Width, waves, max_threads = 128)]
fn waves(block: &mut Block, forgets: bool, angles: &[f32], output: Scatter<f32>) {
    let terms = block.range(0..angles.len()).map(|i| angles[i]);
    let own: f32 = terms.map(|angle| angle.sin() + angle.exp()).sum();
    let total = block.sum(own);
    if block.thread_index() == 0 {
        output.set(0, if forgets { own } else { total.ln().cos() });
    }
}

#[test]
fn the_steps_inside_a_math_function_excuse_nothing() -> gpuca::Result<()> {
    let rt = checker();
    let angles = rt.upload(&Vec::from_iter((0..600).map(|i| (i % 211) as f32 / 100.0)))?;
    let launch = |forgets| {
        let output = &mut rt.zeroed(1)?;
        Width::WAVES.run_kernel_call_interface(&rt, Grid::blocks(1), forgets, &angles, output)
    };
    launch(false)?;
    rt.synchronize()?;
    launch(true)?;
    assert_eq!(
        report(rt.synchronize()).findings[0].kind,
        FindingKind::WidthDependence
    );
    Ok(())
}

#[gpuca_kernel(Width, norm)]
fn norm(block: &mut Block, values: &[f32], output: Scatter<f32>) {
    let own = block
        .range(0..values.len())
        .fold(0.0, |own: f32, i| own.hypot(values[i]));
    let total = block.reduce(own, f32::hypot);
    if block.thread_index() == 0 {
        output.set(0, total);
    }
}

#[test]
fn the_rounding_of_a_math_function_is_excused() -> gpuca::Result<()> {
    let rt = checker();
    let values = rt.upload(&Vec::from_iter((0..1000).map(|i| (i % 211) as f32 / 100.0)))?;
    Width::NORM.run_kernel_call_interface(&rt, Grid::blocks(1), &values, &mut rt.zeroed(1)?)?;
    rt.synchronize()
}

/// With `skips`, a block of one thread leaves the first term out.
#[gpuca_kernel(Width, total, max_threads = 128, any_width)]
fn total(block: &mut Block, skips: bool, values: &[f32], total: Scatter<f32>) {
    let mut sum = 0.0;
    for i in block.grid_range(usize::from(skips && block.size() == 1)..values.len()) {
        sum += values[i];
    }
    total.atomic_add(0, sum);
}

#[test]
fn float_atomics_may_differ_by_rounding_but_not_by_one_term_in_a_thousand() -> gpuca::Result<()> {
    let rt = checker();
    let values = rt.upload(&[0.1_f32; 1000])?;
    let launch = |skips| {
        let mut total = rt.zeroed(1)?;
        Width::TOTAL.run_kernel_call_interface(
            &rt,
            Grid::items(1000),
            skips,
            &values,
            &mut total,
        )?;
        total.to_vec()
    };
    assert!((launch(false)?[0] - 100.0).abs() < 1e-3);
    let report = report(launch(true));
    assert_eq!(
        (report.findings[0].kind, report.width),
        (FindingKind::WidthDependence, 1)
    );
    Ok(())
}

/// Appends to a list that is too short, and links each item to the one before.
#[gpuca_kernel(Width, append, max_threads = 128, any_width)]
fn append(block: &mut Block, state: Scatter<u32>, list: Scatter<u32>, links: Scatter<u32>) {
    for i in block.grid_range(0..links.len()) {
        let slot = state.atomic_add(0, 1) as usize;
        if slot < list.len() {
            list.set(slot, i as u32);
        }
        links.set(i, state.atomic_swap(1, i as u32));
    }
}

/// Takes the slots of a whole round at once, so no order of threads changes them.
#[gpuca_kernel(Width, partition, max_threads = 128, any_width)]
fn partition(block: &mut Block, counter: Scatter<u32>, list: Scatter<u32>) {
    for i in block.rounds(0..list.len()) {
        for parity in 0..2 {
            let kept = i.filter(|&i| i % 2 == parity);
            let (rank, total) = block.exclusive_sum(u32::from(kept.is_some()));
            let mut first = 0;
            if block.thread_index() == 0 {
                first = counter.atomic_add(0, total);
            }
            first = block.broadcast(first, 0);
            if let Some(i) = kept {
                list.set((first + rank) as usize, i as u32);
            }
        }
    }
}

#[test]
fn what_follows_from_the_order_of_atomics_may_differ() -> gpuca::Result<()> {
    let rt = checker();
    let (mut state, mut list, mut links) = (rt.zeroed(2)?, rt.zeroed(300)?, rt.zeroed(1000)?);
    Width::APPEND.run_kernel_call_interface(
        &rt,
        Grid::items(1000),
        &mut state,
        &mut list,
        &mut links,
    )?;
    assert_eq!(state.to_vec()?[0], 1000);

    let mut counter = rt.zeroed(1)?;
    Width::PARTITION.run_kernel_call_interface(&rt, Grid::blocks(1), &mut counter, &mut list)?;
    let mut list = list.to_vec()?;
    list.sort_unstable();
    assert!(list.into_iter().eq(0..300));
    Ok(())
}
