//! The memory of a runtime.
//!
//! A dropped buffer's block goes back to the pool at once, with its unfinished uses still noted.
//! Its next buffer's work is ordered after them like any other, which makes the pool
//! stream-ordered without a word to the device.
//!
//! Blocks are neither split nor joined, so buffers of many sizes would leave many behind. The pool
//! therefore keeps within a budget, and waits for the device if that is the only way to.

mod spares;
mod uses;

use crate::{
    Error, Result,
    backend::{ALLOCATION_ALIGN, Allocation, Device, MemoryKind},
    region::Access,
    timeline::Timeline,
};
use spares::Spares;
use std::{
    ops::{Index, IndexMut, Range},
    ptr::NonNull,
};
use uses::Uses;

/// How much of a device's memory a runtime holds, in bytes. Pinned host memory is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// What live buffers hold.
    pub in_use: usize,
    /// The most that live buffers have held.
    pub peak_in_use: usize,
    /// What the runtime has taken from the device: live buffers and the pool.
    pub reserved: usize,
    /// The most that the runtime has taken from the device.
    pub peak_reserved: usize,
    /// How often the runtime has asked the driver for memory, pinned memory included.
    pub allocations: u64,
}

/// One buffer among all that a block holds in turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tenant {
    block: usize,
    number: u64,
}

/// Consecutive bytes of one buffer.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub tenant: Tenant,
    pub addresses: Range<u64>,
}

pub(crate) struct Block {
    allocation: Allocation,
    pub uses: Uses,
    /// The number of its latest [`Tenant`].
    tenant: u64,
    /// Its buffer, and the graphs that use it.
    holders: usize,
    /// The stream that allocated it last.
    home: usize,
    /// How many loans the host has for reading, and for writing.
    loans: [usize; 2],
}

impl Block {
    pub fn kind(&self) -> MemoryKind {
        self.allocation.kind
    }

    /// The start of a pinned block.
    pub fn host(&self) -> NonNull<u8> {
        self.allocation
            .host
            .expect("the host can reach pinned memory")
    }
}

/// The memory of one kind.
#[derive(Default)]
struct Shelf {
    usage: MemoryUsage,
    spares: Spares,
    /// For how many more allocations it counts as short of memory, since it last shed blocks.
    shortage: u32,
}

impl Shelf {
    /// The most that it may reserve once it has made a block of this size.
    fn budget(&self, device: &dyn Device, size: usize) -> usize {
        // A GPU's driver is slow to allocate, and many streams overlap only with blocks of their own.
        let least = if device.capabilities().queues_work {
            64 << 20
        } else {
            1 << 20
        };
        let peak = self.usage.in_use.saturating_add(size);
        let peak = peak.max(self.usage.peak_in_use);
        peak.saturating_mul(RESERVE_FACTOR).max(least)
    }

    /// By how much another block of this size would take it past the limit.
    fn excess(&self, size: usize, limit: usize) -> usize {
        self.usage
            .reserved
            .saturating_add(size)
            .saturating_sub(limit)
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    blocks: Vec<Option<Block>>,
    vacant: Vec<usize>,
    /// By [`MemoryKind`].
    shelves: [Shelf; 2],
    tenants: u64,
    limit: Option<usize>,
}

impl Index<usize> for Pool {
    type Output = Block;

    fn index(&self, block: usize) -> &Block {
        self.blocks[block]
            .as_ref()
            .expect("a region's block is live")
    }
}

impl IndexMut<usize> for Pool {
    fn index_mut(&mut self, block: usize) -> &mut Block {
        self.blocks[block]
            .as_mut()
            .expect("a region's block is live")
    }
}

/// How many times its peak use the pool may reserve. One buffer at a time, of any sizes, comes to
/// need blocks that are each [`largest_fit`] apart, and those add up to three times the largest.
const RESERVE_FACTOR: usize = 4;

/// After shedding, streams share busy blocks for this many allocations. They would otherwise make
/// blocks of their own again at once, and shed those that they need next.
const SHORTAGE: u32 = 4096;

/// Rounds up by at most a sixteenth, so that buffers of nearly one size share blocks.
fn size_class(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 32).max(ALLOCATION_ALIGN);
    bytes
        .max(1)
        .checked_next_multiple_of(step)
        .filter(|&size| size <= isize::MAX as usize)
}

