//! The checker as a device. It finishes each command before it returns.

use crate::{
    compile::Rounding,
    executable::{Executable, Stage},
    job::Job,
    launch,
    memory::Heap,
};
use gpuca_cpu::{MAX_SHARED_BYTES, executor::HostKernel, lock};
use gpuca_runtime::{
    Error, Result,
    backend::{
        self, Allocation, BackendEntry, Capabilities, Command, Device, DeviceSettings, Launch,
        Limits, LoweredKernel, MemoryKind, StreamHandle,
    },
};
use std::sync::{Arc, Mutex};

inventory::submit! {
    BackendEntry {
        name: "check",
        rank: None,
        open,
        diagnose: || Ok("an interpreter that checks kernels for races; it needs nothing".into()),
    }
}

struct Checker {
    capabilities: Capabilities,
    stage: Stage,
    heap: Mutex<Heap>,
    fault: Mutex<Option<Error>>,
}

fn open(settings: &DeviceSettings) -> Result<Box<dyn Device>> {
    if settings.index != 0 {
        return Err(Error::Unavailable(format!(
            "the checker has only device 0, not {}",
            settings.index
        )));
    }
    Ok(Box::new(Checker {
        capabilities: Capabilities {
            name: "the checker".into(),
            architecture: "check".into(),
            queues_work: false,
            limits: Limits::PORTABLE.with_shared_bytes(MAX_SHARED_BYTES),
        },
        stage: Stage::from_environment()?,
        heap: Mutex::default(),
        fault: Mutex::default(),
    }))
}

/// A kernel compiled both ways: for the interpreter, and by rustc for the host.
struct CheckedKernel(Executable, HostKernel);

impl backend::Program for CheckedKernel {}

impl Checker {
    /// # Safety
    /// The host does not use the launch's memory in a conflicting way meanwhile.
    unsafe fn launch(&self, launch: &Launch<'_>) {
        let mut heap = lock(&self.heap);
        // SAFETY: the caller promises it.
        let job = Job::new(launch, |address, bytes| unsafe {
            heap.view(address, bytes)
        });
        let CheckedKernel(executable, host_kernel) = launch.program();
        let (results, error) = launch::check(&job, executable, host_kernel);
        let buffers = job.buffers.iter().zip(results);
        let changes =
            buffers.filter_map(|(buffer, memory)| Some((buffer.address, memory?.changes())));
        let changes: Vec<_> = changes.collect();
        drop(job);
        for (address, changes) in changes {
            for change in changes {
                // SAFETY: the launch may write this buffer.
                unsafe { heap.apply(address, change) };
            }
        }
        *lock(&self.fault) = error;
    }
}

// SAFETY: its memory is the heap, and each command has finished when it returns.
unsafe impl Device for Checker {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn backend::Program>> {
        match Executable::new(kernel, self.stage, Rounding::Ieee) {
            Ok(executable) => Ok(Box::new(CheckedKernel(executable, HostKernel::new(kernel)))),
            Err(reason) => Err(Error::compile(&kernel.name, reason)),
        }
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        Ok(lock(&self.heap).allocate(bytes, kind))
    }

    unsafe fn free(&self, allocation: Allocation) {
        lock(&self.heap).free(allocation.address);
    }

    fn recycle(&self, allocation: &Allocation) {
        lock(&self.heap).forget_writes(allocation.address);
    }

    fn lend(&self, address: u64, bytes: usize) {
        lock(&self.heap).count_as_written(address, bytes);
    }

    unsafe fn submit(&self, _: StreamHandle, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller promises that nothing else uses the command's memory.
        unsafe {
            match *command {
                Command::Launch(_) if self.has_fault() => {}
                Command::Launch(ref launch) => self.launch(launch),
                Command::Copy {
                    source,
                    destination,
                    bytes,
                } => lock(&self.heap).copy(source, destination, bytes),
                Command::Zero { destination, bytes } => lock(&self.heap).zero(destination, bytes),
            }
        }
        Ok(())
    }

    unsafe fn upload(
        &self,
        _: StreamHandle,
        source: *const u8,
        destination: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promises are those that the heap asks for.
        unsafe { lock(&self.heap).write(source, destination, bytes) };
        Ok(())
    }

    unsafe fn download(
        &self,
        _: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promises are those that the heap asks for.
        unsafe { lock(&self.heap).read(source, destination, bytes) };
        Ok(())
    }

    fn has_fault(&self) -> bool {
        lock(&self.fault).is_some()
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        Ok(lock(&self.fault).take())
    }
}
