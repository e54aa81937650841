//! Judges a kernel's effects: whether they can tell the width, and whether they cover any grid.

use super::{
    calls::{ITEMS, Shares},
    marks::*,
};
use crate::ir::LocationId;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Write,
    /// To an element of an `Items`.
    WriteItem,
    /// A print or a swap, of which each one shows.
    Log,
    /// Adds to a total.
    Add,
    /// Joins a total by an operator that is unknown.
    Combine,
    /// Joins a total that a repeated value does not change, such as a maximum.
    Merge,
    /// Takes a value that all threads should agree on.
    Bounds,
    /// Starts to go through shares.
    Start(Shares),
    Warp,
}

/// What other threads or the host can see.
pub struct Effect {
    pub kind: Kind,
    pub operands: Marks,
    /// What decides whether it happens.
    pub control: Marks,
    pub who: Who,
    /// It happens in a loop over these.
    pub shares: Shares,
    /// It outlasts its block.
    pub is_in_buffer: bool,
    pub line: LocationId,
}

impl Effect {
    pub fn has(&self, marks: Marks) -> bool {
        (self.operands | self.control) & marks != 0
    }

    /// Whether one thread that stands for its block might give another result than many.
    pub fn tells_width(&self) -> bool {
        let is_for_an_index = self.has(OWN) && self.shares != 0;
        match (self.who, self.kind) {
            (OTHER_THREADS, _) | (FIRST_THREAD, Kind::Start(_)) | (_, Kind::Warp) => true,
            (FIRST_THREAD, _) => self.has(OWN | CARRIED),
            _ if self.has(FIRST) => true,
            (_, Kind::Start(_)) => self.has(OWN | CARRIED),
            (_, Kind::Bounds) => self.operands & (OWN | CARRIED) != 0,
            (_, Kind::Merge) => false,
            (_, Kind::Combine) => !self.has(OWN | CARRIED),
            (_, Kind::Add) if is_for_an_index => self.has(CARRIED),
            (_, Kind::Add) => self.operands & ACCUMULATED == 0,
            (_, Kind::Log) if !is_for_an_index => true,
            // Any thread may raise a flag for what it has found.
            _ if !is_for_an_index => self.operands & CARRIED != 0,
            // Rounds join up by a running total or by a ticket for each.
            _ if self.has(ROUND) && !self.has(RUNNING | TICKET) => true,
            // The CPU gives a block other items than a GPU does.
            _ if self.is_in_buffer && self.control & DEALT != 0 && !self.has(TICKET) => {
                self.has(CARRIED | BLOCK | FIRST_BLOCK | PART)
            }
            _ => self.has(CARRIED),
        }
    }

    /// Why the effect is not that of one loop over all `Items`.
    pub fn refusal(&self) -> Option<&'static str> {
        let is_of_an_item = match self.kind {
            Kind::Start(shares) if shares & ITEMS != 0 && self.tells_width() => {
                return Some(
                    "only some threads would go through their share of the `Items` here: let all \
                     of them loop, and decide by the index that each item comes with",
                );
            }
            Kind::WriteItem => true,
            Kind::Write => self.is_in_buffer && self.shares & ITEMS != 0,
            _ => false,
        };
        (is_of_an_item && self.has(CARRIED_ITEM) && !self.has(TICKET)).then_some(
            "what this writes depends on a variable that carries a value from one of a thread's \
             `Items` to its next: declare it inside the loop, compute it from the item's index, or \
             use a scan. If the result is the same however the items are shared out, add \
             `any_width` to the attribute",
        )
    }

    /// Whether it takes part in work that is spread over whatever grid there is.
    pub fn strides(&self) -> bool {
        self.has(GRID) || self.is_dealt()
    }

    fn is_dealt(&self) -> bool {
        self.has(DEALT | PART) || self.control & QUEUE != 0
    }

    /// Whether it can tell how many blocks there are, or which of them has an item.
    pub fn sees_blocks(&self) -> bool {
        let counts = matches!(self.kind, Kind::Add | Kind::Log) && !self.is_dealt();
        self.has(BLOCK | GRID) || self.is_in_buffer && counts
    }

    /// Whether blocks that a smaller grid lacks would have had work. In a kernel that strides, one
    /// that no test guards only fills the block's own space.
    pub fn needs_its_blocks(&self, kernel_strides: bool) -> bool {
        let is_guarded = self.control & BLOCK != 0;
        self.is_in_buffer && self.has(BLOCK) && !self.strides() && (is_guarded || !kernel_strides)
    }

    /// Whether it would miss work on a grid of one row.
    pub fn needs_rows(&self) -> bool {
        let joins_rows = self.has(GRID) && self.control & ROW_LIMIT == 0;
        self.is_in_buffer && self.has(ROW) && !(self.has(ROWS) || joins_rows || self.is_dealt())
    }

    /// Whether it would miss work if a block's rows counted as items.
    pub fn needs_flat_blocks(&self) -> bool {
        self.is_in_buffer && self.has(AXIS) && !self.strides()
    }
}
