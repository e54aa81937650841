//! Scans that read and write each item once.
//!
//! A block's tile is cut into [`RUNS`] runs of consecutive items, whatever the number of threads,
//! and the runs form groups. Each level is combined from left to right, so the order is fixed.

use super::{
    Operator,
    look_back::{LookBackState, TERMS, state_buffers},
    parts::{fold, items_in, part, prefetch_later_tile},
    staging::{stage, staged, unstage},
};
use crate::{
    Block, DeviceType, Error, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, Tiles,
    WriteBuffer, gpuca_fn, gpuca_kernel,
};

/// As many as the terms of a prefix, so that both are grouped alike.
const RUNS: usize = TERMS;

/// The values that one thread combines. Odd, to avoid bank conflicts.
const GROUP: usize = 17;
const GROUPS: usize = RUNS.div_ceil(GROUP);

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
///
/// # Errors
///
/// [`Error::Invalid`] if the output has another length, and [those of any algorithm](super#errors).
pub fn exclusive_scan<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    operator: O,
) -> Result<()> {
    let (items, capacity) = (input.as_part().len(), output.as_part().len());
    if capacity != items && capacity != items + 1 {
        return Err(Error::Invalid(format!(
            "`exclusive_scan` of {items} items needs an output of as many or one more, not {capacity}"
        )));
    }
    scan(rt, input, output, operator, false)
}

/// Sets each output to the combination of all items up to its own.
///
/// The order of association is fixed, as in [`exclusive_scan`].
///
/// ```
/// use gpuca::{algorithms::{Max, inclusive_scan}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let mut records = rt.uninitialized(4)?;
/// inclusive_scan(&rt, &rt.upload(&[3, 1, 4, 2])?, &mut records, Max)?;
/// assert_eq!(records.to_vec()?, [3, 3, 4, 4]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] if the output is not as long as the input, and
/// [those of any algorithm](super#errors).
pub fn inclusive_scan<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    operator: O,
) -> Result<()> {
    let (items, capacity) = (input.as_part().len(), output.as_part().len());
    if capacity != items {
        return Err(Error::Invalid(format!(
            "`inclusive_scan` of {items} items needs an output of as many, not {capacity}"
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
    let (mut words, mut values) = state_buffers(rt, tiles)?;
    Scan::run_kernel_call_interface::<T, O>(
        rt,
        Grid::blocks(tiles)
            .dynamic_shared_bytes(tile_length * size_of::<T>())
            .replacing_outputs(),
        input,
        operator,
        inclusive,
        &mut words,
        &mut values,
        output.as_part_mut().tiles(tile_length),
    )
}

/// The items of a run: few enough that six blocks fit a multiprocessor, and odd, to avoid bank
/// conflicts.
#[gpuca_fn]
#[inline(always)]
fn run_length<T>() -> usize {
    items_in::<T>(124) | 1
}

/// Values in whole groups, the last of them filled up with the identity, and one for each group.
#[derive(Clone, Copy, DeviceType)]
struct Grouped<T> {
    values: [T; GROUPS * GROUP],
    groups: [T; GROUPS],
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Totals<T> {
    /// First the total of each run. Then what precedes each run in its group, and each group in
    /// the tile.
    runs: Grouped<T>,
    /// The terms of the tile's prefix.
    terms: Grouped<T>,
}

pub(super) struct Scan;

/// At 128 threads, each has two runs, and enough registers to keep many loads in flight.
#[gpuca_kernel(Scan, default_kernel, max_threads = 128, any_width, min_blocks = 6)]
fn scan_tiles<T: Plain, O: Operator<T>>(
    block: &mut Block<Totals<T>>,
    input: &[T],
    operator: O,
    inclusive: bool,
    words: Scatter<u64>,
    values: Scatter<T>,
    mut output: Tiles<T>,
) {
    let tile_length = RUNS * run_length::<T>();
    prefetch_later_tile(block, input, tile_length);
    let tile = &input[part(block.index(), tile_length, input.len())];
    let runs = output.of(block).len().div_ceil(run_length::<T>());
    stage(block, tile);
    // Pad the last run with the identity, so that the loops over runs have a constant length.
    for index in block.range(tile.len()..runs * run_length::<T>()) {
        staged::<_, T>(block)[index] = operator.identity();
    }
    block.sync();

    let state = LookBackState { words, values };
    scan_runs(block, runs, &state, operator);
    let prefix = look_back(block, &state, operator);
    for run in block.range(0..runs) {
        let before = &block.shared.runs;
        let before = operator.combine(before.groups[run / GROUP], before.values[run]);
        let mut running = operator.combine(prefix, before);
        if inclusive {
            for item in staged_run(block, run) {
                running = operator.combine(running, *item);
                *item = running;
            }
        } else {
            scan_exclusive(staged_run(block, run), running, operator);
        }
    }
    block.sync();
    unstage(block, &mut output);
}

#[gpuca_fn]
#[inline(always)]
fn staged_run<T: Plain>(block: &mut Block<Totals<T>>, run: usize) -> &mut [T] {
    &mut staged::<_, T>(block)[run * run_length::<T>()..][..run_length::<T>()]
}

/// Finds what precedes each run in the tile, and publishes the tile's total.
#[gpuca_fn]
#[inline(always)]
fn scan_runs<T: Plain, O: Operator<T>>(
    block: &mut Block<Totals<T>>,
    runs: usize,
    state: &LookBackState<'_, T>,
    operator: O,
) {
    let identity = operator.identity();
    for run in block.range(0..GROUPS * GROUP) {
        block.shared.runs.values[run] = if run < runs {
            fold(staged_run(block, run), operator)
        } else {
            identity
        };
    }
    block.sync();
    for group in block.range(0..GROUPS) {
        let runs = &mut block.shared.runs;
        let totals = &mut runs.values[group * GROUP..][..GROUP];
        runs.groups[group] = scan_exclusive(totals, identity, operator);
    }
    block.sync();
    // The last thread, since the first warp has the most work.
    if block.thread_index() == block.size() - 1 {
        let total = scan_exclusive(&mut block.shared.runs.groups, identity, operator);
        state.publish_total(block, total);
    }
}

/// Gives the tile's prefix, and publishes it. It is a barrier.
#[gpuca_fn]
#[inline(always)]
fn look_back<T: Plain, O: Operator<T>>(
    block: &mut Block<Totals<T>>,
    state: &LookBackState<'_, T>,
    operator: O,
) -> T {
    for term in block.range(0..GROUPS * GROUP) {
        block.shared.terms.values[term] = state.term(block, term, operator.identity());
    }
    block.sync();
    for group in block.range(0..GROUPS) {
        let terms = &mut block.shared.terms;
        terms.groups[group] = fold(&terms.values[group * GROUP..][..GROUP], operator);
    }
    block.sync();
    let prefix = fold(&block.shared.terms.groups, operator);
    if block.thread_index() == block.size() - 1 {
        state.publish_prefix(block, prefix);
    }
    prefix
}

/// Replaces each item by what precedes it, and gives what follows the last.
#[gpuca_fn]
#[inline(always)]
fn scan_exclusive<T: Plain, O: Operator<T>>(items: &mut [T], first: T, operator: O) -> T {
    let mut running = first;
    for item in items {
        let value = *item;
        *item = running;
        running = operator.combine(running, value);
    }
    running
}
