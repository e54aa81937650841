//! Which calls on which host threads report a fault.
//!
//! A fault is *sticky*: all launches are skipped until some call has returned it. That may be on
//! any thread, since a thread that only launches never gets the error. Each other thread that lost
//! a launch to the fault also gets it, once, at its next wait for a stream. An event reports only
//! the launches that were lost before it.

use super::poison::Cause;
use crate::host_thread::HostThread;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Reports {
    /// The last fault, unless a call has returned it.
    unreported: Option<Cause>,
    /// Whether `accept_contents` was called on memory that it poisoned, so that launches run again.
    is_accepted: bool,
    /// For each thread, the last fault to which it lost a launch. Its next wait reports that.
    pending: Vec<(HostThread, Cause)>,
    /// The last lost launch of each thread on each stream, for events that are recorded later.
    lost_launches: Vec<LostLaunch>,
}

/// A launch that faulted or was skipped, which has not been reported to its thread.
struct LostLaunch {
    thread: HostThread,
    stream: usize,
    cause: Cause,
}

impl Reports {
    pub fn raise(&mut self, cause: Cause) {
        (self.unreported, self.is_accepted) = (Some(cause), false);
    }

    /// The fault for which all launches are skipped.
    pub fn sticky_fault(&self) -> Option<&Cause> {
        self.unreported.as_ref().filter(|_| !self.is_accepted)
    }

    /// Lets launches run again. Nobody has seen the error, so it is still to be reported.
    pub fn accept(&mut self, cause: &Cause) {
        self.is_accepted |= self
            .sticky_fault()
            .is_some_and(|own| Arc::ptr_eq(own, cause));
    }

    pub fn take_unreported(&mut self) -> Option<Cause> {
        self.unreported.take()
    }

    pub fn report_later(&mut self, thread: HostThread, cause: &Cause) {
        self.pending.retain(|&(other, _)| other != thread);
        self.pending.push((thread, cause.clone()));
    }

    pub fn note_lost_launch(&mut self, thread: HostThread, stream: usize, cause: &Cause) {
        self.lost_launches
            .retain(|lost| (lost.thread, lost.stream) != (thread, stream));
        let cause = cause.clone();
        self.lost_launches.push(LostLaunch {
            thread,
            stream,
            cause,
        });
    }

    /// The known fault that an event will report if it is recorded on the stream now.
    pub fn before_event(&self, stream: usize) -> Option<Cause> {
        let lost = self
            .lost_launches
            .iter()
            .rfind(|lost| lost.stream == stream);
        self.sticky_fault()
            .or(lost.map(|lost| &lost.cause))
            .cloned()
    }

    /// What the thread's wait for a stream reports.
    pub fn collect(&mut self, thread: HostThread) -> Option<Cause> {
        let pending = self.pending.extract_if(.., |(other, _)| *other == thread);
        let cause = self
            .unreported
            .take()
            .or(pending.last().map(|(_, cause)| cause))?;
        self.lost_launches.retain(|lost| lost.thread != thread);
        Some(cause)
    }

    /// Notes that the thread got the error by reading a poisoned buffer, or from an event of this
    /// stream.
    pub fn mark_reported(&mut self, thread: HostThread, stream: Option<usize>, cause: &Cause) {
        self.unreported.take_if(|other| Arc::ptr_eq(other, cause));
        self.pending
            .retain(|(other, pending)| !(*other == thread && Arc::ptr_eq(pending, cause)));
        let is_reported = |lost: &LostLaunch| lost.thread == thread || Some(lost.stream) == stream;
        self.lost_launches
            .retain(|lost| !(is_reported(lost) && Arc::ptr_eq(&lost.cause, cause)));
    }
}
