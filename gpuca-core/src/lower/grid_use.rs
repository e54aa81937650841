//! Notes whether a kernel can find all of its work on a grid that it did not choose.

use super::outline::Outline;
use crate::device::BLOCK_SOURCE;

/// Which of the block's methods the author's code calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct GridUse {
    /// It shares a range over the grid, or asks for the grid's size.
    pub strides: bool,
    /// It asks for `global_index`.
    pub takes_global_index: bool,
}

impl GridUse {
    pub(super) fn note_call(&mut self, caller: &Outline, callee: &Outline) {
        if callee.start.file != BLOCK_SOURCE || caller.start.file == BLOCK_SOURCE {
            return;
        }
        self.strides |= callee.name.starts_with("Block::grid_");
        self.takes_global_index |= callee.name.starts_with("Block::global_index");
    }
}
