//! Atoms, and the inequalities that hold of them on the current path.
//!
//! Each inequality is filed under its latest atom. When one is assumed, it is resolved against the
//! opposite bounds of that atom, so what it implies of earlier atoms is filed under those too.

use std::rc::Rc;

use super::{
    polynomial::{Atom, Polynomial},
    range::Range,
};

/// Atoms below this are fixed for a launch.
pub const FIRST_VARYING: Atom = 1 << 20;

/// How many consequences of one assumption are filed.
const MAX_CONSEQUENCES: u32 = 12;

#[derive(Clone, PartialEq)]
pub enum Fact {
    AtLeastZero(Polynomial),
    /// The same, but it only says what a new atom is, and so has no consequences.
    Defines(Polynomial),
    NotZero(Polynomial),
}

/// One of the paths by which a phi gets its value.
pub struct Case {
    pub value: Polynomial,
    pub facts: Rc<[Fact]>,
}

/// `coefficient * atom + rest >= 0`, where neither holds the atom.
pub struct Bound {
    pub whole: Polynomial,
    /// Negated in an upper bound, so it is never negative.
    pub coefficient: Polynomial,
    pub rest: Polynomial,
    pub is_lower: bool,
}

pub struct About {
    /// On every path.
    pub limit: Range,
    on_path: Range,
    pub bounds: Vec<Rc<Bound>>,
    pub cases: Option<Rc<[Case]>>,
}

enum Undo {
    Range(Atom, Range),
    Bound(Atom),
}

#[derive(Clone, Copy)]
pub struct Mark {
    trail: usize,
    path: usize,
}

#[derive(Default)]
pub struct Facts {
    uniform: Vec<About>,
    varying: Vec<About>,
    trail: Vec<Undo>,
    /// What has been assumed, without its consequences.
    path: Vec<Fact>,
}

impl Facts {
    pub fn new_atom(&mut self, limit: Range, is_uniform: bool) -> Atom {
        let (table, first) = match is_uniform {
            true => (&mut self.uniform, 1),
            false => (&mut self.varying, FIRST_VARYING),
        };
        table.push(About {
            limit,
            on_path: Range::ALL,
            bounds: Vec::new(),
            cases: None,
        });
        first + table.len() as Atom - 1
    }

    /// Every varying atom so far is smaller.
    pub fn next_atom(&self) -> Atom {
        FIRST_VARYING + self.varying.len() as Atom
    }

    pub fn about(&self, atom: Atom) -> &About {
        match atom.checked_sub(FIRST_VARYING) {
            Some(index) => &self.varying[index as usize],
            None => &self.uniform[atom as usize - 1],
        }
    }

    pub fn about_mut(&mut self, atom: Atom) -> &mut About {
        match atom.checked_sub(FIRST_VARYING) {
            Some(index) => &mut self.varying[index as usize],
            None => &mut self.uniform[atom as usize - 1],
        }
    }

    pub fn range_of(&self, atom: Atom) -> Range {
        let about = self.about(atom);
        about.limit.meet(about.on_path)
    }

    pub fn range(&self, polynomial: &Polynomial) -> Range {
        range_by(polynomial, |atom| self.range_of(atom))
    }

    /// What holds on every path.
    pub fn limit(&self, polynomial: &Polynomial) -> Range {
        range_by(polynomial, |atom| self.about(atom).limit)
    }

    pub fn mark(&self) -> Mark {
        Mark {
            trail: self.trail.len(),
            path: self.path.len(),
        }
    }

    pub fn since(&self, mark: Mark) -> &[Fact] {
        &self.path[mark.path..]
    }

    pub fn path(&self) -> &[Fact] {
        &self.path
    }

    pub fn return_to(&mut self, mark: Mark) {
        self.path.truncate(mark.path);
        while self.trail.len() > mark.trail {
            match self.trail.pop().expect("it is longer") {
                Undo::Range(atom, old) => self.about_mut(atom).on_path = old,
                Undo::Bound(atom) => drop(self.about_mut(atom).bounds.pop()),
            }
        }
    }

    pub fn assume(&mut self, fact: Fact) {
        match &fact {
            Fact::AtLeastZero(value) => self.file(value, &mut { MAX_CONSEQUENCES }),
            Fact::Defines(value) => self.file(value, &mut 0),
            Fact::NotZero(value) => match self.range(value) {
                Range { low: 0, .. } => {
                    return self.assume(Fact::AtLeastZero(value.clone().offset(-1)));
                }
                Range { high: 0, .. } => return self.assume(Fact::AtLeastZero(value.opposite())),
                Range { low, high } if low > 0 || high < 0 => return,
                _ => {}
            },
        }
        self.path.push(fact);
    }

    /// `value` lies in the range, as a new atom's definition.
    pub fn define_within(&mut self, value: &Polynomial, range: Range) {
        self.assume(Fact::Defines(value.clone().offset(-range.low)));
        self.assume(Fact::Defines(value.clone().negated().offset(range.high)));
    }

