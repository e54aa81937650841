//! Receives faults and prints. The layouts are those of `dialect/prelude`.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{
            AtomicU32, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
    {array, mem},
};

use crate::dialect::PRINT_RING_WORDS;
use gpuca_ir::{LocationId, MAX_FAULT_WORDS, MessageId};
use gpuca_runtime::{
    Error, Fault, Result,
    backend::{Allocation, LoweredKernel, MemoryKind, ThreadPosition},
};

use super::{
    gpu::Gpu,
    lock, memory,
    sys::{self, Handle},
};

#[repr(C)]
#[derive(Default)]
struct Status {
    faulted: u64,
    print_words_granted: u64,
    print_words_placed: u64,
    mailbox: u64,
}

/// Atomic throughout, since kernels write it at any time.
#[repr(C)]
struct Slots {
    faulted: AtomicU32,
    kernel: AtomicU32,
    message: AtomicU32,
    location: AtomicU32,
    run: AtomicU32,
    block: [AtomicU32; 3],
    thread: [AtomicU32; 3],
    word_count: AtomicU32,
    launch: AtomicU64,
    words: [AtomicU64; MAX_FAULT_WORDS],
    print_words_read: AtomicU64,
    prints_lost: AtomicU64,
    print_ring: [AtomicU64; PRINT_RING_WORDS],
}

pub struct Mailbox {
    status: Owned,
    slots: Owned,
    /// Indexed by the number that launches pass. The lock also serialises readers of the print
    /// ring.
    kernels: Mutex<Vec<Arc<LoweredKernel>>>,
}

impl Mailbox {
    /// # Safety
    /// `stream` is a stream of this GPU.
    pub unsafe fn new(gpu: &'static Gpu, stream: Handle) -> Result<Self> {
        let mailbox = Self {
            status: Owned::new(gpu, size_of::<Status>(), MemoryKind::Device)?,
            slots: Owned::new(gpu, size_of::<Slots>(), MemoryKind::Host)?,
            kernels: Mutex::default(),
        };
        let status = Status {
            mailbox: mailbox.slots.allocation.address,
            ..Status::default()
        };
        let (destination, source) = (mailbox.status_address(), &raw const status as u64);
        // SAFETY: both allocations are new and of these sizes, and `status` outlives the wait.
        unsafe {
            (status.mailbox as *mut Slots).write_bytes(0, 1);
            let action = "set up the fault record";
            sys::cuMemcpyAsync(destination, source, size_of::<Status>(), stream)
                .or_cannot(action)?;
            sys::cuStreamSynchronize(stream).or_cannot(action)?;
        }
        Ok(mailbox)
    }

    pub fn status_address(&self) -> u64 {
        self.status.allocation.address
    }

    /// Returns the number that identifies the kernel in its faults and prints.
    pub fn register(&self, kernel: &Arc<LoweredKernel>) -> u32 {
        let mut kernels = lock(&self.kernels);
        kernels.push(Arc::clone(kernel));
        kernels.len() as u32 - 1
    }

    pub fn has_fault(&self) -> bool {
        self.slots().faulted.load(Acquire) != 0
    }

    /// The number of the launch that has recorded the last fault.
    pub fn faulted_launch(&self) -> u64 {
        self.slots().launch.load(Relaxed)
    }

    /// Gives the first fault, and lets launches run again.
    ///
    /// # Safety
    /// `stream` is a stream of this GPU, whose context is current, and no kernel is running.
    pub unsafe fn take_fault(&self, stream: Handle) -> Result<Option<Fault>> {
        let slots = self.slots();
        if !self.has_fault() {
            return Ok(None);
        }
        let read = |slot: &AtomicU32| slot.load(Relaxed);
        let kernel = Arc::clone(&lock(&self.kernels)[read(&slots.kernel) as usize]);
        let words = &slots.words[..read(&slots.word_count) as usize];
        let words: Vec<_> = words.iter().map(|word| word.load(Relaxed)).collect();
        let location = kernel.module[LocationId(read(&slots.location))];
        let position = ThreadPosition {
            run: read(&slots.run),
            block: array::from_fn(|axis| read(&slots.block[axis])),
            thread: array::from_fn(|axis| read(&slots.thread[axis])),
        };
        let message = kernel.module[MessageId(read(&slots.message))].render(&words);

        let flag = self.status_address() + mem::offset_of!(Status, faulted) as u64;
        // SAFETY: the flag lies within the status.
        unsafe {
            sys::cuMemsetD8Async(flag, 0, size_of::<u32>(), stream).or_cannot("clear a fault")?;
            sys::cuStreamSynchronize(stream).or_cannot("clear a fault")?;
        }
        // Clear this last: as long as the device's flag makes launches do nothing, the host must
        // see a fault.
        slots.faulted.store(0, Release);
        let source = (location.file, location.line);
        Ok(Some(Fault::new(&kernel.name, source, position, message)))
    }

    /// Prints the records that are complete.
    pub fn print(&self) {
        let slots = self.slots();
        let word = |at: u64| &slots.print_ring[at as usize % PRINT_RING_WORDS];
        let next_length = || word(slots.print_words_read.load(Relaxed)).load(Acquire);
        if next_length() == 0 {
            return;
        }
        let kernels = lock(&self.kernels);
        while let length @ 1.. = next_length() {
            let start = slots.print_words_read.load(Relaxed);
            let record = (start..start + length).map(|at| word(at).swap(0, Relaxed));
            let record: Vec<_> = record.collect();
            slots.print_words_read.store(start + length, Release);
            let [_, kernel, message, words @ ..] = record.as_slice() else {
                continue;
            };
            let module = &kernels[*kernel as usize].module;
            let text = module[MessageId((message >> 1) as u32)].render(words);
            match message & 1 {
                0 => print!("{text}"),
                _ => eprint!("{text}"),
            }
        }
        if slots.prints_lost.swap(0, Relaxed) != 0 {
            eprintln!(
                "gpuca: kernels printed more between two waits than fits; some of it is lost"
            );
        }
    }

    fn slots(&self) -> &Slots {
        // SAFETY: `new` zeroed this host memory, which lives as long as `self`.
        unsafe { &*(self.slots.allocation.address as *const Slots) }
    }
}

/// Memory that is freed with the mailbox, after the last kernel has finished.
struct Owned {
    gpu: &'static Gpu,
    allocation: Allocation,
}

impl Owned {
    fn new(gpu: &'static Gpu, bytes: usize, kind: MemoryKind) -> Result<Self> {
        let allocation = memory::allocate(gpu, bytes, kind)?;
        let full = || Error::Unavailable("the GPU has no memory left".to_owned());
        Ok(Self {
            gpu,
            allocation: allocation.ok_or_else(full)?,
        })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: it is ours, and a device is idle when it is dropped.
        unsafe { memory::free(self.gpu, self.allocation) }
    }
}
