//! Loop invariants, by guessing and checking.
//!
//! A dry run finds the variables that move by a fixed stride. The loop is then walked with every
//! candidate invariant assumed at its head, again without those that fail at its back edge, and so
//! on until none fails.

use std::{mem, slice};

use gpuca_ir::{Label, LocalId, Scalar, Stmt, StmtKind, walk};

use super::{
    Analysis, UNKNOWN, Value,
    arithmetic::Integer,
    facts::{FIRST_VARYING, Fact, Mark},
    polynomial::Polynomial,
    prover::{Premise, SMALL},
    range::Range,
};
use crate::build;

/// A loop with at most so many iterations is unrolled by this factor, and not in batches.
const MAX_SHORT: i128 = 12;
const SHORT_FACTOR: u32 = 4;

/// With so few variables, the difference of any two is tried as a measure of progress.
const MAX_PAIRED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Invariant {
    /// It is its first value plus a stride for each iteration.
    Strides,
    NeverFalls,
    NeverRises,
    AtLeast(i128),
    AtMost(i128),
}

/// An integer that the loop changes, and that has a value before it.
struct Variable {
    local: LocalId,
    scalar: Scalar,
    /// Exact.
    first: Integer,
    stride: Option<Polynomial>,
    invariants: Vec<Invariant>,
}

impl Analysis<'_, '_> {
    pub(super) fn repeat(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) -> bool {
        let StmtKind::Loop {
            label,
            body,
            step,
            unroll,
            ends,
        } = &stmt.kind
        else {
            unreachable!("it is a loop")
        };
        let (label, assigned) = (*label, assigned_locals(stmt));
        if self.is_dry_run {
            return self.skip(stmt, &assigned);
        }
        let mut variables = self.variables(&assigned);
        let first_atom = self.prover.facts.next_atom();
        self.find_strides(stmt, &assigned, &mut variables);
        if let Some(peeled) = self.single_iteration(stmt, &assigned, &variables) {
            return self.list(&[peeled], out);
        }
        for variable in &mut variables {
            self.propose(label, variable);
        }

        let (before, mark) = (self.state.clone(), self.prover.facts.mark());
        let arrivals: Vec<_> = self.targets.iter().map(|one| one.arrivals.len()).collect();
        let could_defer = self.could_defer(stmt);
        self.open_loop(stmt, first_atom);
        loop {
            self.open(label);
            self.forget(&assigned);
            let iteration = self.fresh(Range::new(0, Range::ALL.high)).polynomial;
            let heads = self.assume_invariants(&variables, &iteration);
            let (mut new_body, mut new_step) = (Vec::new(), Vec::new());
            let mut first_kept = None;
            let repeats = body.iter().all(|stmt| {
                let (before, count) =
                    ((new_body.len(), self.prover.facts.mark()), self.kept_checks);
                let goes_on = self.list(slice::from_ref(stmt), &mut new_body);
                first_kept =
                    first_kept.or((could_defer && self.kept_checks > count).then_some(before));
                goes_on
            }) && self.list(step, &mut new_step);
            if let Some((_, mark)) = first_kept {
                self.forget_since(mark, &variables);
            }
            let lasts = variables
                .iter()
                .filter(|_| repeats)
                .map(|one| self.current(one));
            let lasts: Vec<_> = lasts.collect();
            if self.keeps_invariants(label, &mut variables, &heads, &lasts) {
                let kind = StmtKind::Loop {
                    label,
                    body: new_body,
                    step: new_step,
                    unroll: unroll.or_else(|| self.is_short(&iteration).then_some(SHORT_FACTOR)),
                    ends: *ends || !repeats || self.makes_progress(&heads, &lasts),
                };
                let location = stmt.location;
                let stmt = Stmt { kind, location };
                let counters = variables
                    .iter()
                    .filter(|one| one.invariants.contains(&Invariant::Strides));
                let counters: Vec<_> = counters.map(|one| one.local).collect();
                let deferred = (first_kept.filter(|_| repeats))
                    .and_then(|(first, _)| self.deferred(&stmt, first, &counters, &iteration));
                self.close_loop(stmt, deferred, out);
                return self.close(false);
            }
            self.targets.pop();
            self.abandon_tests();
            self.state.clone_from(&before);
            self.prover.facts.return_to(mark);
            for (target, &count) in self.targets.iter_mut().zip(&arrivals) {
                target.arrivals.truncate(count);
            }
        }
    }

