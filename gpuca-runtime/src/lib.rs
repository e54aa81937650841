//! What all back ends share: their trait, buffers, streams, graphs, tuning and chains.
//!
//! Its modules form layers. Each imports only from its own row and those above, and in no circle.
//!
//! | Layer | Modules |
//! |---|---|
//! | Plain data, and the disk | `error`, `settings`, `region`, `argument`, `grid`, `checksum`, `registry`, `host_thread`, `files`, `cache` |
//! | The device | `backend`, `profile` |
//! | The parts of a runtime's state | `timeline`, `pool`, `faults`, `programs`, `profiler`, `tuning`, `operation`, `recording`, `overwrite` |
//! | That state under one lock | `context` |
//! | What users hold | `buffer`, `view`, `runtime`, `chain` |

#![deny(unsafe_code)]

// The macros name this crate as its users do.
extern crate self as gpuca;

mod argument;
#[doc(hidden)]
pub mod backend;
mod buffer;
#[doc(hidden)]
pub mod cache;
mod chain;
mod checksum;
mod context;
mod error;
mod faults;
#[doc(hidden)]
pub mod files;
mod grid;
mod host_thread;
mod operation;
mod overwrite;
mod pool;
mod profile;
mod profiler;
mod programs;
mod recording;
mod region;
mod registry;
mod runtime;
mod settings;
mod timeline;
mod tuning;
#[allow(unsafe_code)]
mod view;

pub use argument::Argument;
pub use backend::Resources;
pub use buffer::{
    Buffer, Part, PartMut, PinnedBuffer, PinnedRead, PinnedWrite, ReadBuffer, TileBuffer, Tiled,
    WriteBuffer,
};
pub use chain::{Chain, ChainRunner, Steps};
pub use checksum::Checksum;
pub use error::{Action, CheckReport, Error, Fault, Finding, FindingKind, Result};
pub use grid::{Dimensions, Grid};
pub use pool::MemoryUsage;
pub use profile::{Profile, Span, SpanKind, SummaryRow};
pub use registry::{find_kernel, kernels};
pub use runtime::{
    CompileProgress, Event, Graph, Kernel, LaunchSetup, RawHandles, Resident, Runtime, Stream,
};
pub use settings::RuntimeSettings;

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        Argument, Kernel, LaunchSetup, ReadBuffer, Result, Runtime, TileBuffer, WriteBuffer,
        backend::backends,
        registry::{Registration, matching_kernels},
        runtime::TunedKernel,
        view::{Arguments, View},
    };
    pub use gpuca_core::__private::*;
    pub use inventory;
}
