//! Stream compaction in a single pass.

use super::{
    Predicate, Sum,
    parts::{part, stage, staged},
    prefixes::{Board, Prefixes, RUNS, board_buffers, scan_runs},
    scan::run_length,
};
use crate::{
    Block, Error, Grid, Plain, ReadBuffer, Result, Runtime, Scatter, WriteBuffer, gpuca_fn,
    gpuca_kernel,
};

/// The runs that hold items. With an empty run after them, each ends where another starts; with
/// four, tiles stay aligned for wide loads.
const FILLED_RUNS: usize = RUNS - 4;

/// Copies the items that pass a test to the start of the output, in their order. Waits, and
/// returns their number. The rest of the output stays as it was.
///
/// It is an error if they do not fit.
pub fn select<T: Plain, P: Predicate<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    output: &mut impl WriteBuffer<T>,
    predicate: P,
) -> Result<usize> {
    let tile_length = FILLED_RUNS * run_length::<T>();
    let tiles = input.as_part().len().div_ceil(tile_length);
    let (mut ready, mut values) = board_buffers(rt, tiles)?;
    let mut total = rt.zeroed(1)?;
    Select::run_kernel_call_interface::<T, P>(
        rt,
        Grid::blocks(tiles).dynamic_shared_bytes(tile_length * size_of::<T>()),
        input,
        predicate,
        &mut ready,
        &mut values,
        &mut *output,
        &mut total,
    )?;
    let (total, room) = (total.read_at(0)?, output.as_part().len());
    if total > room {
        return Err(Error::Invalid(format!(
            "`select` keeps {total} items, but the output has room for {room}"
        )));
    }
    Ok(total)
}

pub(super) struct Select;

#[gpuca_kernel(Select, default_kernel, max_threads = 256, min_blocks = 6)]
fn select_tiles<T: Plain, P: Predicate<T>>(
    block: &mut Block<Prefixes<usize>>,
    input: &[T],
    predicate: P,
    ready: Scatter<u32>,
    values: Scatter<usize>,
    output: Scatter<T>,
    total: Scatter<usize>,
) {
    let tile = &input[part(block.index(), FILLED_RUNS * run_length::<T>(), input.len())];
    stage(block, tile);
    block.sync();
    // Each run moves what it keeps to its own start.
    for run in block.range(0..RUNS) {
        let items = &mut staged::<_, T>(block)[part(run, run_length::<T>(), tile.len())];
        let mut kept = 0_u32;
        for index in 0..items.len() as u32 {
            let item = items[index as usize];
            items[kept as usize] = item;
            kept += predicate.test(&item) as u32;
        }
        block.shared.runs[run] = kept as usize;
    }

    let prefix = scan_runs(block, &Board { ready, values }, Sum);
    for run in block.range(0..RUNS) {
        block.shared.runs[run] = block.shared.before(run, Sum);
    }
    block.sync();
    let end_of_tile = prefix + block.shared.runs[FILLED_RUNS];
    if block.index() == block.grid_size() - 1 && block.thread_index() == 0 {
        total.set(0, end_of_tile);
    }
    if end_of_tile <= output.len() {
        store_runs(block, prefix, output);
    }
}

/// A warp takes a run at a time, so that its lanes store side by side.
#[gpuca_fn]
#[inline(always)]
fn store_runs<T: Plain>(block: &mut Block<Prefixes<usize>>, prefix: usize, output: Scatter<T>) {
    let (length, lanes) = (run_length::<T>() as u32, block.warp_size() as u32);
    let mut run = block.warp_index() as u32;
    while run < FILLED_RUNS as u32 {
        let start = block.shared.runs[run as usize] as u32;
        let end = block.shared.runs[run as usize + 1] as u32;
        let mut index = block.lane() as u32;
        // The limit shows a GPU's compiler that a full warp needs one round.
        while index < (end - start).min(length) {
            let item = staged::<_, T>(block)[(run * length + index) as usize];
            output.set(prefix + (start + index) as usize, item);
            index += lanes;
        }
        run += block.warp_count() as u32;
    }
}
