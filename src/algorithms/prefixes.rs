//! The core of the single-pass algorithms: what comes before each run of items in the whole input.
//!
//! A block's tile is cut into [`RUNS`] runs, whatever the number of threads. Each block publishes
//! its tile's total at once, and later its prefix, the combination of all earlier tiles. The usual
//! look-back stops at the first prefix that happens to be ready, so its order of association
//! depends on timing. Here a block always takes the prefix of the tile [`REACH`] places before it,
//! which is far enough to be ready, and the totals from there on. That order is fixed.

use super::{
    Operator,
    parts::{fold, part},
};
use crate::{Block, Buffer, DeviceType, Plain, Result, Runtime, Scatter, gpuca_fn};

pub const RUNS: usize = 256;
const REACH: usize = RUNS - 1;

/// The values that one thread combines. Odd, to avoid bank conflicts.
const GROUP: usize = 17;
const GROUPS: usize = RUNS.div_ceil(GROUP);

/// The shared memory of a block.
#[derive(Clone, Copy, DeviceType)]
pub struct Prefixes<T> {
    /// The total of each run, and after [`scan_runs`] what precedes it in its group.
    pub runs: [T; RUNS],
    /// What precedes each group in the tile.
    groups: [T; GROUPS],
    /// A prefix, and the totals of the tiles since.
    earlier: [T; RUNS],
    earlier_groups: [T; GROUPS],
}

#[gpuca_fn]
impl<T: Plain> Prefixes<T> {
    /// What precedes a run in its tile, after [`scan_runs`].
    #[inline(always)]
    pub fn before<O: Operator<T>>(&self, run: usize, operator: O) -> T {
        operator.combine(self.groups[run / GROUP], self.runs[run])
    }
}

/// The memory of a [`Board`].
pub fn board_buffers<T: Plain>(rt: &Runtime, tiles: usize) -> Result<(Buffer<u32>, Buffer<T>)> {
    Ok((rt.zeroed(2 * tiles)?, rt.uninitialized(2 * tiles)?))
}

/// Where blocks publish: first each tile's total, then each tile's prefix.
#[derive(DeviceType)]
pub struct Board<'a, T> {
    pub ready: Scatter<'a, u32>,
    pub values: Scatter<'a, T>,
}

#[gpuca_fn]
impl<T: Plain> Board<'_, T> {
    #[inline(always)]
    fn publish(&self, slot: usize, value: T) {
        self.values.set(slot, value);
        self.ready.atomic_store_release(slot, 1);
    }

    #[inline(always)]
    fn receive(&self, block: &mut Block<Prefixes<T>>, slot: usize) -> T {
        block.wait_until(|| self.ready.atomic_load_acquire(slot) != 0);
        self.values.get(slot)
    }
}

/// Scans the totals that the threads have just written to `runs`, and gives the tile's prefix.
#[gpuca_fn]
#[inline(always)]
pub fn scan_runs<T: Plain, O: Operator<T>>(
    block: &mut Block<Prefixes<T>>,
    board: &Board<'_, T>,
    operator: O,
) -> T {
    let (tile, tiles) = (block.index(), block.grid_size());
    let identity = operator.identity();
    block.sync();
    for group in block.range(0..GROUPS) {
        let runs = &mut block.shared.runs[part(group, GROUP, RUNS)];
        block.shared.groups[group] = scan_exclusive(runs, identity, operator);
    }
    block.sync();
    // The last thread publishes, since the first has the longest wait ahead.
    let publishes = block.thread_index() == block.size() - 1;
    if publishes {
        let total = scan_exclusive(&mut block.shared.groups, identity, operator);
        board.publish(tile, total);
    }

    for place in block.range(0..RUNS) {
        block.shared.earlier[place] = if place == 0 && tile >= REACH {
            board.receive(block, tiles + tile - REACH)
        } else if tile + place >= RUNS && place > 0 {
            board.receive(block, tile + place - RUNS)
        } else {
            identity
        };
    }
    block.sync();
    for group in block.range(0..GROUPS) {
        let earlier = &block.shared.earlier[part(group, GROUP, RUNS)];
        block.shared.earlier_groups[group] = fold(earlier, operator);
    }
    block.sync();
    let prefix = fold(&block.shared.earlier_groups, operator);
    if publishes {
        board.publish(tiles + tile, prefix);
    }
    prefix
}

/// Replaces each item by what precedes it, and gives what follows the last.
#[gpuca_fn]
#[inline(always)]
pub fn scan_exclusive<T: Plain, O: Operator<T>>(items: &mut [T], first: T, operator: O) -> T {
    let mut running = first;
    for item in items {
        let value = *item;
        *item = running;
        running = operator.combine(running, value);
    }
    running
}
