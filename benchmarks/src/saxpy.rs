//! The first program's kernel, as the README has it.

use gpuca::prelude::*;

pub struct Saxpy;

#[gpuca_kernel(Saxpy, default_kernel)]
fn saxpy(a: f32, x: &[f32], y: Items<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

pub fn launch(rt: &Runtime, x: &Buffer<f32>, y: &mut Buffer<f32>) -> gpuca::Result<()> {
    Saxpy::run_kernel_call_interface(rt, Grid::items(x.len()), FACTOR, x, y)
}

pub const FACTOR: f32 = 0.3;
