//! Room for compilers to recurse in, whatever stack the calling thread has.

use corosensei::stack::DefaultStack;

/// Enough for the deepest kernel that the lowering accepts, in a debug build. Only the pages that
/// are touched take memory.
const DEEP_STACK_BYTES: usize = 256 << 20;

/// Runs a pass over a kernel, on this thread but on a stack of its own.
pub fn on_deep_stack<T>(pass: impl FnOnce() -> T) -> T {
    on_stack(DEEP_STACK_BYTES, pass)
}

pub(crate) fn on_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let stack = DefaultStack::new(bytes);
    corosensei::on_stack(stack.expect("there is address space for a stack"), work)
}
