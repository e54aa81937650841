//! What a running thread knows of itself.

use super::{BlockPlace, HostBlock};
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
    pub(crate) width: Option<[u32; 3]>,
}

impl KernelThread {
    #[inline(always)]
    pub(crate) fn first(block: &HostBlock<'_>, width: Option<[u32; 3]>) -> Self {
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
    pub(crate) fn sibling(self, row: u32, column: u32) -> Self {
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
}
