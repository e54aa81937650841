//! Works out how a kernel shares its work among threads and blocks, and so what it needs of a
//! launch. It reads the kernel before any call is inlined.
//!
//! `flow` finds what each of the kernel's effects depends on, and `verdict` judges that. `shares`
//! judges what is plain from the source: adapters on a share, and leaving a loop over one.
//! `totals` follows a thread's part of a total, and `reductions` judges how the parts are combined.

mod calls;
mod expressions;
mod flow;
mod marks;
mod primitives;
mod reductions;
mod shares;
mod totals;
mod values;
mod verdict;

use super::types::Types;
use crate::descriptor::KernelDescriptor;
use calls::{Calls, ITEMS};
use gpuca_ir::{Location, Module, ParameterKind, Role, Width};
use marks::{BLOCK, DEALT, GRID, Marks, PLACE};
use verdict::{Effect, Kind};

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
    /// It spreads work over whatever grid it gets.
    pub strides: bool,
    /// It can tell how many blocks there are, or which of them has an item.
    pub sees_blocks: bool,
    /// It takes work by its place in the grid, and does not stride over that.
    pub takes_by_place: bool,
    /// It does so by axis.
    pub takes_by_axis: bool,
    /// It does so by `y` or `z`.
    pub takes_by_row: bool,
    /// It pairs two `Items`, which line up on the CPU's stretches only at equal lengths.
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
    let (is_exact, is_vouched_for) = match kernel.width {
        Width::Exact(_) => (true, false),
        Width::Open { any, .. } => (false, any),
    };
    let refuse = |Location { file, line }, reason: &str| format!("{file}:{line}: {reason}");
    let shares =
        shares::uses(&calls, is_vouched_for).map_err(|(line, reason)| refuse(line, &reason))?;
    let followed = flow::follow(&calls);
    let is_opaque = followed.is_none();
    let (effects, tested) = followed.unwrap_or_else(|| (Vec::new(), guess_tests(&calls)));
    let any = |test: &dyn Fn(&Effect) -> bool| effects.iter().any(test);

    let is_fixed = is_exact || tested & PLACE != 0 || any(&|effect| effect.has(PLACE));
    let leaves_items = |one: &&Effect| matches!(one.kind, Kind::Leave(kinds) if kinds & ITEMS != 0);
    let exits = effects.iter().filter(leaves_items);
    if !is_vouched_for && let Some(line) = exits.map(|exit| module[exit.line]).min() {
        return Err(refuse(line, shares::LEAVES_ITEMS));
    }
    // Otherwise a thread's own state is what the author means.
    if !is_fixed && !is_vouched_for {
        let refusals = (effects.iter()).filter_map(|one| Some((module[one.line], one.refusal()?)));
        if let Some((line, reason)) = refusals.min() {
            return Err(refuse(line, reason));
        }
        if let Some((line, reason)) = &shares.by_position {
            return Err(refuse(*line, reason));
        }
    }
    let totals = (effects.iter()).fold(0, |all, effect| all | effect.totals());
    let tells_width = shares.are_visible || any(&|effect| effect.tells_width(totals));
    let threads = match () {
        () if is_vouched_for => Threads::Any,
        // With nothing shared out, it can only be counting its threads.
        () if is_fixed || tells_width && !shares.any => Threads::Fixed,
        () if tells_width => Threads::Doubtful,
        () => Threads::Any,
    };
    let has_tiles = (kernel.parameters.iter()).any(|one| one.kind == ParameterKind::Tiles);
    let strides = tested & DEALT != 0 || any(&Effect::strides);
    // Its only work may be to assert something.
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

/// For a kernel that is too large to follow: it needs its threads, and tests what it asks for.
fn guess_tests(calls: &Calls<'_>) -> Marks {
    let mut marks = PLACE;
    calls.by_author(|_, _, call| {
        marks |= match call.role {
            Some(
                Role::BlockIndex | Role::BlockIndex3d | Role::GlobalIndex | Role::GlobalIndex3d,
            ) => BLOCK,
            Some(Role::GridSize) => GRID,
            _ => 0,
        };
    });
    marks
}
