//! Streams and events as users see them.

use super::{Runtime, StreamLease};
use crate::{Error, Result, context::Context, faults::EventStatus, timeline::Point};
use std::{fmt, ops::Deref, sync::Arc, time::Duration};

/// A queue of work that can overlap with other streams.
///
/// It dereferences to a [`Runtime`] that queues on it, so `&stream` works wherever `&rt` does.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let (one, other) = (rt.stream()?, rt.stream()?);
/// let mut values = rt.upload(&[1, 2, 3, 4])?;
/// let (mut left, mut right) = values.split_at_mut(2)?;
/// // These two can overlap.
/// Double::run_kernel_call_interface(&one, Grid::items(2), &mut left)?;
/// Double::run_kernel_call_interface(&other, Grid::items(2), &mut right)?;
/// // This one waits for both, since it uses their memory.
/// Double::run_kernel_call_interface(&one, Grid::items(4), &mut values)?;
/// assert_eq!(values.to_vec()?, [4, 8, 12, 16]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stream(Runtime);

impl Deref for Stream {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.0
    }
}

impl Stream {
    /// Waits for the work on this stream. A fault is reported here.
    pub fn synchronize(&self) -> Result<()> {
        let end = self.context.lock().timeline.end(self.stream);
        self.context.wait_for_point(end)
    }
}

/// A point in a stream that other streams, or the host, can wait for.
///
/// Uses of one buffer are ordered without events. An event that was never recorded has happened.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let (one, other) = (rt.stream()?, rt.stream()?);
/// let (mut first, mut second) = (rt.upload(&[1])?, rt.upload(&[2])?);
/// Double::run_kernel_call_interface(&one, Grid::items(1), &mut first)?;
/// other.wait_event(&one.record_event()?)?;
/// // It shares no buffer with the first launch, but starts after it.
/// Double::run_kernel_call_interface(&other, Grid::items(1), &mut second)?;
/// assert_eq!(second.to_vec()?, [4]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Event(Option<(Arc<Context>, Point, EventStatus)>);

impl Event {
    /// An event for [`LaunchSetup::record_event`](crate::LaunchSetup::record_event) to fill in.
    pub const fn new() -> Self {
        Self(None)
    }

    /// Waits on the host until it has happened.
    ///
    /// It gives the fault, each time, if a launch before the event has faulted or was skipped, unless
    /// that had been reported when the event was recorded. A later fault is left to a later wait.
    pub fn synchronize(&self) -> Result<()> {
        match &self.0 {
            Some((context, point, event_status)) => context.wait_for_event(*point, event_status),
            None => Ok(()),
        }
    }

    pub(super) fn is_foreign_to(&self, context: &Context) -> bool {
        self.0
            .as_ref()
            .is_some_and(|(own, ..)| own.id != context.id)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("recorded", &self.0.is_some())
            .finish_non_exhaustive()
    }
}

impl Runtime {
    /// A new stream of the same device.
    pub fn stream(&self) -> Result<Stream> {
        let stream = self.context.lock().timeline.lease(self.device())?;
        let context = self.context.clone();
        Ok(Stream(Self {
            context: context.clone(),
            stream,
            _lease: Some(Arc::new(StreamLease { context, stream })),
        }))
    }

    /// An event that happens when the work that this stream holds now has finished.
    pub fn record_event(&self) -> Result<Event> {
        let mut state = self.context.lock();
        let end = state.timeline.end(self.stream);
        state.timeline.event_at(self.device(), end)?;
        let event_status = state.faults.event_status(self.stream);
        Ok(Event(Some((self.context.clone(), end, event_status))))
    }

    /// Makes later work on this stream wait for the event. The host does not wait.
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        if event.is_foreign_to(&self.context) {
            return Err(Error::Invalid(
                "cannot wait for an event of another runtime".into(),
            ));
        }
        match event.0 {
            Some((_, point, _)) => {
                self.context
                    .lock()
                    .timeline
                    .order(self.device(), self.stream, point)
            }
            None => Ok(()),
        }
    }

    /// How long the device takes for the work that `queue` puts on this stream. Waits for it.
    pub fn time(&self, queue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let device = self.device();
        let record = || {
            let mut state = self.context.lock_to("time the device")?;
            let (recycled, handle) = (state.spare_timers.pop(), state.timeline.handle(self.stream));
            let event = device.record_event(handle, recycled, true)?;
            Ok::<_, Error>((event, state.timeline.advance(self.stream)))
        };
        let (start, _) = record()?;
        let queued = queue();
        let (end, point) = record()?;
        let finished = queued.and_then(|()| self.context.wait_for_point(point));
        let elapsed = finished.and_then(|()| device.elapsed(start, end));
        self.context.lock().spare_timers.extend([start, end]);
        elapsed
    }
}
