//! The access history: enough of each location's accesses to find every location with a race.
//!
//! A cell holds the last plain write, and a list of the later accesses of each other kind. An
//! access that happens before a later one of its kind is dropped, since whatever races with it also
//! races with the later one. Of the rest, only the two whose threads are farthest apart are kept: a
//! barrier that orders both before an access orders the others too. A release and an acquire need
//! not, so in a kernel that has a release all are kept.

use super::{HappensBefore, Stamp, vector_clock::VectorClock};
use crate::op::SiteId;
use gpuca_ir::{AtomicOp, MemoryOrdering};
use std::{collections::HashMap, ops::Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    AtomicRead,
    AtomicWrite,
    Write,
}

const LISTED: [Kind; 3] = [Kind::Read, Kind::AtomicRead, Kind::AtomicWrite];

impl Kind {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::AtomicWrite | Self::Write)
    }

    #[inline(always)]
    fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }
}

/// An earlier access that races with the present one.
pub struct Conflict {
    pub offset: usize,
    pub kind: Kind,
    pub stamp: Stamp,
}

/// Identifies the writes of one source line. Its plain and its atomic ones count separately.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WriteSite {
    pub site: SiteId,
    pub is_atomic: bool,
}

/// What a finished run remembers of the last write to a location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Writer {
    pub line: WriteSite,
    pub is_read: bool,
    pub is_read_by_another_block: bool,
}

/// An estimate of the part of a release's vector clock that it does not share with others.
const RELEASE_BYTES: usize = 1 << 10;

/// 1 more than an index into [`AccessHistory::nodes`], or 0 at the end of a list.
type Link = u32;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    write: Stamp,
    lists: [Link; LISTED.len()],
}

#[derive(Clone, Copy)]
struct Node {
    stamp: Stamp,
    next: Link,
}

/// The cells of a page. They start at 16 bytes each, and are split when a narrower access comes.
#[derive(Default)]
pub struct Cells {
    log_size: u32,
    cells: Vec<Cell>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.cells.clear();
    }

    /// The cells of a range of the page, with their offsets.
    #[inline(always)]
    pub fn covering(
        &mut self,
        range: Range<usize>,
        page_bytes: usize,
        history: &mut AccessHistory,
    ) -> impl Iterator<Item = (usize, &mut Cell)> + use<'_> {
        let needed = (range.start | range.end | 16).trailing_zeros();
        if needed < self.log_size || self.cells.is_empty() {
            self.split(needed, page_bytes, history);
        }
        let log_size = self.log_size;
        let cells = &mut self.cells[range.start >> log_size..range.end >> log_size];
        let cells = cells.iter_mut().enumerate();
        cells.map(move |(index, cell)| (range.start + (index << log_size), cell))
    }

    #[cold]
    fn split(&mut self, log_size: u32, page_bytes: usize, history: &mut AccessHistory) {
        let is_new = self.cells.is_empty();
        let capacity = self.cells.capacity();
        self.cells.resize(page_bytes >> log_size, Cell::default());
        let added = (self.cells.capacity() - capacity) * size_of::<Cell>();
        history.cell_bytes += added;
        history.growth += added;
        if !is_new {
            let shift = self.log_size - log_size;
            for index in (0..self.cells.len()).rev() {
                let mut cell = self.cells[index >> shift];
                if index % (1 << shift) != 0 {
                    cell.lists = cell.lists.map(|list| history.copy_list(list));
                }
                self.cells[index] = cell;
            }
        }
        self.log_size = log_size;
    }
}

/// The lists of all cells of one buffer or of shared memory, and its releases.
#[derive(Default)]
pub struct AccessHistory {
    keeps_all: bool,
    nodes: Vec<Node>,
    free: Link,
    /// By offset, the vector clock that an acquire of the current value takes on.
    released: HashMap<usize, VectorClock>,
    /// The bytes that the pages have allocated for their cells.
    pub cell_bytes: usize,
    /// About how many bytes the memory has gained since the run last counted.
    pub growth: usize,
}

impl AccessHistory {
    pub fn new(kernel_releases: bool) -> Self {
        Self {
            keeps_all: kernel_releases,
            ..Self::default()
        }
    }

    /// The memory that it holds, with room for the nodes to double.
    pub fn footprint(&self) -> usize {
        let nodes = self.nodes.capacity().max(2 * self.nodes.len());
        self.cell_bytes + nodes * size_of::<Node>() + self.released.len() * RELEASE_BYTES
    }

    pub fn reset(&mut self) {
        self.nodes.clear();
        self.free = 0;
        self.released.clear();
    }

    #[inline(always)]
    fn node(&mut self, link: Link) -> &mut Node {
        &mut self.nodes[link as usize - 1]
    }

    #[inline(always)]
    fn push(&mut self, stamp: Stamp, next: Link) -> Link {
        let link = self.free;
        if link == 0 {
            self.nodes.push(Node { stamp, next });
            self.growth += size_of::<Node>();
            return self.nodes.len() as Link;
        }
        self.free = std::mem::replace(self.node(link), Node { stamp, next }).next;
        link
    }

