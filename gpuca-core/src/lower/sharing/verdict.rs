//! Judges a kernel's effects: whether they can tell the width, and whether they cover any grid.

use super::{
    calls::{ITEMS, ROUNDS, Shares},
    marks::*,
};
use gpuca_ir::LocationId;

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
    /// Stops going through them, because of an item.
    Leave(Shares),
    /// Means something else where one thread stands for many, as does a warp's collective.
    OfOneThread,
}

/// What other threads or the host can see.
pub struct Effect {
    pub kind: Kind,
    pub value: Marks,
    pub address: Marks,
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
        (self.value | self.address | self.control) & marks != 0
    }

    /// The variables that it makes a total of.
    pub fn totals(&self) -> Marks {
        let is_total = matches!(self.kind, Kind::Add | Kind::Combine | Kind::Merge);
        when(is_total, (self.value | self.address) & CARRIERS)
    }

    /// Whether one thread that stands for its block might give another result than many. A total
    /// may depend on the kernel's other `totals`, as the index of a minimum does, but on no other
    /// state that a thread keeps.
    pub fn tells_width(&self, totals: Marks) -> bool {
        let own_state = FEEDERS & !(totals << FEEDER_SHIFT);
        if self.has(own_state | NONLINEAR) || self.tells_rounds() || self.tells_deal() {
            return true;
        }
        let is_for_an_index = self.has(OWN) && self.shares != 0;
        match (self.who, self.kind) {
            (_, Kind::Leave(_)) => false,
            (OTHER_THREADS, _) | (FIRST_THREAD, Kind::Start(_)) | (_, Kind::OfOneThread) => true,
            (FIRST_THREAD, _) => self.has(OWN | CARRIED),
            _ if self.has(FIRST) => true,
            (_, Kind::Start(_) | Kind::Bounds) => self.has(OWN | CARRIED),
            _ if is_for_an_index => self.has(CARRIED),
            (_, Kind::Merge) => false,
            (_, Kind::Combine) => !self.has(CARRIED),
            (_, Kind::Add) => self.value & (CARRIED | ACCUMULATED) != CARRIED | ACCUMULATED,
            (_, Kind::Log) => true,
            // Any thread may raise a flag for what it has found.
            (_, Kind::Write | Kind::WriteItem) => (self.value | self.address) & CARRIED != 0,
        }
    }

    /// Whether it can tell where one of `Block::rounds` ends.
    fn tells_rounds(&self) -> bool {
        if self.who == FIRST_THREAD && self.kind == Kind::Add && self.shares & ROUNDS != 0 {
            // It may add up the rounds' totals, but not count them.
            return self.value & ROUND == 0;
        }
        // Rounds join up by a running total or by a ticket for each.
        let joins_up = self.has(TICKET) || self.has(RUNNING) && self.has(ACCUMULATED);
        self.has(ROUND) && !joins_up
    }

    /// Whether it can tell which items its block has. The CPU gives it others than a GPU does.
    fn tells_deal(&self) -> bool {
        let of_block = match self.kind {
            Kind::Start(shares) if shares & ITEMS != 0 => return self.has(BLOCK | FIRST_BLOCK),
            // Each block may have a total of its own.
            Kind::Add | Kind::Combine | Kind::Merge => self.value | self.control,
            Kind::Write if !self.is_in_buffer => 0,
            _ => self.value | self.address | self.control,
        };
        self.has(DEALT) && of_block & (BLOCK | FIRST_BLOCK | PART) != 0 && !self.has(TICKET)
    }

    /// Why the effect is not that of one loop over all `Items`.
    pub fn refusal(&self) -> Option<&'static str> {
        let is_of_an_item = match self.kind {
            Kind::Start(shares) if shares & ITEMS != 0 && self.tells_width(CARRIERS) => {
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
        // A ticket that is compared with the grid's size finds the last block.
        self.has(STRIDE) || self.has(GRID) && self.has(TICKET) || self.is_dealt()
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
        self.is_in_buffer && self.has(AXIS) && !self.has(GRID) && !self.is_dealt()
    }
}
