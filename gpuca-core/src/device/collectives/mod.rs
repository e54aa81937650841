//! What the threads of a warp or of a block compute together.
//!
//! A few primitives exist twice, in `host` and in `device`. Both combine values in the same order,
//! so that floats get the same bits. All else is written once, on top of those.

mod block;
mod device;
mod host;
#[allow(dead_code, reason = "only device twins call it")]
mod merge_sort;
mod sort;
mod warp;

/// How often a span of lanes doubles until it covers a warp.
const WARP_STEPS: u32 = super::WARP_SIZE.ilog2();

/// The warps of the largest block.
pub(super) const MAX_WARPS: usize = 32;
