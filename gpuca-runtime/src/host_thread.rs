//! Tells the host's threads apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread of the host. Cheaper to get than a `ThreadId`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HostThread(u64);

impl HostThread {
    pub fn current() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        thread_local!(static CURRENT: HostThread = HostThread(COUNT.fetch_add(1, Relaxed)));
        CURRENT.with(|&thread| thread)
    }
}