/// The largest block that serves a request: a larger one is better kept for a larger buffer.
fn largest_fit(size: usize) -> usize {
    size.saturating_add(size / 2)
}

/// The least size that a block of this size serves.
fn smallest_fit(size: usize) -> usize {
    size - size / 3
}

fn is_idle(blocks: &[Option<Block>], number: usize, timeline: &Timeline) -> bool {
    let block = blocks[number].as_ref();
    block.is_some_and(|block| block.uses.is_idle(timeline))
}

impl Pool {
    pub fn new(limit: Option<usize>) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn usage(&self) -> MemoryUsage {
        let counts = self.shelves.iter().map(|shelf| shelf.usage.allocations);
        MemoryUsage {
            allocations: counts.sum(),
            ..self.shelves[MemoryKind::Device as usize].usage
        }
    }

    fn shelf(&mut self, kind: MemoryKind) -> &mut Shelf {
        &mut self.shelves[kind as usize]
    }

    /// Gives the number and the address of a block with one holder.
    pub fn allocate(
        &mut self,
        device: &dyn Device,
        timeline: &Timeline,
        stream: usize,
        bytes: usize,
        kind: MemoryKind,
    ) -> Result<(usize, u64)> {
        let size = size_class(bytes).ok_or_else(|| self.out_of_memory(bytes, kind))?;
        let (shelf, blocks) = (&mut self.shelves[kind as usize], &self.blocks);
        let fits = || size..=largest_fit(size);
        // A busy block of another stream makes this stream wait for that, so it is the last choice.
        let is_ready = |number| is_idle(blocks, number, timeline);
        let mut spare = shelf.spares.take(fits(), stream, is_ready);
        shelf.shortage = shelf.shortage.saturating_sub(1);
        if spare.is_none()
            && (shelf.shortage > 0 || shelf.excess(size, shelf.budget(device, size)) > 0)
        {
            spare = shelf.spares.take(fits(), stream, |_| true);
        }
        let number = match spare {
            Some(number) => number,
            None => {
                self.make_way(device, timeline, size, kind)?;
                let mut number = self.grow(device, size, kind)?;
                if number.is_none() {
                    self.trim(device, timeline)?;
                    let exact = bytes.max(1).next_multiple_of(ALLOCATION_ALIGN);
                    number = self.grow(device, exact, kind)?;
                }
                number.ok_or_else(|| self.out_of_memory(bytes, kind))?
            }
        };
        self.tenants += 1;
        let tenant = self.tenants;
        let block = &mut self[number];
        (block.holders, block.home, block.tenant, block.loans) = (1, stream, tenant, [0; 2]);
        let allocation = block.allocation;
        device.recycle(&allocation);
        let usage = &mut self.shelf(kind).usage;
        usage.in_use += allocation.bytes;
        usage.peak_in_use = usage.peak_in_use.max(usage.in_use);
        Ok((number, allocation.address))
    }

    /// Frees what a new block of this size replaces, and what would break the budget.
    fn make_way(
        &mut self,
        device: &dyn Device,
        timeline: &Timeline,
        size: usize,
        kind: MemoryKind,
    ) -> Result<()> {
        // Buffers that keep growing would otherwise leave a trail of blocks behind.
        let (spares, blocks) = (&mut self.shelves[kind as usize].spares, &self.blocks);
        let trail = spares.outgrow(smallest_fit(size - 1)..=size - 1, |number| {
            is_idle(blocks, number, timeline)
        });
        self.free(device, trail);

        let shelf = self.shelf(kind);
        let budget = shelf.budget(device, size);
        if shelf.excess(size, budget) > 0 {
            timeline.drain(device)?;
            // More than it must, so that the next allocations need no wait.
            let excess = shelf.excess(size, budget - budget / RESERVE_FACTOR);
            let shed = shelf.spares.shed(excess);
            shelf.shortage = SHORTAGE;
            self.free(device, shed);
        }
        Ok(())
    }

