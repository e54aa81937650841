//! How many threads the blocks of a launch have.

use super::Launch;
use gpuca_core::{
    host::{BoundArgument, ViewShape},
    lower::Threads,
};

impl Launch<'_> {
    /// The block that a GPU runs.
    pub fn block_size(&self) -> [u32; 3] {
        self.kernel.block_size(self.threads)
    }

    /// Whether the kernel should give the same result at every width.
    pub fn width_may_vary(&self) -> bool {
        self.kernel.sharing.threads != Threads::Fixed
    }

    /// Whether the CPU lets one thread stand for each block, with one stretch of the items.
    pub fn runs_alone_on_host(&self) -> bool {
        let sharing = self.kernel.sharing;
        sharing.threads == Threads::Any && !(sharing.zips_items && self.has_unequal_items())
    }

    /// How many items the only thread of a block takes, if it matters that they are a GPU's.
    pub fn stretch_on_host(&self) -> Option<u32> {
        (self.kernel.sharing.sees_blocks).then(|| self.block_size()[0])
    }

    /// The block that the CPU runs.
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
