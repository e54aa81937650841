//! One run of a launch: all its blocks, one after the other, at one width and in one order.

mod access;
mod atomic;
mod block;
mod choices;
mod deadlock;
mod monitor;
mod rounding;
mod thread;
mod unwritten;

use crate::{
    budget::Reservation,
    bytecode::{Bytecode, Region},
    executable::Executable,
    job::Job,
    memory::{Overlay, View},
    op::SiteId,
    plan::{Plan, Schedule},
    race::{AccessHistory, Conflict, HappensBefore},
    violation::{Actor, Violation, Violations},
};
pub use atomic::Additions;
use block::Block;
use gpuca_ir::Location;
use monitor::Monitor;
use std::{collections::BTreeSet, sync::Arc};

/// After a violation, values may be garbage and a loop may never end. The run continues for this
/// many iterations, to find the cause and any other violations.
const ITERATIONS_AFTER_A_VIOLATION: u64 = 4_000_000;

pub struct Outcome<'a> {
    pub plan: Plan,
    /// What ran, whose sites and regions the violations refer to.
    pub bytecode: Arc<Bytecode>,
    pub violations: Violations,
    /// What each writable buffer of the job holds now.
    pub buffers: Vec<Option<Overlay<'a>>>,
    /// The iterations of all loops in all threads.
    pub iterations: u64,
    /// The barriers that threads have passed.
    pub barriers: BTreeSet<Location>,
    pub events: Events,
    /// By site, in a kernel with atomics.
    pub additions: Vec<Additions>,
    _reservation: Reservation,
}

/// Events that are no violations, but limit what the run can be compared with.
#[derive(Clone, Copy, Default)]
pub struct Events {
    /// A thread came to a print, whether or not the plan shows it.
    pub printed: bool,
    /// A thread yielded in a wait, or was preempted in a long loop.
    pub yielded: bool,
    /// A value with unwritten parts was stored.
    pub stored_unwritten: bool,
    /// Such a value was shuffled to another lane, where all of it counts as written.
    pub shuffled_unwritten: bool,
    /// How many unspecified values were replaced.
    pub choices: u64,
}

impl Outcome<'_> {
    pub fn is_clean(&self) -> bool {
        self.violations.is_empty() && !self.is_abandoned()
    }

    pub fn is_abandoned(&self) -> bool {
        self.iterations > self.plan.iteration_limit
    }

    /// Whether a panic is all that went wrong.
    pub fn has_panicked(&self) -> bool {
        let is_panic = |violation: &Violation| matches!(violation, Violation::Panic { .. });
        !self.violations.is_empty() && self.violations.iter().all(is_panic)
    }

    /// The plan for an experiment on this run. It has an iteration limit, since the change may keep
    /// the kernel from ending.
    pub fn variation(&self) -> Plan {
        Plan {
            prints: false,
            iteration_limit: 4 * self.iterations + ITERATIONS_AFTER_A_VIOLATION,
            ..self.plan.clone()
        }
    }
}

struct Run<'a, 'p> {
    job: &'p Job<'a>,
    bytecode: &'p Bytecode,
    plan: Plan,
    regions: Vec<Region>,
    buffers: Vec<Option<Overlay<'a>>>,
    shared: Overlay<'a>,
    order: HappensBefore,
    /// The running block's linear index in the launch.
    block: u32,
    violations: Violations,
    /// The earlier accesses that race with the current one.
    conflicts: Vec<Conflict>,
    /// A thread has been stopped, so others may miss its writes or wait for it for ever.
    has_stopped: bool,
    iterations: u64,
    /// Counts the writes that a waiting thread might notice.
    changes: u64,
    /// Counts the perturbed roundings.
    roundings: u64,
    barriers: BTreeSet<Location>,
    events: Events,
    additions: Vec<Additions>,
    monitor: Monitor,
}

pub fn run<'a>(job: &Job<'a>, executable: &Executable, plan: Plan) -> Outcome<'a> {
    let chosen = executable.bytecode_for(job, &plan);
    let bytecode = &*chosen;
    let (releases, has_atomics) = (bytecode.releases(), bytecode.has_atomics());
    let overlay = |view, bytes| Overlay::new(view, bytes, AccessHistory::new(releases));
    let buffers = job.buffers.iter().map(|buffer| {
        let bytes = buffer.view.bytes.len();
        let fits = || job.budget.admits(Overlay::table_bytes(bytes));
        (buffer.is_writable && fits()).then(|| overlay(buffer.view, bytes))
    });
    let shared_bytes = bytecode.static_shared_bytes + u64::from(job.launch.dynamic_shared_bytes);

    // A block may wait for an earlier one, so then they must keep their order.
    let schedule = match executable.lowered.waits() {
        true => Schedule::Forward,
        false => plan.schedule,
    };
    let blocks = plan.blocks();
    let mut block = Block::new(job.frame(bytecode), &plan, job.launch.dynamic_shared_bytes);
    let mut run = Run {
        job,
        bytecode,
        plan,
        regions: job.regions(bytecode),
        buffers: buffers.collect(),
        shared: overlay(View::default(), shared_bytes as usize),
        order: HappensBefore::default(),
        block: 0,
        violations: Violations::default(),
        conflicts: Vec::new(),
        has_stopped: false,
        iterations: 0,
        changes: 0,
        roundings: 0,
        barriers: BTreeSet::new(),
        events: Events::default(),
        additions: vec![Additions::default(); if has_atomics { bytecode.sites.len() } else { 0 }],
        monitor: Monitor::new(job),
    };
    run.count_memory();
    for step in 0..blocks {
        if run.is_abandoned() {
            break;
        }
        run.block = schedule.pick(step, blocks) as u32;
        run.monitor.start_block();
        run.order.start_block(run.block);
        run.shared.reset();
        block.run(&mut run);
    }
    if !run.plan.keeps_history {
        for memory in run.buffers.iter_mut().flatten() {
            memory.drop_history(has_atomics);
        }
    }
    let mut reservation = run.monitor.reservation;
    reservation.set(run.buffers.iter().flatten().map(Overlay::footprint).sum());
    Outcome {
        plan: run.plan,
        violations: run.violations,
        buffers: run.buffers,
        iterations: run.iterations,
        barriers: run.barriers,
        events: run.events,
        additions: run.additions,
        bytecode: chosen,
        _reservation: reservation,
    }
}

impl Run<'_, '_> {
    fn is_abandoned(&self) -> bool {
        self.iterations > self.plan.iteration_limit
    }

    fn actor(&self, thread: usize, site: SiteId) -> Actor {
        Actor {
            block: self.block,
            thread,
            site,
        }
    }

    #[cold]
    fn report(&mut self, violation: Violation) {
        let iterations_left = match self.plan.dropped_barrier {
            Some(_) => 0,
            None => ITERATIONS_AFTER_A_VIOLATION,
        };
        self.plan.iteration_limit = self
            .plan
            .iteration_limit
            .min(self.iterations + iterations_left);
        // A later race may have caused the stop. Other violations may be its effects.
        if !self.has_stopped || matches!(violation, Violation::Race { .. }) {
            self.violations.add(violation, self.bytecode);
        }
    }

    /// Reports a violation that ends the thread.
    #[cold]
    fn stop(&mut self, violation: Violation) -> Stopped {
        self.report(violation);
        self.has_stopped = true;
        Stopped
    }
}

/// The thread has ended with a violation.
struct Stopped;
