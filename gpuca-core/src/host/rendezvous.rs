//! What the threads of a block or a warp share at a barrier or a collective.

use std::{alloc::Layout, any::TypeId, array, cell::Cell};

/// The threads of a full warp.
pub const LANES: usize = 32;

/// The block, and the warps of the largest one.
pub const MAX_GROUPS: usize = 1 + gpuca_ir::MAX_THREADS as usize / LANES;

/// The threads that take part in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// All of the block.
    Block,
    /// Those of the caller's warp.
    Warp,
}

/// The type of the value that each thread brings, on which all must agree.
pub struct Operand {
    /// A function, because a constant cannot hold the identity of a type that may borrow.
    pub id: fn() -> TypeId,
    /// Of one value.
    pub layout: Layout,
}

impl Operand {
    /// Equal addresses mean equal types, but one type may have several.
    #[inline(always)]
    pub(super) fn of<T>() -> &'static Self {
        const {
            &Self {
                id: typeid::of::<T>,
                layout: Layout::new::<T>(),
            }
        }
    }
}

/// The rendezvous of one group. The scheduler opens and closes it, and the threads that arrive in
/// between need no call.
pub struct Rendezvous {
    /// Its place among those of the block.
    pub group: usize,
    /// Null if a thread must call the scheduler: while none waits, and once a fiber may be linked
    /// to another than the one after it in memory.
    pub operand: Cell<*const Operand>,
    /// An array with a value for each thread of the group. It stays valid until all have arrived at
    /// the next rendezvous.
    pub values: Cell<*mut u8>,
    /// How many threads have yet to arrive.
    pub missing: Cell<usize>,
}

impl Rendezvous {
    /// Those of a block, all closed.
    pub fn of_block() -> [Self; MAX_GROUPS] {
        array::from_fn(|group| Self {
            group,
            operand: Cell::default(),
            values: Cell::default(),
            missing: Cell::default(),
        })
    }
}

/// What a thread does at a rendezvous. In a kernel that is split into loops, each is a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// It leaves its value.
    Deposit,
    /// The last of each group combines the values.
    Combine,
    /// It takes its result.
    Collect,
}

/// One step of a rendezvous, with the memory that all steps share.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub step: Step,
    /// An array with an element for each thread of the block.
    pub values: *mut u8,
    /// The most that an element may take.
    pub room: Layout,
}
