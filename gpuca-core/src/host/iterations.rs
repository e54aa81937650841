//! Reports the iterations of a spin loop to the executor, so that it can end an endless one.
//!
//! The macros put [`Iterations`] in each loop that might spin, and the executor knows which do.

use super::{
    HostBlock,
    thread::{watch, with_watched_block},
};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Most waits are over within this many iterations.
const UNWATCHED_ITERATIONS: u64 = 64;

/// How many OS threads run a kernel with such a loop. It is cheaper to read than a thread-local.
static WATCHERS: AtomicUsize = AtomicUsize::new(0);

/// A file, and a line in it.
pub type Line = (&'static str, u32);

/// Runs `work`, during which this OS thread reports its loops to the block's scheduler.
pub fn watch_loops(block: &HostBlock<'_>, work: impl FnOnce()) {
    struct Watcher;
    impl Drop for Watcher {
        fn drop(&mut self) {
            WATCHERS.fetch_sub(1, Relaxed);
        }
    }
    WATCHERS.fetch_add(1, Relaxed);
    let _watcher = Watcher;
    watch(block, work);
}

/// Counts the iterations of one run of a loop. Unless the loop is a spin-wait, this costs only the
/// test of a loop-invariant flag, which the compiler can hoist.
pub struct Iterations {
    line: &'static Line,
    is_wait: bool,
    count: u64,
}

impl Iterations {
    /// Before the loop on that line.
    #[inline(always)]
    pub fn new(line: &'static Line) -> Self {
        Self {
            line,
            is_wait: WATCHERS.load(Relaxed) > 0 && is_wait(line),
            count: 0,
        }
    }

    /// At the start of each iteration.
    #[inline(always)]
    pub fn count(&mut self) {
        if self.is_wait {
            self.count += 1;
            if self.count > UNWATCHED_ITERATIONS {
                spin(self.line, self.count - UNWATCHED_ITERATIONS);
            }
        }
    }
}

#[cold]
fn is_wait(line: &Line) -> bool {
    with_watched_block(|block| block.scheduler.is_wait(*line)) == Some(true)
}

#[cold]
fn spin(line: &Line, iteration: u64) {
    with_watched_block(|block| block.scheduler.spin(*line, iteration));
}
