//! Switches between stacks.
//!
//! A `Context` is where a stack goes on when it is switched to. A new one stands for the code that
//! first switches from it, unless `start` gives it a stack and a body of its own.
//!
//! `direct` jumps from one stack to the next. `relayed` has the same interface on every platform
//! that `corosensei` supports, and takes two of its switches for one.

#![allow(unsafe_code)]

cfg_select! {
    all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64"),
        target_pointer_width = "64",
    ) => {
        mod direct;
        #[cfg(test)]
        mod relayed;
        pub use direct::Context;
    }
    _ => {
        mod relayed;
        pub use relayed::Context;
    }
}

#[cfg(test)]
macro_rules! test_context {
    () => {
        #[test]
        fn a_ring_of_stacks_takes_turns_and_keeps_its_locals() {
            let contexts: [Context; 4] = Default::default();
            let (home, log) = (&raw const contexts[3], std::cell::RefCell::new(Vec::new()));
            let body = |mut own: *const Context| {
                let number = contexts.iter().position(|one| std::ptr::eq(one, own));
                let (number, mut local) = (number.unwrap(), 0.5);
                for _ in 0..2 {
                    local += number as f64;
                    log.borrow_mut().push(local);
                    // SAFETY: the next is started, or is the one that switched to the first.
                    own = unsafe { Context::switch(own, &contexts[number + 1]) };
                }
                let unwound = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(())));
                log.borrow_mut().extend(unwound.err().map(|_| -local));
                &raw const contexts[number + 1]
            };
            let mut stacks: [corosensei::stack::DefaultStack; 3] = Default::default();
            // SAFETY: all bodies return in the third round.
            unsafe {
                for (context, stack) in contexts.iter().zip(&mut stacks) {
                    context.start(stack, &body);
                }
                for _ in 0..3 {
                    assert_eq!(Context::switch(home, &contexts[0]), home);
                }
            }
            assert_eq!(log.take(), [0.5, 1.5, 2.5, 0.5, 2.5, 4.5, -0.5, -2.5, -4.5]);
        }
    };
}
#[cfg(test)]
use test_context;
