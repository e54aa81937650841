//! Ranges of indices that threads share.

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
