//! Times a runtime's work on the device, for a [`Profile`].

use super::{
    Runtime,
    faults::HostThread,
    timeline::{DEFAULT_STREAM, SERVICE_STREAM},
};
use crate::{
    Error, Profile, Result, Span, SpanKind,
    backend::{Device, EventHandle, LoweredKernel, Resources, StreamHandle},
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
    /// An event, and when it happened.
    origin: (EventHandle, Instant),
    spare_timers: Vec<EventHandle>,
    pending: VecDeque<Pending>,
    steps: Vec<Step>,
    /// The steps that threads are inside, the innermost last.
    open_steps: Vec<(HostThread, usize)>,
    spans: Vec<Span>,
}

impl Profiler {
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

    fn into_timers(self) -> impl Iterator<Item = EventHandle> {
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

/// Leaves this thread's innermost step, also on a panic.
struct StepGuard<'a>(&'a Runtime);

impl Drop for StepGuard<'_> {
    fn drop(&mut self) {
        if let Some(profiler) = &mut self.0.context.lock().profiler
            && let Some(step) = profiler.current_step()
        {
            profiler.steps[step].on_host.end = Instant::now();
            profiler.open_steps.retain(|&(_, other)| other != step);
        }
    }
}

impl Runtime {
    /// Begins to time every launch, copy, step and compilation on this device. An earlier
    /// profile that was not finished is dropped.
    pub fn start_profile(&self) -> Result<()> {
        let (device, state) = (
            self.device(),
            &mut *self.context.lock_to("start a profile")?,
        );
        let mut spare_timers = mem::take(&mut state.spare_timers);
        if let Some(earlier) = state.profiler.take() {
            spare_timers.extend(earlier.into_timers());
        }
        let origin = device.record_event(
            state.timeline.handle(DEFAULT_STREAM),
            spare_timers.pop(),
            true,
        )?;
        device.synchronize_event(origin)?;
        state.profiler = Some(Profiler {
            device: format!(
                "{} {}: {}",
                self.backend(),
                self.settings().device,
                self.device_name()
            )
            .into(),
            origin: (origin, Instant::now()),
            spare_timers,
            pending: VecDeque::new(),
            steps: Vec::new(),
            open_steps: Vec::new(),
            spans: Vec::new(),
        });
        Ok(())
    }

    /// Waits for the work since [`start_profile`](Self::start_profile), and gives its times.
    pub fn finish_profile(&self) -> Result<Profile> {
        let Some(mut profiler) = self.context.lock_to("finish a profile")?.profiler.take() else {
            return Err(Error::Invalid(
                "no profile was started: call `start_profile` first".into(),
            ));
        };
        profiler.read_timers(self.device(), 0)?;
        for step in mem::take(&mut profiler.steps) {
            let time = step.on_device.unwrap_or(step.on_host);
            profiler.push(SpanKind::Step, &step.name, None, time, step.bytes);
        }
        let profile = Profile::new(mem::take(&mut profiler.spans));
        self.context
            .lock()
            .spare_timers
            .extend(profiler.into_timers());
        Ok(profile)
    }

    /// Runs `work` as a named step: a `tracing` span, and a row of the profile that covers what
    /// this thread queues on the device meanwhile.
    pub fn step<R>(&self, name: &str, work: impl FnOnce() -> R) -> R {
        let _span = tracing::info_span!("step", name).entered();
        let _guard = self.enter_step(name);
        work()
    }

    fn enter_step(&self, name: &str) -> Option<StepGuard<'_>> {
        let mut state = self.context.lock();
        let (profiler, now) = (state.profiler.as_mut()?, Instant::now());
        let parent = profiler.current_step();
        profiler
            .open_steps
            .push((HostThread::current(), profiler.steps.len()));
        profiler.steps.push(Step {
            name: name.to_owned(),
            parent,
            on_host: now..now,
            on_device: None,
            bytes: 0,
        });
        Some(StepGuard(self))
    }
}
