//! Waits between blocks: they give up after a fault, and fault if they can never end.

use super::{MAX_TIMED_TURNS, lock, panics::Stop};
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
/// How often every worker must poll in vain. Once would do for conditions without side effects.
const VAIN_POLLS: u32 = 256;
/// So many polls of a wait that may end by itself count as one, in each of the two epochs.
const TIMED_POLLS: u64 = MAX_TIMED_TURNS / (2 * VAIN_POLLS as u64);

/// What the workers of a launch know of each other's waits.
pub struct Waits {
    pub has_faulted: AtomicBool,
    census: Mutex<Census>,
}

struct Census {
    /// Those that have yet to wake count too.
    workers: usize,
    /// Changes whenever a worker may have written something that another waits for.
    epoch: u64,
    /// The workers that have polled in vain throughout this epoch.
    stuck: usize,
    /// All were stuck in the epoch before. That alone proves nothing, since the wait of one may
    /// have ended before the last was counted.
    were_all_stuck: bool,
}

impl Census {
    fn new_epoch(&mut self, were_all_stuck: bool) {
        self.epoch += 1;
        self.stuck = 0;
        self.were_all_stuck = were_all_stuck;
    }
}

impl Waits {
    pub fn new(workers: usize) -> Self {
        Self {
            has_faulted: AtomicBool::new(false),
            census: Mutex::new(Census {
                workers,
                epoch: 0,
                stuck: 0,
                were_all_stuck: false,
            }),
        }
    }

    /// Notes that a worker has no block left.
    pub fn leave(&self) {
        let mut census = lock(&self.census);
        census.workers -= 1;
        census.new_epoch(false);
    }
}

/// A stretch of time in which all that a worker can do is to poll.
pub struct Stall<'a> {
    waits: &'a Waits,
    spins: u32,
    epoch: Option<u64>,
    vain_polls: u32,
    timed_polls: u64,
}

impl<'a> Stall<'a> {
    pub fn new(waits: &'a Waits) -> Self {
        Self {
            waits,
            spins: 0,
            epoch: None,
            vain_polls: 0,
            timed_polls: 0,
        }
    }

    /// As `pause`, for a wait that may end by itself.
    pub fn pause_patiently(&mut self, endless: impl FnOnce() -> Stop) {
        self.timed_polls += 1;
        if self.timed_polls.is_multiple_of(TIMED_POLLS) || self.waits.has_faulted.load(Relaxed) {
            self.pause(endless);
        } else if self.timed_polls.is_multiple_of(SPINS.into()) {
            thread::yield_now();
        }
    }

    /// Lets other workers get on between two polls. Unwinds if there is no point in another.
    pub fn pause(&mut self, endless: impl FnOnce() -> Stop) {
        if self.waits.has_faulted.load(Relaxed) {
            Stop::GaveUp.raise();
        }
        if self.spins < SPINS {
            self.spins += 1;
            return hint::spin_loop();
        }
        let mut census = lock(&self.waits.census);
        if self.epoch.is_none() {
            census.new_epoch(false);
        }
        if self.epoch.replace(census.epoch) != Some(census.epoch) {
            self.vain_polls = 0;
        }
        self.vain_polls = self.vain_polls.saturating_add(1);
        census.stuck += usize::from(self.vain_polls == VAIN_POLLS);
        if census.stuck == census.workers && !census.were_all_stuck {
            census.new_epoch(true);
        }
        let is_endless = census.stuck == census.workers;
        drop(census);
        if is_endless {
            endless().raise();
        }
        thread::yield_now();
    }
}
