//! Proves that a polynomial is not negative, or finds a condition under which it is not.
//!
//! The search replaces the latest atom by one of its bounds, as in Fourier-Motzkin elimination,
//! until the ranges decide, or only atoms are left that can be tested early: by the host before the
//! launch, or by the thread before a loop.

use gpuca_ir::BinaryOp;

use super::{
    facts::{Bound, Case, FIRST_VARYING, Fact, Facts},
    guards::{Condition, Derived, Guards, Uniform, value_of},
    polynomial::{Atom, Factors, Polynomial},
    range::Range,
};
use crate::launch::{Input, Packed};

/// Sizes are first assumed to be at most this, so that the sum of two fits an `i32`.
pub const SMALL: i128 = 1 << 30;

/// The steps of one search, and of all searches for one variant.
const STEPS_OF_A_CHECK: u32 = 400;
const STEPS_OF_A_BRANCH: u32 = 40;
const STEPS_IN_ALL: u32 = 1 << 20;

/// Without a launch to try them on, a guard has up to so many ways to hold.
const MAX_ALTERNATIVES: usize = 3;

/// A larger guard for one check is a maze of guesses, and slow to test.
const MAX_COMPARISONS: usize = 24;

/// How many of the latest `!=` are split into `<` and `>`.
const MAX_DISEQUALITIES: usize = 2;

/// Which guards a variant may have.
#[derive(Clone, Copy)]
pub enum Assuming<'a> {
    /// None.
    Nothing,
    /// Those that a correct launch is likely to keep.
    Likely,
    /// Those of the likely ones that this launch keeps.
    As(&'a Packed<'a>),
}

/// What a proof may rest on.
#[derive(Clone, Copy, PartialEq)]
pub enum Premise {
    None,
    /// Guards which say that sizes are not huge.
    Sizes,
    /// Guards which say that the grid is large enough.
    LargeGrid,
    /// Any guards.
    Launch,
    /// A test of the atoms before this one.
    Before(Atom),
}

pub struct Prover<'a> {
    pub(super) facts: Facts,
    guards: Guards,
    assuming: Assuming<'a>,
    /// The uniform atoms' values in the launch of `Assuming::As`.
    sample: Vec<Option<i128>>,
    /// How many case splits the search is in.
    depth: u32,
    steps: u32,
    steps_in_all: u32,
}

impl<'a> Prover<'a> {
    pub fn new(assuming: Assuming<'a>) -> Self {
        Self {
            facts: Facts::default(),
            guards: Guards::default(),
            assuming,
            sample: Vec::new(),
            depth: 0,
            steps: 0,
            steps_in_all: STEPS_IN_ALL,
        }
    }

    pub fn into_guards(mut self) -> Guards {
        self.guards.finish();
        self.guards
    }

    /// The atom, and whether it is new.
    pub fn uniform(&mut self, definition: Uniform, limit: Range) -> (Atom, bool) {
        if let Some(&atom) = self.guards.known.get(&definition) {
            return (atom, false);
        }
        if let Assuming::As(launch) = self.assuming {
            self.sample.push(definition.evaluate(launch, &self.sample));
        }
        let atom = self.facts.new_atom(limit, true);
        self.guards.atoms.push(definition.clone());
        self.guards.known.insert(definition, atom);
        (atom, true)
    }

    pub fn is_input(&self, atom: Atom) -> bool {
        matches!(
            self.guards.atoms.get(atom as usize - 1),
            Some(Uniform::Input(_))
        )
    }

    /// Its position among the derived arguments.
    pub fn derive(&mut self, derived: Derived) -> usize {
        let all = &mut self.guards.derived;
        all.iter()
            .position(|known| *known == derived)
            .unwrap_or_else(|| {
                all.push(derived);
                all.len() - 1
            })
    }

    /// Whether a guard may say that this is not negative.
    fn may_assume(&self, value: &Polynomial) -> bool {
        match self.assuming {
            Assuming::Nothing => false,
            Assuming::Likely => true,
            Assuming::As(_) => value_of(value, &self.sample).is_some_and(|value| value >= 0),
        }
    }

