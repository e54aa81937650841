//! Loops, which stay rolled unless their counter indexes a small array or table.

use std::collections::BTreeMap;

use gpuca_ir::{Label, Stmt, StmtKind, walk};

use super::{
    Simplifier,
    control::{Item, Jump},
    objects::{NodeId, NodeKind},
    values::{OPAQUE, Sources, Value},
};
use crate::{analysis::differences, build};

const MAX_ITERATIONS: usize = 64;

/// In statements: of one unrolled loop, and of a function that still has its loops unrolled.
const MAX_UNROLLED: usize = 1 << 13;
const MAX_FUNCTION: usize = 1 << 16;

/// What earlier walks through a loop have learnt.
#[derive(Default)]
pub struct Plan {
    /// The cells that an iteration changes, each with the nodes that it may then point into.
    changed: BTreeMap<usize, Vec<NodeId>>,
    unrolling: Unrolling,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Unrolling {
    #[default]
    Needless,
    Wanted,
    Failed,
}

impl<'a> Simplifier<'a> {
    /// Gives whether unrolling may still make a value with these sources constant.
    pub(super) fn ask_to_unroll(&mut self, sources: Sources) -> bool {
        let loops = self.loops.iter().enumerate().take(OPAQUE.ilog2() as usize);
        let loops: Vec<_> = loops.filter(|(bit, _)| sources >> bit & 1 == 1).collect();
        let can = |(_, key): &(_, _)| self.plans[*key].unrolling != Unrolling::Failed;
        if sources & OPAQUE != 0 || loops.is_empty() || !loops.iter().all(can) {
            return false;
        }
        for (_, key) in loops {
            self.plans.entry(*key).or_default().unrolling = Unrolling::Wanted;
        }
        true
    }

    pub(super) fn repeat(&mut self, stmt: &'a Stmt) -> bool {
        let StmtKind::Loop { label, unroll, .. } = stmt.kind else {
            unreachable!("it is a loop")
        };
        let key = (self.frame, label);
        if !self.plans.contains_key(&key) {
            let plan = self.first_plan(stmt, unroll);
            self.plans.insert(key, plan);
        }
        let (cells, start, mark) = (self.cells.clone(), self.out.len(), self.values.mark());
        let (addressed, emitted, location) = (self.addressed.len(), self.emitted, self.location);
        let arrivals: Vec<_> = self.targets.iter().map(|one| one.arrivals.len()).collect();
        loop {
            let outcome = match self.plans[&key].unrolling {
                Unrolling::Wanted => self.unrolled(stmt, label),
                _ => self.rolled(stmt, label),
            };
            if let Some(goes_on) = outcome {
                return goes_on;
            }
            self.cells.clone_from(&cells);
            self.out.truncate(start);
            self.values.forget(mark);
            self.addressed.truncate(addressed);
            (self.emitted, self.location) = (emitted, location);
            for (target, &count) in self.targets.iter_mut().zip(&arrivals) {
                target.arrivals.truncate(count);
            }
        }
    }

    /// Guesses that the numbers which the loop assigns do change, to save a walk.
    fn first_plan(&self, stmt: &Stmt, unroll: Option<u32>) -> Plan {
        let mut plan = Plan::default();
        let confined = self.frames[self.frame].confined.to(stmt);
        let StmtKind::Loop { step, .. } = &stmt.kind else {
            return plan;
        };
        for local in step.iter().filter_map(walk::assigned_local) {
            if let NodeKind::Cell(cell) = self.nodes[self.local(local)].kind
                && !confined.contains(&local)
                && self.values.pointees(self.cells[cell]).is_empty()
            {
                plan.changed.insert(cell, Vec::new());
            }
        }
        // The author's wish to unroll by a factor stands.
        if unroll.is_some_and(|factor| factor > 0) {
            plan.unrolling = Unrolling::Failed;
        }
        plan
    }

