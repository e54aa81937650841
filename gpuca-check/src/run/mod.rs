//! One run of a launch: all its blocks, one after the other, at one width and in one order.

mod access;
mod atomic;
mod block;
mod choices;
mod pace;
mod patience;
mod rounding;
mod thread;
mod unwritten;

use super::{
    budget::Share,
    job::Job,
    memory::{Overlay, View},
    mistake::{Actor, Mistake, Mistakes},
    plan::{Plan, Schedule},
    program::{OpKind, Program, Region, SiteId},
    race::{Conflict, Order, Shadow},
};
pub use atomic::Additions;
use block::Block;
use gpuca_ir::Location;
use pace::Pace;
use std::collections::BTreeSet;

/// After a mistake the values may be anything, and so a loop may never end. The run goes on for
/// this many turns of loops, to find what caused the mistake and what else is wrong.
const TURNS_AFTER_A_MISTAKE: u64 = 4_000_000;

pub struct Outcome<'a> {
    pub plan: Plan,
    pub mistakes: Mistakes,
    /// What each writable buffer of the job holds now.
    pub buffers: Vec<Option<Overlay<'a>>>,
    /// The turns of all loops.
    pub turns: u64,
    /// The barriers that threads have passed.
    pub barriers: BTreeSet<Location>,
    pub events: Events,
    /// By site, in a kernel with atomics.
    pub additions: Vec<Additions>,
    _share: Share,
}

/// What happened in a run that is no mistake, but limits what it can be compared with.
#[derive(Clone, Copy, Default)]
pub struct Events {
    /// A thread came to a print, whether or not the plan shows it.
    pub printed: bool,
    /// A thread gave up its turn in a wait or in a long loop.
    pub yielded: bool,
    /// A value with unwritten parts was stored.
    pub stored_unwritten: bool,
    /// Such a value went to another lane, where all of it counts as written.
    pub shuffled_unwritten: bool,
    /// How many open choices were made.
    pub choices: u64,
}

impl Outcome<'_> {
    pub fn is_clean(&self) -> bool {
        self.mistakes.is_empty() && !self.is_given_up()
    }

    pub fn is_given_up(&self) -> bool {
        self.turns > self.plan.turn_limit
    }

    /// Whether a panic is all that went wrong.
    pub fn has_panicked(&self) -> bool {
        let is_panic = |mistake: &Mistake| matches!(mistake, Mistake::Panic { .. });
        !self.mistakes.is_empty() && self.mistakes.iter().all(is_panic)
    }

    /// The plan for an experiment on this run, which may upset the kernel so that it never ends.
    pub fn variation(&self) -> Plan {
        Plan {
            prints: false,
            turn_limit: 4 * self.turns + TURNS_AFTER_A_MISTAKE,
            ..self.plan.clone()
        }
    }
}

struct Run<'a, 'p> {
    job: &'p Job<'a>,
    program: &'p Program,
    plan: Plan,
    regions: Vec<Region>,
    buffers: Vec<Option<Overlay<'a>>>,
    shared: Overlay<'a>,
    order: Order,
    /// Numbered through the launch.
    block: u32,
    mistakes: Mistakes,
    /// Those of the present access.
    conflicts: Vec<Conflict>,
    /// A thread has been stopped, so the others may miss its writes and wait for it in vain.
    has_stopped: bool,
    turns: u64,
    /// Counts the writes that a waiting thread might notice.
    changes: u64,
    /// Counts the perturbed roundings.
    roundings: u64,
    barriers: BTreeSet<Location>,
    events: Events,
    additions: Vec<Additions>,
    pace: Pace,
}

pub fn run<'a>(job: &Job<'a>, program: &Program, plan: Plan) -> Outcome<'a> {
    let (releases, has_open_order) = (program.releases(), program.has_open_order());
    let overlay = |view, bytes| Overlay::new(view, bytes, Shadow::new(releases));
    let buffers = job.buffers.iter().map(|buffer| {
        let bytes = buffer.view.bytes.len();
        let fits = || job.budget.admits(Overlay::table_bytes(bytes));
        (buffer.is_writable && fits()).then(|| overlay(buffer.view, bytes))
    });
    let shared_bytes = program.static_shared_bytes + u64::from(job.launch.dynamic_shared_bytes);

    // A block may wait for an earlier one, so then they must keep their order.
    let schedule = match program.any(|op| matches!(op, OpKind::Pause(_))) {
        true => Schedule::Forward,
        false => plan.schedule,
    };
    let blocks = plan.blocks();
    let mut block = Block::new(job.frame(program), &plan, job.launch.dynamic_shared_bytes);
    let mut run = Run {
        job,
        program,
        plan,
        regions: job.regions(program),
        buffers: buffers.collect(),
        shared: overlay(View::default(), shared_bytes as usize),
        order: Order::default(),
        block: 0,
        mistakes: Mistakes::default(),
        conflicts: Vec::new(),
        has_stopped: false,
        turns: 0,
        changes: 0,
        roundings: 0,
        barriers: BTreeSet::new(),
        events: Events::default(),
        additions: vec![
            Additions::default();
            if has_open_order {
                program.sites.len()
            } else {
                0
            }
        ],
        pace: Pace::new(job),
    };
    run.count_memory();
    for turn in 0..blocks {
        if run.is_given_up() {
            break;
        }
        run.block = schedule.pick(turn, blocks) as u32;
        run.pace.start_block();
        run.order.start_block(run.block);
        run.shared.reset();
        block.run(&mut run);
    }
    if !run.plan.keeps_shadow {
        for memory in run.buffers.iter_mut().flatten() {
            memory.drop_shadow(has_open_order);
        }
    }
    let mut share = run.pace.share;
    share.set(run.buffers.iter().flatten().map(Overlay::footprint).sum());
    Outcome {
        plan: run.plan,
        mistakes: run.mistakes,
        buffers: run.buffers,
        turns: run.turns,
        barriers: run.barriers,
        events: run.events,
        additions: run.additions,
        _share: share,
    }
}

impl Run<'_, '_> {
    fn is_given_up(&self) -> bool {
        self.turns > self.plan.turn_limit
    }

    fn actor(&self, thread: usize, site: SiteId) -> Actor {
        Actor {
            block: self.block,
            thread,
            site,
        }
    }

    #[cold]
    fn report(&mut self, mistake: Mistake) {
        let turns_left = match self.plan.dropped_barrier {
            Some(_) => 0,
            None => TURNS_AFTER_A_MISTAKE,
        };
        self.plan.turn_limit = self.plan.turn_limit.min(self.turns + turns_left);
        // Only a race can still be the cause of the stop; the rest may be its effects.
        if !self.has_stopped || matches!(mistake, Mistake::Race { .. }) {
            self.mistakes.add(mistake, self.program);
        }
    }

    /// Reports a mistake that a thread cannot go on from.
    #[cold]
    fn stop(&mut self, mistake: Mistake) -> Stopped {
        self.report(mistake);
        self.has_stopped = true;
        Stopped
    }
}

/// The thread has ended with a mistake.
struct Stopped;
