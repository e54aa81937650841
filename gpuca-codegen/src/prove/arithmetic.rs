//! What integer operators compute, and their forms in 32 bits.

use gpuca_ir::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp, evaluate};

use super::{
    Analysis, Id, Value,
    facts::{FIRST_VARYING, Fact},
    guards::{Derived, Uniform},
    polynomial::{Atom, Polynomial},
    prover::{Premise, SMALL},
    range::Range,
};
use crate::{
    build::{self, binary, cast},
    launch::number,
};

/// So many divisors of a kernel become multiplications. Each takes two arguments.
const MAX_DIVISORS: usize = 16;

/// Arguments up to this size leave room for the derived ones on every GPU.
const MAX_ARGUMENT_BYTES: usize = 3 << 10;

/// The kernel's value is the polynomial's modulo the range of its type. It is *exact* if they are
/// equal.
#[derive(Clone)]
pub struct Integer {
    pub polynomial: Polynomial,
    /// Of the polynomial, where the value was computed.
    pub range: Range,
    /// It comes from operators that the author does not expect to wrap, so a guard may say so.
    pub is_meant: bool,
}

impl Integer {
    pub fn of(polynomial: Polynomial, range: Range) -> Self {
        Self {
            range: polynomial.as_constant().map_or(range, Range::exactly),
            polynomial,
            is_meant: true,
        }
    }

    pub fn is_uniform(&self) -> bool {
        self.polynomial.top() < FIRST_VARYING
    }
}

impl Analysis<'_, '_> {
    pub(super) fn fresh(&mut self, range: Range) -> Integer {
        let atom = self.prover.facts.new_atom(range, false);
        self.of_atom(atom)
    }

    pub(super) fn of_atom(&self, atom: Atom) -> Integer {
        let limit = self.prover.facts.about(atom).limit;
        let polynomial =
            (limit.single()).map_or_else(|| Polynomial::atom(atom), Polynomial::constant);
        Integer::of(polynomial, limit)
    }

    /// The atom for an operation, which the host can compute too if the operands are uniform.
    fn atom_for(&mut self, definition: Uniform, operands: &[&Integer], scalar: Scalar) -> Integer {
        // A quotient is the same atom in every type.
        let limit = match definition {
            Uniform::Quotient(..) => Range::ALL,
            _ => Range::of(scalar),
        };
        let atom = if operands.iter().all(|operand| operand.is_uniform()) {
            self.prover.uniform(definition, limit).0
        } else {
            let facts = &mut self.prover.facts;
            let known = self.shared_atoms.entry(definition);
            *known.or_insert_with(|| facts.new_atom(limit, false))
        };
        Integer::of(Polynomial::atom(atom), Range::of(scalar))
    }

    pub(super) fn range(&self, value: &Integer) -> Range {
        value.range.meet(self.prover.facts.range(&value.polynomial))
    }

    /// Shows that the value lies in the range, and then says so in it.
    pub(super) fn confine(&mut self, value: &mut Integer, to: Range, low: Premise) -> bool {
        let range = self.range(value);
        let polynomial = &value.polynomial;
        let high = if value.is_meant {
            Premise::Sizes
        } else {
            Premise::None
        };
        let fits = (range.high <= to.high
            || (self.prover).shows(&polynomial.clone().negated().offset(to.high), high))
            && (range.low >= to.low || self.prover.shows(&polynomial.clone().offset(-to.low), low));
        value.range = if fits { range.meet(to) } else { range };
        fits
    }

    /// The kernel's value itself, as an atom if the polynomial may have wrapped.
    pub(super) fn exact(&mut self, value: &Integer, scalar: Scalar) -> Integer {
        let mut value = value.clone();
        if let Some(constant) = value.polynomial.as_constant() {
            return Integer::of(
                Polynomial::constant(number(scalar, constant as u64)),
                Range::ALL,
            );
        }
        let low = match (value.is_meant, scalar.is_signed()) {
            (true, false) if !self.is_dry_run => Premise::Launch,
            (true, _) => Premise::Sizes,
            (false, _) => Premise::None,
        };
        if self.confine(&mut value, Range::of(scalar), low) {
            return value;
        }
        let wrapped = Uniform::Wrapped(value.polynomial.clone(), scalar);
        let wrapped = self.atom_for(wrapped, &[&value], scalar);
        (self.prover.facts).define_within(&wrapped.polynomial, wrapped.range);
        wrapped
    }

