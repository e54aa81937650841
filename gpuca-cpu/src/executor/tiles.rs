//! Finds offset tables by which blocks would get overlapping tiles.

use crate::heap::pointer;
use gpuca_runtime::backend::Launch;
use std::slice;

/// The first block whose tile ends before it starts. That block faults if it asks for its tile,
/// but later ones could share elements with earlier ones, so they must not run at all.
///
/// # Safety
/// As for `Device::submit`.
pub unsafe fn first_backward_tile(launch: &Launch<'_>) -> Option<(u64, String)> {
    let tables = launch
        .arguments
        .iter()
        .filter_map(|argument| argument.offset_table());
    let backward = tables.filter_map(|(address, len)| {
        // SAFETY: the table is an argument of the launch.
        let offsets = unsafe { slice::from_raw_parts(pointer::<u32>(address), len) };
        (0..)
            .zip(offsets.array_windows())
            .find(|(_, [start, end])| start > end)
    });
    let (block, [start, end]) = backward.min()?;
    Some((
        block,
        format!("the tile {start}..{end} of an offset table ends before it starts"),
    ))
}
