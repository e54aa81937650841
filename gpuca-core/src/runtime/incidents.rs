//! Who is told of a fault.
//!
//! A fault stops every launch of the device until the host takes it. So it concerns each thread
//! of the host that had unfinished launches then, and whoever goes on to use what those were
//! writing. Each of them gets the error once, at its next wait. Their launches do nothing until
//! the first has got it, and no longer, since a worker that only launches would never get it.
//! A program with one thread simply sees the error once.

use super::{
    pool::Pool,
    timeline::{Point, Timeline},
};
use crate::{Error, Result, buffer::Access};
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

struct Incident {
    id: u64,
    error: Error,
    untold: Vec<HostThread>,
    told: Vec<HostThread>,
}

#[derive(Default)]
pub(crate) struct Incidents {
    /// Each thread's last launch on each stream, until that is known to have finished.
    launchers: Vec<(HostThread, Point)>,
    open: Vec<Incident>,
    count: u64,
}

impl Incidents {
    pub fn note_launch(&mut self, thread: HostThread, point: Point) {
        let mut launchers = self.launchers.iter_mut();
        match launchers.find(|(other, last)| *other == thread && last.stream == point.stream) {
            Some((_, last)) => *last = point,
            None => self.launchers.push((thread, point)),
        }
    }

    pub fn forget_finished(&mut self, timeline: &Timeline) {
        self.launchers
            .retain(|&(_, point)| !timeline.is_complete(point));
    }

    /// Takes on a fault, before the timeline counts the work around it as complete.
    pub fn open(&mut self, error: Error, pool: &mut Pool, timeline: &Timeline) {
        self.count += 1;
        for block in pool
            .blocks_mut()
            .filter(|block| block.uses.is_being_written(timeline))
        {
            block.incident = Some(self.count);
        }
        self.open.push(Incident {
            id: self.count,
            error,
            untold: self.launchers.drain(..).map(|(thread, _)| thread).collect(),
            told: Vec::new(),
        });
    }

    /// Notes whether the thread's next work comes after a fault that it has not been told of, and
    /// so spoils what it writes. Gives `true` if nobody has been told, when launches do nothing.
    pub fn spread(&mut self, thread: HostThread, accesses: &[Access], pool: &mut Pool) -> bool {
        if self.open.is_empty() {
            return false;
        }
        let incident = self.open.iter_mut().find(|incident| {
            let is_spoilt = |access: &Access| pool[access.block].incident == Some(incident.id);
            incident.untold.contains(&thread)
                || (!incident.told.contains(&thread) && accesses.iter().any(is_spoilt))
        });
        // A thread that knows of the fault vouches for what it writes.
        for access in accesses.iter().filter(|access| access.writes) {
            pool[access.block].incident = incident.as_ref().map(|incident| incident.id);
        }
        incident.is_some_and(|incident| {
            if !incident.untold.contains(&thread) {
                incident.untold.push(thread);
            }
            incident.told.is_empty()
        })
    }

    /// Makes the thread hear of faults that nobody has heard of, as a wait for a stream should.
    pub fn claim_unheard(&mut self, thread: HostThread) {
        for incident in self
            .open
            .iter_mut()
            .filter(|incident| incident.told.is_empty())
        {
            incident.untold.push(thread);
        }
    }

    /// The first fault that the thread has yet to be told of. Later ones follow from it.
    pub fn tell(&mut self, thread: HostThread) -> Result<()> {
        let mut result = Ok(());
        self.open.retain_mut(|incident| {
            if incident.untold.contains(&thread) {
                incident.untold.retain(|&other| other != thread);
                incident.told.push(thread);
                if result.is_ok() {
                    result = Err(incident.error.clone());
                }
            }
            !incident.untold.is_empty() || incident.told.is_empty()
        });
        result
    }

    pub fn unheard(&self) -> impl Iterator<Item = &Error> {
        let unheard = self.open.iter().filter(|incident| incident.told.is_empty());
        unheard.map(|incident| &incident.error)
    }
}