    /// Expects an argument that takes part in an index or a count to be small.
    pub(super) fn expect_small(&mut self, value: &Integer) {
        const SIZES: Range = Range::new(-SMALL, SMALL);
        if let Some(atom) = value.polynomial.as_atom()
            && self.prover.is_input(atom)
            && let limit = self.prover.facts.about(atom).limit
            && !SIZES.covers(limit)
        {
            self.prover.expect(atom, SIZES.meet(limit));
        }
    }

    pub(super) fn narrow_type(&self, values: &[&Integer]) -> Option<Scalar> {
        let ranges = values.iter().map(|value| self.range(value));
        ranges.reduce(Range::hull)?.narrow_type()
    }

    /// Spells out that a value is constant, or that its high half is an extension.
    pub(super) fn narrow_by(&self, expr: &mut Expr, range: Range, scalar: Scalar) {
        if let Some(constant) = range.single() {
            *expr = build::constant(scalar.truncate(constant as u64), expr.ty);
        } else if scalar.size() == 8
            && let Some(narrow) = range.narrow_type()
            && !matches!(&expr.kind, ExprKind::Cast(low) if low.ty == self.scalars.id(narrow))
        {
            *expr = cast(self.low_half(expr, narrow), expr.ty);
        }
    }

    pub(super) fn low_half(&self, expr: &Expr, narrow: Scalar) -> Expr {
        let ty = self.scalars.id(narrow);
        match &expr.kind {
            ExprKind::Constant(bits) if self.module[expr.ty].size >= 4 => {
                build::constant(narrow.truncate(*bits), ty)
            }
            ExprKind::Cast(low) if low.ty == ty && self.module[expr.ty].size >= 4 => {
                (**low).clone()
            }
            _ => cast(expr.clone(), ty),
        }
    }

    pub(super) fn operation(&mut self, expr: &mut Expr, is_marked: bool) -> Id {
        let (ty, result) = (expr.ty, self.module[expr.ty].scalar());
        let integer = match &mut expr.kind {
            ExprKind::Cast(operand) => {
                let (id, from) = (self.expr(operand), self.module[operand.ty].scalar());
                match (self.integer(id), from, result.filter(|to| to.is_integer())) {
                    (Some(value), Some(from), Some(to)) if to.size() > from.size() => {
                        Some(self.exact(&value, from))
                    }
                    (Some(_), _, Some(_)) => return id,
                    (_, Some(Scalar::Bool), Some(_)) => Some(self.truth_as_integer(id)),
                    _ => None,
                }
            }
            ExprKind::Unary(operator, operand) => {
                let id = self.expr(operand);
                if result == Some(Scalar::Bool) {
                    return self.negation(id);
                }
                self.integer(id).map(|value| {
                    let less = -i128::from(*operator == UnaryOp::Not);
                    Integer {
                        polynomial: value.polynomial.clone().negated().offset(less),
                        range: self.range(&value).negated().plus(Range::exactly(less)),
                        is_meant: value.is_meant && result.is_some_and(Scalar::is_signed),
                    }
                })
            }
            ExprKind::Binary(operator, left, right) => {
                let (operator, ids) = (*operator, [self.expr(left), self.expr(right)]);
                let scalar = self.module[left.ty].scalar();
                let (Some(scalar), Some(a), Some(b)) =
                    (scalar, self.integer(ids[0]), self.integer(ids[1]))
                else {
                    return match scalar {
                        Some(Scalar::Bool) => self.connective(operator, ids),
                        _ => self.any(result),
                    };
                };
                let operation = Operation {
                    operator,
                    scalar,
                    values: [&a, &b],
                    exprs: [left, right],
                };
                if evaluate::is_comparison(operator) {
                    return self.comparison(operator, scalar, [&a, &b], [left, right]);
                }
                let (value, narrowed) = self.arithmetic(operation, is_marked);
                if let Some(narrowed) = narrowed.filter(|_| scalar.size() >= 4) {
                    *expr = cast(narrowed, ty);
                }
                value
            }
            _ => unreachable!("it is no operation"),
        };
        match integer {
            Some(integer) => self.add(Value::Integer(integer.into())),
            None => self.any(result),
        }
    }