    /// Gives the rest of the list.
    #[inline(always)]
    fn pop(&mut self, link: Link) -> Link {
        let free = std::mem::replace(&mut self.free, link);
        std::mem::replace(&mut self.node(link).next, free)
    }

    fn copy_list(&mut self, mut list: Link) -> Link {
        let mut copy = 0;
        while list != 0 {
            let node = *self.node(list);
            (copy, list) = (self.push(node.stamp, copy), node.next);
        }
        copy
    }

    /// Adds an access to a cell, and those that it races with to `conflicts`.
    #[inline(always)]
    pub fn record(
        &mut self,
        cell: &mut Cell,
        offset: usize,
        (kind, stamp): (Kind, Stamp),
        order: &HappensBefore,
        conflicts: &mut Vec<Conflict>,
    ) {
        let mut races = |kind, earlier: Stamp| {
            let races = !order.precedes(earlier, stamp.thread());
            if races {
                conflicts.push(Conflict {
                    offset,
                    kind,
                    stamp: earlier,
                });
            }
            races
        };
        races(Kind::Write, cell.write);
        for (listed, mut list) in LISTED.into_iter().zip(cell.lists) {
            while list != 0 && kind.conflicts_with(listed) {
                let node = *self.node(list);
                let found = races(listed, node.stamp);
                list = match kind {
                    Kind::Write => self.pop(list),
                    // One race is enough. Only a plain write must walk on, to free the list.
                    _ if found => 0,
                    _ => node.next,
                };
            }
        }
        if kind == Kind::Write {
            *cell = Cell {
                write: stamp,
                lists: [0; _],
            };
            if !self.released.is_empty() {
                self.released.remove(&offset);
            }
        } else {
            let list = &mut cell.lists[kind as usize];
            *list = self.add(*list, stamp, order);
        }
    }

    #[inline(always)]
    fn add(&mut self, mut list: Link, stamp: Stamp, order: &HappensBefore) -> Link {
        while list != 0 && order.precedes(self.node(list).stamp, stamp.thread()) {
            list = self.pop(list);
        }
        if self.keeps_all || list == 0 || self.node(list).next == 0 {
            return self.push(stamp, list);
        }
        let first = *self.node(list);
        let second = &mut self.node(first.next).stamp;
        if first.stamp.distance(stamp) > first.stamp.distance(*second)
            || order.precedes(*second, stamp.thread())
        {
            *second = stamp;
        }
        list
    }

    /// One of the last writes to an offset into a page.
    pub fn last_write(&self, cells: &Cells, offset: usize) -> Option<Stamp> {
        self.last_write_of(cells.cells.get(offset >> cells.log_size)?)
    }

    fn last_write_of(&self, cell: &Cell) -> Option<Stamp> {
        let atomic = self.listed(cell, Kind::AtomicWrite).next();
        atomic.or(cell.write.is_access().then_some(cell.write))
    }

    fn listed(&self, cell: &Cell, kind: Kind) -> impl Iterator<Item = Stamp> {
        let node = |link: Link| Some(self.nodes[link.checked_sub(1)? as usize]);
        let nodes =
            std::iter::successors(node(cell.lists[kind as usize]), move |last| node(last.next));
        nodes.map(|node| node.stamp)
    }

    /// The offsets in a page at which the last writer changes, each with the new writer.
    pub fn writers(&self, cells: &Cells) -> Box<[(u16, Option<Writer>)]> {
        let writer = |cell| {
            let write = self.last_write_of(cell)?;
            let reads = || {
                self.listed(cell, Kind::Read)
                    .chain(self.listed(cell, Kind::AtomicRead))
            };
            Some(Writer {
                line: WriteSite {
                    site: write.site(),
                    is_atomic: cell.lists[Kind::AtomicWrite as usize] != 0,
                },
                is_read: reads().next().is_some(),
                is_read_by_another_block: reads().any(|read| read.block != write.block),
            })
        };
        let starts = (0..).step_by(1 << cells.log_size);
        let mut spans: Vec<_> = starts.zip(cells.cells.iter().map(writer)).collect();
        spans.dedup_by_key(|&mut (_, writer)| writer);
        spans[..].into()
    }

    /// The acquiring half of an atomic operation, which comes before its access is recorded.
    pub fn acquire(
        &self,
        offset: usize,
        ordering: MemoryOrdering,
        thread: usize,
        order: &mut HappensBefore,
    ) {
        if matches!(
            ordering,
            MemoryOrdering::Acquire | MemoryOrdering::AcquireRelease
        ) && let Some(released) = self.released.get(&offset)
        {
            order.acquire(thread, released);
        }
    }

    /// The releasing half of an atomic write. A read-modify-write continues the release sequence,
    /// and a store ends it.
    pub fn release(
        &mut self,
        offset: usize,
        (operator, ordering): (AtomicOp, MemoryOrdering),
        thread: usize,
        order: &mut HappensBefore,
    ) {
        if operator == AtomicOp::Store && !self.released.is_empty() {
            self.released.remove(&offset);
        }
        if matches!(
            ordering,
            MemoryOrdering::Release | MemoryOrdering::AcquireRelease
        ) {
            self.growth += RELEASE_BYTES;
            let released = self.released.entry(offset).or_default();
            *released = released.join(&order.release(thread));
        }
    }
}
