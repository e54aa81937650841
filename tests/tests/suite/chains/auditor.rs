//! A device that tests the runtime's ordering without a GPU.
//!
//! It runs each command at once on the CPU, but treats streams as a GPU would: with vector clocks
//! it finds every pair of conflicting accesses that no event or wait orders, whatever the timing.
//! Its timers read a made-up time, which only launches advance. It shows a fault only once the host
//! has waited for the launch, or for one that was skipped behind it.

use gpuca::{Argument, DeviceType, Error, Fault, ReadBuffer, Result, Runtime, RuntimeSettings};
use gpuca_runtime::backend::{
    Allocation, Capabilities, Command, Device, DeviceSettings, EventHandle, Limits, LoweredKernel,
    MemoryKind, NativeGraph, Program, StreamHandle,
};
use std::{
    any::Any,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

const MAX_STREAMS: usize = 32;

type Clock = [u64; MAX_STREAMS];

/// Addresses, and whether they are written.
type Access = (Range<u64>, bool);

#[derive(Default)]
pub struct Audit {
    streams: Vec<Clock>,
    events: Vec<(Clock, Duration)>,
    now: Duration,
    /// How long a launch takes, by a part of the kernel's name. Any other takes no time.
    pub durations: Vec<(&'static str, Duration)>,
    /// What the host has waited for, which all later commands follow.
    host: Clock,
    unfinished: Vec<(Access, usize, u64)>,
    pub races: Vec<String>,
    pub waits_between_streams: usize,
    pub live_allocations: usize,
    /// Spares a long program the search for races.
    pub forgets_accesses: bool,
    /// Which launch of the next graph is to fault.
    pub fault_in_next_graph: Option<usize>,
    pub faults_taken: usize,
    fault: Option<PendingFault>,
    faulted_launch: Option<u64>,
}

struct PendingFault {
    error: Error,
    launch: u64,
    /// The stream and the time of that launch, and of each that was skipped behind it.
    revealed_by: Vec<(usize, u64)>,
}

/// What it keeps of a graph.
struct GraphSummary {
    accesses: Vec<Access>,
    launches: Vec<u64>,
}

fn join(clock: &mut Clock, other: Clock) {
    *clock = std::array::from_fn(|stream| clock[stream].max(other[stream]));
}

impl Audit {
    fn check(&mut self, (addresses, writes): &Access, clock: Clock, who: &str) {
        for ((earlier, wrote), stream, time) in &self.unfinished {
            let overlaps = earlier.start < addresses.end && addresses.start < earlier.end;
            if overlaps && (*writes || *wrote) && clock[*stream] < *time {
                self.races.push(format!(
                    "{who} races with stream {stream} at {addresses:x?}"
                ));
            }
        }
    }

    fn queue(&mut self, stream: StreamHandle, accesses: &[Access]) {
        let stream = stream.0 as usize;
        join(&mut self.streams[stream], self.host);
        self.streams[stream][stream] += 1;
        if self.forgets_accesses {
            return;
        }
        let clock = self.streams[stream];
        for access in accesses {
            self.check(access, clock, &format!("stream {stream}"));
        }
        self.unfinished.extend(
            accesses
                .iter()
                .map(|access| (access.clone(), stream, clock[stream])),
        );
    }

    /// Records a fault of this launch, which is part of the stream's last command.
    fn raise(&mut self, error: Error, launch: u64, stream: StreamHandle) {
        self.fault = Some(PendingFault {
            error,
            launch,
            revealed_by: Vec::new(),
        });
        self.is_stopped(stream);
    }

    /// Whether a pending fault skips the stream's last launch. Waiting for that launch then reveals
    /// it.
    fn is_stopped(&mut self, stream: StreamHandle) -> bool {
        let stream = stream.0 as usize;
        if let Some(fault) = &mut self.fault {
            fault
                .revealed_by
                .push((stream, self.streams[stream][stream]));
        }
        self.fault.is_some()
    }

    fn pass_time(&mut self, kernel: &str) {
        let durations = self.durations.iter();
        let own = durations.filter(|(part, _)| kernel.contains(part));
        self.now += own.map(|(_, duration)| duration).sum();
    }

    fn finish(&mut self, clock: Clock) {
        join(&mut self.host, clock);
        self.unfinished
            .retain(|&(_, stream, time)| time > self.host[stream]);
    }

    /// How many accesses the host has not waited for.
    pub fn unfinished(&self) -> usize {
        self.unfinished.len()
    }
}

pub struct Auditor {
    cpu: Box<dyn Device>,
    capabilities: Capabilities,
    audit: Arc<Mutex<Audit>>,
    /// Whether it takes graphs whole, as CUDA does. It then orders them, but cannot run them.
    takes_graphs: bool,
}

impl Auditor {
    /// A runtime, and its audit, which outlives it.
    pub fn open(takes_graphs: bool) -> Result<(Runtime, Arc<Mutex<Audit>>)> {
        Self::with_settings(takes_graphs, RuntimeSettings::default())
    }

    pub fn with_settings(
        takes_graphs: bool,
        settings: RuntimeSettings,
    ) -> Result<(Runtime, Arc<Mutex<Audit>>)> {
        Self::build(takes_graphs, settings, None)
    }

    /// A runtime whose device states these limits, and not the CPU's.
    pub fn with_limits(limits: Limits) -> Result<Runtime> {
        Ok(Self::build(false, RuntimeSettings::default(), Some(limits))?.0)
    }

    fn build(
        takes_graphs: bool,
        settings: RuntimeSettings,
        limits: Option<Limits>,
    ) -> Result<(Runtime, Arc<Mutex<Audit>>)> {
        let (cpu, audit) = (
            gpuca_cpu::executor::open(&DeviceSettings::default())?,
            Arc::<Mutex<Audit>>::default(),
        );
        let device = Box::new(Self {
            capabilities: Capabilities {
                queues_work: true,
                limits: limits.unwrap_or(cpu.capabilities().limits),
                ..cpu.capabilities().clone()
            },
            cpu,
            audit: audit.clone(),
            takes_graphs,
        });
        Ok((Runtime::with_device("auditor", device, settings)?, audit))
    }

    /// Checks that the host may touch a pinned buffer now, if the runtime is an auditor's.
    pub fn check_host_access<T: DeviceType>(
        rt: &Runtime,
        buffer: &impl ReadBuffer<T>,
        writes: bool,
    ) {
        let device: &dyn Any = rt.device();
        if let (Some(auditor), Some((start, bytes))) = (
            device.downcast_ref::<Self>(),
            Argument::read(buffer).memory(),
        ) {
            let mut audit = auditor.audit();
            let host = audit.host;
            audit.check(&access(start, bytes, writes), host, "the host");
        }
    }

    fn audit(&self) -> MutexGuard<'_, Audit> {
        self.audit.lock().unwrap()
    }
}

fn access(start: u64, bytes: usize, writes: bool) -> Access {
    (start..start + bytes as u64, writes)
}

fn accesses(command: &Command<'_>) -> Vec<Access> {
    match *command {
        Command::Launch(ref launch) => {
            let arguments = launch
                .arguments
                .iter()
                .zip(launch.kernel.descriptor.parameters);
            let views = arguments
                .filter_map(|(argument, parameter)| Some((argument.memory()?, parameter.kind)));
            views
                .map(|((start, bytes), kind)| access(start, bytes, kind.is_writable()))
                .collect()
        }
        Command::Copy {
            source,
            destination,
            bytes,
        } => vec![
            access(source, bytes, false),
            access(destination, bytes, true),
        ],
        Command::Zero { destination, bytes } => vec![access(destination, bytes, true)],
    }
}

// SAFETY: the CPU does the work. The tests that let it drop graphs use only numbers.
unsafe impl Device for Auditor {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>> {
        self.cpu.compile(kernel)
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        self.audit().live_allocations += 1;
        self.cpu.allocate(bytes, kind)
    }

    unsafe fn free(&self, allocation: Allocation) {
        let mut audit = self.audit();
        let host = audit.host;
        audit.check(
            &access(allocation.address, allocation.bytes, true),
            host,
            "freeing",
        );
        audit.live_allocations -= 1;
        // SAFETY: the caller's promise.
        unsafe { self.cpu.free(allocation) }
    }

    unsafe fn submit(&self, stream: StreamHandle, command: &Command<'_>) -> Result<()> {
        self.audit().queue(stream, &accesses(command));
        let Command::Launch(launch) = command else {
            // SAFETY: the caller's promise.
            return unsafe { self.cpu.submit(stream, command) };
        };
        let mut audit = self.audit();
        audit.pass_time(&launch.kernel.name);
        if !audit.is_stopped(stream) {
            // SAFETY: the caller's promise.
            unsafe { self.cpu.submit(stream, command) }?;
            if let Some(error) = self.cpu.take_fault()? {
                audit.raise(error, launch.number, stream);
            }
        }
        Ok(())
    }

    unsafe fn upload(
        &self,
        stream: StreamHandle,
        source: *const u8,
        destination: u64,
        bytes: usize,
    ) -> Result<()> {
        self.audit()
            .queue(stream, &[access(destination, bytes, true)]);
        // SAFETY: the caller's promise.
        unsafe { self.cpu.upload(stream, source, destination, bytes) }
    }

    unsafe fn download(
        &self,
        stream: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        self.audit().queue(stream, &[access(source, bytes, false)]);
        self.synchronize_stream(stream)?;
        // SAFETY: the caller's promise.
        unsafe { self.cpu.download(stream, source, destination, bytes) }
    }

    fn has_fault(&self) -> bool {
        let audit = self.audit();
        let mut revealed_by = audit.fault.iter().flat_map(|fault| &fault.revealed_by);
        revealed_by.any(|&(stream, time)| audit.host[stream] >= time)
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        let mut audit = self.audit();
        let fault = audit.fault.take();
        audit.faults_taken += 1;
        audit.faulted_launch = fault.as_ref().map(|fault| fault.launch);
        Ok(fault.map(|fault| fault.error))
    }

    fn faulted_launch(&self) -> Option<u64> {
        self.audit().faulted_launch
    }

    fn create_stream(&self) -> Result<StreamHandle> {
        let streams = &mut self.audit().streams;
        streams.push(Clock::default());
        Ok(StreamHandle(streams.len() as u64 - 1))
    }

    fn synchronize_stream(&self, stream: StreamHandle) -> Result<()> {
        let mut audit = self.audit();
        let clock = audit.streams[stream.0 as usize];
        audit.finish(clock);
        Ok(())
    }

    fn record_event(
        &self,
        stream: StreamHandle,
        recycled: Option<EventHandle>,
        _: bool,
    ) -> Result<EventHandle> {
        let mut audit = self.audit();
        let moment = (audit.streams[stream.0 as usize], audit.now);
        let event = recycled.unwrap_or_else(|| {
            audit.events.push(moment);
            EventHandle(audit.events.len() as u64 - 1)
        });
        audit.events[event.0 as usize] = moment;
        Ok(event)
    }

    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        let mut audit = self.audit();
        let (clock, _) = audit.events[event.0 as usize];
        join(&mut audit.streams[stream.0 as usize], clock);
        audit.waits_between_streams += 1;
        Ok(())
    }

    fn synchronize_event(&self, event: EventHandle) -> Result<()> {
        let mut audit = self.audit();
        let (clock, _) = audit.events[event.0 as usize];
        audit.finish(clock);
        Ok(())
    }

    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration> {
        let events = &self.audit().events;
        Ok(events[end.0 as usize].1 - events[start.0 as usize].1)
    }

    fn create_graph(
        &self,
        _: StreamHandle,
        commands: &[Command<'_>],
    ) -> Result<Option<NativeGraph>> {
        let launches = commands.iter().filter_map(|command| match command {
            Command::Launch(launch) => Some(launch.number),
            _ => None,
        });
        let summary = GraphSummary {
            accesses: commands.iter().flat_map(accesses).collect(),
            launches: launches.collect(),
        };
        Ok(self.takes_graphs.then(|| Box::new(summary) as NativeGraph))
    }

    unsafe fn launch_graph(&self, stream: StreamHandle, graph: &NativeGraph) -> Result<()> {
        let (mut audit, summary) = (self.audit(), graph.downcast_ref::<GraphSummary>().unwrap());
        audit.queue(stream, &summary.accesses);
        if let Some(launch) = audit.fault_in_next_graph.take() {
            let fault = Fault::new("a graph's", ("", 0), Default::default(), String::new());
            audit.raise(fault.into(), summary.launches[launch], stream);
        }
        Ok(())
    }
}

#[test]
fn the_auditor_sees_a_missing_wait() {
    let mut audit = Audit {
        streams: vec![Clock::default(); 2],
        ..Audit::default()
    };
    audit.queue(StreamHandle(0), &[(0..8, true)]);
    audit.queue(StreamHandle(1), &[(8..16, true)]);
    assert!(audit.races.is_empty());
    audit.queue(StreamHandle(1), &[(4..12, false)]);
    assert_eq!(audit.races.len(), 1);
}
