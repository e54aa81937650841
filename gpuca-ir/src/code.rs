//! Functions, statements and expressions.

// A variant's comment covers its fields.
#![allow(missing_docs)]

use super::{FunctionId, GlobalId, LocationId, MathOp, MessageId, Origin, Role, SyncOp, TypeId};

/// An index into [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

/// Names a loop or a block. Unique within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The Rust name, such as `Row::min`. Not unique, and only for people to read.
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
    pub origin: Origin,
    pub role: Option<Role>,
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
        operands: Vec<Expr>,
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

/// A message and its arguments as *words*: `u64` expressions that need evaluating only if it is
/// shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub message: MessageId,
    pub words: Vec<Expr>,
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
    /// A read, with its source line.
    Load(Place, LocationId),
    /// The tag of an enum, as its integer type. Reads nothing else of the enum.
    Tag(Place, LocationId),
    AddressOf(Place),
    /// A pointer plus a `u64` count of elements.
    Offset(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// The operands have one type, except that a shift takes any integer on the right.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Wraps a `Negate`, `Add`, `Subtract`, `Multiply` or shift of integers that the author
    /// wrote as an operator. The value is the same; the checker reports an overflow. In optimised IR
    /// it wraps only what is proved not to overflow, and a back end may rely on that.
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
    /// The index in the launch's run range that the block belongs to.
    RunIndex,
    DynamicSharedBytes,
}

impl Builtin {
    /// The axis that it is for, if it has one.
    pub const fn axis(self) -> Option<u8> {
        match self {
            Self::ThreadIndex(axis)
            | Self::BlockSize(axis)
            | Self::BlockIndex(axis)
            | Self::GridSize(axis) => Some(axis),
            Self::RunIndex | Self::DynamicSharedBytes => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl BinaryOp {
    /// As Rust and C spell it.
    pub const fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
        }
    }
}
