//! Loop versioning. A check that no guard covers may follow from a test before its loop. The loop
//! then comes twice: without such checks if the test passes, and as it was if not.

use std::rc::Rc;

use gpuca_ir::{BinaryOp, Expr, LocalId, Place, Scalar, Stmt, StmtKind};

use super::{
    Analysis, Id,
    arithmetic::Integer,
    conditions::Truth,
    guards::Condition,
    polynomial::{Atom, Polynomial},
    prover::{Premise, Prover},
    range::Range,
};
use crate::{
    analysis::needs::Needs,
    build::{self, binary, cast},
};

/// In statements. A longer loop hides its checks' cost, and is not worth a copy.
const MAX_VERSIONED: usize = 600;

/// A test may have so many comparisons.
const MAX_COMPARISONS: usize = 48;

pub struct OpenLoop {
    /// The atoms before this one are fixed during the loop.
    first_atom: Atom,
    /// The state before it.
    before: Vec<Id>,
    /// Its threads may take different copies.
    can_be_versioned: bool,
    tests: Vec<(Condition, Expr)>,
    /// True in the copy without checks.
    is_fast: Place,
}

impl Analysis<'_, '_> {
    pub(super) fn open_loop(&mut self, stmt: &Stmt, first_atom: Atom) {
        let stmt = std::slice::from_ref(stmt);
        let truth = self.scalars.id(Scalar::Bool);
        self.loops.push(OpenLoop {
            first_atom,
            before: self.state.clone(),
            can_be_versioned: build::size(stmt) <= MAX_VERSIONED
                && !Needs::of(stmt, self.needs).convergence,
            tests: Vec::new(),
            is_fast: build::new_local(&mut self.locals, "", truth).1,
        });
    }

    /// Has the outermost loop that can do so test for the condition. Gives what says that it has.
    pub(super) fn hoist(&mut self, truth: &Truth, wanted: bool) -> Option<Expr> {
        let depths = if self.is_dry_run { 0 } else { self.loops.len() };
        (0..depths).find_map(|depth| {
            self.test_before(depth, |prover, premise| prover.when(truth, wanted, premise))
        })
    }

    /// Has the innermost loop test that the value is not negative.
    pub(super) fn hoist_bound(&mut self, value: &Polynomial) -> bool {
        let depth = self.loops.len() - 1;
        (self.test_before(depth, |prover, premise| prover.search(value, premise))).is_some()
    }

    fn test_before(
        &mut self,
        depth: usize,
        search: impl FnOnce(&mut Prover, Premise) -> Condition,
    ) -> Option<Expr> {
        let open = Some(&self.loops[depth]).filter(|open| open.can_be_versioned)?;
        let premise = Premise::Before(open.first_atom);
        let condition = (self.prover).attempt(premise, |prover| search(prover, premise))?;
        let mut tests = Vec::new();
        for part in condition.conjuncts() {
            if !(open.tests.iter()).any(|(known, _)| self.prover.implies(known, &part)) {
                tests.push((self.test(&part, &open.before)?, part));
            }
        }
        let all = (open.tests.iter().map(|test| &test.0)).chain(tests.iter().map(|test| &test.1));
        if all.map(Condition::comparisons).sum::<usize>() > MAX_COMPARISONS {
            return None;
        }
        let open = &mut self.loops[depth];
        for (test, part) in tests {
            open.tests
                .retain(|(old, _)| !self.prover.implies(&part, old));
            open.tests.push((part, test));
        }
        Some(build::load(open.is_fast.clone(), self.location))
    }

