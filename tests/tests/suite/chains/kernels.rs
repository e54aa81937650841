//! Kernels whose results show the order in which they ran.

use gpuca::{Result, prelude::*};

pub struct Mix;

#[gpuca_fn]
pub fn mixed(old: u32, other: u32) -> u32 {
    old.wrapping_mul(31).wrapping_add(other)
}

#[gpuca_kernel(Mix, default_kernel, max_threads = 64)]
fn mix_buffer(source: &[u32], destination: Items<u32>) {
    for (i, element) in destination {
        *element = mixed(*element, source[i]);
    }
}

#[gpuca_kernel(Mix, constant, max_threads = 64)]
fn mix_constant(constant: u32, destination: Items<u32>) {
    for (_, element) in destination {
        *element = mixed(*element, constant);
    }
}

#[gpuca_kernel(Mix, broken, threads = 1)]
fn broken(tag: u32, _destination: Scatter<u32>) {
    panic!("broken {tag}");
}

/// Faults, and writes nothing.
pub fn break_on(rt: &Runtime, tag: u32, destination: &mut impl WriteBuffer<u32>) -> Result<()> {
    Mix::BROKEN.run_kernel_call_interface(rt, Grid::blocks(1), tag, destination)
}

pub fn mix(
    rt: &Runtime,
    source: &impl ReadBuffer<u32>,
    destination: &mut impl WriteBuffer<u32>,
) -> Result<()> {
    Mix::run_kernel_call_interface(rt, Grid::items(source.as_part().len()), source, destination)
}

pub fn mix_in(rt: &Runtime, constant: u32, destination: &mut impl WriteBuffer<u32>) -> Result<()> {
    let grid = Grid::items(destination.as_part().len());
    Mix::CONSTANT.run_kernel_call_interface(rt, grid, constant, destination)
}
