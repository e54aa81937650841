//! What the IR's scalar operations compute. Constant folding and the checker both ask here.
//!
//! A value is its bits, zero-extended to a `u64` as in `ExprKind::Constant`, so a `Reinterpret`
//! computes nothing. Every function is inlined: called with a constant operator and type, as the
//! checker's handlers do, it compiles to the one instruction.
//!
//! An operation on a type that the IR does not allow for it is a panic.

use crate::{AtomicOp, BinaryOp, MathOp, Scalar, UnaryOp};
use std::cmp::Ordering;

/// A Rust type that stands for a [`Scalar`].
trait Number: Copy {
    const SCALAR: Scalar;
    fn decode(bits: u64) -> Self;
    fn encode(self) -> u64;
}

macro_rules! numbers {
    ($($scalar:ident $ty:ty: |$bits:ident| $decode:expr, |$value:ident| $encode:expr;)*) => {$(
        impl Number for $ty {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline(always)]
            fn decode($bits: u64) -> Self {
                $decode
            }

            #[inline(always)]
            fn encode(self) -> u64 {
                let $value = self;
                $encode as u64
            }
        }
    )*};
}

numbers! {
    U8 u8: |bits| bits as u8, |value| value;
    U16 u16: |bits| bits as u16, |value| value;
    U32 u32: |bits| bits as u32, |value| value;
    U64 u64: |bits| bits, |value| value;
    I8 i8: |bits| bits as i8, |value| value as u8;
    I16 i16: |bits| bits as i16, |value| value as u16;
    I32 i32: |bits| bits as i32, |value| value as u32;
    I64 i64: |bits| bits as i64, |value| value;
    F32 f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits();
    F64 f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// Evaluates one of two expressions with `$T` as the Rust type of a scalar. A `bool` is a `u8`.
macro_rules! typed {
    ($scalar:expr, $T:ident, integer => $integer:expr, float => $float:expr $(,)?) => {
        typed!(@arms $scalar, $T;
            Bool u8 $integer, U8 u8 $integer, U16 u16 $integer, U32 u32 $integer, U64 u64 $integer,
            I8 i8 $integer, I16 i16 $integer, I32 i32 $integer, I64 i64 $integer,
            F32 f32 $float, F64 f64 $float)
    };
    ($scalar:expr, $T:ident, any => $then:expr) => {
        typed!($scalar, $T, integer => $then, float => $then)
    };
    ($scalar:expr, $T:ident, integer => $then:expr) => {
        typed!($scalar, $T, integer => $then, float => undefined_on($T::SCALAR))
    };
    ($scalar:expr, $T:ident, float => $then:expr) => {
        typed!($scalar, $T, integer => undefined_on($T::SCALAR), float => $then)
    };
    (@arms $scalar:expr, $T:ident; $($variant:ident $ty:ident $then:expr),*) => {
        match $scalar {
            $(Scalar::$variant => {
                #[allow(dead_code)]
                type $T = $ty;
                $then
            })*
        }
    };
}

#[cold]
fn undefined_on(scalar: Scalar) -> ! {
    unreachable!("the IR has no such operation on {}", scalar.name())
}

/// The value of the bits, if the type is a float.
#[inline(always)]
pub fn float(scalar: Scalar, bits: u64) -> Option<f64> {
    typed!(scalar, T, integer => None, float => Some(f64::decode(cast(scalar, Scalar::F64, bits))))
}

/// The result has the operand's type.
#[inline(always)]
pub fn unary(operator: UnaryOp, scalar: Scalar, operand: u64) -> u64 {
    match operator {
        UnaryOp::Negate => typed!(scalar, T,
            integer => T::decode(operand).wrapping_neg().encode(),
            float => (-T::decode(operand)).encode(),
        ),
        UnaryOp::Not if matches!(scalar, Scalar::Bool) => operand ^ 1,
        UnaryOp::Not => typed!(scalar, T, integer => (!T::decode(operand)).encode()),
    }
}

/// The type of the result, given that of the left operand.
#[inline(always)]
pub const fn binary_result(operator: BinaryOp, scalar: Scalar) -> Scalar {
    match is_comparison(operator) {
        true => Scalar::Bool,
        false => scalar,
    }
}

/// Whether the operator gives a `bool` for operands of any type.
#[inline(always)]
pub const fn is_comparison(operator: BinaryOp) -> bool {
    use BinaryOp::*;
    match operator {
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => true,
        Add | Subtract | Multiply | Divide | Remainder | And | Or | Xor | ShiftLeft
        | ShiftRight => false,
    }
}

/// `scalar` is the type of `left`. An integer division that its check would stop gives 0, since
/// constants are also folded behind a check that is sure to fail.
#[inline(always)]
pub fn binary(operator: BinaryOp, scalar: Scalar, left: u64, right: u64) -> u64 {
    macro_rules! arithmetic {
        ($method:ident $(.$otherwise:ident())?, $operator:tt) => {
            typed!(scalar, T,
                integer => T::decode(left).$method(T::decode(right))$(.$otherwise())?.encode(),
                float => (T::decode(left) $operator T::decode(right)).encode(),
            )
        };
    }
    macro_rules! shift {
        ($method:ident) => {
            typed!(scalar, T, integer => T::decode(left).$method(right as u32).encode())
        };
    }
    macro_rules! compare {
        ($operator:tt) => {
            typed!(scalar, T, any => (T::decode(left) $operator T::decode(right)) as u64)
        };
    }
    match operator {
        BinaryOp::Add => arithmetic!(wrapping_add, +),
        BinaryOp::Subtract => arithmetic!(wrapping_sub, -),
        BinaryOp::Multiply => arithmetic!(wrapping_mul, *),
        BinaryOp::Divide => arithmetic!(checked_div.unwrap_or_default(), /),
        BinaryOp::Remainder => arithmetic!(checked_rem.unwrap_or_default(), %),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::ShiftLeft => shift!(wrapping_shl),
        BinaryOp::ShiftRight => shift!(wrapping_shr),
        BinaryOp::Equal => compare!(==),
        BinaryOp::NotEqual => compare!(!=),
        BinaryOp::Less => compare!(<),
        BinaryOp::LessEqual => compare!(<=),
        BinaryOp::Greater => compare!(>),
        BinaryOp::GreaterEqual => compare!(>=),
    }
}

/// Whether an operation on integers has no exact result in its type, or a shift's count is negative
/// or not below the width. A negation overflows where `0 - operand` does.
#[inline(always)]
pub fn overflows(operator: BinaryOp, scalar: Scalar, left: u64, right: u64) -> bool {
    macro_rules! fails {
        ($method:ident) => {
            typed!(scalar, T,
                integer => T::decode(left).$method(T::decode(right)).is_none(),
                float => false,
            )
        };
    }
    use BinaryOp::*;
    match operator {
        Add => fails!(checked_add),
        Subtract => fails!(checked_sub),
        Multiply => fails!(checked_mul),
        Divide => fails!(checked_div),
        Remainder => typed!(scalar, T, integer => right == 0, float => false),
        // The bits of a negative count are 128 or more.
        ShiftLeft | ShiftRight => typed!(scalar, T, integer => right >= T::BITS as u64),
        And | Or | Xor | Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => false,
    }
}

/// Rust's `as`.
#[inline(always)]
pub fn cast(from: Scalar, to: Scalar, operand: u64) -> u64 {
    typed!(from, F, any => typed!(to, T, any => (F::decode(operand) as T).encode()))
}

/// What a [`MathOp`] gives. Only `bits` depends on the operands' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathResult {
    /// The value.
    pub bits: u64,
    /// Its type.
    pub scalar: Scalar,
    /// If not, it comes from the platform's library, and its last bits may differ on a GPU.
    pub is_exact: bool,
}

