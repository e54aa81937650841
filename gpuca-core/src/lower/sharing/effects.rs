//! Decides from its taint whether an effect can observe the block's width, and what it needs of the
//! grid.

use super::{
    calls::{ITEMS, ROUNDS, Shares},
    taint::*,
};
use gpuca_ir::LocationId;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Write,
    /// To an element of an `Items`.
    WriteItem,
    /// A print or an atomic swap, where every execution is observable.
    Log,
    /// Contributes to a sum or an exclusive or.
    Add,
    /// Contributes to a reduction by an unknown operator.
    Combine,
    /// Contributes to an idempotent reduction, such as a maximum.
    Merge,
    /// Uses a value that must be uniform in the block, such as the bounds of a range.
    Bounds,
    /// Begins to iterate over these shares.
    Start(Shares),
    /// Exits that loop early, depending on an item.
    Leave(Shares),
    /// Changes its meaning if one thread runs the whole block, as a warp's collective does.
    OfOneThread,
}

/// What other threads or the host can see.
pub struct Effect {
    pub kind: Kind,
    pub value: Taint,
    pub address: Taint,
    /// Its control dependence.
    pub control: Taint,
    pub active: ThreadSet,
    /// It happens in a loop over these.
    pub shares: Shares,
    /// It goes to global memory or to the host, and not to shared memory.
    pub is_in_buffer: bool,
    pub line: LocationId,
}

impl Effect {
    pub fn has(&self, taint: Taint) -> bool {
        (self.value | self.address | self.control) & taint != 0
    }

    /// The carriers that it reduces.
    pub fn accumulators(&self) -> Taint {
        let is_reduction = matches!(self.kind, Kind::Add | Kind::Combine | Kind::Merge);
        when(is_reduction, (self.value | self.address) & CARRIERS)
    }

    /// Whether running the block as one thread might change the result. A reduction may depend on
    /// the kernel's other `accumulators`, as an arg-min does, but on no other loop-carried state.
    pub fn observes_width(&self, accumulators: Taint) -> bool {
        let own_state = FEEDERS & !(accumulators << FEEDER_SHIFT);
        if self.has(own_state | NONLINEAR) || self.observes_rounds() || self.observes_assignment() {
            return true;
        }
        let is_for_an_index = self.has(ITERATION) && self.shares != 0;
        match (self.active, self.kind) {
            (_, Kind::Leave(_)) => false,
            (OTHER_THREADS, _) | (FIRST_THREAD, Kind::Start(_)) | (_, Kind::OfOneThread) => true,
            (FIRST_THREAD, _) => self.has(ITERATION | CARRIED),
            _ if self.has(FIRST) => true,
            (_, Kind::Start(_) | Kind::Bounds) => self.has(ITERATION | CARRIED),
            _ if is_for_an_index => self.has(CARRIED),
            (_, Kind::Merge) => false,
            (_, Kind::Combine) => !self.has(CARRIED),
            (_, Kind::Add) => self.value & (CARRIED | ACCUMULATED) != CARRIED | ACCUMULATED,
            (_, Kind::Log) => true,
            // Any thread may raise a flag for what it has found.
            (_, Kind::Write | Kind::WriteItem) => (self.value | self.address) & CARRIED != 0,
        }
    }

    /// Whether it can observe where a round of `Block::rounds` ends.
    fn observes_rounds(&self) -> bool {
        if self.active == FIRST_THREAD && self.kind == Kind::Add && self.shares & ROUNDS != 0 {
            // It may add up the rounds' totals, but not count them.
            return self.value & ROUND == 0;
        }
        // A running sum, or a ticket for each round, hides the boundaries between rounds.
        let joins_up = self.has(TICKET) || self.has(RUNNING) && self.has(ACCUMULATED);
        self.has(ROUND) && !joins_up
    }

    /// Whether it can observe which items its block gets. The CPU assigns them differently from a
    /// GPU.
    fn observes_assignment(&self) -> bool {
        let of_block = match self.kind {
            Kind::Start(shares) if shares & ITEMS != 0 => return self.has(BLOCK | FIRST_BLOCK),
            // Each block may reduce into an address of its own.
            Kind::Add | Kind::Combine | Kind::Merge => self.value | self.control,
            Kind::Write if !self.is_in_buffer => 0,
            _ => self.value | self.address | self.control,
        };
        self.has(GRID_SHARE)
            && of_block & (BLOCK | FIRST_BLOCK | BLOCK_SHARE) != 0
            && !self.has(TICKET)
    }

    /// The error, if the effect differs from that of one sequential loop over all `Items`.
    pub fn refusal(&self) -> Option<&'static str> {
        let is_of_an_item = match self.kind {
            Kind::Start(shares) if shares & ITEMS != 0 && self.observes_width(CARRIERS) => {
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

    /// Whether it is part of work that a grid of any size covers.
    pub fn strides(&self) -> bool {
        // A ticket that is compared with the grid's size finds the last block.
        self.has(STRIDE) || self.has(GRID) && self.has(TICKET) || self.is_grid_shared()
    }

    fn is_grid_shared(&self) -> bool {
        self.has(GRID_SHARE | BLOCK_SHARE) || self.control & QUEUE != 0
    }

    /// Whether it can observe the number of blocks, or which block gets an item.
    pub fn sees_blocks(&self) -> bool {
        let counts = matches!(self.kind, Kind::Add | Kind::Log) && !self.is_grid_shared();
        self.has(BLOCK | GRID) || self.is_in_buffer && counts
    }

    /// Whether a smaller grid would leave work undone. In a kernel that strides, an effect that no
    /// branch on the block guards only fills that block's own output.
    pub fn needs_its_blocks(&self, kernel_strides: bool) -> bool {
        let is_guarded = self.control & BLOCK != 0;
        self.is_in_buffer && self.has(BLOCK) && !self.strides() && (is_guarded || !kernel_strides)
    }

    /// Whether it would miss work on a grid of one row.
    pub fn needs_rows(&self) -> bool {
        let joins_rows = self.has(GRID) && self.control & ROW_LIMIT == 0;
        self.is_in_buffer
            && self.has(ROW)
            && !(self.has(ROWS) || joins_rows || self.is_grid_shared())
    }

    /// Whether it would miss work if the grid were sized by a block's threads in all, and not by
    /// axis.
    pub fn needs_flat_blocks(&self) -> bool {
        self.is_in_buffer && self.has(AXIS) && !self.has(GRID) && !self.is_grid_shared()
    }
}
