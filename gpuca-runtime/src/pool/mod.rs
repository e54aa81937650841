//! The memory of a runtime.
//!
//! It is a caching allocator. A dropped buffer's block goes on the free list at once, and keeps the
//! record of its unfinished uses. The next buffer's work is ordered after those like any other
//! conflict, so the pool is stream-ordered without a call to the driver.
//!
//! Blocks are neither split nor merged, so buffers of many sizes would leave many free blocks. The
//! pool therefore has a budget, and waits for the device if it must free blocks to keep it.

mod free_list;
mod uses;

use crate::{
    Error, Result,
    backend::{ALLOCATION_ALIGN, Allocation, Device, MemoryKind},
    region::Access,
    timeline::Timeline,
};
use free_list::FreeList;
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

/// Identifies a buffer. Unlike the number of its block, it is never reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BufferId {
    block: usize,
    generation: u64,
}

/// Consecutive bytes of one buffer.
#[derive(Clone)]
pub(crate) struct BufferRange {
    pub buffer: BufferId,
    pub addresses: Range<u64>,
}

pub(crate) struct Block {
    allocation: Allocation,
    pub uses: Uses,
    /// The generation of its latest buffer.
    generation: u64,
    /// The reference count: its buffer, and the graphs that use it.
    references: usize,
    /// The stream that allocated it last.
    last_stream: usize,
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
struct Heap {
    usage: MemoryUsage,
    free_list: FreeList,
    /// How many more allocations count as under memory pressure, after the last eviction.
    pressure: u32,
}

impl Heap {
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
    heaps: [Heap; 2],
    generations: u64,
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

/// How many times its peak use the pool may reserve. A program that holds one buffer at a time, of
/// any size, ends up with blocks whose sizes grow by the factor of [`largest_fit`]. Those add up to
/// three times the largest.
const RESERVE_FACTOR: usize = 4;

/// For this many allocations after an eviction, a stream takes another's busy block before it makes
/// a new one. Otherwise each stream would at once allocate its own again, and evict those that are
/// needed next.
const PRESSURE_ALLOCATIONS: u32 = 4096;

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
        let counts = self.heaps.iter().map(|heap| heap.usage.allocations);
        MemoryUsage {
            allocations: counts.sum(),
            ..self.heaps[MemoryKind::Device as usize].usage
        }
    }

    fn heap(&mut self, kind: MemoryKind) -> &mut Heap {
        &mut self.heaps[kind as usize]
    }

    /// Gives the number and the address of a block with one reference.
    pub fn allocate(
        &mut self,
        device: &dyn Device,
        timeline: &Timeline,
        stream: usize,
        bytes: usize,
        kind: MemoryKind,
    ) -> Result<(usize, u64)> {
        let size = size_class(bytes).ok_or_else(|| self.out_of_memory(bytes, kind))?;
        let (heap, blocks) = (&mut self.heaps[kind as usize], &self.blocks);
        let fits = || size..=largest_fit(size);
        // A busy block of another stream makes this stream wait for that, so it is the last choice.
        let is_ready = |number| is_idle(blocks, number, timeline);
        let mut reused = heap.free_list.take(fits(), stream, is_ready);
        heap.pressure = heap.pressure.saturating_sub(1);
        if reused.is_none()
            && (heap.pressure > 0 || heap.excess(size, heap.budget(device, size)) > 0)
        {
            reused = heap.free_list.take(fits(), stream, |_| true);
        }
        let number = match reused {
            Some(number) => number,
            None => {
                self.evict_for(device, timeline, size, kind)?;
                let mut number = self.grow(device, size, kind)?;
                if number.is_none() {
                    self.trim(device, timeline)?;
                    let exact = bytes.max(1).next_multiple_of(ALLOCATION_ALIGN);
                    number = self.grow(device, exact, kind)?;
                }
                number.ok_or_else(|| self.out_of_memory(bytes, kind))?
            }
        };
        self.generations += 1;
        let generation = self.generations;
        let block = &mut self[number];
        (
            block.references,
            block.last_stream,
            block.generation,
            block.loans,
        ) = (1, stream, generation, [0; 2]);
        let allocation = block.allocation;
        device.recycle(&allocation);
        let usage = &mut self.heap(kind).usage;
        usage.in_use += allocation.bytes;
        usage.peak_in_use = usage.peak_in_use.max(usage.in_use);
        Ok((number, allocation.address))
    }