    /// Where one case's value plainly bounds all, as in `min` and `max`, that becomes a fact too.
    pub fn define_by_cases(&mut self, atom: Atom, cases: Rc<[Case]>) {
        let plainly_holds = |case: &Case, slack: &Polynomial| {
            let exceeds = |known: &Polynomial| {
                slack
                    .minus(known)
                    .is_some_and(|rest| self.range(&rest).low >= 0)
            };
            exceeds(&Polynomial::default())
                || (case.facts.iter())
                    .any(|fact| matches!(fact, Fact::AtLeastZero(known) if exceeds(known)))
        };
        let mut bounds = Vec::new();
        for (end, sign) in cases
            .iter()
            .flat_map(|case| [(&case.value, 1), (&case.value, -1)])
        {
            let slack =
                |value: &Polynomial| Polynomial::default().plus_times(sign, &end.minus(value)?);
            if cases
                .iter()
                .all(|case| slack(&case.value).is_some_and(|slack| plainly_holds(case, &slack)))
            {
                bounds.extend(slack(&Polynomial::atom(atom)));
            }
        }
        bounds
            .into_iter()
            .for_each(|bound| self.assume(Fact::Defines(bound)));
        self.about_mut(atom).cases = Some(cases);
    }

    fn file(&mut self, value: &Polynomial, consequences: &mut u32) {
        let atom = value.top();
        if atom == 0 || self.range(value).low >= 0 {
            return;
        }
        let (coefficient, rest) = value.split();
        let signs = self.range(&coefficient);
        if coefficient.top() == atom || (signs.low < 0 && signs.high > 0) {
            return;
        }
        let is_lower = signs.low >= 0;
        let bound = Rc::new(Bound {
            whole: value.clone(),
            coefficient: match is_lower {
                true => coefficient,
                false => coefficient.negated(),
            },
            rest,
            is_lower,
        });
        if (self.about(atom).bounds.iter()).any(|known| known.whole == *value) {
            return;
        }
        let before = self.range_of(atom);
        self.tighten(atom, &bound);
        // A constant bound is in the range.
        if bound.rest.top() != 0 || bound.coefficient.top() != 0 {
            self.about_mut(atom).bounds.push(Rc::clone(&bound));
            self.trail.push(Undo::Bound(atom));
        }
        if *consequences > 0 {
            self.narrow_cases(atom, &bound, consequences);
            self.resolve(atom, &bound, before, consequences);
        }
    }

    /// If the bound rules out all of a phi's cases but one, the phi has come by that path.
    fn narrow_cases(&mut self, atom: Atom, bound: &Bound, consequences: &mut u32) {
        let Some(cases) = self.about(atom).cases.clone() else {
            return;
        };
        let sign = if bound.is_lower { 1 } else { -1 };
        let with = |case: &Case| {
            bound
                .rest
                .plus_times(sign, &bound.coefficient.times(&case.value)?)
        };
        let mut possible = (cases.iter())
            .filter(|case| with(case).is_none_or(|value| self.range(&value).high >= 0));
        let (Some(only), None) = (possible.next(), possible.next()) else {
            return;
        };
        let difference = Polynomial::atom(atom).minus(&only.value);
        for slack in difference
            .into_iter()
            .flat_map(|one| [one.clone(), one.negated()])
        {
            self.file(&slack, &mut 0);
        }
        for fact in only.facts.iter() {
            if let Fact::AtLeastZero(value) | Fact::Defines(value) = fact {
                self.file(value, &mut 0);
            }
        }
        with(only)
            .into_iter()
            .for_each(|value| self.file(&value, consequences));
    }

    fn tighten(&mut self, atom: Atom, bound: &Bound) {
        let (rest, by) = (self.range(&bound.rest), self.range(&bound.coefficient));
        // The atom, or its negation, is at most `rest / coefficient`.
        let most = match rest.high >= 0 {
            true if by.low > 0 && rest.has_high() => rest.high / by.low,
            false if by.high > 0 && by.has_high() => rest.high.div_euclid(by.high),
            _ => return,
        };
        let within = Range::new(Range::ALL.low, most);
        let within = if bound.is_lower {
            within.negated()
        } else {
            within
        };
        let old = self.about(atom).on_path;
        if !within.covers(old) {
            self.trail.push(Undo::Range(atom, old));
            self.about_mut(atom).on_path = old.meet(within);
        }
    }

    /// Eliminates the atom between a new bound and each opposite one.
    fn resolve(&mut self, atom: Atom, new: &Bound, range: Range, consequences: &mut u32) {
        let opposites = self.about(atom).bounds.iter().rev();
        let opposites = opposites.filter(|old| old.is_lower != new.is_lower);
        let combine = |old: &Rc<Bound>| {
            if old.coefficient == new.coefficient {
                return new.rest.plus(&old.rest);
            }
            (new.rest.times(&old.coefficient)?).plus(&old.rest.times(&new.coefficient)?)
        };
        let mut derived: Vec<_> = opposites.filter_map(combine).collect();
        let end = if new.is_lower { range.high } else { -range.low };
        // The far end of a type says nothing useful.
        if end.abs() < 1 << 16 {
            derived.extend(new.rest.plus_times(end, &new.coefficient));
        }
        for value in derived {
            if *consequences > 0 && value.top() != 0 && self.range(&value).low < 0 {
                *consequences -= 1;
                self.file(&value, consequences);
            }
        }
    }
}

fn range_by(polynomial: &Polynomial, of: impl Fn(Atom) -> Range) -> Range {
    let mut sum = Range::exactly(0);
    for (atoms, factor) in polynomial.terms() {
        let mut term = Range::exactly(factor);
        for atom in atoms {
            term = term.times(of(atom));
        }
        sum = sum.plus(term);
    }
    sum
}
