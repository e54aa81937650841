//! Turns the labelled blocks that patterns leave behind into `if` and `else`, where that can be
//! done, and a branch that only panics into a check.

use super::{fold::not, types::Types};
use gpuca_ir::{Expr, ExprKind, Label, Stmt, StmtKind};

pub fn tidy(statements: Vec<Stmt>, types: &Types) -> Vec<Stmt> {
    let mut tidied = Vec::new();
    for Stmt { kind, location } in statements {
        let kind = match kind {
            StmtKind::Block { label, body } => {
                let body = without_final_breaks(tidy(body, types), label, types);
                if !leaves(&body, label) {
                    tidied.extend(body);
                    continue;
                }
                StmtKind::Block { label, body }
            }
            StmtKind::Loop {
                label,
                body,
                step,
                unroll,
                ends,
            } => StmtKind::Loop {
                label,
                body: tidy(body, types),
                step,
                unroll,
                ends,
            },
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                tidied.extend(branch(
                    condition,
                    tidy(then, types),
                    tidy(otherwise, types),
                    location,
                    types,
                ));
                continue;
            }
            kind => kind,
        };
        tidied.push(Stmt { kind, location });
    }
    tidied
}

fn is_panic(statements: &[Stmt]) -> bool {
    matches!(
        statements,
        [Stmt {
            kind: StmtKind::Check {
                condition: Expr {
                    kind: ExprKind::Constant(0),
                    ..
                },
                trusted: false,
                ..
            },
            ..
        }]
    )
}

fn branch(
    condition: Expr,
    mut then: Vec<Stmt>,
    otherwise: Vec<Stmt>,
    location: gpuca_ir::LocationId,
    types: &Types,
) -> Vec<Stmt> {
    if !is_panic(&then) && (is_panic(&otherwise) || (then.is_empty() && !otherwise.is_empty())) {
        return branch(not(condition, types), otherwise, then, location, types);
    }
    if is_panic(&then) {
        if let StmtKind::Check {
            condition: holds, ..
        } = &mut then[0].kind
        {
            *holds = not(condition, types);
        }
        then.extend(otherwise);
        return then;
    }
    vec![Stmt {
        kind: StmtKind::If {
            condition,
            then,
            otherwise,
        },
        location,
    }]
}

fn leaves(statements: &[Stmt], label: Label) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StmtKind::Break(target) => *target == label,
        StmtKind::If {
            then, otherwise, ..
        } => leaves(then, label) || leaves(otherwise, label),
        StmtKind::Loop { body, .. } | StmtKind::Block { body, .. } => leaves(body, label),
        _ => false,
    })
}

/// Whether control never reaches their end.
fn diverges(statements: &[Stmt]) -> bool {
    match statements.last().map(|statement| &statement.kind) {
        Some(StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_)) => true,
        Some(StmtKind::If {
            then, otherwise, ..
        }) => diverges(then) && diverges(otherwise),
        _ => false,
    }
}

/// The statements end where the block `label` does, so a break at their end is needless. What
/// follows a branch that always jumps away is first moved into the other branch.
fn without_final_breaks(mut statements: Vec<Stmt>, label: Label, types: &Types) -> Vec<Stmt> {
    let jumps_away = |statement: &Stmt| match &statement.kind {
        StmtKind::If {
            then, otherwise, ..
        } => {
            leaves(std::slice::from_ref(statement), label) && diverges(then) != diverges(otherwise)
        }
        _ => false,
    };
    if let Some(position) = statements.iter().position(jumps_away) {
        let rest = statements.split_off(position + 1);
        if let StmtKind::If {
            then, otherwise, ..
        } = &mut statements[position].kind
        {
            if diverges(then) { otherwise } else { then }.extend(rest);
        }
    }
    match statements.pop() {
        Some(Stmt {
            kind: StmtKind::Break(target),
            ..
        }) if target == label => {}
        Some(Stmt {
            kind:
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                },
            location,
        }) => {
            let [then, otherwise] =
                [then, otherwise].map(|statements| without_final_breaks(statements, label, types));
            statements.extend(branch(condition, then, otherwise, location, types));
        }
        last => statements.extend(last),
    }
    statements
}
