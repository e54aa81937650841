//! Large stacks for recursive passes, whatever stack the calling thread has.

use corosensei::stack::DefaultStack;
use std::{
    alloc::{Layout, handle_alloc_error},
    iter,
};

/// Enough for the deepest kernel that the lowering accepts, in a debug build. Only the pages that
/// are touched take memory.
pub const DEEP_STACK_BYTES: usize = 256 << 20;
const LEAST_STACK_BYTES: usize = 2 << 20;

/// The error for a stack that cannot be allocated.
pub const NO_ROOM: &str = "out of memory: there is no address space for the stack that \
    translating it needs; raise `ulimit -v`";

/// Runs a pass over a lowered kernel, on this thread but on a stack of its own.
pub fn on_deep_stack<T>(pass: impl FnOnce() -> T) -> T {
    // The lowering has just allocated such a stack, so this fails only if memory has run out since.
    try_on_deep_stack(|_| pass())
        .unwrap_or_else(|_| handle_alloc_error(Layout::new::<[u8; LEAST_STACK_BYTES]>()))
}

/// Runs a pass on a stack of its own, and tells it the size. Where address space is short, the
/// stack is smaller, and leaves at least as much to the heap.
pub fn try_on_deep_stack<T>(pass: impl FnOnce(usize) -> T) -> Result<T, String> {
    let sizes = iter::successors(Some(DEEP_STACK_BYTES), |bytes| Some(bytes / 2));
    let mut sizes = sizes.take_while(|&bytes| bytes >= LEAST_STACK_BYTES);
    let bytes = sizes.find(|bytes| DefaultStack::new(2 * bytes).is_ok());
    let bytes = bytes.ok_or(NO_ROOM)?;
    on_stack(bytes, || pass(bytes))
}

/// Runs `work` on a new stack of this size.
pub fn on_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> Result<T, String> {
    let stack = DefaultStack::new(bytes).map_err(|_| NO_ROOM)?;
    Ok(corosensei::on_stack(stack, work))
}
