//! Periodic checks during a run: prints progress, and counts its memory against the budget.

use super::Run;
use crate::{budget::Reservation, job::Job};

/// A checkpoint comes after this many loop iterations. Running a thread counts as one.
const CHECKPOINT_INTERVAL: u64 = 1 << 12;

/// Memory is counted after it has grown by this many bytes.
pub const GROWTH_BETWEEN_COUNTS: usize = 1 << 20;

/// Once a run holds this much, its final size is extrapolated.
const EXTRAPOLATION_BYTES: usize = 64 << 20;

pub struct Monitor {
    pub reservation: Reservation,
    pub is_refused: bool,
    /// The iteration count of the next checkpoint.
    pub next_checkpoint: u64,
    /// The threads of the present block that have returned.
    pub returned: usize,
    started_blocks: usize,
    /// The block has passed a rendezvous since memory was last counted, so all its threads have
    /// started.
    pub has_synchronised: bool,
    frame_bytes: usize,
}

impl Monitor {
    pub fn new(job: &Job<'_>) -> Self {
        job.progress.runs.update(|runs| runs + 1);
        Self {
            reservation: Reservation::new(&job.budget),
            is_refused: false,
            next_checkpoint: CHECKPOINT_INTERVAL,
            returned: 0,
            started_blocks: 0,
            has_synchronised: false,
            frame_bytes: 0,
        }
    }

    pub fn start_block(&mut self) {
        self.started_blocks += 1;
        self.returned = 0;
    }
}

impl Run<'_, '_> {
    #[cold]
    pub(super) fn checkpoint(&mut self) {
        self.monitor.next_checkpoint = self.iterations + CHECKPOINT_INTERVAL;
        self.job.progress.show(format_args!(
            "block {} of {} at width {}, {} million iterations",
            self.monitor.started_blocks,
            self.plan.blocks(),
            self.plan.width(),
            self.iterations / 1_000_000
        ));
        if self.order.is_running_out() {
            let reason =
                "a block has more than the 2^31 barriers and releases that the checker takes";
            self.job.budget.refuse(reason.into());
            self.count_memory();
        }
    }

    /// Whether there is room for one more frame.
    pub(super) fn admits_frame(&mut self) -> bool {
        let before = self.monitor.frame_bytes;
        self.monitor.frame_bytes += self.bytecode.frame.len();
        if self.monitor.frame_bytes / GROWTH_BETWEEN_COUNTS != before / GROWTH_BETWEEN_COUNTS {
            self.count_memory();
        }
        !self.monitor.is_refused
    }

    /// Ends the run if the launch does not fit in memory. The first run also extrapolates, so that
    /// a refusal does not take as long as filling the memory would.
    #[cold]
    pub(super) fn count_memory(&mut self) {
        let mut held = self.monitor.frame_bytes;
        for memory in self.buffers.iter_mut().flatten().chain([&mut self.shared]) {
            memory.history.growth = 0;
            held += memory.footprint();
        }
        self.monitor.reservation.set(held);
        let mut ahead = 0;
        if self.plan.prints && held >= EXTRAPOLATION_BYTES {
            let (buffers, fractions) = (self.buffers.iter().flatten(), self.fractions_started());
            ahead = buffers.map(|memory| memory.likely_growth(fractions)).sum();
        }
        self.monitor.has_synchronised = false;
        if !self.job.budget.admits(ahead) {
            (self.monitor.is_refused, self.has_stopped) = (true, true);
            (self.plan.iteration_limit, self.iterations) = (0, self.iterations + 1);
        }
    }

    /// The fractions of the launch's blocks and threads that have started.
    fn fractions_started(&self) -> [f64; 2] {
        let (blocks, width) = (self.monitor.started_blocks.max(1), self.plan.width());
        let in_block = match self.monitor.has_synchronised {
            true => width,
            false => width.min(self.monitor.returned + 1),
        };
        let threads = (blocks - 1) as f64 + in_block as f64 / width as f64;
        [blocks as f64, threads].map(|begun| begun / self.plan.blocks() as f64)
    }
}
