//! Runs rustc's build of a launch on copies of the buffers that it may write.

use crate::{budget::Reservation, job::Job, plan::Plan};
use gpuca_core::host::freeze;
use gpuca_cpu::executor::{HostKernel, run_quietly};
use gpuca_runtime::{
    Fault,
    backend::{ALLOCATION_ALIGN, Extent, Launch},
};

pub struct HostRun {
    pub fault: Option<Box<Fault>>,
    /// For each buffer of the job that is writable and not empty.
    copies: Vec<Option<Replica>>,
    _reservation: Reservation,
}

/// A buffer's bytes, aligned as they were.
struct Replica {
    storage: Vec<u8>,
    skipped: usize,
}

impl Replica {
    fn new(bytes: &[u8], address: u64) -> Self {
        let mut storage = Vec::<u8>::with_capacity(bytes.len() + ALLOCATION_ALIGN);
        let skipped = (address as usize).wrapping_sub(storage.as_ptr().addr()) % ALLOCATION_ALIGN;
        storage.resize(skipped, 0);
        storage.extend_from_slice(bytes);
        Self { storage, skipped }
    }

    fn start(&mut self) -> *mut u8 {
        self.storage.as_mut_ptr().wrapping_add(self.skipped)
    }
}

impl HostRun {
    /// On the plan's grid. `None` if it cannot run here.
    pub fn new(job: &Job<'_>, host_kernel: &HostKernel, plan: &Plan) -> Option<Self> {
        let writable = job.buffers.iter().filter(|buffer| buffer.is_writable);
        let bytes = writable.map(|buffer| buffer.view.bytes.len()).sum();
        if job.budget.refusal().is_some() || !job.budget.has_room_for(bytes) {
            return None;
        }
        let mut reservation = Reservation::new(&job.budget);
        reservation.set(bytes);
        job.progress.announce("rustc's build runs");
        let mut addresses = vec![None; job.launch.arguments.len()];
        let copies = job.buffers.iter().map(|buffer| {
            let bytes = buffer.view.bytes;
            let argument = buffer
                .argument
                .filter(|_| buffer.is_writable && !bytes.is_empty())?;
            Some((argument, Replica::new(bytes, buffer.address)))
        });
        let mut copies: Vec<_> = copies.collect();
        for (argument, copy) in copies.iter_mut().flatten() {
            addresses[*argument] = Some(copy.start().expose_provenance() as u64);
        }
        let arguments = job.launch.arguments.iter().zip(addresses);
        let arguments = arguments.map(|(argument, address)| argument.relocated(address));
        let launch = Launch {
            program: host_kernel,
            extent: Extent::Blocks(plan.grid),
            runs: plan.runs.clone(),
            arguments: &arguments.collect::<Vec<_>>(),
            ..*job.launch
        };
        // SAFETY: the runtime has validated the launch, and a plan has another grid only where the
        // back end may choose it. The kernel writes only to copies, which hold the same values.
        let fault = unsafe { run_quietly(&launch) }?.err();
        let copies = copies.into_iter().map(|copy| {
            let (_, mut copy) = copy?;
            // The kernel has left padding undefined.
            freeze(copy.start());
            Some(copy)
        });
        Some(Self {
            fault,
            copies: copies.collect(),
            _reservation: reservation,
        })
    }

    pub fn buffer(&self, index: usize) -> Option<&[u8]> {
        let copy = self.copies[index].as_ref()?;
        Some(&copy.storage[copy.skipped..])
    }
}