    /// Adds guards that keep a uniform atom in the range, if it may.
    pub fn expect(&mut self, atom: Atom, range: Range) -> bool {
        let value = Polynomial::atom(atom);
        let ends = [
            value.clone().offset(-range.low),
            value.negated().offset(range.high),
        ];
        let may = ends.iter().all(|end| self.may_assume(end));
        if may {
            ends.into_iter()
                .for_each(|end| self.guard(Condition::AtLeastZero(end)));
        }
        may
    }

    /// Runs searches with a budget for them all. If the premise is a launch's, their result becomes
    /// a guard.
    pub fn attempt(
        &mut self,
        premise: Premise,
        searches: impl FnOnce(&mut Self) -> Condition,
    ) -> Option<Condition> {
        let budget = match premise {
            Premise::None | Premise::Sizes => STEPS_OF_A_BRANCH,
            Premise::Launch if matches!(self.assuming, Assuming::As(_)) => 4 * STEPS_OF_A_CHECK,
            _ => STEPS_OF_A_CHECK,
        };
        let budget = budget.min(self.steps_in_all);
        self.steps = budget;
        let condition = searches(self);
        self.steps_in_all -= budget - self.steps;
        if condition.is_false() || condition.comparisons() > MAX_COMPARISONS {
            return None;
        }
        if let Premise::Before(_) = premise {
            return Some(condition);
        }
        for part in condition.conjuncts() {
            self.guard(part);
        }
        Some(Condition::TRUE)
    }

    pub fn shows(&mut self, value: &Polynomial, premise: Premise) -> bool {
        self.facts.range(value).low >= 0
            || (self.attempt(premise, |this| this.search(value, premise))).is_some()
    }

    pub fn implies(&self, one: &Condition, other: &Condition) -> bool {
        one.implies(other, &|slack| self.facts.limit(slack).low >= 0)
    }

    fn guard(&mut self, new: Condition) {
        let facts = &self.facts;
        if matches!(&new, Condition::AtLeastZero(value) if facts.limit(value).low >= 0)
            || (self.guards.conditions.iter()).any(|old| self.implies(old, &new))
        {
            return;
        }
        // Not by the atoms' limits, which may come from the very guard that is dropped.
        (self.guards.conditions).retain(|old| !new.plainly_implies(old));
        if let Condition::AtLeastZero(value) = &new
            && let (coefficient, rest) = value.split()
            && let Some((by, rest)) = coefficient.as_constant().zip(rest.as_constant())
        {
            let within = Range::new(Range::ALL.low, rest.div_euclid(by.abs()));
            let limit = &mut self.facts.about_mut(value.top()).limit;
            *limit = limit.meet(if by > 0 { within.negated() } else { within });
        }
        self.guards.conditions.push(new);
    }

    /// A condition under which the value is not negative on the current path.
    pub fn search(&mut self, value: &Polynomial, premise: Premise) -> Condition {
        // The author asks for just this, however unlikely it looks.
        let is_asked = premise == Premise::Launch && self.depth == 0 && value.top() < FIRST_VARYING;
        let direct = match self.eliminate(value, premise) {
            unlikely
                if unlikely.is_false()
                    && is_asked
                    && self.facts.range(value).high >= 0
                    && is_moderate(value)
                    && self.may_assume(value) =>
            {
                Condition::AtLeastZero(value.clone())
            }
            found => found,
        };
        if self.suffices(&direct, premise) || matches!(premise, Premise::None | Premise::Sizes) {
            return direct;
        }
        let latest = self.facts.path().iter().rev().take(32);
        let latest = latest.filter_map(|fact| match fact {
            Fact::NotZero(value) if value.top() >= FIRST_VARYING => Some(value.clone()),
            _ => None,
        });
        let latest: Vec<_> = latest.take(MAX_DISEQUALITIES).collect();
        match latest.is_empty() {
            true => direct,
            false => direct.or(self.split_signs(&latest, value, premise)),
        }
    }

