//! How one run of a launch is laid out and scheduled.

use crate::{WARP, op::SiteId};
use gpuca_ir::Location;
use gpuca_runtime::backend::{Extent, Launch, ThreadPosition};
use std::{collections::BTreeMap, ops::Range, rc::Rc};

/// Where the back end chooses the grid: enough blocks for races between them, and few enough that
/// grid-stride loops iterate.
const FEW_BLOCKS: u32 = 5;

/// A second grid is as on a GPU, where most blocks of a small launch find no work. It is the first
/// of these that gives at most `MANY_THREADS`, or else the last. Primes rarely divide a length
/// evenly.
const MANY_BLOCKS: [u32; 4] = [257, 67, 17, 7];
const MANY_THREADS: usize = 20_000;

#[derive(Clone)]
pub struct Plan {
    pub block_size: [u32; 3],
    pub grid: [u32; 3],
    pub runs: Range<u32>,
    pub schedule: Schedule,
    pub prints: bool,
    pub keeps_history: bool,
    /// Has effect only in bytecode that was compiled with perturbed rounding.
    pub perturbation: Perturbation,
    pub tickets: Tickets,
    pub dropped_barrier: Option<Location>,
    /// The run is abandoned after this many loop iterations, over all threads.
    pub iteration_limit: u64,
}

/// The order in which blocks, warps and lanes are scheduled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schedule {
    Forward,
    Backward,
    Scattered,
}

/// The error, in ULPs, that is added to each inexact float result.
#[derive(Clone, Copy)]
pub enum Perturbation {
    Always(i8),
    /// That error, with a random sign from this seed.
    Random(i8, u64),
    /// No error. Instead this seed decides each [`Choice`](crate::op::Choice).
    Choices(u64),
}

/// What integer atomics return. An experiment fakes it, to see which results depend on it.
#[derive(Clone)]
pub enum Tickets {
    True,
    /// The `atomic_add`s at these sites return the old value plus this much.
    Shifted(Rc<BTreeMap<SiteId, u64>>),
    /// Any atomic at these offsets into a buffer gives these bits.
    Fixed(usize, Rc<BTreeMap<usize, u64>>),
}

impl Schedule {
    /// Which of `count` items is scheduled at this step.
    #[inline]
    pub fn pick(self, step: usize, count: usize) -> usize {
        /// A prime, so its multiples visit every remainder.
        const STRIDE: u128 = 2_654_435_761;
        match self {
            Self::Forward => step,
            Self::Backward => count - 1 - step,
            Self::Scattered => ((step as u128 + 1) * STRIDE % count as u128) as usize,
        }
    }
}

/// The most blocks that a back end may give each run, if the grid is its choice.
fn most_blocks(launch: &Launch<'_>) -> Option<u32> {
    match launch.extent {
        Extent::Blocks(_) => None,
        Extent::Items(items) => Some(items.clamp(1, u32::MAX.into()) as u32),
        Extent::Fill => Some(u32::MAX),
    }
}

impl Plan {
    /// The runs that a launch gets. The results of the first are kept.
    pub fn all(launch: &Launch<'_>, has_atomics: bool) -> Vec<Self> {
        let mut plans = Self::for_widths(launch);
        let most_blocks = most_blocks(launch).filter(|&most| most > 1);
        if plans.len() == 1 && (has_atomics || most_blocks.is_some()) {
            plans.push(plans[0].clone());
        }
        // Without atomics, a run that has no race does the same in every order.
        if has_atomics {
            plans[1].schedule = Schedule::Backward;
        }
        if let Some(most) = most_blocks {
            Self::vary_grid(&mut plans, most);
        }
        plans[0].prints = true;
        plans
    }

    /// One for each width to try.
    fn for_widths(launch: &Launch<'_>) -> Vec<Self> {
        if !launch.width_may_vary() {
            return vec![Self::new(launch, launch.block_size())];
        }
        let max = launch
            .threads
            .unwrap_or(launch.kernel.descriptor.width.max_threads());
        // Two whole warps and a short one, if there is room.
        let odd = [2 * WARP as u32 + 5, WARP as u32 + 5, 5, 3, 2];
        let odd = odd.into_iter().find(|&width| width < max);
        let mut widths: Vec<_> = [Some(max), odd, Some(1)].into_iter().flatten().collect();
        widths.dedup();
        let plan = |width| Self::new(launch, [width, 1, 1]);
        widths.into_iter().map(plan).collect()
    }

    /// Gives the narrowest of two or more runs many blocks, and makes sure that one run has a
    /// single block.
    fn vary_grid(plans: &mut Vec<Self>, most: u32) {
        let [first, between @ .., last] = &mut plans[..] else {
            return;
        };
        let threads = last.width() * last.runs.len();
        let [larger @ .., least] = MANY_BLOCKS;
        let many = larger
            .into_iter()
            .find(|&blocks| blocks as usize * threads <= MANY_THREADS);
        last.grid[0] = many.unwrap_or(least).min(most);
        match between {
            _ if first.grid[0] == 1 => {}
            // The reversed run needs several blocks, or their order would not be tested.
            [spare] if spare.schedule == Schedule::Forward => spare.grid[0] = 1,
            _ => {
                let single = Self {
                    grid: [1; 3],
                    schedule: Schedule::Forward,
                    ..last.clone()
                };
                plans.push(single);
            }
        }
    }

    /// The same plan on the smallest of `MANY_BLOCKS`, if the checker had chosen a larger grid.
    pub fn with_fewer_blocks(&self, launch: &Launch<'_>) -> Option<Self> {
        let [.., least] = MANY_BLOCKS;
        (most_blocks(launch).is_some() && self.grid[0] > least).then(|| Self {
            grid: [least, 1, 1],
            ..self.clone()
        })
    }

    fn new(launch: &Launch<'_>, block_size: [u32; 3]) -> Self {
        let threads: u32 = block_size.iter().product();
        Self {
            block_size,
            grid: match launch.extent {
                Extent::Blocks(grid) => grid,
                Extent::Items(items) => {
                    let blocks = items.div_ceil(threads.into()).clamp(1, FEW_BLOCKS.into());
                    [blocks as u32, 1, 1]
                }
                Extent::Fill => [FEW_BLOCKS, 1, 1],
            },
            runs: launch.runs.clone(),
            schedule: Schedule::Forward,
            prints: false,
            keeps_history: false,
            perturbation: Perturbation::Always(0),
            tickets: Tickets::True,
            dropped_barrier: None,
            iteration_limit: u64::MAX,
        }
    }

    /// The threads of a block.
    pub fn width(&self) -> usize {
        self.block_size.iter().product::<u32>() as usize
    }

    /// The blocks of the grid, times the length of the launch's run range.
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
