//! Launches whose two builds may differ, or which rustc's build cannot repeat. None is gpuca's bug.

use crate::{
    checker,
    saboteur::{is_miscompiled, sabotaged},
};
use gpuca::{Result, prelude::*};
use gpuca_tests::expect_fault;
use std::thread;

struct Open;

/// rustc may fold or reorder so as to give any of these.
#[gpuca_kernel(Open, signs, threads = 1)]
fn signs(zero: f32, bits: Scatter<u32>, floats: Scatter<f32>) {
    let flip = if is_miscompiled() { 1 << 31 } else { 0 };
    let flipped = |value: f32| f32::from_bits(value.to_bits() ^ flip);
    bits.set(0, flipped(0.0 * f32::INFINITY).to_bits());
    bits.set(1, flipped(zero.min(-zero)).to_bits());
    bits.set(
        2,
        u32::from(flipped((zero - 1.0).sqrt()).is_sign_negative()),
    );
    floats.set(0, flipped(f32::NAN));
    floats.set(1, 1.0 / flipped(zero.max(-zero)));
    assert!(flipped((zero - 1.0).sqrt()).to_bits() == bits.get(3));
}

#[test]
fn the_bits_of_a_nan_and_the_sign_of_an_extremum_are_open() -> Result<()> {
    let rt = sabotaged();
    let nan = std::hint::black_box(-1.0_f32).sqrt().to_bits();
    // With the first, only rustc's build passes the assertion.
    for expected in [nan, nan ^ 1 << 31] {
        let (mut bits, mut floats) = (rt.upload(&[expected; 4])?, rt.zeroed(2)?);
        Open::SIGNS.run_kernel_call_interface(&rt, Grid::blocks(1), 0.0, &mut bits, &mut floats)?;
        match expected == nan {
            true => drop(expect_fault(rt.synchronize())),
            false => rt.synchronize()?,
        }
    }
    Ok(())
}

#[gpuca_kernel(Open, addresses, threads = 1)]
fn addresses(input: &[u8], output: Scatter<usize>) {
    let local = [0_u8; 3];
    let [first, second] = [input.as_ptr() as usize, local.as_ptr() as usize];
    output.set(0, first);
    output.set(1, first.wrapping_sub(second));
    output.set(2, second % 64);
    output.set(3, usize::from(first < second));
    output.set(4, first % 16);
}

#[test]
fn addresses_are_open_but_for_the_alignment_of_buffers() -> Result<()> {
    let rt = checker();
    let (input, mut output) = (rt.zeroed(9)?, rt.zeroed(5)?);
    Open::ADDRESSES.run_kernel_call_interface(
        &rt,
        Grid::blocks(1),
        &input.part(3..)?,
        &mut output,
    )?;
    assert_eq!(output.to_vec()?[4], 3);
    Ok(())
}

#[gpuca_kernel(Open, fast, threads = 1, fast_math)]
fn fast(x: f32, output: Scatter<f32>) {
    output.set(
        0,
        f32::from_bits(x.sin().to_bits() + u32::from(is_miscompiled())),
    );
}

#[test]
fn fast_math_may_approximate() -> Result<()> {
    let rt = sabotaged();
    Open::FAST.run_kernel_call_interface(&rt, Grid::blocks(1), 0.5, &mut rt.zeroed(1)?)?;
    rt.synchronize()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(u8)]
enum Shape {
    Dot,
    Line(u8),
    Disc(f64),
}

/// Copies shared memory of which only a half is written, and which an earlier block has used.
#[gpuca_kernel(Open, leftovers, threads = 2)]
fn leftovers(block: &mut Block<[(u32, u32); 2]>, shapes: Items<Shape>, pairs: Scatter<(u32, u32)>) {
    let (t, is_first) = (block.thread_index(), block.index() == 0);
    block.shared[t].0 = 1;
    if is_first {
        block.shared[t].1 = 2;
    }
    pairs.set(block.global_index(), block.shared[t]);
    for (_, shape) in shapes {
        *shape = match *shape {
            Shape::Disc(_) => Shape::Line(1),
            _ => Shape::Dot,
        };
    }
}

