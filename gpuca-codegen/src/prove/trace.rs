//! Walks through a kernel and into each call, and notes the claims that might be proved.

use std::{collections::HashMap, mem, ptr};

use gpuca_ir::{Expr, FunctionId, Label, LocalId, Module, Scalar, Stmt, StmtKind, SyncOp, walk};

use super::{
    Call, Claim, ClaimId,
    graph::{FALSE, Id},
    layout::Layouts,
    state::{Cell, Mark, Path, State, Target},
};
use crate::analysis::{
    termination::{self, Progress},
    uses::{Uses, count_uses},
};

pub struct Tracer<'a> {
    pub module: &'a Module,
    pub layouts: &'a Layouts,
    pub state: State<'a>,
    /// The index of the thread along each axis, and the size of the block.
    pub axes: [(Id, u32); 3],
    pub frame: Frame,
    pub claims: Vec<Claim>,
    pub calls: Vec<Call>,
}

/// A call that is being walked.
#[derive(Default)]
pub struct Frame {
    pub locals: Vec<Target>,
    /// The caller's local for the result.
    result: Option<Target>,
    exits: Vec<Exit>,
    callees: Vec<usize>,
    checks: Vec<ClaimId>,
    pub operations: HashMap<*const Expr, ClaimId>,
    uses: Vec<Uses>,
    /// The operations that move a loop's counter, each with its loop.
    pub strides: HashMap<*const Expr, *const Stmt>,
    pub loops: HashMap<*const Stmt, ClaimId>,
}

/// A jump target, with the paths that lead to it.
struct Exit {
    jump: Jump,
    mark: Mark,
    paths: Vec<Path>,
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Return,
    Break(Label),
    Continue(Label),
}

impl Tracer<'_> {
    /// Adds the call to `calls`, after those that it makes.
    pub fn call(&mut self, id: FunctionId, arguments: Vec<Vec<Cell>>, result: Option<Target>) {
        let (function, mark) = (&self.module[id], self.state.mark());
        let locals = function.locals.iter();
        let locals = locals.map(|local| self.state.declare(local.ty, self.layouts.of(local.ty)));
        let frame = Frame {
            locals: locals.collect(),
            result,
            uses: count_uses(&function.body, function.locals.len()),
            ..Frame::default()
        };
        let caller = mem::replace(&mut self.frame, frame);
        for (index, argument) in arguments.iter().enumerate() {
            self.store(Some(self.frame.locals[index]), argument);
        }
        let returns = self.paths_to(Jump::Return, mark, |this| {
            this.list(&function.body);
            this.jump(Jump::Return);
        });
        self.state.leave_call(mark, &returns);

        let frame = mem::replace(&mut self.frame, caller);
        let (mut operations, mut loops) = (Vec::new(), Vec::new());
        walk::statements(&function.body, &mut |stmt| {
            if let StmtKind::Loop { .. } = stmt.kind {
                loops.push(frame.loops.get(&ptr::from_ref(stmt)).copied());
            }
            walk::expressions(stmt, &mut |expr| {
                operations.push(frame.operations.get(&ptr::from_ref(expr)).copied());
            });
        });
        self.frame.callees.push(self.calls.len());
        self.calls.push(Call {
            function: id,
            callees: frame.callees,
            checks: frame.checks,
            operations,
            loops,
        });
    }

    pub fn claim(&mut self, claim: Claim) -> ClaimId {
        self.claims.push(claim);
        ClaimId(self.claims.len() - 1)
    }

    /// Dead code is walked too, so that everything has the same number in every walk.
    fn list(&mut self, list: &[Stmt]) {
        list.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let (target, value) = (self.place(place), self.value(value));
                self.store(target, &value);
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                let arguments = arguments.iter().map(|value| self.value(value)).collect();
                self.call(*function, arguments, Some(self.local(*result)));
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                // Visit the assumed condition, so that it is narrowed to 32 bits like the tests
                // that it should remove.
                if *operation == SyncOp::Assume {
                    self.value(&operands[0]);
                }
                if operation.info().accesses_memory {
                    let pointer = self.value(&operands[0]);
                    self.state.escape_all(&pointer);
                }
                let result = self.local(*result);
                let value = self.unknown(result.ty);
                self.store(Some(result), &value);
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => self.branch(condition, [(then, true), (otherwise, false)]),
            StmtKind::Loop {
                label, body, step, ..
            } => {
                if let Progress::ByStride(update) =
                    termination::of(self.module, &self.frame.uses, stmt)
                {
                    self.frame.strides.insert(update, stmt);
                }
                self.repeat(*label, body, step);
            }
            StmtKind::Block { label, body } => self.run_to(Jump::Break(*label), body),
            StmtKind::Break(label) => self.jump(Jump::Break(*label)),
            StmtKind::Continue(label) => self.jump(Jump::Continue(*label)),
            StmtKind::Return(value) => {
                let value = self.value(value);
                self.store(self.frame.result, &value);
                self.jump(Jump::Return);
            }
            StmtKind::Check {
                condition,
                trusted: false,
                ..
            } => {
                let (reached, condition) =
                    (self.state.reached, self.integer(condition, Scalar::Bool));
                let claim = self.claim(Claim::Holds { reached, condition });
                self.frame.checks.push(claim);
                self.state.facts.assume((condition, true));
                if condition == FALSE {
                    self.state.reached = FALSE;
                }
            }
            // The values in a report are only read, so nothing escapes.
            StmtKind::Check { .. } | StmtKind::Print { .. } => {}
        }
    }

    pub fn local(&self, local: LocalId) -> Target {
        self.frame.locals[local.0 as usize]
    }

    fn branch(&mut self, condition: &Expr, arms: [(&[Stmt], bool); 2]) {
        let condition = self.integer(condition, Scalar::Bool);
        let (reached, mark) = (self.state.reached, self.state.mark());
        let mut paths = Vec::new();
        for (list, holds) in arms {
            self.state.rewind(mark);
            self.state.reached = reached;
            self.state.branch((condition, holds));
            self.list(list);
            paths.extend(self.state.jump(mark));
        }
        self.state.merge(mark, &paths);
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], step: &[Stmt]) {
        let head = self.state.enter_loop();
        let mark = self.state.mark();
        let breaks = self.paths_to(Jump::Break(label), mark, |this| {
            this.run_to(Jump::Continue(label), body);
            this.list(step);
            this.state.repeat(&head, mark);
        });
        self.state.merge(mark, &breaks);
    }

    /// Walks a list whose end is where the jump leads.
    fn run_to(&mut self, jump: Jump, list: &[Stmt]) {
        let mark = self.state.mark();
        let paths = self.paths_to(jump, mark, |this| {
            this.list(list);
            this.jump(jump);
        });
        self.state.merge(mark, &paths);
    }

    fn paths_to(&mut self, jump: Jump, mark: Mark, walk: impl FnOnce(&mut Self)) -> Vec<Path> {
        let paths = Vec::new();
        self.frame.exits.push(Exit { jump, mark, paths });
        walk(self);
        self.frame.exits.pop().expect("it was pushed above").paths
    }

    fn jump(&mut self, jump: Jump) {
        let exit = self.frame.exits.iter_mut().rfind(|exit| exit.jump == jump);
        let exit = exit.expect("a jump leaves a statement around it");
        exit.paths.extend(self.state.jump(exit.mark));
    }
}