    fn split_signs(
        &mut self,
        nonzero: &[Polynomial],
        value: &Polynomial,
        premise: Premise,
    ) -> Condition {
        let Some((first, others)) = nonzero.split_first() else {
            return self.eliminate(value, premise);
        };
        let mut side = |fact| {
            self.in_case(&[Fact::AtLeastZero(fact)], premise, |this| {
                this.split_signs(others, value, premise)
            })
        };
        side(first.clone().offset(-1)).and(|| side(first.opposite()))
    }

    /// A condition under which the facts imply what `goal` searches for, or cannot all hold.
    pub fn in_case(
        &mut self,
        facts: &[Fact],
        premise: Premise,
        goal: impl FnOnce(&mut Self) -> Condition,
    ) -> Condition {
        let mark = self.facts.mark();
        facts
            .iter()
            .for_each(|fact| self.facts.assume(fact.clone()));
        self.depth += 1;
        let mut found = goal(self);
        self.depth -= 1;
        self.facts.return_to(mark);
        for fact in facts {
            if let Fact::AtLeastZero(value) = fact
                && found.is_false()
            {
                found = found.or(self.eliminate(&value.opposite(), premise));
            }
        }
        found
    }

    /// Whether it is not worth looking for alternatives.
    fn suffices(&self, found: &Condition, premise: Premise) -> bool {
        let is_sure = match premise {
            Premise::Before(_) => false,
            Premise::Sizes => true,
            _ => matches!(self.assuming, Assuming::As(_)),
        };
        match found {
            Condition::Any(alternatives) => alternatives.len() >= MAX_ALTERNATIVES,
            _ => found.is_true() || is_sure,
        }
    }

    fn eliminate(&mut self, value: &Polynomial, premise: Premise) -> Condition {
        let (range, atom) = (self.facts.range(value), value.top());
        if range.low >= 0 {
            return Condition::TRUE;
        }
        if range.high < 0 || self.steps == 0 {
            return Condition::FALSE;
        }
        self.steps -= 1;
        let first_late = match premise {
            Premise::None => 0,
            Premise::Before(atom) => atom,
            _ => FIRST_VARYING,
        };
        if atom < first_late {
            return self.test(value, premise);
        }

        let (coefficient, rest) = value.split();
        let signs = self.facts.range(&coefficient);
        let (rises, sign_holds) = match signs.high <= 0 {
            true => (false, Condition::TRUE),
            false => match self.eliminate(&coefficient, premise) {
                unknown if unknown.is_false() => (
                    false,
                    self.eliminate(&coefficient.clone().negated(), premise),
                ),
                rises => (true, rises),
            },
        };
        let term = Term {
            value,
            atom,
            size: match rises {
                true => coefficient.clone(),
                false => coefficient.clone().negated(),
            },
            rest,
            rises,
        };
        let found = sign_holds.and(|| self.try_bounds(&term, premise));
        match self.facts.about(atom).cases.clone() {
            Some(cases) if !self.suffices(&found, premise) => {
                found.or(self.try_cases(&cases, &coefficient, &term.rest, premise))
            }
            _ => found,
        }
    }

    /// Keeps some steps for the alternatives to this search.
    fn sparing(&mut self, search: impl FnOnce(&mut Self) -> Condition) -> Condition {
        let kept = self.steps / 4;
        self.steps -= kept;
        let found = search(self);
        self.steps += kept;
        found
    }

    fn try_bounds(&mut self, term: &Term, premise: Premise) -> Condition {
        let bounds = self.facts.about(term.atom).bounds.iter().rev();
        let mut bounds: Vec<_> =
            (bounds.filter(|bound| bound.is_lower == term.rises).cloned()).collect();
        // The latest first, but before those the ones that are fixed for the launch.
        bounds.sort_by_key(|bound| bound.rest.top() >= FIRST_VARYING);
        let mut found = Condition::FALSE;
        for bound in &bounds {
            found = found.or(self.sparing(|this| this.try_bound(term, bound, premise)));
            if self.suffices(&found, premise) {
                return found;
            }
        }
        let range = self.facts.range_of(term.atom);
        let range = if term.rises { range } else { range.negated() };
        match term.rest.plus_times(range.low, &term.size) {
            Some(least) if range.has_low() => found.or(self.eliminate(&least, premise)),
            _ => found,
        }
    }

