//! Ownership of a block of the pool.

use crate::{context::Context, region::Region};
use std::sync::Arc;

/// A reference to a block, which keeps it off the pool's free list and its runtime alive.
pub(crate) struct Lease {
    pub context: Arc<Context>,
    pub region: Region,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.context.lock().release(self.region.block);
    }
}
