//! Sorting many lists at once.

use super::{
    Comparison,
    staging::{staged, unstage},
};
use crate::{
    Block, Error, Grid, Plain, ReadBuffer, Result, Runtime, Tiles, WriteBuffer, gpuca_kernel,
};

/// Two blocks with this much shared memory fit a multiprocessor of a recent card.
const MAX_STAGED_BYTES: usize = 112 << 10;
const MIN_STAGED_BYTES: usize = 16 << 10;
/// The shared memory that the block's sort needs for itself.
const RESERVED_BYTES: usize = 256;

/// Sorts each segment `offsets[i]..offsets[i + 1]` of the items. Equal items keep their order.
///
/// A block sorts a segment, in shared memory if it fits. That suits hundreds of segments of up to
/// some thousand items. Any length works, but a few long segments leave most of a GPU idle.
///
/// ```
/// use gpuca::{algorithms::{Ascending, sort_segments}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let mut items = rt.upload(&[9, 7, 8, 2, 1])?;
/// sort_segments(&rt, &mut items, &rt.upload(&[0, 3, 5])?, Ascending)?;
/// assert_eq!(items.to_vec()?, [7, 8, 9, 1, 2]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] if there is no offset, and [those of any algorithm](super#errors). An offset
/// past the end, or below the one before it, is a fault.
pub fn sort_segments<T: Plain, C: Comparison<T, Kind>, Kind: Plain>(
    rt: &Runtime,
    items: &mut impl WriteBuffer<T>,
    offsets: &impl ReadBuffer<u32>,
    comparison: C,
) -> Result<()> {
    let Some(segments) = offsets.as_part().len().checked_sub(1) else {
        let reason = "`sort_segments` needs one offset more than there are segments, but has none";
        return Err(Error::Invalid(reason.into()));
    };
    let mean_bytes = items.as_part().len() * size_of::<T>() / segments.max(1);
    let staged_bytes = (4 * mean_bytes)
        .clamp(MIN_STAGED_BYTES, MAX_STAGED_BYTES)
        .min(rt.max_shared_bytes().saturating_sub(RESERVED_BYTES));
    let grid = Grid::blocks(segments).dynamic_shared_bytes(staged_bytes);
    SortSegments::run_kernel_call_interface::<T, C, Kind>(
        rt,
        grid,
        items.as_part_mut().tiles_at(offsets),
        comparison,
    )
}

struct SortSegments;

#[gpuca_kernel(SortSegments, default_kernel, max_threads = 512, any_width)]
fn sort_segment<T: Plain, C: Comparison<T, Kind>, Kind: Plain>(
    block: &mut Block,
    mut items: Tiles<T>,
    comparison: C,
) {
    let length = items.of(block).len();
    let compare = |left: &T, right: &T| comparison.compare(left, right);
    if length > staged::<_, T>(block).len() {
        block.sort_tile_by(&items, 0..length, compare);
        return;
    }
    for index in block.range(0..length) {
        let item = items.of(block)[index];
        staged::<_, T>(block)[index] = item;
    }
    block.sort_by(|block| &mut staged::<_, T>(block)[..length], compare);
    unstage(block, &mut items);
}
