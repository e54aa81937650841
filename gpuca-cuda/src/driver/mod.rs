//! The `Device` that runs on NVIDIA's driver.
//!
//! Any thread may call an entry point, so each makes the context current first, and restores the
//! thread's own at the end. Every stream and event that the runtime passes was made by this device,
//! and lives as long as it does.

mod context;
mod gpu;
mod graph;
mod handles;
mod kernel;
mod loaded;
mod mailbox;
mod memory;
mod survey;
mod sys;

use std::{
    any::Any,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use gpuca_runtime::{
    Error, Result,
    backend::{
        self, Allocation, Capabilities, Command, Device, DeviceSettings, EventHandle,
        LoweredKernel, MemoryKind, NativeGraph, StreamHandle,
    },
    cache::Cache,
};

pub use self::survey::describe;
use self::{
    gpu::Gpu, graph::Graph, handles::Handles, kernel::CompiledKernel, loaded::Scratch,
    mailbox::Mailbox,
};

pub fn open(settings: &DeviceSettings) -> Result<Box<dyn Device>> {
    let (index, count) = (settings.index, survey::count()?);
    if index >= count {
        return Err(Error::System(format!(
            "there is no GPU {index}: the driver sees {count}"
        )));
    }
    let unusable = |error| Error::System(format!("GPU {index} cannot be used: {error}"));
    open_gpu(settings).map_err(unusable)
}

fn open_gpu(settings: &DeviceSettings) -> Result<Box<dyn Device>> {
    let gpu = Gpu::get(settings.index)?;
    let _current = gpu.enter()?;
    let handles = Handles::new(gpu);
    let own_stream = handles.stream()?;
    Ok(Box::new(Cuda {
        gpu,
        cache: Arc::new(Cache::new(settings.cache_dir.clone())),
        // SAFETY: the stream was just made on this GPU, whose context is current.
        mailbox: unsafe { Mailbox::new(gpu, own_stream.0 as _) }?,
        handles,
        own_stream,
        scratch: Mutex::default(),
    }))
}

/// No lock here guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Cuda {
    gpu: &'static Gpu,
    cache: Arc<Cache>,
    mailbox: Mailbox,
    handles: Handles,
    /// The stream on which the mailbox is set up and cleared.
    own_stream: StreamHandle,
    scratch: Mutex<Scratch>,
}

impl Cuda {
    /// # Safety
    /// The context is current. Both ranges are valid and free of conflicts until the copy has run.
    unsafe fn copy(
        &self,
        stream: StreamHandle,
        source: u64,
        destination: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyAsync(destination, source, bytes, stream.0 as _) }.or_cannot("copy")
    }
}

// SAFETY: each method is the driver call with the same meaning.
unsafe impl Device for Cuda {
    fn capabilities(&self) -> &Capabilities {
        &self.gpu.capabilities
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn backend::Program>> {
        let (number, status) = (self.mailbox.register(kernel), self.mailbox.status_address());
        let compiled =
            CompiledKernel::new(self.gpu, Arc::clone(&self.cache), kernel, number, status)?;
        Ok(Box::new(compiled))
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        memory::allocate(self.gpu, bytes, kind)
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: the caller's promise.
        unsafe { memory::free(self.gpu, allocation) }
    }

    fn make_current(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.gpu.enter()?))
    }

    unsafe fn submit(&self, stream: StreamHandle, command: &Command<'_>) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the caller's promise.
        unsafe {
            match *command {
                Command::Launch(ref launch) => {
                    let compiled = launch.program::<CompiledKernel>();
                    compiled.launch(stream.0 as _, launch, &mut lock(&self.scratch))
                }
                Command::Copy {
                    source,
                    destination,
                    bytes,
                } => self.copy(stream, source, destination, bytes),
                Command::Zero { destination, bytes } => {
                    sys::cuMemsetD8Async(destination, 0, bytes, stream.0 as _)
                        .or_cannot("zero memory")
                }
            }
        }
    }

    unsafe fn upload(
        &self,
        stream: StreamHandle,
        source: *const u8,
        destination: u64,
        bytes: usize,
    ) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the caller's promise. The driver stages pageable memory before it returns.
        unsafe { self.copy(stream, source as u64, destination, bytes) }?;
        if memory::is_pinned(source) {
            self.synchronize_stream(stream)?;
        }
        Ok(())
    }

    unsafe fn download(
        &self,
        stream: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the caller's promise, and the wait follows.
        unsafe { self.copy(stream, source, destination as u64, bytes) }?;
        self.synchronize_stream(stream)
    }

    fn has_fault(&self) -> bool {
        self.mailbox.print();
        self.mailbox.has_fault()
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        let _current = self.gpu.enter()?;
        // SAFETY: the stream is this device's, the context is current, and the runtime has waited.
        let fault = unsafe { self.mailbox.take_fault(self.own_stream.0 as _) }?;
        Ok(fault.map(Error::from))
    }

    fn faulted_launch(&self) -> Option<u64> {
        Some(self.mailbox.faulted_launch())
    }

    fn create_stream(&self) -> Result<StreamHandle> {
        self.handles.stream()
    }

    fn synchronize_stream(&self, stream: StreamHandle) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the stream is this device's.
        unsafe { sys::cuStreamSynchronize(stream.0 as _) }.or_cannot("wait for a stream")
    }

    fn record_event(
        &self,
        stream: StreamHandle,
        recycled: Option<EventHandle>,
        timed: bool,
    ) -> Result<EventHandle> {
        let _current = self.gpu.enter()?;
        let event = recycled.map_or_else(|| self.handles.event(timed), Ok)?;
        // SAFETY: both are this device's.
        unsafe { sys::cuEventRecord(event.0 as _, stream.0 as _) }.or_cannot("record an event")?;
        Ok(event)
    }

    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: both are this device's.
        unsafe { sys::cuStreamWaitEvent(stream.0 as _, event.0 as _, 0) }
            .or_cannot("make a stream wait for an event")
    }

    fn synchronize_event(&self, event: EventHandle) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the event is this device's.
        unsafe { sys::cuEventSynchronize(event.0 as _) }.or_cannot("wait for an event")
    }

    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration> {
        let _current = self.gpu.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both are this device's.
        unsafe { sys::cuEventElapsedTime(&mut milliseconds, start.0 as _, end.0 as _) }
            .or_cannot("read a timer")?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }

    fn prepare(&self, command: &Command<'_>) -> Result<()> {
        let Command::Launch(launch) = command else {
            return Ok(());
        };
        let _current = self.gpu.enter()?;
        launch
            .program::<CompiledKernel>()
            .prepare(launch, &mut lock(&self.scratch))
    }

    fn create_graph(
        &self,
        stream: StreamHandle,
        commands: &[Command<'_>],
    ) -> Result<Option<NativeGraph>> {
        // No module may load during the capture.
        commands
            .iter()
            .try_for_each(|command| self.prepare(command))?;
        let _current = self.gpu.enter()?;
        // SAFETY: the stream is this device's, and a captured command does not run.
        let graph = unsafe {
            let queue = || (commands.iter()).try_for_each(|command| self.submit(stream, command));
            Graph::capture(self.gpu, stream.0 as _, queue)
        }?;
        Ok(Some(Box::new(graph)))
    }

    unsafe fn launch_graph(&self, stream: StreamHandle, graph: &NativeGraph) -> Result<()> {
        let graph: &Graph = graph
            .downcast_ref()
            .expect("core gives a device its own graphs");
        let _current = self.gpu.enter()?;
        // SAFETY: the caller's promise.
        unsafe { graph.launch(stream.0 as _) }
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        self.mailbox.print();
    }
}
