//! Polynomials with integer coefficients, over unbounded integers.

use std::cmp::Ordering;

/// An integer that the analysis does not look into. Never 0. One that is defined later is larger.
pub type Atom = u32;

/// A product of up to four atoms, the largest in the highest bits. 0 is the empty product.
type Monomial = u128;

/// Larger coefficients come only from hashes, and would overflow the ranges.
const MAX_COEFFICIENT: u128 = 1 << 100;
const MAX_TERMS: usize = 24;

/// The terms are in descending order, and none is zero. What would grow too large gives `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Monomial, i128)>);

/// The atoms of a monomial, largest first.
#[derive(Clone, Copy)]
pub struct Factors(Monomial);

impl Iterator for Factors {
    type Item = Atom;

    fn next(&mut self) -> Option<Atom> {
        let first = (self.0 >> 96) as Atom;
        self.0 <<= 32;
        (first != 0).then_some(first)
    }
}

fn product(mut a: Monomial, mut b: Monomial) -> Option<Monomial> {
    let mut result = 0;
    for shift in [96, 64, 32, 0] {
        let larger = if a >= b { &mut a } else { &mut b };
        result |= *larger >> 96 << shift;
        *larger <<= 32;
    }
    (a == 0 && b == 0).then_some(result)
}

fn quotient(whole: Monomial, mut part: Monomial) -> Option<Monomial> {
    let mut rest = 0;
    for atom in Factors(whole).map(|atom| Monomial::from(atom) << 96) {
        if part >> 96 << 96 == atom {
            part <<= 32;
        } else {
            rest = product(rest, atom)?;
        }
    }
    (part == 0).then_some(rest)
}

impl Polynomial {
    pub fn constant(value: i128) -> Self {
        Self(Vec::from_iter((value != 0).then_some((0, value))))
    }

    pub fn atom(atom: Atom) -> Self {
        Self(vec![(Monomial::from(atom) << 96, 1)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (Factors, i128)> {
        (self.0.iter()).map(|&(monomial, factor)| (Factors(monomial), factor))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms().flat_map(|(factors, _)| factors)
    }

    /// The largest atom, or 0 for a constant.
    pub fn top(&self) -> Atom {
        self.0.first().map_or(0, |term| (term.0 >> 96) as Atom)
    }

    pub fn constant_term(&self) -> i128 {
        match self.0.last() {
            Some(&(0, value)) => value,
            _ => 0,
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.top() == 0).then(|| self.constant_term())
    }

    pub fn as_atom(&self) -> Option<Atom> {
        matches!(self.0[..], [(monomial, 1)] if monomial != 0 && monomial << 32 == 0)
            .then(|| self.top())
    }

    /// `self + factor * other`
    pub fn plus_times(&self, factor: i128, other: &Self) -> Option<Self> {
        let (left, right) = (&self.0[..], &other.0[..]);
        let (mut terms, mut i, mut j) = (Vec::with_capacity(left.len() + right.len()), 0, 0);
        while j < right.len() {
            let (monomial, mut value) = (right[j].0, right[j].1.checked_mul(factor)?);
            match left.get(i).map(|term| term.0.cmp(&monomial)) {
                Some(Ordering::Greater) => {
                    terms.push(left[i]);
                    i += 1;
                    continue;
                }
                Some(Ordering::Equal) => {
                    value = value.checked_add(left[i].1)?;
                    i += 1;
                }
                _ => {}
            }
            j += 1;
            if value.unsigned_abs() > MAX_COEFFICIENT {
                return None;
            }
            if value != 0 {
                terms.push((monomial, value));
            }
        }
        terms.extend_from_slice(&left[i..]);
        (terms.len() <= MAX_TERMS).then_some(Self(terms))
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.plus_times(1, other)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_times(-1, other)
    }

    /// The value is far below `MAX_COEFFICIENT`.
    pub fn offset(mut self, value: i128) -> Self {
        let sum = self.constant_term() + value;
        self.0.pop_if(|term| term.0 == 0);
        self.0.extend((sum != 0).then_some((0, sum)));
        self
    }

    pub fn negated(mut self) -> Self {
        self.0.iter_mut().for_each(|term| term.1 = -term.1);
        self
    }

    /// `-self - 1`, which is at least zero exactly where `self` is not.
    pub fn opposite(&self) -> Self {
        self.clone().negated().offset(-1)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut sum = Self::default();
        for &(monomial, factor) in &other.0 {
            if monomial == 0 {
                return sum.plus_times(factor, self);
            }
            // Multiplying by a monomial keeps the order.
            let terms = (self.0.iter()).map(|term| Some((product(term.0, monomial)?, term.1)));
            sum = sum.plus_times(factor, &Self(terms.collect::<Option<_>>()?))?;
        }
        Some(sum)
    }

    /// The exact quotient, if the divisor is one term that divides each of these, or is the same.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let [(monomial, factor)] = divisor.0[..] else {
            return (self == divisor).then(|| Self::constant(1));
        };
        let divide = |term: &(Monomial, i128)| {
            let value = (term.1 % factor == 0).then(|| term.1 / factor)?;
            Some((quotient(term.0, monomial)?, value))
        };
        Some(Self(self.0.iter().map(divide).collect::<Option<_>>()?))
    }

    /// As `coefficient * top + rest`. The coefficient holds the top atom too, if that has a power.
    pub fn split(&self) -> (Self, Self) {
        let top = Monomial::from(self.top());
        let (with, without) = (self.0).split_at(self.0.partition_point(|term| term.0 >> 96 == top));
        let coefficient = with.iter().map(|term| (term.0 << 32, term.1));
        (Self(coefficient.collect()), Self(without.to_vec()))
    }
}
