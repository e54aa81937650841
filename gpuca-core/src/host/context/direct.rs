//! A switch that is inlined into its caller, and is neither a call nor a return.
//!
//! So the processor's stack of return addresses stays right, and the compiler saves only the
//! registers that are live.

use corosensei::stack::Stack;
use std::{arch::asm, cell::Cell, ptr};

/// The registers that `asm!` cannot be told to clobber, in the order that `switch` knows.
#[derive(Default)]
#[repr(C)]
pub struct Context {
    stack_pointer: Cell<usize>,
    resume_at: Cell<usize>,
    frame_pointer: Cell<usize>,
    /// `rbx` or `x19`. Before the first switch it holds the body.
    base_pointer: Cell<usize>,
}

impl Context {
    /// Makes the first switch to this context call `body` on `stack`. The body gets this context,
    /// and gives the one to go on with after it.
    ///
    /// # Safety
    /// `self`, `stack` and `body` stay in place, and nothing else uses the stack, until the body
    /// has returned. It does not unwind.
    pub unsafe fn start<F: Fn(*const Self) -> *const Self>(&self, stack: &mut impl Stack, body: &F) {
        unsafe extern "C" fn enter<F: Fn(*const Context) -> *const Context>(own: *const Context) {
            // SAFETY: `start` has put the body there, and its caller keeps both in place.
            unsafe {
                let body = ptr::with_exposed_provenance::<F>((*own).base_pointer.get());
                Context::switch(own, (*body)(own));
            }
            unreachable!("a context whose body has returned is never resumed")
        }
        let mut top = stack.base().get();
        if cfg!(target_arch = "x86_64") {
            top -= size_of::<usize>();
            // SAFETY: it is the stack's first word. A return address of 0 ends a backtrace.
            unsafe { ptr::with_exposed_provenance_mut::<usize>(top).write(0) };
        }
        self.stack_pointer.set(top);
        self.resume_at.set(enter::<F> as *const () as usize);
        self.frame_pointer.set(0);
        (self.base_pointer).set(ptr::from_ref(body).expose_provenance());
    }

    /// Goes on with `to`, until something switches to `from`. Gives `from`, which then is in a
    /// register: reading it from the stack would put two more loads between one switch and the next.
    ///
    /// # Safety
    /// `from` is the running context. `to` is the same, or has been started or switched from on
    /// this OS thread, and its body has not returned.
    #[inline(always)]
    pub unsafe fn switch(from: *const Self, mut to: *const Self) -> *const Self {
        // SAFETY: the jump leads to the end of a block like this one, with the registers that it
        // does not clobber as they were at its start, or to `enter`, with `to` as its argument.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            asm!(
                "lea rax, [rip + 2f]",
                "mov [rsi], rsp",
                "mov [rsi + 8], rax",
                "mov [rsi + 16], rbp",
                "mov [rsi + 24], rbx",
                "mov rsp, [rdi]",
                "mov rbp, [rdi + 16]",
                "mov rbx, [rdi + 24]",
                "jmp [rdi + 8]",
                "2:",
                in("rsi") from,
                inout("rdi") to,
                out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("C"),
            );
        }
        // SAFETY: as above. For `enter`, a return address of 0 ends a backtrace.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            asm!(
                "mov x2, sp",
                "adr x3, 2f",
                "stp x2, x3, [x1]",
                "stp x29, x19, [x1, 16]",
                "ldp x2, x16, [x0]",
                "ldp x29, x19, [x0, 16]",
                "mov sp, x2",
                "mov x30, xzr",
                "br x16",
                "2:",
                // `bti j`, which older processors ignore.
                "hint 36",
                in("x1") from,
                inout("x0") to,
                out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
                out("x25") _, out("x26") _, out("x27") _, out("x28") _,
                clobber_abi("C"),
            );
        }
        to
    }
}

#[cfg(test)]
super::test_context!();
