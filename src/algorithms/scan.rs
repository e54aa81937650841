//! Scans that read and write each item once.

use super::{
    Operator,
    parts::{fold, items_in, part, stage, staged, unstage},
    prefixes::{Board, Prefixes, RUNS, board_buffers, scan_exclusive, scan_runs},
};
use crate::{
    Block, Error, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, Tiles, WriteBuffer, gpuca_fn,
    gpuca_kernel,
};

/// Sets each output to the combination of all items before it, the identity for the first.
///
/// The output is as long as the input, or one longer: its last is then the total, which makes it a
/// table of offsets. The order of association is fixed, so a float scan has the same bits on every
/// run and back end.
///
/// ```
/// use gpuca::{algorithms::{Sum, exclusive_scan}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let mut offsets = rt.uninitialized(4)?;
/// exclusive_scan(&rt, &rt.upload(&[3_u32, 0, 4])?, &mut offsets, Sum)?;
/// assert_eq!(offsets.to_vec()?, [0, 3, 3, 7]);
/// # Ok::<(), gpuca::Error>(())
/// ```
pub fn exclusive_scan<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    operator: O,
) -> Result<()> {
    let (items, room) = (input.as_part().len(), output.as_part().len());
    if room != items && room != items + 1 {
        return Err(Error::Invalid(format!(
            "`exclusive_scan` of {items} items needs an output of as many or one more, not {room}"
        )));
    }
    scan(rt, input, output, operator, false)
}

/// Sets each output to the combination of all items up to its own.
///
/// The order of association is fixed, as in [`exclusive_scan`].
pub fn inclusive_scan<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    operator: O,
) -> Result<()> {
    let (items, room) = (input.as_part().len(), output.as_part().len());
    if room != items {
        return Err(Error::Invalid(format!(
            "`inclusive_scan` of {items} items needs an output of as many, not {room}"
        )));
    }
    scan(rt, input, output, operator, true)
}

fn scan<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    operator: O,
    inclusive: bool,
) -> Result<()> {
    let tile_length = RUNS * run_length::<T>();
    let tiles = output.as_part().len().div_ceil(tile_length);
    let (mut ready, mut values) = board_buffers(rt, tiles)?;
    Scan::run_kernel_call_interface::<T, O>(
        rt,
        Grid::blocks(tiles).dynamic_shared_bytes(tile_length * size_of::<T>()),
        input,
        operator,
        inclusive,
        &mut ready,
        &mut values,
        output.as_part_mut().tiles(tile_length),
    )
}

/// Six blocks fit a multiprocessor. Odd, to avoid bank conflicts, and below 32.
#[gpuca_fn]
#[inline(always)]
pub(super) fn run_length<T>() -> usize {
    items_in::<T>(124) | 1
}

pub(super) struct Scan;

#[gpuca_kernel(Scan, default_kernel, max_threads = 256, min_blocks = 6)]
fn scan_tiles<T: Plain, O: Operator<T>>(
    block: &mut Block<Prefixes<T>>,
    input: &[T],
    operator: O,
    inclusive: bool,
    ready: Scatter<u32>,
    values: Scatter<T>,
    mut output: Tiles<T>,
) {
    let tile = &input[part(block.index(), RUNS * run_length::<T>(), input.len())];
    let length = output.of(block).len();
    stage(block, tile);
    if length > tile.len() && block.thread_index() == 0 {
        staged::<_, T>(block)[tile.len()] = operator.identity();
    }
    block.sync();
    for run in block.range(0..RUNS) {
        let items = &staged::<_, T>(block)[part(run, run_length::<T>(), length)];
        block.shared.runs[run] = fold(items, operator);
    }

    let prefix = scan_runs(block, &Board { ready, values }, operator);
    for run in block.range(0..RUNS) {
        let mut running = operator.combine(prefix, block.shared.before(run, operator));
        let items = &mut staged::<_, T>(block)[part(run, run_length::<T>(), length)];
        if inclusive {
            for item in items {
                running = operator.combine(running, *item);
                *item = running;
            }
        } else {
            scan_exclusive(items, running, operator);
        }
    }
    block.sync();
    unstage(block, &mut output);
}