    fn iteration(&mut self, stmt: &'a Stmt) -> bool {
        let StmtKind::Loop {
            label, body, step, ..
        } = &stmt.kind
        else {
            unreachable!("it is a loop")
        };
        self.inside(stmt, |this| {
            this.labelled(Jump::Continue(*label), |this| this.list(body)) && this.list(step)
        })
    }

    /// `None` if the loop does not soon end by a constant condition.
    fn unrolled(&mut self, stmt: &'a Stmt, label: Label) -> Option<bool> {
        let limit = MAX_FUNCTION.min(self.emitted + MAX_UNROLLED);
        let (first_branch, mut has_ended) = (self.first_branch_folded, false);
        let goes_on = self.labelled(Jump::Break(label), |this| {
            for _ in 0..=MAX_ITERATIONS {
                this.first_branch_folded = None;
                has_ended = !this.iteration(stmt);
                if has_ended || this.emitted > limit || this.first_branch_folded != Some(true) {
                    break;
                }
            }
            false
        });
        self.first_branch_folded = first_branch.or(Some(has_ended));
        if !has_ended {
            let plan = self.plans.entry((self.frame, label)).or_default();
            plan.unrolling = Unrolling::Failed;
        }
        has_ended.then_some(goes_on)
    }

    /// `None` if the plan has had to change.
    fn rolled(&mut self, stmt: &'a Stmt, label: Label) -> Option<bool> {
        let (key, location) = ((self.frame, label), self.location);
        let own_source = 1 << self.loops.len().min(OPAQUE.ilog2() as usize);
        let mut phis = Vec::new();
        for (cell, mut pointees) in self.plans[&key].changed.clone() {
            let (node, first) = (self.cell_nodes[cell], self.cells[cell]);
            pointees.extend(self.values.pointees(first));
            self.cells[cell] = if pointees.is_empty() {
                let ty = self.nodes[node].ty;
                let (phi, id) = self.new_phi(node, ty, own_source | self.values.sources(first));
                let first = self.expr(first, ty);
                self.emit(StmtKind::Assign(phi.clone(), first));
                phis.push((cell, phi));
                id
            } else {
                self.values.add(Value::Mixed(pointees))
            };
        }
        let (head, start, mark) = (self.cells.clone(), self.out.len(), self.values.mark());
        self.open_target(Jump::Break(label));
        self.loops.push(key);
        let repeats = self.iteration(stmt);
        self.loops.pop();
        let exit = self.targets.pop().expect("it was opened");

        let plan = self.plans.get_mut(&key).expect("it has a plan");
        let mut is_settled = plan.unrolling != Unrolling::Wanted;
        for cell in differences(&head, &self.cells).filter(|_| repeats) {
            is_settled &= plan.changed.contains_key(&cell);
            let pointees = plan.changed.entry(cell).or_default();
            for node in self.values.pointees(self.cells[cell]) {
                if !pointees.contains(node) {
                    pointees.push(*node);
                    is_settled = false;
                }
            }
        }
        if !is_settled {
            return None;
        }

        self.location = location;
        phis.retain(|&(cell, _)| repeats && self.cells[cell] != head[cell]);
        let mut step = Vec::new();
        for (cell, phi) in &phis {
            let mut value = self.expr(self.cells[*cell], phi.ty);
            // The assignments stand for one that is parallel.
            if (phis.iter()).any(|(other, _)| head[*other] == self.cells[*cell]) {
                value = build::load(self.temporary(value), location);
            }
            step.push(Item::Plain(build::assign(phi.clone(), value, location)));
        }
        let (label, body) = (exit.label, Vec::new());
        let kind = match stmt.kind {
            StmtKind::Loop { unroll, ends, .. } if repeats => StmtKind::Loop {
                label,
                body,
                step: Vec::new(),
                unroll,
                ends,
            },
            _ => StmtKind::Block { label, body },
        };
        let lists = vec![self.out.split_off(start), step];
        self.out.push(Item::Nested(Stmt { kind, location }, lists));
        self.values.forget(mark);
        Some(self.join(exit.arrivals))
    }
}
