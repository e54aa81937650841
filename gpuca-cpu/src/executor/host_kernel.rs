//! What the executor learns from a kernel's IR. rustc has compiled the kernel itself already.

use super::{WaitLines, frames};
use gpuca_core::entry::loops::Loops;
use gpuca_ir::{ExprKind, Function, Module, Origin, Role, Scope, StmtKind, SyncOp, walk};
use gpuca_runtime::backend::{LoweredKernel, Program};

/// How a kernel is run.
pub struct HostKernel {
    /// The variant that is split at its barriers into loops over threads, or why there is none.
    /// Without it, threads that switch run on fibers.
    pub loops: Result<Box<dyn Loops>, String>,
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
        let lines = WaitLines::of(module);
        let pauses = has_operation(module, |operation| operation == SyncOp::Pause);
        let waits = pauses || !lines.spins.is_empty();
        Self {
            loops: match waits {
                true => Err("it waits for another thread or block".into()),
                false => loops(kernel),
            },
            waits,
            lines,
            switches: pauses || has_operation(module, is_collective),
            stack_bytes: frames::stack_bytes(module),
        }
    }
}

/// The macro has split the body at its own barriers, but cannot see into callees. What holds in
/// every build comes first, so that a debug build names it too.
fn loops(kernel: &LoweredKernel) -> Result<Box<dyn Loops>, String> {
    let module = &kernel.module;
    let barriers = barriers(module);
    if let Some(helper) = barriers.iter().find(|one| one.origin != Origin::Device) {
        return Err(format!("`{}` has a barrier or a collective", helper.name));
    }
    // Loops would print out of order, or only once.
    let prints = |function| has(function, |kind| matches!(kind, StmtKind::Print { .. }));
    require(!module.functions.iter().any(prints), "it prints")?;
    require(!exposes_addresses(module), "it casts a pointer to a number")?;
    // The checker compares a run in which each warp goes on by itself.
    let is_warps = |one: &&Function| one.role == Some(Role::WarpCollective);
    let has_atomics = has_operation(module, |operation| matches!(operation, SyncOp::Atomic(..)));
    let reorders = has_atomics && barriers.iter().any(is_warps);
    require(!reorders, "it has both atomics and a warp's collectives")?;
    let loops = (kernel.descriptor.loops)()?;
    if let Some(method) = barriers.iter().find(|one| !loops.knows(one)) {
        return Err(format!("it is not split at `{}`", method.name));
    }
    let has_namesake = loops.mistakes_a_method(kernel);
    require(!has_namesake, "a method has the name of one of gpuca's")?;
    Ok(loops)
}

fn require(condition: bool, otherwise: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| otherwise.into())
}

/// The functions that the kernel calls itself, and in which its threads meet.
fn barriers(module: &Module) -> Vec<&Function> {
    // A callee precedes its callers.
    let mut meets: Vec<bool> = Vec::new();
    for function in &module.functions {
        meets.push(has(function, |kind| match *kind {
            StmtKind::Sync { operation, .. } => is_collective(operation),
            StmtKind::Call { function, .. } => meets[function.0 as usize],
            _ => false,
        }));
    }
    let mut found = Vec::new();
    walk::statements(&module.entry().body, &mut |statement| {
        if let StmtKind::Call { function, .. } = statement.kind
            && meets[function.0 as usize]
        {
            found.push(&module[function]);
        }
    });
    found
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

fn is_collective(operation: SyncOp) -> bool {
    operation.info().scope != Scope::Thread
}

fn has_operation(module: &Module, is_wanted: impl Fn(SyncOp) -> bool) -> bool {
    let is_wanted =
        |kind: &StmtKind| matches!(*kind, StmtKind::Sync { operation, .. } if is_wanted(operation));
    module.functions.iter().any(|one| has(one, is_wanted))
}

fn has(function: &Function, is_wanted: impl Fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    walk::statements(&function.body, &mut |statement| {
        found |= is_wanted(&statement.kind)
    });
    found
}
