//! What gpuca kernels see, how the macros describe them, and their lowering to the IR.

#![deny(unsafe_code)]

// The macros name this crate as its users do.
extern crate self as gpuca;

/// The origin of the functions below, until a module defines it anew.
macro_rules! origin {
    () => {
        gpuca_ir::Origin::Other
    };
}

/// The host's side of a body that only the lowering can supply.
macro_rules! intrinsic {
    ($intrinsic:expr) => {
        unreachable!("only device code calls an intrinsic")
    };
}

mod describe;
#[doc(hidden)]
pub mod descriptor;
mod device;
#[doc(hidden)]
pub mod entry;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod intrinsics;
#[doc(hidden)]
pub mod lower;
pub mod math;
#[doc(hidden)]
pub mod portable;
#[doc(hidden)]
pub mod shadow;
#[doc(hidden)]
pub mod std_twins;

pub use describe::{DeviceType, Plain};
pub use descriptor::KernelDescriptor;
pub use device::{
    Atomic, AtomicInteger, Block, IndexRange, Items, LinesUp, Rounds, Scatter, Shared, Tiles,
    WARP_SIZE, Zip,
};
pub use intrinsics::unroll;

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        KernelDescriptor,
        describe::*,
        descriptor::{
            ElementType, Parameter,
            signature::{Form, Signature, Spread},
        },
        device::address::address_bits,
        entry::{Seal, loops, out_of_line, run_alone, run_either, run_threads},
        expression, first_guess,
        host::{BoundArgument, HostBlock, Iterations, KernelThread},
        intrinsics::discriminant,
        portable, second_guess, shadow, std_functions,
        std_twins::{
            self as twin,
            operators::{Implemented, operator},
            probes,
        },
        unknown_trait,
    };
    pub use gpuca_ir::{ParameterKind, Role, Scalar, Sequence, Width};
    pub use gpuca_macros::{
        confirm_unhidden, gpuca_fn, split_at_barriers, unusual_name, usual_name,
    };
}
