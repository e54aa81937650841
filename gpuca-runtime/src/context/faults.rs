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

/// When the journal has this many entries, the host waits for the device. A launch adds one, and
/// one for each output, so that is far more work than a driver's queue holds.
const MAX_ENTRIES: usize = 60_000;

/// Detecting faults.
impl State {
    /// Notes that the host has waited for a point, and takes the device's fault if it has one.
    pub fn after_wait(&mut self, device: &dyn Device, point: Point) -> Result<()> {
        if device.has_fault() {
            return self.drain_and_take_fault(device);
        }
        self.timeline.complete(point);
        self.faults.journal.drop_oldest_finished(&self.timeline);
        Ok(())
    }

    /// Waits until the device is idle, and takes its fault if it has one.
    fn drain_and_take_fault(&mut self, device: &dyn Device) -> Result<()> {
        self.timeline.drain(device)?;
        if device.has_fault()
            && let Some(error) = device.take_fault()?
        {
            let (cause, number) = (Arc::new(error), device.faulted_launch());
            self.faults
                .record_fault(cause, number, &mut self.timeline, &self.pool);
        }
        self.timeline.complete_all();
        self.faults.journal.clear();
        Ok(())
    }

    /// Called after each command, once its effects are in the journal. It takes a synchronous
    /// device's fault at once, and bounds the journal of an asynchronous one.
    pub fn after_submit(&mut self, device: &dyn Device) -> Result<()> {
        let journal = &mut self.faults.journal;
        if !device.capabilities().queues_work {
            if device.has_fault() {
                return self.drain_and_take_fault(device);
            }
            journal.clear();
        } else if journal.len() > MAX_ENTRIES {
            journal.drop_all_finished(&self.timeline);
            if journal.len() > MAX_ENTRIES / 2 {
                return self.drain_and_take_fault(device);
            }
        }
        Ok(())
    }

    /// Waits for all work, and takes the fault that no call has returned.
    pub fn last_fault(&mut self, device: &dyn Device) -> Result<Option<Error>> {
        if !self.timeline.is_idle() {
            self.drain_and_take_fault(device)?;
        }
        let unreported = self.faults.reports.take_unreported();
        Ok(unreported.map(Arc::unwrap_or_clone))
    }
}

/// What known faults do to later work.
impl State {
    fn poison_in<'a>(&self, accesses: impl IntoIterator<Item = &'a Access>) -> Option<Cause> {
        let cause = |access| self.faults.poison.cause(&self.pool.buffer_range(access));
        accesses.into_iter().find_map(cause)
    }

    /// Poisons what the accesses write, or with `None` clears its poison.
    pub fn set_output_poison(&mut self, accesses: &[Access], cause: Option<&Cause>) {
        for output in accesses.iter().filter(|access| access.writes) {
            let range = self.pool.buffer_range(output);
            self.faults.poison.set(&range, cause.cloned());
        }
    }

    /// Whether launches are being skipped, or any of the accesses touches poisoned memory.
    pub fn is_affected_by_fault(&self, accesses: &[Access]) -> bool {
        !self.faults.is_clear()
            && (self.faults.reports.sticky_fault().is_some() || self.poison_in(accesses).is_some())
    }

    /// The fault for which a launch must be skipped: the sticky one, or one that has poisoned an
    /// input. On such an input the kernel could fault again, or hang.
    fn reason_to_skip(&self, accesses: &[Access]) -> Option<Cause> {
        let inputs = accesses.iter().filter(|access| !access.writes);
        let sticky_fault = self.faults.reports.sticky_fault().cloned();
        sticky_fault.or_else(|| self.poison_in(inputs))
    }

    /// If the launch must be skipped, poisons its outputs and gives `true`.
    pub fn skip(&mut self, stream: usize, accesses: &[Access]) -> bool {
        let Some(cause) = self.reason_to_skip(accesses) else {
            return false;
        };
        self.set_output_poison(accesses, Some(&cause));
        // A launch without outputs leaves no poison, so the thread's next wait must report the
        // fault.
        let is_output = |access: &Access| access.writes && !access.addresses.is_empty();
        let reports = &mut self.faults.reports;
        reports.note_lost_launch(HostThread::current(), stream, &cause);
        if reports.sticky_fault().is_some() || !accesses.iter().any(is_output) {
            reports.report_later(HostThread::current(), &cause);
        }
        true
    }

    /// Clears the poison of a running launch's outputs. If it may read poisoned contents of one of
    /// them, or leave some in place, all of them are poisoned instead.
    pub fn update_output_poison(&mut self, operation: Operation<'_>, accesses: &[Access]) {
        let Operation::Launch(compiled, shape, arguments) = operation else {
            return;
        };
        let inherited = match shape.old_contents {
            OldContents::Unread => return,
            OldContents::Replaced => None,
            OldContents::Unknown => (0..arguments.len())
                .find_map(|index| self.inherited_poison(&compiled.kernel, shape, arguments, index)),
        };
        self.set_output_poison(accesses, inherited.as_ref());
    }

    /// The fault that has poisoned this output, unless the launch overwrites all of it unread.
    fn inherited_poison(
        &self,
        kernel: &LoweredKernel,
        shape: &Shape,
        arguments: &[Argument<'_>],
        index: usize,
    ) -> Option<Cause> {
        let Content::Write(region, _) = arguments[index].content else {
            return None;
        };
        let cause = self.poison_in([&region.write()])?;
        (!overwrites_unread(kernel, shape, arguments, index, region.len)).then_some(cause)
    }

    /// An error if the host, or another library, could see poisoned memory through the accesses.
    pub fn require_unpoisoned(&mut self, accesses: &[Access]) -> Result<()> {
        let Some(cause) = self.poison_in(accesses) else {
            return Ok(());
        };
        self.faults
            .reports
            .mark_reported(HostThread::current(), None, &cause);
        Err(Error::clone(&cause).of_spoilt_buffer())
    }

    /// As `require_unpoisoned`, for the work of another library. If that is refused, its outputs are
    /// poisoned too.
    pub fn require_lendable(&mut self, accesses: &[Access]) -> Result<()> {
        if let Some(cause) = self.poison_in(accesses) {
            self.set_output_poison(accesses, Some(&cause));
        }
        self.require_unpoisoned(accesses)
    }

    /// Drops a reference to a block. The last one also drops its buffer's poison.
    pub fn release(&mut self, block: usize) {
        if let Some(buffer) = self.pool.release(block) {
            self.faults.poison.forget(buffer);
        }
    }
}

impl Context {
    /// Waits for the work that writes the region, and clears its poison.
    pub fn accept(&self, region: Region) -> Result<()> {
        let mut state = self.wait_for_conflicts(&region.read())?;
        let range = state.pool.buffer_range(&region.write());
        let faults = &mut state.faults;
        for (_, cause) in faults.poison.overlapping(&range) {
            faults.reports.accept(&cause);
        }
        faults.poison.set(&range, None);
        Ok(())
    }

    /// Whether a launch with these arguments, which need not be valid, would be skipped.
    pub fn would_skip(&self, arguments: &[Argument<'_>]) -> bool {
        let accesses = self.own_accesses(arguments);
        self.lock().reason_to_skip(&accesses).is_some()
    }

    /// Poisons the outputs of a launch that was never queued, if the reason is a fault.
    pub fn abandon(&self, arguments: &[Argument<'_>], error: &Error) {
        if let Error::Fault(_) | Error::Check(_) = error {
            let (accesses, cause) = (self.own_accesses(arguments), Arc::new(error.clone()));
            self.lock().set_output_poison(&accesses, Some(&cause));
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
