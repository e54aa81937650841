//! Detects that the threads of a block, which all poll in `wait_until`, will do so for ever.

use super::{Run, thread::Thread};
use crate::op::{OpKind, SiteId};
use gpuca_cpu::executor::MAX_TIMED_POLLS;

/// A wait is endless after this many scheduling rounds in which no memory has changed,
const MAX_IDLE_ROUNDS: u64 = 1000;
/// or after this many polls in a row, if the polling itself changes memory.
const MAX_POLLS: usize = 4_000_000;

/// Counts the scheduling rounds in which threads could only poll.
#[derive(Default)]
pub struct DeadlockDetector {
    rounds: u64,
    idle_rounds: u64,
    polls: usize,
    /// The waiters' frames after the last idle round whose number was a power of two. Seeing them
    /// again proves a cycle (Brent's algorithm).
    frames: Vec<Vec<u8>>,
}

impl DeadlockDetector {
    /// Notes a round. Gives a thread that will wait for ever, and where.
    pub fn endless_wait<'t>(
        &mut self,
        run: &Run<'_, '_>,
        waiters: impl Iterator<Item = &'t Thread> + Clone,
        has_changed_memory: bool,
    ) -> Option<(usize, SiteId)> {
        self.rounds += 1;
        self.polls += waiters.clone().count();
        self.idle_rounds += 1;
        if has_changed_memory {
            self.idle_rounds = 0;
            self.frames.clear();
        }
        if self.idle_rounds <= MAX_IDLE_ROUNDS && self.polls <= MAX_POLLS {
            return None;
        }

        let bytecode = run.bytecode;
        let site = |waiter: &Thread| match bytecode.ops[waiter.position - 1].kind {
            OpKind::Pause(site) => site,
            _ => unreachable!("a waiting thread has just paused"),
        };
        let is_timed = |waiter| {
            let location = bytecode.sites[site(waiter) as usize].location;
            bytecode.timed_waits.contains(&run.job.module()[location])
        };
        let frames = waiters.clone().map(|waiter| &waiter.frame);
        let may_end = waiters.clone().any(is_timed)
            && self.rounds <= MAX_TIMED_POLLS
            && !frames.clone().eq(&self.frames);
        if may_end && self.idle_rounds.is_power_of_two() {
            self.frames = frames.cloned().collect();
        }
        let first = waiters.clone().next().filter(|_| !may_end)?;
        Some((first.index, site(first)))
    }
}
