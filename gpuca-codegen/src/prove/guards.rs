//! Conditions on a launch's sizes and arguments, under which a variant is right.

use std::collections::{BTreeSet, HashMap};

use gpuca_ir::{BinaryOp, Scalar, evaluate};

use super::polynomial::{Atom, Polynomial};
use crate::launch::{Input, Packed, number};

/// How the host computes an atom that is fixed for a launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    Input(Input),
    /// Rounded down.
    Quotient(Polynomial, Polynomial),
    Operation(BinaryOp, Scalar, Polynomial, Polynomial),
    /// Rust's `as`.
    Wrapped(Polynomial, Scalar),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    AtLeastZero(Polynomial),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn is_true(&self) -> bool {
        matches!(self, Self::All(parts) if parts.is_empty())
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::Any(parts) if parts.is_empty())
    }

    pub fn and(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_false() {
            return self;
        }
        match other() {
            other if other.is_false() => other,
            other => Self::gather([self.conjuncts(), other.conjuncts()], Self::All),
        }
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_true() || other.is_true() {
            return Self::TRUE;
        }
        let alternatives = |condition| match condition {
            Self::Any(parts) => parts,
            other => vec![other],
        };
        let (mut old, mut new) = (alternatives(self), alternatives(other));
        new.retain(|new| !old.iter().any(|old| new.plainly_implies(old)));
        old.retain(|old| !new.iter().any(|new| old.plainly_implies(new)));
        Self::gather([old, new], Self::Any)
    }

    /// Whether it does whatever the atoms are.
    pub fn plainly_implies(&self, other: &Self) -> bool {
        self.implies(other, &|slack| {
            slack.as_constant().is_some_and(|slack| slack >= 0)
        })
    }

    /// `is_natural` tells whether a polynomial is never negative.
    pub fn implies(&self, other: &Self, is_natural: &impl Fn(&Polynomial) -> bool) -> bool {
        match (self, other) {
            (Self::AtLeastZero(one), Self::AtLeastZero(other)) => {
                other.minus(one).is_some_and(|slack| is_natural(&slack))
            }
            (Self::Any(parts), _) => parts.iter().all(|part| part.implies(other, is_natural)),
            (_, Self::All(parts)) => parts.iter().all(|part| self.implies(part, is_natural)),
            (_, Self::Any(parts)) => parts.iter().any(|part| self.implies(part, is_natural)),
            (Self::All(parts), _) => parts.iter().any(|part| part.implies(other, is_natural)),
        }
    }

    pub fn conjuncts(self) -> Vec<Self> {
        match self {
            Self::All(parts) => parts,
            other => vec![other],
        }
    }

    pub fn comparisons(&self) -> usize {
        match self {
            Self::AtLeastZero(_) => 1,
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::comparisons).sum(),
        }
    }

    fn gather([mut parts, more]: [Vec<Self>; 2], join: fn(Vec<Self>) -> Self) -> Self {
        for part in more {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        match parts.len() {
            1 => parts.remove(0),
            _ => join(parts),
        }
    }

    fn holds(&self, atoms: &[Option<i128>]) -> bool {
        match self {
            Self::AtLeastZero(value) => value_of(value, atoms).is_some_and(|value| value >= 0),
            Self::All(parts) => parts.iter().all(|part| part.holds(atoms)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(atoms)),
        }
    }
}

/// `None` where it overflows or divides by zero. A guard on such a value fails.
pub fn value_of(polynomial: &Polynomial, atoms: &[Option<i128>]) -> Option<i128> {
    let mut sum = 0_i128;
    for (factors, mut term) in polynomial.terms() {
        for atom in factors {
            term = term.checked_mul(atoms[atom as usize - 1]?)?;
        }
        sum = sum.checked_add(term)?;
    }
    Some(sum)
}

/// Modulo 2^128, which is enough for what wraps to a type.
fn wrapped_value_of(polynomial: &Polynomial, atoms: &[Option<i128>]) -> Option<i128> {
    polynomial
        .terms()
        .try_fold(0_i128, |sum, (mut factors, coefficient)| {
            let product = factors.try_fold(coefficient, |product, atom| {
                Some(product.wrapping_mul(atoms[atom as usize - 1]?))
            });
            Some(sum.wrapping_add(product?))
        })
}

impl Uniform {
    /// `earlier` has the values of the atoms before it.
    pub fn evaluate(&self, launch: &Packed, earlier: &[Option<i128>]) -> Option<i128> {
        let value = |polynomial| wrapped_value_of(polynomial, earlier);
        match self {
            Self::Input(input) => Some(launch.input(*input)),
            Self::Quotient(dividend, by) => {
                value_of(dividend, earlier)?.checked_div_euclid(value_of(by, earlier)?)
            }
            Self::Operation(operator, scalar, left, right) => {
                let [left, right] =
                    [value(left)?, value(right)?].map(|n| scalar.truncate(n as u64));
                let bits = evaluate::binary(*operator, *scalar, left, right);
                Some(number(*scalar, bits))
            }
            Self::Wrapped(whole, scalar) => Some(number(*scalar, value(whole)? as u64)),
        }
    }
}

/// A `u32` that the host works out for each launch, and passes after the kernel's own arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Derived {
    /// With `Shift`, replaces a division: `n / d` is `((n * multiplier >> 32) + n) >> shift` for
    /// every `u32` (Granlund and Montgomery, 1994).
    Multiplier(Polynomial),
    Shift(Polynomial),
    Value(Polynomial),
}

impl Derived {
    fn source(&self) -> &Polynomial {
        let (Self::Multiplier(value) | Self::Shift(value) | Self::Value(value)) = self;
        value
    }

