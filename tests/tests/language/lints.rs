//! The generated code draws no warning of its own, even from lints that are off by default.

#![forbid(unsafe_code)]
#![deny(
    missing_debug_implementations,
    rust_2018_idioms,
    single_use_lifetimes,
    trivial_casts,
    unreachable_pub,
    unused,
    unused_qualifications,
    unused_results,
    clippy::all,
    clippy::pedantic,
    clippy::nursery
)]

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(strict_code_runs);

#[gpuca_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Pair(u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
enum Side {
    Left,
    Right,
}

#[gpuca_fn]
trait Pick {
    fn pick(&self, side: Side) -> u32;
}

#[gpuca_fn]
impl Pick for Pair {
    fn pick(&self, side: Side) -> u32 {
        if side == Side::Left { self.0 } else { self.1 }
    }
}

#[gpuca_fn]
fn largest<T: Ord + Copy + Default>(values: &[T]) -> T {
    values.iter().copied().max().unwrap_or_default()
}

#[derive(Debug)]
struct Strict;

#[gpuca_kernel(Strict, default_kernel)]
fn strict(pairs: &[Pair], out: Items<'_, u32>) {
    for (i, out) in out {
        assert!(i < 2, "there is no side {i}");
        *out = largest(pairs).pick([Side::Left, Side::Right][i]);
    }
}

fn strict_code_runs(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(2)?;
    Strict::run_kernel_call_interface(
        rt,
        Grid::items(2),
        &rt.upload(&[Pair(1, 9), Pair(2, 3)])?,
        &mut out,
    )?;
    assert_eq!(out.to_vec()?, [2, 3]);
    Ok(())
}
