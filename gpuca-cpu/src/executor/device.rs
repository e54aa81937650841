//! The CPU as a device. Each command has finished when `submit` returns, so streams and events have
//! nothing to do.

use super::{HostKernel, blocks, memory, panics, pool::WorkerPool};
use crate::{
    MAX_SHARED_BYTES,
    heap::{self, pointer},
    lock,
};
use gpuca_core::host::freeze;
use gpuca_runtime::{
    Error, Result,
    backend::{
        Allocation, BackendEntry, Capabilities, Command, Device, DeviceSettings, Limits,
        LoweredKernel, MemoryKind, Program, StreamHandle,
    },
};
use std::{
    num::NonZero,
    sync::{Arc, Mutex},
    thread,
};

inventory::submit! {
    BackendEntry {
        name: "cpu",
        rank: Some(0),
        open,
        diagnose: || Ok(format!("{} threads", core_count())),
    }
}

fn core_count() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Opens the CPU, which is device 0.
pub fn open(settings: &DeviceSettings) -> Result<Box<dyn Device>> {
    if settings.index != 0 {
        return Err(Error::Unavailable(format!(
            "the CPU is device 0; there is no device {}",
            settings.index
        )));
    }
    panics::install_hook();
    let pool = WorkerPool::new(settings.host_threads.unwrap_or_else(core_count))?;
    let capabilities = Capabilities {
        name: format!("CPU with {} threads", pool.size()),
        architecture: "cpu".into(),
        queues_work: false,
        limits: Limits::PORTABLE.with_shared_bytes(MAX_SHARED_BYTES),
    };
    Ok(Box::new(Cpu {
        capabilities,
        pool,
        fault: Mutex::new(None),
    }))
}

struct Cpu {
    capabilities: Capabilities,
    pool: WorkerPool,
    fault: Mutex<Option<Error>>,
}

// SAFETY: its memory is the heap, and each command has finished when it returns.
unsafe impl Device for Cpu {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>> {
        Ok(Box::new(HostKernel::new(kernel)))
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        Ok(heap::allocate(bytes, kind))
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: the caller's promise.
        unsafe { heap::free(allocation) }
    }

    fn recycle(&self, allocation: &Allocation) {
        freeze(pointer(allocation.address));
    }

    unsafe fn submit(&self, _: StreamHandle, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller's promise covers each kind of command.
        unsafe {
            match *command {
                Command::Launch(_) if self.has_fault() => {}
                Command::Launch(ref launch) => {
                    let fault = blocks::run(&self.pool, launch).err();
                    *lock(&self.fault) = fault.map(Error::from);
                }
                Command::Copy {
                    source,
                    destination,
                    bytes,
                } => memory::copy(&self.pool, source, destination, bytes),
                Command::Zero { destination, bytes } => {
                    memory::zero(&self.pool, destination, bytes)
                }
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
        // SAFETY: the caller's promise.
        unsafe {
            memory::copy(
                &self.pool,
                source.expose_provenance() as u64,
                destination,
                bytes,
            )
        };
        Ok(())
    }

    unsafe fn download(
        &self,
        _: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            memory::copy(
                &self.pool,
                source,
                destination.expose_provenance() as u64,
                bytes,
            )
        };
        Ok(())
    }

    fn has_fault(&self) -> bool {
        lock(&self.fault).is_some()
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        Ok(lock(&self.fault).take())
    }
}
