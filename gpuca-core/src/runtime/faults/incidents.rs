//! Who is told of a fault.
//!
//! Launches do nothing until some thread of the host has got the error, and no longer, since a
//! worker that only launches would never get it. Each other thread that lost a launch to the fault
//! gets it too, once, at its next wait.

use super::Cause;
use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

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

#[derive(Default)]
pub(super) struct Incidents {
    /// The fault that no call has returned yet. No launch runs meanwhile, so there is only one.
    pub unheard: Option<Cause>,
    /// For each thread, the last fault that cost it a launch.
    owed: Vec<(HostThread, Cause)>,
}

impl Incidents {
    pub fn owe(&mut self, thread: HostThread, cause: &Cause) {
        self.owed.retain(|&(other, _)| other != thread);
        self.owed.push((thread, cause.clone()));
    }

    /// What the thread's wait reports.
    pub fn collect(&mut self, thread: HostThread) -> Option<Cause> {
        let owed = self.owed.extract_if(.., |(other, _)| *other == thread);
        self.unheard.take().or(owed.last().map(|(_, cause)| cause))
    }

    /// Notes that the thread has got the error from a buffer.
    pub fn hear(&mut self, thread: HostThread, cause: &Cause) {
        self.unheard.take_if(|other| Arc::ptr_eq(other, cause));
        self.owed
            .retain(|(other, owed)| !(*other == thread && Arc::ptr_eq(owed, cause)));
    }
}
