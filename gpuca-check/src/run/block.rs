//! Schedules the threads of a block, and executes their barriers and warp operations.

use super::{
    Run,
    deadlock::DeadlockDetector,
    thread::{State, Thread},
};
use crate::{
    WARP,
    frame::{Stored, builtin_slot},
    op::OpKind,
    plan::Plan,
    violation::Violation,
};
use gpuca_ir::{Builtin, Scope, SyncOp};
use std::ops::Range;

/// What a shuffle gets from a lane that does not exist.
const NO_LANE: u32 = 0xBAD0_BAD0;

/// The state of the running block, reused for each block of a run.
pub struct Block {
    threads: Vec<Thread>,
    indices: Vec<[u32; 3]>,
    new_frame: Vec<u8>,
    /// A thread holds a frame only while it lives, so a kernel without barriers needs just one.
    spare_frames: Vec<Vec<u8>>,
    /// The block's index by axis, and its index in the launch's run range.
    position: [u32; 4],
}

impl Block {
    pub fn new(mut frame: Vec<u8>, plan: &Plan, dynamic_shared_bytes: u32) -> Self {
        for axis in 0..3 {
            let mut set = |builtin, values: [u32; 3]| {
                values[usize::from(axis)].write(&mut frame, builtin_slot(builtin));
            };
            set(Builtin::BlockSize(axis), plan.block_size);
            set(Builtin::GridSize(axis), plan.grid);
        }
        dynamic_shared_bytes.write(&mut frame, builtin_slot(Builtin::DynamicSharedBytes));
        let threads = 0..plan.width();
        Self {
            threads: threads.clone().map(Thread::new).collect(),
            indices: threads.map(|t| plan.position(0, t).thread).collect(),
            new_frame: frame,
            spare_frames: Vec::new(),
            position: [0; 4],
        }
    }

    pub fn run(&mut self, run: &mut Run<'_, '_>) {
        let position = run.plan.position(run.block, 0);
        let [x, y, z] = position.block;
        self.position = [x, y, z, position.run];
        for thread in &mut self.threads {
            thread.state = State::New;
        }

        let (width, warps) = (self.threads.len(), self.threads.len().div_ceil(WARP));
        let mut detector = DeadlockDetector::default();
        while !run.is_abandoned() {
            let (changes, mut is_runnable) = (run.changes, false);
            for step in 0..warps {
                let first = WARP * run.plan.schedule.pick(step, warps);
                is_runnable |= self.run_warp(first..width.min(first + WARP), run);
            }
            if !is_runnable {
                if !self.complete_rendezvous(0..width, run) {
                    return self.check_all_returned(run);
                }
                continue;
            }

            let is = |state| {
                self.threads
                    .iter()
                    .filter(move |thread| thread.state == state)
            };
            if is(State::Ready).next().is_some() {
                detector = DeadlockDetector::default();
            } else if let Some((waiter, site)) =
                detector.endless_wait(run, is(State::Waiting), run.changes != changes)
            {
                run.stop(Violation::EndlessWait(run.actor(waiter, site)));
            }
        }
    }

    /// Runs a warp until it needs another warp, and tells whether a lane is still runnable.
    fn run_warp(&mut self, lanes: Range<usize>, run: &mut Run<'_, '_>) -> bool {
        loop {
            let mut is_runnable = false;
            for step in 0..lanes.len() {
                let index = lanes.start + run.plan.schedule.pick(step, lanes.len());
                is_runnable |= self.run_thread(index, run);
            }
            let for_warp = self.threads[lanes.start].rendezvous(run.bytecode);
            let for_warp = for_warp.is_some_and(|(rendezvous, _)| !rendezvous.is_for_block());
            if is_runnable
                || run.is_abandoned()
                || !for_warp
                || !self.complete_rendezvous(lanes.clone(), run)
            {
                return is_runnable;
            }
        }
    }

