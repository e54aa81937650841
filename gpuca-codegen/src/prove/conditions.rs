//! Values of `bool`: what they imply, and when they hold.

use std::rc::Rc;

use gpuca_ir::{BinaryOp, Expr, Scalar};

use super::{
    Analysis, Id, Value,
    arithmetic::Integer,
    facts::{Case, Fact},
    guards::Condition,
    polynomial::Polynomial,
    prover::{Premise, Prover},
    range::Range,
};

/// A deeper condition is unknown, since a shared part is searched once for each use.
const MAX_SIZE: u32 = 64;

pub enum Truth {
    Unknown,
    Constant(bool),
    /// `left < right`
    Less(Side, Side),
    Equal(Side, Side),
    Not(Rc<Truth>),
    And(Rc<Truth>, Rc<Truth>),
    /// A phi: its value on each path, and what holds there.
    Join(Vec<(Rc<Truth>, Rc<[Fact]>)>),
}

/// An operand of a comparison.
#[derive(Clone)]
pub struct Side {
    exact: Polynomial,
    /// If `exact` is an atom for a value that may have wrapped: that value, and its type.
    unwrapped: Option<(Integer, Scalar)>,
}

impl Truth {
    fn size(&self) -> u32 {
        1 + match self {
            Self::Not(inner) => inner.size(),
            Self::And(left, right) => left.size() + right.size(),
            Self::Join(cases) => cases.iter().map(|case| case.0.size()).sum(),
            _ => 0,
        }
    }
}

impl Analysis<'_, '_> {
    pub(super) fn truth(&self, id: Id) -> Rc<Truth> {
        match &self.values[id as usize] {
            Value::Truth(truth) => Rc::clone(truth),
            _ => Truth::Unknown.into(),
        }
    }

    pub(super) fn add_truth(&mut self, truth: Truth) -> Id {
        let truth = if truth.size() > MAX_SIZE {
            Truth::Unknown
        } else {
            truth
        };
        self.add(Value::Truth(truth.into()))
    }

    pub(super) fn negation(&mut self, id: Id) -> Id {
        self.add_truth(Truth::Not(self.truth(id)))
    }

    pub(super) fn connective(&mut self, operator: BinaryOp, ids: [Id; 2]) -> Id {
        let ([left, right], not) = (ids.map(|id| self.truth(id)), |truth| {
            Rc::new(Truth::Not(truth))
        });
        self.add_truth(match operator {
            BinaryOp::And => Truth::And(left, right),
            BinaryOp::Or => Truth::Not(Truth::And(not(left), not(right)).into()),
            _ => Truth::Unknown,
        })
    }

    /// Also narrows the operands.
    pub(super) fn comparison(
        &mut self,
        operator: BinaryOp,
        scalar: Scalar,
        [a, b]: [&Integer; 2],
        exprs: [&mut Box<Expr>; 2],
    ) -> Id {
        for (one, other) in [(a, b), (b, a)] {
            if scalar.size() == 8 && !other.is_uniform() && self.narrow_type(&[other]).is_some() {
                self.expect_small(one);
            }
        }
        let exact = [a, b].map(|value| self.exact(value, scalar));
        // Extending the sign keeps the unsigned order too, so a negative value needs no 64 bits.
        let narrow = (self.narrow_type(&[&exact[0], &exact[1]])).or_else(|| {
            self.narrow_type(&[a, b])
                .and((!scalar.is_signed()).then_some(Scalar::U32))
        });
        if let Some(narrow) = narrow.filter(|_| scalar.size() >= 4) {
            for expr in exprs {
                **expr = self.low_half(expr, narrow);
            }
        }
        let side = |value: &Integer, exact: &Integer| Side {
            exact: exact.polynomial.clone(),
            unwrapped: (exact.polynomial != value.polynomial).then(|| (value.clone(), scalar)),
        };
        let (a, b) = (side(a, &exact[0]), side(b, &exact[1]));
        self.add_truth(match operator {
            BinaryOp::Less => Truth::Less(a, b),
            BinaryOp::Greater => Truth::Less(b, a),
            BinaryOp::GreaterEqual => Truth::Not(Truth::Less(a, b).into()),
            BinaryOp::LessEqual => Truth::Not(Truth::Less(b, a).into()),
            BinaryOp::Equal => Truth::Equal(a, b),
            _ => Truth::Not(Truth::Equal(a, b).into()),
        })
    }

    pub(super) fn truth_as_integer(&mut self, id: Id) -> Integer {
        let (truth, value) = (self.truth(id), self.fresh(Range::of(Scalar::Bool)));
        let cases = [false, true].map(|holds| Case {
            value: Polynomial::constant(holds.into()),
            facts: self.prover.implied(&truth, holds).into(),
        });
        self.prover.facts.about_mut(value.polynomial.top()).cases = Some(cases.into());
        value
    }
}

