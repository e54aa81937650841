//! Keeps track of the barriers and collectives that a block's threads have come to.

use super::{
    WaitLines,
    memory::Scratch,
    panics::Stop,
    waits::{Stall, Waits},
};
use gpuca_core::{
    WARP_SIZE,
    host::{Group, Line, Rendezvous, Scheduler},
};
use gpuca_ir as ir;
use std::{
    alloc::Layout,
    cell::{Cell, RefCell},
    panic::Location,
};

/// The meeting that the block, or one of its warps, is coming together for.
#[derive(Default)]
struct Gathering {
    size: usize,
    arrived: usize,
    first: Option<Rendezvous>,
    /// Meetings use these in turn, so that a thread can join the next one while others have yet
    /// to pick up their results.
    values: [Scratch; 2],
    values_now: *mut u8,
    turn: usize,
}

impl Gathering {
    #[cold]
    fn open(&mut self, meeting: &Rendezvous) {
        let layout =
            Layout::from_size_align(meeting.layout.size() * self.size, meeting.layout.align());
        self.turn ^= 1;
        self.values_now =
            self.values[self.turn].room(layout.expect("a block's values fit in memory"));
        self.first = Some(*meeting);
    }
}

/// What the threads of a worker's block call.
pub struct Switchboard<'a> {
    waits: &'a Waits,
    /// The block's, then each warp's.
    gatherings: RefCell<Vec<Gathering>>,
    latest: Cell<Option<(usize, bool)>>,
    /// Set while all threads of the block are waiting.
    stall: RefCell<Option<Stall<'a>>>,
    lines: &'a WaitLines,
    /// The latest run of a plain loop that waits, and its latest turn. It does not tell when it ends.
    spin: RefCell<(Stall<'a>, u64)>,
}

const ENDLESS_WAIT: &str = "this wait can never end: every running thread waits, and a block may \
    wait only for an earlier one";

const OVERLONG_WAIT: &str = "this wait can never end, unless by itself after more than 2^27 turns: \
    every running thread waits, and a block may wait only for an earlier one";

const ENDLESS_LOOP: &str = "this loop can never end, since no running thread can change what it \
    reads: a block may wait only for an earlier one, and a thread for another of its block only \
    with `block.wait_until(|| …)`";

impl<'a> Switchboard<'a> {
    pub fn new(waits: &'a Waits, lines: &'a WaitLines, threads: usize) -> Self {
        let warps = (0..threads)
            .step_by(WARP_SIZE)
            .map(|first| WARP_SIZE.min(threads - first));
        let gatherings = [threads].into_iter().chain(warps).map(|size| Gathering {
            size,
            ..Gathering::default()
        });
        Self {
            waits,
            gatherings: RefCell::new(if threads > 1 {
                gatherings.collect()
            } else {
                Vec::new()
            }),
            latest: Cell::new(None),
            stall: RefCell::new(None),
            lines,
            spin: RefCell::new((Stall::new(waits), 0)),
        }
    }

    /// Whether the `wait_until` there may end by itself.
    pub fn is_timed(&self, location: &Location<'_>) -> bool {
        includes(&self.lines.timed, location.file(), location.line())
    }

    pub fn gathering_count(&self) -> usize {
        self.gatherings.borrow().len()
    }

    /// The gathering that a thread has joined since the last call, and whether that completed it.
    pub fn take_latest(&self) -> Option<(usize, bool)> {
        self.latest.take()
    }

    /// A thread that still waits at a meeting, and its fault.
    pub fn left_waiting(&self) -> Option<(u32, Stop)> {
        // A warp that is stuck explains why the block is, so warps come first.
        self.gatherings.borrow().iter().rev().find_map(|gathering| {
            let (first, Gathering { arrived, size, .. }) = (gathering.first?, gathering);
            let message =
                format!("only {arrived} of {size} threads reach this barrier or collective");
            Some((first.thread, Stop::at(first.location, message)))
        })
    }
}

impl Scheduler for Switchboard<'_> {
    fn arrive(&self, meeting: &Rendezvous) -> (*mut u8, bool) {
        let number = match meeting.group {
            Group::Block => 0,
            Group::Warp => 1 + meeting.thread as usize / WARP_SIZE,
        };
        let gathering = &mut self.gatherings.borrow_mut()[number];
        match &gathering.first {
            None => gathering.open(meeting),
            Some(first) if first.value != meeting.value => mismatch(first, meeting).raise(),
            Some(_) => {}
        }
        gathering.arrived += 1;
        let is_last = gathering.arrived == gathering.size;
        if is_last {
            (gathering.arrived, gathering.first) = (0, None);
        }
        self.latest.set(Some((number, is_last)));
        (gathering.values_now, is_last)
    }

    fn pause(&self, location: &'static Location<'static>) {
        let mut stall = self.stall.borrow_mut();
        let stall = stall.get_or_insert_with(|| Stall::new(self.waits));
        match self.is_timed(location) {
            true => stall.pause_patiently(|| Stop::at(location, OVERLONG_WAIT)),
            false => stall.pause(|| Stop::at(location, ENDLESS_WAIT)),
        }
    }

    fn end_wait(&self) {
        self.stall.take();
    }

    fn is_wait(&self, (file, line): Line) -> bool {
        includes(&self.lines.spins, file, line)
    }

    /// No other thread of the block may run here, since this one may have borrowed shared memory.
    fn spin(&self, line: Line, turn: u64) {
        let (stall, latest) = &mut *self.spin.borrow_mut();
        if turn == 1 {
            (*stall, *latest) = (Stall::new(self.waits), 0);
        }
        // Around a barrier all threads take each turn, which is still one poll.
        if turn > *latest {
            *latest = turn;
            stall.pause(|| Stop::on_line(line, ENDLESS_LOOP));
        }
    }
}

fn includes(lines: &[ir::Location], file: &str, line: u32) -> bool {
    lines.iter().any(|one| one.line == line && one.file == file)
}

#[cold]
fn mismatch(first: &Rendezvous, other: &Rendezvous) -> Stop {
    let (thread, file, line) = (first.thread, first.location.file(), first.location.line());
    Stop::at(
        other.location,
        format!("thread {thread} waits at another barrier or collective, at {file}:{line}"),
    )
}
