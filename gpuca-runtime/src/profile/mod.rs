//! What a runtime did and when: a summary table, and a trace for Perfetto.

mod trace;

use crate::{Error, Result, backend::Resources, files::Destination};
use std::{
    cmp::Reverse,
    collections::HashMap,
    fmt,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

/// The timed work of one or more runtimes. `Display` prints the summary as a table.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[1, 2])?;
/// rt.start_profile()?;
/// rt.step("prepare", || Double::run_kernel_call_interface(&rt, Grid::auto(), &mut values))?;
/// let profile = rt.finish_profile()?;
/// println!("{profile}");
/// assert_eq!(profile.summary()[0].name, "prepare");
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profile {
    spans: Vec<Span>,
}

/// What a [`Span`] times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SpanKind {
    /// A named step, from the start of its first work on the device to the end of its last.
    Step,
    /// A launch.
    Kernel,
    /// A replay of a graph that the device runs as one.
    Graph,
    /// An `upload`, a `download`, a `copy` or a `zero`.
    Copy,
    /// Getting a kernel ready, on the host.
    Compile,
}

/// One timed piece of work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span {
    /// What it times.
    pub kind: SpanKind,
    /// The name of the step, the kernel or the kind of copy.
    pub name: String,
    /// The back end and the device.
    pub device: Arc<str>,
    /// 0 for the default stream. `None` for steps, and for work that the host waits for.
    pub stream: Option<usize>,
    /// When it began.
    pub start: Instant,
    /// How long it took.
    pub duration: Duration,
    /// The size of a copy, or of a launch's buffers.
    pub bytes: usize,
    /// What a kernel occupies on a GPU.
    pub resources: Option<Resources>,
}

/// All the spans of one kind and name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SummaryRow {
    /// What they time.
    pub kind: SpanKind,
    /// Their name.
    pub name: String,
    /// How many there are.
    pub calls: usize,
    /// Their time together.
    pub time: Duration,
    /// Their bytes together.
    pub bytes: usize,
    /// What the kernel occupies on a GPU.
    pub resources: Option<Resources>,
}

impl SpanKind {
    fn label(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Kernel => "kernel",
            Self::Graph => "graph",
            Self::Copy => "copy",
            Self::Compile => "compile",
        }
    }
}

impl Profile {
    pub(crate) fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| (span.start, Reverse(span.duration)));
        Self { spans }
    }

    /// Everything that was timed, in the order in which it began.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Adds the spans of another profile, such as that of another runtime.
    pub fn merge(&mut self, mut other: Self) {
        other.spans.append(&mut self.spans);
        *self = Self::new(other.spans);
    }

    /// The steps in the order in which they ran, then the other kinds, each with the slowest first.
    pub fn summary(&self) -> Vec<SummaryRow> {
        let (mut rows, mut numbers) = (Vec::new(), HashMap::new());
        for span in &self.spans {
            let number = *numbers.entry((span.kind, &span.name)).or_insert(rows.len());
            if number == rows.len() {
                let (kind, name) = (span.kind, span.name.clone());
                rows.push(SummaryRow {
                    kind,
                    name,
                    calls: 0,
                    time: Duration::ZERO,
                    bytes: 0,
                    resources: None,
                });
            }
            let row = &mut rows[number];
            row.calls += 1;
            row.time += span.duration;
            row.bytes += span.bytes;
            row.resources = row.resources.or(span.resources);
        }
        rows.sort_by_key(|row| {
            (
                row.kind,
                (row.kind != SpanKind::Step).then_some(Reverse(row.time)),
            )
        });
        rows
    }

    /// The spans as Chrome trace JSON: a process for each device, and a track for each stream.
    pub fn to_chrome_trace(&self) -> String {
        trace::to_json(&self.spans)
    }

    /// Writes [`to_chrome_trace`](Self::to_chrome_trace) to a file, whole or not at all.
    ///
    /// A link is written through, a file that is replaced keeps its mode, and a read-only one is
    /// an error. The path may also be a pipe or a device.
    pub fn write_chrome_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        Destination::write(path, self.to_chrome_trace().as_bytes()).map_err(|error| {
            Error::System(format!(
                "cannot write the trace {}: {error}",
                path.display()
            ))
        })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.summary();
        let width = rows
            .iter()
            .map(|row| row.name.chars().count())
            .fold(4, usize::max);
        write!(
            f,
            "{:7} {:width$} {:>7} {:>11} {:>11}",
            "", "name", "calls", "ms", "MB"
        )?;
        if rows.iter().any(|row| row.resources.is_some()) {
            write!(f, " registers spills occupancy")?;
        }
        for row in rows {
            let (kind, milliseconds, megabytes) = (
                row.kind.label(),
                row.time.as_secs_f64() * 1e3,
                row.bytes as f64 / 1e6,
            );
            write!(
                f,
                "\n{kind:7} {:width$} {:7} {milliseconds:11.3} {megabytes:11.3}",
                row.name, row.calls
            )?;
            if let Some(used) = row.resources {
                write!(
                    f,
                    " {:9} {:6} {:8.0}%",
                    used.registers,
                    used.local_bytes,
                    used.occupancy * 100.0
                )?;
            }
        }
        Ok(())
    }
}
