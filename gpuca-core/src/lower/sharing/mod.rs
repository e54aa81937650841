//! Works out how a kernel shares its work among threads and blocks, and so what it needs of a
//! launch. It reads the calls that the author's code makes into core, before any are inlined.

mod calls;
mod carried;
mod holders;
mod position;
mod shares;

use super::types::Types;
use crate::{
    KernelDescriptor,
    descriptor::{ParameterKind, Width},
    ir::{Location, Module},
};
use calls::Calls;

/// What a kernel needs of its block. Later ones ask for more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threads {
    /// Any number will do, so the CPU runs one.
    #[default]
    Any,
    /// It never asks for a thread's place, yet might notice which thread has which index. The CPU
    /// runs as many as a GPU, and the checker tries other numbers too.
    Doubtful,
    /// Its width is exact, or it computes with a thread's place or the block's size.
    Fixed,
}

/// How a kernel finds its work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// What it needs of its block.
    pub threads: Threads,
    /// It loops over `Items` or a `grid_range`, or asks for the grid's size.
    pub strides: bool,
    /// It can tell how many blocks there are, or which of them has an item.
    pub(crate) sees_blocks: bool,
    /// It takes its work by its place in the grid, and by no counter.
    pub(crate) takes_by_place: bool,
    /// It asks for its position in the grid by axis.
    pub(crate) reads_axes: bool,
    /// And goes on to use `y` or `z`.
    pub(crate) reads_later_axes: bool,
    /// It pairs two `Items`, which line up on the CPU's stretches only at equal lengths.
    pub(crate) zips_items: bool,
}

/// Fails where the result would depend on which thread has which of the `Items`.
pub fn sharing(
    kernel: &KernelDescriptor,
    module: &Module,
    types: &Types,
) -> Result<Sharing, String> {
    let calls = Calls::new(module, types);
    let position = position::uses(&calls);
    let (is_exact, is_vouched_for) = match kernel.width {
        Width::Exact(_) => (true, false),
        Width::Open { any, .. } => (false, any),
    };
    let is_fixed = is_exact || position.reads_place;
    let shares = shares::uses(&calls, is_fixed, is_vouched_for)
        .map_err(|(Location { file, line }, reason)| format!("{file}:{line}: {reason}"))?;

    // Then all threads do the same, and only their effects on each other tell their number.
    let shares_nothing = !shares.any && !position.picks_first_thread;
    let threads = match () {
        () if is_vouched_for => Threads::Any,
        () if is_fixed || shares.takes_single_items => Threads::Fixed,
        () if shares_nothing && position.involves_others => Threads::Fixed,
        () if shares.are_visible || position.uses_warps => Threads::Doubtful,
        () => Threads::Any,
    };
    let has_tiles = (kernel.parameters.iter()).any(|one| one.kind == ParameterKind::Tiles);
    Ok(Sharing {
        threads,
        strides: position.reads_grid_size || position.shares_over_grid || shares.loops_over_items,
        sees_blocks: position.reads_block || position.reads_grid_size || has_tiles,
        takes_by_place: (position.reads_block || shares.takes_single_items)
            && !position.draws_tickets,
        reads_axes: position.reads_axes,
        reads_later_axes: position.reads_later_axes,
        zips_items: shares.zips_items,
    })
}
