//! Tags by which analyses recognise functions, so that none depends on a name or a file.

/// Who wrote a function. A closure has the origin of the function around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Any crate but gpuca's core.
    #[default]
    Author,
    /// What kernels see of gpuca: `Block`, `Items` and so on.
    Device,
    /// The device's versions of std's iterators.
    Iterators,
    /// `gpuca::math`, whose steps depend on exactly how they round.
    Math,
    /// The rest of core.
    Other,
}

/// A function that an analysis knows, as rustc knows its lang items.
///
/// Core's functions declare theirs with `#[gpuca_role]`. A method of one of std's traits has the
/// role of that trait's method, whoever implements it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `Block::thread_index`.
    ThreadIndex,
    /// `Block::index`.
    BlockIndex,
    /// `Block::index_3d`.
    BlockIndex3d,
    /// `Block::global_index`.
    GlobalIndex,
    /// `Block::global_index_3d`.
    GlobalIndex3d,
    /// The blocks of the grid, in all or by axis.
    GridSize,
    /// The thread's number in the grid, for core's own grid-stride loops.
    ThreadInGrid,
    /// The number of threads in the grid: the stride of those loops.
    GridThreads,
    /// Shares a range among the threads of the block.
    BlockRange,
    /// Shares a range among the threads of the grid.
    GridRange,

    /// `Block::sync`.
    BlockSync,
    /// `Block::any` and `all`.
    BlockVote,
    /// `Block::count`.
    BlockCount,
    /// `Block::sum`.
    BlockSum,
    /// `Block::reduce`.
    BlockReduce,
    /// `Block::inclusive_sum` and `exclusive_sum`.
    BlockPrefixSum,
    /// `Block::inclusive_scan` and `exclusive_scan`.
    BlockScan,
    /// `Block::broadcast`.
    BlockBroadcast,
    /// The function behind all of `Block`'s sorts.
    BlockSort,
    /// Any collective of a warp.
    WarpCollective,

    /// `Items::len`.
    ItemsLen,
    /// Gives a copy of a `Scatter`'s element.
    ScatterRead,
    /// An atomic that changes nothing when it is repeated with the same value.
    IdempotentAtomic,
    /// A pointer's `addr`.
    Address,
    /// `size_of` and `align_of`.
    Layout,
    /// `IndexMut::index_mut`.
    IndexMut,
    /// `Clone::clone`.
    Clone,
    /// The body of a closure.
    Closure,

    /// `Iterator::next`, or an author's own method that is written like it.
    Next(Sequence),
    /// Another method that takes one item from an iterator, such as `next_back`.
    Advance(Sequence),
    /// `Iterator::nth`.
    Nth(Sequence),
    /// `Iterator::by_ref`.
    ByRef,
    /// An adapter that gives one item for each that it takes, such as `map`.
    Map,
    /// An adapter that keeps or drops each item independently of the others.
    Filter,
    /// `flatten` and `flat_map`.
    Flatten,
    /// `Iterator::chain`.
    Chain,
    /// Any `zip` of iterators.
    Zip,
    /// Another adapter that depends on an item's position, such as `enumerate`.
    ByPosition,
    /// A method that reduces all items to one value, such as `fold` or `count`.
    Total,
    /// `Iterator::any` and `all`.
    Test,
    /// `find` and `find_map`.
    Find,
}

/// What an iterator goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence {
    /// The thread's share of an `Items`.
    Items,
    /// The thread's share of a range.
    Range,
    /// `Block::rounds`, in which all threads make equally many iterations.
    Rounds,
    /// A range without an end.
    Endless,
    /// Anything else.
    Other,
}

impl Role {
    /// The sequence that the function takes one item from, if it takes one.
    pub const fn advances(self) -> Option<Sequence> {
        match self {
            Self::Next(sequence) | Self::Advance(sequence) | Self::Nth(sequence) => Some(sequence),
            _ => None,
        }
    }
}
