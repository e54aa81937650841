//! The streams of a runtime, and the order between them.
//!
//! Each command on a stream has a sequence number. To make one stream wait for a command of another
//! takes an event, but recording one after every launch would cost more than the launch. So events
//! are recorded only after copies, where the user asks for one, and when a wait needs one. The
//! earliest event at or after a command stands in for it, which may wait longer than needed, but
//! never too short.

use crate::{
    Result,
    backend::{Device, EventHandle, StreamHandle},
};
use std::collections::VecDeque;

/// Where a runtime's work goes unless the user makes a stream.
pub(crate) const DEFAULT_STREAM: usize = 0;
/// For downloads and for capturing graphs. It is idle whenever the runtime is unlocked.
pub(crate) const SERVICE_STREAM: usize = 1;
/// With this many events on a stream, the oldest is reused.
const MAX_EVENTS: usize = 64;
/// With this many unfinished waits on a stream, the oldest is forgotten. That is safe: what it
/// waited for is only found complete later.
const MAX_WAITS: usize = 1 << 16;

/// A position in a stream: one command, and all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub stream: usize,
    pub sequence: u64,
}

/// How the host can wait for a point without holding the runtime's lock.
pub(crate) enum Wait {
    Stream(StreamHandle),
    Event(EventHandle),
}

struct StreamState {
    handle: StreamHandle,
    leased: bool,
    submitted: u64,
    /// The last command that is known to have finished, with any fault of it taken from the device.
    completed: u64,
    /// A vector clock: for each stream, the last command that this one has waited for.
    waited_for: Vec<u64>,
    /// Its unfinished waits: the sequence number of each, and what it waits for.
    waits: VecDeque<(u64, Point)>,
    events: VecDeque<(u64, EventHandle)>,
}

pub(crate) struct Timeline {
    streams: Vec<StreamState>,
}

impl Timeline {
    pub fn new(device: &dyn Device) -> Result<Self> {
        let mut timeline = Self {
            streams: Vec::new(),
        };
        for _ in [DEFAULT_STREAM, SERVICE_STREAM] {
            timeline.lease(device)?;
        }
        Ok(timeline)
    }

    /// A stream that nobody else holds. An idle one is best: on the others, new work would queue
    /// behind old.
    pub fn lease(&mut self, device: &dyn Device) -> Result<usize> {
        let free = self
            .streams
            .iter_mut()
            .enumerate()
            .filter(|(_, state)| !state.leased);
        if let Some((stream, state)) = free.min_by_key(|(_, t)| t.completed < t.submitted) {
            state.leased = true;
            return Ok(stream);
        }
        self.streams.push(StreamState {
            handle: device.create_stream()?,
            leased: true,
            submitted: 0,
            completed: 0,
            waited_for: Vec::new(),
            waits: VecDeque::new(),
            events: VecDeque::with_capacity(MAX_EVENTS),
        });
        let count = self.streams.len();
        for state in &mut self.streams {
            state.waited_for.resize(count, 0);
        }
        Ok(count - 1)
    }

    pub fn release(&mut self, stream: usize) {
        self.streams[stream].leased = false;
    }

    pub fn stream_count(&self) -> usize {
        self.streams.len()
    }

    pub fn has_user_streams(&self) -> bool {
        self.streams.len() > SERVICE_STREAM + 1
    }

    pub fn handle(&self, stream: usize) -> StreamHandle {
        self.streams[stream].handle
    }

    /// The last work on the stream.
    pub fn end(&self, stream: usize) -> Point {
        let sequence = self.streams[stream].submitted;
        Point { stream, sequence }
    }

    /// Numbers the stream's next work.
    pub fn advance(&mut self, stream: usize) -> Point {
        self.streams[stream].submitted += 1;
        self.end(stream)
    }

    pub fn is_complete(&self, point: Point) -> bool {
        point.sequence <= self.streams[point.stream].completed
    }