    fn exceeds_limit(&self, held: usize, bytes: usize, kind: MemoryKind) -> bool {
        kind == MemoryKind::Device
            && self
                .limit
                .is_some_and(|limit| held.saturating_add(bytes) > limit)
    }

    fn grow(
        &mut self,
        device: &dyn Device,
        size: usize,
        kind: MemoryKind,
    ) -> Result<Option<usize>> {
        if self.exceeds_limit(self.usage().reserved, size, kind) {
            return Ok(None);
        }
        let Some(allocation) = device.allocate(size, kind)? else {
            return Ok(None);
        };
        let block = Block {
            allocation,
            uses: Uses::new(),
            tenant: 0,
            holders: 0,
            home: 0,
            loans: [0; 2],
        };
        let usage = &mut self.shelf(kind).usage;
        usage.allocations += 1;
        usage.reserved += allocation.bytes;
        usage.peak_reserved = usage.peak_reserved.max(usage.reserved);
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.blocks.push(None);
            self.blocks.len() - 1
        });
        self.blocks[number] = Some(block);
        Ok(Some(number))
    }

    fn out_of_memory(&self, bytes: usize, kind: MemoryKind) -> Error {
        let rounded = bytes
            .max(1)
            .checked_next_multiple_of(ALLOCATION_ALIGN)
            .unwrap_or(bytes);
        let limited = self.exceeds_limit(self.usage().in_use, rounded, kind);
        Error::OutOfMemory {
            requested: bytes,
            in_use: self.usage().in_use,
            limit: self.limit.filter(|_| limited),
        }
    }

    /// Waits until the device is idle, and gives it every spare block back.
    pub fn trim(&mut self, device: &dyn Device, timeline: &Timeline) -> Result<()> {
        timeline.drain(device)?;
        for kind in [MemoryKind::Device, MemoryKind::Host] {
            let all = self.shelf(kind).spares.shed(usize::MAX);
            self.free(device, all);
        }
        Ok(())
    }

    /// Frees blocks that were spare, all of whose uses must have finished.
    #[allow(unsafe_code)]
    fn free(&mut self, device: &dyn Device, numbers: Vec<usize>) {
        for number in numbers {
            let allocation = self[number].allocation;
            self.blocks[number] = None;
            self.vacant.push(number);
            self.shelf(allocation.kind).usage.reserved -= allocation.bytes;
            // SAFETY: nothing holds the block, and its uses have finished.
            unsafe { device.free(allocation) };
        }
    }

    fn tenant(&self, block: usize) -> Tenant {
        let number = self[block].tenant;
        Tenant { block, number }
    }

    /// The memory of an access, as a part of the buffer that holds it now.
    pub fn stretch(&self, access: &Access) -> Stretch {
        Stretch {
            tenant: self.tenant(access.block),
            addresses: access.addresses.clone(),
        }
    }

    /// Whether the buffer, or a graph that uses it, still exists.
    pub fn has(&self, tenant: Tenant) -> bool {
        let block = self.blocks[tenant.block].as_ref();
        block.is_some_and(|block| block.holders > 0 && block.tenant == tenant.number)
    }

    pub fn hold(&mut self, block: usize) {
        self[block].holders += 1;
    }

    /// Gives the tenant that leaves, if this was the last holder.
    pub fn release(&mut self, number: usize) -> Option<Tenant> {
        let block = &mut self[number];
        block.holders -= 1;
        if block.holders > 0 {
            return None;
        }
        let (Allocation { bytes, kind, .. }, home) = (block.allocation, block.home);
        let shelf = self.shelf(kind);
        shelf.usage.in_use -= bytes;
        shelf.spares.put(bytes, home, number);
        Some(self.tenant(number))
    }

    /// Notes that the host borrows a pinned block, and gives its start.
    pub fn lend(&mut self, block: usize, writes: bool) -> NonNull<u8> {
        self[block].loans[usize::from(writes)] += 1;
        self[block].host()
    }

    pub fn end_loan(&mut self, block: usize, writes: bool) {
        self[block].loans[usize::from(writes)] -= 1;
    }

    pub fn conflicts_with_loan(&self, access: &Access) -> bool {
        let [readers, writers] = self[access.block].loans;
        writers > 0 || (readers > 0 && access.writes)
    }
}
