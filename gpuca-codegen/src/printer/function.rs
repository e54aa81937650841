//! Functions and their control flow.

use std::collections::HashSet;

use gpuca_ir::{
    Expr, ExprKind, Function, FunctionId, Label, LocalId, Stmt, StmtKind,
    walk::{self, Use},
};

use super::{
    Helper, Unit,
    code::{Code, comma_separated},
    effects::Effects,
    expr::Expressions,
    in_place,
    names::Namer,
    scopes::Declarations,
    writer::Writer,
};
use crate::{analysis::inlining::is_large, build};

/// `by_reference` tells which parameters are not to be copied.
pub fn define(unit: &Unit, id: FunctionId, by_reference: impl Fn(usize) -> bool, out: &mut Writer) {
    let needs = unit.needs[id.0 as usize];
    let function = &unit.module[id];
    let mut namer = unit.namer.inner();
    let locals: Vec<_> = (function.locals.iter())
        .map(|local| match unit.is_empty(local.ty) {
            true => String::new(),
            false => namer.name(&local.name),
        })
        .collect();

    let returns_in_place = is_large(unit.module, function.result);
    let returned = in_place::returned_local(function).filter(|_| returns_in_place);
    let result = returns_in_place.then(|| match returned {
        Some(local) => locals[local.0 as usize].clone(),
        None => namer.name("result"),
    });
    let result_type = unit.types.name(function.result);
    let mut parameters = Vec::from_iter(result.iter().map(|name| format!("{result_type}& {name}")));
    for (index, local) in function.locals[..function.parameter_count]
        .iter()
        .enumerate()
    {
        if !unit.is_empty(local.ty) {
            let reference = if by_reference(index) { "&" } else { "" };
            let ty = unit.types.name(local.ty);
            parameters.push(format!("{ty}{reference} {}", locals[index]));
        }
    }
    parameters.extend(
        needs
            .launch
            .then(|| unit.dialect.launch_parameter().0.to_owned()),
    );
    parameters.extend(needs.caller.then(|| "u32 caller".to_owned()));

    out.locate(unit.module[function.location]);
    out.open(&format!(
        "{} {} {}({})",
        unit.dialect
            .function_qualifiers(!unit.stays_a_call[id.0 as usize]),
        if returns_in_place {
            "void"
        } else {
            result_type
        },
        unit.functions[id.0 as usize],
        comma_separated(parameters),
    ));
    let mut body = Body {
        unit,
        function,
        result,
        returned,
        expressions: Expressions {
            unit,
            locals: &locals,
            is_constant: false,
        },
        declarations: Declarations::of(function),
        namer,
        loops: Vec::new(),
        left_by_goto: HashSet::new(),
        out,
    };
    body.list(&function.body);
    let returns =
        matches!(function.body.last(), Some(stmt) if matches!(stmt.kind, StmtKind::Return(_)));
    if !returns && !unit.is_empty(function.result) {
        out.line("__builtin_unreachable();");
    }
    out.close("");
    out.line("");
}

struct Body<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    /// The out-parameter for a large result, and the local that is built directly in it.
    result: Option<String>,
    returned: Option<LocalId>,
    expressions: Expressions<'a>,
    declarations: Declarations,
    namer: Namer<'a>,
    /// The enclosing loops, each with whether C++'s `continue` runs its step.
    loops: Vec<(Label, bool)>,
    left_by_goto: HashSet<Label>,
    out: &'a mut Writer,
}