    pub fn is_idle(&self) -> bool {
        (0..self.streams.len()).all(|stream| self.is_complete(self.end(stream)))
    }

    /// Notes that the point has finished, and with it all that it is ordered after.
    pub fn complete(&mut self, point: Point) {
        if self.is_complete(point) {
            return;
        }
        self.streams[point.stream].completed = point.sequence;
        let is_over = |&mut (sequence, _): &mut _| sequence <= point.sequence;
        while let Some((_, awaited)) = self.streams[point.stream].waits.pop_front_if(is_over) {
            self.complete(awaited);
        }
    }

    /// For each stream, the first sequence number that is one of these unfinished points or waits
    /// for one, directly or not. `u64::MAX` if it has none.
    pub fn first_dependents(&self, mut points: Vec<Point>) -> Vec<u64> {
        let mut first = vec![u64::MAX; self.streams.len()];
        while !points.is_empty() {
            for Point { stream, sequence } in points.drain(..) {
                first[stream] = first[stream].min(sequence);
            }
            for (stream, state) in self.streams.iter().enumerate() {
                let mut earlier = state.waits.iter().take_while(|wait| wait.0 < first[stream]);
                let wait = earlier.find(|(_, awaited)| first[awaited.stream] <= awaited.sequence);
                points.extend(wait.map(|&(sequence, _)| Point { stream, sequence }));
            }
        }
        first
    }

    /// An event at or after the point. It records one if there is none.
    pub fn event_at(&mut self, device: &dyn Device, point: Point) -> Result<EventHandle> {
        let state = &mut self.streams[point.stream];
        let earlier = state
            .events
            .partition_point(|&(sequence, _)| sequence < point.sequence);
        if let Some(&(_, event)) = state.events.get(earlier) {
            return Ok(event);
        }
        let is_spare = |&mut (sequence, _): &mut _| sequence <= state.completed;
        let recycled = match state.events.len() {
            MAX_EVENTS => state.events.pop_front(),
            _ => state.events.pop_front_if(is_spare),
        };
        let event = device.record_event(state.handle, recycled.map(|(_, event)| event), false)?;
        state.events.push_back((state.submitted, event));
        Ok(event)
    }

    /// Makes the stream's later work wait for the point.
    #[inline]
    pub fn order(&mut self, device: &dyn Device, stream: usize, after: Point) -> Result<()> {
        let is_ordered = after.stream == stream
            || after.sequence <= self.streams[stream].waited_for[after.stream]
            || self.is_complete(after);
        if is_ordered {
            Ok(())
        } else {
            self.insert_wait(device, stream, after)
        }
    }

    fn insert_wait(&mut self, device: &dyn Device, stream: usize, after: Point) -> Result<()> {
        let event = self.event_at(device, after)?;
        device.wait_event(self.handle(stream), event)?;
        self.streams[stream].waited_for[after.stream] = after.sequence;
        // The wait is work too: an event that is recorded next must come after it.
        let sequence = self.advance(stream).sequence;
        let waits = &mut self.streams[stream].waits;
        if waits.len() == MAX_WAITS {
            waits.pop_front();
        }
        waits.push_back((sequence, after));
        Ok(())
    }

    pub fn prepare_wait(&mut self, device: &dyn Device, point: Point) -> Result<Wait> {
        if point == self.end(point.stream) {
            Ok(Wait::Stream(self.handle(point.stream)))
        } else {
            self.event_at(device, point).map(Wait::Event)
        }
    }

    /// Waits until the device is idle. Nothing counts as complete yet, as there may be a fault.
    pub fn drain(&self, device: &dyn Device) -> Result<()> {
        let mut busy = self
            .streams
            .iter()
            .filter(|state| state.completed < state.submitted);
        busy.try_for_each(|state| device.synchronize_stream(state.handle))
    }

    pub fn complete_all(&mut self) {
        for state in &mut self.streams {
            state.completed = state.submitted;
            state.waits.clear();
        }
    }
}
