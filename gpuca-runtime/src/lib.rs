//! What all back ends share: their trait, buffers, streams, graphs, tuning and chains.

#![deny(unsafe_code)]

// The macros name this crate as its users do.
extern crate self as gpuca;

mod argument;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod backend;
mod buffer;
#[doc(hidden)]
pub mod cache;
mod chain;
mod error;
#[doc(hidden)]
pub mod files;
mod findings;
mod grid;
mod profile;
mod registry;
mod runtime;
#[allow(unsafe_code)]
mod view;

pub use argument::Argument;
pub use backend::Resources;
pub use buffer::{
    Buffer, Part, PartMut, PinnedBuffer, PinnedRead, PinnedWrite, ReadBuffer, TileBuffer, Tiled,
    WriteBuffer,
};
pub use chain::{Chain, ChainRunner, Steps};
pub use error::{Error, Fault, Result};
pub use findings::*;
pub use grid::{Dimensions, Grid, LaunchSetup};
pub use profile::{Profile, Span, SpanKind, SummaryRow};
pub use registry::{find_kernel, kernels};
pub use runtime::{
    Checksum, CompileProgress, Event, Graph, Kernel, MemoryUsage, RawHandles, Resident, Runtime,
    RuntimeSettings, Stream,
};

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        Argument, Kernel, LaunchSetup, ReadBuffer, Result, Runtime, TileBuffer, WriteBuffer,
        registry::{Registration, matching_kernels},
        runtime::{TunedKernel, backends},
        view::{Arguments, View},
    };
    pub use gpuca_core::__private::*;
    pub use inventory;
}
