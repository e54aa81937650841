//! The operations that a device supplies, each described by one row of a table.
//!
//! Analyses ask the table and match on no operation. So a new one needs its row here, its
//! declaration in core's `intrinsics.rs`, its meaning (in `evaluate.rs` or the checker), and its
//! spelling in each dialect.

/// The type of an operand or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Of size zero.
    Unit,
    /// `bool`.
    Bool,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// `u32` or `u64`, the same throughout the operation.
    Word,
    /// `f32` or `f64`, the same throughout the operation.
    Float,
    /// Any pointer.
    Pointer,
    /// What the first operand points to: a scalar of 32 or 64 bits.
    Target,
}

/// A pure function of scalars.
#[derive(Clone, Copy, Debug)]
pub struct MathInfo {
    /// Rust's method of this name gives the meaning.
    pub name: &'static str,
    /// The operands' types.
    pub operands: &'static [Operand],
    /// The result's type.
    pub result: Operand,
    /// The function for `double` in C's `<math.h>`, if there is one.
    pub c_name: Option<&'static str>,
    /// Whether every platform gives the same bits. If not, only `fast_math` kernels use it.
    pub is_exact: bool,
}

macro_rules! math {
    (@c) => { None };
    (@c $c:literal) => { Some($c) };
    (@exact exact) => { true };
    (@exact approximate) => { false };
    ($($variant:ident = $accuracy:ident $name:ident($($operand:ident),+) -> $result:ident $(, C $c:literal)?;)*) => {
        /// A pure function of scalars. [`MathOp::info`] describes each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum MathOp {
            $(#[doc = concat!("`", stringify!($name), "`")] $variant,)*
        }

        impl MathOp {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its row of the table.
            #[inline]
            pub const fn info(self) -> MathInfo {
                match self {
                    $(Self::$variant => MathInfo {
                        name: stringify!($name),
                        operands: &[$(Operand::$operand),+],
                        result: Operand::$result,
                        c_name: math!(@c $($c)?),
                        is_exact: math!(@exact $accuracy),
                    },)*
                }
            }
        }
    };
}

math! {
    CountOnes = exact count_ones(Word) -> U32;
    LeadingZeros = exact leading_zeros(Word) -> U32;
    TrailingZeros = exact trailing_zeros(Word) -> U32;
    ReverseBits = exact reverse_bits(Word) -> Word;
    // The high half of the product, for which Rust has no method.
    MultiplyHigh = exact multiply_high(U64, U64) -> U64;

    Abs = exact abs(Float) -> Float, C "fabs";
    Copysign = exact copysign(Float, Float) -> Float, C "copysign";
    Min = exact min(Float, Float) -> Float, C "fmin";
    Max = exact max(Float, Float) -> Float, C "fmax";
    Floor = exact floor(Float) -> Float, C "floor";
    Ceil = exact ceil(Float) -> Float, C "ceil";
    Trunc = exact trunc(Float) -> Float, C "trunc";
    Round = exact round(Float) -> Float, C "round";
    RoundTiesEven = exact round_ties_even(Float) -> Float, C "rint";
    Sqrt = exact sqrt(Float) -> Float, C "sqrt";
    MulAdd = exact mul_add(Float, Float, Float) -> Float, C "fma";

    Sin = approximate sin(Float) -> Float, C "sin";
    Cos = approximate cos(Float) -> Float, C "cos";
    Tan = approximate tan(Float) -> Float, C "tan";
    Asin = approximate asin(Float) -> Float, C "asin";
    Acos = approximate acos(Float) -> Float, C "acos";
    Atan = approximate atan(Float) -> Float, C "atan";
    Atan2 = approximate atan2(Float, Float) -> Float, C "atan2";
    Sinh = approximate sinh(Float) -> Float, C "sinh";
    Cosh = approximate cosh(Float) -> Float, C "cosh";
    Tanh = approximate tanh(Float) -> Float, C "tanh";
    Asinh = approximate asinh(Float) -> Float, C "asinh";
    Acosh = approximate acosh(Float) -> Float, C "acosh";
    Atanh = approximate atanh(Float) -> Float, C "atanh";
    Exp = approximate exp(Float) -> Float, C "exp";
    Exp2 = approximate exp2(Float) -> Float, C "exp2";
    ExpM1 = approximate exp_m1(Float) -> Float, C "expm1";
    Ln = approximate ln(Float) -> Float, C "log";
    Ln1p = approximate ln_1p(Float) -> Float, C "log1p";
    Log2 = approximate log2(Float) -> Float, C "log2";
    Log10 = approximate log10(Float) -> Float, C "log10";
    Powf = approximate powf(Float, Float) -> Float, C "pow";
    Cbrt = approximate cbrt(Float) -> Float, C "cbrt";
    Hypot = approximate hypot(Float, Float) -> Float, C "hypot";
}