/// `scalar` is the type of the operands. Those that the function does not take are ignored.
#[inline(always)]
pub fn math(function: MathOp, scalar: Scalar, [a, b, c]: [u64; 3]) -> MathResult {
    #[inline(always)]
    fn result<T: Number>(value: T, is_exact: bool) -> MathResult {
        MathResult {
            bits: value.encode(),
            scalar: T::SCALAR,
            is_exact,
        }
    }
    macro_rules! exact {
        ($types:ident $method:ident($($operand:ident),*)) => {
            typed!(scalar, T, $types => result(T::$method($(T::decode($operand)),*), true))
        };
    }
    macro_rules! library {
        ($method:ident($($operand:ident),*)) => {
            typed!(scalar, T, float => result(T::$method($(T::decode($operand)),*), false))
        };
    }
    match function {
        MathOp::CountOnes => exact!(integer count_ones(a)),
        MathOp::LeadingZeros => exact!(integer leading_zeros(a)),
        MathOp::TrailingZeros => exact!(integer trailing_zeros(a)),
        MathOp::ReverseBits => exact!(integer reverse_bits(a)),
        MathOp::MultiplyHigh => result(((a as u128).wrapping_mul(b as u128) >> 64) as u64, true),
        MathOp::Abs => exact!(float abs(a)),
        MathOp::Copysign => exact!(float copysign(a, b)),
        MathOp::Min => exact!(float min(a, b)),
        MathOp::Max => exact!(float max(a, b)),
        MathOp::Floor => exact!(float floor(a)),
        MathOp::Ceil => exact!(float ceil(a)),
        MathOp::Trunc => exact!(float trunc(a)),
        MathOp::Round => exact!(float round(a)),
        MathOp::RoundTiesEven => exact!(float round_ties_even(a)),
        MathOp::Sqrt => exact!(float sqrt(a)),
        MathOp::MulAdd => exact!(float mul_add(a, b, c)),
        MathOp::Sin => library!(sin(a)),
        MathOp::Cos => library!(cos(a)),
        MathOp::Tan => library!(tan(a)),
        MathOp::Asin => library!(asin(a)),
        MathOp::Acos => library!(acos(a)),
        MathOp::Atan => library!(atan(a)),
        MathOp::Atan2 => library!(atan2(a, b)),
        MathOp::Sinh => library!(sinh(a)),
        MathOp::Cosh => library!(cosh(a)),
        MathOp::Tanh => library!(tanh(a)),
        MathOp::Asinh => library!(asinh(a)),
        MathOp::Acosh => library!(acosh(a)),
        MathOp::Atanh => library!(atanh(a)),
        MathOp::Exp => library!(exp(a)),
        MathOp::Exp2 => library!(exp2(a)),
        MathOp::ExpM1 => library!(exp_m1(a)),
        MathOp::Ln => library!(ln(a)),
        MathOp::Ln1p => library!(ln_1p(a)),
        MathOp::Log2 => library!(log2(a)),
        MathOp::Log10 => library!(log10(a)),
        MathOp::Powf => library!(powf(a, b)),
        MathOp::Cbrt => library!(cbrt(a)),
        MathOp::Hypot => library!(hypot(a, b)),
    }
}

/// What an atomic operation leaves in memory that held `old`.
#[inline]
pub fn atomic(operator: AtomicOp, scalar: Scalar, old: u64, [operand, second]: [u64; 2]) -> u64 {
    let is_nan = |bits| float(scalar, bits).is_some_and(f64::is_nan);
    let extremum = |wanted: Ordering| {
        let order = typed!(scalar, T,
            integer => T::decode(operand).cmp(&T::decode(old)),
            float => T::decode(operand).total_cmp(&T::decode(old)),
        );
        match !is_nan(operand) && (is_nan(old) || order == wanted) {
            true => operand,
            false => old,
        }
    };
    match operator {
        AtomicOp::Store | AtomicOp::Swap => operand,
        AtomicOp::CompareExchange if old == operand => second,
        AtomicOp::Load | AtomicOp::CompareExchange => old,
        AtomicOp::Add => binary(BinaryOp::Add, scalar, old, operand),
        AtomicOp::Min => extremum(Ordering::Less),
        AtomicOp::Max => extremum(Ordering::Greater),
        AtomicOp::And => old & operand,
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
    }
}
