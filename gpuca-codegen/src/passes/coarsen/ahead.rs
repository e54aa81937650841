//! Issues the loads of all copies before the first copy waits for one.
//!
//! A compiler moves no load out of its branch. So the body is sliced: the first part has just the
//! loads whose address and conditions depend on no other load, with what they need.

use std::collections::HashSet;

use gpuca_ir::{
    ExprKind, Kernel, LocalId, Place, Stmt, StmtKind,
    walk::{self, mutable},
};

use super::{
    Copier,
    survey::{Survey, pointer_of},
};
use crate::{analysis::uses::reads_only, build};

/// A thread that loads more has enough in flight.
const MAX_BYTES: u64 = 32;

pub struct Ahead {
    slice: Vec<Stmt>,
    /// The locals that its loads assign.
    loaded: Vec<LocalId>,
}

/// `None` if the kernel would not gain.
pub fn split(kernel: &Kernel, survey: &Survey) -> Option<Ahead> {
    let entry = kernel.module.entry();
    let mut slicer = Slicer {
        kernel,
        survey,
        late: HashSet::new(),
        written: Vec::new(),
        loaded: Vec::new(),
        has_stopped: false,
    };
    walk::statements(&entry.body, &mut |stmt| {
        walk::local_uses(stmt, &mut |local, how| {
            slicer
                .late
                .extend((how == walk::Use::Borrow).then_some(local));
        });
    });
    let (slice, loaded) = (slicer.list(&survey.body), slicer.loaded);
    let sizes = loaded
        .iter()
        .map(|local| kernel.module[entry.locals[local.0 as usize].ty].size);
    (sizes.sum::<u64>() <= MAX_BYTES).then_some(Ahead { slice, loaded })
}

struct Slicer<'a> {
    kernel: &'a Kernel,
    survey: &'a Survey,
    /// The locals that the slice does not know.
    late: HashSet<LocalId>,
    /// The buffers that the thread may have written so far. `None` may be any.
    written: Vec<Option<usize>>,
    loaded: Vec<LocalId>,
    /// Whether the rest runs depends on something late.
    has_stopped: bool,
}

impl Slicer<'_> {
    fn list(&mut self, list: &[Stmt]) -> Vec<Stmt> {
        list.iter()
            .filter_map(|stmt| self.statement(stmt))
            .collect()
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<Stmt> {
        if self.has_stopped {
            return None;
        }
        let is_known = reads_only(stmt, |local| !self.late.contains(&local));
        let kind = match (&stmt.kind, walk::assigned_local(stmt)) {
            (StmtKind::Assign(_, value), Some(local))
                if let ExprKind::Load(place, _) = &value.kind
                    && self.can_load(place)
                    && self.survey.is_assigned_once(local) =>
            {
                self.late.insert(local);
                self.loaded.push(local);
                stmt.kind.clone()
            }
            (StmtKind::Assign(..), Some(_)) if is_known => stmt.kind.clone(),
            (StmtKind::Break(_) | StmtKind::Return(_), _) => stmt.kind.clone(),
            (
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                },
                _,
            ) if is_known => StmtKind::If {
                condition: condition.clone(),
                then: self.list(then),
                otherwise: self.list(otherwise),
            },
            (StmtKind::Block { label, body }, _) => StmtKind::Block {
                label: *label,
                body: self.list(body),
            },
            _ => {
                self.leave_out(stmt);
                return None;
            }
        };
        let location = stmt.location;
        Some(Stmt { kind, location })
    }

    fn can_load(&self, place: &Place) -> bool {
        let Some((pointer, buffer)) =
            pointer_of(place).and_then(|one| Some((one, self.survey.buffer(one)?)))
        else {
            return false;
        };
        let mut is_known = true;
        let (kind, ty) = (ExprKind::AddressOf(place.clone()), pointer.ty);
        walk::within(&gpuca_ir::Expr { kind, ty }, &mut |part| {
            if let ExprKind::Load(read, _) = &part.kind {
                is_known &= walk::root_local(read).is_some_and(|local| !self.late.contains(&local));
            }
        });
        let may_have_changed = self.kernel.parameters[buffer].kind.is_writable()
            && (self.written.iter()).any(|other| other.is_none_or(|other| other == buffer));
        is_known && !may_have_changed
    }

    fn leave_out(&mut self, stmt: &Stmt) {
        self.has_stopped |= build::jumps_out(stmt);
        walk::statements(std::slice::from_ref(stmt), &mut |stmt| {
            walk::local_uses(stmt, &mut |local, how| {
                self.late.extend((how == walk::Use::Write).then_some(local));
            });
            match &stmt.kind {
                StmtKind::Assign(place, _) => {
                    self.written
                        .extend(pointer_of(place).map(|one| self.survey.buffer(one)));
                }
                StmtKind::Call { function, .. } => {
                    let callee = &self.kernel.module[*function];
                    let mut parameters = callee.locals[..callee.parameter_count].iter();
                    let is_pure =
                        parameters.all(|one| self.kernel.module[one.ty].scalar().is_some());
                    // Any other might write a buffer, or never return.
                    self.has_stopped |= !is_pure || callee.origin != gpuca_ir::Origin::Math;
                }
                StmtKind::If { .. } | StmtKind::Block { .. } | StmtKind::Break(_) => {}
                _ => self.has_stopped = true,
            }
        });
    }
}

impl Copier<'_> {
    pub(super) fn with_loads_ahead(&mut self, ahead: &Ahead) -> Vec<Stmt> {
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for number in 0..self.factor {
            let locals = &mut self.module.entry_mut().locals;
            let kept = ahead.loaded.iter().map(|&local| {
                let old = locals[local.0 as usize].clone();
                (local, build::new_local(locals, &old.name, old.ty).1)
            });
            let kept: Vec<_> = kept.collect();
            let position = self.interleaved(self.number(number));
            for (is_first, list) in [(true, &ahead.slice), (false, &self.survey.body)] {
                let mut copy = [self.copy(list, &position)];
                mutable::statements(&mut copy, &mut |stmt| {
                    let (assigned, location) = (walk::assigned_local(stmt), stmt.location);
                    if let Some((_, keep)) = kept.iter().find(|(local, _)| Some(*local) == assigned)
                        && let StmtKind::Assign(place, value) = &mut stmt.kind
                    {
                        match is_first {
                            true => *place = keep.clone(),
                            false => *value = build::load(keep.clone(), location),
                        }
                    }
                });
                if is_first { &mut first } else { &mut second }.extend(copy);
            }
        }
        [first, second].concat()
    }
}
