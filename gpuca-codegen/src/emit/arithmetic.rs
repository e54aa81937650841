//! Rust's scalars in C++, which promotes narrow integers and leaves signed overflow undefined.

use gpuca_ir::{BinaryOp, MathOp, Scalar, UnaryOp};

use super::code::Code;

pub fn literal(scalar: Scalar, bits: u64) -> Code {
    let signed = scalar.sign_extend(bits);
    match scalar {
        Scalar::Bool => Code::tight((bits != 0).to_string()),
        Scalar::U32 => Code::tight(format!("{bits}u")),
        Scalar::U64 => Code::tight(format!("{bits}ull")),
        Scalar::U8 | Scalar::U16 => Code::tight(format!("{}({bits})", scalar.name())),
        Scalar::I8 | Scalar::I16 => Code::tight(format!("{}({signed})", scalar.name())),
        // The magnitude of the least value is no literal of the type.
        Scalar::I32 if signed == i32::MIN.into() => Code::tight("i32(0x80000000u)"),
        Scalar::I64 if signed == i64::MIN => Code::tight("i64(0x8000000000000000ull)"),
        Scalar::I32 => with_sign(&signed.to_string()),
        Scalar::I64 => with_sign(&format!("{signed}ll")),
        Scalar::F32 => {
            let value = f32::from_bits(bits as u32);
            let decimal = format!("{value:?}");
            // A compiler may round twice, through a double.
            let survives = decimal.parse().is_ok_and(|wide: f64| wide as f32 == value);
            if (value.is_normal() || value == 0.0) && survives {
                with_sign(&format!("{decimal}f"))
            } else {
                reinterpret(scalar, Code::tight(format!("{bits:#010x}u")))
            }
        }
        Scalar::F64 => match f64::from_bits(bits) {
            value if value.is_normal() || value == 0.0 => with_sign(&format!("{value:?}")),
            _ => reinterpret(scalar, Code::tight(format!("{bits:#018x}ull"))),
        },
    }
}

fn with_sign(number: &str) -> Code {
    match number.strip_prefix('-') {
        Some(magnitude) => Code::tight(magnitude).prefixed("-"),
        None => Code::tight(number),
    }
}

pub fn reinterpret(to: Scalar, value: Code) -> Code {
    Code::call("__builtin_bit_cast", [Code::tight(to.name()), value])
}

pub fn unary(operator: UnaryOp, scalar: Scalar, operand: Code) -> Code {
    match operator {
        UnaryOp::Not if scalar == Scalar::Bool => operand.prefixed("!"),
        UnaryOp::Not => unpromoted(scalar, operand.prefixed("~")),
        UnaryOp::Negate => from_wrapping(scalar, to_wrapping(scalar, operand).prefixed("-")),
    }
}

/// The count of a shift comes from [`shift_count`].
pub fn binary(operator: BinaryOp, scalar: Scalar, left: Code, right: Code) -> Code {
    let symbol = operator.symbol();
    match operator {
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => {
            let [left, right] = [left, right].map(|side| to_wrapping(scalar, side));
            from_wrapping(scalar, left.infix(symbol, right))
        }
        BinaryOp::ShiftLeft => {
            from_wrapping(scalar, to_wrapping(scalar, left).infix(symbol, right))
        }
        BinaryOp::Remainder if scalar.is_float() => float_call("fmod", scalar, vec![left, right]),
        BinaryOp::And if scalar == Scalar::Bool => left.infix("&&", right),
        BinaryOp::Or if scalar == Scalar::Bool => left.infix("||", right),
        BinaryOp::Divide
        | BinaryOp::Remainder
        | BinaryOp::And
        | BinaryOp::Or
        | BinaryOp::Xor
        | BinaryOp::ShiftRight => unpromoted(scalar, left.infix(symbol, right)),
        _ => left.infix(symbol, right),
    }
}