    /// Before a block of this size is made, frees the slightly smaller ones that it supersedes, and
    /// any that would exceed the budget.
    fn evict_for(
        &mut self,
        device: &dyn Device,
        timeline: &Timeline,
        size: usize,
        kind: MemoryKind,
    ) -> Result<()> {
        // Buffers that keep growing would otherwise leave a trail of blocks behind.
        let (free_list, blocks) = (&mut self.heaps[kind as usize].free_list, &self.blocks);
        let trail = free_list.supersede(smallest_fit(size - 1)..=size - 1, |number| {
            is_idle(blocks, number, timeline)
        });
        self.free(device, trail);

        let heap = self.heap(kind);
        let budget = heap.budget(device, size);
        if heap.excess(size, budget) > 0 {
            timeline.drain(device)?;
            // Evict more than is needed, so that the next allocations need not wait.
            let excess = heap.excess(size, budget - budget / RESERVE_FACTOR);
            let evicted = heap.free_list.evict(excess);
            heap.pressure = PRESSURE_ALLOCATIONS;
            self.free(device, evicted);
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
            generation: 0,
            references: 0,
            last_stream: 0,
            loans: [0; 2],
        };
        let usage = &mut self.heap(kind).usage;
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

    /// Waits until the device is idle, and gives it every free block back.
    pub fn trim(&mut self, device: &dyn Device, timeline: &Timeline) -> Result<()> {
        timeline.drain(device)?;
        for kind in [MemoryKind::Device, MemoryKind::Host] {
            let all = self.heap(kind).free_list.evict(usize::MAX);
            self.free(device, all);
        }
        Ok(())
    }

    /// Returns blocks from the free list to the device. All their uses must have finished.
    #[allow(unsafe_code)]
    fn free(&mut self, device: &dyn Device, numbers: Vec<usize>) {
        for number in numbers {
            let allocation = self[number].allocation;
            self.blocks[number] = None;
            self.vacant.push(number);
            self.heap(allocation.kind).usage.reserved -= allocation.bytes;
            // SAFETY: nothing holds the block, and its uses have finished.
            unsafe { device.free(allocation) };
        }
    }

    fn buffer_in(&self, block: usize) -> BufferId {
        let generation = self[block].generation;
        BufferId { block, generation }
    }

    /// The range of an access, in the buffer that has its block now.
    pub fn buffer_range(&self, access: &Access) -> BufferRange {
        BufferRange {
            buffer: self.buffer_in(access.block),
            addresses: access.addresses.clone(),
        }
    }

    /// Whether the buffer, or a graph that uses it, still exists.
    pub fn has(&self, buffer: BufferId) -> bool {
        let block = self.blocks[buffer.block].as_ref();
        block.is_some_and(|block| block.references > 0 && block.generation == buffer.generation)
    }

    pub fn retain(&mut self, block: usize) {
        self[block].references += 1;
    }

    /// Drops a reference. If it was the last, the block becomes free, and this gives the buffer
    /// that has ended.
    pub fn release(&mut self, number: usize) -> Option<BufferId> {
        let block = &mut self[number];
        block.references -= 1;
        if block.references > 0 {
            return None;
        }
        let (Allocation { bytes, kind, .. }, last_stream) = (block.allocation, block.last_stream);
        let heap = self.heap(kind);
        heap.usage.in_use -= bytes;
        heap.free_list.put(bytes, last_stream, number);
        Some(self.buffer_in(number))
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
