//! The functions for `f32`.

mod constants;
mod quadrant;
#[path = "../shared/mod.rs"]
pub mod shared;

type Real = f32;
type Bits = u32;
