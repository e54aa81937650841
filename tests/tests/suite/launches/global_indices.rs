//! Kernels that are written as in CUDA, with one item for each thread.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(
    each_thread_has_its_own_global_index,
    items_know_their_number,
);

struct Numbered;

#[gpuca_kernel(Numbered, flat, threads = 48)]
fn flat(block: &mut Block, out: Scatter<usize>) {
    let i = block.global_index();
    if i < out.len() {
        out.set(i, i);
    }
}

#[gpuca_kernel(Numbered, square, threads = (4, 2))]
fn square(block: &mut Block, out: Scatter<usize>) {
    let [x, y, z] = block.global_index_3d();
    out.set(y * 12 + x, (z * 4 + y) * 12 + x);
}

#[gpuca_kernel(Numbered, striding)]
fn striding(block: &mut Block, out: Scatter<usize>) {
    let stride = block.grid_size() * block.size();
    for i in (block.global_index()..out.len()).step_by(stride) {
        out.set(i, i);
    }
}

fn each_thread_has_its_own_global_index(rt: &Runtime) -> Result<()> {
    let [mut flat, mut square, mut strided] = [rt.zeroed(100)?, rt.zeroed(48)?, rt.zeroed(100)?];
    Numbered::FLAT.run_kernel_call_interface(rt, Grid::items(100), &mut flat)?;
    Numbered::SQUARE.run_kernel_call_interface(rt, Grid::blocks((3, 2)), &mut square)?;
    Numbered::STRIDING.run_kernel_call_interface(rt, Grid::items(100), &mut strided)?;
    for buffer in [flat, square, strided] {
        assert_eq!(buffer.to_vec()?, Vec::from_iter(0..buffer.len()));
    }
    Ok(())
}

#[gpuca_kernel(Numbered, backwards)]
fn backwards(out: Items<usize>) {
    let len = out.len();
    for (i, out) in out {
        *out = if i == 2 { dbg!(len - i) } else { len - i };
    }
}

fn items_know_their_number(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(3)?;
    Numbered::BACKWARDS.run_kernel_call_interface(rt, Grid::blocks(2), &mut out)?;
    assert_eq!(out.to_vec()?, [3, 2, 1]);
    Ok(())
}
