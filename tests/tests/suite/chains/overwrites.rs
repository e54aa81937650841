//! Which launches clear an output's poison: those that assign every element before they read it.

#![allow(clippy::assign_op_pattern)]

use super::kernels::break_on;
use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_tests::{expect_fault, on_backends};

on_backends!(
    kernels_that_assign_every_element_clear_poison,
    kernels_that_read_or_miss_an_element_do_not,
    zipped_outputs_are_cleared_as_far_as_they_are_reached,
    scatters_are_cleared_if_the_grid_covers_them,
    runs_and_wide_elements_are_cleared,
);

const LEN: usize = 70;

fn poisoned(rt: &Runtime, len: usize) -> Result<Buffer<u32>> {
    let mut buffer = rt.filled(len, 1)?;
    break_on(rt, 0, &mut buffer)?;
    expect_fault(rt.synchronize());
    Ok(buffer)
}

struct Over;

#[gpuca_fn]
fn put(target: &mut u32, value: u32) {
    *target = value;
}

#[gpuca_fn]
fn bump(target: &mut u32) {
    *target += 1;
}

#[gpuca_kernel(Over, plain)]
fn plain(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        *y = x[i];
    }
}

#[gpuca_kernel(Over, branches)]
fn branches(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        if x[i] == 0 {
            *y = 0;
            continue;
        }
        match x.get(i) {
            Some(&x) => put(y, x),
            None => panic!(),
        }
    }
}

#[gpuca_kernel(Over, sums, threads = 32)]
fn sums(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        let mut parts = [0; 4];
        for (k, part) in parts.iter_mut().enumerate() {
            *part = (x[i] + k as u32) / 4;
        }
        *y = (x[i] as f32).sin().abs().floor() as u32;
        for part in parts {
            *y += part;
        }
    }
}

#[gpuca_kernel(Over, within_bounds)]
fn within_bounds(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        if let Some(chunk) = x.chunks(1).nth(i) {
            *y = chunk[0];
        }
    }
}

#[gpuca_kernel(Over, past_the_bounds)]
fn past_the_bounds(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        if let Some(chunk) = x.chunks(2).nth(i) {
            *y = chunk[0];
        }
    }
}

#[gpuca_kernel(Over, closure)]
fn closure(x: &[u32], y: Items<u32>) {
    y.for_each(|(i, y)| *y = x[i]);
}

#[gpuca_kernel(Over, reads)]
fn reads(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        *y = x[i] + *y;
    }
}

#[gpuca_kernel(Over, reads_in_a_helper)]
fn reads_in_a_helper(_x: &[u32], y: Items<u32>) {
    for (_, y) in y {
        bump(y);
    }
}

#[gpuca_kernel(Over, reads_by_choice)]
fn reads_by_choice(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        let chosen = if x[i] > 5 { &*y } else { &x[i] };
        *y = *chosen;
    }
}

#[gpuca_kernel(Over, reads_through_an_array)]
fn reads_through_an_array(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        let both = ([&*y, &x[i]], 0);
        *y = *both.0[i % 2];
    }
}

#[gpuca_kernel(Over, sometimes)]
fn sometimes(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        if x[i] != 9 {
            *y = x[i];
        }
    }
}

#[gpuca_kernel(Over, in_an_inner_loop)]
fn in_an_inner_loop(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        for k in 0..x[i] {
            *y = k;
        }
    }
}

#[gpuca_kernel(Over, elsewhere)]
fn elsewhere(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        let mut other = 0;
        *(if x[i] > 5 { y } else { &mut other }) = x[i];
    }
}

#[gpuca_kernel(Over, not_at_all)]
fn not_at_all(x: &[u32], y: Items<u32>) {
    if x[0] == 0 {
        return;
    }
    for (i, y) in y {
        *y = x[i];
    }
}

/// What the kernel leaves in a poisoned output, if it clears the poison.
fn outcome(rt: &Runtime, name: &str, grid: Grid) -> Result<Option<Vec<u32>>> {
    let (x, mut y) = (
        rt.upload(&Vec::from_iter(0..LEN as u32))?,
        poisoned(rt, LEN)?,
    );
    let arguments = &mut [Argument::read(&x), Argument::write(&mut y)];
    rt.launch(find_kernel(&format!("Over::{name}"))?, grid, arguments)?;
    rt.synchronize()?;
    Ok(y.to_vec().ok())
}

fn indices() -> Option<Vec<u32>> {
    Some(Vec::from_iter(0..LEN as u32))
}

fn kernels_that_assign_every_element_clear_poison(rt: &Runtime) -> Result<()> {
    for name in ["plain", "branches", "sums", "within_bounds", "closure"] {
        for grid in [Grid::items(LEN), Grid::blocks(1), Grid::auto()] {
            assert_eq!(outcome(rt, name, grid)?, indices(), "{name}");
        }
    }
    Ok(())
}

