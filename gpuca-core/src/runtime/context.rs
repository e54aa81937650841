//! What all handles of one runtime share, and the two things it does: queue work, and wait.

use super::{
    checksums::Checksum,
    graph::Recording,
    incidents::{HostThread, Incidents},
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
    pub incidents: Incidents,
    pub recordings: Vec<Recording>,
    pub profiler: Option<Profiler>,
    /// Timed events that are free to be recorded again.
    pub spare_timers: Vec<EventHandle>,
    pub checksums: Vec<Checksum>,
    /// Those of the operation at hand. Kept, so that queuing allocates nothing.
    pub accesses: Vec<Access>,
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
        let (mut state, thread) = (self.wait(next)?, HostThread::current());
        state.incidents.claim_unheard(thread);
        state.incidents.tell(thread)
    }

    pub fn wait_for_point(&self, point: Point) -> Result<()> {
        let mut point = Some(point);
        self.wait_for_points(|_| point.take())
    }

    /// Waits until the host may make the access. It still may for as long as it keeps the lock.
    pub fn wait_for_access(&self, access: &Access) -> Result<MutexGuard<'_, State>> {
        let mut guard = self.wait(|state| {
            let mut conflicts = state.pool[access.block].uses.conflicts(access);
            conflicts.find(|&point| !state.timeline.is_complete(point))
        })?;
        let (state, thread) = (&mut *guard, HostThread::current());
        state
            .incidents
            .spread(thread, slice::from_ref(access), &mut state.pool);
        state.incidents.tell(thread)?;
        Ok(guard)
    }
}

impl State {
    /// The graph that this thread is recording.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        self.recordings
            .iter_mut()
            .find(|recording| recording.thread == HostThread::current())
    }

    /// Notes that the host has waited for a point, and takes the device's fault if it has one.
    fn settle(&mut self, device: &dyn Device, point: Point) -> Result<()> {
        if device.has_fault() {
            self.timeline.drain(device)?;
            if let Some(error) = device.take_fault()? {
                self.incidents.open(error, &mut self.pool, &self.timeline);
            }
            self.timeline.complete_all();
        } else {
            self.timeline.complete(point);
        }
        self.incidents.forget_finished(&self.timeline);
        Ok(())
    }

    /// Queues an operation, or adds it to the graph that this thread is recording.
    #[allow(unsafe_code)]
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
        let runs_now = match self.recording() {
            Some(recording) => {
                recording.add(operation, &accesses);
                accesses
                    .iter()
                    .for_each(|access| self.pool.hold(access.block));
                false
            }
            None => self.admit(
                device,
                stream,
                &accesses,
                matches!(operation, Operation::Launch(..)),
            )?,
        };
        self.accesses = accesses;
        if !runs_now {
            return Ok(());
        }
        if self.profiler.is_some() {
            device.prepare(&operation.command())?;
        }
        let describe = |pool: &Pool| (operation.activity(pool), operation.bytes());
        self.issue(device, stream, describe, |stream| {
            // SAFETY: operations are valid, and this one is ordered after its conflicts.
            unsafe { device.submit(stream, &operation.command()) }
        })?;
        if matches!(operation, Operation::Copy { .. }) {
            self.mark_copy(device, stream)?;
        }
        Ok(())
    }

    /// Another stream is likely to wait for a copy, and should not wait for later ones as well.
    pub fn mark_copy(&mut self, device: &dyn Device, stream: usize) -> Result<()> {
        if self.timeline.has_user_streams() {
            self.timeline.mark(device, self.timeline.end(stream))?;
        }
        Ok(())
    }

    /// Orders the stream after all that conflicts with the accesses, and notes them under the
    /// stream's next ticket. Gives `false` for launches that come after a fault.
    pub fn admit(
        &mut self,
        device: &dyn Device,
        stream: usize,
        accesses: &[Access],
        launches: bool,
    ) -> Result<bool> {
        let thread = HostThread::current();
        if self.incidents.spread(thread, accesses, &mut self.pool) && launches {
            return Ok(false);
        }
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
        if launches {
            self.incidents.note_launch(thread, point);
        }
        Ok(true)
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
        let last = drained.and_then(|()| {
            if device.has_fault() {
                device.take_fault()
            } else {
                Ok(None)
            }
        });
        let last = last.unwrap_or_else(Some);
        for error in state.incidents.unheard().chain(&last) {
            let message = "a runtime was dropped with an error that nothing waited for";
            // Without a logger, a failed kernel would look like a success.
            if tracing::enabled!(tracing::Level::ERROR) {
                tracing::error!("{message}: {error}");
            } else {
                eprintln!("gpuca: {message}: {error}");
            }
        }
    }
}
