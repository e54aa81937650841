//! What all handles of one runtime share, and the two things it does: queue work, and wait.

use super::{
    checksums::Checksum,
    faults::{Faults, HostThread, Verdict, report_at_drop},
    graph::Recording,
    operation::Operation,
    pool::Pool,
    profiler::{Activity, Profiler},
    programs::Programs,
    timeline::{Point, Timeline, Wait},
    tuning::Tuner,
};
use crate::{
    Error, Result, RuntimeSettings,
    backend::{Device, EventHandle, IN_KERNEL, StreamHandle},
    buffer::Access,
};
use gpuca_core::host::BoundArgument;
use std::{
    mem, slice,
    sync::{Mutex, MutexGuard, PoisonError},
};

pub(crate) struct Context {
    pub id: u64,
    pub backend: &'static str,
    pub settings: RuntimeSettings,
    pub tuner: Tuner,
    // Before the device, so that programs are dropped first.
    pub state: Mutex<State>,
    pub device: Box<dyn Device>,
}

pub(crate) struct State {
    pub timeline: Timeline,
    pub pool: Pool,
    pub programs: Programs,
    pub faults: Faults,
    pub recordings: Vec<Recording>,
    pub profiler: Option<Profiler>,
    /// Timed events that are free to be recorded again.
    pub spare_timers: Vec<EventHandle>,
    pub checksums: Vec<Checksum>,
    /// Those of the operation at hand. Kept, so that queuing allocates nothing.
    pub accesses: Vec<Access>,
    /// Empty: room for the arguments of the launch at hand.
    pub bound: Vec<BoundArgument<'static>>,
}

impl Context {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        // Its own runtime is locked while it runs, and a kernel inside a kernel could swap blocks.
        assert!(!IN_KERNEL.get(), "a kernel cannot use a runtime");
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks for something that a graph cannot hold, such as a wait.
    pub fn lock_to(&self, action: &str) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        match state.recording() {
            None => Ok(state),
            Some(_) => Err(Error::Invalid(format!(
                "cannot {action} while a graph is being recorded: a graph holds only launches, \
                 fills and copies between buffers, pinned ones included"
            ))),
        }
    }

    /// Waits for the points that `next` gives, until it gives none, and then looks for a fault.
    fn wait(&self, mut next: impl FnMut(&State) -> Option<Point>) -> Result<MutexGuard<'_, State>> {
        let device = &*self.device;
        let mut state = self.lock_to("wait for the device")?;
        while let Some(point) = next(&state) {
            if state.timeline.is_complete(point) {
                continue;
            }
            let wait = state.timeline.prepare_wait(device, point)?;
            drop(state);
            match wait {
                Wait::Stream(stream) => device.synchronize_stream(stream)?,
                Wait::Event(event) => device.synchronize_event(event)?,
            }
            state = self.lock();
            state.settle(device, point)?;
        }
        Ok(state)
    }

    pub fn wait_for_points(&self, next: impl FnMut(&State) -> Option<Point>) -> Result<()> {
        self.wait(next)?.faults.collect()
    }

    pub fn wait_for_point(&self, point: Point) -> Result<()> {
        let mut point = Some(point);
        self.wait_for_points(|_| point.take())
    }

    /// Reports only a fault that has cost a launch at or before the event.
    pub fn wait_for_event(&self, point: Point, verdict: &Verdict) -> Result<()> {
        let mut next = Some(point);
        let mut state = self.wait(|_| next.take())?;
        state.faults.collect_before(point, verdict)
    }

    /// Waits for the work that conflicts with the access. No more comes while it keeps the lock.
    pub fn wait_for_conflicts(&self, access: &Access) -> Result<MutexGuard<'_, State>> {
        self.wait(|state| state.unfinished_conflict(access))
    }

    /// Waits until no fault that is yet to be known can have spoilt what the reads would see.
    pub fn wait_until_judged(&self, reads: &[Access]) -> Result<MutexGuard<'_, State>> {
        self.wait(|state| {
            let mut writers = reads
                .iter()
                .filter_map(|read| state.unfinished_conflict(read));
            writers.next().filter(|_| state.may_yet_fault())
        })
    }

    /// Waits until the host may make the access, and refuses it if the memory is spoilt.
    pub fn wait_for_access(&self, access: &Access) -> Result<MutexGuard<'_, State>> {
        let mut state = self.wait_for_conflicts(access)?;
        state.require_good(slice::from_ref(access))?;
        Ok(state)
    }
}