#[test]
fn padding_and_unwritten_parts_hold_anything() -> Result<()> {
    let rt = checker();
    let mut shapes = rt.upload(&[Shape::Disc(0.1), Shape::Line(9)])?;
    let mut pairs = rt.uninitialized(6)?;
    Open::LEFTOVERS.run_kernel_call_interface(&rt, Grid::blocks(2), &mut shapes, &mut pairs)?;
    assert_eq!(shapes.to_vec()?, [Shape::Line(1), Shape::Dot]);
    Ok(())
}

/// Each block's last item, whichever those are. Only one width is tried.
#[gpuca_kernel(Open, dealt, max_threads = 1)]
fn dealt(block: &mut Block, last: Scatter<usize>) {
    for i in block.grid_range(0..100) {
        last.set(block.index(), i);
    }
}

#[test]
fn the_back_end_deals_the_items() -> Result<()> {
    let rt = checker();
    Open::DEALT.run_kernel_call_interface(&rt, Grid::blocks(4), &mut rt.zeroed(100)?)?;
    rt.synchronize()
}

/// The gap between a thread's tickets is the same whether warps run first to last or last to first.
#[gpuca_kernel(Open, tickets, threads = 64)]
fn tickets(block: &mut Block, counter: Scatter<u32>, gaps: Scatter<u32>) {
    block.sync();
    let first = counter.atomic_add(0, 1);
    block.warp_sync();
    gaps.set(block.thread_index(), counter.atomic_add(0, 1) - first);
}

/// The first thread polls for the second, and counts, so that it is not seen to spin.
#[gpuca_kernel(Open, polls, threads = 2)]
fn polls(block: &mut Block, flag: Scatter<u32>) {
    let mut polls = 0_u32;
    while block.thread_index() == 0 && flag.atomic_load(0) == 0 {
        polls = polls.wrapping_add(1);
    }
    flag.atomic_store(0, polls | 1);
}

#[test]
fn the_order_of_atomics_is_open() -> Result<()> {
    let (rt, grid) = (checker(), Grid::blocks(1));
    Open::TICKETS.run_kernel_call_interface(&rt, grid, &mut rt.zeroed(1)?, &mut rt.zeroed(64)?)?;
    Open::POLLS.run_kernel_call_interface(&rt, grid, &mut rt.zeroed(1)?)?;
    rt.synchronize()
}

#[gpuca_kernel(Open, debug_overflow, threads = 1)]
fn debug_overflow(value: i32, output: Scatter<i32>) {
    output.set(
        0,
        if is_miscompiled() {
            value.wrapping_abs()
        } else {
            value.abs()
        },
    );
}

#[test]
fn an_overflow_check_in_std_is_no_difference() -> Result<()> {
    let rt = sabotaged();
    Open::DEBUG_OVERFLOW.run_kernel_call_interface(
        &rt,
        Grid::blocks(1),
        i32::MIN,
        &mut rt.zeroed(1)?,
    )?;
    rt.synchronize()
}

#[gpuca_kernel(Open, large_local, threads = 1)]
fn large_local(i: usize, output: Scatter<u32>) {
    let table = [7; 100_000];
    output.set(0, table[i]);
}

#[test]
fn the_callers_stack_may_be_small() -> Result<()> {
    let rt = checker();
    let launch =
        || Open::LARGE_LOCAL.run_kernel_call_interface(&rt, Grid::blocks(1), 5, &mut rt.zeroed(1)?);
    // The first launch lowers the kernel.
    launch()?;
    let small = thread::Builder::new().stack_size(128 << 10);
    thread::scope(|scope| small.spawn_scoped(scope, launch).unwrap().join().unwrap())?;
    rt.synchronize()
}
