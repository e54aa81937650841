//! How a thread's part of a total has come about. The parts of many threads make the same total as
//! the part of one only if each starts from the identity, and one operator is used throughout.

use super::{
    flow::Flow,
    marks::{CARRIED, NONLINEAR, when},
    values::Leaf,
};
use gpuca_ir::{BinaryOp, MathOp, Scalar};

/// A set of operators. Picking one of two values, as for a maximum, is none.
pub type Operators = u8;
pub const SUM: Operators = 1;
pub const XOR: Operators = 2;
pub const PRODUCT: Operators = 4;
const OTHER_OPERATOR: Operators = 8;
/// It is rescaled by another part after the loop, as in a running softmax, or is a field of an
/// array's element. Such a total is left to the checker.
pub const UNTRACED: Operators = 16;

/// What a maximum, a minimum or a flag has.
pub const PICK: Operators = 0;

/// Whether it is one of the operators whose identity is known.
pub fn is_plain(operators: Operators) -> bool {
    [SUM, XOR, PRODUCT].contains(&operators)
}

/// Whether it is a mixture, or an operator of which nothing is known. These are not told apart.
pub fn is_intricate(operators: Operators) -> bool {
    operators != PICK && !is_plain(operators)
}

const ZERO: u8 = 1;
const ONE: u8 = 2;
const OTHER_START: u8 = 4;
/// What a turn has computed, which a thread without an index never has.
const NO_START: u8 = 8;

/// A set of values that a number is computed from, without a load between. The lowest bits are the
/// fields of a reduction's left operand, and from `RIGHT` on those of its right one.
pub type Sources = u32;
/// Fields share a bit once there are more than these.
pub const RIGHT: u32 = 15;
pub const TURNS_INDEX: Sources = 1 << (2 * RIGHT);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Total {
    /// What turns have done to it.
    pub operators: Operators,
    /// What it may be in a thread that has no index.
    starts: u8,
    has_negative_terms: bool,
    pub sources: Sources,
}

impl Total {
    pub const UNKNOWN: Self = Self::starting_from(OTHER_START);