    fn run_thread(&mut self, index: usize, run: &mut Run<'_, '_>) -> bool {
        let thread = &mut self.threads[index];
        match thread.state {
            _ if run.monitor.is_refused => return false,
            State::New => {
                if thread.frame.is_empty() {
                    let spare = self.spare_frames.pop();
                    if spare.is_none() && !run.admits_frame() {
                        return false;
                    }
                    thread.frame = spare.unwrap_or_else(|| self.new_frame.clone());
                }
                let frame = &mut thread.frame[..];
                for axis in 0..3 {
                    let (own, block) = (Builtin::ThreadIndex(axis), Builtin::BlockIndex(axis));
                    self.indices[index][usize::from(axis)].write(frame, builtin_slot(own));
                    self.position[usize::from(axis)].write(frame, builtin_slot(block));
                }
                self.position[3].write(frame, builtin_slot(Builtin::RunIndex));
                thread.restart();
            }
            State::Ready | State::Waiting => {}
            State::Rendezvous | State::Returned | State::Stopped => return false,
        }
        thread.run(run);
        if thread.state == State::Returned {
            self.spare_frames.push(std::mem::take(&mut thread.frame));
            run.monitor.returned += 1;
        }
        if run.iterations >= run.monitor.next_checkpoint {
            run.checkpoint();
        }
        matches!(thread.state, State::Ready | State::Waiting)
    }

    /// Completes the rendezvous if all these threads, a warp or the block, have arrived at it.
    fn complete_rendezvous(&mut self, members: Range<usize>, run: &mut Run<'_, '_>) -> bool {
        let threads = &mut self.threads[members.clone()];
        let position = threads[0].position;
        let is_there =
            |thread: &Thread| thread.state == State::Rendezvous && thread.position == position;
        let Some((rendezvous, _)) = threads[0].rendezvous(run.bytecode) else {
            return false;
        };
        if !threads.iter().all(is_there) {
            return false;
        }

        run.monitor.has_synchronised = true;
        let op = run.bytecode.ops[position];
        let votes = threads
            .iter()
            .map(|thread| u8::read(&thread.frame, op.inputs[0]));
        let votes = votes.map(u32::from);
        run.barriers.extend(rendezvous.barrier);
        let result = match rendezvous.operation {
            SyncOp::Barrier | SyncOp::WarpBarrier => None,
            SyncOp::BarrierCount => Some(votes.sum()),
            SyncOp::Ballot => Some(votes.rev().fold(0, |mask, vote| mask << 1 | vote)),
            SyncOp::Shuffle => {
                let mut values = [NO_LANE; WARP];
                for (value, thread) in values.iter_mut().zip(&*threads) {
                    *value = u32::read(&thread.frame, op.inputs[0]);
                }
                for thread in &mut *threads {
                    let value = values.get(u32::read(&thread.frame, op.inputs[1]) as usize);
                    value
                        .unwrap_or(&NO_LANE)
                        .write(&mut thread.frame, op.output);
                }
                None
            }
            SyncOp::Atomic(..)
            | SyncOp::Pause
            | SyncOp::ExitIfFaulted
            | SyncOp::KeepLoop
            | SyncOp::Prefetch => unreachable!("it is no collective"),
        };
        let info = rendezvous.operation.info();
        match (info.is_barrier, info.scope) {
            (true, Scope::Block) => run.order.block_barrier(members),
            (true, _) => run.order.warp_barrier(members),
            (false, _) => {}
        }
        for thread in threads {
            if let Some(result) = result {
                result.write(&mut thread.frame, op.output);
            }
            thread.position += 1;
            thread.state = State::Ready;
        }
        true
    }

    /// Called when no thread is runnable. Reports divergence if some still wait for the others.
    fn check_all_returned(&self, run: &mut Run<'_, '_>) {
        let waiting = self.threads.iter();
        let waiting = waiting.filter_map(|thread| Some((thread, thread.rendezvous(run.bytecode)?)));
        // A warp that is stuck also keeps the block from its barrier.
        let Some((waiter, (rendezvous, site))) =
            waiting.min_by_key(|(_, (rendezvous, _))| rendezvous.is_for_block())
        else {
            return;
        };
        let group = match rendezvous.is_for_block() {
            true => &self.threads[..],
            false => self
                .threads
                .chunks(WARP)
                .nth(waiter.index / WARP)
                .unwrap_or_default(),
        };
        let absent = group
            .iter()
            .filter(|thread| thread.position != waiter.position);
        let Some(other) = absent.clone().next() else {
            return;
        };
        let (other_rendezvous, other_site) = match run.bytecode.ops[other.position].kind {
            OpKind::Rendezvous(rendezvous, site) => (Some(rendezvous), site),
            OpKind::Exit(site) => (None, site),
            _ => return,
        };
        run.stop(Violation::Divergence {
            waiter: (rendezvous, run.actor(waiter.index, site)),
            other: (other_rendezvous, run.actor(other.index, other_site)),
            arrived: group.len() - absent.count(),
            expected: group.len(),
        });
    }
}
