//! Unroll and jam: the copies go through their loops together, so that what all threads load alike,
//! such as a filter's taps, is loaded once for them all.

use gpuca_ir::{
    BinaryOp, Builtin, ExprKind, Function, Label, LocalId, Stmt, StmtKind,
    walk::{self, Use, mutable},
};

use super::{Copier, survey::pointer_of};
use crate::{
    analysis::uses::{Uses, count_uses},
    build,
};

/// In statements, and in variables of one loop. More would cost too many registers.
const MAX_JAMMED: usize = 120;
const MAX_VARIABLES: usize = 4;

/// Whether the loops lie in no branch, each has one exit, and the innermost ones gain.
pub fn suits(entry: &Function, body: &[Stmt]) -> bool {
    let varies = varying(entry, body, false);
    build::size(body) <= MAX_JAMMED
        && can_jam(
            unwrapped(body),
            &varies,
            &count_uses(body, entry.locals.len()),
        )
}

/// Without a `return` at its end.
fn unwrapped(body: &[Stmt]) -> &[Stmt] {
    match body {
        [rest @ .., last] if matches!(last.kind, StmtKind::Return(_)) => rest,
        _ => body,
    }
}

fn has_loop(stmt: &Stmt) -> bool {
    let mut any = false;
    walk::statements(std::slice::from_ref(stmt), &mut |stmt| {
        any |= matches!(stmt.kind, StmtKind::Loop { .. });
    });
    any
}

fn can_jam(list: &[Stmt], varies: &[bool], uses: &[Uses]) -> bool {
    list.iter().all(|stmt| match &stmt.kind {
        StmtKind::Loop {
            label,
            body,
            step,
            unroll: None,
            ends: true,
        } => build::exit_test(body).is_some_and(|exit| {
            let (rest, leave) = (&body[exit + 1..], StmtKind::Break(*label));
            matches!(&body[exit].kind, StmtKind::If { then, .. } if then[then.len() - 1].kind == leave)
                && step.len() <= MAX_VARIABLES
                // What precedes the test runs once more for each copy's remainder.
                && (body[..exit].iter().filter_map(walk::assigned_local)).all(|one| uses[one.0 as usize].writes == 1)
                && can_jam(rest, varies, uses)
                && (rest.iter().any(has_loop) || shares_loads(rest, varies))
        }),
        _ => !has_loop(stmt) && !build::jumps_out(stmt),
    })
}

/// Whether at least half of the loads are the same in all threads.
fn shares_loads(list: &[Stmt], varies: &[bool]) -> bool {
    let (mut all, mut shared) = (0, 0);
    walk::statements(list, &mut |stmt| {
        if let (StmtKind::Assign(_, value), Some(local)) = (&stmt.kind, walk::assigned_local(stmt))
            && matches!(&value.kind, ExprKind::Load(place, _) if pointer_of(place).is_some())
        {
            all += 1;
            shared += usize::from(!varies[local.0 as usize]);
        }
    });
    shared > 0 && 2 * shared >= all
}

/// Which locals differ between the copies. If `is_strict`, that includes what only differs since
/// one copy has left a loop, or reads what another may have written.
fn varying(entry: &Function, body: &[Stmt], is_strict: bool) -> Vec<bool> {
    let (mut varies, mut has_grown) = (vec![false; entry.locals.len()], true);
    while std::mem::take(&mut has_grown) {
        walk::statements(body, &mut |stmt| {
            // Which of its statements run depends on each branch that leaves it.
            let mut is_varying = reads_varying(stmt, &varies, is_strict);
            if is_strict
                && let StmtKind::Loop { body, .. } | StmtKind::Block { body, .. } = &stmt.kind
            {
                walk::statements(body, &mut |inner| {
                    is_varying |= reads_varying(inner, &varies, true) && build::jumps_out(inner);
                });
            }
            if is_varying {
                walk::statements(std::slice::from_ref(stmt), &mut |inner| {
                    walk::local_uses(inner, &mut |local, how| {
                        has_grown |= how != Use::Read
                            && !std::mem::replace(&mut varies[local.0 as usize], true);
                    });
                });
            }
        });
    }
    varies
}