impl Body<'_> {
    fn list(&mut self, list: &[Stmt]) {
        for stmt in list {
            self.statement(stmt);
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        let initialised = self.declare_before(stmt);
        match &stmt.kind {
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => self.branch(stmt, condition, then, otherwise),
            StmtKind::Loop {
                label,
                body,
                step,
                unroll,
                ..
            } => self.repeat(stmt, *label, body, step, *unroll),
            StmtKind::Block { label, body } => {
                self.out.open("");
                self.list(body);
                self.close_labelled(*label);
            }
            _ => {
                let lines = self.simple(stmt, initialised);
                if !lines.is_empty() {
                    self.locate(stmt);
                }
                for line in lines {
                    self.out.line(&line);
                }
            }
        }
    }

    /// Declares the locals that are due before the statement. Returns whether the local that it
    /// assigns is left for the statement itself to declare.
    fn declare_before(&mut self, stmt: &Stmt) -> bool {
        let mut initialised = walk::assigned_local(stmt);
        walk::local_uses(stmt, &mut |local, how| {
            initialised.take_if(|assigned| *assigned == local && how != Use::Write);
        });
        initialised.take_if(|local| Some(*local) == self.returned || self.builds_in_place(stmt));
        let locals = self.declarations.before(stmt);
        for &local in locals.iter().filter(|&&local| Some(local) != self.returned) {
            if Some(local) != initialised && !self.local_name(local).is_empty() {
                let declaration = self.declaration(local);
                self.out.line(&format!("{declaration};"));
            }
        }
        initialised.is_some_and(|local| locals.contains(&local))
    }

    fn builds_in_place(&self, stmt: &Stmt) -> bool {
        let module = self.unit.module;
        match &stmt.kind {
            StmtKind::Call { function, .. } => is_large(module, module[*function].result),
            StmtKind::Assign(place, value) if in_place::has_repetition(module, value) => {
                matches!(value.kind, ExprKind::Repeat(_))
                    || walk::root_local(place).is_some_and(|local| !self.may_read(stmt, local))
            }
            _ => false,
        }
    }

    fn may_read(&self, stmt: &Stmt, local: LocalId) -> bool {
        in_place::may_read(self.unit.module, self.function, stmt, local)
    }

    fn local_name(&self, local: LocalId) -> &str {
        &self.expressions.locals[local.0 as usize]
    }

    fn declaration(&self, local: LocalId) -> String {
        let ty = self.function.locals[local.0 as usize].ty;
        format!("{} {}", self.unit.types.name(ty), self.local_name(local))
    }

    fn locate(&mut self, stmt: &Stmt) {
        // Library code gets no `#line` directives, which would only clutter it.
        if !self.function.tracks_caller {
            self.out.locate(self.unit.module[stmt.location]);
        }
    }

    /// The lines of a statement that holds no others.
    fn simple(&mut self, stmt: &Stmt, declares: bool) -> Vec<String> {
        let target = match walk::assigned_local(stmt) {
            Some(local) if self.local_name(local).is_empty() => String::new(),
            Some(local) if declares => format!("{} = ", self.declaration(local)),
            Some(local) => format!("{} = ", self.local_name(local)),
            None => String::new(),
        };
        let effects = Effects {
            expressions: self.expressions,
            location: match self.function.tracks_caller {
                true => "caller".to_owned(),
                false => stmt.location.0.to_string(),
            },
        };
        let line = match &stmt.kind {
            StmtKind::Assign(place, _) if self.unit.is_empty(place.ty) => return Vec::new(),
            StmtKind::Assign(place, value) if self.builds_in_place(stmt) => {
                return self.expressions.build(self.expressions.place(place), value);
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } if self.builds_in_place(stmt) => {
                let call =
                    |place: &str| effects.call(*function, Some(Code::tight(place)), arguments);
                if self.may_read(stmt, *result) {
                    let ty = self.unit.types.name(self.unit.module[*function].result);
                    let copy = self.namer.name("copy");
                    format!("{{ {ty} {copy}; {}; {target}{copy}; }}", call(&copy))
                } else {
                    format!("{};", call(self.local_name(*result)))
                }
            }
            StmtKind::Assign(_, value) if declares => {
                format!("{target}{};", self.expressions.value(value))
            }
            StmtKind::Assign(place, value) => {
                format!("{};", self.expressions.assignment(place, value))
            }
            StmtKind::Call {
                function,
                arguments,
                ..
            } => format!("{target}{};", effects.call(*function, None, arguments)),
            StmtKind::Sync {
                operation,
                operands,
                ..
            } => return effects.sync(&target, *operation, operands),
            StmtKind::Check {
                condition, report, ..
            } => effects.check(condition, report),
            StmtKind::Print { report, stderr } => effects.print(report, *stderr),
            StmtKind::Return(_) if self.returned.is_some() => "return;".to_owned(),
            StmtKind::Return(value) if let Some(result) = &self.result => {
                let mut lines = self.expressions.build(Code::tight(result), value);
                lines.push("return;".to_owned());
                return lines;
            }
            StmtKind::Return(value) if self.unit.is_empty(value.ty) => "return;".to_owned(),
            StmtKind::Return(value) => format!("return {};", self.expressions.value(value)),
            StmtKind::Break(label) => match self.loops.last() {
                Some((innermost, _)) if innermost == label => "break;".to_owned(),
                _ => {
                    self.left_by_goto.insert(*label);
                    format!("goto after_{};", label.0)
                }
            },
            StmtKind::Continue(label) if self.loops.last() == Some(&(*label, true)) => {
                "continue;".to_owned()
            }
            StmtKind::Continue(label) => format!("goto next_{};", label.0),
            StmtKind::If { .. } | StmtKind::Loop { .. } | StmtKind::Block { .. } => {
                unreachable!("these hold other statements")
            }
        };
        vec![line]
    }

    fn branch(&mut self, stmt: &Stmt, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let (condition, then, otherwise) = match then {
            [] => (self.expressions.negated(condition), otherwise, then),
            _ => (self.expressions.value(condition), then, otherwise),
        };
        self.locate(stmt);
        if let ([jump], []) = (then, otherwise)
            && matches!(jump.kind, StmtKind::Break(_) | StmtKind::Continue(_))
        {
            let jump = self.simple(jump, false).concat();
            return self.out.line(&format!("if ({condition}) {jump}"));
        }
        self.out.open(&format!("if ({condition})"));
        self.list(then);
        // Merged, they would hold an address for each load in registers, and wait for each in turn.
        if [then, otherwise].into_iter().all(has_several_loads) {
            let call = self.unit.dialect.helper(Helper::KeepApart, Vec::new());
            self.out.line(&format!("{call};"));
        }
        let mut otherwise = otherwise;
        while let [only] = otherwise
            && let StmtKind::If {
                condition,
                then,
                otherwise: rest,
            } = &only.kind
            && self.declarations.before(only).is_empty()
        {
            let condition = self.expressions.value(condition);
            self.locate(only);
            self.out.reopen(&format!("else if ({condition})"));
            self.list(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.out.reopen("else");
            self.list(otherwise);
        }
        self.out.close("");
    }

    fn repeat(
        &mut self,
        stmt: &Stmt,
        label: Label,
        body: &[Stmt],
        step: &[Stmt],
        unroll: Option<u32>,
    ) {
        let (condition, body) = self.split_condition(label, body);
        let head_step = self.step_in_head(step);
        let head = match (condition, head_step.as_deref()) {
            (Some(condition), None | Some("")) => format!("while ({condition})"),
            (None, None | Some("")) => "while (true)".to_owned(),
            (Some(condition), Some(step)) => format!("for (; {condition}; {step})"),
            (None, Some(step)) => format!("for (;; {step})"),
        };
        self.locate(stmt);
        match unroll {
            Some(0) => self.out.line("#pragma unroll"),
            Some(times) => self.out.line(&format!("#pragma unroll {times}")),
            None => {}
        }
        self.out.open(&head);
        self.loops.push((label, head_step.is_some()));
        if continues_by_goto(body, label, head_step.is_some()) {
            // The braces keep the jump from passing declarations.
            self.out.open("");
            self.list(body);
            self.out.close(&format!(" next_{}:;", label.0));
        } else {
            self.list(body);
        }
        if head_step.is_none() {
            self.list(step);
        }
        self.loops.pop();
        self.close_labelled(label);
    }

    /// Takes a test that leaves the loop off the start of its body.
    fn split_condition<'b>(&self, label: Label, body: &'b [Stmt]) -> (Option<Code>, &'b [Stmt]) {
        let leaves = |list: &[Stmt]| matches!(list, [Stmt { kind: StmtKind::Break(left), .. }] if *left == label);
        if let [first, rest @ ..] = body
            && let StmtKind::If {
                condition,
                then,
                otherwise,
            } = &first.kind
            && self.declarations.before(first).is_empty()
        {
            if leaves(then) && otherwise.is_empty() {
                return (Some(self.expressions.negated(condition)), rest);
            }
            if leaves(otherwise) && (then.is_empty() || rest.is_empty()) {
                let body = if then.is_empty() { rest } else { then };
                return (Some(self.expressions.value(condition)), body);
            }
        }
        (None, body)
    }

    /// The step as the last clause of a `for`, if it can be one.
    fn step_in_head(&self, step: &[Stmt]) -> Option<String> {
        let assignments = step.iter().map(|stmt| match &stmt.kind {
            StmtKind::Assign(place, value)
                if !self.unit.is_empty(place.ty)
                    && !self.builds_in_place(stmt)
                    && self.declarations.before(stmt).is_empty() =>
            {
                Some(self.expressions.assignment(place, value))
            }
            _ => None,
        });
        Some(comma_separated(assignments.collect::<Option<Vec<_>>>()?))
    }

    fn close_labelled(&mut self, label: Label) {
        if self.left_by_goto.contains(&label) {
            self.out.close(&format!(" after_{}:;", label.0));
        } else {
            self.out.close("");
        }
    }
}

fn has_several_loads(list: &[Stmt]) -> bool {
    let mut loads = 0;
    for stmt in list {
        walk::expressions(stmt, &mut |expr| {
            loads += u32::from(
                matches!(&expr.kind, ExprKind::Load(place, _) if walk::root_local(place).is_none()),
            );
        });
    }
    loads > 2 && !build::leaves(list)
}

/// Whether a `Continue` of `label` needs a `goto`. `keyword_works` tells whether a plain `continue`
/// at this depth would reach that loop.
fn continues_by_goto(list: &[Stmt], label: Label, keyword_works: bool) -> bool {
    list.iter().any(|stmt| match stmt.kind {
        StmtKind::Continue(continued) => continued == label && !keyword_works,
        _ => {
            let keyword_works = keyword_works && !matches!(stmt.kind, StmtKind::Loop { .. });
            walk::inner_lists(stmt).any(|list| continues_by_goto(list, label, keyword_works))
        }
    })
}
