//! What the checker runs: one flat list of operations on a frame, with every call inlined.
//!
//! So each local has a fixed slot, and most pointers to locals are gone. A position in the list
//! stands for a whole call stack: two threads are at the same barrier if they are at one position.

use crate::{
    op::{Op, OpKind},
    steps::Step,
};
use gpuca_ir::{LocationId, TypeId};
use std::ops::Range;

pub struct Bytecode {
    pub ops: Vec<Op>,
    /// The same operations, resolved to their handlers.
    pub steps: Vec<Step>,
    /// A new thread's frame, without builtins and arguments.
    pub frame: Vec<u8>,
    pub sites: Vec<Site>,
    /// The lines of each `wait_until` that may end without another thread, as by a timeout.
    pub timed_waits: Vec<gpuca_ir::Location>,
    pub regions: Vec<Region>,
    /// The bytes of [`Space::Tables`].
    pub tables: Vec<u8>,
    /// Where dynamic shared memory starts.
    pub static_shared_bytes: u64,
}

impl Bytecode {
    pub fn any(&self, test: impl Fn(OpKind) -> bool) -> bool {
        self.ops.iter().any(|op| test(op.kind))
    }

    /// Whether a thread may wait for another outside a barrier.
    pub fn waits(&self) -> bool {
        self.any(|op| matches!(op, OpKind::Pause(_)))
    }

    /// Without atomics, a race-free run gives the same result in every order of threads.
    pub fn has_atomics(&self) -> bool {
        self.any(|op| matches!(op, OpKind::Atomic { .. }))
    }

    /// Whether it has a release, by which a thread can publish non-atomic data to another block.
    pub fn releases(&self) -> bool {
        self.any(|op| matches!(op, OpKind::Atomic { ordering, .. } if ordering.releases()))
    }

    /// Whether a [`Perturbation`](crate::plan::Perturbation) can change its results.
    pub fn rounds(&self) -> bool {
        self.any(|op| match op {
            OpKind::Atomic { scalar, .. } => scalar.is_float(),
            _ => matches!(op, OpKind::Perturbed(..) | OpKind::Choose(_)),
        })
    }
}

/// Where in the source an operation is reported.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site {
    pub location: LocationId,
    /// The calls that lead there, innermost first.
    pub callers: Vec<LocationId>,
}

/// An object that pointers can be made from.
#[derive(Clone)]
pub struct Region {
    pub name: String,
    pub space: Space,
    pub bytes: Range<u64>,
    pub contents: Contents,
}

#[derive(Clone, Copy)]
pub enum Contents {
    One(TypeId),
    Many(TypeId),
    /// Dynamic shared memory, whose size comes with the launch.
    Untyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Frame,
    Tables,
    Shared,
    /// The buffer of this index among those of the launch.
    Buffer(usize),
}
