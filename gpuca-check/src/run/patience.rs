//! Tells when a block whose threads all wait will do so for ever.

use super::{Run, thread::Thread};
use crate::program::{OpKind, SiteId};
use gpuca_cpu::executor::MAX_TIMED_TURNS;

/// A wait is endless after this many turns of every thread in which no memory has changed,
const MAX_IDLE_ROUNDS: u64 = 1000;
/// or after this many turns of waiting threads in a row, if the wait itself changes memory.
const MAX_WAITING_TURNS: usize = 4_000_000;

/// Counts the rounds in which all that threads could do was to poll.
#[derive(Default)]
pub struct Patience {
    rounds: u64,
    idle_rounds: u64,
    waiting_turns: usize,
    /// The waiters' frames after the last idle round whose number was a power of two.
    frames: Vec<Vec<u8>>,
}

impl Patience {
    /// Notes a round. Gives a thread that will wait for ever, and where.
    pub fn endless_wait<'t>(
        &mut self,
        run: &Run<'_, '_>,
        waiters: impl Iterator<Item = &'t Thread> + Clone,
        has_changed_memory: bool,
    ) -> Option<(usize, SiteId)> {
        self.rounds += 1;
        self.waiting_turns += waiters.clone().count();
        self.idle_rounds += 1;
        if has_changed_memory {
            self.idle_rounds = 0;
            self.frames.clear();
        }
        if self.idle_rounds <= MAX_IDLE_ROUNDS && self.waiting_turns <= MAX_WAITING_TURNS {
            return None;
        }

        let program = run.program;
        let site = |waiter: &Thread| match program.ops[waiter.position - 1].kind {
            OpKind::Pause(site) => site,
            _ => unreachable!("a waiting thread has just paused"),
        };
        let is_timed = |waiter| {
            let location = program.sites[site(waiter) as usize].location;
            program.timed_waits.contains(&run.job.module()[location])
        };
        let frames = waiters.clone().map(|waiter| &waiter.frame);
        let may_end = waiters.clone().any(is_timed)
            && self.rounds <= MAX_TIMED_TURNS
            && !frames.clone().eq(&self.frames);
        if may_end && self.idle_rounds.is_power_of_two() {
            self.frames = frames.cloned().collect();
        }
        let first = waiters.clone().next().filter(|_| !may_end)?;
        Some((first.index, site(first)))
    }
}
