//! What the executor learns from a kernel's IR. rustc has compiled the kernel itself already.

use gpuca_core::{
    backend::{LoweredKernel, Program},
    host::loops::Loops,
    ir::{Function, Module, StmtKind, SyncOp, walk},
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
        let waits = |function| {
            has(function, |kind| {
                matches!(operation(kind), Some(SyncOp::Pause))
            })
        };
        Self {
            loops: (kernel.descriptor.loops)().filter(|_| suits_loops(module)),
            waits: module.functions.iter().any(waits),
        }
    }
}

/// The macro has split the body at each of its own calls of `sync`, but saw no callee. One may wait
/// for other threads, which loops cannot, or print, which they would do out of order or only once.
fn suits_loops(module: &Module) -> bool {
    let is_sync = |function: &Function| function.name == "Block::sync" && function.tracks_caller;
    let needs_fibers = |function: &Function| {
        let is_entry = std::ptr::eq(function, module.entry());
        has(function, |kind| match kind {
            StmtKind::Print { .. } => true,
            StmtKind::Call { function, .. } => !is_entry && is_sync(&module[*function]),
            _ => !matches!(
                operation(kind),
                None | Some(SyncOp::Atomic { .. } | SyncOp::Prefetch(_))
            ),
        })
    };
    let mut functions = module.functions.iter();
    functions.all(|function| is_sync(function) || !needs_fibers(function))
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
