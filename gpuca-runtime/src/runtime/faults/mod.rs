//! What a fault does to buffers, and to later work.
//!
//! What a launch should have written is spoilt if it faults, is cut short or is skipped, and so is
//! whatever is computed from that. The spoilage always shows the state after all queued work, as
//! far as faults are known. A GPU's fault is known late, so unfinished work is also kept in a
//! journal, from which the damage is worked out then.

mod exit;
mod incidents;
mod journal;
mod spoilage;
mod verdict;

pub(crate) use exit::{report_at_drop, watch_until_exit};
pub(crate) use incidents::HostThread;
pub(crate) use journal::Effect;
pub(crate) use spoilage::Stretch;
pub(crate) use verdict::Verdict;

use super::{
    Context,
    context::State,
    operation::{OldContents, Operation, Shape},
    overwrite::overwrites_unread,
    timeline::Point,
};
use crate::{
    Argument, Error, Result,
    argument::Content,
    backend::{Device, LoweredKernel},
    buffer::{Access, Region, Tiling},
};
use incidents::Incidents;
use journal::{Entry, Journal};
use spoilage::Spoilage;
use std::{
    mem,
    sync::{Arc, OnceLock},
};
use verdict::Loss;

/// One fault. Its address tells it from an equal one.
type Cause = Arc<Error>;

/// With this many entries the host waits for the device. A launch makes one, and one for each
/// output, so that is far more work than a driver's queue holds.
const MAX_ENTRIES: usize = 60_000;

#[derive(Default)]
pub(crate) struct Faults {
    incidents: Incidents,
    spoilage: Spoilage,
    journal: Journal,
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

/// Learning of faults.
impl State {
    /// Notes that the host has waited for a point, and takes the device's fault if it has one.
    pub(super) fn settle(&mut self, device: &dyn Device, point: Point) -> Result<()> {
        if device.has_fault() {
            return self.settle_all(device);
        }
        self.timeline.complete(point);
        self.faults.journal.drop_oldest_finished(&self.timeline);
        Ok(())
    }

    /// Waits until the device is idle, and takes its fault if it has one.
    fn settle_all(&mut self, device: &dyn Device) -> Result<()> {
        self.timeline.drain(device)?;
        if device.has_fault()
            && let Some(error) = device.take_fault()?
        {
            self.judge(Arc::new(error), device.faulted_launch());
        }
        self.timeline.complete_all();
        self.faults.journal.clear();
        Ok(())
    }

    /// Works out what the fault of the launch with this number has cost. The device is idle.
    fn judge(&mut self, cause: Cause, number: Option<u64>) {
        let (faults, mut lost) = (&mut self.faults, Vec::new());
        let spoilt = faults
            .journal
            .judge((&cause, number), &mut self.timeline, |entry| {
                faults.incidents.owe(entry.thread, &cause);
                faults
                    .incidents
                    .note_gap(entry.thread, entry.point.stream, &cause);
                lost.push(entry.point);
            });
        for (stretch, cause) in spoilt.into_stretches() {
            if self.pool.has(stretch.tenant) {
                faults.spoilage.set(&stretch, Some(cause));
            }
        }
        mem::take(&mut faults.next_loss).get_or_init(|| Loss {
            cause: cause.clone(),
            first_tickets: self.timeline.first_tickets_from(lost),
        });
        faults.incidents.raise(cause);
    }

    /// Whether a launch is unfinished, so that a fault might yet spoil what looks good.
    pub(super) fn may_yet_fault(&self) -> bool {
        let mut launches = self.faults.last_launches.iter().enumerate();
        launches.any(|(stream, &ticket)| !self.timeline.is_complete(Point { stream, ticket }))
    }

    /// Follows each piece of work, once all its effects are noted.
    pub(super) fn conclude(&mut self, device: &dyn Device) -> Result<()> {
        let journal = &mut self.faults.journal;
        if !device.capabilities().queues_work {
            if device.has_fault() {
                return self.settle_all(device);
            }
            journal.clear();
        } else if journal.len() > MAX_ENTRIES {
            journal.drop_all_finished(&self.timeline);
            if journal.len() > MAX_ENTRIES / 2 {
                return self.settle_all(device);
            }
        }
        Ok(())
    }

    /// Waits for all work, and takes the fault that no call has returned.
    pub(super) fn last_fault(&mut self, device: &dyn Device) -> Result<Option<Error>> {
        if !self.timeline.is_idle() {
            self.settle_all(device)?;
        }
        let unheard = self.faults.incidents.take_unheard();
        Ok(unheard.map(Arc::unwrap_or_clone))
    }
}

/// What known faults do to later work.
impl State {
    fn cause_in<'a>(&self, accesses: impl IntoIterator<Item = &'a Access>) -> Option<Cause> {
        let cause = |access| self.faults.spoilage.cause(&self.pool.stretch(access));
        accesses.into_iter().find_map(cause)
    }

    /// Spoils what the accesses write, or makes it good.
    pub(super) fn set_outputs(&mut self, accesses: &[Access], cause: Option<&Cause>) {
        for output in accesses.iter().filter(|access| access.writes) {
            let stretch = self.pool.stretch(output);
            self.faults.spoilage.set(&stretch, cause.cloned());
        }
    }

