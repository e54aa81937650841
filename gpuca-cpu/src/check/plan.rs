//! How one run of a launch is laid out and scheduled.

use super::WARP;
use gpuca_core::{
    backend::{Extent, Launch, ThreadPosition},
    ir::Location,
};
use std::ops::Range;

/// Where the grid is the back end's choice: enough for races between blocks, and so few that
/// each thread loops.
const MAX_CHOSEN_BLOCKS: u64 = 5;

#[derive(Clone)]
pub struct Plan {
    pub block_size: [u32; 3],
    pub grid: [u32; 3],
    pub runs: Range<u32>,
    pub schedule: Schedule,
    pub prints: bool,
    pub keeps_shadow: bool,
    /// For a program that was compiled with perturbed rounding.
    pub perturbation: Perturbation,
    pub dropped_barrier: Option<Location>,
    /// The run is given up after this many turns of loops.
    pub turn_limit: u64,
}

/// The order in which blocks, warps and lanes get their turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schedule {
    Forward,
    Backward,
    Scattered,
}

/// How far, in units of the last place, an inexact float result is moved.
#[derive(Clone, Copy)]
pub enum Perturbation {
    Always(i8),
    /// That far or as far the other way, as a seeded coin falls.
    Random(i8, u64),
    /// Not at all. Instead this seed decides each [`Choice`](super::program::Choice).
    Choices(u64),
}

impl Schedule {
    /// Which of `count` comes at `turn`.
    #[inline]
    pub fn pick(self, turn: usize, count: usize) -> usize {
        /// A prime, so its multiples visit every remainder.
        const STRIDE: u128 = (1 << 61) - 1;
        match self {
            Self::Forward => turn,
            Self::Backward => count - 1 - turn,
            Self::Scattered => ((turn as u128 + 1) * STRIDE % count as u128) as usize,
        }
    }
}

impl Plan {
    /// One for each width to try. The results of the first are kept.
    pub fn for_widths(launch: &Launch<'_>) -> Vec<Self> {
        match launch.kernel.descriptor.width {
            _ if !launch.width_may_vary() => vec![Self::new(launch, launch.block_size())],
            any => {
                let max = launch.threads.unwrap_or(any.max_threads());
                // Two whole warps and a short one, if there is room.
                let odd = [2 * WARP as u32 + 5, WARP as u32 + 5, 5, 3, 2];
                let odd = odd.into_iter().find(|&width| width < max);
                let mut widths: Vec<_> = [Some(max), odd, Some(1)].into_iter().flatten().collect();
                widths.dedup();
                let plan = |width| Self::new(launch, [width, 1, 1]);
                widths.into_iter().map(plan).collect()
            }
        }
    }

    fn new(launch: &Launch<'_>, block_size: [u32; 3]) -> Self {
        let chosen = |wanted: u64| [wanted.clamp(1, MAX_CHOSEN_BLOCKS) as u32, 1, 1];
        Self {
            block_size,
            grid: match launch.extent {
                Extent::Blocks(grid) => grid,
                Extent::Items(items) => chosen(items.div_ceil(block_size[0].into())),
                Extent::Fill => chosen(MAX_CHOSEN_BLOCKS),
            },
            runs: launch.runs.clone(),
            schedule: Schedule::Forward,
            prints: false,
            keeps_shadow: false,
            perturbation: Perturbation::Always(0),
            dropped_barrier: None,
            turn_limit: u64::MAX,
        }
    }

    /// The threads of a block.
    pub fn width(&self) -> usize {
        self.block_size.iter().product::<u32>() as usize
    }

    /// The blocks of all runs.
    pub fn blocks(&self) -> usize {
        let axes = self.grid.iter().map(|&blocks| blocks as usize);
        axes.product::<usize>() * self.runs.len()
    }

    pub fn position(&self, block: u32, thread: usize) -> ThreadPosition {
        let split = |index: u32, [x, y, z]: [u32; 3]| {
            (
                [index % x, index / x % y, index / x / y % z],
                index / x / y / z,
            )
        };
        let (block, run) = split(block, self.grid);
        ThreadPosition {
            run: self.runs.start + run,
            block,
            thread: split(thread as u32, self.block_size).0,
        }
    }
}
