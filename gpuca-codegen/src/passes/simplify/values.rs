//! Symbolic values, and which of them are available at the current statement.

use std::collections::{HashMap, hash_map::Entry};

use gpuca_ir::{BinaryOp, Builtin, Expr, ExprKind, TypeId, UnaryOp};

use super::objects::NodeId;
use crate::build;

/// Equal ids are equal values.
pub type Id = u32;

/// What a cell holds before its first write, and in an enum's other variants.
pub const UNDEFINED: Id = 0;

/// A bit for each enclosing rolled loop whose counters a value is computed from.
pub type Sources = u64;

/// The value also depends on something that unrolling would not make constant.
pub const OPAQUE: Sources = 1 << 63;

#[derive(Clone)]
pub enum Value {
    Undefined,
    /// A number or a real pointer. `expr` is a constant, a built-in, or a read of a local.
    Leaf {
        expr: Expr,
        operation: Option<Operation>,
        sources: Sources,
    },
    /// The address of a node that has none, or of its element at an index.
    Pointer(NodeId, Option<Id>),
    /// Depends on the path, and may point into these nodes. Using it gives them addresses.
    Mixed(Vec<NodeId>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Unary(UnaryOp, Id),
    Binary(BinaryOp, Id, Id),
    Cast(TypeId, Id),
    Offset(Id, Id),
    /// No operation: what a branch or a check has shown a condition to be.
    Truth(Id),
}

/// A value that is available everywhere.
#[derive(PartialEq, Eq, Hash)]
enum Fixed {
    Constant(u64, TypeId),
    Builtin(Builtin),
    Pointer(NodeId, Option<Id>),
}

pub struct Values {
    all: Vec<Value>,
    fixed: HashMap<Fixed, Id>,
    /// The operations whose statements dominate the current one.
    available: HashMap<Operation, Id>,
    /// Those in their order, so that leaving a branch can forget its own.
    trail: Vec<Operation>,
}

impl Values {
    pub fn new() -> Self {
        Self {
            all: vec![Value::Undefined],
            fixed: HashMap::new(),
            available: HashMap::new(),
            trail: Vec::new(),
        }
    }

    pub fn get(&self, id: Id) -> &Value {
        &self.all[id as usize]
    }

    pub fn add(&mut self, value: Value) -> Id {
        self.all.push(value);
        self.all.len() as Id - 1
    }

    pub fn leaf(&mut self, expr: Expr, operation: Option<Operation>, sources: Sources) -> Id {
        let id = self.add(Value::Leaf {
            expr,
            operation,
            sources,
        });
        if let Some(operation) = operation {
            self.remember(operation, id);
        }
        id
    }

    fn intern(&mut self, key: Fixed, value: impl FnOnce() -> Value) -> Id {
        *self.fixed.entry(key).or_insert_with(|| {
            self.all.push(value());
            self.all.len() as Id - 1
        })
    }

    pub fn constant(&mut self, bits: u64, ty: TypeId) -> Id {
        self.intern(Fixed::Constant(bits, ty), || Value::Leaf {
            expr: build::constant(bits, ty),
            operation: None,
            sources: 0,
        })
    }

    pub fn builtin(&mut self, builtin: Builtin, expr: &Expr) -> Id {
        self.intern(Fixed::Builtin(builtin), || Value::Leaf {
            expr: expr.clone(),
            operation: None,
            sources: OPAQUE,
        })
    }

    pub fn pointer(&mut self, node: NodeId, index: Option<Id>) -> Id {
        self.intern(Fixed::Pointer(node, index), || Value::Pointer(node, index))
    }

    pub fn leaf_expr(&self, id: Id) -> Option<&Expr> {
        match self.get(id) {
            Value::Leaf { expr, .. } => Some(expr),
            _ => None,
        }
    }

    pub fn bits(&self, id: Id) -> Option<u64> {
        match self.leaf_expr(id)?.kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn operation(&self, id: Id) -> Option<Operation> {
        match self.get(id) {
            Value::Leaf { operation, .. } => *operation,
            _ => None,
        }
    }

    pub fn sources(&self, id: Id) -> Sources {
        match self.get(id) {
            Value::Leaf { sources, .. } => *sources,
            _ => 0,
        }
    }

    /// The nodes without an address that the value may point into.
    pub fn pointees(&self, id: Id) -> &[NodeId] {
        match self.get(id) {
            Value::Pointer(node, _) => std::slice::from_ref(node),
            Value::Mixed(nodes) => nodes,
            Value::Undefined | Value::Leaf { .. } => &[],
        }
    }

    pub fn find(&self, operation: Operation) -> Option<Id> {
        self.available.get(&operation).copied()
    }

    /// A constant if the condition is known here, and otherwise itself.
    pub fn decided(&self, condition: Id) -> Id {
        self.find(Operation::Truth(condition)).unwrap_or(condition)
    }

    /// The conditions that were decided right after the mark, with their values.
    pub fn decided_since(&self, mark: usize) -> Vec<(Id, Id)> {
        let decided = self.trail[mark..]
            .iter()
            .map_while(|operation| match *operation {
                Operation::Truth(condition) => Some((condition, self.decided(condition))),
                _ => None,
            });
        decided.collect()
    }

    pub fn remember(&mut self, operation: Operation, id: Id) {
        if let Entry::Vacant(new) = self.available.entry(operation) {
            new.insert(id);
            self.trail.push(operation);
        }
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Forgets what became available after the mark, and gives it.
    pub fn forget(&mut self, mark: usize) -> Vec<(Operation, Id)> {
        let forgotten = self.trail.drain(mark..);
        forgotten
            .filter_map(|operation| self.available.remove_entry(&operation))
            .collect()
    }
}