    fn test(&self, condition: &Condition, state: &[Id]) -> Option<Expr> {
        let join = |operator| move |all, one| binary(all, operator, one);
        match condition {
            Condition::AtLeastZero(value) => {
                let zero = self.scalars.number(0, Scalar::I64);
                Some(self.scalars.compare(
                    self.computed(value, state)?,
                    BinaryOp::GreaterEqual,
                    zero,
                ))
            }
            Condition::All(parts) => {
                let tests: Option<Vec<_>> =
                    parts.iter().map(|part| self.test(part, state)).collect();
                tests?.into_iter().reduce(join(BinaryOp::And))
            }
            Condition::Any(parts) => {
                (parts.iter().filter_map(|part| self.test(part, state))).reduce(join(BinaryOp::Or))
            }
        }
    }

    /// As an `i64`, if that always holds it.
    fn computed(&self, value: &Polynomial, state: &[Id]) -> Option<Expr> {
        let (mut sum, mut range) = (self.scalars.number(0, Scalar::I64), Range::exactly(0));
        for (atoms, factor) in value.terms() {
            let (mut term, mut of_term) = (
                self.scalars.number(factor, Scalar::I64),
                Range::exactly(factor),
            );
            for atom in atoms {
                let (read, of_atom) = self.reading(atom, state)?;
                term = binary(cast(read, sum.ty), BinaryOp::Multiply, term);
                of_term = of_term.times(of_atom);
            }
            (sum, range) = (binary(sum, BinaryOp::Add, term), range.plus(of_term));
        }
        Range::of(Scalar::I64).covers(range).then_some(sum)
    }

    /// With the range that it has before the loop, whatever holds at the check.
    fn reading(&self, atom: Atom, state: &[Id]) -> Option<(Expr, Range)> {
        let (read, range) = match self.inputs.exprs.get(&atom) {
            Some(read) => (read.clone(), self.prover.facts.about(atom).limit),
            None => {
                let local = *self.holders.get(&atom)?;
                let place = build::local(local, self.locals[local.0 as usize].ty);
                (
                    build::load(place, self.location),
                    self.held(state, local, atom)?,
                )
            }
        };
        // A full read of a variable would keep it from being narrowed.
        Some((
            range
                .narrow_type()
                .map_or(read.clone(), |narrow| cast(read, self.scalars.id(narrow))),
            range,
        ))
    }

    pub(super) fn value_before_loop(&self, local: LocalId) -> Option<Rc<Integer>> {
        self.integer(*self.loops.last()?.before.get(local.0 as usize)?)
    }

    pub(super) fn abandon_tests(&mut self) {
        self.loops.last_mut().expect("a loop is open").tests.clear();
    }

    /// `deferred` stands for the fast copy, and goes on to the checked one after a failure.
    pub(super) fn close_loop(
        &mut self,
        stmt: Stmt,
        deferred: Option<Vec<Stmt>>,
        out: &mut Vec<Stmt>,
    ) {
        let (open, location) = (self.loops.pop().expect("a loop is open"), stmt.location);
        let truth = |value: bool| self.scalars.number(value.into(), Scalar::Bool);
        // The checked copy of an outer loop has one copy of this one.
        let outer = self
            .loops
            .last()
            .map(|outer| build::load(outer.is_fast.clone(), location));
        let outer = outer.unwrap_or(truth(true));
        let set = |value| build::assign(open.is_fast.clone(), value, location);
        if open.tests.is_empty() && deferred.is_none() {
            return out.extend([set(outer), stmt]);
        }
        let mut checked = vec![set(truth(false)), stmt.clone()];
        build::relabel(&mut checked, &mut self.labels);
        build::keep_rolled(&mut checked);
        let test =
            (open.tests.into_iter()).fold(outer, |all, (_, one)| binary(all, BinaryOp::And, one));
        let mut fast = vec![set(truth(true))];
        out.push(match (deferred, &stmt.kind) {
            (Some(deferred), &StmtKind::Loop { label, .. }) => {
                fast.extend(deferred);
                checked.insert(0, build::branch(test, fast, Vec::new(), location));
                let kind = StmtKind::Block {
                    label,
                    body: checked,
                };
                Stmt { kind, location }
            }
            _ => {
                fast.push(stmt);
                build::branch(test, fast, checked, location)
            }
        });
    }
}
