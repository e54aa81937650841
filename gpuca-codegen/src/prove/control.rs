//! The walk through statements, and what is known where paths join.

use std::{mem, rc::Rc};

use gpuca_ir::{Expr, ExprKind, Label, LocalId, Stmt, StmtKind, walk};

use super::{
    Analysis, Id, UNKNOWN, Value,
    arithmetic::Integer,
    conditions::Truth,
    facts::{Case, Fact, Mark},
    prover::Premise,
    range::Range,
};
use crate::{analysis::differences, build};

/// A phi with more paths is known only by its range.
const MAX_CASES: usize = 4;
const MAX_FACTS_OF_A_CASE: usize = 12;

/// A block or a loop that the walk is in.
pub struct Target {
    pub label: Label,
    pub mark: Mark,
    pub arrivals: Vec<Arrival>,
}

pub struct Arrival {
    state: Vec<Id>,
    /// Those since the paths parted.
    facts: Vec<Fact>,
}

impl Analysis<'_, '_> {
    pub(super) fn whole_function(&mut self) -> Vec<Stmt> {
        self.declare_builtins();
        for parameter in (0..self.function.parameter_count as u32).map(LocalId) {
            let value = self.any(self.scalar_of(parameter));
            self.set(parameter, value);
        }
        let mut body = Vec::new();
        self.list(&self.function.body, &mut body);
        body
    }

    /// Gives whether control can reach the list's end.
    pub(super) fn list(&mut self, list: &[Stmt], out: &mut Vec<Stmt>) -> bool {
        list.iter().all(|stmt| self.statement(stmt, out))
    }

    fn statement(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) -> bool {
        let location = stmt.location;
        self.location = location;
        match &stmt.kind {
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => return self.branch(condition, [then, otherwise], out),
            StmtKind::Block { label, body: inner } => {
                let (label, mut body) = (*label, Vec::new());
                self.open(label);
                let goes_on = self.list(inner, &mut body);
                out.push(Stmt {
                    kind: StmtKind::Block { label, body },
                    location,
                });
                return self.close(goes_on);
            }
            StmtKind::Loop { .. } => return self.repeat(stmt, out),
            _ => {}
        }
        let (mut stmt, assigned) = (stmt.clone(), walk::assigned_local(stmt));
        let mut value = None;
        match &mut stmt.kind {
            StmtKind::Assign(place, expr) => {
                value = Some(self.expr(expr));
                self.place(place);
            }
            StmtKind::Call {
                arguments: list, ..
            }
            | StmtKind::Sync { operands: list, .. } => {
                self.exprs(list);
            }
            StmtKind::Print { report, .. } => self.exprs(&mut report.words),
            StmtKind::Check { .. } => return self.check(stmt, out),
            StmtKind::Return(result) => _ = self.expr(result),
            StmtKind::Break(label) => self.jump(*label),
            _ => unreachable!("a simplified function has no `Continue`"),
        }
        if let Some(local) = assigned {
            let value = value.unwrap_or_else(|| self.any(self.scalar_of(local)));
            self.set(local, value);
        }
        out.push(stmt);
        !build::leaves(out)
    }

    fn exprs(&mut self, list: &mut [Expr]) {
        list.iter_mut().for_each(|expr| _ = self.expr(expr));
    }

    fn check(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) -> bool {
        let StmtKind::Check {
            condition, report, ..
        } = &mut stmt.kind
        else {
            unreachable!("it is a check")
        };
        let (id, can_pass) = (
            self.expr(condition),
            condition.kind != ExprKind::Constant(0),
        );
        self.exprs(&mut report.words);
        let passes = self.truth(id);
        if !can_pass {
            self.kept_checks += 1;
            out.push(stmt);
        } else if !self.is_dry_run && self.proves(&passes, true, Premise::Launch) {
            // An index's bound would only lead later searches astray. The order of a range's ends
            // is needed for its length.
            if matches!(*passes, Truth::Less(..)) {
                return true;
            }
        } else {
            out.push(match self.hoist(&passes, true) {
                Some(was_tested) => {
                    let location = stmt.location;
                    build::branch(build::not(was_tested), vec![stmt], Vec::new(), location)
                }
                None => {
                    self.kept_checks += 1;
                    stmt
                }
            });
        }
        self.prover.assume_truth(&passes, true);
        can_pass
    }

    pub(super) fn proves(&mut self, truth: &Truth, wanted: bool, premise: Premise) -> bool {
        !matches!(truth, Truth::Unknown)
            && (self
                .prover
                .attempt(premise, |prover| prover.when(truth, wanted, premise)))
            .is_some()
    }

