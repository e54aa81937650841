//! A thread's own stack, from which it hands over to the next thread of its block.

#![allow(unsafe_code)]

use super::Context;
use std::{cell::Cell, panic};

/// Runs one thread of each block that its worker takes.
#[derive(Default)]
#[repr(C)]
pub struct Fiber {
    /// First, so that a pointer to it is one to the fiber.
    pub context: Context,
    /// The fiber that runs when this one has to wait. The executor keeps these links.
    pub next: Cell<*const Fiber>,
    /// The index of its thread.
    pub thread: u32,
    /// Tells it to leave the kernel when it is resumed.
    pub is_cancelled: Cell<bool>,
}

impl Fiber {
    /// Runs `to`, and gives `own` once that is resumed.
    ///
    /// # Safety
    /// As for [`Context::switch`].
    #[inline(always)]
    pub unsafe fn switch(own: *const Self, to: *const Self) -> *const Self {
        // SAFETY: the caller's promise.
        unsafe { Context::switch(own.cast(), to.cast()).cast() }
    }

    /// As `switch`, within the kernel, which a cancelled fiber leaves by unwinding.
    #[inline(always)]
    pub(super) unsafe fn wait(own: *const Self, to: *const Self) -> *const Self {
        // SAFETY: the caller's promise.
        unsafe {
            let own = Self::switch(own, to);
            if (*own).is_cancelled.get() {
                unwind();
            }
            own
        }
    }
}

#[cold]
fn unwind() -> ! {
    panic::resume_unwind(Box::new(()))
}
