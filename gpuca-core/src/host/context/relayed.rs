//! A switch between two coroutines, by way of the code that resumes them.

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::Stack};
use std::{cell::Cell, mem};

/// Runs the coroutine of a context up to its next switch. Either result is the target of that.
type Resume<'a> =
    Box<dyn FnMut(*const Context) -> CoroutineResult<*const Context, *const Context> + 'a>;

/// Its methods are those of the direct one.
#[derive(Default)]
pub struct Context {
    /// Null in the context that was not started, which resumes all others.
    yielder: Cell<*const Yielder<*const Context, *const Context>>,
    resume: Cell<Option<Resume<'static>>>,
}

#[allow(missing_docs, clippy::missing_safety_doc)]
impl Context {
    pub unsafe fn start<F: Fn(*const Self) -> *const Self>(&self, stack: &mut impl Stack, body: &F) {
        let enter = move |yielder: &Yielder<*const Self, *const Self>, own| {
            self.yielder.set(yielder);
            body(own)
        };
        // SAFETY: the caller keeps all that it borrows in place until the body has returned.
        let mut coroutine = unsafe { Coroutine::with_stack_unchecked(stack, enter) };
        let resume: Resume<'_> = Box::new(move |own| coroutine.resume(own));
        // SAFETY: as above; `switch` drops it when the body has returned.
        let resume = unsafe { mem::transmute::<Resume<'_>, Resume<'static>>(resume) };
        self.resume.set(Some(resume));
    }

    #[inline(always)]
    pub unsafe fn switch(from: *const Self, mut to: *const Self) -> *const Self {
        // SAFETY: it is null, or the running coroutine has set it.
        if let Some(yielder) = unsafe { (*from).yielder.get().as_ref() } {
            return yielder.suspend(to);
        }
        while to != from {
            // SAFETY: the promise of whoever has named it as a target.
            let slot = unsafe { &(*to).resume };
            let mut resume = slot.take().expect("the target's body has not returned");
            to = match resume(to) {
                CoroutineResult::Yield(next) => {
                    slot.set(Some(resume));
                    next
                }
                CoroutineResult::Return(next) => next,
            };
        }
        from
    }
}

#[cfg(test)]
super::test_context!();
