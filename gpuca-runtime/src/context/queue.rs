//! Handing work to the device, ordered after all that conflicts with it.

use super::State;
use crate::{
    Result,
    backend::{Device, NativeGraph, StreamHandle},
    faults::Effect,
    operation::Operation,
    pool::Pool,
    profiler::Activity,
    region::{Access, Region},
    timeline::Point,
};
use std::{mem, sync::Arc};

impl State {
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
                    .for_each(|access| self.pool.retain(access.block));
                Ok(())
            }
            None => self.queue(device, stream, operation, &accesses),
        };
        self.accesses = accesses;
        outcome
    }

    /// Queues an operation that is not empty, even while a graph is being recorded.
    pub fn queue(
        &mut self,
        device: &dyn Device,
        stream: usize,
        operation: Operation<'_>,
        accesses: &[Access],
    ) -> Result<()> {
        let is_affected_by_fault =
            matches!(operation, Operation::Launch(..)) && self.is_affected_by_fault(accesses);
        if is_affected_by_fault && self.skip(stream, accesses) {
            return Ok(());
        }
        let point = self.order_accesses(device, stream, accesses)?;
        let number = self.faults.next_launch_number();
        let mut bound = mem::take(&mut self.bound);
        let command = operation.command(number, &mut bound);
        if self.profiler.is_some() {
            device.prepare(&command)?;
        }
        let describe = |pool: &Pool| (operation.activity(pool), operation.bytes());
        self.call_timed(device, stream, describe, |stream| {
            // SAFETY: operations are valid, and this one is ordered after its conflicts.
            unsafe { device.submit(stream, &command) }
        })?;
        // Collecting in place keeps the allocation, and ends the borrows.
        self.bound = bound.into_iter().map_while(|_| None).collect();
        // Only after the device has accepted the launch, since a refused one must clear no poison.
        if is_affected_by_fault {
            self.update_output_poison(operation, accesses);
        }
        operation.list_effects(number, &self.pool, |effect| self.faults.note(point, effect));
        if matches!(operation, Operation::Copy { .. }) {
            self.record_after_copy(device, stream)?;
        }
        self.after_submit(device)
    }

    /// Queues a graph that this device has made of valid operations, whose memory is still held.
    /// `point` is what `order_accesses` has just given for all of their accesses.
    pub fn queue_graph(
        &mut self,
        device: &dyn Device,
        point: Point,
        (native, effects): &(NativeGraph, Arc<[Effect]>),
    ) -> Result<()> {
        self.call_timed(
            device,
            point.stream,
            |_| (Activity::Graph, 0),
            |stream| {
                // SAFETY: the graph holds its memory, and is ordered after its conflicts.
                unsafe { device.launch_graph(stream, native) }
            },
        )?;
        self.faults.note(point, Effect::Graph(effects.clone()));
        self.after_submit(device)
    }

    /// The bookkeeping after an upload from a slice, which was queued at this point.
    pub fn finish_upload(
        &mut self,
        device: &dyn Device,
        point: Point,
        destination: Region,
    ) -> Result<()> {
        let replaced = self.pool.buffer_range(&destination.write());
        self.faults.note(point, Effect::Replace(replaced));
        self.record_after_copy(device, point.stream)?;
        self.after_submit(device)
    }

    /// Records an event after a copy. Another stream is likely to wait for it, and an event that is
    /// recorded only then would also cover later copies.
    fn record_after_copy(&mut self, device: &dyn Device, stream: usize) -> Result<()> {
        if self.timeline.has_user_streams() {
            self.timeline.event_at(device, self.timeline.end(stream))?;
        }
        Ok(())
    }

    /// Makes the stream wait for all work that conflicts with the accesses, and records them at its
    /// next point, which it returns.
    pub fn order_accesses(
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
    pub fn call_timed(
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
