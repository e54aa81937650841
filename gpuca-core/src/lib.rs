//! What gpuca kernels see, their typed IR, the registry and the runtime.

// The macros name this crate as its users do.
extern crate self as gpuca;

#[doc(hidden)]
pub mod ir;

#[doc(hidden)]
pub mod lower;

mod describe;
#[doc(hidden)]
pub mod intrinsics;

mod argument;
#[doc(hidden)]
pub mod backend;
mod descriptor;
mod error;
mod findings;
#[doc(hidden)]
pub mod host;
mod registry;

pub use argument::Argument;
pub use describe::{DeviceType, Plain};
pub use descriptor::KernelDescriptor;
pub use error::{Error, Fault, Result};
pub use findings::*;
pub use registry::{find_kernel, kernels};

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::registry::{Registration, matching_kernels};
    pub use crate::{describe::*, ir::Scalar};
    pub use inventory;
}
