//! How a function uses each of its locals.

use gpuca_core::ir::{Expr, ExprKind, Function, LocalId, Place, PlaceKind, Stmt, StmtKind, SyncOp};

pub struct Usage {
    locals: Vec<LocalUse>,
    returns: usize,
}

#[derive(Clone, Copy, Default)]
struct LocalUse {
    definitions: u32,
    /// Its address is taken, or a part of it is assigned to.
    changes_in_place: bool,
}

impl Usage {
    pub fn of(function: &Function) -> Self {
        let mut usage = Self {
            locals: vec![LocalUse::default(); function.locals.len()],
            returns: 0,
        };
        for parameter in &mut usage.locals[..function.parameter_count] {
            parameter.definitions = 1;
        }
        usage.statements(&function.body);
        usage
    }

    /// Whether one statement gives the local its value, so that another name may stand for it.
    pub fn is_fixed(&self, local: LocalId) -> bool {
        let usage = self.locals[local.0 as usize];
        usage.definitions == 1 && !usage.changes_in_place
    }

    pub fn has_one_return(&self) -> bool {
        self.returns == 1
    }

    fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|each| self.statement(each));
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign(place, value) => {
                match place.kind {
                    PlaceKind::Local(local) => self.define(local),
                    _ => self.place(place, true),
                }
                self.expr(value);
            }
            StmtKind::Call {
                result, arguments, ..
            } => {
                self.define(*result);
                self.exprs(arguments);
            }
            StmtKind::Sync { result, operation } => {
                self.define(*result);
                match operation {
                    SyncOp::Barrier | SyncOp::WarpBarrier | SyncOp::Pause => {}
                    SyncOp::BarrierCount(vote) | SyncOp::Ballot(vote) => self.expr(vote),
                    SyncOp::Prefetch(pointer) => self.expr(pointer),
                    SyncOp::Shuffle { value, lane } => {
                        self.expr(value);
                        self.expr(lane);
                    }
                    SyncOp::Atomic {
                        pointer, operands, ..
                    } => {
                        self.expr(pointer);
                        self.exprs(operands);
                    }
                }
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                self.expr(condition);
                self.statements(then);
                self.statements(otherwise);
            }
            StmtKind::Loop { body, step, .. } => {
                self.statements(body);
                self.statements(step);
            }
            StmtKind::Block { body, .. } => self.statements(body),
            StmtKind::Break(_) | StmtKind::Continue(_) => {}
            StmtKind::Return(value) => {
                self.returns += 1;
                self.expr(value);
            }
            StmtKind::Check {
                condition, report, ..
            } => {
                self.expr(condition);
                self.exprs(&report.words);
            }
            StmtKind::Print { report, .. } => self.exprs(&report.words),
        }
    }

    fn define(&mut self, local: LocalId) {
        self.locals[local.0 as usize].definitions += 1;
    }

    fn place(&mut self, place: &Place, may_change: bool) {
        match &place.kind {
            PlaceKind::Local(local) => self.locals[local.0 as usize].changes_in_place |= may_change,
            PlaceKind::Global(_) => {}
            PlaceKind::Deref(pointer) => self.expr(pointer),
            PlaceKind::Field { base, .. } => self.place(base, may_change),
            PlaceKind::Element(base, index) => {
                self.place(base, may_change);
                self.expr(index);
            }
        }
    }

    fn exprs(&mut self, exprs: &[Expr]) {
        exprs.iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Builtin(_) => {}
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => self.place(place, false),
            ExprKind::AddressOf(place) => self.place(place, true),
            ExprKind::Offset(left, right) | ExprKind::Binary(_, left, right) => {
                self.expr(left);
                self.expr(right);
            }
            ExprKind::Unary(_, operand)
            | ExprKind::MustNotOverflow(operand, _)
            | ExprKind::Cast(operand)
            | ExprKind::Reinterpret(operand)
            | ExprKind::Repeat(operand) => self.expr(operand),
            ExprKind::Math(_, parts) | ExprKind::Aggregate { parts, .. } => self.exprs(parts),
        }
    }
}