    fn forget(&mut self, locals: &[LocalId]) {
        for local in locals {
            self.state[local.0 as usize] = UNKNOWN;
        }
    }

    /// Whether the count varies, and is small for a reason that the GPU's compiler cannot see.
    fn is_short(&mut self, iteration: &Polynomial) -> bool {
        let slack = iteration.clone().negated().offset(MAX_SHORT - 1);
        self.prover.facts.range(&slack).low < 0 && self.prover.shows(&slack, Premise::None)
    }

    /// Keeps the counters' invariants from resting on checks that may be deferred.
    fn forget_since(&mut self, mark: Mark, variables: &[Variable]) {
        self.prover.facts.return_to(mark);
        for variable in variables.iter().filter(|one| one.stride.is_some()) {
            if let Some(last) = self.integer(self.state[variable.local.0 as usize]) {
                self.set_integer(
                    variable.local,
                    Integer::of(last.polynomial.clone(), Range::ALL),
                );
            }
        }
    }

    /// Takes the loop to change all that it assigns, and to take each of its exits.
    fn skip(&mut self, stmt: &Stmt, assigned: &[LocalId]) -> bool {
        self.forget(assigned);
        walk::statements(slice::from_ref(stmt), &mut |stmt| {
            if let StmtKind::Break(label) = stmt.kind {
                self.jump(label);
            }
        });
        true
    }

    fn variables(&mut self, assigned: &[LocalId]) -> Vec<Variable> {
        let variable = |&local: &LocalId| {
            let (scalar, first) = (
                self.scalar_of(local)?,
                self.integer(self.state[local.0 as usize])?,
            );
            Some(Variable {
                local,
                scalar,
                first: self.exact(&first, scalar),
                stride: None,
                invariants: Vec::new(),
            })
        };
        assigned.iter().filter_map(variable).collect()
    }

    /// Its exact value at this point.
    fn current(&mut self, variable: &Variable) -> Integer {
        match self.integer(self.state[variable.local.0 as usize]) {
            Some(value) => self.exact(&value, variable.scalar),
            None => self.fresh(Range::of(variable.scalar)),
        }
    }

    fn set_integer(&mut self, local: LocalId, value: Integer) {
        let id = self.add(Value::Integer(value.into()));
        self.set(local, id);
    }

    /// Walks without effect on the analysis, but for guards on sizes.
    fn dry_run<T>(&mut self, assigned: &[LocalId], walk: impl FnOnce(&mut Self) -> T) -> T {
        let (before, mark) = (self.state.clone(), self.prover.facts.mark());
        let targets = mem::take(&mut self.targets);
        self.is_dry_run = true;
        self.forget(assigned);
        let result = walk(self);
        (self.is_dry_run, self.targets, self.state) = (false, targets, before);
        self.prover.facts.return_to(mark);
        result
    }

    fn find_strides(&mut self, stmt: &Stmt, assigned: &[LocalId], variables: &mut [Variable]) {
        let first_atom = self.prover.facts.next_atom();
        self.dry_run(assigned, |this| {
            let heads = variables.iter().map(|variable| {
                let head = this.fresh(Range::of(variable.scalar));
                this.set_integer(variable.local, head.clone());
                head.polynomial
            });
            let heads: Vec<_> = heads.collect();
            if heads.is_empty()
                || !walk::inner_lists(stmt).all(|list| this.list(list, &mut Vec::new()))
            {
                return;
            }
            for (variable, head) in variables.iter_mut().zip(heads) {
                let last = this.integer(this.state[variable.local.0 as usize]);
                let stride = last.as_ref().and_then(|last| last.polynomial.minus(&head));
                variable.stride = stride.filter(|stride| stride.top() < first_atom);
                // Such as a counter up to a `u32` from memory.
                if last.is_some_and(|last| Range::U32.covers(this.range(&last))) {
                    variable.invariants.push(Invariant::AtMost(Range::U32.high));
                }
            }
        });
    }

