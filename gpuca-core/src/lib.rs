//! What gpuca kernels see, their typed IR, the registry and the runtime.

// The macros name this crate as its users do.
extern crate self as gpuca;

#[doc(hidden)]
pub mod ir;
