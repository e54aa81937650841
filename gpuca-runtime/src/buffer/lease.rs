//! Ownership of a block of the pool.

use crate::{context::Context, region::Region};
use std::sync::Arc;

/// A region that keeps its block out of the pool, and its runtime alive.
pub(crate) struct Lease {
    pub context: Arc<Context>,
    pub region: Region,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.context.lock().release(self.region.block);
    }
}