    fn branch(&mut self, condition: &Expr, sides: [&[Stmt]; 2], out: &mut Vec<Stmt>) -> bool {
        let (mut test, location) = (condition.clone(), self.location);
        let id = self.expr(&mut test);
        let (truth, mut hoisted_side) = (self.truth(id), None);
        for (side, holds) in [(0, true), (1, false)] {
            // A branch to a panic is a check.
            let other_panics = panics(sides[1 - side]) && !self.is_dry_run;
            let premise = if other_panics {
                Premise::Launch
            } else {
                Premise::Sizes
            };
            if self.proves(&truth, holds, premise) {
                if other_panics {
                    self.prover.assume_truth(&truth, holds);
                }
                return self.list(sides[side], out);
            }
            if other_panics && let Some(was_tested) = self.hoist(&truth, holds) {
                use gpuca_ir::BinaryOp::{And, Or};
                hoisted_side = Some(1 - side);
                test = match holds {
                    true => build::binary(was_tested, Or, test),
                    false => build::binary(build::not(was_tested), And, test),
                };
            }
        }
        let (mark, before) = (self.prover.facts.mark(), self.state.clone());
        let (mut lists, mut arrivals) = ([Vec::new(), Vec::new()], Vec::new());
        let mut goes_on = false;
        for side in [0, 1] {
            self.state.clone_from(&before);
            self.prover.facts.return_to(mark);
            self.prover.assume_truth(&truth, side == 0);
            let kept_checks = self.kept_checks;
            goes_on = self.list(sides[side], &mut lists[side]);
            if hoisted_side == Some(side) {
                self.kept_checks = kept_checks;
            }
            if goes_on && (side == 0 || !arrivals.is_empty()) {
                arrivals.push(self.arrive(mark));
            }
        }
        let [then, otherwise] = lists;
        out.push(build::branch(test, then, otherwise, location));
        match arrivals.is_empty() {
            true => goes_on,
            false => self.join(arrivals, mark),
        }
    }

    pub(super) fn open(&mut self, label: Label) {
        self.targets.push(Target {
            label,
            mark: self.prover.facts.mark(),
            arrivals: Vec::new(),
        });
    }

    /// Joins the jumps to the innermost target, and the current path if that goes on.
    pub(super) fn close(&mut self, goes_on: bool) -> bool {
        let mut target = self.targets.pop().expect("it was opened");
        if target.arrivals.is_empty() {
            return goes_on;
        }
        if goes_on {
            target.arrivals.push(self.arrive(target.mark));
        }
        self.join(target.arrivals, target.mark)
    }

    pub(super) fn jump(&mut self, label: Label) {
        if let Some(index) = self.targets.iter().rposition(|one| one.label == label) {
            let arrival = self.arrive(self.targets[index].mark);
            self.targets[index].arrivals.push(arrival);
        }
    }

    fn arrive(&self, mark: Mark) -> Arrival {
        Arrival {
            state: self.state.clone(),
            facts: self.prover.facts.since(mark).to_vec(),
        }
    }

    fn join(&mut self, mut arrivals: Vec<Arrival>, mark: Mark) -> bool {
        self.prover.facts.return_to(mark);
        let (first, others) = arrivals.split_first().expect("a path arrives");
        let agreeing = |other: &Arrival| {
            let pairs = first.facts.iter().zip(&other.facts);
            pairs.take_while(|(one, other)| one == other).count()
        };
        let common = others
            .iter()
            .map(agreeing)
            .min()
            .unwrap_or(first.facts.len());
        for fact in &first.facts[..common] {
            self.prover.facts.assume(fact.clone());
        }
        let mut differing: Vec<_> = (others.iter())
            .flat_map(|other| differences(&first.state, &other.state))
            .collect();
        differing.sort_unstable();
        differing.dedup();
        let own = |one: &Arrival| {
            one.facts[common..]
                .iter()
                .take(MAX_FACTS_OF_A_CASE)
                .cloned()
                .collect()
        };
        let facts: Vec<Rc<[Fact]>> = arrivals.iter().map(own).collect();
        let phis = differing.into_iter().map(|local| {
            let ids: Vec<_> = arrivals.iter().map(|one| one.state[local]).collect();
            (LocalId(local as u32), self.phi(&ids, &facts))
        });
        let phis: Vec<_> = phis.collect();
        self.state = mem::take(&mut arrivals[0].state);
        for (local, id) in phis {
            self.set(local, id);
        }
        true
    }

    fn phi(&mut self, ids: &[Id], facts: &[Rc<[Fact]>]) -> Id {
        if ids.contains(&UNKNOWN) {
            return UNKNOWN;
        }
        let facts = facts.iter().cloned();
        let Some(values) = ids
            .iter()
            .map(|&id| self.integer(id))
            .collect::<Option<Vec<_>>>()
        else {
            let cases = ids.iter().map(|&id| self.truth(id)).zip(facts);
            return self.add_truth(Truth::Join(cases.collect()));
        };
        let range = (values.iter().map(|value| self.range(value))).reduce(Range::hull);
        let range = range.expect("there are several paths");
        let mut phi = match values
            .iter()
            .all(|one| one.polynomial == values[0].polynomial)
        {
            true => Integer::of(values[0].polynomial.clone(), range),
            false => self.fresh(range),
        };
        if let Some(atom) = phi.polynomial.as_atom()
            && values.iter().all(|one| one.polynomial.top() < atom)
            && values.len() <= MAX_CASES
        {
            let cases = values.iter().zip(facts).map(|(value, facts)| Case {
                value: value.polynomial.clone(),
                facts,
            });
            self.prover.facts.define_by_cases(atom, cases.collect());
        }
        phi.is_meant = values.iter().all(|value| value.is_meant);
        self.add(Value::Integer(phi.into()))
    }
}

fn panics(list: &[Stmt]) -> bool {
    build::leaves(list) && matches!(list[list.len() - 1].kind, StmtKind::Check { .. })
}
