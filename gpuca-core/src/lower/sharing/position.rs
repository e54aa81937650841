//! What the author's code asks of its place in the block and in the grid.

use super::{
    calls::{Call, Calls, Origin},
    holders::{Holder, has_other_use, read_place},
};
use crate::ir::{BinaryOp, Expr, ExprKind, Place, PlaceKind, StmtKind, walk};
use std::collections::HashSet;

/// The block's methods whose results do not tell its width, if they are used as documented. Any
/// other counts as asking for the thread's place, so a new one is slow before it is wrong.
const WIDTH_FREE: &[&str] = &[
    "all",
    "any",
    "count",
    "dynamic_shared",
    "exclusive_scan",
    "exclusive_sum",
    "inclusive_scan",
    "inclusive_sum",
    "range",
    "reduce",
    "rounds",
    "run_index",
    "sort",
    "sort_by",
    "sort_by_key",
    "sort_tile_by",
    "sum",
    "sync",
    "wait_until",
];

#[derive(Default)]
pub struct Uses {
    /// It computes with the thread's place in its block, or with the block's size.
    pub reads_place: bool,
    /// It compares the thread's index with 0.
    pub picks_first_thread: bool,
    pub uses_warps: bool,
    /// It has atomics, collectives or prints.
    pub involves_others: bool,
    /// It computes with the block's place in the grid.
    pub reads_block: bool,
    pub reads_axes: bool,
    pub reads_later_axes: bool,
    pub reads_grid_size: bool,
    pub shares_over_grid: bool,
    /// It uses the old value of an atomic update.
    pub draws_tickets: bool,
}

pub fn uses(calls: &Calls<'_>) -> Uses {
    let mut uses = Uses::default();
    let [mut threads, mut blocks, mut axes, mut tickets] = [(); 4].map(|()| HashSet::new());
    calls.by_author(|caller, _, call| {
        if call.origin != Origin::Device {
            return;
        }
        let result = Holder::variable(caller, call.result);
        let Some(method) = call.name.strip_prefix("Block::") else {
            if call.method.starts_with("atomic_") && !call.method.starts_with("atomic_load") {
                uses.involves_others = true;
                tickets.insert(result);
            }
            return;
        };
        match method {
            "thread_index" => _ = threads.insert(result),
            "index" => _ = blocks.insert(result),
            "global_index" => _ = (threads.insert(result), blocks.insert(result)),
            "index_3d" | "global_index_3d" => {
                axes.insert(result);
                uses.reads_block = true;
                uses.reads_axes |= method == "global_index_3d";
                uses.reads_place |= method == "global_index_3d";
            }
            "grid_range" => uses.shares_over_grid = true,
            "grid_size" | "grid_size_3d" => uses.reads_grid_size = true,
            "broadcast" => uses.reads_place |= !names_first_thread(call),
            "warp_index" | "warp_size" | "warp_count" => uses.reads_place = true,
            _ if method.starts_with("warp_") => uses.uses_warps = true,
            _ => uses.reads_place |= !WIDTH_FREE.contains(&method),
        }
        let gives_number = calls.types[calls.module[call.callee].result].size > 0;
        let meets = ["all", "any", "broadcast", "count", "reduce"].contains(&method)
            || method.ends_with("sum")
            || method.ends_with("scan")
            || method.starts_with("warp_");
        uses.involves_others |= meets && gives_number;
    });
    for function in &calls.module.functions {
        walk::statements(&function.body, &mut |statement| {
            uses.involves_others |= matches!(statement.kind, StmtKind::Print { .. });
        });
    }
    uses.picks_first_thread = !threads.is_empty();
    uses.reads_place |= has_other_use(calls, threads, zero_tested);
    uses.reads_block |= has_other_use(calls, blocks, zero_tested);
    uses.reads_later_axes = has_other_use(calls, axes, first_element_of);
    uses.draws_tickets = has_other_use(calls, tickets, |_, _| None);
    uses
}

fn names_first_thread(broadcast: Call<'_>) -> bool {
    let thread = broadcast.arguments.last().map(|thread| &thread.kind);
    thread == Some(&ExprKind::Constant(0))
}

fn zero_tested<'a>(calls: &Calls<'_>, value: &'a Expr) -> Option<&'a Place> {
    use {BinaryOp::*, ExprKind::Constant};
    let ExprKind::Binary(operator, left, right) = &value.kind else {
        return None;
    };
    match (&left.kind, operator, &right.kind) {
        (_, Equal | NotEqual | Greater | LessEqual, Constant(0))
        | (_, Less | GreaterEqual, Constant(1)) => read_place(calls, left),
        (Constant(0), Equal | NotEqual | Less, _) => read_place(calls, right),
        _ => None,
    }
}

fn first_element_of<'a>(_: &Calls<'_>, value: &'a Expr) -> Option<&'a Place> {
    let ExprKind::Load(place, _) = &value.kind else {
        return None;
    };
    match &place.kind {
        PlaceKind::Element(array, index) if index.kind == ExprKind::Constant(0) => Some(array),
        _ => None,
    }
}
