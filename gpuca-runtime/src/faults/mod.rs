//! What a fault does to buffers, and to later work.
//!
//! What a launch should have written is spoilt if it faults, is cut short or is skipped, and so is
//! whatever is computed from that. The spoilage always shows the state after all queued work, as
//! far as faults are known. A GPU's fault is known late, so unfinished work is also kept in a
//! journal, from which the damage is worked out then.

mod incidents;
mod journal;
mod spoilage;
mod verdict;

pub(crate) use journal::Effect;
pub(crate) use spoilage::Cause;
pub(crate) use verdict::Verdict;

use crate::{
    Error, Result,
    host_thread::HostThread,
    pool::Pool,
    timeline::{Point, Timeline},
};
use incidents::Incidents;
use journal::{Entry, Journal};
use spoilage::Spoilage;
use std::{
    mem,
    sync::{Arc, OnceLock},
};
use verdict::Loss;

#[derive(Default)]
pub(crate) struct Faults {
    pub incidents: Incidents,
    pub spoilage: Spoilage,
    pub journal: Journal,
    launches: u64,
    /// For each stream, the ticket of its last launch or replay.
    last_launches: Vec<u64>,
    next_loss: Arc<OnceLock<Loss>>,
}

impl Faults {
    /// Whether nothing is spoilt and launches run, which is all that most work needs to ask.
    pub fn is_clear(&self) -> bool {
        self.incidents.blocker().is_none() && self.spoilage.is_empty()
    }

    pub fn next_launch_number(&mut self) -> u64 {
        self.launches += 1;
        self.launches
    }

    /// Notes work that has been queued at this point.
    pub fn note(&mut self, point: Point, effect: Effect) {
        if let Effect::Launch(_) | Effect::Graph(_) = effect {
            let streams = self.last_launches.len().max(point.stream + 1);
            self.last_launches.resize(streams, 0);
            self.last_launches[point.stream] = point.ticket;
        }
        effect.move_data(&mut self.spoilage);
        self.journal.push(Entry {
            point,
            thread: HostThread::current(),
            effect,
        });
    }

    /// Works out what the fault of the launch with this number has cost. The device is idle.
    pub fn judge(
        &mut self,
        cause: Cause,
        number: Option<u64>,
        timeline: &mut Timeline,
        pool: &Pool,
    ) {
        let mut lost = Vec::new();
        let spoilt = self.journal.judge((&cause, number), timeline, |entry| {
            self.incidents.owe(entry.thread, &cause);
            self.incidents
                .note_gap(entry.thread, entry.point.stream, &cause);
            lost.push(entry.point);
        });
        for (stretch, cause) in spoilt.into_stretches() {
            if pool.has(stretch.tenant) {
                self.spoilage.set(&stretch, Some(cause));
            }
        }
        mem::take(&mut self.next_loss).get_or_init(|| Loss {
            cause: cause.clone(),
            first_tickets: timeline.first_tickets_from(lost),
        });
        self.incidents.raise(cause);
    }

    /// Whether a launch is unfinished, so that a fault might yet spoil what looks good.
    pub fn may_yet_fault(&self, timeline: &Timeline) -> bool {
        let mut launches = self.last_launches.iter().enumerate();
        launches.any(|(stream, &ticket)| !timeline.is_complete(Point { stream, ticket }))
    }

    /// What this thread's wait for a stream reports.
    pub fn collect(&mut self) -> Result<()> {
        let cause = self.incidents.collect(HostThread::current());
        cause.map_or(Ok(()), |cause| Err(Error::clone(&cause)))
    }

    /// For an event that is recorded on the stream now.
    pub fn verdict(&self, stream: usize) -> Verdict {
        Verdict {
            known: self.incidents.before_event(stream),
            next_loss: self.next_loss.clone(),
        }
    }

    /// What this thread's wait for an event reports, once the event's point has finished.
    pub fn collect_before(&mut self, point: Point, verdict: &Verdict) -> Result<()> {
        let Some(cause) = verdict.cause(point) else {
            return Ok(());
        };
        self.incidents
            .hear(HostThread::current(), Some(point.stream), cause);
        Err(Error::clone(cause))
    }
}