    /// The value, and the same operation in 32 bits if that gives it.
    fn arithmetic(
        &mut self,
        operation: Operation,
        is_marked: bool,
    ) -> (Option<Integer>, Option<Expr>) {
        use BinaryOp::*;
        let Operation {
            operator,
            scalar,
            values: [a, b],
            exprs,
        } = operation;
        let constant = self.range(b).single();
        let power = constant.map(|count| 1 << (count as u64 % (8 * scalar.size())));
        let by = |value| Integer::of(Polynomial::constant(value), Range::ALL);
        match (operator, constant, power) {
            (Add | Subtract | Multiply, ..) => self.ring(operation, is_marked),
            (ShiftLeft, _, Some(power)) => {
                let factor = self.scalars.number(power, scalar);
                let operation = Operation {
                    operator: Multiply,
                    values: [a, &by(power)],
                    exprs: [exprs[0], &factor],
                    ..operation
                };
                // Bits that are shifted out are no overflow.
                self.ring(operation, false)
            }
            (Divide | Remainder, ..) => self.division(operation),
            _ => {
                let a = self.exact(a, scalar);
                let is_natural = self.range(&a).low >= 0;
                let value = match (operator, constant, power) {
                    (ShiftRight, _, Some(power)) if is_natural => {
                        self.divided(Divide, &a, &by(power), scalar)
                    }
                    (And, Some(mask @ 1..), _)
                        if is_natural && mask & (mask + 1) == 0 && mask < SMALL =>
                    {
                        self.divided(Remainder, &a, &by(mask + 1), scalar)
                    }
                    _ => Some(self.bitwise(operator, &a, b, scalar)),
                };
                (value, None)
            }
        }
    }

    fn ring(&mut self, operation: Operation, is_marked: bool) -> (Option<Integer>, Option<Expr>) {
        let Operation {
            operator,
            scalar,
            values: [a, b],
            exprs,
        } = operation;
        if is_marked {
            [a, b]
                .into_iter()
                .for_each(|operand| self.expect_small(operand));
        }
        // Adding a huge constant is how a wrapping sum subtracts.
        let mut b = b.clone();
        if let Some(constant) = b.polynomial.as_constant().filter(|_| !is_marked) {
            let signed = scalar.sign_extend(constant as u64).into();
            b = Integer {
                is_meant: signed == constant,
                ..Integer::of(Polynomial::constant(signed), Range::ALL)
            };
        }
        let (left, right) = (self.range(a), self.range(&b));
        let (polynomial, range) = match operator {
            BinaryOp::Add => (a.polynomial.plus(&b.polynomial), left.plus(right)),
            BinaryOp::Subtract => (
                a.polynomial.minus(&b.polynomial),
                left.plus(right.negated()),
            ),
            _ => (a.polynomial.times(&b.polynomial), left.times(right)),
        };
        let Some(polynomial) = polynomial else {
            return (
                Range::of(scalar).covers(range).then(|| self.fresh(range)),
                None,
            );
        };
        let is_tame = is_marked
            || operator == BinaryOp::Add
            || Range::new(0, 1 << 10).covers(right) && operator == BinaryOp::Multiply;
        let mut value = Integer {
            is_meant: a.is_meant && b.is_meant && is_tame,
            ..Integer::of(polynomial, range)
        };
        let operands_fit = Range::I32.covers(left.hull(right));
        if value.is_meant && operands_fit && scalar.size() >= 4 {
            self.confine(&mut value, Range::I32, Premise::Sizes);
        }
        let narrowed = self.narrow_type(&[&value]).map(|narrow| {
            let [left, right] = exprs.map(|expr| self.low_half(expr, narrow));
            let (operation, ty) = (binary(left, operator, right), self.scalars.id(narrow));
            if narrow != Scalar::I32 || !operands_fit {
                return operation;
            }
            let kind = ExprKind::MustNotOverflow(operation.into(), self.location);
            Expr { kind, ty }
        });
        (Some(value), narrowed)
    }

