//! Taint: the set of things that a value may depend on. An untainted value is the same in every
//! thread, whatever the launch's shape.

pub type Taint = u64;

macro_rules! taint {
    ($bit:expr;) => {};
    ($bit:expr; $(#[$doc:meta])* $name:ident, $($more:tt)*) => {
        $(#[$doc])*
        pub const $name: Taint = 1 << $bit;
        taint!($bit + 1; $($more)*);
    };
}

taint! { 0_u32;
    /// It is the unmodified thread index, so a comparison with 0 can refine it to `FIRST`.
    THREAD_INDEX,
    /// It is the unmodified block index. The global index has both bits.
    BLOCK_INDEX,
    /// It may be something other than such an unmodified index.
    NO_INDEX,

    /// The thread's position in its block, or the block's size.
    POSITION,
    /// Whether this is the block's first thread.
    FIRST,
    /// The block's position in the grid.
    BLOCK,
    /// Whether this is the grid's first block.
    FIRST_BLOCK,
    /// The thread's position in the grid, by axis.
    AXIS,
    /// The block's `y` or `z`.
    ROW,
    /// A branch on the block's `y` or `z` that does not involve the grid's size.
    ROW_LIMIT,
    /// The grid's size.
    GRID,
    /// Its size along `y` or `z`.
    ROWS,
    /// A loop whose exit depends on the grid's size, as a grid-stride loop's does.
    STRIDE,

    /// The current iteration of a loop over the thread's share.
    ITERATION,
    /// That iteration's index or item, and not only whether the iteration exists.
    INDEX,
    /// A share of something that is divided among all threads of the grid.
    GRID_SHARE,
    /// The union of such shares over one block.
    BLOCK_SHARE,
    /// An earlier iteration: a loop-carried dependence.
    CARRIED,
    /// A loop-carried dependence over `Items` that is certain, and not just possible.
    CARRIED_ITEM,
    /// An iteration's weak update of an array, which may be only scratch space.
    SCRATCH,
    /// Each iteration has built on the one before, as in a sum.
    ACCUMULATED,
    /// It uses a thread's partial result in a way that does not distribute over the reduction.
    NONLINEAR,
    /// Where this round of `Block::rounds` starts and ends.
    ROUND,
    /// The rounds before this one.
    RUNNING,
    /// The old value that an atomic update returns.
    TICKET,
    /// A ticket that is taken in a loop, as from a work queue.
    QUEUE,
}

/// One bit for each *carrier*: a variable that has carried the value into a later iteration.
pub const CARRIERS: Taint = 0xFFFF << 32;
/// One bit for each carrier whose value has flowed into another carrier.
pub const FEEDERS: Taint = CARRIERS << FEEDER_SHIFT;
pub const FEEDER_SHIFT: u32 = 16;

/// The bit of a carrier. Beyond 16 variables, several share one.
pub fn carrier(number: usize) -> Taint {
    1 << (32 + number % CARRIERS.count_ones() as usize)
}

/// The taint that is uniform in a block. Only it passes through shared memory and collectives.
const OF_BLOCK: Taint = BLOCK
    | FIRST_BLOCK
    | ROW
    | GRID
    | ROWS
    | STRIDE
    | BLOCK_SHARE
    | ROUND
    | RUNNING
    | TICKET
    | QUEUE;

/// The taint of a result that is computed from a value with this taint.
pub fn computed(taint: Taint) -> Taint {
    let place = when(taint & THREAD_INDEX != 0, POSITION) | when(taint & BLOCK_INDEX != 0, BLOCK);
    taint & !(THREAD_INDEX | BLOCK_INDEX) | place | NO_INDEX
}

/// The taint of a value that a block's threads combine, in a collective or in shared memory.
pub fn across_block(taint: Taint) -> Taint {
    let kept = OF_BLOCK | when(taint & RUNNING != 0, ACCUMULATED);
    computed(taint) & kept | when(taint & GRID_SHARE != 0, BLOCK_SHARE) | NO_INDEX
}

pub fn when(condition: bool, taint: Taint) -> Taint {
    if condition { taint } else { 0 }
}

/// A set of a block's threads. It tells only the first thread from the others.
pub type ThreadSet = u8;
pub const FIRST_THREAD: ThreadSet = 1;
pub const OTHER_THREADS: ThreadSet = 2;
pub const ALL_THREADS: ThreadSet = FIRST_THREAD | OTHER_THREADS;
