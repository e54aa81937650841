//! Makes loops safe against two things that a GPU does.
//!
//! - A thread that faults exits, and a loop that waits for it would spin for ever. So a loop that
//!   can wait polls the fault flag.
//! - A compiler may assume that a loop without a side effect ends, and so does ptxas. The code
//!   after an endless loop would then run, although its checks were removed as unreachable. So any
//!   other loop that might not end gets a side effect.

use std::mem;

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Label, Local, LocalId, LocationId, Module, Place, Scalar, Stmt,
    StmtKind, SyncOp, TypeId, walk::mutable,
};

use crate::{
    analysis::needs::Needs,
    build::{binary, constant, new_local},
};

/// The iterations between two reads of the fault flag.
const POLLING_PERIOD: u64 = 4096;

pub fn guard_loops(module: &mut Module) {
    let (unit, truth) = (module.unit_type(), module.scalar_type(Scalar::Bool));
    let (word, needs) = (module.scalar_type(Scalar::U32), Needs::of_functions(module));
    for index in 0..module.functions.len() {
        let function = &mut module.functions[index];
        let (mut body, mut locals) = (
            mem::take(&mut function.body),
            mem::take(&mut function.locals),
        );
        let (nothing, _) = new_local(&mut locals, "", unit);
        let mut pass = Pass {
            needs: &needs,
            may_fault: needs[needs.len() - 1].faults,
            locals,
            nothing,
            truth,
            word,
        };
        pass.list(&mut body);
        let locals = pass.locals;
        (module.functions[index].body, module.functions[index].locals) = (body, locals);
    }
}

struct Pass<'a> {
    needs: &'a [Needs],
    may_fault: bool,
    locals: Vec<Local>,
    /// A unit local for the result of an operation that has none.
    nothing: LocalId,
    truth: TypeId,
    word: TypeId,
}

impl Pass<'_> {
    fn list(&mut self, list: &mut Vec<Stmt>) {
        for mut stmt in mem::take(list) {
            let location = stmt.location;
            let guard = match &stmt.kind {
                StmtKind::Loop { body, .. }
                    if Needs::of(body, self.needs).polls(self.may_fault) =>
                {
                    let (_, count) = new_local(&mut self.locals, "iterations", self.word);
                    let kind = StmtKind::Assign(count.clone(), constant(0, self.word));
                    list.push(Stmt { kind, location });
                    self.poll(count, location)
                }
                StmtKind::Loop { ends: false, .. } => vec![self.effect(SyncOp::KeepLoop, location)],
                _ => Vec::new(),
            };
            mutable::inner_lists(&mut stmt).for_each(|inner| self.list(inner));
            if let StmtKind::Loop { label, body, .. } = &mut stmt.kind {
                insert_after_test(body, *label, guard);
            }
            list.push(stmt);
        }
    }

    fn poll(&self, count: Place, location: LocationId) -> Vec<Stmt> {
        let with = |left, operator, right| binary(left, operator, constant(right, self.word));
        let old = Expr {
            kind: ExprKind::Load(count.clone(), location),
            ty: self.word,
        };
        let phase = with(old.clone(), BinaryOp::Remainder, POLLING_PERIOD);
        let kinds = [
            StmtKind::Assign(count, with(old, BinaryOp::Add, 1)),
            StmtKind::If {
                condition: Expr {
                    ty: self.truth,
                    ..with(phase, BinaryOp::Equal, 0)
                },
                then: vec![self.effect(SyncOp::ExitIfFaulted, location)],
                otherwise: Vec::new(),
            },
        ];
        kinds.map(|kind| Stmt { kind, location }).into()
    }

    fn effect(&self, operation: SyncOp, location: LocationId) -> Stmt {
        let (result, operands) = (self.nothing, Vec::new());
        Stmt {
            kind: StmtKind::Sync {
                result,
                operation,
                operands,
            },
            location,
        }
    }
}

/// Inserts the guard after the loop's exit test, so that the printer can still make that test the
/// condition of a `while`.
fn insert_after_test(body: &mut Vec<Stmt>, label: Label, guard: Vec<Stmt>) {
    let leaves = |list: &[Stmt]| matches!(list, [only] if only.kind == StmtKind::Break(label));
    let (list, position) = match &mut body[..] {
        [
            Stmt {
                kind: StmtKind::If {
                    then, otherwise, ..
                },
                ..
            },
            ..,
        ] if leaves(then) && otherwise.is_empty() || leaves(otherwise) && then.is_empty() => {
            (body, 1)
        }
        [
            Stmt {
                kind: StmtKind::If {
                    then, otherwise, ..
                },
                ..
            },
        ] if leaves(otherwise) => return drop(then.splice(..0, guard)),
        _ => (body, 0),
    };
    list.splice(position..position, guard);
}
