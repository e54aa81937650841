//! Reduction by a tree whose shape depends only on the number and the size of the items.

use super::{
    Operator,
    parts::{fold, items_in, part},
    staging::staged,
};
use crate::{
    Block, Buffer, Grid, Plain, ReadBuffer, Result, Runtime, Tiles, gpuca_kernel,
    memory::wide_chunks,
};

/// The items under a leaf of the tree, which one thread loads at once.
const LEAF: usize = 8;

/// The children of every other node. Odd, to avoid bank conflicts.
const FAN_IN: usize = 17;

/// The shared memory for a block's leaves.
const LEAF_BYTES: usize = 16 << 10;

/// Combines all items in their order, and waits for the result. No items give the identity.
///
/// The order of association is fixed, so a float sum has the same bits on every run and back end.
///
/// ```
/// use gpuca::{algorithms::{Max, reduce}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// assert_eq!(reduce(&rt, &rt.upload(&[3, 9, 4])?, Max)?, 9);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [Those of any algorithm](super#errors).
pub fn reduce<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    operator: O,
) -> Result<T> {
    let mut totals = tile_totals(rt, input, operator)?;
    while totals.len() > 1 {
        totals = tile_totals(rt, &totals, operator)?;
    }
    totals.read_at(0)
}

fn tile_totals<T: Plain, O: Operator<T>>(
    rt: &Runtime,
    input: &impl ReadBuffer<T>,
    operator: O,
) -> Result<Buffer<T>> {
    let leaves = items_in::<T>(LEAF_BYTES).max(FAN_IN);
    let tiles = input.as_part().len().div_ceil(leaves * LEAF).max(1);
    let mut totals = rt.uninitialized(tiles)?;
    let grid = Grid::blocks(tiles).dynamic_shared_bytes(tree_nodes(leaves) * size_of::<T>());
    Reduce::run_kernel_call_interface::<T, O>(
        rt,
        grid,
        input,
        leaves * LEAF,
        operator,
        &mut totals,
    )?;
    Ok(totals)
}

fn tree_nodes(leaves: usize) -> usize {
    match leaves {
        1 => 1,
        _ => leaves + tree_nodes(leaves.div_ceil(FAN_IN)),
    }
}

pub(super) struct Reduce;

/// The levels of the tree follow one another in dynamic shared memory.
#[gpuca_kernel(Reduce, default_kernel, max_threads = 256)]
fn reduce_tiles<T: Plain, O: Operator<T>>(
    block: &mut Block,
    input: &[T],
    tile_length: usize,
    operator: O,
    totals: Tiles<T>,
) {
    let tile = &input[part(block.index(), tile_length, input.len())];
    let mut count = tile.len().div_ceil(LEAF).max(1);
    let (chunks, _) = wide_chunks::<T, LEAF>(tile);
    for leaf in block.range(0..chunks.len()) {
        let chunk = chunks[leaf];
        staged::<_, T>(block)[leaf] = fold(&chunk.0, operator);
    }
    for leaf in block.range(chunks.len()..count) {
        staged::<_, T>(block)[leaf] = fold(&tile[part(leaf, LEAF, tile.len())], operator);
    }

    let mut start = 0;
    while count > 1 {
        block.sync();
        let parents = count.div_ceil(FAN_IN);
        for parent in block.range(0..parents) {
            let nodes = &mut staged::<_, T>(block)[start..];
            nodes[count + parent] = fold(&nodes[part(parent, FAN_IN, count)], operator);
        }
        start += count;
        count = parents;
    }
    // The first thread wrote the root itself.
    if block.thread_index() == 0 {
        let root = staged::<_, T>(block)[start];
        totals.of(block)[0] = root;
    }
}
