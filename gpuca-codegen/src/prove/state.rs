//! The abstract values of the locals on the current path, and how paths merge.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gpuca_ir::{BinaryOp, Scalar, TypeId};

use super::{
    facts::{self, Condition, Facts, Learnt},
    graph::{FALSE, Id, Incoming, Node, TRUE},
    layout::Slot,
};

/// The optimistic assumptions of a walk through the kernel. A walk that finds one wrong records
/// that and is repeated, so only a walk that records nothing counts.
#[derive(Default)]
pub struct Assumptions {
    /// Locals that an untracked pointer might reach. Their values are unknown.
    escaped: HashSet<Variable>,
    /// For each loop, in the order of the walk, the cells that an iteration may change.
    carried: HashMap<usize, BTreeSet<usize>>,
    pub have_grown: bool,
}

/// A local of one call, numbered in the order of the walk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(usize);

/// A part of a local.
#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    pub variable: Variable,
    /// Its first cell.
    pub cell: usize,
    pub ty: TypeId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// Not assigned on every path.
    Unset,
    /// In a variant that the enum does not hold, so never read.
    Absent,
    Integer(Id),
    /// `None` if it leads to memory or to an escaped local.
    Pointer(Option<Target>),
}

struct StackCell {
    variable: Variable,
    scalar: Option<Scalar>,
    cell: Cell,
}

pub struct State<'a> {
    pub facts: Facts,
    /// A `bool` that can be true if a thread can reach the current statement.
    pub reached: Id,
    assumptions: &'a mut Assumptions,
    /// The cells of the calls that are being walked.
    stack: Vec<StackCell>,
    /// The undo log: each changed cell with its previous value.
    changes: Vec<(usize, Cell)>,
    variables: usize,
    loops: usize,
}

/// A checkpoint that `rewind` returns to.
#[derive(Clone, Copy)]
pub struct Mark {
    facts: facts::Mark,
    changes: usize,
    cells: usize,
}

/// A path from a mark to a point where paths merge.
pub struct Path {
    reached: Id,
    written: BTreeMap<usize, Cell>,
    learnt: Learnt,
}

/// A loop whose body is being walked.
pub struct LoopHead {
    number: usize,
    /// The cells that the loop is assumed to change.
    carried: BTreeMap<usize, Cell>,
}

impl<'a> State<'a> {
    pub fn new(assumptions: &'a mut Assumptions) -> Self {
        Self {
            facts: Facts::new(),
            reached: TRUE,
            assumptions,
            stack: Vec::new(),
            changes: Vec::new(),
            variables: 0,
            loops: 0,
        }
    }

    /// A new local, which lasts until [`leave_call`](Self::leave_call).
    pub fn declare(&mut self, ty: TypeId, slots: &[Slot]) -> Target {
        self.variables += 1;
        let (variable, cell) = (Variable(self.variables), self.stack.len());
        self.stack.extend(slots.iter().map(|slot| StackCell {
            variable,
            scalar: slot.scalar,
            cell: Cell::Unset,
        }));
        Target { variable, cell, ty }
    }

    /// Whether the target is alive and has not escaped, so that its cells describe its value.
    pub fn is_tracked(&self, target: Target) -> bool {
        let is_alive =
            (self.stack.get(target.cell)).is_some_and(|entry| entry.variable == target.variable);
        is_alive && !self.assumptions.escaped.contains(&target.variable)
    }

    pub fn escape(&mut self, variable: Variable) {
        if self.reached != FALSE {
            self.assumptions.have_grown |= self.assumptions.escaped.insert(variable);
        }
    }

    /// Marks the locals that these cells point to as escaped. For values that flow into untracked
    /// places.
    pub fn escape_all(&mut self, cells: &[Cell]) {
        for cell in cells {
            if let Cell::Pointer(Some(target)) = cell {
                self.escape(target.variable);
            }
        }
    }

    pub fn unknown(&mut self, scalar: Option<Scalar>) -> Cell {
        match scalar {
            Some(scalar) => Cell::Integer(self.facts.graph.unknown(scalar)),
            None => Cell::Pointer(None),
        }
    }

    pub fn read(&mut self, index: usize) -> Cell {
        let StackCell {
            variable,
            scalar,
            cell,
        } = self.stack[index];
        if cell != Cell::Unset {
            return cell;
        }
        // It may hold a pointer from a path that did assign it.
        self.escape(variable);
        self.unknown(scalar)
    }

    pub fn write(&mut self, index: usize, cell: Cell) {
        let before = std::mem::replace(&mut self.stack[index].cell, cell);
        self.changes.push((index, before));
    }

    /// Restricts the current path to where the condition holds.
    pub fn branch(&mut self, (condition, holds): Condition) {
        let graph = &mut self.facts.graph;
        let taken = if holds {
            condition
        } else {
            graph.not(condition)
        };
        self.reached = graph.binary(BinaryOp::And, Scalar::Bool, self.reached, taken);
        self.facts.assume((condition, holds));
    }

    pub fn mark(&self) -> Mark {
        Mark {
            facts: self.facts.mark(),
            changes: self.changes.len(),
            cells: self.stack.len(),
        }
    }

