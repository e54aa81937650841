//! Jump threading: a path that sets a flag goes straight to the side that the next test gives it.
//!
//! An inlined `next` gives `None` or `Some`, and its caller breaks on `None`. Afterwards the loop
//! tests its counter itself, and is a counted loop to the range analysis and to the GPU's compiler.

use std::mem;

use gpuca_ir::{
    Expr, ExprKind, Label, LocalId, Module, Stmt, StmtKind, evaluate,
    walk::{self, mutable},
};

use crate::build;

/// The most statements that are copied to each path.
const MAX_COPIED: usize = 64;

/// For a simplified function. Gives whether anything changed.
pub fn thread_jumps(module: &Module, list: &mut Vec<Stmt>) -> bool {
    let mut has_changed = false;
    for mut stmt in mem::take(list) {
        for inner in mutable::inner_lists(&mut stmt) {
            has_changed |= thread_jumps(module, inner);
        }
        let count = trailing_assignments(list);
        let start = list.len() - count;
        if let StmtKind::If {
            condition,
            then,
            otherwise,
        } = &stmt.kind
            && let ([.., join], between) = list.split_at_mut(start)
        {
            let test = Test {
                module,
                between,
                condition,
                sides: [otherwise, then],
            };
            if test.merge_into(join) {
                list.truncate(start);
                has_changed = true;
                continue;
            }
            has_changed |= test.thread_exits(join);
        }
        list.push(stmt);
    }
    has_changed
}

fn trailing_assignments(list: &[Stmt]) -> usize {
    list.iter()
        .rev()
        .take(MAX_COPIED)
        .take_while(|stmt| build::assigns_local(stmt))
        .count()
}

/// A branch that follows a join.
struct Test<'a> {
    module: &'a Module,
    /// What lies between the two.
    between: &'a [Stmt],
    condition: &'a Expr,
    /// By the condition's value.
    sides: [&'a [Stmt]; 2],
}

impl Test<'_> {
    /// Moves both sides into the branch before, if each of its sides decides for another.
    fn merge_into(&self, join: &mut Stmt) -> bool {
        let StmtKind::If {
            then, otherwise, ..
        } = &mut join.kind
        else {
            return false;
        };
        let lists = [then, otherwise];
        let (Some(one), Some(other)) = (self.side_after(lists[0]), self.side_after(lists[1]))
        else {
            return false;
        };
        if one != other {
            for (list, side) in lists.into_iter().zip([one, other]) {
                list.extend(self.between.iter().chain(self.sides[side]).cloned());
            }
        }
        one != other
    }

    /// Copies a short side that leaves to the paths that take it.
    fn thread_exits(&self, join: &mut Stmt) -> bool {
        // Threads that reach a barrier by different paths must still reach the same one.
        let is_plain = |stmt: &Stmt| {
            walk::inner_lists(stmt).next().is_none()
                && !matches!(stmt.kind, StmtKind::Sync { .. } | StmtKind::Call { .. })
        };
        let exit = self.sides[1];
        if !build::leaves(exit) || exit.len() > MAX_COPIED || !exit.iter().all(is_plain) {
            return false;
        }
        let mut has_changed = false;
        if let StmtKind::Block { label, body } | StmtKind::Loop { label, body, .. } = &mut join.kind
        {
            has_changed = self.thread_breaks(body, *label);
        }
        if !matches!(join.kind, StmtKind::Loop { .. }) {
            for list in mutable::inner_lists(join) {
                has_changed |= self.thread(list, list.len());
            }
        }
        has_changed
    }

    fn thread_breaks(&self, list: &mut Vec<Stmt>, label: Label) -> bool {
        let mut has_changed = false;
        for inner in list.iter_mut().flat_map(mutable::inner_lists) {
            has_changed |= self.thread_breaks(inner, label);
        }
        let breaks = list
            .last()
            .is_some_and(|last| last.kind == StmtKind::Break(label));
        has_changed | (breaks && self.thread(list, list.len() - 1))
    }

    /// The path reaches the join at `end`.
    fn thread(&self, list: &mut Vec<Stmt>, end: usize) -> bool {
        let exits = self.side_after(&list[..end]) == Some(1);
        if exits {
            list.truncate(end);
            list.extend(self.between.iter().chain(self.sides[1]).cloned());
        }
        exits
    }

    /// The side that a path takes, by the phis that it assigns at its end.
    fn side_after(&self, path: &[Stmt]) -> Option<usize> {
        let mut known = Vec::new();
        for stmt in path[path.len() - trailing_assignments(path)..]
            .iter()
            .chain(self.between)
        {
            if let (StmtKind::Assign(_, value), Some(local)) =
                (&stmt.kind, walk::assigned_local(stmt))
            {
                known.push((local, self.value(value, &known)));
            }
        }
        let value = self
            .value(self.condition, &known)
            .filter(|_| !build::leaves(path));
        value.map(|bits| bits as usize)
    }

    fn value(&self, expr: &Expr, known: &[(LocalId, Option<u64>)]) -> Option<u64> {
        let integer = |operand: &Expr| {
            self.module[operand.ty]
                .scalar()
                .filter(|one| !one.is_float())
        };
        match &expr.kind {
            ExprKind::Constant(bits) => Some(*bits),
            ExprKind::Unary(operator, operand) => Some(evaluate::unary(
                *operator,
                integer(operand)?,
                self.value(operand, known)?,
            )),
            ExprKind::Binary(operator, left, right) => {
                let (a, b) = (self.value(left, known)?, self.value(right, known)?);
                Some(evaluate::binary(*operator, integer(left)?, a, b))
            }
            _ => {
                let local = build::loaded_local(expr)?;
                known.iter().rfind(|(other, _)| *other == local)?.1
            }
        }
    }
}