impl Prover<'_> {
    pub(super) fn assume_truth(&mut self, truth: &Truth, holds: bool) {
        for fact in self.implied(truth, holds) {
            self.facts.assume(fact);
        }
    }

    fn implied(&self, truth: &Truth, holds: bool) -> Vec<Fact> {
        match (truth, holds) {
            (Truth::Not(inner), _) => self.implied(inner, !holds),
            (Truth::And(left, right), true) => {
                [left, right].map(|one| self.implied(one, true)).concat()
            }
            (Truth::Less(left, right), true) => self.ordered(left, right, 1),
            (Truth::Less(left, right), false) => self.ordered(right, left, 0),
            (Truth::Equal(left, right), _) => {
                let mut facts = match holds {
                    true => [self.ordered(left, right, 0), self.ordered(right, left, 0)].concat(),
                    false => Vec::from_iter(left.exact.minus(&right.exact).map(Fact::NotZero)),
                };
                facts.extend(self.only_case(left, right, holds).into_iter().flatten());
                facts
            }
            (Truth::Join(cases), _) => {
                let is_possible = |case: &&(Rc<Truth>, _)| !matches!(*case.0, Truth::Constant(value) if value != holds);
                match cases.iter().filter(is_possible).collect::<Vec<_>>()[..] {
                    [(value, facts)] => [facts.to_vec(), self.implied(value, holds)].concat(),
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// The facts of `low + gap <= high`.
    fn ordered(&self, low: &Side, high: &Side, gap: i128) -> Vec<Fact> {
        let mut facts =
            Vec::from_iter(high.exact.minus(&low.exact).map(|slack| slack.offset(-gap)));
        // A negative number wraps to a huge one, so a small one has not wrapped.
        if let Some((value, scalar)) = &low.unwrapped
            && let (range, all) = (
                value.range.meet(self.facts.range(&value.polynomial)),
                Range::of(*scalar),
            )
            && all.low == 0
            && range.high <= all.high
            && range.low + all.high >= self.facts.range(&high.exact).high
        {
            facts.push(value.polynomial.clone());
            facts.extend(
                high.exact
                    .minus(&value.polynomial)
                    .map(|slack| slack.offset(-gap)),
            );
        }
        facts.into_iter().map(Fact::AtLeastZero).collect()
    }

    /// If a phi, such as an `Option`'s tag, can pass the test by only one path: what holds there.
    fn only_case(&self, phi: &Side, other: &Side, is_equal: bool) -> Option<Vec<Fact>> {
        let (cases, tested) = (
            self.facts.about(phi.exact.as_atom()?).cases.as_ref()?,
            other.exact.as_constant()?,
        );
        let mut possible = (cases.iter()).filter(|case| {
            case.value
                .as_constant()
                .is_none_or(|value| (value == tested) == is_equal)
        });
        let only = possible.next().filter(|_| possible.next().is_none())?;
        Some(only.facts.to_vec())
    }

    /// A condition under which the value is `wanted` on the current path.
    pub(super) fn when(&mut self, truth: &Truth, wanted: bool, premise: Premise) -> Condition {
        match (truth, wanted) {
            (Truth::Constant(value), _) if *value == wanted => Condition::TRUE,
            (Truth::Constant(_) | Truth::Unknown, _) => Condition::FALSE,
            (Truth::Not(inner), _) => self.when(inner, !wanted, premise),
            (Truth::And(left, right), true) => self
                .when(left, true, premise)
                .and(|| self.when(right, true, premise)),
            (Truth::And(left, right), false) => match self.when(left, false, premise) {
                always if always.is_true() => always,
                sometimes => sometimes.or(self.when(right, false, premise)),
            },
            (Truth::Less(left, right), true) => self.when_ordered(left, right, 1, premise),
            (Truth::Less(left, right), false) => self.when_ordered(right, left, 0, premise),
            (Truth::Equal(left, right), true) => (self.when_ordered(left, right, 0, premise))
                .and(|| self.when_ordered(right, left, 0, premise)),
            (Truth::Equal(left, right), false) => {
                match self.when_ordered(right, left, 1, premise) {
                    always if always.is_true() => always,
                    sometimes => sometimes.or(self.when_ordered(left, right, 1, premise)),
                }
            }
            (Truth::Join(cases), _) => cases.iter().fold(Condition::TRUE, |all, (value, facts)| {
                all.and(|| self.in_case(facts, premise, |this| this.when(value, wanted, premise)))
            }),
        }
    }

    fn when_ordered(&mut self, low: &Side, high: &Side, gap: i128, premise: Premise) -> Condition {
        let mut search = |value: Option<Polynomial>| {
            value.map_or(Condition::FALSE, |value| self.search(&value, premise))
        };
        let direct = search(high.exact.minus(&low.exact).map(|slack| slack.offset(-gap)));
        let is_wrapped = low.unwrapped.is_some() || high.unwrapped.is_some();
        if !is_wrapped || direct.is_true() || matches!(premise, Premise::None | Premise::Sizes) {
            return direct;
        }
        // Between the type's ends, neither side has wrapped.
        let [least, most] = [low, high].map(|side| {
            side.unwrapped
                .as_ref()
                .map_or(&side.exact, |one| &one.0.polynomial)
        });
        let mut slacks = vec![most.minus(least).map(|slack| slack.offset(-gap))];
        if let Some((_, scalar)) = &low.unwrapped {
            slacks.push(Some(least.clone().offset(-Range::of(*scalar).low)));
        }
        if let Some((_, scalar)) = &high.unwrapped {
            slacks.push(Some(most.clone().negated().offset(Range::of(*scalar).high)));
        }
        direct
            .or((slacks.into_iter()).fold(Condition::TRUE, |all, slack| all.and(|| search(slack))))
    }
}