    fn evaluate(&self, atoms: &[Option<i128>]) -> u32 {
        // No thread divides by any other number.
        let value =
            wrapped_value_of(self.source(), atoms).and_then(|value| u32::try_from(value).ok());
        let value = u64::from(value.unwrap_or(1).max(1));
        let power = value.next_power_of_two();
        match self {
            Self::Multiplier(_) => (((power - value) << 32) / value + 1) as u32,
            Self::Shift(_) => power.ilog2(),
            Self::Value(_) => value as u32,
        }
    }
}

/// What a variant asks of a launch.
#[derive(Clone, Debug, Default)]
pub struct Guards {
    /// By atom, counted from 1.
    pub(super) atoms: Vec<Uniform>,
    pub(super) known: HashMap<Uniform, Atom>,
    pub(super) conditions: Vec<Condition>,
    pub(super) derived: Vec<Derived>,
    /// The indices of the atoms that those need, in ascending order.
    needed: Vec<usize>,
}

impl Guards {
    /// Call this after the last guard has been added.
    pub(super) fn finish(&mut self) {
        let mut wanted: BTreeSet<Atom> = BTreeSet::new();
        let mut conditions: Vec<_> = self.conditions.iter().collect();
        while let Some(condition) = conditions.pop() {
            match condition {
                Condition::AtLeastZero(value) => wanted.extend(value.atoms()),
                Condition::All(parts) | Condition::Any(parts) => conditions.extend(parts),
            }
        }
        wanted.extend(self.derived.iter().flat_map(|one| one.source().atoms()));
        while let Some(atom) = wanted.pop_last() {
            self.needed.insert(0, atom as usize - 1);
            match &self.atoms[atom as usize - 1] {
                Uniform::Input(_) => {}
                Uniform::Wrapped(value, _) => wanted.extend(value.atoms()),
                Uniform::Quotient(a, b) | Uniform::Operation(_, _, a, b) => {
                    wanted.extend(a.atoms().chain(b.atoms()));
                }
            }
        }
    }

    fn values(&self, launch: &Packed) -> Vec<Option<i128>> {
        let mut values = vec![None; self.atoms.len()];
        for &index in &self.needed {
            values[index] = self.atoms[index].evaluate(launch, &values);
        }
        values
    }

    /// The numbers of the conditions that the launch breaks, or else the derived arguments.
    pub fn test(&self, launch: &Packed) -> Result<Vec<u32>, Vec<usize>> {
        let values = self.values(launch);
        let broken = (0..self.conditions.len()).filter(|&at| !self.conditions[at].holds(&values));
        match broken.collect::<Vec<_>>() {
            none if none.is_empty() => Ok(self
                .derived
                .iter()
                .map(|one| one.evaluate(&values))
                .collect()),
            broken => Err(broken),
        }
    }

    /// All that [`Guards::test`] reads of a launch.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.needed
            .iter()
            .filter_map(|&index| match self.atoms[index] {
                Uniform::Input(input) => Some(input),
                _ => None,
            })
    }

    /// A line for each condition.
    pub fn describe(&self, name: &impl Fn(Input) -> String) -> Vec<String> {
        (self.conditions.iter())
            .map(|condition| self.condition_text(condition, name))
            .collect()
    }

    fn condition_text(&self, condition: &Condition, name: &impl Fn(Input) -> String) -> String {
        let join = |parts: &[Condition], word| {
            let parts = parts.iter().map(|part| match part {
                Condition::AtLeastZero(_) => self.condition_text(part, name),
                _ => format!("({})", self.condition_text(part, name)),
            });
            parts.collect::<Vec<_>>().join(word)
        };
        match condition {
            Condition::AtLeastZero(value) => {
                let [low, high] = [-1, 1].map(|sign| self.terms_text(value, sign, name));
                format!("{low} <= {high}")
            }
            Condition::All(parts) => join(parts, " and "),
            Condition::Any(parts) => join(parts, " or "),
        }
    }

    /// The sum of the terms with this sign, without it.
    fn terms_text(
        &self,
        value: &Polynomial,
        sign: i128,
        name: &impl Fn(Input) -> String,
    ) -> String {
        let terms = value.terms().filter(|term| term.1.signum() == sign);
        let terms = terms.map(|(atoms, factor)| {
            let mut factors: Vec<_> = atoms.map(|atom| self.atom_text(atom, name)).collect();
            if factor != sign || factors.is_empty() {
                factors.insert(0, factor.abs().to_string());
            }
            factors.join(" * ")
        });
        (terms.reduce(|sum, term| format!("{sum} + {term}"))).unwrap_or_else(|| "0".to_owned())
    }

    fn atom_text(&self, atom: Atom, name: &impl Fn(Input) -> String) -> String {
        let text = |value| match [1, -1].map(|sign| self.terms_text(value, sign, name)) {
            [plus, minus] if minus != "0" => format!(
                "({plus} - {})",
                if minus.contains(" + ") {
                    format!("({minus})")
                } else {
                    minus
                }
            ),
            [plus, _] if plus.contains(' ') => format!("({plus})"),
            [plus, _] => plus,
        };
        match &self.atoms[atom as usize - 1] {
            Uniform::Input(input) => name(*input),
            Uniform::Quotient(left, right) => format!("({} / {})", text(left), text(right)),
            Uniform::Operation(operator, _, left, right) => {
                format!("({} {} {})", text(left), operator.symbol(), text(right))
            }
            Uniform::Wrapped(value, scalar) => format!("({} as {})", text(value), scalar.name()),
        }
    }
}
