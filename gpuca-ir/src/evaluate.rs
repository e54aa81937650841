//! What the IR's scalar operations compute. Constant folding and the checker both ask here.
//!
//! A value is its bits, zero-extended to a `u64` as in `ExprKind::Constant`, so a `Reinterpret`
//! computes nothing. Every function is inlined: called with a constant operator and type, as the
//! checker's handlers do, it compiles to the one instruction.
//!
//! An operation on a type that the IR does not allow for it is a panic.

use crate::{AtomicOp, BinaryOp, MathOp, Operand, Scalar, UnaryOp};
use std::cmp::Ordering;

/// A Rust type that stands for a [`Scalar`].
trait Number: Copy {
    fn decode(bits: u64) -> Self;
    fn encode(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: |$bits:ident| $decode:expr, |$value:ident| $encode:expr;)*) => {$(
        impl Number for $ty {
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
    u8: |bits| bits as u8, |value| value;
    u16: |bits| bits as u16, |value| value;
    u32: |bits| bits as u32, |value| value;
    u64: |bits| bits, |value| value;
    i8: |bits| bits as i8, |value| value as u8;
    i16: |bits| bits as i16, |value| value as u16;
    i32: |bits| bits as i32, |value| value as u32;
    i64: |bits| bits as i64, |value| value;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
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
        typed!($scalar, $T, integer => $then, float => undefined_on($scalar))
    };
    ($scalar:expr, $T:ident, float => $then:expr) => {
        typed!($scalar, $T, integer => undefined_on($scalar), float => $then)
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

/// The type of the result, given that of the operands.
#[inline(always)]
pub const fn math_result(function: MathOp, scalar: Scalar) -> Scalar {
    match function.info().result {
        Operand::Word | Operand::Float => scalar,
        Operand::Bool => Scalar::Bool,
        Operand::U32 => Scalar::U32,
        Operand::U64 => Scalar::U64,
        Operand::Unit | Operand::Pointer | Operand::Target => panic!("math gives a scalar"),
    }
}

/// `scalar` is the type of the operands. Those that the function does not take are ignored.
#[inline(always)]
pub fn math(function: MathOp, scalar: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    macro_rules! call {
        ($types:ident $method:ident($($operand:ident),*)) => {
            typed!(scalar, T, $types => T::$method($(T::decode($operand)),*).encode())
        };
    }
    match function {
        MathOp::CountOnes => call!(integer count_ones(a)),
        MathOp::LeadingZeros => call!(integer leading_zeros(a)),
        MathOp::TrailingZeros => call!(integer trailing_zeros(a)),
        MathOp::ReverseBits => call!(integer reverse_bits(a)),
        MathOp::MultiplyHigh => ((a as u128).wrapping_mul(b as u128) >> 64) as u64,
        MathOp::Abs => call!(float abs(a)),
        MathOp::Copysign => call!(float copysign(a, b)),
        MathOp::Min => call!(float min(a, b)),
        MathOp::Max => call!(float max(a, b)),
        MathOp::Floor => call!(float floor(a)),
        MathOp::Ceil => call!(float ceil(a)),
        MathOp::Trunc => call!(float trunc(a)),
        MathOp::Round => call!(float round(a)),
        MathOp::RoundTiesEven => call!(float round_ties_even(a)),
        MathOp::Sqrt => call!(float sqrt(a)),
        MathOp::MulAdd => call!(float mul_add(a, b, c)),
        MathOp::Sin => call!(float sin(a)),
        MathOp::Cos => call!(float cos(a)),
        MathOp::Tan => call!(float tan(a)),
        MathOp::Asin => call!(float asin(a)),
        MathOp::Acos => call!(float acos(a)),
        MathOp::Atan => call!(float atan(a)),
        MathOp::Atan2 => call!(float atan2(a, b)),
        MathOp::Sinh => call!(float sinh(a)),
        MathOp::Cosh => call!(float cosh(a)),
        MathOp::Tanh => call!(float tanh(a)),
        MathOp::Asinh => call!(float asinh(a)),
        MathOp::Acosh => call!(float acosh(a)),
        MathOp::Atanh => call!(float atanh(a)),
        MathOp::Exp => call!(float exp(a)),
        MathOp::Exp2 => call!(float exp2(a)),
        MathOp::ExpM1 => call!(float exp_m1(a)),
        MathOp::Ln => call!(float ln(a)),
        MathOp::Ln1p => call!(float ln_1p(a)),
        MathOp::Log2 => call!(float log2(a)),
        MathOp::Log10 => call!(float log10(a)),
        MathOp::Powf => call!(float powf(a, b)),
        MathOp::Cbrt => call!(float cbrt(a)),
        MathOp::Hypot => call!(float hypot(a, b)),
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
