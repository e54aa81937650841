//! Tracks how a thread's partial result of a reduction is accumulated. The result is independent of
//! the width only if every thread starts from the identity, and one operator is used throughout.

use super::{
    analysis::Analysis,
    taint::{CARRIED, NONLINEAR, when},
    values::Leaf,
};
use gpuca_ir::{BinaryOp, MathOp, Scalar};

/// A set of operators. Selecting one of two values, as a maximum does, is the empty set.
pub type Operators = u8;
pub const SUM: Operators = 1;
pub const XOR: Operators = 2;
pub const PRODUCT: Operators = 4;
const OTHER_OPERATOR: Operators = 8;
/// The analysis gives up, and leaves it to the checker: the value is rescaled by another partial
/// result after the loop, as in an online softmax, or is a field of an array's element.
pub const UNTRACED: Operators = 16;

/// The operators of a maximum, a minimum or a flag.
pub const SELECT: Operators = 0;

/// Whether it is one of the operators whose identity is known.
pub fn has_identity(operators: Operators) -> bool {
    [SUM, XOR, PRODUCT].contains(&operators)
}

/// Whether it is a mixture, or an operator of which nothing is known. These are not told apart.
pub fn is_mixed(operators: Operators) -> bool {
    operators != SELECT && !has_identity(operators)
}

const ZERO: u8 = 1;
const ONE: u8 = 2;
const OTHER_START: u8 = 4;
/// A value that an iteration has computed, so a thread with an empty share never has it.
const NO_START: u8 = 8;

/// The inputs that a number is computed from, without a load in between. The lowest bits are the
/// fields of a reduction's left operand, and the bits from `RIGHT` on are those of its right one.
pub type Sources = u32;
/// Fields share a bit once there are more than these.
pub const RIGHT: u32 = 15;
pub const ITERATION_INDEX: Sources = 1 << (2 * RIGHT);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Accumulator {
    /// The operators that iterations have applied to it.
    pub operators: Operators,
    /// Its possible values in a thread whose share is empty.
    starts: u8,
    has_negative_terms: bool,
    pub sources: Sources,
}

impl Accumulator {
    pub const UNKNOWN: Self = Self::starting_from(OTHER_START);

    const fn starting_from(starts: u8) -> Self {
        Self {
            operators: SELECT,
            starts,
            has_negative_terms: false,
            sources: 0,
        }
    }

    pub fn constant(ty: Option<Scalar>, bits: u64) -> Self {
        let number = match ty {
            Some(Scalar::F32) => f32::from_bits(bits as u32).into(),
            Some(Scalar::F64) => f64::from_bits(bits),
            _ => bits as f64,
        };
        Self::starting_from(match number {
            0.0 => ZERO,
            1.0 => ONE,
            _ => OTHER_START,
        })
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            operators: self.operators | other.operators,
            starts: self.starts | other.starts,
            has_negative_terms: self.has_negative_terms || other.has_negative_terms,
            sources: self.sources | other.sources,
        }
    }

    pub fn is_zero_or_one(self) -> bool {
        self.operators == SELECT && self.starts & !(ZERO | ONE) == 0
    }

    /// Whether it starts from its operator's identity, which must be known.
    pub fn starts_from_identity(self) -> bool {
        let identity = if self.operators == PRODUCT { ONE } else { ZERO };
        self.starts & !(identity | NO_START) == 0
    }

    fn is(self, constant: u8) -> bool {
        self.operators == SELECT && self.starts == constant
    }

    /// A value that an iteration assigns, such as the first item of a fold or the limit of a
    /// saturating sum, is no initial value.
    pub fn assigned_in_iteration(mut self) -> Self {
        if self.starts & OTHER_START != 0 {
            self.starts = NO_START;
        }
        self
    }

    pub fn under(mut self, operator: Operators) -> Self {
        self.operators |= operator;
        self
    }
}

/// Whether it is a partial result: earlier iterations have contributed to it.
pub fn is_partial(leaf: &Leaf) -> bool {
    leaf.taint & CARRIED != 0
}

fn of_partials(operands: &[&Leaf]) -> Option<Accumulator> {
    let parts = operands.iter().filter(|one| is_partial(one));
    parts.map(|one| one.accumulator).reduce(Accumulator::join)
}

