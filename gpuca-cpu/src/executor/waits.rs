//! Waits between blocks: they give up after a fault, and fault if they can never end.

use super::{lock, panics::Stop};
use std::{
    hint,
    panic::Location,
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

/// What the workers of a launch know of each other's waits.
#[derive(Default)]
pub struct Waits {
    pub has_faulted: AtomicBool,
    census: Mutex<Census>,
}

#[derive(Default)]
struct Census {
    workers: usize,
    /// Changes whenever a worker may have written something that another waits for.
    epoch: u64,
    /// The workers that have polled in vain throughout this epoch.
    stuck: usize,
}

impl Waits {
    /// Notes that something has changed, such as the number of workers.
    pub fn new_epoch(&self, more_workers: isize) {
        let mut census = lock(&self.census);
        census.workers = census.workers.strict_add_signed(more_workers);
        census.epoch += 1;
        census.stuck = 0;
    }
}

/// A stretch of time in which all that a worker can do is to poll.
pub struct Stall<'a> {
    waits: &'a Waits,
    spins: u32,
    epoch: Option<u64>,
    vain_polls: u32,
}

impl<'a> Stall<'a> {
    pub fn new(waits: &'a Waits) -> Self {
        Self {
            waits,
            spins: 0,
            epoch: None,
            vain_polls: 0,
        }
    }

    /// Lets other workers get on between two polls.
    pub fn pause(&mut self, location: &Location<'_>) -> Result<(), Stop> {
        if self.waits.has_faulted.load(Relaxed) {
            return Err(Stop::GaveUp);
        }
        if self.spins < SPINS {
            self.spins += 1;
            hint::spin_loop();
            return Ok(());
        }
        if self.epoch.is_none() {
            self.waits.new_epoch(0);
        }
        let mut census = lock(&self.waits.census);
        if self.epoch.replace(census.epoch) != Some(census.epoch) {
            self.vain_polls = 0;
        }
        self.vain_polls = self.vain_polls.saturating_add(1);
        census.stuck += usize::from(self.vain_polls == VAIN_POLLS);
        if census.stuck == census.workers {
            let message = "this wait can never end: every running thread waits, and a block \
                           may wait only for an earlier one";
            return Err(Stop::at(location, message));
        }
        drop(census);
        thread::yield_now();
        Ok(())
    }
}

impl Drop for Stall<'_> {
    fn drop(&mut self) {
        if self.epoch.is_some() {
            self.waits.new_epoch(0);
        }
    }
}
