//! A queued launch allocates nothing on the host, and a long chain leaves its memory flat.

use gpuca::{Error, Result, RuntimeSettings, prelude::*};
use gpuca_runtime::backend::{
    Allocation, Capabilities, Command, Device, DeviceSettings, LoweredKernel, MemoryKind, Program,
    StreamHandle,
};
use gpuca_tests::on_backends;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::Arc,
};

on_backends!(a_warm_chain_allocates_nothing; cuda);

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.realloc(memory, layout, size) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Packs a launch's arguments as a GPU's back end does, and runs nothing.
struct Idle(Box<dyn Device>, Capabilities);

impl Idle {
    fn new(cpu: Box<dyn Device>) -> Self {
        let capabilities = Capabilities {
            queues_work: true,
            ..cpu.capabilities().clone()
        };
        Self(cpu, capabilities)
    }
}

// SAFETY: its memory is the CPU's, and its one test downloads nothing.
unsafe impl Device for Idle {
    fn capabilities(&self) -> &Capabilities {
        &self.1
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>> {
        self.0.compile(kernel)
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        self.0.allocate(bytes, kind)
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: the caller's promise.
        unsafe { self.0.free(allocation) }
    }

    unsafe fn submit(&self, _: StreamHandle, command: &Command<'_>) -> Result<()> {
        if let Command::Launch(launch) = command {
            launch.pack_arguments(&mut [0; 256]);
        }
        Ok(())
    }

    unsafe fn upload(&self, _: StreamHandle, _: *const u8, _: u64, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn download(&self, _: StreamHandle, _: u64, _: *mut u8, _: usize) -> Result<()> {
        Ok(())
    }

    fn has_fault(&self) -> bool {
        false
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        Ok(None)
    }
}

struct Offset;

#[gpuca_kernel(Offset, default_kernel, max_threads = N, instances = [32, 64])]
fn offset<const N: usize>(
    #[specialize] factor: u32,
    add: Option<u32>,
    input: &[u32],
    output: Items<u32>,
) {
    for (i, output) in output {
        *output = input[i] * factor + add.unwrap_or(0);
    }
}

fn a_warm_chain_allocates_nothing(rt: &Runtime) -> Result<()> {
    let (stream, mut total, mut event) = (rt.stream()?, rt.zeroed(8)?, gpuca::Event::new());
    let mut round = |round: usize| {
        let temporary = stream.zeroed(8)?;
        Offset::run_tuned(
            rt,
            Grid::items(8).record_event(&mut event),
            2,
            Some(1),
            &temporary,
            &mut total,
        )?;
        stream.wait_event(&event)?;
        if round % 100 == 99 {
            rt.synchronize()
        } else {
            Ok(())
        }
    };
    (0..200).try_for_each(&mut round)?;
    let (allocations, usage) = (ALLOCATIONS.get(), rt.memory_usage());
    assert!(allocations > 0);
    (0..if rt.backend() == "cuda" {
        100_000
    } else {
        10_000
    })
        .try_for_each(round)?;
    assert_eq!((ALLOCATIONS.get(), rt.memory_usage()), (allocations, usage));
    Ok(())
}

#[test]
fn the_runtime_allocates_nothing_for_a_warm_chain() -> Result<()> {
    let device = Idle::new(gpuca_cpu::executor::open(&DeviceSettings::default())?);
    a_warm_chain_allocates_nothing(&Runtime::with_device(
        "idle",
        Box::new(device),
        RuntimeSettings::default(),
    )?)
}