    fn division(&mut self, operation: Operation) -> (Option<Integer>, Option<Expr>) {
        let Operation {
            operator,
            scalar,
            values: [a, b],
            exprs,
        } = operation;
        let (mut a, mut b) = (self.exact(a, scalar), self.exact(b, scalar));
        if scalar.size() == 8 && (a.is_uniform() || self.narrow_type(&[&a]).is_some()) {
            self.expect_small(&b);
            self.expect_small(&a);
        }
        let likely = if self.is_dry_run {
            Premise::None
        } else {
            Premise::Launch
        };
        // It has been checked for zero.
        if !self.confine(&mut b, Range::new(0, Range::ALL.high), likely) {
            return (None, None);
        }
        b.range.low = b.range.low.max(1);
        let is_natural = self.confine(&mut a, Range::new(0, Range::ALL.high), Premise::None);
        let is_remainder = operator == BinaryOp::Remainder && is_natural && !self.is_dry_run;
        let wraps = if is_remainder {
            self.wraps(&a, &b)
        } else {
            None
        };
        if wraps == Some(0) {
            return (Some(a), Some(exprs[0].clone()));
        }
        let value = match is_natural {
            true => self.divided(operator, &a, &b, scalar),
            false => Some(self.signed_division(operator, &a, &b, scalar)),
        };
        let Some(narrow) = self.narrow_type(&[&a, &b]).filter(|_| scalar.size() >= 4) else {
            return (value, None);
        };
        let narrow = if is_natural { Scalar::U32 } else { narrow };
        let [left, right] = exprs.map(|expr| self.low_half(expr, narrow));
        let is_short = self.range(&a).high.max(self.range(&b).high) <= Range::I32.high;
        if wraps == Some(1) {
            let is_over = self
                .scalars
                .compare(left.clone(), BinaryOp::GreaterEqual, right.clone());
            let mask = binary(
                build::constant(0, right.ty),
                BinaryOp::Subtract,
                cast(is_over, right.ty),
            );
            return (
                value,
                Some(binary(
                    left,
                    BinaryOp::Subtract,
                    binary(right, BinaryOp::And, mask),
                )),
            );
        }
        let narrowed = match self.reciprocal(&b) {
            Some(reciprocal) => {
                let quotient = match is_natural {
                    true => self.multiplied(left.clone(), reciprocal, is_short),
                    false => self.multiplied_signed(left.clone(), reciprocal),
                };
                match operator {
                    BinaryOp::Divide => quotient,
                    _ => binary(
                        left,
                        BinaryOp::Subtract,
                        binary(quotient, BinaryOp::Multiply, right),
                    ),
                }
            }
            None => binary(left, operator, right),
        };
        (value, Some(narrowed))
    }

    /// How often a variable divisor fits into the dividend at most, if that is never or once, as on
    /// a periodic grid.
    fn wraps(&mut self, dividend: &Integer, divisor: &Integer) -> Option<u32> {
        let (whole, by) = (&dividend.polynomial, &divisor.polynomial);
        by.as_atom()?;
        // One adds the divisor to what is about to step below zero, and so is below the divisor.
        let position = whole.minus(by)?;
        if !position.atoms().any(|atom| atom == by.top()) {
            let slack = by.minus(&position)?.offset(position.constant_term() - 1);
            if self.prover.shows(&slack, Premise::Launch) {
                self.prover.facts.assume(Fact::Defines(slack));
            }
        }
        let room = by.minus(whole)?.offset(-1);
        let rooms = [room.clone(), room.plus(by)?];
        (0..)
            .zip(rooms)
            .find_map(|(count, room)| self.prover.shows(&room, Premise::None).then_some(count))
    }