impl Analysis<'_> {
    /// The result of an operation. Records which fields of a reduction's two operands it combines.
    fn operation(&self, operands: &[&Leaf], accumulator: Accumulator) -> Leaf {
        let (mut taint, mut sources) = (0, 0);
        let sides = |sources: Sources| [sources, sources >> RIGHT].map(|side| side % (1 << RIGHT));
        for operand in operands {
            let (own, earlier) = (sides(operand.accumulator.sources), sides(sources));
            for pair in [[own[0], earlier[1]], [own[1], earlier[0]]] {
                if !pair.contains(&0) {
                    self.combined_fields
                        .update(|combined_fields| combined_fields | pair[0] | pair[1]);
                }
            }
            (taint, sources) = (taint | operand.taint, sources | operand.accumulator.sources);
        }
        Leaf {
            accumulator: Accumulator {
                sources,
                ..accumulator
            },
            ..Leaf::of(taint)
        }
    }

    /// The result of any function of the operands.
    pub fn any_function(&self, operands: &[&Leaf]) -> Leaf {
        let accumulator = match (of_partials(operands), self.shares != 0) {
            (Some(parts), true) => parts.under(OTHER_OPERATOR),
            (Some(parts), false)
                if is_mixed(parts.operators)
                    && operands.iter().filter(|one| is_partial(one)).count() > 1 =>
            {
                parts.under(UNTRACED)
            }
            // The first pass over a loop does not yet know which variables are carried, so it must
            // add no initial value.
            (None, true) => Accumulator::starting_from(NO_START),
            (parts, false) => parts.unwrap_or_default().join(Accumulator::UNKNOWN),
        };
        self.operation(operands, accumulator)
    }

    pub fn arithmetic(&self, operator: BinaryOp, operands: [&Leaf; 2], ty: Scalar) -> Leaf {
        use BinaryOp::*;
        let ([left, right], Some(mut parts)) = (operands, of_partials(&operands)) else {
            let is_zero =
                operator == Multiply && operands.iter().any(|one| one.accumulator.is(ZERO));
            return match is_zero {
                true => self.operation(&operands, Accumulator::starting_from(ZERO)),
                false => self.any_function(&operands),
            };
        };
        let is_in_iteration = self.shares != 0;
        let term = if is_partial(left) { right } else { left };
        // A reduction's operator must not transform its right operand.
        let is_changed =
            term.accumulator.sources & !ITERATION_INDEX != 0 && term.accumulator.starts == NO_START;
        let has_term = !is_partial(term) && !is_changed;
        let is_scaled = has_term && parts.operators == SUM;
        let accumulator = match (operator, is_in_iteration) {
            (Add, true) if has_term => {
                let is_signed = ty.is_signed() || ty.is_float();
                parts.has_negative_terms |= is_signed && !term.accumulator.is_zero_or_one();
                parts.under(SUM)
            }
            (Subtract, true) if has_term && is_partial(left) => {
                parts.has_negative_terms = true;
                parts.under(SUM)
            }
            (Xor, true) if has_term => parts.under(XOR),
            (Multiply, true) if has_term => parts.under(PRODUCT),
            (Divide, true) if has_term && is_partial(left) && ty.is_float() => parts.under(PRODUCT),
            (And | Or, true) if parts.operators == SELECT => parts,
            // A thread's maximum minus its minimum is no longer a selection.
            (Subtract, false) if !has_term && parts.operators == SELECT => {
                parts.under(OTHER_OPERATOR)
            }
            // A term that every thread adds counts as an initial value.
            (Add | Subtract, false) if parts.operators == SUM => {
                left.accumulator.join(right.accumulator)
            }
            (Xor, false) if parts.operators == XOR => left.accumulator.join(right.accumulator),
            (Multiply, false) if parts.operators == PRODUCT => {
                left.accumulator.join(right.accumulator)
            }
            (Multiply, false) if is_scaled => parts,
            (ShiftLeft, false) if is_scaled && is_partial(left) => parts,
            (Divide, false) if is_scaled && is_partial(left) && ty.is_float() => parts,
            _ => return self.any_function(&operands),
        };
        self.operation(&operands, accumulator)
    }

    /// Comparing a partial result with zero is harmless, but its magnitude depends on the width.
    pub fn comparison(&self, operator: BinaryOp, operands: [&Leaf; 2], ty: Scalar) -> Leaf {
        use BinaryOp::*;
        let [left, right] = operands;
        let measures = |part: &Leaf, limit: Accumulator, is_at_one: bool| {
            let accumulator = part.accumulator;
            // An iteration may compare two intermediate results, as an overflow check does.
            let is_reduction = match self.shares {
                0 => accumulator.operators != SELECT && accumulator.operators & UNTRACED == 0,
                _ => has_identity(accumulator.operators) && is_partial(left) != is_partial(right),
            };
            let is_at_zero = limit.is(ZERO) || is_at_one && limit.is(ONE) && !ty.is_float();
            let ignores_sign =
                matches!(operator, Equal | NotEqual) || !accumulator.has_negative_terms;
            is_partial(part) && is_reduction && !(is_at_zero && ignores_sign)
        };
        let is_measure = measures(
            left,
            right.accumulator,
            matches!(operator, Less | GreaterEqual),
        ) || measures(right, left.accumulator, false);
        // Signed terms may cancel, so the threads' comparisons do not combine into the block's.
        let signed = of_partials(&operands).filter(|parts| parts.has_negative_terms);
        let operators = signed.map_or(SELECT, |parts| parts.operators);
        let mut result = self.operation(
            &operands,
            Accumulator::starting_from(ZERO | ONE).under(operators),
        );
        result.taint |= when(is_measure, NONLINEAR);
        result.accumulator.sources = 0;
        result
    }

    pub fn math(&self, function: MathOp, operands: &[&Leaf], ty: Scalar) -> Leaf {
        match (function, operands) {
            (MathOp::MulAdd, &[left, right, term]) => {
                let product = self.arithmetic(BinaryOp::Multiply, [left, right], ty);
                self.arithmetic(BinaryOp::Add, [&product, term], ty)
            }
            (MathOp::Min | MathOp::Max, &[left, right]) => Leaf {
                accumulator: left.accumulator.join(right.accumulator),
                ..self.comparison(BinaryOp::Less, [left, right], ty)
            },
            _ => self.any_function(operands),
        }
    }
}