    /// A grid-stride loop as straight code, if a guard can say that no thread gets a second index.
    fn single_iteration(
        &mut self,
        stmt: &Stmt,
        assigned: &[LocalId],
        variables: &[Variable],
    ) -> Option<Stmt> {
        let StmtKind::Loop {
            label, body, step, ..
        } = &stmt.kind
        else {
            return None;
        };
        let is_candidate = self.inputs.expectations.has_enough_threads && self.loops.is_empty();
        let is_plain =
            |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Check { .. });
        let (start, rest) = body.split_at(body.iter().take_while(is_plain).count());
        let StmtKind::If {
            condition, then, ..
        } = &rest.first().filter(|_| is_candidate)?.kind
        else {
            return None;
        };
        let ends = build::leaves(then)
            && self.dry_run(assigned, |this| {
                for variable in variables {
                    let stride = variable
                        .stride
                        .as_ref()
                        .filter(|one| one.top() < FIRST_VARYING);
                    if let Some(second) = stride.and_then(|one| variable.first.polynomial.plus(one))
                    {
                        this.set_integer(variable.local, Integer::of(second, Range::ALL));
                    }
                }
                this.list(start, &mut Vec::new()) && {
                    let id = this.expr(&mut condition.clone());
                    this.proves(&this.truth(id), true, Premise::LargeGrid)
                }
            });
        ends.then(|| {
            let mut exit = [start, then].concat();
            build::relabel(&mut exit, &mut self.labels);
            let (label, body) = (*label, [body, step, &exit[..]].concat());
            Stmt {
                kind: StmtKind::Block { label, body },
                location: stmt.location,
            }
        })
    }

    /// Lists the candidates that hold before the loop, and have not failed yet.
    fn propose(&mut self, label: Label, variable: &mut Variable) {
        use Invariant::*;
        let all = Range::of(variable.scalar);
        let mut candidates = mem::take(&mut variable.invariants);
        match variable
            .stride
            .as_ref()
            .map(|stride| self.prover.facts.range(stride))
        {
            Some(stride) if stride.low >= 0 => candidates.extend([Strides, NeverFalls]),
            Some(stride) if stride.high <= 0 => candidates.extend([Strides, NeverRises]),
            Some(_) => candidates.push(Strides),
            None => candidates.extend([NeverFalls, NeverRises, AtLeast(0)]),
        }
        candidates.extend([AtLeast(-SMALL), AtMost(SMALL)]);
        for candidate in candidates {
            let holds = match candidate {
                _ if self.broken.contains(&(label, variable.local, candidate)) => false,
                AtLeast(low) if low <= all.low => false,
                AtMost(high) if high >= all.high => false,
                AtLeast(_) | AtMost(_) => self.is_within(&variable.first, candidate),
                _ => true,
            };
            variable.invariants.extend(holds.then_some(candidate));
        }
    }

    fn is_within(&mut self, value: &Integer, limit: Invariant) -> bool {
        let (range, premise) = match limit {
            Invariant::AtLeast(low) => (Range::new(low, Range::ALL.high), Premise::Sizes),
            Invariant::AtMost(high) => (Range::new(Range::ALL.low, high), Premise::None),
            _ => unreachable!("it is a limit"),
        };
        self.confine(&mut value.clone(), range, premise)
    }

    /// Gives each variable's value at the loop's head.
    fn assume_invariants(
        &mut self,
        variables: &[Variable],
        iteration: &Polynomial,
    ) -> Vec<Polynomial> {
        let head = |variable: &Variable| {
            let first = self.range(&variable.first);
            let range =
                (variable.invariants.iter()).fold(Range::of(variable.scalar), |range, one| {
                    range.meet(match *one {
                        Invariant::NeverFalls => Range::new(first.low, range.high),
                        Invariant::NeverRises => Range::new(range.low, first.high),
                        Invariant::AtLeast(low) => Range::new(low, range.high),
                        Invariant::AtMost(high) => Range::new(range.low, high),
                        Invariant::Strides => range,
                    })
                });
            let head = self.fresh(range);
            let moved = head.polynomial.minus(&variable.first.polynomial);
            for invariant in &variable.invariants {
                let off_stride = || {
                    moved
                        .as_ref()?
                        .minus(&variable.stride.as_ref()?.times(iteration)?)
                };
                let slacks = match invariant {
                    Invariant::Strides => [off_stride(), off_stride().map(Polynomial::negated)],
                    Invariant::NeverFalls => [moved.clone(), None],
                    Invariant::NeverRises => [moved.clone().map(Polynomial::negated), None],
                    _ => continue,
                };
                for slack in slacks.into_iter().flatten() {
                    self.prover.facts.assume(Fact::Defines(slack));
                }
            }
            self.set_integer(variable.local, head.clone());
            head.polynomial
        };
        variables.iter().map(head).collect()
    }

    /// Drops the invariants that the back edge may break, and gives whether there were none.
    fn keeps_invariants(
        &mut self,
        label: Label,
        variables: &mut [Variable],
        heads: &[Polynomial],
        lasts: &[Integer],
    ) -> bool {
        let count = self.broken.len();
        for ((variable, head), last) in variables.iter_mut().zip(heads).zip(lasts) {
            let moved = last.polynomial.minus(head);
            let in_all = last.polynomial.minus(&variable.first.polynomial);
            variable.invariants.retain(|&invariant| {
                let mut shows = |slack: Option<Polynomial>| {
                    slack.is_some_and(|slack| self.prover.shows(&slack, Premise::None))
                };
                let holds = match invariant {
                    Invariant::Strides => moved == variable.stride,
                    Invariant::NeverFalls => shows(moved.clone()) || shows(in_all.clone()),
                    Invariant::NeverRises => [&moved, &in_all]
                        .into_iter()
                        .any(|change| shows(change.clone().map(Polynomial::negated))),
                    limit => self.is_within(last, limit),
                };
                if !holds {
                    self.broken.insert((label, variable.local, invariant));
                }
                holds
            });
        }
        self.broken.len() == count
    }

    /// Whether some variable, or the difference of two, always moves the same way. Its type then
    /// bounds the iterations.
    fn makes_progress(&mut self, heads: &[Polynomial], lasts: &[Integer]) -> bool {
        let moves = heads.iter().zip(lasts);
        let mut moves: Vec<_> = moves
            .filter_map(|(head, last)| last.polynomial.minus(head))
            .collect();
        let count = if moves.len() <= MAX_PAIRED {
            moves.len()
        } else {
            0
        };
        for (one, other) in (0..count).flat_map(|one| (0..one).map(move |other| (one, other))) {
            moves.extend(moves[one].minus(&moves[other]));
        }
        moves.iter().any(|change| {
            // A stride that is an argument is not zero in a launch that ends.
            let premise = if change.top() < FIRST_VARYING {
                Premise::Launch
            } else {
                Premise::None
            };
            let rises = self.prover.facts.range(change).high > 0;
            (rises && self.prover.shows(&change.clone().offset(-1), premise))
                || self.prover.shows(&change.opposite(), premise)
        })
    }
}

fn assigned_locals(stmt: &Stmt) -> Vec<LocalId> {
    let mut locals = Vec::new();
    walk::statements(slice::from_ref(stmt), &mut |stmt| {
        locals.extend(walk::assigned_local(stmt))
    });
    locals.sort_unstable_by_key(|local| local.0);
    locals.dedup();
    locals
}
