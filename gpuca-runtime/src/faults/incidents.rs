//! Who is told of a fault.
//!
//! Launches do nothing until some thread of the host has got the error, and no longer, since a
//! worker that only launches would never get it. Each other thread that lost a launch to the fault
//! gets it too, once, at its next wait for a stream. An event tells only of what came before it.

use super::spoilage::Cause;
use crate::host_thread::HostThread;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Incidents {
    /// The last fault, unless a call has returned it.
    unheard: Option<Cause>,
    /// Whether the host has accepted what that one left, so that launches run again.
    is_accepted: bool,
    /// For each thread, the last fault that cost it a launch.
    owed: Vec<(HostThread, Cause)>,
    /// The last for each thread and stream.
    gaps: Vec<Gap>,
}

/// A lost launch of which its thread has not been told.
struct Gap {
    thread: HostThread,
    stream: usize,
    cause: Cause,
}

impl Incidents {
    pub fn raise(&mut self, cause: Cause) {
        (self.unheard, self.is_accepted) = (Some(cause), false);
    }

    /// The fault that makes all launches do nothing.
    pub fn blocker(&self) -> Option<&Cause> {
        self.unheard.as_ref().filter(|_| !self.is_accepted)
    }

    /// Lets launches run again. Nobody has seen the error, so it is still to be reported.
    pub fn accept(&mut self, cause: &Cause) {
        self.is_accepted |= self.blocker().is_some_and(|own| Arc::ptr_eq(own, cause));
    }

    pub fn take_unheard(&mut self) -> Option<Cause> {
        self.unheard.take()
    }

    pub fn owe(&mut self, thread: HostThread, cause: &Cause) {
        self.owed.retain(|&(other, _)| other != thread);
        self.owed.push((thread, cause.clone()));
    }

    pub fn note_gap(&mut self, thread: HostThread, stream: usize, cause: &Cause) {
        self.gaps
            .retain(|gap| (gap.thread, gap.stream) != (thread, stream));
        let cause = cause.clone();
        self.gaps.push(Gap {
            thread,
            stream,
            cause,
        });
    }

    /// The known fault that an event comes after, if it is recorded on the stream now.
    pub fn before_event(&self, stream: usize) -> Option<Cause> {
        let gap = self.gaps.iter().rfind(|gap| gap.stream == stream);
        self.blocker().or(gap.map(|gap| &gap.cause)).cloned()
    }

    /// What the thread's wait for a stream reports.
    pub fn collect(&mut self, thread: HostThread) -> Option<Cause> {
        let owed = self.owed.extract_if(.., |(other, _)| *other == thread);
        let cause = self
            .unheard
            .take()
            .or(owed.last().map(|(_, cause)| cause))?;
        self.gaps.retain(|gap| gap.thread != thread);
        Some(cause)
    }

    /// Notes that the thread has got the error from a buffer, or from an event of this stream.
    pub fn hear(&mut self, thread: HostThread, stream: Option<usize>, cause: &Cause) {
        self.unheard.take_if(|other| Arc::ptr_eq(other, cause));
        self.owed
            .retain(|(other, owed)| !(*other == thread && Arc::ptr_eq(owed, cause)));
        let is_told = |gap: &Gap| gap.thread == thread || Some(gap.stream) == stream;
        self.gaps
            .retain(|gap| !(is_told(gap) && Arc::ptr_eq(&gap.cause, cause)));
    }
}
