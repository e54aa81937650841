//! Replaces calls by the callee's body, in a block that each `return` leaves.

use gpuca_ir::{
    Expr, ExprKind, Function, Label, Local, LocalId, LocationId, Place, PlaceKind, Stmt, StmtKind,
    walk::{label_count, mutable},
};
use std::mem::take;

/// Whether it found a call to inline.
pub fn inline_calls(
    function: &mut Function,
    callees: &[Function],
    wanted: &dyn Fn(&Function) -> bool,
) -> bool {
    let locals_before = function.locals.len();
    let mut inliner = Inliner {
        callees,
        wanted,
        labels: label_count(&function.body),
        locals: &mut function.locals,
    };
    inliner.list(&mut function.body);
    function.locals.len() > locals_before
}

struct Inliner<'a> {
    callees: &'a [Function],
    wanted: &'a dyn Fn(&Function) -> bool,
    locals: &'a mut Vec<Local>,
    labels: u32,
}

impl Inliner<'_> {
    fn list(&mut self, list: &mut [Stmt]) {
        for statement in list {
            match &mut statement.kind {
                StmtKind::Call {
                    result,
                    function,
                    arguments,
                } if (self.wanted)(&self.callees[function.0 as usize]) => {
                    let callee = &self.callees[function.0 as usize];
                    statement.kind =
                        self.call(callee, take(arguments), *result, statement.location);
                }
                _ => mutable::inner_lists(statement).for_each(|body| self.list(body)),
            }
        }
    }

    fn call(
        &mut self,
        callee: &Function,
        arguments: Vec<Expr>,
        result: LocalId,
        location: LocationId,
    ) -> StmtKind {
        let label = Label(self.labels);
        let renaming = Renaming {
            first_local: self.locals.len() as u32,
            first_label: label.0 + 1,
            location,
        };
        self.locals.extend_from_slice(&callee.locals);
        let mut body = callee.body.clone();
        self.labels += 1 + label_count(&body);
        mutable::statements(&mut body, &mut |statement| renaming.statement(statement));
        replace_returns(&mut body, result, label);
        let parameters = (renaming.first_local..).map(LocalId).zip(arguments);
        body.splice(
            ..0,
            parameters.map(|(parameter, argument)| assignment(parameter, argument, location)),
        );
        StmtKind::Block { label, body }
    }
}

/// The offsets for renumbering the callee's locals and labels, and the line that replaces its own.
struct Renaming {
    first_local: u32,
    first_label: u32,
    location: LocationId,
}

impl Renaming {
    /// Leaves inner statements alone.
    fn statement(&self, statement: &mut Stmt) {
        statement.location = self.location;
        mutable::locals(statement, &mut |local| local.0 += self.first_local);
        mutable::expressions(statement, &mut |value| {
            if let ExprKind::Load(_, location)
            | ExprKind::Tag(_, location)
            | ExprKind::MustNotOverflow(_, location) = &mut value.kind
            {
                *location = self.location;
            }
        });
        if let StmtKind::Loop { label, .. }
        | StmtKind::Block { label, .. }
        | StmtKind::Break(label)
        | StmtKind::Continue(label) = &mut statement.kind
        {
            label.0 += self.first_label;
        }
    }
}

fn replace_returns(list: &mut Vec<Stmt>, result: LocalId, label: Label) {
    for mut statement in take(list) {
        if let StmtKind::Return(value) = statement.kind {
            list.push(assignment(result, value, statement.location));
            statement.kind = StmtKind::Break(label);
        }
        for body in mutable::inner_lists(&mut statement) {
            replace_returns(body, result, label);
        }
        list.push(statement);
    }
}

fn assignment(local: LocalId, value: Expr, location: LocationId) -> Stmt {
    let place = Place {
        kind: PlaceKind::Local(local),
        ty: value.ty,
    };
    Stmt {
        kind: StmtKind::Assign(place, value),
        location,
    }
}