    fn try_bound(&mut self, term: &Term, bound: &Bound, premise: Premise) -> Condition {
        let by = &bound.coefficient;
        if by.as_constant() == Some(1) {
            return self.try_cancelling(term, bound, premise);
        }
        // Rounding matters where the atom is a quotient or counts strides. Where the coefficient is
        // a constant, the atom is more often the block's index, and cancels with the thread's.
        let mut ways = [Self::try_rounding, Self::try_cancelling];
        if by.top() == 0 {
            ways.reverse();
        }
        let mut found = Condition::FALSE;
        for way in ways {
            if !self.suffices(&found, premise) {
                found = found.or(self.sparing(|this| way(this, term, bound, premise)));
            }
        }
        if !found.is_false() {
            return found;
        }
        // `by * value > -by` is enough, since the value is an integer.
        let scaled = || {
            let least = (term.value.times(by)?).minus(&bound.whole.times(&term.size)?)?;
            Some(least.plus(by)?.offset(-1))
        };
        (self.eliminate(&by.clone().offset(-1), premise))
            .and(|| scaled().map_or(Condition::FALSE, |least| self.eliminate(&least, premise)))
    }

    /// Subtracts a multiple of the bound.
    fn try_cancelling(&mut self, term: &Term, bound: &Bound, premise: Premise) -> Condition {
        let by = &bound.coefficient;
        // The ratio must not be negative, which it may be where both coefficients are zero.
        let ratio = (term.size.divided_by(by))
            .filter(|ratio| self.facts.range(by).low > 0 || self.facts.range(ratio).low >= 0);
        let least = ratio.and_then(|ratio| term.value.minus(&bound.whole.times(&ratio)?));
        least.map_or(Condition::FALSE, |least| self.eliminate(&least, premise))
    }

    /// Has the host divide the bound by its coefficient.
    fn try_rounding(&mut self, term: &Term, bound: &Bound, premise: Premise) -> Condition {
        let by = &bound.coefficient;
        let is_possible =
            by.top() < FIRST_VARYING && !matches!(premise, Premise::None | Premise::Before(_));
        let Some(rest) = is_possible
            .then(|| self.greatest(bound.rest.clone()))
            .flatten()
        else {
            return Condition::FALSE;
        };
        // The quotient is more than `rest / by - 1`. If even that is too much, no launch will do.
        let at_best = || {
            term.rest
                .times(by)?
                .minus(&rest.minus(by)?.offset(1).times(&term.size)?)
        };
        if at_best().is_some_and(|best| self.facts.range(&best).high < 0) {
            return Condition::FALSE;
        }
        let (most, _) = self.uniform(Uniform::Quotient(rest, by.clone()), Range::ALL);
        let least =
            (term.size.times(&Polynomial::atom(most))).and_then(|lost| term.rest.minus(&lost));
        (self.eliminate(&by.clone().offset(-1), premise))
            .and(|| least.map_or(Condition::FALSE, |least| self.eliminate(&least, premise)))
    }

