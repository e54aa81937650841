//! Write a GPU kernel once, in plain stable Rust, and run it on CUDA or on the CPU.
//!
//! ```
//! use gpuca::prelude::*;
//!
//! struct Saxpy;
//!
//! #[gpuca_kernel(Saxpy, default_kernel)]
//! fn saxpy(a: f32, x: &[f32], y: Items<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//!
//! fn main() -> gpuca::Result<()> {
//!     let rt = Runtime::from_env()?;
//!     let x = rt.upload(&[1.0_f32; 1000])?;
//!     let mut y = rt.upload(&[2.0_f32; 1000])?;
//!     Saxpy::run_kernel_call_interface(&rt, Grid::items(1000), 3.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [5.0; 1000]);
//!     Ok(())
//! }
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | write a kernel | [`gpuca_kernel`], [`gpuca_fn`], [`derive@DeviceType`] |
//! | reach memory from it | [`Items`], [`Tiles`], [`Scatter`], [`Atomic`], [`memory`] |
//! | use indices, shared memory, barriers and collectives | [`Block`] |
//! | get the same bits from `sin` or `exp` everywhere | [`math`] |
//! | open a device and move data | [`Runtime`], [`Buffer`], [`PinnedBuffer`] |
//! | launch | [`Grid`], [`LaunchSetup`], [`Kernel`], [`registry`] |
//! | reduce, scan, select, count or sort a buffer | [`algorithms`] |
//! | chain launches | [`Stream`], [`Event`], [`Graph`], [`Chain`] |
//! | find a mistake | [`Error`], [`Fault`], [`check`], [`profile`], [`commands`] |
//! | work beside cuBLAS or cudarc | [`Runtime::with_raw`] |
//!
//! The manual is the `docs` folder of the repository.
//!
//! # Features
//!
//! `cuda` adds the CUDA back end. A program built with it needs NVIDIA's driver to start, and NVRTC
//! to compile kernels. Without it there are the back ends `cpu` and `check`.
//!
//! `quiet-inventory`, which is on by default, holds `inventory` at a version that draws no warning
//! in your crate.
//!
//! # Compatibility
//!
//! Programs that use the items shown here keep working in later releases. What is hidden from this
//! documentation, and the crates that this one depends on, may change at any time.

#![deny(unsafe_code)]

// The macros name this crate as its users do.
extern crate self as gpuca;

pub mod algorithms;
mod backend_names;
pub mod commands;
#[allow(unsafe_code)]
pub mod memory;

// Naming a back end's crate links it, and it then registers itself.
use gpuca_check as _;
use gpuca_cpu as _;

pub use backend_names::Backend;
#[doc(inline)]
pub use gpuca_core::math;
// Not `doc(inline)`, which would show the hidden struct that `#[gpuca_fn]` puts beside it.
pub use gpuca_core::unroll;
#[doc(inline)]
pub use gpuca_core::{
    Atomic, AtomicInteger, Block, DeviceType, Items, Plain, Scatter, Shared, Tiles, WARP_SIZE,
};
#[doc(inline)]
pub use gpuca_macros::{DeviceType, gpuca_fn, gpuca_kernel};
#[doc(inline)]
pub use gpuca_runtime::{
    Argument, Buffer, Chain, ChainRunner, Dimensions, Error, Event, Fault, Graph, Grid, Kernel,
    LaunchSetup, MemoryUsage, PinnedBuffer, RawHandles, ReadBuffer, Result, Runtime,
    RuntimeSettings, Steps, Stream, WriteBuffer,
};

#[doc(hidden)]
pub use gpuca_runtime::__private;

/// What the methods of [`Buffer`] and [`PinnedBuffer`] give: parts, tilings and loans.
pub mod buffer {
    #[doc(inline)]
    pub use gpuca_runtime::{Part, PartMut, PinnedRead, PinnedWrite, Resident, TileBuffer, Tiled};
}

/// The reports of the `check` back end, and the checksums that compare two back ends.
pub mod check {
    #[doc(inline)]
    pub use gpuca_runtime::{Action, CheckReport, Checksum, Finding, FindingKind};
}

/// The iterators that [`Block`] and [`Items`] give.
pub mod iter {
    #[doc(inline)]
    pub use gpuca_core::{IndexRange, LinesUp, Rounds, Zip};
}

/// The timings that [`Runtime::finish_profile`] gives.
pub mod profile {
    #[doc(inline)]
    pub use gpuca_runtime::{Profile, Resources, Span, SpanKind, SummaryRow};
}

/// The program's kernels, for listing them, launching them by name and compiling them ahead.
pub mod registry {
    #[doc(inline)]
    pub use gpuca_core::KernelDescriptor;
    #[doc(inline)]
    pub use gpuca_runtime::{CompileProgress, find_kernel, kernels};
}

/// What most programs need: `use gpuca::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Atomic, AtomicInteger, Backend, Block, Buffer, DeviceType, Grid, Items, Plain, ReadBuffer,
        Runtime, Scatter, Tiles, WriteBuffer, gpuca_fn, gpuca_kernel,
    };
}
