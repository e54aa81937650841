//! Functions, statements and expressions.

// A variant's comment covers its fields.
#![allow(missing_docs)]

use super::{FunctionId, GlobalId, LocationId, MessageId, TypeId};

/// An index into [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

/// Names a loop or a block. Unique within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The Rust name, such as `Row::min`. Not unique.
    pub name: String,
    /// The first this many locals are the parameters. They may be assigned to.
    pub parameter_count: usize,
    pub locals: Vec<Local>,
    pub result: TypeId,
    /// Reaches its end only if the result has size zero.
    pub body: Vec<Stmt>,
    pub location: LocationId,
    /// As `#[track_caller]`: faults and accesses in it are reported where it was called.
    pub tracks_caller: bool,
    /// It belongs to `gpuca::math`, whose steps depend on exactly how they round.
    pub is_transcendental: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// The Rust name, which is not unique. Empty for a temporary.
    pub name: String,
    pub ty: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub location: LocationId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// The value may read the place, as in `a = [a[1], a[0]]`.
    Assign(Place, Expr),
    Call {
        result: LocalId,
        function: FunctionId,
        arguments: Vec<Expr>,
    },
    /// An effect that involves other threads.
    Sync {
        result: LocalId,
        operation: SyncOp,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// Repeats until a jump leaves it. `step` runs after the body and after each `Continue`, and
    /// holds no jump. `unroll` is the author's hint, where 0 means fully. Unless it `ends`, it may
    /// run for ever, and what follows it must then never run.
    Loop {
        label: Label,
        body: Vec<Stmt>,
        step: Vec<Stmt>,
        unroll: Option<u32>,
        ends: bool,
    },
    /// Runs once; `Break` leaves it early.
    Block {
        label: Label,
        body: Vec<Stmt>,
    },
    Break(Label),
    Continue(Label),
    Return(Expr),
    /// Faults unless the condition holds; a constant `false` is a plain panic. `trusted` marks
    /// a promise made in `unsafe` code, which only the checker tests.
    Check {
        condition: Expr,
        report: Report,
        trusted: bool,
    },
    /// Writes to standard output, or to standard error.
    Print {
        report: Report,
        stderr: bool,
    },
}

/// A message and its words, which are `u64` expressions that need evaluating only if it is shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub message: MessageId,
    pub words: Vec<Expr>,
}

/// Every thread of the block must reach the same barrier, and every thread of the warp, which
/// may be a short last one, the same warp operation.
#[derive(Clone, Debug, PartialEq)]
pub enum SyncOp {
    /// Waits for the block, and orders its memory accesses.
    Barrier,
    /// A barrier that gives the number of threads whose `bool` is true, as a `u32`.
    BarrierCount(Expr),
    /// Waits for the warp, and orders its memory accesses.
    WarpBarrier,
    /// The `u32` value of another lane. A lane that does not exist gives an unspecified value.
    /// Orders no memory.
    Shuffle { value: Expr, lane: Expr },
    /// A `u32` with the bit set of each lane whose `bool` is true. Orders no memory.
    Ballot(Expr),
    /// Atomic among all threads of the launch. The pointer addresses a 32- or 64-bit scalar in
    /// shared or global memory. Gives the old value, except for `Store`.
    Atomic {
        operator: AtomicOp,
        ordering: MemoryOrdering,
        pointer: Expr,
        operands: Vec<Expr>,
    },
    /// One turn of a wait: lets other threads run, and ends this one if the launch has faulted.
    Pause,
    /// A hint that some thread will soon read what the pointer addresses. It is no access.
    Prefetch(Expr),
}

/// `Load` has no operand, `CompareExchange` has the expected and the new value, and the others
/// have one. Floats take all but the bitwise ones: they are compared by their bits in
/// `CompareExchange`, and as by `total_cmp` in `Min` and `Max`, but there a NaN never replaces
/// anything, and any number replaces a NaN. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Store,
    Swap,
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOrdering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub kind: PlaceKind,
    pub ty: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlaceKind {
    Local(LocalId),
    Global(GlobalId),
    /// What a pointer points to.
    Deref(Box<Expr>),
    /// A field of a struct (variant 0), or of the variant that an enum is known to hold.
    Field {
        base: Box<Place>,
        variant: u32,
        field: u32,
    },
    /// An element of an array, by a `u64` that is in bounds.
    Element(Box<Place>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A scalar's bits, zero-extended.
    Constant(u64),
    Builtin(Builtin),
    /// A read, and the line that asks for it.
    Load(Place, LocationId),
    /// The tag of an enum, as its integer type. Reads nothing else of the enum.
    Tag(Place, LocationId),
    AddressOf(Place),
    /// A pointer moved on by a `u64` count of elements.
    Offset(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// The operands have one type, except that a shift takes any integer on the right.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Wraps a `Negate`, `Add`, `Subtract`, `Multiply` or shift of integers that the author
    /// wrote as an operator. The value is the same; the checker reports an overflow.
    MustNotOverflow(Box<Expr>, LocationId),
    /// Rust's `as` between scalars (from a float it saturates, and NaN gives 0), between
    /// pointers, and from a pointer to a `u64`, whose low four bits give its alignment.
    Cast(Box<Expr>),
    /// The same bits as another scalar of the same size.
    Reinterpret(Box<Expr>),
    Math(MathOp, Vec<Expr>),
    /// An array's elements, or the fields of a struct (variant 0) or of an enum's variant, in
    /// declaration order.
    Aggregate {
        variant: u32,
        parts: Vec<Expr>,
    },
    /// An array that holds one value throughout.
    Repeat(Box<Expr>),
}

/// A `u32` that is fixed for a thread. Axes are 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    ThreadIndex(u8),
    BlockSize(u8),
    BlockIndex(u8),
    GridSize(u8),
    /// Which index of the launch's run range the block serves.
    RunIndex,
    DynamicSharedBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// Wraps on integers, and flips the sign of a float.
    Negate,
    /// Logical on `bool`, bitwise on integers.
    Not,
}

/// Integers wrap, and shifts take their count modulo the width. An integer division has been
/// checked for zero and for `MIN / -1`. Floats are IEEE, without contraction; their `Remainder`
/// is `fmod`. The bitwise operators and the comparisons also take `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Each means what Rust's method of that name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathOp {
    // Of a `u32` or a `u64`. The counts are `u32`.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// The high half of the product of two `u64`.
    MultiplyHigh,
    // Of floats, exact.
    Abs,
    Copysign,
    Min,
    Max,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Sqrt,
    MulAdd,
    // Of floats, from the platform's library.
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Powf,
    Cbrt,
    Hypot,
}
