//! What the checker runs: one flat list of operations on a frame, with every call inlined.
//!
//! So each local has a fixed slot, most pointers to locals are gone, and a position in the list
//! stands for a whole call stack, which is what makes two barriers the same barrier.

use super::{frame::Slot, steps::Step};
use gpuca_ir::{
    AtomicOp, BinaryOp, Location, LocationId, MathOp, MemoryOrdering, MessageId, Scalar, TypeId,
    UnaryOp, evaluate,
};
use std::ops::Range;

/// A position in the list of operations.
pub type Position = u32;

/// An index into [`Program::sites`].
pub type SiteId = u32;

pub struct Program {
    pub ops: Vec<Op>,
    /// The same operations, in the form that runs.
    pub steps: Vec<Step>,
    /// A new thread's frame, without builtins and arguments.
    pub frame: Vec<u8>,
    pub sites: Vec<Site>,
    /// The lines of each `wait_until` that may end by itself.
    pub timed_waits: Vec<gpuca_ir::Location>,
    pub regions: Vec<Region>,
    /// The bytes of [`Space::Tables`].
    pub tables: Vec<u8>,
    /// Where dynamic shared memory starts.
    pub static_shared_bytes: u64,
}

impl Program {
    pub fn any(&self, test: impl Fn(OpKind) -> bool) -> bool {
        self.ops.iter().any(|op| test(op.kind))
    }

    /// Whether the order of its threads can show in a run that has no race.
    pub fn has_open_order(&self) -> bool {
        self.any(|op| matches!(op, OpKind::Atomic { .. }))
    }

    /// Whether a thread can hand plain data to another block.
    pub fn releases(&self) -> bool {
        use MemoryOrdering::{AcquireRelease, Release};
        self.any(|op| {
            matches!(
                op,
                OpKind::Atomic {
                    ordering: Release | AcquireRelease,
                    ..
                }
            )
        })
    }

    /// Whether a perturbation can change what it does.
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

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub kind: OpKind,
    pub output: Slot,
    pub inputs: [Slot; 3],
}

#[derive(Clone, Copy, Debug)]
pub enum OpKind {
    Copy {
        size: u32,
    },
    /// Repeats the `size` bytes at the output until there are `count` of them.
    Repeat {
        size: u32,
        count: u32,
    },
    Unary(UnaryOp, Scalar),
    /// A shift reads one byte of its count.
    Binary(BinaryOp, Scalar),
    /// As `Binary`, and an overflow is reported. A shift's count is a `u64`.
    Checked(BinaryOp, Scalar, SiteId),
    Cast {
        from: Scalar,
        to: Scalar,
    },
    Math(MathOp, Scalar),
    /// Float arithmetic that is rounded wrongly on purpose.
    Perturbed(Rounded, Scalar),
    /// The first input, or another value that Rust allows in its place.
    Choose(Choice),
    /// A pointer plus an index times the stride.
    Offset {
        stride: u32,
    },
    Jump(Position),
    /// The jump back to the top of a loop.
    Turn(Position, SiteId),
    Branch {
        comparison: BinaryOp,
        scalar: Scalar,
        then: Position,
        otherwise: Position,
    },
    /// The input is the pointer.
    Load(Access),
    /// The inputs are the pointer and the value.
    Store(Access),
    /// The inputs are the pointer and the operands.
    Atomic {
        operator: AtomicOp,
        ordering: MemoryOrdering,
        scalar: Scalar,
        access: Access,
    },
    Meet(Meeting, SiteId),
    Pause(SiteId),
    /// The inputs are the first of the message's words and, with a stride, the start of a slice.
    Say {
        /// The size of an element, if the message is about an index into a known slice.
        stride: Option<u32>,
        speech: Speech,
        message: MessageId,
        words: u32,
        site: SiteId,
    },
    Exit(SiteId),
}

#[derive(Clone, Copy, Debug)]
pub enum Rounded {
    Add,
    Subtract,
    Multiply,
    MulAdd,
    /// The operand is the result of a transcendental function.
    Function,
}

/// What Rust leaves to the compiler.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// The sign and payload of a NaN that arithmetic gives.
    Nan(Scalar),
    /// That, and which of two zeros `min` or `max` gives. They are the other inputs.
    Extremum(Scalar),
    /// Where an object lies, when a pointer is cast to an integer.
    Address,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub ty: TypeId,
    pub size: u32,
    pub align: u32,
    /// Added to the pointer.
    pub displacement: u32,
    pub site: SiteId,
}

/// An operation that waits for other threads.
#[derive(Clone, Copy, Debug)]
pub enum Meeting {
    /// With the line that wrote it, which the calls of `sync` on the way do not hide.
    Barrier(Location),
    BarrierCount,
    WarpBarrier(Location),
    Shuffle,
    Ballot,
}

impl Meeting {
    pub fn is_for_block(self) -> bool {
        matches!(self, Self::Barrier(_) | Self::BarrierCount)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Speech {
    Panic,
    /// What unsafe code promised is not so.
    BrokenPromise,
    Stdout,
    Stderr,
}

impl OpKind {
    /// The positions that it may jump to.
    pub fn targets(&mut self) -> impl Iterator<Item = &mut Position> {
        match self {
            Self::Jump(target) | Self::Turn(target, _) => [Some(target), None],
            Self::Branch {
                then, otherwise, ..
            } => [Some(then), Some(otherwise)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// How many bytes it writes at its output.
    pub fn output_size(self) -> u32 {
        match self {
            Self::Copy { size } | Self::Load(Access { size, .. }) => size,
            Self::Repeat { size, count } => size * count,
            Self::Binary(operator, scalar) => {
                evaluate::binary_result(operator, scalar).size() as u32
            }
            Self::Math(function, scalar) => {
                evaluate::math(function, scalar, [0; 3]).scalar.size() as u32
            }
            Self::Meet(Meeting::BarrierCount | Meeting::Shuffle | Meeting::Ballot, _) => 4,
            Self::Atomic {
                operator: AtomicOp::Store,
                ..
            } => 0,
            Self::Unary(_, scalar)
            | Self::Checked(_, scalar, _)
            | Self::Cast { to: scalar, .. }
            | Self::Perturbed(_, scalar)
            | Self::Choose(Choice::Nan(scalar) | Choice::Extremum(scalar))
            | Self::Atomic { scalar, .. } => scalar.size() as u32,
            Self::Offset { .. } | Self::Choose(Choice::Address) => 8,
            Self::Jump(_)
            | Self::Turn(..)
            | Self::Branch { .. }
            | Self::Store(_)
            | Self::Meet(..)
            | Self::Pause(_)
            | Self::Say { .. }
            | Self::Exit(_) => 0,
        }
    }
}
