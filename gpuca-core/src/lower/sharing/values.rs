//! The abstract domain. A value, a variable and all of memory are each a tree with taint at its
//! leaves.

use super::{
    accumulators::Accumulator,
    taint::{ALL_THREADS, Taint, ThreadSet, computed},
};
use std::rc::Rc;

/// The first step of a path into memory. For a function's frame it is the call depth.
pub mod roots {
    /// Buffers and constants, whose contents are not tracked.
    pub const OUTSIDE: u32 = u32::MAX;
    /// An element of an `Items`.
    pub const ITEM: u32 = u32::MAX - 1;
    pub const SHARED: u32 = u32::MAX - 2;
}

/// The step to an enum's tag.
pub const TAG: u32 = u32::MAX;

pub fn field_step(variant: u32, field: u32) -> u32 {
    variant << 16 | field
}

/// What a pointer may point to.
#[derive(Clone, PartialEq)]
pub struct Target {
    pub path: Vec<u32>,
    /// It points to an unknown part of what the path names, so a write is a weak update.
    pub is_inexact: bool,
    /// It is an adapter's own iteration state, which does not count as loop-carried.
    pub is_progress: bool,
}

impl Target {
    pub fn at(path: Vec<u32>) -> Self {
        Self {
            is_inexact: matches!(path[0], roots::OUTSIDE | roots::ITEM),
            is_progress: false,
            path,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Leaf {
    pub taint: Taint,
    /// For a `bool`, the threads in which it may be false, and true.
    pub truth: [ThreadSet; 2],
    /// Within how many loops over a share it was written.
    pub iteration: u32,
    pub accumulator: Accumulator,
    pub targets: Vec<Target>,
}

impl Leaf {
    /// The result of some computation.
    pub fn of(taint: Taint) -> Self {
        Self {
            taint: computed(taint),
            truth: [ALL_THREADS; 2],
            accumulator: Accumulator::UNKNOWN,
            ..Self::default()
        }
    }

    /// It may also hold pointers, but only to that root.
    pub fn pointing_to(root: u32, taint: Taint) -> Self {
        Self {
            targets: vec![Target::at(vec![root])],
            ..Self::of(taint)
        }
    }

    /// For a pointer that may have moved, or whose type is no longer known.
    pub fn inexact(mut self) -> Self {
        (self.targets.iter_mut()).for_each(|target| target.is_inexact = true);
        self
    }

    pub fn join(&mut self, other: &Self) {
        self.taint |= other.taint;
        self.truth = [0, 1].map(|side| self.truth[side] | other.truth[side]);
        self.iteration = self.iteration.max(other.iteration);
        self.accumulator = self.accumulator.join(other.accumulator);
        for target in &other.targets {
            if !self.targets.contains(target) {
                self.targets.push(target.clone());
            }
        }
    }
}

/// A copy-on-write tree, since every branch copies all of memory.
#[derive(Clone, Default)]
pub struct Value(Rc<Node>);

#[derive(Clone, Default)]
struct Node {
    /// Applies to every step that `parts` does not list.
    rest: Leaf,
    /// Sorted by step.
    parts: Vec<(u32, Value)>,
}

impl From<Leaf> for Value {
    fn from(rest: Leaf) -> Self {
        let parts = Vec::new();
        Self(Rc::new(Node { rest, parts }))
    }
}

impl Value {
    fn find(&self, step: u32) -> Result<usize, usize> {
        self.0.parts.binary_search_by_key(&step, |part| part.0)
    }

    pub fn get(&self, path: &[u32]) -> Self {
        match path.split_first().map(|(step, on)| (self.find(*step), on)) {
            None => self.clone(),
            Some((Ok(at), on)) => self.0.parts[at].1.get(on),
            Some((Err(_), _)) => self.0.rest.clone().into(),
        }
    }

    pub fn get_mut(&mut self, path: &[u32]) -> &mut Self {
        let Some((&step, on)) = path.split_first() else {
            return self;
        };
        let found = self.find(step);
        let node = Rc::make_mut(&mut self.0);
        if let Err(at) = found {
            node.parts.insert(at, (step, node.rest.clone().into()));
        }
        let (Ok(at) | Err(at)) = found;
        node.parts[at].1.get_mut(on)
    }

    /// The join of all leaves.
    pub fn whole(&self) -> Leaf {
        let mut whole = self.0.rest.clone();
        for (_, part) in &self.0.parts {
            whole.join(&part.whole());
        }
        whole
    }

    /// The paths of this length to the parts that have a leaf which passes the test.
    pub fn paths(&self, length: usize, test: &impl Fn(&Leaf) -> bool) -> Vec<Vec<u32>> {
        if length == 0 {
            return Vec::from_iter(test(&self.whole()).then(Vec::new));
        }
        let inside = self.0.parts.iter().flat_map(|(step, part)| {
            (part.paths(length - 1, test).into_iter()).map(|on| [&[*step], &on[..]].concat())
        });
        inside.collect()
    }

    /// Applies `change` to every leaf. Gives whether anything changed.
    pub fn change(&mut self, change: &impl Fn(&mut Leaf)) -> bool {
        let mut rest = self.0.rest.clone();
        change(&mut rest);
        let mut has_changed = self.set_rest(rest);
        for at in 0..self.0.parts.len() {
            let mut part = self.0.parts[at].1.clone();
            if part.change(change) {
                Rc::make_mut(&mut self.0).parts[at].1 = part;
                has_changed = true;
            }
        }
        has_changed
    }

    /// Tells whether the other has added anything.
    pub fn join(&mut self, other: &Self) -> bool {
        if Rc::ptr_eq(&self.0, &other.0) {
            return false;
        }
        let mut has_grown = false;
        for (step, _) in &other.0.parts {
            if self.find(*step).is_err() {
                self.get_mut(&[*step]);
            }
        }
        for at in 0..self.0.parts.len() {
            let (step, mut part) = self.0.parts[at].clone();
            if part.join(&other.get(&[step])) {
                Rc::make_mut(&mut self.0).parts[at].1 = part;
                has_grown = true;
            }
        }
        let mut rest = self.0.rest.clone();
        rest.join(&other.0.rest);
        self.set_rest(rest) | has_grown
    }

    fn set_rest(&mut self, rest: Leaf) -> bool {
        let differs = rest != self.0.rest;
        if differs {
            Rc::make_mut(&mut self.0).rest = rest;
        }
        differs
    }
}

/// The abstract state at one point of the kernel.
#[derive(Clone, Default)]
pub struct State {
    pub memory: Value,
    /// The threads that may get here.
    pub active: ThreadSet,
}

impl State {
    /// Tells whether the other has added anything.
    pub fn join(&mut self, other: &Self) -> bool {
        if self.active == 0 || other.active == 0 {
            if other.active != 0 {
                *self = other.clone();
            }
            return other.active != 0;
        }
        let has_more = other.active & !self.active != 0;
        self.active |= other.active;
        self.memory.join(&other.memory) | has_more
    }
}
