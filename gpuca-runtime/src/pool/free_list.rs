//! The free blocks, binned by size and stream, so that no allocation searches them all.

use std::{collections::VecDeque, ops::RangeInclusive};

/// The free blocks of one size that one stream has allocated last.
struct Bin {
    size: usize,
    last_stream: usize,
    /// When each was freed, and its number. The oldest comes first.
    blocks: VecDeque<(u64, usize)>,
    /// When a larger block that can stand in for these was last made.
    superseded: u64,
}

impl Bin {
    /// The oldest block is the most likely to be idle, so no other is tried.
    fn take_oldest_if(&mut self, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let oldest = self.blocks.pop_front_if(|&mut (_, block)| is_wanted(block));
        oldest.map(|(_, block)| block)
    }
}

#[derive(Default)]
pub(super) struct FreeList {
    /// Sorted by size and stream. An empty bin stays, so that a steady loop allocates nothing here.
    bins: Vec<Bin>,
    clock: u64,
}

impl FreeList {
    pub fn put(&mut self, size: usize, last_stream: usize, block: usize) {
        let found = self
            .bins
            .binary_search_by_key(&(size, last_stream), |bin| (bin.size, bin.last_stream));
        let index = found.unwrap_or_else(|index| {
            let bin = Bin {
                size,
                last_stream,
                blocks: VecDeque::new(),
                superseded: 0,
            };
            self.bins.insert(index, bin);
            index
        });
        self.clock += 1;
        self.bins[index].blocks.push_back((self.clock, block));
    }

    fn bins_of(&mut self, sizes: RangeInclusive<usize>) -> &mut [Bin] {
        let start = self.bins.partition_point(|bin| bin.size < *sizes.start());
        let rest = &mut self.bins[start..];
        let len = rest.partition_point(|bin| bin.size <= *sizes.end());
        &mut rest[..len]
    }

    /// Takes the smallest block of these sizes that this stream used last, or that another did and
    /// `may_cross` allows.
    pub fn take(
        &mut self,
        sizes: RangeInclusive<usize>,
        stream: usize,
        may_cross: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let bins = self.bins_of(sizes);
        let mut by_size = bins.chunk_by_mut(|one, other| one.size == other.size);
        by_size.find_map(|bins| {
            let own = bins.iter_mut().find(|bin| bin.last_stream == stream);
            match own.and_then(|bin| bin.blocks.pop_back()) {
                Some((_, block)) => Some(block),
                None => (bins.iter_mut()).find_map(|bin| bin.take_oldest_if(&may_cross)),
            }
        })
    }

    /// Removes the idle blocks of these sizes, since a larger one is being made. The busy ones will
    /// be evicted first, unless they are reused before that.
    pub fn supersede(
        &mut self,
        sizes: RangeInclusive<usize>,
        is_idle: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let (now, mut idle) = (self.clock, Vec::new());
        for bin in self.bins_of(sizes) {
            bin.superseded = now;
            idle.extend(std::iter::from_fn(|| bin.take_oldest_if(&is_idle)));
        }
        idle
    }

    /// Removes all superseded blocks, and then the least recently freed until they add up to
    /// `bytes`.
    pub fn evict(&mut self, mut bytes: usize) -> Vec<usize> {
        let mut queue = Vec::new();
        for (index, bin) in self.bins.iter().enumerate() {
            let ages = bin.blocks.iter().map(|&(since, _)| since);
            queue.extend(ages.map(|since| (since > bin.superseded, since, index)));
        }
        queue.sort_unstable();
        let mut evicted = Vec::new();
        for (is_current, _, index) in queue {
            if is_current && bytes == 0 {
                break;
            }
            let bin = &mut self.bins[index];
            bytes = bytes.saturating_sub(bin.size);
            evicted.extend(bin.take_oldest_if(|_| true));
        }
        self.bins.retain(|bin| !bin.blocks.is_empty());
        evicted
    }
}
