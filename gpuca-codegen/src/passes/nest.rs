//! Puts single-use temporaries back into their expressions, and turns blocks with one early exit
//! into branches. The source gets shorter, and its loops get their conditions.

use std::{collections::HashMap, mem};

use gpuca_ir::{
    Expr, ExprKind, Function, Label, LocalId, Stmt, StmtKind, Type, TypeKind,
    walk::{self, Use, mutable},
};

use crate::{
    analysis::uses::{Uses, count_uses},
    build,
};

/// The most nodes of a moved expression.
const MAX_NODES: u32 = 24;

pub fn nest(function: &mut Function, types: &[Type]) {
    let uses = count_uses(&function.body, function.locals.len());
    let is_movable = function
        .locals
        .iter()
        .zip(&uses)
        .enumerate()
        .map(|(index, (local, uses))| {
            let is_single = matches!(
                uses,
                Uses {
                    all: 2,
                    writes: 1,
                    borrows: 0
                }
            );
            let is_scalar = matches!(
                types[local.ty.0 as usize].kind,
                TypeKind::Scalar(_) | TypeKind::Pointer(_)
            );
            is_single && is_scalar && local.name.is_empty() && index >= function.parameter_count
        });
    let mut breaks = HashMap::new();
    walk::statements(&function.body, &mut |stmt| {
        if let StmtKind::Break(label) = stmt.kind {
            *breaks.entry(label).or_default() += 1;
        }
    });
    let nester = Nester {
        is_movable: is_movable.collect(),
        uses,
        breaks,
    };
    nester.list(&mut function.body, &mut Vec::new());
}

struct Nester {
    uses: Vec<Uses>,
    is_movable: Vec<bool>,
    breaks: HashMap<Label, u32>,
}

/// An assignment that may move to its use, by its position in the list.
struct Pending {
    position: usize,
    reads_memory: bool,
    reads: Vec<LocalId>,
}

impl Nester {
    /// `step` runs right after the list.
    fn list(&self, list: &mut Vec<Stmt>, step: &mut Vec<Stmt>) {
        let statements = mem::take(list)
            .into_iter()
            .flat_map(|stmt| self.unblocked(stmt));
        let mut all: Vec<_> = statements.map(Some).collect();
        let length = all.len();
        all.extend(step.drain(..).map(Some));
        let mut pending: HashMap<LocalId, Pending> = HashMap::new();
        for position in 0..all.len() {
            let mut stmt = all[position].take().expect("only earlier ones move");
            mutable::expressions(&mut stmt, &mut |expr| {
                if let Some(moved) = build::loaded_local(expr).and_then(|one| pending.remove(&one))
                    && let Some(Stmt {
                        kind: StmtKind::Assign(_, value),
                        ..
                    }) = all[moved.position].take()
                {
                    *expr = value;
                }
            });
            match &mut stmt.kind {
                StmtKind::Loop { body, step, .. } => self.list(body, step),
                _ => mutable::inner_lists(&mut stmt)
                    .for_each(|inner| self.list(inner, &mut Vec::new())),
            }
            self.drop_overtaken(&stmt, &mut pending);
            if let (StmtKind::Assign(_, value), Some(local)) =
                (&stmt.kind, walk::assigned_local(&stmt))
                && self.is_movable[local.0 as usize]
            {
                pending.extend(self.pending(value, position).map(|one| (local, one)));
            }
            all[position] = Some(stmt);
        }
        step.extend(all.drain(length..).flatten());
        list.extend(all.into_iter().flatten());
    }

    fn pending(&self, value: &Expr, position: usize) -> Option<Pending> {
        let (mut nodes, mut reads_memory, mut reads) = (0, false, Vec::new());
        walk::within(value, &mut |part| {
            nodes += 1;
            if let ExprKind::Load(place, _) | ExprKind::Tag(place, _) = &part.kind {
                let local = walk::root_local(place);
                reads_memory |= local.is_none_or(|local| self.uses[local.0 as usize].borrows > 0);
                reads.extend(local);
            }
        });
        (nodes <= MAX_NODES).then_some(Pending {
            position,
            reads_memory,
            reads,
        })
    }

    /// Forgets the assignments that cannot move past the statement.
    fn drop_overtaken(&self, stmt: &Stmt, pending: &mut HashMap<LocalId, Pending>) {
        let writes_only_a_local = matches!(stmt.kind, StmtKind::Assign(..))
            && walk::assigned_local(stmt).is_some_and(|one| self.uses[one.0 as usize].borrows == 0);
        pending.retain(|_, one| writes_only_a_local || !one.reads_memory);
        if pending.is_empty() {
            return;
        }
        walk::statements(std::slice::from_ref(stmt), &mut |inner| {
            walk::local_uses(inner, &mut |local, how| {
                if how == Use::Write {
                    pending.retain(|_, one| !one.reads.contains(&local));
                }
            });
        });
    }

    fn unblocked(&self, stmt: Stmt) -> Vec<Stmt> {
        let StmtKind::Block { label, mut body } = stmt.kind else {
            return vec![stmt];
        };
        let leave = StmtKind::Break(label);
        let exit = body.iter().position(|inner| {
            matches!(&inner.kind, StmtKind::If { then, otherwise, .. }
                if otherwise.is_empty() && then.last().is_some_and(|last| last.kind == leave))
        });
        match (self.breaks.get(&label), exit) {
            (None, _) => {}
            (Some(1), Some(position)) => {
                let rest = body.split_off(position + 1);
                if let StmtKind::If {
                    then, otherwise, ..
                } = &mut body[position].kind
                {
                    then.pop();
                    *otherwise = rest;
                }
            }
            _ => {
                let (kind, location) = (StmtKind::Block { label, body }, stmt.location);
                return vec![Stmt { kind, location }];
            }
        }
        body.into_iter()
            .flat_map(|inner| self.unblocked(inner))
            .collect()
    }
}
