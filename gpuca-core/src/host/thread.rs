//! What a running thread knows of itself.

use super::{BlockPlace, HostBlock};
use crate::IndexRange;
use std::ptr;

/// One thread of the block that is running.
#[derive(Clone, Copy)]
pub struct KernelThread {
    block: *const HostBlock<'static>,
    /// A copy, so that the compiler knows that no write of the kernel changes it.
    pub(crate) place: BlockPlace,
    pub(crate) index: u32,
    /// Kept beside the index, so that a loop along `x` shows the compiler no division.
    pub(crate) position: [u32; 3],
    /// `None` where one thread stands for its block. That is a constant wherever the kernel is
    /// inlined, which makes its ranges plain loops.
    width: Option<[u32; 3]>,
}

impl KernelThread {
    #[inline(always)]
    pub(super) fn first(block: &HostBlock<'_>, width: Option<[u32; 3]>) -> Self {
        Self {
            block: ptr::from_ref(block).cast(),
            place: block.place.get(),
            index: 0,
            position: [0; 3],
            width,
        }
    }

    /// Another thread of the same block. Rows are counted through all layers.
    #[inline(always)]
    pub(super) fn sibling(self, row: u32, column: u32) -> Self {
        let [columns, rows, _] = self.block_size();
        Self {
            index: row * columns + column,
            position: [column, row % rows, row / rows],
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> &HostBlock<'_> {
        // SAFETY: a thread exists only inside a kernel's entry point, which borrows the block.
        unsafe { &*self.block }
    }

    #[inline(always)]
    pub(crate) fn block_size(&self) -> [u32; 3] {
        self.width.unwrap_or([1; 3])
    }

    #[inline(always)]
    pub(crate) fn block_threads(&self) -> usize {
        let [x, y, z] = self.block_size();
        (x * y * z) as usize
    }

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
            // One stretch for each block, which vectorises and streams through the cache.
            None => {
                let (each, extra) = match self.place.stretch.map(|stretch| stretch as usize) {
                    Some(stretch) if len <= blocks * stretch => (stretch, 0),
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
