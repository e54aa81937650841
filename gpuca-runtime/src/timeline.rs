//! The streams of a runtime, and the order between them.
//!
//! Work on a stream is numbered by tickets. To order a stream after a ticket of another takes an
//! event, but recording one after every launch would cost more than the launch. So events are
//! recorded only after copies, where the user asks for one, and when the need arises. The
//! earliest event at or after a ticket stands in for it, which can only wait for too much.

use crate::{
    Result,
    backend::{Device, EventHandle, StreamHandle},
};
use std::collections::VecDeque;

/// Where a runtime's work goes unless the user makes a stream.
pub(crate) const DEFAULT_STREAM: usize = 0;
/// For downloads and for capturing graphs. It is idle whenever the runtime is unlocked.
pub(crate) const SERVICE_STREAM: usize = 1;
/// A stream's oldest event is recorded anew once it has this many.
const MAX_MARKS: usize = 64;
/// A stream's oldest wait is forgotten once it has this many, so less is known to have finished.
const MAX_WAITS: usize = 1 << 16;

/// A piece of work on a stream, and all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub stream: usize,
    pub ticket: u64,
}

/// How the host can wait for a point without holding the runtime's lock.
pub(crate) enum Wait {
    Stream(StreamHandle),
    Event(EventHandle),
}

struct Track {
    handle: StreamHandle,
    leased: bool,
    submitted: u64,
    /// Known to have finished without an unreported fault.
    completed: u64,
    /// For each stream, the ticket that this one's later work is ordered after.
    seen: Vec<u64>,
    /// Its unfinished waits: the ticket of each, and what it waits for.
    waits: VecDeque<(u64, Point)>,
    marks: VecDeque<(u64, EventHandle)>,
}

pub(crate) struct Timeline {
    tracks: Vec<Track>,
}

impl Timeline {
    pub fn new(device: &dyn Device) -> Result<Self> {
        let mut timeline = Self { tracks: Vec::new() };
        for _ in [DEFAULT_STREAM, SERVICE_STREAM] {
            timeline.lease(device)?;
        }
        Ok(timeline)
    }

    /// A stream that nobody else holds. An idle one is best: the others bring old work along.
    pub fn lease(&mut self, device: &dyn Device) -> Result<usize> {
        let free = self
            .tracks
            .iter_mut()
            .enumerate()
            .filter(|(_, track)| !track.leased);
        if let Some((stream, track)) = free.min_by_key(|(_, t)| t.completed < t.submitted) {
            track.leased = true;
            return Ok(stream);
        }
        self.tracks.push(Track {
            handle: device.create_stream()?,
            leased: true,
            submitted: 0,
            completed: 0,
            seen: Vec::new(),
            waits: VecDeque::new(),
            marks: VecDeque::with_capacity(MAX_MARKS),
        });
        let count = self.tracks.len();
        for track in &mut self.tracks {
            track.seen.resize(count, 0);
        }
        Ok(count - 1)
    }

    pub fn release(&mut self, stream: usize) {
        self.tracks[stream].leased = false;
    }

    pub fn stream_count(&self) -> usize {
        self.tracks.len()
    }

    pub fn has_user_streams(&self) -> bool {
        self.tracks.len() > SERVICE_STREAM + 1
    }

    pub fn handle(&self, stream: usize) -> StreamHandle {
        self.tracks[stream].handle
    }

    /// The last work on the stream.
    pub fn end(&self, stream: usize) -> Point {
        let ticket = self.tracks[stream].submitted;
        Point { stream, ticket }
    }

    /// Numbers the stream's next work.
    pub fn advance(&mut self, stream: usize) -> Point {
        self.tracks[stream].submitted += 1;
        self.end(stream)
    }

    pub fn is_complete(&self, point: Point) -> bool {
        point.ticket <= self.tracks[point.stream].completed
    }

