//! The device's allocations. They need unsafe code, since the host reaches mapped memory by raw
//! pointers, and uploads may hold padding.

use super::{bits, overlay::Change};
use crate::budget::can_allocate;
use gpuca_core::host::freeze;
use gpuca_cpu::heap;
use gpuca_runtime::backend::{Allocation, MemoryKind};
use std::{collections::BTreeMap, ops::Range};

/// A copy lists the gaps of this many bytes at a time. Padding may leave one in every element.
const COPY_PIECE: usize = 1 << 20;

/// The allocations by their addresses, which are the host's.
#[derive(Default)]
pub struct Heap(BTreeMap<u64, Block>);

struct Block {
    memory: Allocation,
    written: Vec<u64>,
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block owns its memory.
        unsafe { heap::free(self.memory) }
    }
}

impl Block {
    /// What the host writes to mapped memory cannot be seen, so all of that counts as written.
    fn forget_writes(&mut self) {
        let word = match self.memory.kind {
            MemoryKind::Device => 0,
            MemoryKind::Host => u64::MAX,
        };
        // Free the old bitmap first, since there may be no room for both.
        self.written = Vec::new();
        self.written = vec![word; self.memory.bytes.div_ceil(64)];
    }

    fn pointer(&self, offset: usize) -> *mut u8 {
        heap::pointer(self.memory.address + offset as u64)
    }
}

/// A part of an allocation as a launch finds it.
#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    /// The offset of `bytes` in the allocation.
    pub start: usize,
    pub bytes: &'a [u8],
    /// For the whole allocation.
    pub written: &'a [u64],
}

impl Heap {
    pub fn allocate(&mut self, bytes: usize, kind: MemoryKind) -> Option<Allocation> {
        let memory = heap::allocate(bytes, kind)?;
        let mut block = Block {
            memory,
            written: Vec::new(),
        };
        if !can_allocate(bytes.div_ceil(8)) {
            return None;
        }
        block.forget_writes();
        self.0.insert(memory.address, block);
        Some(memory)
    }

    pub fn free(&mut self, address: u64) {
        self.0.remove(&address);
    }

    pub fn forget_writes(&mut self, address: u64) {
        let (block, _) = self.find_mut(address, 0);
        block.forget_writes();
        // The previous buffer's padding is undefined, and may lie where the next one has data.
        freeze(block.pointer(0));
    }

    pub fn count_as_written(&mut self, address: u64, bytes: usize) {
        let (block, range) = self.find_mut(address, bytes);
        bits::set(&mut block.written, range);
    }

    fn find(&self, address: u64, bytes: usize) -> (&Block, Range<usize>) {
        let (start, block) = self
            .0
            .range(..=address)
            .next_back()
            .expect("a live address");
        (block, within(block, address - start, bytes))
    }

    fn find_mut(&mut self, address: u64, bytes: usize) -> (&mut Block, Range<usize>) {
        let found = self.0.range_mut(..=address).next_back();
        let (start, block) = found.expect("a live address");
        let range = within(block, address - start, bytes);
        (block, range)
    }

    /// # Safety
    /// The host does not write these bytes while the view lives.
    pub unsafe fn view(&self, address: u64, bytes: usize) -> View<'_> {
        if bytes == 0 {
            return View::default();
        }
        let (block, range) = self.find(address, bytes);
        freeze(block.pointer(range.start));
        View {
            start: range.start,
            // SAFETY: the range is within the block, and `freeze` has defined its padding.
            bytes: unsafe { std::slice::from_raw_parts(block.pointer(range.start), bytes) },
            written: &block.written,
        }
    }

    /// # Safety
    /// `source` is readable, and the host does not use the destination meanwhile.
    pub unsafe fn write(&mut self, source: *const u8, address: u64, bytes: usize) {
        let (block, range) = self.find_mut(address, bytes);
        // SAFETY: the range is within the block, and the caller vouches for the source.
        unsafe { block.pointer(range.start).copy_from(source, bytes) };
        bits::set(&mut block.written, range);
    }

    /// # Safety
    /// `destination` is writable, and the host does not write the source meanwhile.
    pub unsafe fn read(&self, address: u64, destination: *mut u8, bytes: usize) {
        let (block, range) = self.find(address, bytes);
        // SAFETY: the range is within the block, and the caller vouches for the destination.
        unsafe { block.pointer(range.start).copy_to(destination, bytes) };
    }

    /// # Safety
    /// The host does not use the bytes meanwhile.
    pub unsafe fn zero(&mut self, address: u64, bytes: usize) {
        let (block, range) = self.find_mut(address, bytes);
        // SAFETY: the range is within the block.
        unsafe { block.pointer(range.start).write_bytes(0, bytes) };
        bits::set(&mut block.written, range);
    }

    /// The copy of an unwritten byte is unwritten.
    ///
    /// # Safety
    /// The host uses neither range meanwhile.
    pub unsafe fn copy(&mut self, source: u64, destination: u64, bytes: usize) {
        for done in (0..bytes).step_by(COPY_PIECE) {
            let (to, bytes) = (destination + done as u64, COPY_PIECE.min(bytes - done));
            let (block, from) = self.find(source + done as u64, bytes);
            let gaps = bits::gaps(&block.written, from.clone());
            // SAFETY: the source is within its block.
            unsafe { self.write(block.pointer(from.start), to, bytes) };
            self.unwrite(to, gaps, from.start);
        }
    }

    /// Commits a run's change to the view at `address`.
    pub unsafe fn apply(&mut self, address: u64, change: Change) {
        let address = address + change.offset as u64;
        // SAFETY: the source is a vector.
        unsafe { self.write(change.bytes.as_ptr(), address, change.bytes.len()) };
        let part = change.origin..change.origin + change.bytes.len();
        self.unwrite(address, bits::gaps(&change.written, part), change.origin);
    }

    /// Marks ranges as unwritten, in which `origin` stands for `address`.
    fn unwrite(&mut self, address: u64, gaps: Vec<Range<usize>>, origin: usize) {
        for gap in gaps {
            let (block, range) = self.find_mut(address + (gap.start - origin) as u64, gap.len());
            if block.memory.kind == MemoryKind::Device {
                bits::clear(&mut block.written, range);
            }
        }
    }
}

fn within(block: &Block, offset: u64, bytes: usize) -> Range<usize> {
    let range = offset as usize..offset as usize + bytes;
    assert!(
        range.end <= block.memory.bytes,
        "a range within its allocation"
    );
    range
}