/// A shift's count modulo the width of what is shifted.
pub fn shift_count(shifted: Scalar, count: Code, constant: Option<u64>) -> Code {
    let mask = 8 * shifted.size() - 1;
    match constant {
        Some(count) => Code::tight((count & mask).to_string()),
        None => count.infix("&", Code::tight(mask.to_string())),
    }
}

/// The type in which C++ wraps as Rust does in `scalar`, if that is another.
fn wrapping_type(scalar: Scalar) -> Option<&'static str> {
    match scalar {
        Scalar::U32 | Scalar::U64 | Scalar::F32 | Scalar::F64 => None,
        Scalar::I64 => Some("u64"),
        _ => Some("u32"),
    }
}

fn to_wrapping(scalar: Scalar, value: Code) -> Code {
    match wrapping_type(scalar) {
        Some(wide) => value.converted(wide),
        None => value,
    }
}

fn from_wrapping(scalar: Scalar, value: Code) -> Code {
    match wrapping_type(scalar) {
        Some(_) => wrapped(scalar, value),
        None => value,
    }
}

/// Rust's `as` from an integer.
pub fn wrapped(to: Scalar, value: Code) -> Code {
    value.converted(match to {
        Scalar::I16 => "gpuca::wrap_i16",
        _ => to.name(),
    })
}

/// Takes back C++'s promotion to `int`.
fn unpromoted(scalar: Scalar, value: Code) -> Code {
    if scalar.size() < 4 {
        value.converted(scalar.name())
    } else {
        value
    }
}

/// `scalar` is the type of the operands.
pub fn math(operator: MathOp, scalar: Scalar, operands: Vec<Code>) -> Code {
    let bits = |name: &str, operands: Vec<Code>| {
        let suffix = if scalar.size() == 8 { "ll" } else { "" };
        Code::call(&format!("{name}{suffix}"), operands)
    };
    let name = match operator {
        MathOp::CountOnes => return bits("__popc", operands).converted("u32"),
        MathOp::LeadingZeros => return bits("__clz", operands).converted("u32"),
        MathOp::TrailingZeros => {
            return bits("__clz", vec![bits("__brev", operands)]).converted("u32");
        }
        MathOp::ReverseBits => return bits("__brev", operands),
        MathOp::MultiplyHigh => return Code::call("__umul64hi", operands),
        MathOp::Abs => "fabs",
        MathOp::Copysign => "copysign",
        MathOp::Min => "fmin",
        MathOp::Max => "fmax",
        MathOp::Floor => "floor",
        MathOp::Ceil => "ceil",
        MathOp::Trunc => "trunc",
        MathOp::Round => "round",
        MathOp::RoundTiesEven => "rint",
        MathOp::Sqrt => "sqrt",
        MathOp::MulAdd => "fma",
        MathOp::Sin => "sin",
        MathOp::Cos => "cos",
        MathOp::Tan => "tan",
        MathOp::Asin => "asin",
        MathOp::Acos => "acos",
        MathOp::Atan => "atan",
        MathOp::Atan2 => "atan2",
        MathOp::Sinh => "sinh",
        MathOp::Cosh => "cosh",
        MathOp::Tanh => "tanh",
        MathOp::Asinh => "asinh",
        MathOp::Acosh => "acosh",
        MathOp::Atanh => "atanh",
        MathOp::Exp => "exp",
        MathOp::Exp2 => "exp2",
        MathOp::ExpM1 => "expm1",
        MathOp::Ln => "log",
        MathOp::Ln1p => "log1p",
        MathOp::Log2 => "log2",
        MathOp::Log10 => "log10",
        MathOp::Powf => "pow",
        MathOp::Cbrt => "cbrt",
        MathOp::Hypot => "hypot",
    };
    float_call(name, scalar, operands)
}

/// Qualified, because a name from Rust may hide the library's.
fn float_call(name: &str, scalar: Scalar, operands: Vec<Code>) -> Code {
    let suffix = if scalar == Scalar::F32 { "f" } else { "" };
    Code::call(&format!("::{name}{suffix}"), operands)
}
