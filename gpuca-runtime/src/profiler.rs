//! Times a runtime's work on the device, for a [`Profile`].

use crate::{
    Profile, Result, Span, SpanKind,
    backend::{Device, EventHandle, LoweredKernel, Resources, StreamHandle},
    host_thread::HostThread,
    timeline::SERVICE_STREAM,
};
use std::{collections::VecDeque, mem, ops::Range, sync::Arc, time::Instant};

/// With more unread timers than this, the host waits for the oldest.
const MAX_PENDING: usize = 4096;

pub(crate) enum Activity {
    Kernel(Arc<LoweredKernel>, Option<Resources>),
    Upload,
    Download,
    Copy,
    Zero,
    Graph,
}

struct Pending {
    activity: Activity,
    stream: usize,
    bytes: usize,
    step: Option<usize>,
    events: [EventHandle; 2],
}

struct Step {
    name: String,
    parent: Option<usize>,
    on_host: Range<Instant>,
    /// From the start of its first work on the device to the end of its last.
    on_device: Option<Range<Instant>>,
    bytes: usize,
}

pub(crate) struct Profiler {
    device: Arc<str>,
    /// An event and its time on the host's clock, to which the device's times are added.
    origin: (EventHandle, Instant),
    spare_timers: Vec<EventHandle>,
    pending: VecDeque<Pending>,
    steps: Vec<Step>,
    /// The steps that threads are inside, the innermost last.
    open_steps: Vec<(HostThread, usize)>,
    spans: Vec<Span>,
}

impl Profiler {
    /// Records the event from which all times count, and waits for it.
    pub fn start(
        device: &dyn Device,
        device_name: Arc<str>,
        stream: StreamHandle,
        mut spare_timers: Vec<EventHandle>,
    ) -> Result<Self> {
        let origin = device.record_event(stream, spare_timers.pop(), true)?;
        device.synchronize_event(origin)?;
        Ok(Self {
            device: device_name,
            origin: (origin, Instant::now()),
            spare_timers,
            pending: VecDeque::new(),
            steps: Vec::new(),
            open_steps: Vec::new(),
            spans: Vec::new(),
        })
    }

    /// Waits for all timed work, and takes its spans.
    pub fn finish(&mut self, device: &dyn Device) -> Result<Profile> {
        self.read_timers(device, 0)?;
        for step in mem::take(&mut self.steps) {
            let time = step.on_device.unwrap_or(step.on_host);
            self.push(SpanKind::Step, &step.name, None, time, step.bytes);
        }
        Ok(Profile::new(mem::take(&mut self.spans)))
    }

    pub fn enter_step(&mut self, name: &str) {
        let (parent, now) = (self.current_step(), Instant::now());
        self.open_steps
            .push((HostThread::current(), self.steps.len()));
        self.steps.push(Step {
            name: name.to_owned(),
            parent,
            on_host: now..now,
            on_device: None,
            bytes: 0,
        });
    }

    /// Leaves this thread's innermost step, if it is in one.
    pub fn leave_step(&mut self) {
        if let Some(step) = self.current_step() {
            self.steps[step].on_host.end = Instant::now();
            self.open_steps.retain(|&(_, other)| other != step);
        }
    }

    /// Makes the call between two timed events.
    pub fn time(
        &mut self,
        device: &dyn Device,
        (stream, handle): (usize, StreamHandle),
        (activity, bytes): (Activity, usize),
        call: impl FnOnce(StreamHandle) -> Result<()>,
    ) -> Result<()> {
        self.read_timers(device, MAX_PENDING)?;
        let start = device.record_event(handle, self.spare_timers.pop(), true)?;
        call(handle)?;
        let end = device.record_event(handle, self.spare_timers.pop(), true)?;
        let step = self.current_step();
        self.pending.push_back(Pending {
            activity,
            stream,
            bytes,
            step,
            events: [start, end],
        });
        Ok(())
    }

    pub fn note_compilation(&mut self, kernel: &str, start: Instant) {
        self.push(SpanKind::Compile, kernel, None, start..Instant::now(), 0);
    }

    fn push(
        &mut self,
        kind: SpanKind,
        name: &str,
        stream: Option<usize>,
        time: Range<Instant>,
        bytes: usize,
    ) -> &mut Span {
        self.spans.push_mut(Span {
            kind,
            name: name.to_owned(),
            device: self.device.clone(),
            // Users' streams are numbered from 1.
            stream: stream
                .filter(|&stream| stream != SERVICE_STREAM)
                .map(|stream| stream.saturating_sub(1)),
            start: time.start,
            duration: time.end - time.start,
            bytes,
            resources: None,
        })
    }

    pub fn into_timers(self) -> impl Iterator<Item = EventHandle> {
        let pending = self.pending.into_iter().flat_map(|pending| pending.events);
        pending.chain(self.spare_timers).chain([self.origin.0])
    }

    fn current_step(&self) -> Option<usize> {
        let mut open = self.open_steps.iter().rev();
        open.find(|&&(thread, _)| thread == HostThread::current())
            .map(|&(_, step)| step)
    }

    /// Turns the oldest timers into spans, until only `kept` are left.
    fn read_timers(&mut self, device: &dyn Device, kept: usize) -> Result<()> {
        while self.pending.len() > kept
            && let Some(pending) = self.pending.pop_front()
        {
            let [first, last] = pending.events;
            device.synchronize_event(last)?;
            let start = self.origin.1 + device.elapsed(self.origin.0, first)?;
            let end = start + device.elapsed(first, last)?;
            self.spare_timers.extend(pending.events);

            let (kind, name, resources) = match &pending.activity {
                Activity::Kernel(kernel, resources) => {
                    (SpanKind::Kernel, &*kernel.name, *resources)
                }
                Activity::Upload => (SpanKind::Copy, "upload", None),
                Activity::Download => (SpanKind::Copy, "download", None),
                Activity::Copy => (SpanKind::Copy, "copy", None),
                Activity::Zero => (SpanKind::Copy, "zero", None),
                Activity::Graph => (SpanKind::Graph, "graph", None),
            };
            self.push(kind, name, Some(pending.stream), start..end, pending.bytes)
                .resources = resources;

            let mut within = pending.step;
            while let Some(step) = within.map(|step| &mut self.steps[step]) {
                let so_far = step.on_device.take().unwrap_or(start..end);
                step.on_device = Some(so_far.start.min(start)..so_far.end.max(end));
                step.bytes += pending.bytes;
                within = step.parent;
            }
        }
        Ok(())
    }
}