    /// Whether a known fault has any bearing on work with these accesses.
    pub(super) fn is_troubled(&self, accesses: &[Access]) -> bool {
        !self.faults.is_clear()
            && (self.faults.incidents.blocker().is_some() || self.cause_in(accesses).is_some())
    }

    /// Why a launch does nothing. On a spoilt input it could only fault again, or hang.
    fn reason_to_skip(&self, accesses: &[Access]) -> Option<Cause> {
        let inputs = accesses.iter().filter(|access| !access.writes);
        let blocker = self.faults.incidents.blocker().cloned();
        blocker.or_else(|| self.cause_in(inputs))
    }

    /// Gives `true`, and spoils its outputs, if the launch is to do nothing.
    pub(super) fn skip(&mut self, stream: usize, accesses: &[Access]) -> bool {
        let Some(cause) = self.reason_to_skip(accesses) else {
            return false;
        };
        self.set_outputs(accesses, Some(&cause));
        // Without an output, only a wait can tell that it has not run.
        let is_output = |access: &Access| access.writes && !access.addresses.is_empty();
        let incidents = &mut self.faults.incidents;
        incidents.note_gap(HostThread::current(), stream, &cause);
        if incidents.blocker().is_some() || !accesses.iter().any(is_output) {
            incidents.owe(HostThread::current(), &cause);
        }
        true
    }

    /// Makes the outputs of a launch that runs good, unless it may read spoilt old contents of one,
    /// or leave them in place.
    pub(super) fn judge_outputs(&mut self, operation: Operation<'_>, accesses: &[Access]) {
        let Operation::Launch(compiled, shape, arguments) = operation else {
            return;
        };
        let inherited = match shape.old_contents {
            OldContents::Unread => return,
            OldContents::Replaced => None,
            OldContents::Unknown => (0..arguments.len()).find_map(|index| {
                self.inherited_through(&compiled.kernel, shape, arguments, index)
            }),
        };
        self.set_outputs(accesses, inherited.as_ref());
    }

    fn inherited_through(
        &self,
        kernel: &LoweredKernel,
        shape: &Shape,
        arguments: &[Argument<'_>],
        index: usize,
    ) -> Option<Cause> {
        let Content::Write(region, _) = arguments[index].content else {
            return None;
        };
        let cause = self.cause_in([&region.write()])?;
        (!overwrites_unread(kernel, shape, arguments, index, region.len)).then_some(cause)
    }

    /// An error if the host, or another library, could see anything spoilt through the accesses.
    pub(super) fn require_good(&mut self, accesses: &[Access]) -> Result<()> {
        let Some(cause) = self.cause_in(accesses) else {
            return Ok(());
        };
        self.faults
            .incidents
            .hear(HostThread::current(), None, &cause);
        Err(Error::clone(&cause).of_spoilt_buffer())
    }

    /// As `require_good`, for the work of another library, whose outputs a refusal spoils.
    pub(super) fn require_lendable(&mut self, accesses: &[Access]) -> Result<()> {
        if let Some(cause) = self.cause_in(accesses) {
            self.set_outputs(accesses, Some(&cause));
        }
        self.require_good(accesses)
    }

    /// Gives up a hold on a block, whose spoilage goes with its last holder.
    pub fn release(&mut self, block: usize) {
        if let Some(tenant) = self.pool.release(block) {
            self.faults.spoilage.forget(tenant);
        }
    }
}

impl Context {
    /// Waits for the work that writes the region, and counts whatever it holds then as good.
    pub fn accept(&self, region: Region) -> Result<()> {
        let mut state = self.wait_for_conflicts(&region.read())?;
        let stretch = state.pool.stretch(&region.write());
        let faults = &mut state.faults;
        for (_, cause) in faults.spoilage.meeting(&stretch) {
            faults.incidents.accept(&cause);
        }
        faults.spoilage.set(&stretch, None);
        Ok(())
    }

    /// Whether a launch with these arguments, which need not be valid, would do nothing.
    pub(super) fn would_skip(&self, arguments: &[Argument<'_>]) -> bool {
        let accesses = self.own_accesses(arguments);
        self.lock().reason_to_skip(&accesses).is_some()
    }

    /// Spoils the outputs of a launch that is not queued, if that is for a fault.
    pub(super) fn abandon(&self, arguments: &[Argument<'_>], error: &Error) {
        if let Error::Fault(_) | Error::Check(_) = error {
            let (accesses, cause) = (self.own_accesses(arguments), Arc::new(error.clone()));
            self.lock().set_outputs(&accesses, Some(&cause));
        }
    }

    fn own_accesses(&self, arguments: &[Argument<'_>]) -> Vec<Access> {
        let is_own = |argument: &&Argument<'_>| match argument.content {
            Content::Value(_) => false,
            Content::Write(region, Tiling::Offsets(table)) => {
                [region.runtime, table.runtime] == [self.id; 2]
            }
            Content::Read(region) | Content::Write(region, _) => region.runtime == self.id,
        };
        let mut accesses = Vec::new();
        for argument in arguments.iter().filter(is_own) {
            argument.list_accesses(&mut accesses);
        }
        accesses
    }
}
