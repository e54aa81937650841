//! Thread coarsening: a thread of a light kernel does the work of several, to have more bytes in
//! flight and fewer blocks to start.
//!
//! A new block stands for `factor` old ones. If each thread accesses just its own element of its
//! buffers, the new one takes consecutive elements, as [vectors](wide). Otherwise it takes the same
//! thread of each old block, which keeps every access as coalesced as it was, and issues all their
//! loads [first](ahead), or runs their loops [together](jam). The grid's last block, which may be partial, loops over the old code.
//!
//! The kernel has no check, so no fault can tell which thread ran.

mod ahead;
mod jam;
mod survey;
mod wide;

use gpuca_ir::{
    BinaryOp::{self, *},
    Builtin, Expr, ExprKind, Global, Kernel, Label, LocalId, LocationId, Module, Scalar, Stmt,
    StmtKind, Storage,
    walk::{self, mutable},
};

use self::survey::Survey;
use crate::{
    analysis::{needs::Needs, uses::count_uses},
    build::{self, Scalars, binary, cast},
    prove::Prover,
};

/// In statements of all copies, with calls inlined. A longer kernel is not bound by memory.
const MAX_COARSENED: u64 = 6000;

/// The factor where accesses are not wide.
const INTERLEAVED: u32 = 4;

/// For a simplified kernel. Gives the factor, and the local for a new derived argument: the blocks
/// of the old grid.
pub fn coarsen(
    kernel: &mut Kernel,
    threads: [u32; 3],
    prover: &mut Prover,
) -> Option<(u32, LocalId)> {
    let scalars = Scalars::of(&mut kernel.module);
    let (module, needs) = (&kernel.module, Needs::of_functions(&kernel.module));
    let (own, size) = (needs[needs.len() - 1], module.inlined_sizes().pop()?);
    let has_loops = Needs::of(&module.entry().body, &vec![Needs::default(); needs.len()]).loops;
    // Each old thread has its own copy of a parameter that it changes.
    let (entry, mut changes_parameter) = (module.entry(), false);
    for (uses, parameter) in count_uses(&entry.body, entry.locals.len())
        .iter()
        .zip(&kernel.parameters)
    {
        changes_parameter |= uses.writes > 0 || (uses.borrows > 0 && parameter.mutable);
    }
    if changes_parameter
        || own.faults
        || own.convergence
        || own.polls(false)
        || uses_shared_memory(module)
    {
        return None;
    }
    let most_threads = (prover.most_blocks() + wide::MAX_FACTOR as u64) * u64::from(threads[0]);
    let survey = Survey::of(kernel, threads[0], most_threads)?;
    let plan = if has_loops {
        jam::suits(module.entry(), &survey.body).then_some(Plan::Jam)?
    } else if !own.effects
        && let Some(vectors) = wide::plan(kernel, &survey, threads, prover)
    {
        Plan::Wide(vectors)
    } else {
        Plan::Ahead(ahead::split(kernel, &survey)?)
    };
    let factor = match &plan {
        Plan::Wide(vectors) => vectors.factor,
        _ => INTERLEAVED,
    };
    if size * u64::from(factor) > MAX_COARSENED {
        return None;
    }

    prover.derive_blocks();
    let entry = kernel.module.entry_mut();
    let (old_blocks, _) = build::new_local(&mut entry.locals, "blocks", scalars.id(Scalar::U32));
    let mut copier = Copier {
        scalars,
        index_type: if most_threads <= i32::MAX as u64 {
            Scalar::I32
        } else {
            Scalar::I64
        },
        width: threads[0],
        factor,
        old_blocks,
        labels: walk::label_count(&entry.body),
        location: entry.location,
        module: &mut kernel.module,
        survey: &survey,
    };
    let mut limits = survey.limits.clone();
    let whole = match plan {
        Plan::Wide(vectors) => copier.with_vectors(&vectors, &mut limits),
        Plan::Ahead(ahead) => copier.with_loads_ahead(&ahead),
        Plan::Jam => copier.jammed(),
    };
    let body = build::branch(
        copier.is_whole(limits),
        whole,
        copier.partial(),
        copier.location,
    );
    kernel.module.entry_mut().body = vec![body];
    Some((factor, old_blocks))
}

/// Such a kernel is never coarsened, and no pass changes that.
pub fn uses_shared_memory(module: &Module) -> bool {
    let is_dynamic = |global: &Global| matches!(global.storage, Storage::DynamicShared);
    module.shared_bytes() > 0 || module.globals.iter().any(is_dynamic)
}

enum Plan {
    Wide(wide::Vectors),
    Ahead(ahead::Ahead),
    Jam,
}

struct Copier<'a> {
    module: &'a mut Module,
    survey: &'a Survey,
    scalars: Scalars,
    /// Holds any thread's index along `x`.
    index_type: Scalar,
    width: u32,
    factor: u32,
    old_blocks: LocalId,
    labels: u32,
    location: LocationId,
}