    /// Ends the current path and returns it. `None` if it is unreachable.
    pub fn jump(&mut self, mark: Mark) -> Option<Path> {
        let reached = std::mem::replace(&mut self.reached, FALSE);
        let changed = self.changes[mark.changes..].iter();
        let changed = changed.filter(|&&(index, _)| index < mark.cells);
        (reached != FALSE).then(|| Path {
            reached,
            written: changed
                .map(|&(index, _)| (index, self.stack[index].cell))
                .collect(),
            learnt: self.facts.since(mark.facts),
        })
    }

    pub fn rewind(&mut self, mark: Mark) {
        for (index, before) in self.changes.drain(mark.changes..).rev() {
            self.stack[index].cell = before;
        }
        self.facts.rewind(mark.facts);
    }

    /// As `merge`, and drops the locals that were declared since the mark.
    pub fn leave_call(&mut self, mark: Mark, returns: &[Path]) {
        self.merge(mark, returns);
        self.stack.truncate(mark.cells);
    }

    /// Merges these paths, which all start at the mark, and continues from there.
    pub fn merge(&mut self, mark: Mark, paths: &[Path]) {
        self.rewind(mark);
        self.reached = paths.iter().fold(FALSE, |any, path| {
            (self.facts.graph).binary(BinaryOp::Or, Scalar::Bool, any, path.reached)
        });
        let written: BTreeSet<_> = paths.iter().flat_map(|path| path.written.keys()).collect();
        for &index in written {
            let cell = self.joined(index, paths);
            self.write(index, cell);
        }
        if let [first, others @ ..] = paths {
            for (at, condition) in first.learnt.conditions.iter().enumerate() {
                if others
                    .iter()
                    .any(|path| path.learnt.conditions.get(at) != Some(condition))
                {
                    break;
                }
                self.facts.assume(*condition);
            }
        }
    }

    /// What the cell holds at the end of a path that has been rewound.
    fn after(&self, path: &Path, index: usize) -> Cell {
        match *path.written.get(&index).unwrap_or(&self.stack[index].cell) {
            Cell::Integer(value) => Cell::Integer(self.facts.after(&path.learnt, value)),
            other => other,
        }
    }

    fn joined(&mut self, index: usize, paths: &[Path]) -> Cell {
        let ends = paths.iter().map(|path| (self.after(path, index), path));
        let (cells, paths): (Vec<_>, Vec<_>) = ends.filter(|end| end.0 != Cell::Absent).unzip();
        match cells[..] {
            [] => Cell::Absent,
            _ if cells.contains(&Cell::Unset) => Cell::Unset,
            [first, ..] if cells.iter().all(|&cell| cell == first) => first,
            [Cell::Pointer(_), ..] => {
                self.escape_all(&cells);
                Cell::Pointer(None)
            }
            _ => {
                let edges = cells.iter().zip(&paths).map(|(cell, path)| match *cell {
                    Cell::Integer(value) => Incoming {
                        reached: path.reached,
                        value,
                    },
                    _ => unreachable!("a cell keeps its type"),
                });
                let path_conditions = paths.iter().map(|path| path.learnt.conditions.clone());
                Cell::Integer(self.facts.join(edges.collect(), path_conditions.collect()))
            }
        }
    }

    /// Replaces the cells that the loop changes by phi nodes, which stand for any iteration.
    pub fn enter_loop(&mut self) -> LoopHead {
        self.loops += 1;
        let (number, mut carried) = (self.loops, BTreeMap::new());
        for index in self
            .assumptions
            .carried
            .get(&number)
            .cloned()
            .unwrap_or_default()
        {
            let cell = match (self.stack[index].cell, self.stack[index].scalar) {
                (Cell::Unset, _) => continue,
                (first, Some(scalar)) => {
                    let first = match first {
                        Cell::Integer(value) => Some(self.facts.current(value)),
                        _ => None,
                    };
                    Cell::Integer((self.facts.graph).fresh(Node::Carried(
                        scalar,
                        first,
                        Vec::new(),
                    )))
                }
                (first, None) => {
                    self.escape_all(&[first]);
                    Cell::Pointer(None)
                }
            };
            self.write(index, cell);
            carried.insert(index, cell);
        }
        LoopHead { number, carried }
    }

    /// Takes the back edge to the head of the loop, where the mark is.
    pub fn repeat(&mut self, head: &LoopHead, mark: Mark) {
        let (reached, path) = (self.reached, self.jump(mark));
        self.rewind(mark);
        let Some(path) = path else { return };
        self.reached = reached;
        for &index in path.written.keys() {
            match (head.carried.get(&index), self.after(&path, index)) {
                (Some(&Cell::Integer(carried)), Cell::Integer(value)) => {
                    (self.facts.graph).carry(carried, Incoming { reached, value });
                }
                (Some(_), Cell::Unset) => self.escape(self.stack[index].variable),
                (Some(_), last) => self.escape_all(&[last]),
                (None, _) if self.stack[index].cell == Cell::Unset => {}
                (None, last @ Cell::Pointer(_)) if last == self.stack[index].cell => {}
                (None, _) => {
                    self.assumptions
                        .carried
                        .entry(head.number)
                        .or_default()
                        .insert(index);
                    self.assumptions.have_grown = true;
                }
            }
        }
    }
}
