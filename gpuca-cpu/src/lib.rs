//! The CPU executor and the race checker of gpuca.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod executor;