/// An effect that involves other threads. [`SyncOp::info`] describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncOp {
    /// `__syncthreads`.
    Barrier,
    /// A barrier that counts the threads whose operand is true.
    BarrierCount,
    /// `__syncwarp`. If lanes are missing after a fault, the others exit.
    WarpBarrier,
    /// The first operand's value in the lane that the second names. A lane that does not exist
    /// gives an unspecified value.
    Shuffle,
    /// A bit for each lane whose operand is true.
    Ballot,
    /// Atomic among all threads of the launch, in shared or global memory. Gives the old value,
    /// except for `Store`.
    Atomic(AtomicOp, MemoryOrdering),
    /// One iteration of a spin wait: lets other threads run, and then acts as `ExitIfFaulted`.
    Pause,
    /// Ends the thread if the launch has faulted.
    ExitIfFaulted,
    /// A side effect without meaning, which keeps a compiler from assuming that a loop ends.
    KeepLoop,
    /// A hint that some thread will soon read what the pointer addresses. It is no access.
    Prefetch,
}

/// The threads that must all reach an operation. A block's last warp may be short.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Thread,
    Warp,
    Block,
}

/// What analyses need to know of a [`SyncOp`].
#[derive(Clone, Copy, Debug)]
pub struct SyncInfo {
    /// Its name in printed IR.
    pub name: &'static str,
    /// The operands' types.
    pub operands: &'static [Operand],
    /// The result's type.
    pub result: Operand,
    /// The threads that execute it together.
    pub scope: Scope,
    /// It orders the memory accesses of those threads.
    pub is_barrier: bool,
    /// It reads or writes what its first operand points to.
    pub accesses_memory: bool,
    /// A loop can use it to spin on another thread, and would not notice if that one had faulted.
    pub can_spin: bool,
    /// It may end the thread, once the launch has faulted.
    pub may_exit: bool,
}

impl SyncOp {
    /// Its row of the table.
    #[rustfmt::skip]
    pub const fn info(self) -> SyncInfo {
        use {AtomicOp::*, Operand::*, Scope::*};
        macro_rules! row {
            ($name:literal ($($operand:ident),*) -> $result:ident in $scope:ident $(, $flag:ident)*) => {
                SyncInfo {
                    $($flag: true,)*
                    ..SyncInfo {
                        name: $name, operands: &[$($operand),*], result: $result, scope: $scope,
                        is_barrier: false, accesses_memory: false, can_spin: false, may_exit: false,
                    }
                }
            };
        }
        match self {
            Self::Barrier => row!("barrier" () -> Unit in Block, is_barrier),
            Self::BarrierCount => row!("barrier_count" (Bool) -> U32 in Block, is_barrier),
            Self::WarpBarrier => row!("warp_barrier" () -> Unit in Warp, is_barrier, may_exit),
            Self::Shuffle => row!("shuffle" (U32, U32) -> U32 in Warp, can_spin),
            Self::Ballot => row!("ballot" (Bool) -> U32 in Warp, can_spin),
            Self::Pause => row!("pause" () -> Unit in Thread, may_exit),
            Self::ExitIfFaulted => row!("exit_if_faulted" () -> Unit in Thread, may_exit),
            Self::KeepLoop => row!("keep_loop" () -> Unit in Thread),
            Self::Prefetch => row!("prefetch" (Pointer) -> Unit in Thread),
            Self::Atomic(Load, _) => row!("atomic_load" (Pointer) -> Target in Thread, accesses_memory, can_spin),
            Self::Atomic(Store, _) => row!("atomic_store" (Pointer, Target) -> Unit in Thread, accesses_memory),
            Self::Atomic(Swap, _) => row!("atomic_swap" (Pointer, Target) -> Target in Thread, accesses_memory, can_spin),
            Self::Atomic(CompareExchange, _) => row!("atomic_compare_exchange" (Pointer, Target, Target) -> Target in Thread, accesses_memory, can_spin),
            Self::Atomic(Add, _) => row!("atomic_add" (Pointer, Target) -> Target in Thread, accesses_memory),
            Self::Atomic(Min, _) => row!("atomic_min" (Pointer, Target) -> Target in Thread, accesses_memory),
            Self::Atomic(Max, _) => row!("atomic_max" (Pointer, Target) -> Target in Thread, accesses_memory),
            Self::Atomic(And, _) => row!("atomic_and" (Pointer, Target) -> Target in Thread, accesses_memory),
            Self::Atomic(Or, _) => row!("atomic_or" (Pointer, Target) -> Target in Thread, accesses_memory),
            Self::Atomic(Xor, _) => row!("atomic_xor" (Pointer, Target) -> Target in Thread, accesses_memory),
        }
    }
}

/// `CompareExchange` takes the expected value and then the new one. Floats take all but the bitwise
/// operations: they are compared by their bits in `CompareExchange`, and as by `total_cmp` in `Min`
/// and `Max`, but there a NaN never replaces anything, and any number replaces a NaN. Integers
/// wrap.
#[allow(missing_docs)]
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

/// As in C++ and Rust, with the whole device as the scope.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOrdering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

impl MemoryOrdering {
    /// Whether it is `Acquire` or `AcquireRelease`.
    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease)
    }

    /// Whether it is `Release` or `AcquireRelease`.
    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease)
    }
}