impl State {
    fn unfinished_conflict(&self, access: &Access) -> Option<Point> {
        let mut conflicts = self.pool[access.block].uses.conflicts(access);
        conflicts.find(|&point| !self.timeline.is_complete(point))
    }

    /// The graph that this thread is recording.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        self.recordings
            .iter_mut()
            .find(|recording| recording.thread == HostThread::current())
    }

    /// Queues an operation, or adds it to the graph that this thread is recording.
    pub fn submit(
        &mut self,
        device: &dyn Device,
        stream: usize,
        operation: Operation<'_>,
    ) -> Result<()> {
        if operation.is_empty() {
            return Ok(());
        }
        let mut accesses = mem::take(&mut self.accesses);
        accesses.clear();
        operation.list_accesses(&mut accesses);
        let outcome = match self.recording() {
            Some(recording) => {
                recording.add(operation, &accesses);
                accesses
                    .iter()
                    .for_each(|access| self.pool.hold(access.block));
                Ok(())
            }
            None => self.queue(device, stream, operation, &accesses),
        };
        self.accesses = accesses;
        outcome
    }

    /// Queues an operation that is not empty, also during a recording.
    #[allow(unsafe_code)]
    pub(super) fn queue(
        &mut self,
        device: &dyn Device,
        stream: usize,
        operation: Operation<'_>,
        accesses: &[Access],
    ) -> Result<()> {
        let is_troubled = matches!(operation, Operation::Launch(..)) && self.is_troubled(accesses);
        if is_troubled && self.skip(stream, accesses) {
            return Ok(());
        }
        let point = self.admit(device, stream, accesses)?;
        let number = self.faults.next_launch_number();
        let mut bound = mem::take(&mut self.bound);
        let command = operation.command(number, &mut bound);
        if self.profiler.is_some() {
            device.prepare(&command)?;
        }
        let describe = |pool: &Pool| (operation.activity(pool), operation.bytes());
        self.issue(device, stream, describe, |stream| {
            // SAFETY: operations are valid, and this one is ordered after its conflicts.
            unsafe { device.submit(stream, &command) }
        })?;
        // Collecting in place keeps the allocation, and ends the borrows.
        self.bound = bound.into_iter().map_while(|_| None).collect();
        // Only now, since work that the device refuses makes nothing good.
        if is_troubled {
            self.judge_outputs(operation, accesses);
        }
        operation.list_effects(number, &self.pool, |effect| self.faults.note(point, effect));
        if matches!(operation, Operation::Copy { .. }) {
            self.mark_copy(device, stream)?;
        }
        self.conclude(device)
    }

    /// Another stream is likely to wait for a copy, and should not wait for later ones as well.
    pub fn mark_copy(&mut self, device: &dyn Device, stream: usize) -> Result<()> {
        if self.timeline.has_user_streams() {
            self.timeline.mark(device, self.timeline.end(stream))?;
        }
        Ok(())
    }

    /// Orders the stream after all that conflicts with the accesses, and notes them under the
    /// stream's next ticket.
    pub fn admit(
        &mut self,
        device: &dyn Device,
        stream: usize,
        accesses: &[Access],
    ) -> Result<Point> {
        for access in accesses {
            for earlier in self.pool[access.block].uses.conflicts(access) {
                self.timeline.order(device, stream, earlier)?;
            }
        }
        let point = self.timeline.advance(stream);
        for access in accesses {
            self.pool[access.block]
                .uses
                .add(access, point, &self.timeline);
        }
        Ok(point)
    }

    /// Calls the device, between two timed events if a profile is being taken.
    pub fn issue(
        &mut self,
        device: &dyn Device,
        stream: usize,
        describe: impl FnOnce(&Pool) -> (Activity, usize),
        call: impl FnOnce(StreamHandle) -> Result<()>,
    ) -> Result<()> {
        let handle = self.timeline.handle(stream);
        match &mut self.profiler {
            None => call(handle),
            Some(profiler) => profiler.time(device, (stream, handle), describe(&self.pool), call),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let device = &*self.device;
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A device that cannot be drained may still use its memory, which is then left alone.
        let drained = state.pool.trim(device, &state.timeline);
        if let Ok(Some(error)) | Err(error) = drained.and_then(|()| state.last_fault(device)) {
            report_at_drop(&error);
        }
    }
}
