//! What a fault does to buffers, and to later work.
//!
//! If a launch faults, is cut short or is skipped, its outputs are *poisoned*, and so is whatever
//! is computed from them. The API and the manual call that *spoilt*.
//!
//! The poison map describes memory as it will be after all queued work, given the faults that are
//! known. The host learns of a GPU's fault late, so unfinished work is also kept in a journal,
//! which is replayed then to find what the fault has poisoned.

mod event_status;
mod journal;
mod poison;
mod reports;

pub(crate) use event_status::EventStatus;
pub(crate) use journal::Effect;
pub(crate) use poison::Cause;

use crate::{
    Error, Result,
    host_thread::HostThread,
    pool::Pool,
    timeline::{Point, Timeline},
};
use event_status::LostWork;
use journal::{Entry, Journal};
use poison::PoisonMap;
use reports::Reports;
use std::{
    mem,
    sync::{Arc, OnceLock},
};

#[derive(Default)]
pub(crate) struct Faults {
    pub reports: Reports,
    pub poison: PoisonMap,
    pub journal: Journal,
    launches: u64,
    /// For each stream, the sequence number of its last launch or graph.
    last_launches: Vec<u64>,
    /// Shared with each event since the last fault, and filled in by the next.
    next_loss: Arc<OnceLock<LostWork>>,
}

impl Faults {
    /// Whether nothing is poisoned and launches run. This is the only test on the fast path.
    pub fn is_clear(&self) -> bool {
        self.reports.sticky_fault().is_none() && self.poison.is_empty()
    }

    pub fn next_launch_number(&mut self) -> u64 {
        self.launches += 1;
        self.launches
    }

    /// Adds work that was queued at this point to the journal, and moves poison along with its
    /// copies.
    pub fn note(&mut self, point: Point, effect: Effect) {
        if let Effect::Launch(_) | Effect::Graph(_) = effect {
            let streams = self.last_launches.len().max(point.stream + 1);
            self.last_launches.resize(streams, 0);
            self.last_launches[point.stream] = point.sequence;
        }
        effect.move_poison(&mut self.poison);
        self.journal.push(Entry {
            point,
            thread: HostThread::current(),
            effect,
        });
    }

    /// Poisons what was lost to the fault of the launch with this number, and notes whom to report
    /// it to. The device is idle.
    pub fn record_fault(
        &mut self,
        cause: Cause,
        number: Option<u64>,
        timeline: &mut Timeline,
        pool: &Pool,
    ) {
        let mut lost = Vec::new();
        let poisoned = self.journal.replay((&cause, number), timeline, |entry| {
            self.reports.report_later(entry.thread, &cause);
            self.reports
                .note_lost_launch(entry.thread, entry.point.stream, &cause);
            lost.push(entry.point);
        });
        for (range, cause) in poisoned.into_ranges() {
            if pool.has(range.buffer) {
                self.poison.set(&range, Some(cause));
            }
        }
        mem::take(&mut self.next_loss).get_or_init(|| LostWork {
            cause: cause.clone(),
            first_lost: timeline.first_dependents(lost),
        });
        self.reports.raise(cause);
    }

    /// Whether a launch is unfinished, so that a fault might yet poison more memory.
    pub fn may_yet_fault(&self, timeline: &Timeline) -> bool {
        let mut launches = self.last_launches.iter().enumerate();
        launches.any(|(stream, &sequence)| !timeline.is_complete(Point { stream, sequence }))
    }

    /// What this thread's wait for a stream reports.
    pub fn collect(&mut self) -> Result<()> {
        let cause = self.reports.collect(HostThread::current());
        cause.map_or(Ok(()), |cause| Err(Error::clone(&cause)))
    }

    /// The status of an event that is recorded on the stream now.
    pub fn event_status(&self, stream: usize) -> EventStatus {
        EventStatus {
            known: self.reports.before_event(stream),
            next_loss: self.next_loss.clone(),
        }
    }

    /// What this thread's wait for an event reports, once the event's point has finished.
    pub fn collect_before(&mut self, point: Point, event_status: &EventStatus) -> Result<()> {
        let Some(cause) = event_status.cause(point) else {
            return Ok(());
        };
        self.reports
            .mark_reported(HostThread::current(), Some(point.stream), cause);
        Err(Error::clone(cause))
    }
}
