//! Makes a barrier count the threads that arrive, if some may have exited since the last one.
//!
//! A thread that faults exits, and the others must not go on to read what it never wrote. Counting
//! costs time, so a barrier with no check before it stays plain.

use std::{
    collections::{HashMap, HashSet},
    mem, ptr,
};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, FunctionId, Label, Local, LocationId, Module, Scalar, Scope, Stmt,
    StmtKind, SyncOp, TypeId, walk::mutable,
};

use crate::{analysis::needs::Needs, build::new_local};

pub fn count_arrivals(module: &mut Module, block_threads: u32) {
    let mut survey = Survey {
        module,
        needs: Needs::of_functions(module),
        counting: HashSet::new(),
        counts_at_start: false,
        loops: 0,
        jumps: Vec::new(),
        calls: HashMap::new(),
    };
    survey.list(&module.entry().body, Exits::AtStart);
    let (counting, counts_at_start) = (survey.counting, survey.counts_at_start);
    if counting.is_empty() && !counts_at_start {
        return;
    }
    let barrier = CountingBarrier {
        unit: module.unit_type(),
        word: module.scalar_type(Scalar::U32),
        truth: module.scalar_type(Scalar::Bool),
        block_threads,
    };
    for function in &mut module.functions {
        barrier.insert(&mut function.body, &counting, &mut function.locals);
    }
    if counts_at_start {
        let entry = module.entry_mut();
        let first = barrier.statements(entry.location, &mut entry.locals);
        entry.body.splice(..0, first);
    }
}

/// Where a thread may have exited since the last barrier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Exits {
    Nowhere,
    /// At the kernel's start, where each thread reads the fault flag. Another block may raise it
    /// between two threads' reads.
    AtStart,
    Anywhere,
}

struct Survey<'a> {
    module: &'a Module,
    needs: Vec<Needs>,
    counting: HashSet<*const Stmt>,
    /// An extra counting barrier at the start saves one in a loop from counting in every iteration.
    counts_at_start: bool,
    loops: u32,
    /// The jumps whose target has not been reached. A `return` has no label.
    jumps: Vec<(Option<Label>, Exits)>,
    /// Memoises a call's result, by the callee, the state before it, and whether it is in a loop.
    calls: HashMap<(FunctionId, Exits, bool), Exits>,
}

impl Survey<'_> {
    /// A jump also counts as falling through, since a thread that faults before it might have done
    /// so.
    fn list(&mut self, list: &[Stmt], before: Exits) -> Exits {
        list.iter()
            .fold(before, |exits, stmt| self.statement(stmt, exits))
    }

    fn statement(&mut self, stmt: &Stmt, before: Exits) -> Exits {
        match &stmt.kind {
            StmtKind::Check { .. } => Exits::Anywhere,
            StmtKind::Sync { operation, .. }
                if operation.info().may_exit && operation.info().scope == Scope::Thread =>
            {
                Exits::Anywhere
            }
            StmtKind::Sync { operation, .. }
                if operation.info().is_barrier && operation.info().scope == Scope::Block =>
            {
                match before {
                    Exits::Nowhere => {}
                    Exits::AtStart if self.loops > 0 => self.counts_at_start = true,
                    _ => _ = self.counting.insert(ptr::from_ref(stmt)),
                }
                Exits::Nowhere
            }
            StmtKind::Call { function, .. } => {
                let call = (*function, before, self.loops > 0);
                if let Some(&after) = self.calls.get(&call) {
                    return after;
                }
                let outer = mem::take(&mut self.jumps);
                let after = self.list(&self.module[*function].body, before);
                let after = self.land(None, after);
                self.jumps = outer;
                self.calls.insert(call, after);
                after
            }
            StmtKind::If {
                then, otherwise, ..
            } => self.list(then, before).max(self.list(otherwise, before)),
            StmtKind::Block { label, body } => {
                let after = self.list(body, before);
                self.land(Some(*label), after)
            }
            StmtKind::Loop {
                label, body, step, ..
            } => self.repeat(*label, [body, step], before),
            StmtKind::Break(label) | StmtKind::Continue(label) => self.jump(Some(*label), before),
            StmtKind::Return(_) => self.jump(None, before),
            StmtKind::Assign(..) | StmtKind::Sync { .. } | StmtKind::Print { .. } => before,
        }
    }

    fn repeat(&mut self, label: Label, [body, step]: [&[Stmt]; 2], before: Exits) -> Exits {
        let polls = Needs::of(body, &self.needs).polls(self.needs[self.needs.len() - 1].faults);
        let mut head = if polls { Exits::Anywhere } else { before };
        self.loops += 1;
        loop {
            let end = self.list(body, head);
            let end = self.land(Some(label), end);
            let end = end.max(self.list(step, end));
            if end <= head {
                self.loops -= 1;
                return end;
            }
            head = end;
        }
    }

    fn jump(&mut self, label: Option<Label>, exits: Exits) -> Exits {
        self.jumps.push((label, exits));
        exits
    }

    fn land(&mut self, label: Option<Label>, exits: Exits) -> Exits {
        let landing = self.jumps.extract_if(.., |jump| jump.0 == label);
        landing.fold(exits, |all, jump| all.max(jump.1))
    }
}

/// A barrier after which the threads stop if one is missing and a fault has been raised.
struct CountingBarrier {
    unit: TypeId,
    word: TypeId,
    truth: TypeId,
    block_threads: u32,
}

impl CountingBarrier {
    fn insert(&self, list: &mut Vec<Stmt>, at: &HashSet<*const Stmt>, locals: &mut Vec<Local>) {
        let counts = list.iter().map(|stmt| at.contains(&ptr::from_ref(stmt)));
        for (counts, mut stmt) in counts.collect::<Vec<_>>().into_iter().zip(mem::take(list)) {
            mutable::inner_lists(&mut stmt).for_each(|inner| self.insert(inner, at, locals));
            if counts {
                list.extend(self.statements(stmt.location, locals));
            }
            // A barrier that counts votes cannot count the threads too.
            if !counts
                || !matches!(
                    stmt.kind,
                    StmtKind::Sync {
                        operation: SyncOp::Barrier,
                        ..
                    }
                )
            {
                list.push(stmt);
            }
        }
    }

    fn statements(&self, location: LocationId, locals: &mut Vec<Local>) -> [Stmt; 2] {
        let at = |kind| Stmt { kind, location };
        let word = |kind| {
            Box::new(Expr {
                kind,
                ty: self.word,
            })
        };
        let truth = |kind| Expr {
            kind,
            ty: self.truth,
        };
        let (result, present) = new_local(locals, "present", self.word);
        let (nothing, _) = new_local(locals, "", self.unit);
        let sync = |result, operation, operands| {
            at(StmtKind::Sync {
                result,
                operation,
                operands,
            })
        };
        let (present, all) = (
            ExprKind::Load(present, location),
            ExprKind::Constant(self.block_threads.into()),
        );
        [
            sync(
                result,
                SyncOp::BarrierCount,
                vec![truth(ExprKind::Constant(1))],
            ),
            at(StmtKind::If {
                condition: truth(ExprKind::Binary(
                    BinaryOp::NotEqual,
                    word(present),
                    word(all),
                )),
                then: vec![sync(nothing, SyncOp::ExitIfFaulted, Vec::new())],
                otherwise: Vec::new(),
            }),
        ]
    }
}