fn reads_varying(stmt: &Stmt, varies: &[bool], is_strict: bool) -> bool {
    let mut any = is_strict && matches!(stmt.kind, StmtKind::Call { .. } | StmtKind::Sync { .. });
    walk::expressions(stmt, &mut |expr| {
        any |= match &expr.kind {
            ExprKind::Builtin(Builtin::BlockIndex(0) | Builtin::ThreadIndex(0)) => true,
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) | ExprKind::AddressOf(place) => {
                let is_borrow = matches!(expr.kind, ExprKind::AddressOf(_));
                walk::root_local(place)
                    .map_or(is_strict, |local| is_borrow || varies[local.0 as usize])
            }
            _ => false,
        };
    });
    any
}

impl Copier<'_> {
    pub(super) fn jammed(&mut self) -> Vec<Stmt> {
        let (entry, body) = (self.module.entry(), unwrapped(&self.survey.body));
        let (varies, count) = (varying(entry, body, true), entry.locals.len() as u32);
        let copies = (0..self.factor).map(|number| {
            let mut copy = [self.copy(body, &self.interleaved(self.number(number)))];
            let entry = self.module.entry_mut();
            let (shift, parameters) = (entry.locals.len() as u32, entry.parameter_count as u32);
            entry.locals.extend_from_within(..count as usize);
            mutable::statements(&mut copy, &mut |stmt| {
                mutable::locals(stmt, &mut |local| {
                    if local.0 >= parameters && *local != self.old_blocks {
                        *local = LocalId(local.0 + shift);
                    }
                });
            });
            walk::inner_lists(&copy[0]).flatten().cloned().collect()
        });
        let copies: Vec<Vec<Stmt>> = copies.collect();
        self.jam(body, copies.iter().map(Vec::as_slice).collect(), &varies)
    }

    /// The copies have the statements of `list`, one for one.
    fn jam(&mut self, list: &[Stmt], copies: Vec<&[Stmt]>, varies: &[bool]) -> Vec<Stmt> {
        let Some(position) = list.iter().position(has_loop) else {
            return copies.concat();
        };
        let (location, label) = (list[position].location, Label(self.labels));
        self.labels += 1;
        let (body, _) = parts(&list[position]);
        let exit = build::exit_test(body).expect("it suits");
        let (mut first, mut tests, mut steps, mut after) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for copy in &copies {
            let (own, step) = parts(&copy[position]);
            let StmtKind::If {
                condition, then, ..
            } = &own[exit].kind
            else {
                unreachable!("it is an exit test")
            };
            first.extend_from_slice(&own[..exit]);
            tests.push(condition.clone());
            steps.extend_from_slice(step);
            if reads_varying(&body[exit], varies, true) {
                // Each copy makes the iterations that only it has left.
                let mut rest = [copy[position].clone()];
                build::relabel(&mut rest, &mut self.labels);
                build::keep_rolled(&mut rest);
                after.extend(rest);
            } else {
                after.extend_from_slice(&then[..then.len() - 1]);
            }
        }
        let any = tests
            .into_iter()
            .reduce(|any, test| build::binary(any, BinaryOp::Or, test));
        let leave = vec![Stmt {
            kind: StmtKind::Break(label),
            location,
        }];
        first.push(build::branch(
            any.expect("there are copies"),
            leave,
            Vec::new(),
            location,
        ));
        let rests = copies
            .iter()
            .map(|copy| &parts(&copy[position]).0[exit + 1..]);
        first.extend(self.jam(&body[exit + 1..], rests.collect(), varies));
        let kind = StmtKind::Loop {
            label,
            body: first,
            step: steps,
            unroll: None,
            ends: true,
        };
        let before = copies
            .iter()
            .flat_map(|copy| &copy[..position])
            .cloned()
            .collect();
        let rests = copies.iter().map(|copy| &copy[position + 1..]).collect();
        let rest = self.jam(&list[position + 1..], rests, varies);
        [before, vec![Stmt { kind, location }], after, rest].concat()
    }
}

fn parts(stmt: &Stmt) -> (&[Stmt], &[Stmt]) {
    match &stmt.kind {
        StmtKind::Loop { body, step, .. } => (body, step),
        _ => unreachable!("it is a loop"),
    }
}
