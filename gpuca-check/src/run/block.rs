//! Gives the threads of a block their turns, and carries out their barriers and warp operations.

use super::{
    Run,
    patience::Patience,
    thread::{State, Thread},
};
use crate::{
    WARP,
    frame::{Stored, builtin_slot},
    mistake::Mistake,
    plan::Plan,
    program::{Meeting, OpKind},
};
use gpuca_ir::Builtin;
use std::ops::Range;

/// What a shuffle gets from a lane that does not exist.
const NO_LANE: u32 = 0xBAD0_BAD0;

/// Serves each block of a run in turn.
pub struct Block {
    threads: Vec<Thread>,
    indices: Vec<[u32; 3]>,
    new_frame: Vec<u8>,
    /// A thread holds a frame only while it lives, so a kernel without barriers needs just one.
    spare_frames: Vec<Vec<u8>>,
    /// The block's index and the run's.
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
        let mut patience = Patience::default();
        while !run.is_given_up() {
            let (changes, mut can_go_on) = (run.changes, false);
            for turn in 0..warps {
                let first = WARP * run.plan.schedule.pick(turn, warps);
                can_go_on |= self.run_warp(first..width.min(first + WARP), run);
            }
            if !can_go_on {
                if !self.meet(0..width, run) {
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
                patience = Patience::default();
            } else if let Some((waiter, site)) =
                patience.endless_wait(run, is(State::Waiting), run.changes != changes)
            {
                run.stop(Mistake::EndlessWait(run.actor(waiter, site)));
            }
        }
    }

    /// Runs a warp as far as it gets alone, and tells whether a lane can go on later.
    fn run_warp(&mut self, lanes: Range<usize>, run: &mut Run<'_, '_>) -> bool {
        loop {
            let mut can_go_on = false;
            for turn in 0..lanes.len() {
                let index = lanes.start + run.plan.schedule.pick(turn, lanes.len());
                can_go_on |= self.run_thread(index, run);
            }
            let for_warp = self.threads[lanes.start].meeting(run.program);
            let for_warp = for_warp.is_some_and(|(meeting, _)| !meeting.is_for_block());
            if can_go_on || run.is_given_up() || !for_warp || !self.meet(lanes.clone(), run) {
                return can_go_on;
            }
        }
    }

    fn run_thread(&mut self, index: usize, run: &mut Run<'_, '_>) -> bool {
        let thread = &mut self.threads[index];
        match thread.state {
            _ if run.pace.is_refused => return false,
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
            State::Meeting | State::Returned | State::Stopped => return false,
        }
        thread.run(run);
        if thread.state == State::Returned {
            self.spare_frames.push(std::mem::take(&mut thread.frame));
            run.pace.returned += 1;
        }
        if run.turns >= run.pace.next_look {
            run.look();
        }
        matches!(thread.state, State::Ready | State::Waiting)
    }

    /// Carries out the meeting that all of a warp or of the block have come to, if there is one.
    fn meet(&mut self, members: Range<usize>, run: &mut Run<'_, '_>) -> bool {
        let threads = &mut self.threads[members.clone()];
        let position = threads[0].position;
        let is_there =
            |thread: &Thread| thread.state == State::Meeting && thread.position == position;
        let Some((meeting, _)) = threads[0].meeting(run.program) else {
            return false;
        };
        if !threads.iter().all(is_there) {
            return false;
        }

        run.pace.is_abreast = true;
        let op = run.program.ops[position];
        let votes = threads
            .iter()
            .map(|thread| u8::read(&thread.frame, op.inputs[0]));
        let votes = votes.map(u32::from);
        let result = match meeting {
            Meeting::Barrier(author) | Meeting::WarpBarrier(author) => {
                run.barriers.insert(author);
                None
            }
            Meeting::BarrierCount => Some(votes.sum()),
            Meeting::Ballot => Some(votes.rev().fold(0, |mask, vote| mask << 1 | vote)),
            Meeting::Shuffle => {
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
        };
        match meeting {
            Meeting::Barrier(_) | Meeting::BarrierCount => run.order.block_barrier(members),
            Meeting::WarpBarrier(_) => run.order.warp_barrier(members),
            Meeting::Shuffle | Meeting::Ballot => {}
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

    /// No thread can go on. Reports it if some still wait for the others.
    fn check_all_returned(&self, run: &mut Run<'_, '_>) {
        let meetings = self.threads.iter();
        let meetings = meetings.filter_map(|thread| Some((thread, thread.meeting(run.program)?)));
        // A warp that is stuck also keeps the block from its barrier.
        let Some((waiter, (meeting, site))) =
            meetings.min_by_key(|(_, (meeting, _))| meeting.is_for_block())
        else {
            return;
        };
        let group = match meeting.is_for_block() {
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
        let (other_meeting, other_site) = match run.program.ops[other.position].kind {
            OpKind::Meet(meeting, site) => (Some(meeting), site),
            OpKind::Exit(site) => (None, site),
            _ => return,
        };
        run.stop(Mistake::Divergence {
            waiter: (meeting, run.actor(waiter.index, site)),
            other: (other_meeting, run.actor(other.index, other_site)),
            arrived: group.len() - absent.count(),
            expected: group.len(),
        });
    }
}