    /// Of exact values, with `a >= 0` and `b >= 1`.
    fn divided(
        &mut self,
        operator: BinaryOp,
        a: &Integer,
        b: &Integer,
        scalar: Scalar,
    ) -> Option<Integer> {
        let (dividend, divisor) = (self.range(a), self.range(b));
        let (dividend, divisor) = (
            dividend.meet(Range::of(scalar)),
            Range::new(divisor.low.max(1), divisor.high.max(1)),
        );
        if dividend.high < divisor.low {
            let zero = Integer::of(Polynomial::default(), Range::ALL);
            return Some(if operator == BinaryOp::Divide {
                zero
            } else {
                a.clone()
            });
        }
        let (whole, by) = (&a.polynomial, &b.polynomial);
        let mut quotient = self.atom_for(
            Uniform::Quotient(whole.clone(), by.clone()),
            &[a, b],
            scalar,
        );
        quotient.range = Range::new(
            dividend.low.max(0) / divisor.high,
            dividend.high / divisor.low,
        );
        let rest = whole.minus(&quotient.polynomial.times(by)?)?;
        let facts = &mut self.prover.facts;
        facts.assume(Fact::Defines(by.clone().offset(-1)));
        facts.define_within(&quotient.polynomial, quotient.range);
        facts.assume(Fact::Defines(by.minus(&rest)?.offset(-1)));
        facts.assume(Fact::Defines(rest.clone()));
        if operator == BinaryOp::Divide {
            return Some(quotient);
        }
        let definition = Uniform::Operation(operator, scalar, whole.clone(), by.clone());
        let mut remainder = self.atom_for(definition, &[a, b], scalar);
        remainder.range = Range::new(0, dividend.high.min(divisor.high - 1));
        let (facts, value) = (&mut self.prover.facts, &remainder.polynomial);
        facts.define_within(value, remainder.range);
        for slack in [
            rest.minus(value)?,
            value.minus(&rest)?,
            by.minus(value)?.offset(-1),
        ] {
            facts.assume(Fact::Defines(slack));
        }
        Some(remainder)
    }

    /// The dividend may be negative.
    fn signed_division(
        &mut self,
        operator: BinaryOp,
        a: &Integer,
        b: &Integer,
        scalar: Scalar,
    ) -> Integer {
        let (dividend, divisor) = (self.range(a), self.range(b));
        let definition =
            Uniform::Operation(operator, scalar, a.polynomial.clone(), b.polynomial.clone());
        let mut result = self.atom_for(definition, &[a, b], scalar);
        result.range = dividend.hull(Range::exactly(0));
        let facts = &mut self.prover.facts;
        if operator == BinaryOp::Remainder {
            result.range = result
                .range
                .meet(Range::new(1 - divisor.high, divisor.high - 1));
            for sign in [1, -1] {
                let slack = b.polynomial.plus_times(sign, &result.polynomial);
                slack
                    .into_iter()
                    .for_each(|slack| facts.assume(Fact::Defines(slack.offset(-1))));
            }
        }
        facts.define_within(&result.polynomial, result.range);
        result
    }

    /// `a` is exact.
    fn bitwise(&mut self, operator: BinaryOp, a: &Integer, b: &Integer, scalar: Scalar) -> Integer {
        use BinaryOp::*;
        let is_shift = matches!(operator, ShiftLeft | ShiftRight);
        // A count has a type of its own, but only its low bits matter.
        let b = &if is_shift {
            b.clone()
        } else {
            self.exact(b, scalar)
        };
        let (left, right, all) = (self.range(a), self.range(b), Range::of(scalar));
        let definition =
            Uniform::Operation(operator, scalar, a.polynomial.clone(), b.polynomial.clone());
        let mut result = self.atom_for(definition, &[a, b], scalar);
        let counts = Range::new(0, 8 * i128::from(scalar.size()) - 1);
        let counts = if counts.covers(right) && right.low <= right.high {
            right
        } else {
            counts
        };
        let mut below = Vec::new();
        result.range = match operator {
            ShiftLeft => {
                let product = left.times(Range::new(1 << counts.low, 1 << counts.high));
                if all.covers(product) { product } else { all }
            }
            ShiftRight => {
                below.extend((left.low >= 0).then_some(a));
                let ends =
                    [counts.low, counts.high].map(|by| Range::new(left.low >> by, left.high >> by));
                ends[0].hull(ends[1])
            }
            And => {
                below.extend(
                    [(a, left), (b, right)]
                        .iter()
                        .filter(|one| one.1.low >= 0)
                        .map(|one| one.0),
                );
                let masks = below.iter().map(|mask| self.range(mask).high);
                masks.min().map_or(all, |most| Range::new(0, most))
            }
            _ if left.low >= 0 && right.low >= 0 => {
                let ones =
                    u128::MAX.unbounded_shr((left.high | right.high).leading_zeros()) as i128;
                let least = if operator == Or {
                    left.low.max(right.low)
                } else {
                    0
                };
                Range::new(least, ones.min(left.high + right.high))
            }
            _ => all,
        };
        let facts = &mut self.prover.facts;
        facts.define_within(&result.polynomial, result.range);
        for slack in below
            .iter()
            .filter_map(|mask| mask.polynomial.minus(&result.polynomial))
        {
            facts.assume(Fact::Defines(slack));
        }
        result
    }

