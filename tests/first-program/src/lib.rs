//! Every argument of the macros, and every kind of parameter. What they generate from it is part
//! of the snapshot of the public API.
//!
//! `scripts/check-packages.sh` also builds this file with the dependency renamed.

use gpuca::prelude::*;

/// A derived type.
#[gpuca_fn]
#[derive(Clone, Copy, Default, PartialEq, DeviceType)]
pub struct Point {
    /// A field.
    pub x: f32,
}

/// A derived enum.
#[derive(Clone, Copy, DeviceType)]
pub enum Side {
    /// Without data.
    Left,
    /// With data.
    Right(u8),
}

/// A trait for kernels.
#[gpuca_fn]
pub trait Norm {
    /// A method.
    fn norm(&self) -> f32;
}

#[gpuca_fn]
impl Norm for Point {
    fn norm(&self) -> f32 {
        self.x.abs()
    }
}

/// A function for kernels.
#[gpuca_fn]
pub fn twice(value: f32) -> f32 {
    // The macro cannot evaluate `cfg`, so it names itself again for each outcome.
    #[cfg(debug_assertions)]
    assert!(value.is_finite());
    2.0 * value
}

/// A kernel with each kind of parameter.
pub struct Parameters;

#[gpuca_kernel(
    Parameters,
    default_kernel,
    max_threads = 128,
    min_blocks = 2,
    fast_math
)]
fn parameters(
    block: &mut Block<[f32; 4]>,
    #[specialize] value: u32,
    reference: &Point,
    slice: &[f32],
    items: Items<f32>,
    tiles: Tiles<u32>,
    scatter: Scatter<u32>,
) {
    for (i, item) in items {
        *item = twice(slice[i]) + reference.norm();
    }
    if block.thread_index() == 0 {
        scatter.atomic_add(0, value + tiles.of(block)[0]);
    }
}

/// The host's side of two structs of buffers.
pub struct Host {
    values: Buffer<f32>,
}

/// One that only reads.
#[derive(DeviceType)]
#[gpuca(from = &Host)]
pub struct Reading<'a> {
    values: &'a [f32],
}

/// One that writes.
#[derive(DeviceType)]
#[gpuca(from = &mut Host)]
pub struct Writing<'a> {
    values: Items<'a, f32>,
}

/// A kernel that takes structs of buffers.
pub struct Structs;

#[gpuca_kernel(Structs, default_kernel)]
fn structs(_block: &Block, from: Reading<'_>, to: Writing<'_>) {
    for (i, value) in to.values {
        *value = from.values[i];
    }
}

/// A class with a generic kernel and a variant.
pub struct Tuned;

#[gpuca_kernel(Tuned, default_kernel, threads = (N, 2, 1), instances = [32, 64], tuned = [sm_90: 64])]
fn generic<const N: usize>(items: Items<u32>) {
    for (i, item) in items {
        *item = (i % N) as u32;
    }
}

#[gpuca_kernel(Tuned, variant)]
fn variant() {}

/// rustdoc does not see the methods of a variant's own type, so this pins them.
pub fn launch_variants(rt: &Runtime) -> gpuca::Result<&'static gpuca::registry::KernelDescriptor> {
    Tuned::VARIANT.run_kernel_call_interface(rt, Grid::blocks(1))?;
    rt.run_kernel(Tuned::VARIANT, Grid::blocks(1), ())?;
    Ok(Tuned::DEFAULT_KERNEL.instance::<32>().descriptor())
}
