//! The inner loop, and the meaning of each operation that touches only the thread's own frame.

use super::{
    frame::{FUEL, Slot, Stored, to_bits},
    pointer::Pointer,
    program::{Op, OpKind},
};
use gpuca_ir::{BinaryOp, MathOp, Scalar, UnaryOp};

/// Gives the position of the next step, or its own with [`INTERRUPT`].
type Handler = fn(&mut [u8], &Step, usize) -> usize;

/// Marks a position whose operation needs more than the frame.
const INTERRUPT: usize = 1 << 31;

/// An operation with its types resolved to the code that does it.
#[derive(Clone, Copy)]
pub struct Step {
    handler: Handler,
    output: Slot,
    inputs: [Slot; 3],
    /// Sizes or jump targets.
    extra: [u32; 2],
}

/// Runs up to the next operation that needs more than the frame, and gives its position.
#[inline]
pub fn run(steps: &[Step], frame: &mut [u8], mut position: usize) -> usize {
    while let Some(step) = steps.get(position) {
        position = (step.handler)(frame, step, position);
    }
    position - INTERRUPT
}

/// Runs one step and gives the next position, unless the step needs more than the frame.
pub fn run_one(step: &Step, frame: &mut [u8], position: usize) -> Option<usize> {
    Some((step.handler)(frame, step, position)).filter(|&next| next < INTERRUPT)
}

/// The bits that an operation on scalars gives, unless it needs more than its operands.
pub fn evaluate(kind: OpKind, operands: &[u64]) -> Option<u64> {
    let mut frame = [0; 32];
    let inputs = [8, 16, 24];
    for (operand, slot) in operands.iter().zip(inputs) {
        operand.write(&mut frame, slot);
    }
    let op = Op {
        kind,
        output: 0,
        inputs,
    };
    run_one(&Step::new(&op), &mut frame, 0)?;
    Some(to_bits(&frame[..8]))
}

/// Binds a step's inputs to names.
macro_rules! read_inputs {
    ($frame:ident, $step:ident, $($name:ident: $ty:ty),*) => {
        let [$($name),*, ..] = $step.inputs;
        $(let $name = <$ty>::read($frame, $name);)*
    };
}

/// The handler that writes a function of its inputs to its output.
macro_rules! compute {
    (|$($name:ident: $ty:ty),*| $value:expr) => {
        (|frame, step, position| {
            read_inputs!(frame, step, $($name: $ty),*);
            Stored::write($value, frame, step.output);
            position + 1
        }) as Handler
    };
}

/// Evaluates `$then` with `$T` as the Rust type of a scalar.
macro_rules! with_type {
    (integer $scalar:expr, $T:ident => $then:expr) => {
        with_type!($scalar, $T => $then; Bool u8, U8 u8, U16 u16, U32 u32, U64 u64,
            I8 i8, I16 i16, I32 i32, I64 i64)
    };
    (float $scalar:expr, $T:ident => $then:expr) => {
        with_type!($scalar, $T => $then; F32 f32, F64 f64)
    };
    (any $scalar:expr, $T:ident => $then:expr) => {
        if $scalar.is_float() {
            with_type!(float $scalar, $T => $then)
        } else {
            with_type!(integer $scalar, $T => $then)
        }
    };
    ($scalar:expr, $T:ident => $then:expr; $($variant:ident $ty:ty),*) => {
        match $scalar {
            $(Scalar::$variant => {
                type $T = $ty;
                $then
            })*
            other => unreachable!("the IR has no such operation on {}", other.name()),
        }
    };
}

/// Evaluates `$make!(operator)` for a comparison.
macro_rules! with_comparison {
    ($comparison:expr, $make:ident) => {
        match $comparison {
            BinaryOp::Equal => $make!(==),
            BinaryOp::NotEqual => $make!(!=),
            BinaryOp::Less => $make!(<),
            BinaryOp::LessEqual => $make!(<=),
            BinaryOp::Greater => $make!(>),
            BinaryOp::GreaterEqual => $make!(>=),
            other => unreachable!("the IR has no {other:?} of this type"),
        }
    };
}

