//! Waiting for the device, without the lock.

use super::{Context, State};
use crate::{
    Result,
    faults::EventStatus,
    region::Access,
    timeline::{Point, Wait},
};
use std::{slice, sync::MutexGuard};

impl Context {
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
            state.after_wait(device, point)?;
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

    /// Reports a fault only if a launch at or before the event faulted or was skipped.
    pub fn wait_for_event(&self, point: Point, event_status: &EventStatus) -> Result<()> {
        let mut next = Some(point);
        let mut state = self.wait(|_| next.take())?;
        state.faults.collect_before(point, event_status)
    }

    /// Waits for the work that conflicts with the access. No more is queued while the caller holds
    /// the returned lock.
    pub fn wait_for_conflicts(&self, access: &Access) -> Result<MutexGuard<'_, State>> {
        self.wait(|state| state.unfinished_conflict(access))
    }

    /// Waits for the work that writes what the reads would see, so that its poison is final. There
    /// is no need if all launches have finished, since only they can fault.
    pub fn wait_for_writers(&self, reads: &[Access]) -> Result<MutexGuard<'_, State>> {
        self.wait(|state| {
            let mut writers = reads
                .iter()
                .filter_map(|read| state.unfinished_conflict(read));
            writers
                .next()
                .filter(|_| state.faults.may_yet_fault(&state.timeline))
        })
    }

    /// Waits until the host may make the access, and refuses it if the memory is poisoned.
    pub fn wait_for_access(&self, access: &Access) -> Result<MutexGuard<'_, State>> {
        let mut state = self.wait_for_conflicts(access)?;
        state.require_unpoisoned(slice::from_ref(access))?;
        Ok(state)
    }
}

impl State {
    fn unfinished_conflict(&self, access: &Access) -> Option<Point> {
        let mut conflicts = self.pool[access.block].uses.conflicts(access);
        conflicts.find(|&point| !self.timeline.is_complete(point))
    }
}
