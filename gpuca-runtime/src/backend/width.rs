//! How many threads the blocks of a launch have.

use super::Launch;
use gpuca_core::{
    host::{BoundArgument, ViewShape},
    lower::Threads,
};

impl Launch<'_> {
    /// The block size on a GPU.
    #[inline]
    pub fn block_size(&self) -> [u32; 3] {
        self.kernel.block_size(self.threads)
    }

    /// Whether the kernel must give the same result at every block size.
    pub fn width_may_vary(&self) -> bool {
        self.kernel.sharing.threads != Threads::Fixed
    }

    /// Whether the CPU runs each block as a single thread, which takes a contiguous range of the
    /// items.
    pub fn runs_alone_on_host(&self) -> bool {
        let sharing = self.kernel.sharing;
        sharing.threads == Threads::Any && !(sharing.zips_items && self.has_unequal_items())
    }

    /// How many consecutive items that thread takes at a time, if the kernel can tell which block
    /// has which. They are then the items that the block has on a GPU.
    pub fn host_items_per_block(&self) -> Option<u32> {
        (self.kernel.sharing.sees_blocks).then(|| self.block_size()[0])
    }

    /// The block size on the CPU.
    pub fn host_block_size(&self) -> [u32; 3] {
        match self.runs_alone_on_host() {
            true => [1; 3],
            false => self.block_size(),
        }
    }

    fn has_unequal_items(&self) -> bool {
        let mut lengths = self.arguments.iter().filter_map(|argument| match argument {
            BoundArgument::Buffer {
                shape: ViewShape::Items { len, .. },
                ..
            } => Some(len),
            _ => None,
        });
        let first = lengths.next();
        lengths.any(|length| Some(length) != first)
    }
}
