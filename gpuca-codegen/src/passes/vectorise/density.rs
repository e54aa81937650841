//! Estimates whether a kernel writes every item that it takes.
//!
//! A thread loads and stores its whole vector, which multiplies the traffic of a kernel that writes
//! only a few items. A store counts by its type alone, since a wrong answer only costs time.

use std::mem::take;

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Function, Kernel, Label, LocalId, Module, PlaceKind, Stmt, StmtKind,
    TypeId, evaluate, walk,
};

use super::choice::{element, is_data, items_types};
use crate::analysis::uses::{Uses, count_uses};

/// The most items that are taken and not yet written on any path. `None` where no path leads.
type Unwritten = Option<u32>;

/// The kernel is small enough to follow every call.
pub fn writes_every_item(kernel: &Kernel) -> bool {
    let (module, views) = (&kernel.module, items_types(kernel));
    let elements = views.iter().map(|&ty| element(module, ty)).collect();
    let mut paths = Paths {
        module,
        views,
        elements,
        constants: constants(module.entry()),
        jumps: Vec::new(),
        skips_an_item: false,
    };
    paths.list(&module.entry().body, Some(0));
    !paths.skips_an_item
}

/// The locals that the function sets to a constant at its start, and never changes.
fn constants(function: &Function) -> Vec<(LocalId, u64)> {
    let uses = count_uses(&function.body, function.locals.len());
    let constant = |stmt: &Stmt| match stmt.kind {
        StmtKind::Assign(
            _,
            Expr {
                kind: ExprKind::Constant(bits),
                ..
            },
        ) => Some((walk::assigned_local(stmt)?, bits)),
        _ => None,
    };
    let is_fixed = |local: LocalId| {
        matches!(
            uses[local.0 as usize],
            Uses {
                writes: 1,
                borrows: 0,
                ..
            }
        )
    };
    let start = function.body.iter().map_while(constant);
    start.filter(|&(local, _)| is_fixed(local)).collect()
}

#[derive(PartialEq)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

struct Paths<'a> {
    module: &'a Module,
    views: Vec<TypeId>,
    elements: Vec<TypeId>,
    /// Of the current function. In the entry they are the specialised arguments.
    constants: Vec<(LocalId, u64)>,
    /// Those of the current function whose target is still ahead.
    jumps: Vec<(Jump, Unwritten)>,
    skips_an_item: bool,
}

impl Paths<'_> {
    fn list(&mut self, list: &[Stmt], before: Unwritten) -> Unwritten {
        list.iter()
            .try_fold(before?, |count, stmt| self.statement(stmt, count))
    }

    fn statement(&mut self, stmt: &Stmt, mut count: u32) -> Unwritten {
        walk::expressions(stmt, &mut |expr| {
            count += u32::from(is_data(expr, &self.views))
        });
        let before = Some(count);
        match &stmt.kind {
            StmtKind::Assign(place, _) => {
                let root = walk::root(place);
                let is_item =
                    matches!(root.kind, PlaceKind::Deref(_)) && self.elements.contains(&root.ty);
                Some(count.saturating_sub(is_item.into()))
            }
            StmtKind::Call { function, .. } => {
                let outer = (take(&mut self.jumps), take(&mut self.constants));
                let end = self
                    .list(&self.module[*function].body, before)
                    .max(self.land(Jump::Return));
                (self.jumps, self.constants) = outer;
                end
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => match self.value(condition) {
                Some(0) => self.list(otherwise, before),
                Some(_) => self.list(then, before),
                None => self.list(then, before).max(self.list(otherwise, before)),
            },
            StmtKind::Block { label, body } => {
                self.list(body, before).max(self.land(Jump::Break(*label)))
            }
            StmtKind::Loop {
                label, body, step, ..
            } => {
                let end = self
                    .list(body, before)
                    .max(self.land(Jump::Continue(*label)));
                let end = self.list(step, end);
                self.skips_an_item |= end > before;
                // A loop that writes an item, as by its elements, is taken to run. What the last
                // iteration takes before it leaves, as `zip` does, is not skipped.
                self.land(Jump::Break(*label))
                    .map(|_| end.unwrap_or(count).min(count))
            }
            StmtKind::Break(label) => self.jump(Jump::Break(*label), before),
            StmtKind::Continue(label) => self.jump(Jump::Continue(*label), before),
            StmtKind::Return(_) => self.jump(Jump::Return, before),
            StmtKind::Sync { .. } | StmtKind::Check { .. } | StmtKind::Print { .. } => before,
        }
    }

    /// Of a test of constants.
    fn value(&self, expr: &Expr) -> Option<u64> {
        use BinaryOp::{Divide, Remainder};
        let scalar = |operand: &Expr| self.module[operand.ty].scalar();
        match &expr.kind {
            ExprKind::Constant(bits) => Some(*bits),
            ExprKind::Load(place, _) => {
                let mut constants = self.constants.iter();
                Some(
                    constants
                        .find(|(local, _)| place.kind == PlaceKind::Local(*local))?
                        .1,
                )
            }
            ExprKind::Unary(operator, operand) => Some(evaluate::unary(
                *operator,
                scalar(operand)?,
                self.value(operand)?,
            )),
            ExprKind::Binary(operator, left, right) if !matches!(operator, Divide | Remainder) => {
                Some(evaluate::binary(
                    *operator,
                    scalar(left)?,
                    self.value(left)?,
                    self.value(right)?,
                ))
            }
            _ => None,
        }
    }

    fn jump(&mut self, jump: Jump, unwritten: Unwritten) -> Unwritten {
        self.jumps.push((jump, unwritten));
        None
    }

    fn land(&mut self, target: Jump) -> Unwritten {
        let landing = self.jumps.extract_if(.., |(jump, _)| *jump == target);
        landing.map(|(_, unwritten)| unwritten).max().flatten()
    }
}
