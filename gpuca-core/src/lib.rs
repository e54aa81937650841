//! What gpuca kernels see, their typed IR, the registry and the runtime.

#![deny(unsafe_code)]

// The macros name this crate as its users do.
extern crate self as gpuca;

/// The host's side of a body that only the lowering can supply.
macro_rules! intrinsic {
    ($($name:ident)?) => {
        unreachable!("only device code calls an intrinsic")
    };
}

#[doc(hidden)]
pub mod ir;

mod lower;

mod describe;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod intrinsics;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod std_twins;

#[allow(unsafe_code)]
mod argument;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod backend;
mod buffer;
mod chain;
mod descriptor;
#[allow(unsafe_code)]
mod device;
mod error;
#[doc(hidden)]
pub mod files;
mod findings;
mod grid;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod host;
pub mod math;
#[doc(hidden)]
pub mod portable;
mod profile;
mod registry;
mod runtime;
mod stack;
#[allow(unsafe_code)]
mod view;

pub use argument::Argument;
pub use backend::Resources;
pub use buffer::{
    Buffer, Part, PartMut, PinnedBuffer, PinnedRead, PinnedWrite, ReadBuffer, TileBuffer, Tiled,
    WriteBuffer,
};
pub use chain::{Chain, ChainRunner, Steps};
pub use describe::{DeviceType, Plain};
pub use descriptor::KernelDescriptor;
pub use device::{
    Atomic, AtomicInteger, Block, IndexRange, Items, LinesUp, Rounds, Scatter, Shared, Tiles,
    WARP_SIZE, Zip,
};
pub use error::{Error, Fault, Result};
pub use findings::*;
pub use grid::{Dimensions, Grid, LaunchSetup};
pub use intrinsics::unroll;
pub use profile::{Profile, Span, SpanKind, SummaryRow};
pub use registry::{find_kernel, kernels};
pub use runtime::{
    Checksum, CompileProgress, Event, Graph, Kernel, MemoryUsage, RawHandles, Resident, Runtime,
    RuntimeSettings, Stream,
};

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::registry::{Registration, matching_kernels};
    pub use crate::{
        Argument, Kernel, KernelDescriptor, LaunchSetup, ReadBuffer, Result, Runtime, TileBuffer,
        WriteBuffer,
        descriptor::{ElementType, Parameter, ParameterKind, Seal, Width},
        files::json_string,
        host::{
            HostBlock, KernelThread, Turns, loops, out_of_line, run_alone, run_either, run_threads,
        },
        runtime::{TunedKernel, backends},
        view::{Arguments, Form, Signature, Spread, View},
    };
    pub use crate::{
        describe::*,
        expression, first_guess,
        intrinsics::discriminant,
        ir::Scalar,
        portable, second_guess, std_functions,
        std_twins::{
            self as twin,
            operators::{Implemented, operator},
            probes,
        },
        unknown_trait,
    };
    pub use gpuca_macros::{
        confirm_unhidden, gpuca_fn, split_at_barriers, unusual_name, usual_name,
    };
    pub use inventory;
}
