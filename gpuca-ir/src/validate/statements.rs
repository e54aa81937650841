//! The rules of statements, calls and jumps.

use super::{Result, expressions::Typing, find, require};
use crate::*;
use std::{collections::HashSet, mem};

pub fn function(module: &Module, function: &Function, callees: &[Function]) -> Result {
    let typing = Typing {
        module,
        locals: &function.locals,
        globals: &module.globals,
    };
    require(
        function.parameter_count <= function.locals.len(),
        "a parameter has no local",
    )?;
    for ty in function
        .locals
        .iter()
        .map(|local| local.ty)
        .chain([function.result])
    {
        typing.ty(ty)?;
    }
    let mut body = Body {
        typing,
        function,
        callees,
        targets: Vec::new(),
        labels: HashSet::new(),
        is_in_step: false,
    };
    let falls_through = body.list(&function.body)?;
    require(
        !falls_through || module[function.result].size == 0,
        "it may end without a result",
    )
}

struct Body<'a> {
    typing: Typing<'a>,
    function: &'a Function,
    /// The functions that precede it.
    callees: &'a [Function],
    targets: Vec<Target>,
    labels: HashSet<Label>,
    is_in_step: bool,
}

/// An enclosing loop or block.
struct Target {
    label: Label,
    is_loop: bool,
    is_left: bool,
}

impl Body<'_> {
    /// Gives whether control may reach the list's end.
    fn list(&mut self, list: &[Stmt]) -> Result<bool> {
        let mut goes_on = true;
        for stmt in list {
            let Location { file, line } =
                find(&self.typing.module.locations, stmt.location.0, "location")?;
            self.operands(stmt)
                .map_err(|error| format!("{file}:{line}: {error}"))?;
            goes_on &= self.control(stmt)?;
        }
        Ok(goes_on)
    }

    fn operands(&self, stmt: &Stmt) -> Result {
        let typing = self.typing;
        let words = |report: &Report| {
            find(&typing.module.messages, report.message.0, "message")?;
            report
                .words
                .iter()
                .try_for_each(|word| typing.scalar_value(word, Scalar::U64))
        };
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                typing.place(place)?;
                let is_constant = matches!(walk::root(place).kind,
                    PlaceKind::Global(global) if matches!(typing.module[global].storage, Storage::Constant(_)));
                require(!is_constant, "it writes a constant")?;
                typing.value_of(value, place.ty)
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                let callee = find(self.callees, function.0, "earlier function")?;
                require(
                    arguments.len() == callee.parameter_count,
                    "it has the wrong number of arguments",
                )?;
                for (argument, parameter) in arguments.iter().zip(&callee.locals) {
                    typing.value_of(argument, parameter.ty)?;
                }
                typing.same(callee.result, typing.local(*result)?)
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                let info = operation.info();
                typing.signature(
                    operands,
                    info.operands,
                    (typing.local(*result)?, info.result),
                )
            }
            StmtKind::If { condition, .. } => typing.scalar_value(condition, Scalar::Bool),
            StmtKind::Return(value) => typing.value_of(value, self.function.result),
            StmtKind::Check {
                condition, report, ..
            } => {
                require(
                    report.words.len() <= MAX_FAULT_WORDS,
                    "it reports too many words",
                )?;
                typing
                    .scalar_value(condition, Scalar::Bool)
                    .and_then(|()| words(report))
            }
            StmtKind::Print { report, .. } => words(report),
            StmtKind::Loop { .. }
            | StmtKind::Block { .. }
            | StmtKind::Break(_)
            | StmtKind::Continue(_) => Ok(()),
        }
    }

    /// Gives whether control may get past the statement, whose operands are valid.
    fn control(&mut self, stmt: &Stmt) -> Result<bool> {
        let (module, function) = (self.typing.module, self.function);
        let complain = |error: &str| format!("`{}` {error}", module.print_head(function, stmt));
        if let StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } = stmt.kind {
            if !self.labels.insert(label) {
                return Err(complain("repeats a label"));
            }
            let is_loop = matches!(stmt.kind, StmtKind::Loop { .. });
            self.targets.push(Target {
                label,
                is_loop,
                is_left: false,
            });
        }
        let is_left = |this: &mut Self| this.targets.pop().is_some_and(|target| target.is_left);
        Ok(match &stmt.kind {
            StmtKind::If {
                then, otherwise, ..
            } => self.list(then)? | self.list(otherwise)?,
            StmtKind::Block { body, .. } => self.list(body)? | is_left(self),
            StmtKind::Loop { body, step, .. } => {
                self.list(body)?;
                let outer = mem::replace(&mut self.is_in_step, true);
                self.list(step)?;
                self.is_in_step = outer;
                is_left(self)
            }
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_) if self.is_in_step => {
                return Err(complain("is in a loop's step"));
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => {
                let is_break = matches!(stmt.kind, StmtKind::Break(_));
                let mut targets = self.targets.iter_mut();
                let target =
                    targets.find(|target| target.label == *label && (is_break || target.is_loop));
                target
                    .ok_or_else(|| complain("has no target around it"))?
                    .is_left |= is_break;
                false
            }
            StmtKind::Return(_) => false,
            StmtKind::Check { condition, .. } => condition.kind != ExprKind::Constant(0),
            // A callee that returns `!` is not marked as such, so any with a zero-sized result may
            // diverge.
            StmtKind::Call { function, .. } => module[module[*function].result].size > 0,
            StmtKind::Assign(..) | StmtKind::Sync { .. } | StmtKind::Print { .. } => true,
        })
    }
}
