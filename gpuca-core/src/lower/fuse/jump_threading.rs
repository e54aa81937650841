//! Jump threading: skips a test of an enum's tag on the paths that have just assigned its variant.
//!
//! From each jump out of a block it follows the statements that would run next. If they are only
//! assignments and tests of known variants, and end in a `break`, `continue` or `return`, then a
//! copy of them replaces the jump.

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Label, LocalId, Place, PlaceKind, Stmt, StmtKind, Type, TypeKind,
    UnaryOp,
};
use std::collections::HashMap;

const MOST_COPIED: usize = 16;

pub fn thread_jumps(body: &mut Vec<Stmt>, types: &[Type]) {
    *body = threaded(body, &mut Vec::new(), types);
}

/// A statement that encloses a position, and the statements after it.
#[derive(Clone, Copy)]
struct Frame<'a> {
    enclosing: &'a StmtKind,
    after: &'a [Stmt],
}

fn threaded<'a>(list: &'a [Stmt], frames: &mut Vec<Frame<'a>>, types: &[Type]) -> Vec<Stmt> {
    let mut tags = Tags {
        known: HashMap::new(),
        types,
    };
    let mut result = Vec::new();
    for (index, statement) in list.iter().enumerate() {
        if let StmtKind::Break(_) = statement.kind
            && let Some(shortcut) = follow(&list[index..], frames.clone(), &mut tags)
        {
            result.extend(shortcut);
            break;
        }
        tags.pass(statement);
        frames.push(Frame {
            enclosing: &statement.kind,
            after: &list[index + 1..],
        });
        let mut inner = |list| threaded(list, frames, types);
        let kind = match &statement.kind {
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => StmtKind::If {
                condition: condition.clone(),
                then: inner(then),
                otherwise: inner(otherwise),
            },
            StmtKind::Block { label, body } => StmtKind::Block {
                label: *label,
                body: inner(body),
            },
            StmtKind::Loop {
                label,
                body,
                step,
                unroll,
                ends,
            } => StmtKind::Loop {
                label: *label,
                body: inner(body),
                step: step.clone(),
                unroll: *unroll,
                ends: *ends,
            },
            other => other.clone(),
        };
        frames.pop();
        result.push(Stmt {
            kind,
            location: statement.location,
        });
    }
    result
}

/// The statements from here up to an unconditional jump, if known tags decide a test on the way.
fn follow<'a>(
    mut next: &'a [Stmt],
    mut frames: Vec<Frame<'a>>,
    tags: &mut Tags,
) -> Option<Vec<Stmt>> {
    let (mut copied, mut decided) = (Vec::new(), false);
    while copied.len() <= MOST_COPIED {
        let Some((statement, after)) = next.split_first() else {
            let is_loop = |frame: &Frame| matches!(frame.enclosing, StmtKind::Loop { .. });
            next = frames.pop().filter(|frame| !is_loop(frame))?.after;
            continue;
        };
        let frame = Frame {
            enclosing: &statement.kind,
            after,
        };
        next = match &statement.kind {
            StmtKind::Assign(..) => {
                tags.pass(statement);
                copied.push(statement.clone());
                after
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                decided = true;
                frames.push(frame);
                if tags.decide(condition)? {
                    then
                } else {
                    otherwise
                }
            }
            StmtKind::Block { body, .. } => {
                frames.push(frame);
                body
            }
            StmtKind::Break(label) if let Some(depth) = block_depth(&frames, *label) => {
                frames.drain(depth..).next()?.after
            }
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_) => {
                copied.push(statement.clone());
                return decided.then_some(copied);
            }
            _ => return None,
        };
    }
    None
}

fn block_depth(frames: &[Frame], wanted: Label) -> Option<usize> {
    let is_wanted = |frame: &Frame| matches!(frame.enclosing, StmtKind::Block { label, .. } if *label == wanted);
    frames.iter().position(is_wanted)
}

/// The locals whose tag is known at a position.
struct Tags<'a> {
    known: HashMap<LocalId, u64>,
    types: &'a [Type],
}

impl Tags<'_> {
    fn pass(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign(
                Place {
                    kind: PlaceKind::Local(local),
                    ..
                },
                value,
            ) => {
                match self.of_value(value) {
                    Some(tag) => self.known.insert(*local, tag),
                    None => self.known.remove(local),
                };
            }
            // Anything else may write any local, through a pointer.
            _ => self.known.clear(),
        }
    }

    fn of_value(&self, value: &Expr) -> Option<u64> {
        match (&value.kind, &self.types[value.ty.0 as usize].kind) {
            (ExprKind::Aggregate { variant, .. }, TypeKind::Enum { variants, .. }) => {
                Some(variants[*variant as usize].discriminant)
            }
            (ExprKind::Load(place, _), _) => self.of_place(place),
            _ => None,
        }
    }

    fn of_place(&self, place: &Place) -> Option<u64> {
        match place.kind {
            PlaceKind::Local(local) => self.known.get(&local).copied(),
            _ => None,
        }
    }

    fn decide(&self, condition: &Expr) -> Option<bool> {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.decide(operand).map(|holds| !holds),
            ExprKind::Binary(operator @ (BinaryOp::Equal | BinaryOp::NotEqual), left, right) => {
                let (ExprKind::Tag(place, _), ExprKind::Constant(tag)) = (&left.kind, &right.kind)
                else {
                    return None;
                };
                Some((self.of_place(place)? == *tag) == (*operator == BinaryOp::Equal))
            }
            _ => None,
        }
    }
}
