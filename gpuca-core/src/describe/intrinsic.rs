//! What the lowering puts in place of a call whose function has the body `intrinsic!(…)`.

pub use Intrinsic::*;
pub use gpuca_ir::{AtomicOp, Builtin, MathOp, SyncOp};
pub use gpuca_outline::Operator;

/// The first group hands the arguments to an operation of the IR. `intrinsics.rs` declares and
/// explains the others.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    Value(Builtin),
    /// The argument is a constant axis.
    Axis(fn(u8) -> Builtin),
    Math(MathOp),
    Sync(SyncOp),
    /// The last argument is a constant ordering.
    Atomic(AtomicOp),
    /// On numbers, with its checks.
    Arithmetic(Operator),
    /// The same as a compound assignment.
    Update(Operator),
    Wrapping(Operator),

    Cast,
    CheckIndex,
    CheckShortSort,
    Discriminant,
    Duplicate,
    DynamicShared,
    FastMath,
    HasEffects,
    /// A pointer plus a count of elements.
    Offset,
    RefuseFill,
    Reinterpret,
    SharedScratch,
    Shuffle,
    SliceAt,
    /// The number of a slice's elements.
    SliceLength,
    /// The pointer to a slice's first element.
    SliceStart,
    TrustIndex,
    Unroll,
    Unspecified,
}
