//! What the branch conditions on the current path imply about values.

use std::{collections::HashMap, rc::Rc};

use gpuca_ir::{BinaryOp, Scalar};

use super::graph::{FALSE, Graph, Id, Incoming, Node, Relation, TRUE};

/// How many operations deep `revised` recomputes a value.
const REVISED_DEPTH: u32 = 4;

/// A `bool` node and its value.
pub type Condition = (Id, bool);

pub struct Facts {
    pub graph: Graph,
    /// Maps a value without bounds to a constant that equals it, or to the same value with its
    /// bounds.
    refined: HashMap<Id, Id>,
    /// The undo log of `refined`: each changed key with its previous entry.
    changes: Vec<(Id, Option<Id>)>,
    conditions: Vec<Condition>,
    /// For each `Join`, the conditions on the path of each incoming value.
    path_conditions: HashMap<Id, Vec<Rc<[Condition]>>>,
}

/// A checkpoint that `rewind` returns to.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    conditions: usize,
}

/// What a path has learnt since a mark.
pub struct Learnt {
    refined: HashMap<Id, Id>,
    pub conditions: Rc<[Condition]>,
}

impl Facts {
    pub fn new() -> Self {
        Self {
            graph: Graph::new(),
            refined: HashMap::new(),
            changes: Vec::new(),
            conditions: Vec::new(),
            path_conditions: HashMap::new(),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            changes: self.changes.len(),
            conditions: self.conditions.len(),
        }
    }

    pub fn since(&self, mark: Mark) -> Learnt {
        let changed = self.changes[mark.changes..].iter();
        Learnt {
            refined: changed
                .map(|&(bare, _)| (bare, self.refined[&bare]))
                .collect(),
            conditions: self.conditions[mark.conditions..].into(),
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        for (bare, before) in self.changes.drain(mark.changes..).rev() {
            match before {
                Some(before) => self.refined.insert(bare, before),
                None => self.refined.remove(&bare),
            };
        }
        self.conditions.truncate(mark.conditions);
    }

    /// The value with all that is known of it here.
    pub fn current(&self, value: Id) -> Id {
        self.best(value, &self.refined)
    }

    /// As `current`, and also using what has been learnt of its operands since it was computed, as
    /// when an index is computed before its parts are tested.
    pub fn revised(&mut self, value: Id) -> Id {
        self.revised_within(value, REVISED_DEPTH)
    }

    fn revised_within(&mut self, value: Id, depth: u32) -> Id {
        let value = self.current(value);
        let old = self.graph.bare(value);
        let new = match *self.graph.node(old) {
            _ if depth == 0 => return value,
            Node::Binary(BinaryOp::Less | BinaryOp::Equal, ..)
            | Node::Binary(_, Scalar::Bool, ..) => return value,
            Node::Binary(operator, scalar, a, b) => {
                let [a, b] = [a, b].map(|operand| self.revised_within(operand, depth - 1));
                Node::Binary(operator, scalar, a, b)
            }
            Node::Cast(scalar, operand) => {
                Node::Cast(scalar, self.revised_within(operand, depth - 1))
            }
            _ => return value,
        };
        let new = self.graph.shared(new);
        if new == old
            || matches!(*self.graph.node(value), Node::Bounded(_, Relation::Equals, known) if known == new)
        {
            return value;
        }
        self.graph
            .shared(Node::Bounded(value, Relation::Equals, new))
    }

    /// As `current`, at the end of a path that has been rewound.
    pub fn after(&self, learnt: &Learnt, value: Id) -> Id {
        self.best(self.current(value), &learnt.refined)
    }

    /// Both candidates are correct, and the newer usually includes the older's bounds.
    fn best(&self, value: Id, refined: &HashMap<Id, Id>) -> Id {
        match refined.get(&self.graph.bare(value)) {
            Some(&other) if other > value || self.graph.as_constant(other).is_some() => other,
            _ => value,
        }
    }

    /// A phi node. It keeps each path's conditions, so that a later test of its value can recover
    /// them.
    pub fn join(&mut self, edges: Vec<Incoming>, path_conditions: Vec<Rc<[Condition]>>) -> Id {
        let join = self.graph.fresh(Node::Join(edges));
        self.path_conditions.insert(join, path_conditions);
        join
    }

    pub fn assume(&mut self, condition: Condition) {
        self.conditions.push(condition);
        self.learn(condition);
    }

    fn learn(&mut self, (condition, holds): Condition) {
        if self.graph.as_constant(self.current(condition)).is_some() {
            return;
        }
        match *self.graph.node(self.graph.bare(condition)) {
            Node::Not(opposite) => self.learn((opposite, !holds)),
            Node::Binary(operator @ (BinaryOp::And | BinaryOp::Or), Scalar::Bool, a, b)
                if holds == (operator == BinaryOp::And) =>
            {
                self.learn((a, holds));
                self.learn((b, holds));
            }
            Node::Binary(BinaryOp::Less, _, a, b) if holds => {
                self.bound(a, Relation::Below, b);
                self.bound(b, Relation::Above, a);
            }
            Node::Binary(BinaryOp::Less, _, a, b) => {
                self.bound(a, Relation::AtLeast, b);
                self.bound(b, Relation::AtMost, a);
            }
            Node::Binary(BinaryOp::Equal, _, a, b) => {
                self.compare(a, b, holds);
                self.compare(b, a, holds);
            }
            _ => {}
        }
        self.compare(condition, if holds { TRUE } else { FALSE }, true);
    }

    fn compare(&mut self, value: Id, other: Id, are_equal: bool) {
        let constant = self.graph.as_constant(other);
        if let Some(constant) = constant
            && let Some((incoming, conditions)) = self.only_path(value, constant, are_equal)
        {
            conditions
                .iter()
                .for_each(|&condition| self.learn(condition));
            match constant {
                0 | 1 if are_equal => self.learn((incoming, constant == 1)),
                _ => self.compare(incoming, other, are_equal),
            }
        }
        match (are_equal, constant) {
            (true, Some(_)) => self.refine(value, other),
            (true, None) => self.bound(value, Relation::Equals, other),
            (false, _) => self.bound(value, Relation::Differs, other),
        }
    }

    /// The one incoming value that can pass the test, with its path's conditions, if the value is a
    /// `Join` whose other incoming values are constants that fail it.
    fn only_path(
        &self,
        value: Id,
        constant: i128,
        is_equal: bool,
    ) -> Option<(Id, Rc<[Condition]>)> {
        let join = self.graph.bare(value);
        let Node::Join(edges) = self.graph.node(join) else {
            return None;
        };
        let mut passing = edges
            .iter()
            .zip(&self.path_conditions[&join])
            .filter(|(edge, _)| {
                (self.graph.as_constant(edge.value)).is_none_or(|own| (own == constant) == is_equal)
            });
        let (edge, conditions) = passing.next()?;
        passing
            .next()
            .is_none()
            .then(|| (edge.value, conditions.clone()))
    }

    fn bound(&mut self, value: Id, relation: Relation, bound: Id) {
        let (value, bound) = (self.current(value), self.current(bound));
        if self.graph.as_constant(value).is_none() {
            let bounded = self.graph.shared(Node::Bounded(value, relation, bound));
            self.refine(value, bounded);
        }
    }

    fn refine(&mut self, value: Id, better: Id) {
        if self.graph.as_constant(value).is_none() {
            let bare = self.graph.bare(value);
            self.changes.push((bare, self.refined.insert(bare, better)));
        }
    }
}
