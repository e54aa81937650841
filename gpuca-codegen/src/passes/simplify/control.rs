//! Branches, jumps, and the phis where paths join.

use std::{mem, rc::Rc};

use gpuca_ir::{Expr, Label, Place, Scalar, Stmt, StmtKind, TypeId};

use super::{
    Simplifier,
    objects::{NodeId, NodeKind},
    values::{Id, OPAQUE, Sources, UNDEFINED, Value},
};
use crate::{analysis::differences, build};

/// A statement of the output, in which the assignments to phis are still open.
pub enum Item {
    Plain(Stmt),
    Edge(usize),
    /// The statement has empty lists, which these replace.
    Nested(Stmt, Vec<Vec<Item>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

/// A point ahead where paths join.
pub struct Target {
    jump: Jump,
    /// In the output.
    pub label: Label,
    /// How many cells and open statements there are at that point.
    cells: usize,
    open: usize,
    pub arrivals: Vec<Arrival>,
}

pub struct Arrival {
    cells: Vec<Id>,
    edge: usize,
    /// Conditions, and their values on this path.
    decided: Vec<(Id, Id)>,
}

impl<'a> Simplifier<'a> {
    pub(super) fn branch(
        &mut self,
        stmt: &'a Stmt,
        condition: &Expr,
        sides: [&'a [Stmt]; 2],
    ) -> bool {
        let condition = self.scalar(condition);
        let is_constant = self.values.bits(self.values.decided(condition)).is_some();
        self.first_branch_folded.get_or_insert(is_constant);
        self.fork(condition, |this, side| {
            this.inside(stmt, |this| this.list(sides[side]))
        })
    }

    /// Walks side 0 where the condition holds, and side 1 where it does not.
    pub(super) fn fork(
        &mut self,
        condition: Id,
        mut walk: impl FnMut(&mut Self, usize) -> bool,
    ) -> bool {
        if let Some(bits) = self.values.bits(self.values.decided(condition)) {
            return walk(self, usize::from(bits == 0));
        }
        let test = self.expr(condition, self.setting.scalars.id(Scalar::Bool));
        let (location, outer, before) =
            (self.location, mem::take(&mut self.out), self.cells.clone());
        let [then, otherwise] = [0, 1].map(|side| {
            let mark = self.values.mark();
            self.cells.clone_from(&before);
            self.decide(condition, side == 0);
            let arrival = walk(self, side).then(|| Arrival {
                decided: self.values.decided_since(mark),
                ..self.arrive(before.len())
            });
            (mem::take(&mut self.out), arrival, self.values.forget(mark))
        });
        (self.out, self.location) = (outer, location);
        // What follows a side that leaves is not nested.
        let (test, leaving, (staying, arrival, available)) = match (&then.1, &otherwise.1) {
            (Some(_), Some(_)) => {
                self.push_branch(test, then.0, otherwise.0);
                return self.join([then.1, otherwise.1].into_iter().flatten().collect());
            }
            (None, _) => (test, then.0, otherwise),
            (Some(_), None) => (build::not(test), otherwise.0, then),
        };
        self.push_branch(test, leaving, Vec::new());
        self.out.extend(staying);
        for (operation, id) in available {
            self.values.remember(operation, id);
        }
        self.join(Vec::from_iter(arrival))
    }

    fn push_branch(&mut self, test: Expr, then: Vec<Item>, otherwise: Vec<Item>) {
        let stmt = build::branch(test, Vec::new(), Vec::new(), self.location);
        self.emitted += 1;
        self.out.push(Item::Nested(stmt, vec![then, otherwise]));
    }

    /// Walks a list of the statement, and then drops the locals that are confined to it.
    pub(super) fn inside(&mut self, stmt: &'a Stmt, walk: impl FnOnce(&mut Self) -> bool) -> bool {
        self.open.push(stmt);
        let goes_on = walk(self);
        self.open.pop();
        self.drop_locals(stmt);
        goes_on
    }

    fn drop_locals(&mut self, stmt: &Stmt) {
        for &local in Rc::clone(&self.frames[self.frame].confined).to(stmt) {
            clear(&self.nodes, self.local(local), &mut self.cells);
        }
    }

    pub(super) fn block(&mut self, stmt: &'a Stmt, label: Label, body: &'a [Stmt]) -> bool {
        self.labelled(Jump::Break(label), |this| {
            this.inside(stmt, |this| this.list(body))
        })
    }

    pub(super) fn open_target(&mut self, jump: Jump) {
        self.labels += 1;
        self.targets.push(Target {
            jump,
            label: Label(self.labels - 1),
            cells: self.cells.len(),
            open: self.open.len(),
            arrivals: Vec::new(),
        });
    }

    /// Walks code that the jump leaves.
    pub(super) fn labelled(&mut self, jump: Jump, walk: impl FnOnce(&mut Self) -> bool) -> bool {
        let (start, mark, location) = (self.out.len(), self.values.mark(), self.location);
        self.open_target(jump);
        let goes_on = walk(self);
        let mut target = self.targets.pop().expect("it was opened");
        if target.arrivals.is_empty() {
            return goes_on;
        }
        let leaves = StmtKind::Break(target.label);
        if goes_on {
            target.arrivals.push(self.arrive(target.cells));
        } else if matches!(self.out.last(), Some(Item::Plain(last)) if last.kind == leaves) {
            self.out.pop();
            if target.arrivals.len() == 1 {
                return self.join(target.arrivals);
            }
        }
        let (label, body) = (target.label, Vec::new());
        let (kind, items) = (StmtKind::Block { label, body }, self.out.split_off(start));
        self.out
            .push(Item::Nested(Stmt { kind, location }, vec![items]));
        self.values.forget(mark);
        self.location = location;
        self.join(target.arrivals)
    }

    pub(super) fn jump(&mut self, jump: Jump) -> bool {
        let index = self.targets.iter().rposition(|target| target.jump == jump);
        let index = index.expect("a jump has a target");
        let Target {
            label, cells, open, ..
        } = self.targets[index];
        for left in open..self.open.len() {
            self.drop_locals(self.open[left]);
        }
        let arrival = self.arrive(cells);
        self.targets[index].arrivals.push(arrival);
        self.emit(StmtKind::Break(label));
        false
    }

    fn arrive(&mut self, cells: usize) -> Arrival {
        self.out.push(Item::Edge(self.edges.len()));
        self.edges.push(Vec::new());
        Arrival {
            cells: self.cells[..cells].to_vec(),
            edge: self.edges.len() - 1,
            decided: Vec::new(),
        }
    }

    /// Goes on from these paths, if there are any.
    pub(super) fn join(&mut self, mut arrivals: Vec<Arrival>) -> bool {
        let Some((first, others)) = arrivals.split_first() else {
            return false;
        };
        let mut differing: Vec<_> = (others.iter())
            .flat_map(|other| differences(&first.cells, &other.cells))
            .collect();
        differing.sort_unstable();
        differing.dedup();
        for cell in differing {
            let value = |one: &Arrival| {
                let known = one.decided.iter().find(|known| known.0 == one.cells[cell]);
                known.map_or(one.cells[cell], |known| known.1)
            };
            let values: Vec<_> = arrivals.iter().map(value).collect();
            let node = self.cell_nodes[cell];
            arrivals[0].cells[cell] = self.merge(&values, &arrivals, node, self.nodes[node].ty);
        }
        self.cells = arrivals.swap_remove(0).cells;
        true
    }

    fn merge(&mut self, values: &[Id], arrivals: &[Arrival], node: NodeId, ty: TypeId) -> Id {
        let defined = || values.iter().copied().filter(|&id| id != UNDEFINED);
        let Some(first) = defined().next() else {
            return UNDEFINED;
        };
        let needs_no_local = match self.values.get(first) {
            Value::Pointer(_, index) => index.is_none_or(|id| self.values.bits(id).is_some()),
            _ => self.values.bits(first).is_some(),
        };
        if defined().all(|id| id == first) && (needs_no_local || !values.contains(&UNDEFINED)) {
            return first;
        }
        let pointees = defined().flat_map(|id| self.values.pointees(id).iter().copied());
        let mut pointees: Vec<_> = pointees.collect();
        pointees.sort_unstable();
        pointees.dedup();
        if let [array, ..] = pointees[..] {
            let index = |&id: &Id| match *self.values.get(id) {
                Value::Pointer(node, index) if node == array => index,
                Value::Undefined => Some(UNDEFINED),
                _ => None,
            };
            let Some(indices) = values.iter().map(index).collect::<Option<Vec<_>>>() else {
                return self.values.add(Value::Mixed(pointees));
            };
            let index = self.merge(
                &indices,
                arrivals,
                node,
                self.setting.scalars.id(Scalar::U64),
            );
            return self.values.pointer(array, Some(index));
        }
        let sources = values.iter().map(|&id| self.values.sources(id));
        let sources = sources.fold(0, |all, one| all | one);
        let (phi, id) = self.new_phi(node, ty, if sources == 0 { OPAQUE } else { sources });
        for (&value, arrival) in values.iter().zip(arrivals) {
            let copy = build::assign(phi.clone(), self.expr(value, ty), self.location);
            self.edges[arrival.edge].push(copy);
        }
        id
    }

    pub(super) fn new_phi(&mut self, node: NodeId, ty: TypeId, sources: Sources) -> (Place, Id) {
        let name = self.nodes[node].name.map_or("", |(frame, local)| {
            &self.frames[frame].function.locals[local.0 as usize].name
        });
        let (_, phi) = build::new_local(&mut self.locals, name, ty);
        let read = build::load(phi.clone(), self.location);
        (phi, self.values.leaf(read, None, sources))
    }

    pub(super) fn finish(&mut self, items: Vec<Item>) -> Vec<Stmt> {
        let mut list = Vec::new();
        for item in items {
            match item {
                Item::Plain(stmt) => list.push(stmt),
                Item::Edge(edge) => list.append(&mut self.edges[edge]),
                Item::Nested(mut stmt, inner) => {
                    for (list, items) in gpuca_ir::walk::mutable::inner_lists(&mut stmt).zip(inner)
                    {
                        *list = self.finish(items);
                    }
                    // A block starts at its first jump, so that it hides no loop's exit test.
                    if let StmtKind::Block { label, body } = &mut stmt.kind {
                        let first = body.iter().position(|one| build::breaks(one, *label));
                        list.extend(body.drain(..first.unwrap_or(body.len())));
                    }
                    list.push(stmt);
                }
            }
        }
        list
    }
}

fn clear(nodes: &[super::Node], node: NodeId, cells: &mut [Id]) {
    match &nodes[node].kind {
        NodeKind::Cell(cell) => cells[*cell] = UNDEFINED,
        NodeKind::Parts(parts) => parts.iter().for_each(|&part| clear(nodes, part, cells)),
        NodeKind::Constant(_) | NodeKind::Memory(_) => {}
    }
}