/// Which old thread a copy of the body is.
struct Position {
    block: Expr,
    thread: Expr,
    /// Along `x`, in the grid.
    index: Expr,
}

impl Copier<'_> {
    fn builtin(&self, builtin: Builtin) -> Expr {
        let (kind, ty) = (ExprKind::Builtin(builtin), self.scalars.id(Scalar::U32));
        cast(Expr { kind, ty }, self.scalars.id(self.index_type))
    }

    fn number(&self, value: u32) -> Expr {
        self.scalars.number(value.into(), self.index_type)
    }

    /// `a * b + c`, which does not overflow.
    fn times_plus(&self, a: Expr, b: u32, c: Expr) -> Expr {
        let exact = |left, operator: BinaryOp, right| {
            let operation = binary(left, operator, right);
            let (ty, kind) = (
                operation.ty,
                ExprKind::MustNotOverflow(operation.into(), self.location),
            );
            Expr { kind, ty }
        };
        exact(exact(a, Multiply, self.number(b)), Add, c)
    }

    fn old_blocks(&self) -> Expr {
        let place = build::local(self.old_blocks, self.scalars.id(Scalar::U32));
        cast(
            build::load(place, self.location),
            self.scalars.id(self.index_type),
        )
    }

    /// The same thread of the old block with this number among the new block's.
    fn interleaved(&self, number: Expr) -> Position {
        let block = self.times_plus(self.builtin(Builtin::BlockIndex(0)), self.factor, number);
        let thread = self.builtin(Builtin::ThreadIndex(0));
        Position {
            index: self.times_plus(block.clone(), self.width, thread.clone()),
            block,
            thread,
        }
    }

    /// Runs the list as an old thread.
    fn copy(&mut self, list: &[Stmt], position: &Position) -> Stmt {
        let (mut body, label) = (list.to_vec(), Label(self.labels));
        self.labels += 1;
        build::relabel(&mut body, &mut self.labels);
        let old_blocks = self.old_blocks();
        mutable::statements(&mut body, &mut |stmt| {
            mutable::expressions(stmt, &mut |expr| {
                let new = match expr.kind {
                    ExprKind::Builtin(Builtin::BlockIndex(0)) => &position.block,
                    ExprKind::Builtin(Builtin::ThreadIndex(0)) => &position.thread,
                    ExprKind::Builtin(Builtin::GridSize(0)) => &old_blocks,
                    _ => return,
                };
                *expr = cast(new.clone(), expr.ty);
            });
            let is_index = walk::assigned_local(stmt).is_some_and(|one| self.survey.is_index(one));
            match &mut stmt.kind {
                StmtKind::Assign(place, value) if is_index => {
                    *value = cast(position.index.clone(), place.ty);
                }
                StmtKind::Return(_) => stmt.kind = StmtKind::Break(label),
                _ => {}
            }
        });
        let (kind, location) = (StmtKind::Block { label, body }, self.location);
        Stmt { kind, location }
    }

    /// Whether all old blocks exist, and their last thread's index is below the limits.
    fn is_whole(&self, limits: Vec<Expr>) -> Expr {
        let last = self.interleaved(self.number(self.factor - 1)).block;
        let exists = self.scalars.compare(last.clone(), Less, self.old_blocks());
        let last = self.times_plus(last, self.width, self.number(self.width - 1));
        limits.into_iter().fold(exists, |all, limit| {
            binary(
                all,
                And,
                self.scalars
                    .compare(cast(last.clone(), limit.ty), Less, limit),
            )
        })
    }

    fn partial(&mut self) -> Vec<Stmt> {
        let (ty, at, label) = (
            self.scalars.id(self.index_type),
            self.location,
            Label(self.labels),
        );
        self.labels += 1;
        let (_, counter) = build::new_local(&mut self.module.entry_mut().locals, "part", ty);
        let number = build::load(counter.clone(), at);
        let position = self.interleaved(number.clone());
        let is_done = binary(
            self.scalars
                .compare(number.clone(), Equal, self.number(self.factor)),
            Or,
            self.scalars
                .compare(position.block.clone(), GreaterEqual, self.old_blocks()),
        );
        let leave = Stmt {
            kind: StmtKind::Break(label),
            location: at,
        };
        let mut old = self.module.entry().body.clone();
        build::keep_rolled(&mut old);
        let kind = StmtKind::Loop {
            label,
            body: vec![
                build::branch(is_done, vec![leave], Vec::new(), at),
                self.copy(&old, &position),
            ],
            step: vec![build::assign(
                counter.clone(),
                binary(number, Add, self.number(1)),
                at,
            )],
            unroll: Some(1),
            ends: true,
        };
        vec![
            build::assign(counter, self.number(0), at),
            Stmt { kind, location: at },
        ]
    }
}
