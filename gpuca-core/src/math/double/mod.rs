//! The functions for `f64`.

mod constants;
mod quadrant;
#[path = "../shared/mod.rs"]
pub mod shared;

type Real = f64;
type Bits = u64;
