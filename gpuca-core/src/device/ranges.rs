//! Ranges of indices that threads share.

use crate::host::KernelThread;
use gpuca_macros::{DeviceType, gpuca_fn, gpuca_role};

/// One thread's indices of a range. See [`Block::range`](crate::Block::range).
// It counts from the range's start, so that a range near `usize::MAX` does not overflow.
#[derive(Clone, Debug, DeviceType)]
pub struct IndexRange {
    start: usize,
    offset: usize,
    len: usize,
    stride: usize,
}

#[gpuca_fn]
impl IndexRange {
    #[inline(always)]
    pub(crate) fn new(start: usize, offset: usize, len: usize, stride: usize) -> Self {
        Self {
            start,
            offset,
            len,
            stride,
        }
    }
}

#[gpuca_fn]
impl Iterator for IndexRange {
    type Item = usize;

    #[inline(always)]
    #[gpuca_role(Next(gpuca_ir::Sequence::Range))]
    fn next(&mut self) -> Option<usize> {
        if self.offset >= self.len {
            return None;
        }
        let index = self.start + self.offset;
        self.offset += self.stride;
        Some(index)
    }
}

/// The rounds in which a block goes through a range. See [`Block::rounds`](crate::Block::rounds).
#[derive(Clone, Debug, DeviceType)]
pub struct Rounds {
    /// The indices of the block's first thread.
    first: IndexRange,
    thread: usize,
}

#[gpuca_fn]
impl Rounds {
    #[inline(always)]
    pub(crate) fn new(first: IndexRange, thread: usize) -> Self {
        Self { first, thread }
    }
}

#[gpuca_fn]
impl Iterator for Rounds {
    type Item = Option<usize>;

    #[inline(always)]
    #[gpuca_role(Next(gpuca_ir::Sequence::Rounds))]
    fn next(&mut self) -> Option<Option<usize>> {
        if self.first.offset >= self.first.len {
            return None;
        }
        let offset = self.first.offset + self.thread;
        self.first.offset += self.first.stride;
        if offset < self.first.len {
            Some(Some(self.first.start + offset))
        } else {
            Some(None)
        }
    }
}

impl KernelThread {
    /// This thread's part of the `len` indices from `start` that the grid shares.
    #[inline(always)]
    pub(crate) fn share(&self, start: usize, len: usize) -> IndexRange {
        let (block, blocks) = self.place.flat();
        match self.width {
            Some(_) => {
                let threads = self.block_threads();
                IndexRange::new(
                    start,
                    block * threads + self.index as usize,
                    len,
                    blocks.saturating_mul(threads),
                )
            }
            // One contiguous chunk for each block, which vectorises and streams through the cache.
            None => {
                let (each, extra) = match self.place.items_per_block.map(|items| items as usize) {
                    Some(items) if len <= blocks * items => (items, 0),
                    _ => (len / blocks, len % blocks),
                };
                let first = block * each + block.min(extra);
                // The `min` changes nothing, but lets the compiler drop checks of the indices.
                let end = (first + each + usize::from(block < extra)).min(len);
                IndexRange::new(start, first, end, 1)
            }
        }
    }
}
