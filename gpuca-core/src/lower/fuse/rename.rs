//! Makes a function's statements fit into its caller.

use crate::ir::{Expr, ExprKind, LocationId, Place, PlaceKind, Stmt, StmtKind, SyncOp};

/// The lists directly inside a statement that may hold jumps, which a loop's step may not.
pub fn bodies(kind: &mut StmtKind) -> Vec<&mut Vec<Stmt>> {
    match kind {
        StmtKind::If {
            then, otherwise, ..
        } => vec![then, otherwise],
        StmtKind::Loop { body, .. } | StmtKind::Block { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// Visits every statement, at any depth.
pub fn each_statement(list: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for statement in list {
        visit(statement);
        for body in bodies(&mut statement.kind) {
            each_statement(body, visit);
        }
        if let StmtKind::Loop { step, .. } = &mut statement.kind {
            each_statement(step, visit);
        }
    }
}

/// What the callee's numbers start from, and the line that replaces all of its lines.
pub struct Renaming {
    pub first_local: u32,
    pub first_label: u32,
    pub location: LocationId,
}

impl Renaming {
    /// Leaves inner statements alone.
    pub fn statement(&self, statement: &mut Stmt) {
        statement.location = self.location;
        match &mut statement.kind {
            StmtKind::Assign(place, value) => {
                self.place(place);
                self.expression(value);
            }
            StmtKind::Call {
                result, arguments, ..
            } => {
                result.0 += self.first_local;
                self.expressions(arguments);
            }
            StmtKind::Sync { result, operation } => {
                result.0 += self.first_local;
                self.operation(operation);
            }
            StmtKind::If {
                condition: value, ..
            }
            | StmtKind::Return(value) => self.expression(value),
            StmtKind::Loop { label, .. }
            | StmtKind::Block { label, .. }
            | StmtKind::Break(label)
            | StmtKind::Continue(label) => label.0 += self.first_label,
            StmtKind::Check {
                condition, report, ..
            } => {
                self.expression(condition);
                self.expressions(&mut report.words);
            }
            StmtKind::Print { report, .. } => self.expressions(&mut report.words),
        }
    }

    fn operation(&self, operation: &mut SyncOp) {
        match operation {
            SyncOp::Barrier | SyncOp::WarpBarrier | SyncOp::Pause => {}
            SyncOp::BarrierCount(vote) | SyncOp::Ballot(vote) => self.expression(vote),
            SyncOp::Prefetch(pointer) => self.expression(pointer),
            SyncOp::Shuffle { value, lane } => self.expressions([value, lane]),
            SyncOp::Atomic {
                pointer, operands, ..
            } => {
                self.expression(pointer);
                self.expressions(operands);
            }
        }
    }

    fn expressions<'e>(&self, list: impl IntoIterator<Item = &'e mut Expr>) {
        list.into_iter().for_each(|value| self.expression(value));
    }

    fn expression(&self, value: &mut Expr) {
        match &mut value.kind {
            ExprKind::Constant(_) | ExprKind::Builtin(_) => {}
            ExprKind::Load(place, location) | ExprKind::Tag(place, location) => {
                self.place(place);
                *location = self.location;
            }
            ExprKind::MustNotOverflow(operand, location) => {
                self.expression(operand);
                *location = self.location;
            }
            ExprKind::AddressOf(place) => self.place(place),
            ExprKind::Offset(left, right) | ExprKind::Binary(_, left, right) => {
                self.expressions([&mut **left, right]);
            }
            ExprKind::Unary(_, operand)
            | ExprKind::Cast(operand)
            | ExprKind::Reinterpret(operand)
            | ExprKind::Repeat(operand) => self.expression(operand),
            ExprKind::Math(_, parts) | ExprKind::Aggregate { parts, .. } => self.expressions(parts),
        }
    }

    fn place(&self, place: &mut Place) {
        match &mut place.kind {
            PlaceKind::Local(local) => local.0 += self.first_local,
            PlaceKind::Global(_) => {}
            PlaceKind::Deref(pointer) => self.expression(pointer),
            PlaceKind::Field { base, .. } => self.place(base),
            PlaceKind::Element(base, index) => {
                self.place(base);
                self.expression(index);
            }
        }
    }
}
