//! Says how a kernel's blocks are run, and why.

use super::HostKernel;
use gpuca_core::lower::Threads;
use gpuca_ir::Width;
use gpuca_runtime::backend::LoweredKernel;

/// `one thread`, `loops` or `fibers`, and a clause that gives the reason.
pub fn mode(kernel: &LoweredKernel) -> (&'static str, String) {
    let host = HostKernel::new(kernel);
    let (mode, reason) = match &host.loops {
        _ if kernel.descriptor.width == Width::Exact([1; 3]) => {
            return ("one thread", "that is its width".into());
        }
        _ if !host.switches => ("loops", "it has no barrier or collective"),
        Ok(_) => ("loops", "it is split at its barriers"),
        Err(reason) => ("fibers", reason.as_str()),
    };
    let any_width = "it gives the same result at any width";
    match (kernel.descriptor.width, kernel.sharing.threads) {
        (_, Threads::Any) if kernel.sharing.zips_items => (
            "one thread",
            format!("{any_width} (on `Items` of unequal lengths: {mode})"),
        ),
        (_, Threads::Any) => ("one thread", any_width.into()),
        (Width::Exact(_), _) => (mode, reason.into()),
        (_, Threads::Fixed) => (
            mode,
            format!("it depends on its threads' indices or number, and {reason}"),
        ),
        (_, Threads::Sensitive) => (
            mode,
            format!("it could notice which thread has which index, and {reason}"),
        ),
    }
}
