//! Looks now and then at how far a run is and at what it holds.

use super::Run;
use crate::{budget::Share, job::Job};

/// The clock is read after this many turns of loops or threads.
const TURNS_BETWEEN_LOOKS: u64 = 1 << 12;

/// Memory is counted after it has grown by this many bytes.
pub const GROWTH_BETWEEN_COUNTS: usize = 1 << 20;

/// A run that holds this much has shown how it grows.
const TELLING_BYTES: usize = 64 << 20;

pub struct Pace {
    pub share: Share,
    pub is_refused: bool,
    /// The turn of the next look.
    pub next_look: u64,
    /// The threads of the present block that have returned.
    pub returned: usize,
    started_blocks: usize,
    /// Threads have met since memory was last counted, so they all get on together.
    pub is_abreast: bool,
    frame_bytes: usize,
}

impl Pace {
    pub fn new(job: &Job<'_>) -> Self {
        job.progress.runs.update(|runs| runs + 1);
        Self {
            share: Share::new(&job.budget),
            is_refused: false,
            next_look: TURNS_BETWEEN_LOOKS,
            returned: 0,
            started_blocks: 0,
            is_abreast: false,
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
    pub(super) fn look(&mut self) {
        self.pace.next_look = self.turns + TURNS_BETWEEN_LOOKS;
        self.job.progress.show(format_args!(
            "block {} of {} at width {}, {} million turns",
            self.pace.started_blocks,
            self.plan.blocks(),
            self.plan.width(),
            self.turns / 1_000_000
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
        let before = self.pace.frame_bytes;
        self.pace.frame_bytes += self.program.frame.len();
        if self.pace.frame_bytes / GROWTH_BETWEEN_COUNTS != before / GROWTH_BETWEEN_COUNTS {
            self.count_memory();
        }
        !self.pace.is_refused
    }

    /// Ends the run if the launch does not fit. The first run also looks ahead, so that the
    /// refusal does not take as long as filling the memory would.
    #[cold]
    pub(super) fn count_memory(&mut self) {
        let mut held = self.pace.frame_bytes;
        for memory in self.buffers.iter_mut().flatten().chain([&mut self.shared]) {
            memory.shadow.growth = 0;
            held += memory.footprint();
        }
        self.pace.share.set(held);
        let mut ahead = 0;
        if self.plan.prints && held >= TELLING_BYTES {
            let (buffers, shares) = (self.buffers.iter().flatten(), self.shares_begun());
            ahead = buffers.map(|memory| memory.likely_growth(shares)).sum();
        }
        self.pace.is_abreast = false;
        if !self.job.budget.admits(ahead) {
            (self.pace.is_refused, self.has_stopped) = (true, true);
            (self.plan.turn_limit, self.turns) = (0, self.turns + 1);
        }
    }

    /// The shares of the blocks and of the threads that have had their turn, or are having it.
    fn shares_begun(&self) -> [f64; 2] {
        let (blocks, width) = (self.pace.started_blocks.max(1), self.plan.width());
        let in_block = match self.pace.is_abreast {
            true => width,
            false => width.min(self.pace.returned + 1),
        };
        let threads = (blocks - 1) as f64 + in_block as f64 / width as f64;
        [blocks as f64, threads].map(|begun| begun / self.plan.blocks() as f64)
    }
}
