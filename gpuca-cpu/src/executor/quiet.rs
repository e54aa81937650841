//! Runs a launch for the checker: on the calling thread alone, and without printing backtraces.

use super::{
    blocks::{self, Failure},
    panics::{self, IS_QUIET},
    pool::WorkerPool,
    tiles::first_backward_tile,
};
use crate::lock;
use corosensei::stack::DefaultStack;
use gpuca_runtime::{Fault, backend::Launch};
use std::{sync::Mutex, thread};

/// A stack of its own, since the checker must work however small the caller's is. Only the pages
/// that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

static IDLE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Blocks run one after the other, in index order. `None` if the launch cannot run here.
///
/// # Safety
/// As for `Device::submit`.
pub unsafe fn run_quietly(launch: &Launch<'_>) -> Option<Result<(), Box<Fault>>> {
    // No hook can be installed during a panic. A tile that ends before it starts faults here even
    // if no block asks for it, unlike in the interpreter.
    // SAFETY: the caller's promise.
    if thread::panicking() || unsafe { first_backward_tile(launch) }.is_some() {
        return None;
    }
    panics::install_hook();
    let (pool, idle) = (WorkerPool::new(1).ok()?, lock(&IDLE_STACKS).pop());
    let mut stack = idle.or_else(|| DefaultStack::new(STACK_BYTES).ok())?;
    IS_QUIET.set(true);
    // SAFETY: the caller's promise.
    let result = corosensei::on_stack(&mut stack, || unsafe { blocks::run(&pool, launch) });
    IS_QUIET.set(false);
    lock(&IDLE_STACKS).push(stack);
    match result {
        Ok(()) => Some(Ok(())),
        Err(Failure::Fault(fault)) => Some(Err(fault)),
        Err(Failure::NoStack(_)) => None,
    }
}