    /// An upper bound that is fixed for the launch, by each atom's latest bound.
    fn greatest(&mut self, mut value: Polynomial) -> Option<Polynomial> {
        while value.top() >= FIRST_VARYING {
            self.steps = self.steps.checked_sub(1)?;
            let (atom, (coefficient, rest)) = (value.top(), value.split());
            let signs =
                Some(self.facts.range(&coefficient)).filter(|one| one.low >= 0 || one.high <= 0)?;
            let (range, falls) = (self.facts.range_of(atom), signs.low < 0);
            let bounds = &self.facts.about(atom).bounds;
            // Of the atom, or of its negation if the value falls with it.
            let most = match bounds
                .iter()
                .rfind(|bound| bound.is_lower == falls)
                .cloned()
            {
                Some(bound) if bound.coefficient.as_constant() == Some(1) => bound.rest.clone(),
                Some(bound) if !falls => {
                    let by = &bound.coefficient;
                    if by.top() >= FIRST_VARYING || self.facts.range(by).low < 1 {
                        return None;
                    }
                    let quotient =
                        Uniform::Quotient(self.greatest(bound.rest.clone())?, by.clone());
                    Polynomial::atom(self.uniform(quotient, Range::ALL).0)
                }
                _ if falls && range.has_low() => Polynomial::constant(-range.low),
                _ if !falls && range.has_high() => Polynomial::constant(range.high),
                _ => return None,
            };
            value = rest.plus_times(if falls { -1 } else { 1 }, &coefficient.times(&most)?)?;
        }
        Some(value)
    }

    fn try_cases(
        &mut self,
        cases: &[Case],
        coefficient: &Polynomial,
        rest: &Polynomial,
        premise: Premise,
    ) -> Condition {
        cases.iter().fold(Condition::TRUE, |all, case| {
            all.and(|| {
                match coefficient
                    .times(&case.value)
                    .and_then(|term| term.plus(rest))
                {
                    Some(value) => {
                        self.in_case(&case.facts, premise, |this| this.search(&value, premise))
                    }
                    None => Condition::FALSE,
                }
            })
        })
    }

    /// For a value whose atoms can all be tested early.
    fn test(&mut self, value: &Polynomial, premise: Premise) -> Condition {
        const STEPS_TO_SPARE_A_TEST: u32 = 6;
        if premise != Premise::Sizes {
            let kept = self.steps.saturating_sub(STEPS_TO_SPARE_A_TEST);
            self.steps -= kept;
            let always = self.eliminate(value, Premise::None);
            self.steps += kept;
            if always.is_true() {
                return always;
            }
        }
        let grid = self.guards.known.get(&Uniform::Input(Input::GridSize(0)));
        let is_allowed = match premise {
            Premise::Before(_) => true,
            Premise::Sizes => value.constant_term() >= SMALL / 2 && self.may_assume(value),
            Premise::LargeGrid => {
                let grows = |(mut atoms, factor): (Factors, _)| {
                    factor > 0 && atoms.any(|atom| Some(&atom) == grid)
                };
                value.terms().any(grows) && self.may_assume(value)
            }
            _ => self.may_assume(value),
        };
        let is_remainder = |atom: Atom| {
            matches!(
                self.guards.atoms.get(atom as usize - 1),
                Some(Uniform::Operation(BinaryOp::Remainder, ..))
            )
        };
        let is_likely = match (premise, self.assuming) {
            (Premise::Launch, Assuming::As(_)) => is_moderate(value),
            // That a size is a multiple of another.
            _ => is_plausible(value) || value.clone().negated().as_atom().is_some_and(is_remainder),
        };
        match is_allowed && is_likely {
            true => Condition::AtLeastZero(value.clone()),
            false => Condition::FALSE,
        }
    }
}

/// A polynomial as `size * atom + rest` if it rises with the atom, and `rest - size * atom` if not.
struct Term<'a> {
    value: &'a Polynomial,
    atom: Atom,
    size: Polynomial,
    rest: Polynomial,
    rises: bool,
}

/// A guard that a size is at most 2 usually stands for a proof that was not found.
fn is_plausible(value: &Polynomial) -> bool {
    let grows =
        |(mut atoms, factor): (Factors, i128)| factor > if atoms.next().is_some() { 0 } else { 2 };
    value.terms().any(grows) && is_moderate(value)
}

/// A huge negative factor comes from the end of a type's range, and holds for no real launch.
fn is_moderate(value: &Polynomial) -> bool {
    value.terms().all(|(mut atoms, factor)| match atoms.next() {
        Some(_) => factor > -(1 << 20),
        None => factor > -(SMALL / 4),
    })
}
