//! Deadlock detection across workers: a wait ends its block after a fault elsewhere, and faults if
//! it can never end.

use super::{MAX_TIMED_POLLS, panics::Stop};
use crate::lock;
use std::{
    hint,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

/// How often a worker spins before it counts as stalled and yields its core.
const SPINS: u32 = 64;
/// How many polls of every worker must fail. One would do for conditions without side effects.
const FAILED_POLLS: u32 = 256;
/// For a wait with a timeout, this many polls count as one. A deadlock takes two epochs.
const TIMED_POLLS: u64 = MAX_TIMED_POLLS / (2 * FAILED_POLLS as u64);

/// Shared by the workers of a launch.
pub struct DeadlockDetector {
    pub has_faulted: AtomicBool,
    progress: Mutex<Progress>,
}

struct Progress {
    /// The workers that still have blocks to run, including those that have yet to start.
    workers: usize,
    /// Changes whenever a worker may have written something that another waits for.
    epoch: u64,
    /// The workers whose polls have all failed in this epoch.
    stuck: usize,
    /// All were stuck in the epoch before. That alone proves nothing, since the wait of one may
    /// have ended before the last was counted.
    were_all_stuck: bool,
}

impl Progress {
    fn new_epoch(&mut self, were_all_stuck: bool) {
        self.epoch += 1;
        self.stuck = 0;
        self.were_all_stuck = were_all_stuck;
    }
}

impl DeadlockDetector {
    pub fn new(workers: usize) -> Self {
        Self {
            has_faulted: AtomicBool::new(false),
            progress: Mutex::new(Progress {
                workers,
                epoch: 0,
                stuck: 0,
                were_all_stuck: false,
            }),
        }
    }

    /// Notes that a worker has no block left.
    pub fn leave(&self) {
        let mut progress = lock(&self.progress);
        progress.workers -= 1;
        progress.new_epoch(false);
    }
}

/// A period in which a worker can only poll.
pub struct Stall<'a> {
    deadlock: &'a DeadlockDetector,
    spins: u32,
    epoch: Option<u64>,
    failed_polls: u32,
    timed_polls: u64,
}

impl<'a> Stall<'a> {
    pub fn new(deadlock: &'a DeadlockDetector) -> Self {
        Self {
            deadlock,
            spins: 0,
            epoch: None,
            failed_polls: 0,
            timed_polls: 0,
        }
    }

    /// As `pause`, for a wait that may end by a timeout.
    pub fn pause_timed(&mut self, endless: impl FnOnce() -> Stop) {
        self.timed_polls += 1;
        if self.timed_polls.is_multiple_of(TIMED_POLLS) || self.deadlock.has_faulted.load(Relaxed) {
            self.pause(endless);
        } else if self.timed_polls.is_multiple_of(SPINS.into()) {
            thread::yield_now();
        }
    }

    /// Yields to other workers between two polls. Unwinds after a fault elsewhere, or on a
    /// deadlock.
    pub fn pause(&mut self, endless: impl FnOnce() -> Stop) {
        if self.deadlock.has_faulted.load(Relaxed) {
            Stop::Cancelled.raise();
        }
        if self.spins < SPINS {
            self.spins += 1;
            return hint::spin_loop();
        }
        let mut progress = lock(&self.deadlock.progress);
        if self.epoch.is_none() {
            progress.new_epoch(false);
        }
        if self.epoch.replace(progress.epoch) != Some(progress.epoch) {
            self.failed_polls = 0;
        }
        self.failed_polls = self.failed_polls.saturating_add(1);
        progress.stuck += usize::from(self.failed_polls == FAILED_POLLS);
        if progress.stuck == progress.workers && !progress.were_all_stuck {
            progress.new_epoch(true);
        }
        let is_endless = progress.stuck == progress.workers;
        drop(progress);
        if is_endless {
            endless().raise();
        }
        thread::yield_now();
    }
}
