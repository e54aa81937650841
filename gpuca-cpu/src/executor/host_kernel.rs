//! What the executor learns from a kernel's IR. rustc has compiled the kernel itself already.

use super::{WaitLines, frames};
use gpuca_core::entry::loops::Loops;
use gpuca_ir::{ExprKind, Function, Module, Role, Scope, StmtKind, SyncOp, walk};
use gpuca_runtime::backend::{LoweredKernel, Program};

/// How a kernel is run.
pub struct HostKernel {
    /// The variant that is split at its barriers into loops over threads. Without it, a block of
    /// several threads runs on fibers.
    pub loops: Option<Box<dyn Loops>>,
    /// Whether it may wait for another block.
    pub waits: bool,
    /// The lines of its spin loops and of its waits with a timeout.
    pub(crate) lines: WaitLines,
    /// Whether its threads may have to yield to each other.
    pub switches: bool,
    /// What the frames of one thread take at most.
    pub stack_bytes: usize,
}

impl Program for HostKernel {}

impl HostKernel {
    /// Analyses the kernel's IR.
    pub fn new(kernel: &LoweredKernel) -> Self {
        let module = &kernel.module;
        let waits = |function| {
            has(function, |kind| {
                matches!(operation(kind), Some(SyncOp::Pause))
            })
        };
        let lines = WaitLines::of(module);
        Self {
            loops: (kernel.descriptor.loops)()
                .filter(|_| lines.spins.is_empty() && suits_loops(module))
                .filter(|loops| !loops.mistakes_a_method(kernel)),
            waits: !lines.spins.is_empty() || module.functions.iter().any(waits),
            lines,
            switches: (module.functions.iter()).any(|function| has(function, switches)),
            stack_bytes: frames::stack_bytes(module),
        }
    }
}

/// The macro has split the body at its own calls of `sync`, but cannot see into callees. One may
/// wait for other threads, which loops cannot do, or print, which loops would do out of order or
/// only once.
fn suits_loops(module: &Module) -> bool {
    let is_sync = |function: &Function| function.role == Some(Role::BlockSync);
    let needs_fibers = |function: &Function| {
        let is_entry = std::ptr::eq(function, module.entry());
        has(function, |kind| match kind {
            StmtKind::Print { .. } => true,
            StmtKind::Call { function, .. } => !is_entry && is_sync(&module[*function]),
            _ => switches(kind),
        })
    };
    let mut functions = module.functions.iter();
    functions.all(|function| is_sync(function) || !needs_fibers(function))
        && !exposes_addresses(module)
}

/// Whether it casts a pointer to an integer. A variable has another address in each of the loops.
fn exposes_addresses(module: &Module) -> bool {
    let mut found = false;
    for function in &module.functions {
        walk::statements(&function.body, &mut |statement| {
            walk::expressions(statement, &mut |value| {
                found |= matches!(&value.kind, ExprKind::Cast(inner)
                    if module[inner.ty].scalar().is_none() && module[value.ty].scalar().is_some());
            });
        });
    }
    found
}

fn switches(kind: &StmtKind) -> bool {
    operation(kind).is_some_and(|&operation| {
        operation == SyncOp::Pause || operation.info().scope != Scope::Thread
    })
}

fn operation(kind: &StmtKind) -> Option<&SyncOp> {
    match kind {
        StmtKind::Sync { operation, .. } => Some(operation),
        _ => None,
    }
}

fn has(function: &Function, is_wanted: impl Fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    walk::statements(&function.body, &mut |statement| {
        found |= is_wanted(&statement.kind)
    });
    found
}
