//! What the executor learns from a kernel's IR. rustc has compiled the kernel itself already.

use gpuca_core::{
    backend::{LoweredKernel, Program},
    host::loops::Loops,
    ir::{Function, Module, Stmt, StmtKind, SyncOp},
};

/// How a kernel is run.
pub struct Native {
    /// Without them, a block of several threads runs on fibers.
    pub loops: Option<Box<dyn Loops>>,
    /// Whether it may wait for another block.
    pub waits: bool,
}

impl Program for Native {}

impl Native {
    /// Looks the kernel over.
    pub fn new(kernel: &LoweredKernel) -> Self {
        let module = &kernel.module;
        let is_pause = |kind: &StmtKind| {
            matches!(
                kind,
                StmtKind::Sync {
                    operation: SyncOp::Pause,
                    ..
                }
            )
        };
        Self {
            loops: (kernel.descriptor.loops)().filter(|_| suits_loops(module)),
            waits: module
                .functions
                .iter()
                .any(|function| has(&function.body, &is_pause)),
        }
    }
}

/// The macro has split the body at each of its own calls of `sync`, but saw no callee. One may wait
/// for other threads, which loops cannot, or print, which they would do out of order or only once.
fn suits_loops(module: &Module) -> bool {
    let is_sync = |function: &Function| function.name == "Block::sync" && function.tracks_caller;
    module
        .functions
        .iter()
        .filter(|function| !is_sync(function))
        .all(|function| {
            let is_entry = std::ptr::eq(function, module.entry());
            !has(&function.body, &|kind| match kind {
                StmtKind::Print { .. } => true,
                StmtKind::Sync { operation, .. } => {
                    !matches!(operation, SyncOp::Atomic { .. } | SyncOp::Prefetch(_))
                }
                StmtKind::Call { function, .. } => !is_entry && is_sync(&module[*function]),
                _ => false,
            })
        })
}

fn has(statements: &[Stmt], is_wanted: &impl Fn(&StmtKind) -> bool) -> bool {
    let inside = |statements| has(statements, is_wanted);
    statements.iter().any(|statement| match &statement.kind {
        StmtKind::If {
            then, otherwise, ..
        } => inside(then) || inside(otherwise),
        StmtKind::Loop { body, step, .. } => inside(body) || inside(step),
        StmtKind::Block { body, .. } => inside(body),
        kind => is_wanted(kind),
    })
}
