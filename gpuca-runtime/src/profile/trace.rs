//! Spans in Chrome's trace event format. Each is serialised as it comes, with no tree in between.

use super::{Span, SpanKind};
use serde_core::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::{Value, json};
use std::time::Duration;

/// The whole file, for spans that are sorted by their starts.
pub(super) struct Trace<'a>(pub &'a [Span]);

impl Serialize for Trace<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut trace = serializer.serialize_map(None)?;
        trace.serialize_entry("displayTimeUnit", "ms")?;
        trace.serialize_entry("traceEvents", &Events(self.0))?;
        trace.end()
    }
}

/// An event for each span, and one that names each process and thread before its first span.
struct Events<'a>(&'a [Span]);

impl Serialize for Events<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut events = serializer.serialize_seq(None)?;
        let (mut devices, mut tracks) = (Vec::new(), Vec::new());
        for span in self.0 {
            let known = devices.iter().position(|&device| device == &span.device);
            let pid = 1 + known.unwrap_or(devices.len());
            if known.is_none() {
                devices.push(&span.device);
                events.serialize_element(&metadata("process_name", pid, 0, &span.device))?;
            }
            let (tid, track) = track(span);
            if !tracks.contains(&(pid, tid)) {
                tracks.push((pid, tid));
                events.serialize_element(&metadata("thread_name", pid, tid, &track))?;
            }
            let start = span.start - self.0[0].start;
            events.serialize_element(&CompleteEvent {
                span,
                pid,
                tid,
                start,
            })?;
        }
        events.end()
    }
}

/// The number and the name of the span's track, which the format calls a thread.
fn track(span: &Span) -> (usize, String) {
    match (span.kind, span.stream) {
        (SpanKind::Step, _) => (1, "steps".into()),
        (_, None) => (2, "host".into()),
        (_, Some(stream)) => (3 + stream, format!("stream {stream}")),
    }
}

fn metadata(kind: &str, pid: usize, tid: usize, name: &str) -> Value {
    json!({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}})
}

struct CompleteEvent<'a> {
    span: &'a Span,
    pid: usize,
    tid: usize,
    /// Since the start of the first span.
    start: Duration,
}

impl Serialize for CompleteEvent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let mut event = serializer.serialize_map(None)?;
        event.serialize_entry("ph", "X")?;
        event.serialize_entry("name", &self.span.name)?;
        event.serialize_entry("cat", self.span.kind.label())?;
        event.serialize_entry("pid", &self.pid)?;
        event.serialize_entry("tid", &self.tid)?;
        event.serialize_entry("ts", &microseconds(self.start))?;
        event.serialize_entry("dur", &microseconds(self.span.duration))?;
        event.serialize_entry("args", &json!({"bytes": self.span.bytes}))?;
        event.end()
    }
}
