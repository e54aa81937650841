//! The memory of a runtime.
//!
//! A dropped buffer's block goes back to the pool at once, with its unfinished uses still noted.
//! Its next buffer's work is ordered after them like any other, which makes the pool
//! stream-ordered without a word to the device.

use super::{timeline::Timeline, uses::Uses};
use crate::{
    Error, Result,
    backend::{ALLOCATION_ALIGN, Allocation, Device, MemoryKind},
    buffer::Access,
};
use std::{
    ops::{Index, IndexMut},
    ptr::NonNull,
};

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

pub(crate) struct Block {
    allocation: Allocation,
    pub uses: Uses,
    /// The fault that may have spoilt its contents.
    pub incident: Option<u64>,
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

    fn device_bytes(&self) -> usize {
        match self.kind() {
            MemoryKind::Device => self.allocation.bytes,
            MemoryKind::Host => 0,
        }
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    blocks: Vec<Option<Block>>,
    vacant: Vec<usize>,
    /// The size and the number of each block without a holder, sorted.
    spare: Vec<(usize, usize)>,
    pub usage: MemoryUsage,
    pub limit: Option<usize>,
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

impl Pool {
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
        let number = match self.take_spare(timeline, stream, size, kind) {
            Some(number) => number,
            None => {
                // Buffers that keep growing would otherwise leave a trail of blocks behind.
                self.free_spare(device, |block| {
                    let spare = block.allocation.bytes;
                    (spare..=largest_fit(spare)).contains(&(size - 1))
                        && block.kind() == kind
                        && block.uses.is_idle(timeline)
                });
                let mut number = self.grow(device, size, kind)?;
                if number.is_none() {
                    self.trim(device, timeline)?;
                    let exact = bytes.max(1).next_multiple_of(ALLOCATION_ALIGN);
                    number = self.grow(device, exact, kind)?;
                }
                number.ok_or_else(|| self.out_of_memory(bytes, kind))?
            }
        };
        let block = &mut self[number];
        (block.holders, block.home, block.incident, block.loans) = (1, stream, None, [0; 2]);
        let (allocation, device_bytes) = (block.allocation, block.device_bytes());
        device.recycle(&allocation);
        self.usage.in_use += device_bytes;
        self.usage.peak_in_use = self.usage.peak_in_use.max(self.usage.in_use);
        Ok((number, allocation.address))
    }

    /// Passes over a busy block of another stream, which would make this stream wait for that.
    fn take_spare(
        &mut self,
        timeline: &Timeline,
        stream: usize,
        size: usize,
        kind: MemoryKind,
    ) -> Option<usize> {
        let first = self.spare.partition_point(|&(spare, _)| spare < size);
        let mut fitting = self.spare[first..]
            .iter()
            .take_while(|&&(spare, _)| spare <= largest_fit(size));
        let position = fitting.position(|&(_, number)| {
            let block = &self[number];
            block.kind() == kind && (block.home == stream || block.uses.is_idle(timeline))
        })?;
        Some(self.spare.remove(first + position).1)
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
        if self.exceeds_limit(self.usage.reserved, size, kind) {
            return Ok(None);
        }
        let Some(allocation) = device.allocate(size, kind)? else {
            return Ok(None);
        };
        let block = Block {
            allocation,
            uses: Uses::new(),
            incident: None,
            holders: 0,
            home: 0,
            loans: [0; 2],
        };
        self.usage.allocations += 1;
        self.usage.reserved += block.device_bytes();
        self.usage.peak_reserved = self.usage.peak_reserved.max(self.usage.reserved);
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
        let limited = self.exceeds_limit(self.usage.in_use, rounded, kind);
        Error::OutOfMemory {
            requested: bytes,
            in_use: self.usage.in_use,
            limit: self.limit.filter(|_| limited),
        }
    }

    /// Waits until the device is idle, and gives it every spare block back.
    pub fn trim(&mut self, device: &dyn Device, timeline: &Timeline) -> Result<()> {
        timeline.drain(device)?;
        self.free_spare(device, |_| true);
        Ok(())
    }

    /// Frees the chosen spare blocks, all of whose uses must have finished.
    #[allow(unsafe_code)]
    fn free_spare(&mut self, device: &dyn Device, is_chosen: impl Fn(&Block) -> bool) {
        self.spare.retain(|&(_, number)| {
            let Some(block) = self.blocks[number].take_if(|block| is_chosen(block)) else {
                return true;
            };
            self.usage.reserved -= block.device_bytes();
            self.vacant.push(number);
            // SAFETY: nothing holds the block, and its uses have finished.
            unsafe { device.free(block.allocation) };
            false
        });
    }

    pub fn hold(&mut self, block: usize) {
        self[block].holders += 1;
    }

    pub fn release(&mut self, number: usize) {
        self[number].holders -= 1;
        if self[number].holders == 0 {
            self.usage.in_use -= self[number].device_bytes();
            let entry = (self[number].allocation.bytes, number);
            self.spare
                .insert(self.spare.partition_point(|&other| other < entry), entry);
        }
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

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.blocks.iter_mut().flatten()
    }
}
