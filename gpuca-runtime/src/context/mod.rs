//! The state that all handles and buffers of one runtime share, under one lock.

mod compile;
#[allow(unsafe_code)]
mod exit;
mod faults;
mod limits;
#[allow(unsafe_code)]
mod queue;
mod wait;

use crate::{
    Checksum, Error, Result, RuntimeSettings,
    backend::{Device, EventHandle, IN_KERNEL},
    faults::Faults,
    host_thread::HostThread,
    pool::Pool,
    profiler::Profiler,
    programs::Programs,
    recording::Recording,
    region::Access,
    timeline::Timeline,
    tuning::Tuner,
};
use gpuca_core::host::BoundArgument;
use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicU64, Ordering::Relaxed},
};

pub(crate) struct Context {
    pub id: u64,
    pub backend: &'static str,
    pub settings: RuntimeSettings,
    pub tuner: Tuner,
    // Before the device, so that programs are dropped first.
    pub state: Mutex<State>,
    pub device: Box<dyn Device>,
}

pub(crate) struct State {
    pub timeline: Timeline,
    pub pool: Pool,
    pub programs: Programs,
    pub faults: Faults,
    pub recordings: Vec<Recording>,
    pub profiler: Option<Profiler>,
    /// Timed events that are free to be recorded again.
    pub spare_timers: Vec<EventHandle>,
    pub checksums: Vec<Checksum>,
    /// Scratch space for the accesses of one operation, so that queuing allocates nothing.
    pub accesses: Vec<Access>,
    /// Scratch space for the arguments of one launch. It is empty between launches.
    pub bound: Vec<BoundArgument<'static>>,
}

impl Context {
    pub fn new(
        backend: &'static str,
        device: Box<dyn Device>,
        settings: RuntimeSettings,
    ) -> Result<Arc<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let state = State {
            timeline: Timeline::new(&*device)?,
            pool: Pool::new(settings.memory_limit),
            programs: Default::default(),
            faults: Default::default(),
            recordings: Vec::new(),
            profiler: None,
            spare_timers: Vec::new(),
            checksums: Vec::new(),
            accesses: Vec::new(),
            bound: Vec::new(),
        };
        let context = Arc::new(Self {
            id: COUNT.fetch_add(1, Relaxed),
            backend,
            tuner: Tuner::new(&settings, backend, &device.capabilities().architecture),
            settings,
            state: Mutex::new(state),
            device,
        });
        context.watch_until_exit();
        Ok(context)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        // A kernel runs under its runtime's lock, so this would deadlock. With another runtime, a
        // nested kernel could swap its `Block` with the outer one's.
        assert!(!IN_KERNEL.get(), "a kernel cannot use a runtime");
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks for an action that a graph cannot capture, such as a wait. It is an error while this
    /// thread records one.
    pub fn lock_to(&self, action: &str) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        match state.recording() {
            None => Ok(state),
            Some(_) => Err(Error::Invalid(format!(
                "cannot {action} while a graph is being recorded: a graph holds only launches, \
                 fills and copies between buffers, pinned ones included"
            ))),
        }
    }
}

impl State {
    /// The graph that this thread is recording.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        self.recordings
            .iter_mut()
            .find(|recording| recording.thread == HostThread::current())
    }
}
