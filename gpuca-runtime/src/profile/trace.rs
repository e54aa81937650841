//! Spans in Chrome's trace event format.

use super::{Span, SpanKind};
use json_writer::{JSONArrayWriter, JSONObjectWriter};
use std::time::Duration;

/// The whole file, for spans that are sorted by their starts.
pub(super) fn to_json(spans: &[Span]) -> String {
    let mut json = String::new();
    let mut trace = JSONObjectWriter::new(&mut json);
    trace.value("displayTimeUnit", "ms");
    write_events(trace.array("traceEvents"), spans);
    trace.end();
    json + "\n"
}

/// An event for each span, and one that names each process and thread before its first span.
fn write_events(mut events: JSONArrayWriter<'_>, spans: &[Span]) {
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let (mut devices, mut tracks) = (Vec::new(), Vec::new());
    for span in spans {
        let known = devices.iter().position(|&device| device == &span.device);
        let pid = 1 + known.unwrap_or(devices.len()) as u64;
        if known.is_none() {
            devices.push(&span.device);
            write_name(events.object(), "process_name", (pid, 0), &span.device);
        }
        let (tid, track) = track(span);
        if !tracks.contains(&(pid, tid)) {
            tracks.push((pid, tid));
            write_name(events.object(), "thread_name", (pid, tid), &track);
        }
        let mut event = events.object();
        event.value("ph", "X");
        event.value("name", &span.name);
        event.value("cat", span.kind.label());
        event.value("pid", pid);
        event.value("tid", tid);
        event.value("ts", microseconds(span.start - spans[0].start));
        event.value("dur", microseconds(span.duration));
        event.object("args").value("bytes", span.bytes as u64);
    }
}

/// The number and the name of the span's track, which the format calls a thread.
fn track(span: &Span) -> (u64, String) {
    match (span.kind, span.stream) {
        (SpanKind::Step, _) => (1, "steps".into()),
        (_, None) => (2, "host".into()),
        (_, Some(stream)) => (3 + stream as u64, format!("stream {stream}")),
    }
}

fn write_name(mut event: JSONObjectWriter<'_>, kind: &str, (pid, tid): (u64, u64), name: &str) {
    event.value("ph", "M");
    event.value("name", kind);
    event.value("pid", pid);
    event.value("tid", tid);
    event.object("args").value("name", name);
}
