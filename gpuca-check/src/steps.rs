//! The interpreter's inner loop, for the operations that touch only the thread's own frame.
//!
//! Each operator and type gets a handler of its own, into which [`evaluate`] is inlined.

use crate::{
    frame::{FUEL, Slot, Stored, to_bits},
    op::{Op, OpKind},
    pointer::Pointer,
};
use gpuca_ir::{BinaryOp, MathOp, Scalar, UnaryOp, evaluate};

/// Gives the position of the next step, or its own with [`INTERRUPT`].
type Handler = fn(&mut [u8], &Step, usize) -> usize;

/// Marks a position whose operation needs more than the frame.
const INTERRUPT: usize = 1 << 31;

/// An operation with its types resolved to the code that does it.
#[derive(Clone, Copy)]
pub struct Step {
    handler: Handler,
    output: Slot,
    /// Those that an operation does not read may hold a second immediate.
    inputs: [Slot; 3],
    /// A size or a jump target.
    immediate: u32,
    function: Option<MathOp>,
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
pub fn fold(kind: OpKind, operands: &[u64]) -> Option<u64> {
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

/// Reads the scalar at a slot, whose size is a constant in each handler.
#[inline(always)]
fn read(frame: &[u8], slot: Slot, size: u64) -> u64 {
    match size {
        1 => u8::read(frame, slot).into(),
        2 => u16::read(frame, slot).into(),
        4 => u32::read(frame, slot).into(),
        _ => u64::read(frame, slot),
    }
}

#[inline(always)]
fn write(bits: u64, frame: &mut [u8], slot: Slot, size: u64) {
    match size {
        1 => (bits as u8).write(frame, slot),
        2 => (bits as u16).write(frame, slot),
        4 => (bits as u32).write(frame, slot),
        _ => bits.write(frame, slot),
    }
}

/// Evaluates `$then` in an arm for each listed variant, with `$NAME` as that constant.
macro_rules! specialise {
    ($value:expr, $NAME:ident: Scalar => $then:expr) => {
        specialise!($value, $NAME: Scalar[Bool U8 U16 U32 U64 I8 I16 I32 I64 F32 F64] => $then)
    };
    ($value:expr, $NAME:ident: $ty:ident[$($variant:ident)*] => $then:expr $(, else $rest:expr)?) => {
        match $value {
            $($ty::$variant => {
                const $NAME: $ty = $ty::$variant;
                $then
            })*
            $(_ => $rest,)?
        }
    };
}

impl Step {
    pub fn new(op: &Op) -> Self {
        let (mut inputs, mut function) = (op.inputs, None);
        let (handler, immediate): (Handler, _) = match op.kind {
            OpKind::Copy { size } => (copy(size), size),
            OpKind::Repeat { size, count } => {
                inputs[2] = count;
                (repeat, size)
            }
            OpKind::Unary(operator, scalar) => (unary(operator, scalar), 0),
            OpKind::Binary(operator, scalar) => (binary(operator, scalar), 0),
            OpKind::Checked(operator, scalar, _) => (checked(operator, scalar), 0),
            OpKind::Cast { from, to } => (cast(from, to), 0),
            OpKind::Math(operation, scalar) => {
                function = Some(operation);
                (math(operation, scalar), 0)
            }
            OpKind::Offset { stride } => (offset, stride),
            OpKind::Jump(target) => (|_, step, _| step.immediate as usize, target),
            OpKind::BackEdge(target, _) => (back_edge, target),
            OpKind::Branch {
                comparison,
                scalar,
                then,
                otherwise,
            } => {
                inputs[2] = otherwise;
                (branch(comparison, scalar), then)
            }
            _ => (|_, _, position| position + INTERRUPT, 0),
        };
        Self {
            handler,
            output: op.output,
            inputs,
            immediate,
            function,
        }
    }
}

fn copy(size: u32) -> Handler {
    macro_rules! fixed_sizes {
        ($($size:literal)*) => {
            match size {
                $($size => |frame, step, position| {
                    <[u8; $size]>::read(frame, step.inputs[0]).write(frame, step.output);
                    position + 1
                },)*
                _ => |frame, step, position| {
                    let from = step.inputs[0] as usize;
                    frame.copy_within(from..from + step.immediate as usize, step.output as usize);
                    position + 1
                },
            }
        };
    }
    fixed_sizes!(1 2 4 8 12 16 24 32)
}

fn repeat(frame: &mut [u8], step: &Step, position: usize) -> usize {
    let [size, count] = [step.immediate, step.inputs[2]].map(|number| number as usize);
    let array = &mut frame[step.output as usize..][..size * count];
    let mut filled = size;
    while filled < array.len() {
        array.copy_within(..filled.min(array.len() - filled), filled);
        filled *= 2;
    }
    position + 1
}

fn offset(frame: &mut [u8], step: &Step, position: usize) -> usize {
    let (pointer, index) = (
        u64::read(frame, step.inputs[0]),
        u64::read(frame, step.inputs[1]),
    );
    let moved = Pointer(pointer).moved(index.wrapping_mul(step.immediate.into()));
    moved.0.write(frame, step.output);
    position + 1
}

fn back_edge(frame: &mut [u8], step: &Step, position: usize) -> usize {
    match u32::read(frame, FUEL).checked_sub(1) {
        Some(fuel) => {
            fuel.write(frame, FUEL);
            step.immediate as usize
        }
        None => position + INTERRUPT,
    }
}

fn branch(comparison: BinaryOp, scalar: Scalar) -> Handler {
    specialise!(scalar, S: Scalar => specialise!(
        comparison,
        OP: BinaryOp[Equal NotEqual Less LessEqual Greater GreaterEqual] => |frame, step, _| {
            let left = read(frame, step.inputs[0], const { S.size() });
            let right = read(frame, step.inputs[1], const { S.size() });
            match evaluate::binary(OP, S, left, right) {
                0 => step.inputs[2] as usize,
                _ => step.immediate as usize,
            }
        },
        else unreachable!("{comparison:?} is no comparison")
    ))
}

fn unary(operator: UnaryOp, scalar: Scalar) -> Handler {
    specialise!(scalar, S: Scalar => specialise!(
        operator,
        OP: UnaryOp[Negate Not] => |frame, step, position| {
            let bits = evaluate::unary(OP, S, read(frame, step.inputs[0], const { S.size() }));
            write(bits, frame, step.output, const { S.size() });
            position + 1
        }
    ))
}

/// The bytes that are read of the right operand, where a shift's count has `count_size`.
const fn right_size(operator: BinaryOp, scalar: Scalar, count_size: u64) -> u64 {
    match operator {
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => count_size,
        _ => scalar.size(),
    }
}

fn binary(operator: BinaryOp, scalar: Scalar) -> Handler {
    specialise!(scalar, S: Scalar => specialise!(
        operator,
        OP: BinaryOp[
            Add Subtract Multiply Divide Remainder And Or Xor ShiftLeft ShiftRight
            Equal NotEqual Less LessEqual Greater GreaterEqual
        ] => |frame, step, position| {
            let left = read(frame, step.inputs[0], const { S.size() });
            let right = read(frame, step.inputs[1], const { right_size(OP, S, 1) });
            let size = const { evaluate::binary_result(OP, S).size() };
            write(evaluate::binary(OP, S, left, right), frame, step.output, size);
            position + 1
        }
    ))
}

fn checked(operator: BinaryOp, scalar: Scalar) -> Handler {
    specialise!(scalar, S: Scalar => specialise!(
        operator,
        OP: BinaryOp[Add Subtract Multiply ShiftLeft ShiftRight] => |frame, step, position| {
            let left = read(frame, step.inputs[0], const { S.size() });
            let right = read(frame, step.inputs[1], const { right_size(OP, S, 8) });
            if evaluate::overflows(OP, S, left, right) {
                return position + INTERRUPT;
            }
            write(evaluate::binary(OP, S, left, right), frame, step.output, const { S.size() });
            position + 1
        },
        else unreachable!("{operator:?} cannot overflow")
    ))
}

fn cast(from: Scalar, to: Scalar) -> Handler {
    specialise!(from, FROM: Scalar => specialise!(to, TO: Scalar => |frame, step, position| {
        let bits = evaluate::cast(FROM, TO, read(frame, step.inputs[0], const { FROM.size() }));
        write(bits, frame, step.output, const { TO.size() });
        position + 1
    }))
}

/// Only the functions that fill inner loops have their own handlers. The rest share one, which
/// dispatches at run time.
fn math(function: MathOp, scalar: Scalar) -> Handler {
    macro_rules! handler {
        (|$step:ident| $function:expr) => {
            |frame, $step, position| {
                let operand = |index: usize| read(frame, $step.inputs[index], const { S.size() });
                let function = $function;
                let bits = evaluate::math(function, S, [operand(0), operand(1), operand(2)]);
                write(
                    bits,
                    frame,
                    $step.output,
                    evaluate::math_result(function, S).size(),
                );
                position + 1
            }
        };
    }
    specialise!(scalar, S: Scalar => specialise!(
        function,
        OP: MathOp[MulAdd Abs Min Max Sqrt CountOnes] => handler!(|step| OP),
        else handler!(|step| step.function.expect("a math step has its function"))
    ))
}
