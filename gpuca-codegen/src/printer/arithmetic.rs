//! Rust's scalars in C++, which promotes narrow integers and leaves signed overflow undefined.

use gpuca_ir::{BinaryOp, MathOp, Scalar, UnaryOp};

use super::{Code, Dialect};

pub fn literal(scalar: Scalar, bits: u64) -> Code {
    let signed = scalar.sign_extend(bits);
    match scalar {
        Scalar::Bool => Code::tight((bits != 0).to_string()),
        Scalar::U32 => Code::tight(format!("{bits}u")),
        Scalar::U64 => Code::tight(format!("{bits}ull")),
        Scalar::U8 | Scalar::U16 => Code::tight(format!("{}({bits})", scalar.name())),
        Scalar::I8 | Scalar::I16 => Code::tight(format!("{}({signed})", scalar.name())),
        // The minimum's magnitude does not fit the type, so it cannot be written as a negated
        // literal.
        Scalar::I32 if signed == i32::MIN.into() => Code::tight("i32(0x80000000u)"),
        Scalar::I64 if signed == i64::MIN => Code::tight("i64(0x8000000000000000ull)"),
        Scalar::I32 => with_sign(&signed.to_string()),
        Scalar::I64 => with_sign(&format!("{signed}ll")),
        Scalar::F32 => {
            let value = f32::from_bits(bits as u32);
            let decimal = format!("{value:?}");
            // Use decimal only if it gives the same value when a compiler rounds twice, through a
            // double.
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

pub fn unary(dialect: &dyn Dialect, operator: UnaryOp, scalar: Scalar, operand: Code) -> Code {
    match operator {
        UnaryOp::Not if scalar == Scalar::Bool => operand.prefixed("!"),
        UnaryOp::Not => unpromoted(scalar, operand.prefixed("~")),
        UnaryOp::Negate => {
            from_wrapping(dialect, scalar, to_wrapping(scalar, operand).prefixed("-"))
        }
    }
}

/// The count of a shift comes from [`shift_count`].
pub fn binary(
    dialect: &dyn Dialect,
    operator: BinaryOp,
    scalar: Scalar,
    left: Code,
    right: Code,
) -> Code {
    let symbol = operator.symbol();
    match operator {
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => {
            let [left, right] = [left, right].map(|side| to_wrapping(scalar, side));
            from_wrapping(dialect, scalar, left.infix(symbol, right))
        }
        BinaryOp::ShiftLeft => from_wrapping(
            dialect,
            scalar,
            to_wrapping(scalar, left).infix(symbol, right),
        ),
        BinaryOp::Remainder if scalar.is_float() => float_call("fmod", scalar, vec![left, right]),
        BinaryOp::And if scalar == Scalar::Bool => left.infix("&&", right),
        BinaryOp::Or if scalar == Scalar::Bool => left.infix("||", right),
        BinaryOp::Divide
        | BinaryOp::Remainder
        | BinaryOp::And
        | BinaryOp::Or
        | BinaryOp::Xor
        | BinaryOp::ShiftRight => unpromoted(scalar, left.infix(symbol, right)),
        BinaryOp::Equal
        | BinaryOp::NotEqual
        | BinaryOp::Less
        | BinaryOp::LessEqual
        | BinaryOp::Greater
        | BinaryOp::GreaterEqual => left.infix(symbol, right),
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

/// The unsigned type in which C++ wraps as Rust does in `scalar`, unless that is `scalar` itself.
fn wrapping_type(scalar: Scalar) -> Option<&'static str> {
    match scalar {
        Scalar::U32 | Scalar::U64 | Scalar::F32 | Scalar::F64 => None,
        Scalar::I64 => Some("u64"),
        Scalar::Bool | Scalar::U8 | Scalar::U16 | Scalar::I8 | Scalar::I16 | Scalar::I32 => {
            Some("u32")
        }
    }
}

fn to_wrapping(scalar: Scalar, value: Code) -> Code {
    match wrapping_type(scalar) {
        Some(wide) => value.converted(wide),
        None => value,
    }
}

fn from_wrapping(dialect: &dyn Dialect, scalar: Scalar, value: Code) -> Code {
    match wrapping_type(scalar) {
        Some(_) => dialect.convert(scalar, value),
        None => value,
    }
}

/// Undoes C++'s promotion to `int`.
fn unpromoted(scalar: Scalar, value: Code) -> Code {
    if scalar.size() < 4 {
        value.converted(scalar.name())
    } else {
        value
    }
}

/// `scalar` is the type of the operands.
pub fn math(dialect: &dyn Dialect, operator: MathOp, scalar: Scalar, operands: Vec<Code>) -> Code {
    match operator.info().c_name {
        Some(name) => float_call(name, scalar, operands),
        None => dialect.math(operator, scalar, operands),
    }
}

/// Qualified, because a name from Rust may hide the library's.
fn float_call(name: &str, scalar: Scalar, operands: Vec<Code>) -> Code {
    let suffix = if scalar == Scalar::F32 { "f" } else { "" };
    Code::call(&format!("::{name}{suffix}"), operands)
}
