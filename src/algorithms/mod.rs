//! Algorithms on whole buffers, each one call from the host.
//!
//! They are kernels written on the public API, so they run on every back end. [`reduce()`] and
//! [`select()`] wait for their result; the others only queue work, as a launch does.
//!
//! They take your types, and your operators as structs:
//!
//! ```
//! use gpuca::{algorithms::{Predicate, select}, prelude::*};
//!
//! #[derive(Clone, Copy, DeviceType)]
//! struct Above(f32);
//!
//! #[gpuca_fn]
//! impl Predicate<f32> for Above {
//!     fn test(&self, item: &f32) -> bool {
//!         *item > self.0
//!     }
//! }
//!
//! let rt = Runtime::from_env()?;
//! let input = rt.upload(&[0.5, 3.0, 1.0, 2.0])?;
//! let mut output = rt.zeroed(4)?;
//! let kept = select(&rt, &input, &mut output, Above(1.0))?;
//! assert_eq!(output.to_vec()?[..kept], [3.0, 2.0]);
//! # Ok::<(), gpuca::Error>(())
//! ```
//!
//! # Errors
//!
//! Each algorithm fails as a launch does: if a buffer belongs to another runtime, if memory runs
//! out, or if an item is too large for shared memory. A panic in an operator is a
//! [`Fault`](crate::Fault), which the next wait returns. What an algorithm overwrites is good
//! afterwards, even if a fault had [spoilt](crate::Buffer::accept_contents) it.

mod histogram;
#[allow(unsafe_code)]
mod look_back;
#[cfg(test)]
mod machine_code;
mod operators;
#[allow(unsafe_code)]
mod parts;
mod radix;
mod reduce;
mod scan;
mod segments;
mod select;
#[allow(unsafe_code)]
mod staging;

pub use histogram::histogram;
pub use operators::{
    Ascending, Binning, ByValue, Comparison, Descending, LowBits, Max, Min, Operator, Predicate,
    SortKey, Sum,
};
pub use radix::{sort, sort_pairs};
pub use reduce::reduce;
pub use scan::{exclusive_scan, inclusive_scan};
pub use segments::sort_segments;
pub use select::select;
