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

pub use describe::{DeviceType, Plain};

/// What generated code uses. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::{describe::*, ir::Scalar};
}
