//! The CPU executor and the race checker of gpuca.

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod executor;
