//! The worker pool: the calling thread, and helpers from a rayon pool.

use gpuca_runtime::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Arc, PoisonError, RwLock};

/// As much as a main thread has, since kernels keep arrays in locals.
const STACK_BYTES: usize = 8 << 20;

type Work<'a> = &'a (dyn Fn() + Sync);

pub struct WorkerPool {
    helpers: Option<ThreadPool>,
}

/// Lends work to the helpers. Dropping it revokes the loan, and waits for those that have started.
struct Gate(Arc<RwLock<Option<Work<'static>>>>);

impl Drop for Gate {
    fn drop(&mut self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl WorkerPool {
    pub fn new(size: usize) -> Result<Self> {
        let build = || {
            ThreadPoolBuilder::new()
                .num_threads(size - 1)
                .stack_size(STACK_BYTES)
                .thread_name(|index| format!("gpuca-cpu-{index}"))
                .build()
                .map_err(|error| {
                    Error::System(format!(
                        "cannot start {size} threads for the CPU back end, for want of memory or at \
                         a limit on processes: {error}"
                    ))
                })
        };
        let helpers = (size > 1).then(build).transpose()?;
        Ok(Self { helpers })
    }

    pub fn size(&self) -> usize {
        1 + self
            .helpers
            .as_ref()
            .map_or(0, ThreadPool::current_num_threads)
    }

    /// Runs `work` on the caller, and on up to `threads - 1` helpers that wake before it is done.
    ///
    /// A rayon scope would wait for every helper to wake. It would also let a caller that is a
    /// worker of another pool run that pool's jobs meanwhile, which may need the runtime's lock.
    pub fn run(&self, threads: usize, work: Work<'_>) {
        let Some(pool) = self.helpers.as_ref().filter(|_| threads > 1) else {
            return work();
        };
        // SAFETY: helpers reach it only through the gate, which is dropped before this returns.
        let lent = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
        let gate = Gate(Arc::new(RwLock::new(Some(lent))));
        for _ in 1..threads.min(self.size()) {
            let entrance = gate.0.clone();
            pool.spawn(move || {
                if let Ok(inside) = entrance.try_read()
                    && let Some(work) = *inside
                {
                    work();
                }
            });
        }
        work();
    }
}