    const fn starting_from(starts: u8) -> Self {
        Self {
            operators: PICK,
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
        self.operators == PICK && self.starts & !(ZERO | ONE) == 0
    }

    /// Whether it starts from the identity of its operator, which is plain.
    pub fn starts_from_identity(self) -> bool {
        let identity = if self.operators == PRODUCT { ONE } else { ZERO };
        self.starts & !(identity | NO_START) == 0
    }

    fn is(self, constant: u8) -> bool {
        self.operators == PICK && self.starts == constant
    }

    /// What a turn assigns, as the first item of a fold or the limit of a saturating sum.
    pub fn assigned_in_turn(mut self) -> Self {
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

/// Whether earlier turns have gone into it.
pub fn is_part(leaf: &Leaf) -> bool {
    leaf.marks & CARRIED != 0
}

fn of_parts(operands: &[&Leaf]) -> Option<Total> {
    let parts = operands.iter().filter(|one| is_part(one));
    parts.map(|one| one.total).reduce(Total::join)
}

impl Flow<'_> {
    /// The result of an operation. Notes the fields in which a reduction's operands meet here.
    fn operation(&self, operands: &[&Leaf], total: Total) -> Leaf {
        let (mut marks, mut sources) = (0, 0);
        let sides = |sources: Sources| [sources, sources >> RIGHT].map(|side| side % (1 << RIGHT));
        for operand in operands {
            let (own, earlier) = (sides(operand.total.sources), sides(sources));
            for pair in [[own[0], earlier[1]], [own[1], earlier[0]]] {
                if !pair.contains(&0) {
                    self.met.update(|met| met | pair[0] | pair[1]);
                }
            }
            (marks, sources) = (marks | operand.marks, sources | operand.total.sources);
        }
        Leaf {
            total: Total { sources, ..total },
            ..Leaf::of(marks)
        }
    }

    /// The result of any function of the operands.
    pub fn any_function(&self, operands: &[&Leaf]) -> Leaf {
        let total = match (of_parts(operands), self.shares != 0) {
            (Some(parts), true) => parts.under(OTHER_OPERATOR),
            (Some(parts), false)
                if is_intricate(parts.operators)
                    && operands.iter().filter(|one| is_part(one)).count() > 1 =>
            {
                parts.under(UNTRACED)
            }
            // The first turn does not yet know which variables it carries, so it must add no start.
            (None, true) => Total::starting_from(NO_START),
            (parts, false) => parts.unwrap_or_default().join(Total::UNKNOWN),
        };
        self.operation(operands, total)
    }

    pub fn arithmetic(&self, operator: BinaryOp, operands: [&Leaf; 2], ty: Scalar) -> Leaf {
        use BinaryOp::*;
        let ([left, right], Some(mut parts)) = (operands, of_parts(&operands)) else {
            let is_zero = operator == Multiply && operands.iter().any(|one| one.total.is(ZERO));
            return match is_zero {
                true => self.operation(&operands, Total::starting_from(ZERO)),
                false => self.any_function(&operands),
            };
        };
        let is_in_turn = self.shares != 0;
        let term = if is_part(left) { right } else { left };
        // A reduction must take its right operand as it is.
        let is_changed = term.total.sources & !TURNS_INDEX != 0 && term.total.starts == NO_START;
        let has_term = !is_part(term) && !is_changed;
        let is_scaled = has_term && parts.operators == SUM;
        let total = match (operator, is_in_turn) {
            (Add, true) if has_term => {
                let is_signed = ty.is_signed() || ty.is_float();
                parts.has_negative_terms |= is_signed && !term.total.is_zero_or_one();
                parts.under(SUM)
            }
            (Subtract, true) if has_term && is_part(left) => {
                parts.has_negative_terms = true;
                parts.under(SUM)
            }
            (Xor, true) if has_term => parts.under(XOR),
            (Multiply, true) if has_term => parts.under(PRODUCT),
            (Divide, true) if has_term && is_part(left) && ty.is_float() => parts.under(PRODUCT),
            (And | Or, true) if parts.operators == PICK => parts,
            // The span between a thread's extremes is no extreme.
            (Subtract, false) if !has_term && parts.operators == PICK => {
                parts.under(OTHER_OPERATOR)
            }
            // A term that every thread adds counts as a start.
            (Add | Subtract, false) if parts.operators == SUM => left.total.join(right.total),
            (Xor, false) if parts.operators == XOR => left.total.join(right.total),
            (Multiply, false) if parts.operators == PRODUCT => left.total.join(right.total),
            (Multiply, false) if is_scaled => parts,
            (ShiftLeft, false) if is_scaled && is_part(left) => parts,
            (Divide, false) if is_scaled && is_part(left) && ty.is_float() => parts,
            _ => return self.any_function(&operands),
        };
        self.operation(&operands, total)
    }

    /// A comparison may ask whether a part has any terms, but its size depends on the width.
    pub fn comparison(&self, operator: BinaryOp, operands: [&Leaf; 2], ty: Scalar) -> Leaf {
        use BinaryOp::*;
        let [left, right] = operands;
        let measures = |part: &Leaf, limit: Total, is_at_one: bool| {
            let total = part.total;
            // A turn compares what it computes on its way, as for an overflow.
            let is_total = match self.shares {
                0 => total.operators != PICK && total.operators & UNTRACED == 0,
                _ => is_plain(total.operators) && is_part(left) != is_part(right),
            };
            let is_at_zero = limit.is(ZERO) || is_at_one && limit.is(ONE) && !ty.is_float();
            let ignores_sign = matches!(operator, Equal | NotEqual) || !total.has_negative_terms;
            is_part(part) && is_total && !(is_at_zero && ignores_sign)
        };
        let is_measure = measures(left, right.total, matches!(operator, Less | GreaterEqual))
            || measures(right, left.total, false);
        // Terms may cancel, so the answers of threads make no flag for the block.
        let signed = of_parts(&operands).filter(|parts| parts.has_negative_terms);
        let operators = signed.map_or(PICK, |parts| parts.operators);
        let mut result =
            self.operation(&operands, Total::starting_from(ZERO | ONE).under(operators));
        result.marks |= when(is_measure, NONLINEAR);
        result.total.sources = 0;
        result
    }

    pub fn math(&self, function: MathOp, operands: &[&Leaf], ty: Scalar) -> Leaf {
        match (function, operands) {
            (MathOp::MulAdd, &[left, right, term]) => {
                let product = self.arithmetic(BinaryOp::Multiply, [left, right], ty);
                self.arithmetic(BinaryOp::Add, [&product, term], ty)
            }
            (MathOp::Min | MathOp::Max, &[left, right]) => Leaf {
                total: left.total.join(right.total),
                ..self.comparison(BinaryOp::Less, [left, right], ty)
            },
            _ => self.any_function(operands),
        }
    }
}
