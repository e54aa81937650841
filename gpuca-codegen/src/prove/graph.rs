//! A kernel's integers as an SSA graph, and the interval of each for given inputs.

use std::collections::HashMap;

use gpuca_ir::{BinaryOp, Scalar};

use super::{Input, interval::Interval};

/// An index into the graph. Operands precede a node, except along a loop's back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

pub const FALSE: Id = Id(0);
pub const TRUE: Id = Id(1);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value in a thread, in the current iteration of each loop around it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i128),
    Input(Input),
    /// From memory, from a float or from another thread.
    Unknown(Interval),
    /// Of a `bool`.
    Not(Id),
    /// With the type of the left operand. The only comparisons are `Less` and `Equal`.
    Binary(BinaryOp, Scalar, Id, Id),
    Cast(Scalar, Id),
    /// The first value, at a point where it is known to have this relation to the second.
    Bounded(Id, Relation, Id),
    /// A phi node where paths merge.
    Join(Vec<Incoming>),
    /// A phi node at a loop's head: the value from before the loop, and those from its back edges.
    Carried(Scalar, Option<Id>, Vec<Incoming>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    Below,
    AtMost,
    Above,
    AtLeast,
    Equals,
    Differs,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Incoming {
    /// A `bool` that can be true if a thread can take this edge.
    pub reached: Id,
    pub value: Id,
}

pub struct Graph {
    nodes: Vec<Node>,
    /// Caches `bare` for each node, since a long `match` gives one value as many bounds as it has
    /// arms.
    bare: Vec<Id>,
    shared: HashMap<Node, Id>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            bare: Vec::new(),
            shared: HashMap::new(),
        };
        assert_eq!([0, 1].map(|truth| graph.constant(truth)), [FALSE, TRUE]);
        graph
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }

    /// Adds a node that is distinct from all others, even from an identical one.
    pub fn fresh(&mut self, node: Node) -> Id {
        let id = Id(self.nodes.len() as u32);
        self.bare.push(match node {
            Node::Bounded(value, ..) => self.bare(value),
            _ => id,
        });
        self.nodes.push(node);
        id
    }

    /// Adds a node, or returns an identical one (value numbering).
    pub fn shared(&mut self, node: Node) -> Id {
        if let Some(&id) = self.shared.get(&node) {
            return id;
        }
        let id = self.fresh(node.clone());
        self.shared.insert(node, id);
        id
    }

    pub fn constant(&mut self, value: i128) -> Id {
        self.shared(Node::Constant(value))
    }

    pub fn unknown(&mut self, scalar: Scalar) -> Id {
        self.fresh(Node::Unknown(Interval::of(scalar)))
    }

    pub fn not(&mut self, truth: Id) -> Id {
        match *self.node(truth) {
            Node::Constant(truth) => self.constant(1 - truth),
            Node::Not(opposite) => opposite,
            _ => self.shared(Node::Not(truth)),
        }
    }

    pub fn binary(&mut self, operator: BinaryOp, scalar: Scalar, left: Id, right: Id) -> Id {
        let [a, b] = [left, right].map(|side| self.as_constant(side).map(Interval::exactly));
        if let Some(value) = a
            .zip(b)
            .and_then(|(a, b)| a.binary(operator, scalar, b).single())
        {
            return self.constant(value);
        }
        match (operator, scalar, left, right) {
            (BinaryOp::And, _, FALSE, _) | (BinaryOp::And, _, _, FALSE) => FALSE,
            (BinaryOp::And, Scalar::Bool, TRUE, other)
            | (BinaryOp::And, Scalar::Bool, other, TRUE)
            | (BinaryOp::Or, _, FALSE, other) => other,
            (BinaryOp::Less, ..) if self.is_known_below(left, right) => TRUE,
            _ => self.shared(Node::Binary(operator, scalar, left, right)),
        }
    }

    /// Adds a back edge to a `Carried`.
    pub fn carry(&mut self, carried: Id, edge: Incoming) {
        if let Node::Carried(.., back_edges) = &mut self.nodes[carried.index()] {
            back_edges.push(edge);
        }
    }

    pub fn as_constant(&self, id: Id) -> Option<i128> {
        match *self.node(id) {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The value without the `Bounded` nodes around it.
    pub fn bare(&self, id: Id) -> Id {
        self.bare[id.index()]
    }

    /// Whether a condition has said `value < limit`. Intervals cannot show that if the limit
    /// varies.
    fn is_known_below(&self, mut value: Id, limit: Id) -> bool {
        while let Node::Bounded(inner, relation, bound) = *self.node(value) {
            if relation == Relation::Below && self.bare(bound) == self.bare(limit) {
                return true;
            }
            value = inner;
        }
        false
    }

    /// Keeps only the nodes that the `wanted` ones depend on.
    pub fn into_solver(self, mut wanted: Vec<Id>) -> Solver {
        let mut is_needed = vec![false; self.nodes.len()];
        while let Some(id) = wanted.pop() {
            if std::mem::replace(&mut is_needed[id.index()], true) {
                continue;
            }
            let parts = |edge: &Incoming| [edge.reached, edge.value];
            match self.node(id) {
                Node::Constant(_) | Node::Input(_) | Node::Unknown(_) => {}
                Node::Not(operand) | Node::Cast(_, operand) => wanted.push(*operand),
                Node::Binary(.., left, right) | Node::Bounded(left, _, right) => {
                    wanted.extend([left, right]);
                }
                Node::Join(edges) => wanted.extend(edges.iter().flat_map(parts)),
                Node::Carried(_, first, back_edges) => {
                    wanted.extend(back_edges.iter().flat_map(parts).chain(*first));
                }
            }
        }
        let nodes = (0..).map(Id).zip(self.nodes);
        Solver {
            count: is_needed.len(),
            nodes: nodes.filter(|(id, _)| is_needed[id.index()]).collect(),
        }
    }
}

pub struct Solver {
    count: usize,
    nodes: Vec<(Id, Node)>,
}

/// The narrowing passes that follow widening.
const NARROWING_PASSES: usize = 2;

impl Solver {
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.nodes.iter().filter_map(|(_, node)| match node {
            Node::Input(input) => Some(*input),
            _ => None,
        })
    }

    /// Intervals, by [`Id::index`], that hold whenever a thread computes the value.
    pub fn solve(&self, input: impl Fn(Input) -> Interval) -> Vec<Interval> {
        let mut intervals = vec![Interval::exactly(0); self.count];
        let carried = self.nodes.iter().filter_map(|(id, node)| match node {
            Node::Carried(scalar, _, back_edges) => Some((id.index(), *scalar, back_edges)),
            _ => None,
        });
        let carried: Vec<_> = carried.collect();
        // Widen the values on the loops' back edges until they reach a fixed point.
        let mut guesses = vec![None; carried.len()];
        let mut is_stable = false;
        while !is_stable {
            self.evaluate(&input, &guesses, &mut intervals);
            is_stable = true;
            for (guess, &(index, scalar, back_edges)) in guesses.iter_mut().zip(&carried) {
                if let Some(next) = hull(back_edges, &intervals)
                    && !intervals[index].covers(next)
                {
                    let head = guess.map_or(intervals[index], |old| intervals[index].hull(old));
                    *guess = Some(head.widened(next, scalar));
                    is_stable = false;
                }
            }
        }
        for _ in 0..if carried.is_empty() {
            0
        } else {
            NARROWING_PASSES
        } {
            for (guess, (.., back_edges)) in guesses.iter_mut().zip(&carried) {
                *guess = hull(back_edges, &intervals);
            }
            self.evaluate(&input, &guesses, &mut intervals);
        }
        intervals
    }

    fn evaluate(
        &self,
        input: &impl Fn(Input) -> Interval,
        guesses: &[Option<Interval>],
        intervals: &mut [Interval],
    ) {
        let mut guesses = guesses.iter().copied();
        let never = Interval::exactly(0);
        for (id, node) in &self.nodes {
            let of = |id: Id| intervals[id.index()];
            intervals[id.index()] = match *node {
                Node::Constant(value) => Interval::exactly(value),
                Node::Input(which) => input(which),
                Node::Unknown(interval) => interval,
                Node::Not(truth) => Interval::between(1 - of(truth).high, 1 - of(truth).low),
                Node::Binary(operator, scalar, a, b) => of(a).binary(operator, scalar, of(b)),
                Node::Cast(scalar, operand) => of(operand).wrapped(scalar),
                Node::Bounded(value, relation, bound) => bounded(of(value), relation, of(bound)),
                Node::Join(ref edges) => hull(edges, intervals).unwrap_or(never),
                Node::Carried(_, first, _) => {
                    let both = first.map(of).into_iter().chain(guesses.next().flatten());
                    both.reduce(Interval::hull).unwrap_or(never)
                }
            };
        }
    }
}

fn bounded(value: Interval, relation: Relation, bound: Interval) -> Interval {
    match relation {
        Relation::Below => value.at_most(bound.high - 1),
        Relation::AtMost => value.at_most(bound.high),
        Relation::Above => value.at_least(bound.low + 1),
        Relation::AtLeast => value.at_least(bound.low),
        Relation::Equals => value.at_most(bound.high).at_least(bound.low),
        Relation::Differs => bound.single().map_or(value, |other| value.without(other)),
    }
}

/// The hull of the incoming values whose edges can be taken. `None` if none can.
fn hull(edges: &[Incoming], intervals: &[Interval]) -> Option<Interval> {
    let edges = edges.iter();
    let possible = edges.filter(|edge| intervals[edge.reached.index()].high > 0);
    let values = possible.map(|edge| intervals[edge.value.index()]);
    values.reduce(Interval::hull)
}