impl Step {
    pub fn new(op: &Op) -> Self {
        let (handler, extra): (Handler, _) = match op.kind {
            OpKind::Copy { size } => (copy(size), [size, 0]),
            OpKind::Repeat { size, count } => (repeat, [size, count]),
            OpKind::Unary(operator, scalar) => (unary(operator, scalar), [0; 2]),
            OpKind::Binary(operator, scalar) => (binary(operator, scalar), [0; 2]),
            OpKind::Checked(operator, scalar, _) => (checked(operator, scalar), [0; 2]),
            OpKind::Cast { from, to } => (cast(from, to), [0; 2]),
            OpKind::Math(function, scalar) => (math(function, scalar), [0; 2]),
            OpKind::Offset { stride } => (offset, [stride, 0]),
            OpKind::Jump(target) => (|_, step, _| step.extra[0] as usize, [target, 0]),
            OpKind::Turn(target, _) => (turn, [target, 0]),
            OpKind::Branch {
                comparison,
                scalar,
                then,
                otherwise,
            } => (branch(comparison, scalar), [otherwise, then]),
            _ => (|_, _, position| position + INTERRUPT, [0; 2]),
        };
        Self {
            handler,
            output: op.output,
            inputs: op.inputs,
            extra,
        }
    }
}

fn copy(size: u32) -> Handler {
    macro_rules! fixed_sizes {
        ($($size:literal)*) => {
            match size {
                $($size => compute!(|bytes: [u8; $size]| bytes),)*
                _ => |frame, step, position| {
                    let from = step.inputs[0] as usize;
                    frame.copy_within(from..from + step.extra[0] as usize, step.output as usize);
                    position + 1
                },
            }
        };
    }
    fixed_sizes!(1 2 4 8 12 16 24 32)
}

fn repeat(frame: &mut [u8], step: &Step, position: usize) -> usize {
    let [size, count] = step.extra.map(|number| number as usize);
    let array = &mut frame[step.output as usize..][..size * count];
    let mut filled = size;
    while filled < array.len() {
        array.copy_within(..filled.min(array.len() - filled), filled);
        filled *= 2;
    }
    position + 1
}

fn offset(frame: &mut [u8], step: &Step, position: usize) -> usize {
    read_inputs!(frame, step, pointer: u64, index: u64);
    let moved = Pointer(pointer).moved(index.wrapping_mul(step.extra[0].into()));
    moved.0.write(frame, step.output);
    position + 1
}

fn turn(frame: &mut [u8], step: &Step, position: usize) -> usize {
    match u32::read(frame, FUEL).checked_sub(1) {
        Some(fuel) => {
            fuel.write(frame, FUEL);
            step.extra[0] as usize
        }
        None => position + INTERRUPT,
    }
}

fn branch(comparison: BinaryOp, scalar: Scalar) -> Handler {
    macro_rules! branch {
        ($operator:tt) => {
            with_type!(any scalar, T => (|frame, step, _| {
                read_inputs!(frame, step, a: T, b: T);
                step.extra[usize::from(a $operator b)] as usize
            }) as Handler)
        };
    }
    with_comparison!(comparison, branch)
}

fn unary(operator: UnaryOp, scalar: Scalar) -> Handler {
    match operator {
        UnaryOp::Negate if scalar.is_float() => with_type!(float scalar, T => compute!(|a: T| -a)),
        UnaryOp::Negate => with_type!(integer scalar, T => compute!(|a: T| a.wrapping_neg())),
        UnaryOp::Not if scalar == Scalar::Bool => compute!(|a: u8| a ^ 1),
        UnaryOp::Not => with_type!(integer scalar, T => compute!(|a: T| !a)),
    }
}

