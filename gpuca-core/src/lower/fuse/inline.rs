//! Replaces calls by the callee's body, in a block that each `return` leaves.

use super::rename::{Renaming, bodies, each_statement};
use crate::ir::{
    Expr, Function, Label, Local, LocalId, LocationId, Place, PlaceKind, Stmt, StmtKind,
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
        labels: label_count(&mut function.body),
        locals: &mut function.locals,
    };
    inliner.list(&mut function.body);
    function.locals.len() > locals_before
}

fn label_count(body: &mut [Stmt]) -> u32 {
    let mut count = 0;
    each_statement(body, &mut |statement| {
        if let StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } = statement.kind {
            count = count.max(label.0 + 1);
        }
    });
    count
}

struct Inliner<'a> {
    callees: &'a [Function],
    wanted: &'a dyn Fn(&Function) -> bool,
    locals: &'a mut Vec<Local>,
    labels: u32,
}

impl Inliner<'_> {
    fn list(&mut self, list: &mut Vec<Stmt>) {
        for Stmt { mut kind, location } in take(list) {
            match kind {
                StmtKind::Call {
                    result,
                    function,
                    arguments,
                } if (self.wanted)(&self.callees[function.0 as usize]) => {
                    let callee = &self.callees[function.0 as usize];
                    kind = self.call(callee, arguments, result, location);
                }
                _ => bodies(&mut kind)
                    .into_iter()
                    .for_each(|body| self.list(body)),
            }
            list.push(Stmt { kind, location });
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
        self.labels += 1 + label_count(&mut body);
        each_statement(&mut body, &mut |statement| renaming.statement(statement));
        replace_returns(&mut body, result, label);
        let parameters = (renaming.first_local..).map(LocalId).zip(arguments);
        body.splice(
            ..0,
            parameters.map(|(parameter, argument)| assignment(parameter, argument, location)),
        );
        StmtKind::Block { label, body }
    }
}

fn replace_returns(list: &mut Vec<Stmt>, result: LocalId, label: Label) {
    for Stmt { mut kind, location } in take(list) {
        if let StmtKind::Return(value) = kind {
            list.push(assignment(result, value, location));
            kind = StmtKind::Break(label);
        }
        for body in bodies(&mut kind) {
            replace_returns(body, result, label);
        }
        list.push(Stmt { kind, location });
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