fn kernels_that_read_or_miss_an_element_do_not(rt: &Runtime) -> Result<()> {
    for name in [
        "reads",
        "reads_in_a_helper",
        "reads_by_choice",
        "reads_through_an_array",
        "past_the_bounds",
        "sometimes",
        "in_an_inner_loop",
        "elsewhere",
        "not_at_all",
    ] {
        assert_eq!(outcome(rt, name, Grid::items(LEN))?, None, "{name}");
    }
    Ok(())
}

#[gpuca_kernel(Over, zipped)]
fn zipped(first: Items<u32>, second: Items<u32>) {
    for ((i, first), (_, second)) in first.zip(second) {
        (*first, *second) = (i as u32, i as u32);
    }
}

#[gpuca_kernel(Over, moved)]
fn moved(from: Items<u32>, to: Items<u32>) {
    for ((_, from), (_, to)) in from.zip(to) {
        *to = *from;
        *from = 0;
    }
}

fn zipped_outputs_are_cleared_as_far_as_they_are_reached(rt: &Runtime) -> Result<()> {
    let (mut first, mut second) = (poisoned(rt, LEN)?, poisoned(rt, LEN)?);
    Over::ZIPPED.run_kernel_call_interface(rt, Grid::auto(), &mut first, &mut second)?;
    assert_eq!(
        [first.to_vec().ok(), second.to_vec().ok()],
        [indices(), indices()]
    );

    let mut third = poisoned(rt, LEN)?;
    Over::MOVED.run_kernel_call_interface(rt, Grid::auto(), &mut first, &mut third)?;
    assert_eq!(third.to_vec().ok(), indices());
    Over::MOVED.run_kernel_call_interface(rt, Grid::auto(), &mut poisoned(rt, LEN)?, &mut third)?;
    assert!(third.to_vec().is_err());

    // Whether unequal lengths are refused does not matter here.
    let mut longer = poisoned(rt, LEN + 1)?;
    let _ = Over::ZIPPED.run_kernel_call_interface(rt, Grid::auto(), &mut second, &mut longer);
    let _ = rt.synchronize();
    assert!(longer.to_vec().is_err());
    Ok(())
}

#[gpuca_kernel(Over, strided)]
fn strided(block: &Block, x: &[u32], y: Scatter<u32>) {
    for i in block.grid_range(0..x.len()) {
        y.set(i, x[i]);
    }
}

#[gpuca_kernel(Over, but_the_first)]
fn but_the_first(block: &Block, x: &[u32], y: Scatter<u32>) {
    for i in block.grid_range(1..x.len()) {
        y.set(i, x[i]);
    }
}

#[gpuca_kernel(Over, but_the_last)]
fn but_the_last(block: &Block, x: &[u32], y: Scatter<u32>) {
    for i in block.grid_range(0..x.len() - 1) {
        y.set(i, x[i]);
    }
}

#[gpuca_kernel(Over, leaves_early, threads = 32)]
fn leaves_early(block: &Block, x: &[u32], y: Scatter<u32>) {
    for i in block.grid_range(0..x.len()) {
        y.set(i, x[i]);
        if x[i] == 3 {
            break;
        }
    }
}

#[gpuca_kernel(Over, atomic)]
fn atomic(block: &Block, x: &[u32], y: Scatter<u32>) {
    for i in block.grid_range(0..x.len()) {
        y.set(i, y.atomic_add(i, 1));
    }
}

#[gpuca_kernel(Over, one_each, threads = 32)]
fn one_each(block: &Block, x: &[u32], y: Scatter<u32>) {
    let i = block.global_index();
    if i < x.len() {
        y.set(i, x[i]);
    }
}

fn scatters_are_cleared_if_the_grid_covers_them(rt: &Runtime) -> Result<()> {
    assert_eq!(outcome(rt, "strided", Grid::auto())?, indices());
    assert_eq!(outcome(rt, "one_each", Grid::items(LEN))?, indices());
    for name in [
        "but_the_first",
        "but_the_last",
        "leaves_early",
        "atomic",
        "one_each",
    ] {
        assert_eq!(outcome(rt, name, Grid::blocks(2))?, None, "{name}");
    }
    Ok(())
}

#[gpuca_kernel(Over, widen)]
fn widen(x: &[u32], y: Items<(u32, [u32; 2])>) {
    for (i, y) in y {
        *y = (x[i], [1, 2]);
    }
}

#[gpuca_kernel(Over, one_field)]
fn one_field(y: Items<(u32, [u32; 2])>) {
    for (_, y) in y {
        y.0 = 4;
        y.1[0] = 5;
    }
}

fn runs_and_wide_elements_are_cleared(rt: &Runtime) -> Result<()> {
    let (x, mut y) = (rt.upload(&[7; 6])?, rt.zeroed(6)?);
    Over::WIDEN.run_kernel_call_interface(rt, Grid::items(6), &poisoned(rt, 6)?, &mut y)?;
    Over::ONE_FIELD.run_kernel_call_interface(rt, Grid::items(6), &mut y)?;
    assert!(y.to_vec().is_err());
    Over::WIDEN.run_kernel_call_interface(rt, Grid::items(2).run_range(4..7), &x, &mut y)?;
    assert_eq!(y.to_vec()?, [(7, [1, 2]); 6]);
    Ok(())
}
