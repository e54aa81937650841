//! The hook that follows the lowering and every pass.

use crate::Module;
use std::{cell::RefCell, env, sync::LazyLock};

/// The module as each pass left it, with the pass's name.
pub type Trace = Vec<(&'static str, Module)>;

thread_local! {
    static TRACE: RefCell<Option<Trace>> = const { RefCell::new(None) };
}

/// Whether `GPUCA_VALIDATE=1` asks for the validator, as it does in gpuca's own tests.
pub fn is_validating() -> bool {
    static IS_ON: LazyLock<bool> =
        LazyLock::new(|| env::var_os("GPUCA_VALIDATE").is_some_and(|value| value == "1"));
    *IS_ON
}

/// Call this after each pass: it validates the module if asked to, and adds it to an open
/// [`trace`].
///
/// # Panics
/// If the validator is on, and the pass has broken a rule of the IR.
pub fn after(pass: &'static str, module: &Module) {
    if is_validating()
        && let Err(error) = module.validate()
    {
        panic!("invalid IR after the pass `{pass}`: {error}");
    }
    TRACE.with_borrow_mut(|trace| {
        if let Some(trace) = trace {
            trace.push((pass, module.clone()));
        }
    });
}

/// Runs `work`, and records the passes that it runs on this thread.
pub fn trace(work: impl FnOnce()) -> Trace {
    let outer = TRACE.replace(Some(Vec::new()));
    work();
    TRACE.replace(outer).unwrap_or_default()
}