fn binary(operator: BinaryOp, scalar: Scalar) -> Handler {
    macro_rules! on {
        ($types:ident |$a:ident, $b:ident| $value:expr) => {
            with_type!($types scalar, T => compute!(|$a: T, $b: T| $value))
        };
    }
    macro_rules! shift {
        ($method:ident) => {
            with_type!(integer scalar, T => compute!(|a: T, count: u8| a.$method(count.into())))
        };
    }
    macro_rules! compare {
        ($operator:tt) => {
            on!(any |a, b| u8::from(a $operator b))
        };
    }
    match (operator, scalar.is_float()) {
        (BinaryOp::Add, true) => on!(float | a, b | a + b),
        (BinaryOp::Subtract, true) => on!(float | a, b | a - b),
        (BinaryOp::Multiply, true) => on!(float | a, b | a * b),
        (BinaryOp::Divide, true) => on!(float | a, b | a / b),
        (BinaryOp::Remainder, true) => on!(float | a, b | a % b),
        (BinaryOp::Add, _) => on!(integer | a, b | a.wrapping_add(b)),
        (BinaryOp::Subtract, _) => on!(integer | a, b | a.wrapping_sub(b)),
        (BinaryOp::Multiply, _) => on!(integer | a, b | a.wrapping_mul(b)),
        // Constants are also folded behind a check that is sure to fail.
        (BinaryOp::Divide, _) => on!(integer | a, b | a.checked_div(b).unwrap_or(0)),
        (BinaryOp::Remainder, _) => on!(integer | a, b | a.checked_rem(b).unwrap_or(0)),
        (BinaryOp::And, _) => on!(integer | a, b | a & b),
        (BinaryOp::Or, _) => on!(integer | a, b | a | b),
        (BinaryOp::Xor, _) => on!(integer | a, b | a ^ b),
        (BinaryOp::ShiftLeft, _) => shift!(wrapping_shl),
        (BinaryOp::ShiftRight, _) => shift!(wrapping_shr),
        (comparison, _) => with_comparison!(comparison, compare),
    }
}

fn checked(operator: BinaryOp, scalar: Scalar) -> Handler {
    macro_rules! checked {
        (|$a:ident, $b:ident: $right:ty| $value:expr) => {
            with_type!(integer scalar, T => (|frame, step, position| {
                read_inputs!(frame, step, $a: T, $b: $right);
                let Some(value) = $value else {
                    return position + INTERRUPT;
                };
                value.write(frame, step.output);
                position + 1
            }) as Handler)
        };
    }
    fn narrow(count: u64) -> u32 {
        count.try_into().unwrap_or(u32::MAX)
    }
    match operator {
        BinaryOp::Add => checked!(|a, b: T| a.checked_add(b)),
        BinaryOp::Subtract => checked!(|a, b: T| a.checked_sub(b)),
        BinaryOp::Multiply => checked!(|a, b: T| a.checked_mul(b)),
        BinaryOp::ShiftLeft => checked!(|a, count: u64| a.checked_shl(narrow(count))),
        BinaryOp::ShiftRight => checked!(|a, count: u64| a.checked_shr(narrow(count))),
        other => unreachable!("{other:?} cannot overflow"),
    }
}

fn cast(from: Scalar, to: Scalar) -> Handler {
    with_type!(any from, From => with_type!(any to, To => compute!(|a: From| a as To)))
}

fn math(function: MathOp, scalar: Scalar) -> Handler {
    macro_rules! methods {
        ($($types:ident $operands:tt: $($variant:ident $method:ident),*;)*) => {
            match function {
                $($(MathOp::$variant => methods!($types $method $operands),)*)*
                MathOp::MultiplyHigh => {
                    compute!(|a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64)
                }
            }
        };
        ($types:ident $method:ident ($($operand:ident),*)) => {
            with_type!($types scalar, T => compute!(|$($operand: T),*| T::$method($($operand),*)))
        };
    }
    methods! {
        integer (a): CountOnes count_ones, LeadingZeros leading_zeros,
            TrailingZeros trailing_zeros, ReverseBits reverse_bits;
        float (a): Abs abs, Floor floor, Ceil ceil, Trunc trunc, Round round,
            RoundTiesEven round_ties_even, Sqrt sqrt, Sin sin, Cos cos, Tan tan, Asin asin,
            Acos acos, Atan atan, Sinh sinh, Cosh cosh, Tanh tanh, Asinh asinh, Acosh acosh,
            Atanh atanh, Exp exp, Exp2 exp2, ExpM1 exp_m1, Ln ln, Ln1p ln_1p, Log2 log2,
            Log10 log10, Cbrt cbrt;
        float (a, b): Copysign copysign, Min min, Max max, Atan2 atan2, Powf powf, Hypot hypot;
        float (a, b, c): MulAdd mul_add;
    }
}
