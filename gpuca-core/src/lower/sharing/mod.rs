//! A dependence analysis that finds how a kernel divides its work among threads and blocks, and so
//! what it needs of a launch. Above all it decides whether the CPU may run one thread for each
//! block. It reads the IR before any call is inlined.
//!
//! A *share* is the part of an `Items`, or of a range of the block or the grid, that one thread
//! iterates over. The *width* is the number of threads in a block.
//!
//! - `analysis` propagates `taint` through the kernel, and records what each effect depends on.
//! - `effects` decides from that whether an effect can observe the width or the grid.
//! - `shares` checks what syntax alone shows: adapters on a share, and early exits from its loop.
//! - `accumulators` tracks a thread's partial result of a reduction, and `reductions` checks that
//!   the partial results are combined consistently.

mod accumulators;
mod analysis;
mod calls;
mod effects;
mod expressions;
mod primitives;
mod reductions;
mod shares;
mod taint;
mod values;

use super::types::Types;
use crate::descriptor::KernelDescriptor;
use calls::{Calls, ITEMS};
use effects::{Effect, Kind};
use gpuca_ir::{Location, Module, ParameterKind, Role, Width};
use taint::{BLOCK, GRID, GRID_SHARE, POSITION, Taint};

/// What a kernel needs of its block's width, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threads {
    /// Any number will do, so the CPU runs one.
    #[default]
    Any,
    /// It never reads a thread's index, but its result may depend on which thread gets which item.
    /// The CPU runs as many threads as a GPU, and the checker tries other widths too.
    Sensitive,
    /// Its width is declared, or it computes with a thread's index or the block's size.
    Fixed,
}

/// How a kernel finds its work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// What it needs of its block.
    pub threads: Threads,
    /// It covers its work on a grid of any size, as a grid-stride loop does.
    pub strides: bool,
    /// It can observe the number of blocks, or which block gets an item.
    pub sees_blocks: bool,
    /// It picks its work by its index in the grid, without a grid-stride loop.
    pub takes_by_place: bool,
    /// It does so by axis.
    pub takes_by_axis: bool,
    /// It does so by `y` or `z`.
    pub takes_by_row: bool,
    /// It zips two `Items`. The CPU gives each block a contiguous chunk of each, and the chunks
    /// line up only if the lengths are equal.
    pub zips_items: bool,
}

/// Fails where the result would depend on which thread has which of the `Items`, or on a position
/// in a thread's share of a range.
pub fn sharing(
    kernel: &KernelDescriptor,
    module: &Module,
    types: &Types,
) -> Result<Sharing, String> {
    let calls = Calls::new(module, types);
    let (is_exact, is_any_width) = match kernel.width {
        Width::Exact(_) => (true, false),
        Width::Open { any, .. } => (false, any),
    };
    let refuse = |Location { file, line }, reason: &str| format!("{file}:{line}: {reason}");
    let shares =
        shares::uses(&calls, is_any_width).map_err(|(line, reason)| refuse(line, &reason))?;
    let analysed = analysis::analyse(&calls);
    let is_opaque = analysed.is_none();
    let (effects, tested) = analysed.unwrap_or_else(|| (Vec::new(), guess_tests(&calls)));
    let any = |test: &dyn Fn(&Effect) -> bool| effects.iter().any(test);

    let is_fixed = is_exact || tested & POSITION != 0 || any(&|effect| effect.has(POSITION));
    let leaves_items = |one: &&Effect| matches!(one.kind, Kind::Leave(kinds) if kinds & ITEMS != 0);
    let exits = effects.iter().filter(leaves_items);
    if !is_any_width && let Some(line) = exits.map(|exit| module[exit.line]).min() {
        return Err(refuse(line, shares::LEAVES_ITEMS));
    }
    // At a fixed width, or with `any_width`, per-thread state is taken to be intended.
    if !is_fixed && !is_any_width {
        let refusals = (effects.iter()).filter_map(|one| Some((module[one.line], one.refusal()?)));
        if let Some((line, reason)) = refusals.min() {
            return Err(refuse(line, reason));
        }
        if let Some((line, reason)) = &shares.by_position {
            return Err(refuse(*line, reason));
        }
    }
    let accumulators = (effects.iter()).fold(0, |all, effect| all | effect.accumulators());
    let observes_width = shares.are_visible || any(&|effect| effect.observes_width(accumulators));
    let threads = match () {
        () if is_any_width => Threads::Any,
        // It has no share, so what it observes can only be the number of threads.
        () if is_fixed || observes_width && !shares.any => Threads::Fixed,
        () if observes_width => Threads::Sensitive,
        () => Threads::Any,
    };
    let has_tiles = (kernel.parameters.iter()).any(|one| one.kind == ParameterKind::Tiles);
    let strides = tested & GRID_SHARE != 0 || any(&Effect::strides);
    // A kernel without effects may still assert something for each block.
    let tests_by_place = !strides && tested & (BLOCK | GRID) == BLOCK;
    Ok(Sharing {
        threads,
        strides,
        sees_blocks: is_opaque || has_tiles || any(&Effect::sees_blocks),
        takes_by_place: tests_by_place || any(&|effect| effect.needs_its_blocks(strides)),
        takes_by_axis: any(&Effect::needs_flat_blocks),
        takes_by_row: any(&Effect::needs_rows),
        zips_items: shares.zips_items,
    })
}

/// The fallback for a kernel that is too large to analyse: assume that it depends on the width, and
/// branches on every index that it reads.
fn guess_tests(calls: &Calls<'_>) -> Taint {
    let mut taint = POSITION;
    calls.by_author(|_, _, call| {
        taint |= match call.role {
            Some(
                Role::BlockIndex | Role::BlockIndex3d | Role::GlobalIndex | Role::GlobalIndex3d,
            ) => BLOCK,
            Some(Role::GridSize) => GRID,
            _ => 0,
        };
    });
    taint
}
