//! What a value may depend on. One without marks is the same in every thread of every launch shape.

pub type Marks = u64;

macro_rules! marks {
    ($bit:expr;) => {};
    ($bit:expr; $(#[$doc:meta])* $name:ident, $($more:tt)*) => {
        $(#[$doc])*
        pub const $name: Marks = 1 << $bit;
        marks!($bit + 1; $($more)*);
    };
}

marks! { 0_u32;
    /// It is the thread's index as it came, so a test for 0 may still make it harmless.
    THREAD_INDEX,
    /// Likewise the block's. The index in the grid has both.
    BLOCK_INDEX,
    /// It may be something else than such an index.
    NO_INDEX,

    /// The thread's place in its block, or the block's size.
    PLACE,
    /// Whether this is the block's first thread.
    FIRST,
    /// The block's place in the grid.
    BLOCK,
    /// Whether this is the grid's first block.
    FIRST_BLOCK,
    /// The thread's place in the grid, by axis.
    AXIS,
    /// The block's `y` or `z`.
    ROW,
    /// A test of the block's `y` or `z` in which the grid's size has no part.
    ROW_LIMIT,
    /// The grid's size.
    GRID,
    /// Its size along `y` or `z`.
    ROWS,
    /// A loop whose end depends on the grid's size.
    STRIDE,

    /// This turn of a loop over the thread's share.
    OWN,
    /// That turn's index, and not only whether there is one.
    INDEX,
    /// A share of the whole grid.
    DEALT,
    /// What all threads of a block were dealt.
    PART,
    /// An earlier turn.
    CARRIED,
    /// Beyond doubt an earlier turn over `Items`.
    CARRIED_ITEM,
    /// A turn's write to some element of an array, which may be scratch space.
    SCRATCH,
    /// Each turn has built on the one before, as for a sum.
    ACCUMULATED,
    /// It uses a thread's part of a total so that the parts do not add up.
    NONLINEAR,
    /// Where this round of `Block::rounds` starts and ends.
    ROUND,
    /// The rounds before this one.
    RUNNING,
    /// The old value of an atomic update.
    TICKET,
    /// A ticket that is drawn again and again.
    QUEUE,
}

/// The upper half names the variables that have carried it out of a turn, by a bit for each.
pub const CARRIERS: Marks = 0xFFFF << 32;
/// The carriers that have gone into other carriers, in the same order.
pub const FEEDERS: Marks = CARRIERS << FEEDER_SHIFT;
pub const FEEDER_SHIFT: u32 = 16;

/// Variables share a bit once there are too many.
pub fn carrier(number: usize) -> Marks {
    1 << (32 + number % CARRIERS.count_ones() as usize)
}

/// The marks of a block, which are all that shared memory and collectives hand on.
const OF_BLOCK: Marks =
    BLOCK | FIRST_BLOCK | ROW | GRID | ROWS | STRIDE | PART | ROUND | RUNNING | TICKET | QUEUE;

/// The marks of what is computed from a value.
pub fn computed(marks: Marks) -> Marks {
    let place = when(marks & THREAD_INDEX != 0, PLACE) | when(marks & BLOCK_INDEX != 0, BLOCK);
    marks & !(THREAD_INDEX | BLOCK_INDEX) | place | NO_INDEX
}

/// The marks of what a block's threads put together.
pub fn pooled(marks: Marks) -> Marks {
    let kept = OF_BLOCK | when(marks & RUNNING != 0, ACCUMULATED);
    computed(marks) & kept | when(marks & DEALT != 0, PART) | NO_INDEX
}

pub fn when(condition: bool, marks: Marks) -> Marks {
    if condition { marks } else { 0 }
}

/// A set of a block's threads.
pub type Who = u8;
pub const FIRST_THREAD: Who = 1;
pub const OTHER_THREADS: Who = 2;
pub const ALL_THREADS: Who = FIRST_THREAD | OTHER_THREADS;