    pub fn is_idle(&self) -> bool {
        (0..self.tracks.len()).all(|stream| self.is_complete(self.end(stream)))
    }

    /// Notes that the point has finished, and with it all that it is ordered after.
    pub fn complete(&mut self, point: Point) {
        if self.is_complete(point) {
            return;
        }
        self.tracks[point.stream].completed = point.ticket;
        let is_over = |&mut (ticket, _): &mut _| ticket <= point.ticket;
        while let Some((_, awaited)) = self.tracks[point.stream].waits.pop_front_if(is_over) {
            self.complete(awaited);
        }
    }

    /// For each stream, the first ticket that is one of these unfinished points, or is ordered
    /// after one. `u64::MAX` if it has none.
    pub fn first_tickets_from(&self, mut points: Vec<Point>) -> Vec<u64> {
        let mut first = vec![u64::MAX; self.tracks.len()];
        while !points.is_empty() {
            for Point { stream, ticket } in points.drain(..) {
                first[stream] = first[stream].min(ticket);
            }
            for (stream, track) in self.tracks.iter().enumerate() {
                let mut earlier = track.waits.iter().take_while(|wait| wait.0 < first[stream]);
                let wait = earlier.find(|(_, awaited)| first[awaited.stream] <= awaited.ticket);
                points.extend(wait.map(|&(ticket, _)| Point { stream, ticket }));
            }
        }
        first
    }

    /// An event at or after the point.
    pub fn mark(&mut self, device: &dyn Device, point: Point) -> Result<EventHandle> {
        let track = &mut self.tracks[point.stream];
        let earlier = track
            .marks
            .partition_point(|&(ticket, _)| ticket < point.ticket);
        if let Some(&(_, event)) = track.marks.get(earlier) {
            return Ok(event);
        }
        let is_spare = |&mut (ticket, _): &mut _| ticket <= track.completed;
        let recycled = match track.marks.len() {
            MAX_MARKS => track.marks.pop_front(),
            _ => track.marks.pop_front_if(is_spare),
        };
        let event = device.record_event(track.handle, recycled.map(|(_, event)| event), false)?;
        track.marks.push_back((track.submitted, event));
        Ok(event)
    }

    /// Makes the stream's later work wait for the point.
    #[inline]
    pub fn order(&mut self, device: &dyn Device, stream: usize, after: Point) -> Result<()> {
        let is_ordered = after.stream == stream
            || after.ticket <= self.tracks[stream].seen[after.stream]
            || self.is_complete(after);
        if is_ordered {
            Ok(())
        } else {
            self.insert_wait(device, stream, after)
        }
    }

    fn insert_wait(&mut self, device: &dyn Device, stream: usize, after: Point) -> Result<()> {
        let event = self.mark(device, after)?;
        device.wait_event(self.handle(stream), event)?;
        self.tracks[stream].seen[after.stream] = after.ticket;
        // The wait is work too: an event that is recorded next must come after it.
        let ticket = self.advance(stream).ticket;
        let waits = &mut self.tracks[stream].waits;
        if waits.len() == MAX_WAITS {
            waits.pop_front();
        }
        waits.push_back((ticket, after));
        Ok(())
    }

    pub fn prepare_wait(&mut self, device: &dyn Device, point: Point) -> Result<Wait> {
        if point == self.end(point.stream) {
            Ok(Wait::Stream(self.handle(point.stream)))
        } else {
            self.mark(device, point).map(Wait::Event)
        }
    }

    /// Waits until the device is idle. Nothing counts as complete yet, as there may be a fault.
    pub fn drain(&self, device: &dyn Device) -> Result<()> {
        let mut busy = self
            .tracks
            .iter()
            .filter(|track| track.completed < track.submitted);
        busy.try_for_each(|track| device.synchronize_stream(track.handle))
    }

    pub fn complete_all(&mut self) {
        for track in &mut self.tracks {
            track.completed = track.submitted;
            track.waits.clear();
        }
    }
}