    /// Of a product of two `u64`, by which `checked_mul` and its kin test for overflow.
    pub(super) fn high_half(&mut self, factors: &[Id]) -> Id {
        let range = |&id: &Id| {
            let factor = self.integer(id).map_or(Range::ALL, |factor| {
                let factor = self.exact(&factor, Scalar::U64);
                self.range(&factor)
            });
            factor.meet(Range::of(Scalar::U64))
        };
        let product = factors
            .iter()
            .map(range)
            .fold(Range::exactly(1), Range::times);
        match product.has_high() {
            true => {
                let half = self.fresh(Range::new(0, product.high >> 64));
                self.add(Value::Integer(half.into()))
            }
            false => self.any(Some(Scalar::U64)),
        }
    }

    /// The multiplier and the shift that stand for a divisor that is fixed for the launch.
    fn reciprocal(&mut self, divisor: &Integer) -> Option<[Expr; 2]> {
        if !self.is_entry
            || self.is_dry_run
            || !divisor.is_uniform()
            || self.range(divisor).single().is_some()
            || self.derived.len() >= 2 * MAX_DIVISORS
            || self.kernel.argument_bytes() > MAX_ARGUMENT_BYTES
        {
            return None;
        }
        let divisor = || divisor.polynomial.clone();
        let both = [
            ("multiplier", Derived::Multiplier(divisor())),
            ("shift", Derived::Shift(divisor())),
        ];
        Some(both.map(|(name, derived)| {
            let (position, ty) = (self.prover.derive(derived), self.scalars.id(Scalar::U32));
            if position == self.derived.len() {
                self.derived
                    .push(build::new_local(&mut self.locals, name, ty).0);
            }
            build::load(build::local(self.derived[position], ty), self.location)
        }))
    }

    /// The quotient of a `u32`. If both operands are below 2^31, the sum cannot overflow.
    fn multiplied(&self, dividend: Expr, [multiplier, shift]: [Expr; 2], is_short: bool) -> Expr {
        let [word, wide] = [Scalar::U32, Scalar::U64].map(|scalar| self.scalars.id(scalar));
        let product = binary(
            cast(dividend.clone(), wide),
            BinaryOp::Multiply,
            cast(multiplier, wide),
        );
        let high = binary(product, BinaryOp::ShiftRight, build::constant(32, word));
        let ty = if is_short { word } else { wide };
        let sum = binary(cast(high, ty), BinaryOp::Add, cast(dividend, ty));
        cast(binary(sum, BinaryOp::ShiftRight, shift), word)
    }

    /// The quotient of an `i32`, by way of its magnitude. The sum is below 2^32 even for 2^31.
    fn multiplied_signed(&self, dividend: Expr, reciprocal: [Expr; 2]) -> Expr {
        let [word, signed] = [Scalar::U32, Scalar::I32].map(|scalar| self.scalars.id(scalar));
        let sign = binary(
            dividend.clone(),
            BinaryOp::ShiftRight,
            build::constant(31, word),
        );
        let with_sign = |value| {
            binary(
                binary(value, BinaryOp::Xor, sign.clone()),
                BinaryOp::Subtract,
                sign.clone(),
            )
        };
        let quotient = self.multiplied(cast(with_sign(dividend), word), reciprocal, true);
        with_sign(cast(quotient, signed))
    }
}

#[derive(Clone, Copy)]
struct Operation<'a> {
    operator: BinaryOp,
    scalar: Scalar,
    values: [&'a Integer; 2],
    exprs: [&'a Expr; 2],
}
