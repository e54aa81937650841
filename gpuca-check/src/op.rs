//! The operations of the checker's bytecode.

use crate::frame::Slot;
use gpuca_ir::{
    AtomicOp, BinaryOp, Location, MathOp, MemoryOrdering, MessageId, Scalar, Scope, SyncOp, TypeId,
    UnaryOp, evaluate,
};

/// A position in the list of operations.
pub type Position = u32;

/// An index into `Bytecode::sites`.
pub type SiteId = u32;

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
    /// Repeats the `size` bytes at the output until there are `count` copies.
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
    /// Float arithmetic with an injected rounding error.
    Perturbed(Rounded, Scalar),
    /// The first input, or another value that Rust permits in its place.
    Choose(Choice),
    /// A pointer plus an index times the stride.
    Offset {
        stride: u32,
    },
    Jump(Position),
    /// A loop's jump back to its top.
    BackEdge(Position, SiteId),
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
    Rendezvous(Rendezvous, SiteId),
    Pause(SiteId),
    /// Panics or prints. The inputs are the message's first word and, with a stride, the start of
    /// the slice that was indexed.
    Message {
        /// The size of an element, if the message is about an index into a known slice.
        stride: Option<u32>,
        sink: MessageSink,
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

/// A value that Rust leaves unspecified.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// The sign and payload of a NaN that arithmetic gives.
    Nan(Scalar),
    /// As `Nan`, and the sign that `min` or `max` gives for `0.0` and `-0.0`. Their operands are
    /// the other inputs.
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
pub struct Rendezvous {
    pub operation: SyncOp,
    /// Of a barrier that gives no result: its source line, outside wrappers such as `Block::sync`.
    pub barrier: Option<Location>,
}

impl Rendezvous {
    pub fn is_for_block(self) -> bool {
        self.operation.info().scope == Scope::Block
    }
}

#[derive(Clone, Copy, Debug)]
pub enum MessageSink {
    Panic,
    /// A precondition of `unsafe` code, such as that of `get_unchecked`, does not hold.
    Precondition,
    Stdout,
    Stderr,
}

impl OpKind {
    /// The positions that it may jump to.
    pub fn targets(&mut self) -> impl Iterator<Item = &mut Position> {
        match self {
            Self::Jump(target) | Self::BackEdge(target, _) => [Some(target), None],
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
            Self::Math(function, scalar) => evaluate::math_result(function, scalar).size() as u32,
            Self::Rendezvous(Rendezvous { barrier: None, .. }, _) => 4,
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
            | Self::BackEdge(..)
            | Self::Branch { .. }
            | Self::Store(_)
            | Self::Rendezvous(..)
            | Self::Pause(_)
            | Self::Message { .. }
            | Self::Exit(_) => 0,
        }
    }
}
