//! When the runtime asks the device for a fault, and what a known fault does to later work.

use super::{Context, State};
use crate::{
    Argument, Error, Result,
    argument::Content,
    backend::{Device, LoweredKernel},
    faults::Cause,
    host_thread::HostThread,
    operation::{OldContents, Operation, Shape},
    overwrite::overwrites_unread,
    region::{Access, Region, Tiling},
    timeline::Point,
};
use std::sync::Arc;

/// With this many entries the host waits for the device. A launch makes one, and one for each
/// output, so that is far more work than a driver's queue holds.
const MAX_ENTRIES: usize = 60_000;

/// Learning of faults.
impl State {
    /// Notes that the host has waited for a point, and takes the device's fault if it has one.
    pub fn settle(&mut self, device: &dyn Device, point: Point) -> Result<()> {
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
            let (cause, number) = (Arc::new(error), device.faulted_launch());
            self.faults
                .judge(cause, number, &mut self.timeline, &self.pool);
        }
        self.timeline.complete_all();
        self.faults.journal.clear();
        Ok(())
    }

    /// Follows each piece of work, once all its effects are noted.
    pub fn conclude(&mut self, device: &dyn Device) -> Result<()> {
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
    pub fn last_fault(&mut self, device: &dyn Device) -> Result<Option<Error>> {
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
    pub fn set_outputs(&mut self, accesses: &[Access], cause: Option<&Cause>) {
        for output in accesses.iter().filter(|access| access.writes) {
            let stretch = self.pool.stretch(output);
            self.faults.spoilage.set(&stretch, cause.cloned());
        }
    }

    /// Whether a known fault has any bearing on work with these accesses.
    pub fn is_troubled(&self, accesses: &[Access]) -> bool {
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
    pub fn skip(&mut self, stream: usize, accesses: &[Access]) -> bool {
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
    pub fn judge_outputs(&mut self, operation: Operation<'_>, accesses: &[Access]) {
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
    pub fn require_good(&mut self, accesses: &[Access]) -> Result<()> {
        let Some(cause) = self.cause_in(accesses) else {
            return Ok(());
        };
        self.faults
            .incidents
            .hear(HostThread::current(), None, &cause);
        Err(Error::clone(&cause).of_spoilt_buffer())
    }

    /// As `require_good`, for the work of another library, whose outputs a refusal spoils.
    pub fn require_lendable(&mut self, accesses: &[Access]) -> Result<()> {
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
    pub fn would_skip(&self, arguments: &[Argument<'_>]) -> bool {
        let accesses = self.own_accesses(arguments);
        self.lock().reason_to_skip(&accesses).is_some()
    }

    /// Spoils the outputs of a launch that is not queued, if that is for a fault.
    pub fn abandon(&self, arguments: &[Argument<'_>], error: &Error) {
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
