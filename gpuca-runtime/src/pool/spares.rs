//! The blocks that no buffer holds, filed so that no allocation looks through them all.

use std::{collections::VecDeque, ops::RangeInclusive};

/// The spare blocks of one size that one stream has allocated last.
struct Bin {
    size: usize,
    home: usize,
    /// When each became spare, and its number. The oldest comes first.
    blocks: VecDeque<(u64, usize)>,
    /// When a larger block was last made that would serve in place of these.
    outgrown: u64,
}

impl Bin {
    /// The oldest block is the most likely to be idle, so no other is tried.
    fn take_oldest_if(&mut self, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let oldest = self.blocks.pop_front_if(|&mut (_, block)| is_wanted(block));
        oldest.map(|(_, block)| block)
    }
}

#[derive(Default)]
pub(super) struct Spares {
    /// By size and home. An empty one stays, so that a steady chain allocates nothing here.
    bins: Vec<Bin>,
    clock: u64,
}

impl Spares {
    pub fn put(&mut self, size: usize, home: usize, block: usize) {
        let found = self
            .bins
            .binary_search_by_key(&(size, home), |bin| (bin.size, bin.home));
        let index = found.unwrap_or_else(|index| {
            let bin = Bin {
                size,
                home,
                blocks: VecDeque::new(),
                outgrown: 0,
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

    /// The smallest block of these sizes that is the stream's own, or another's that `may_cross`.
    pub fn take(
        &mut self,
        sizes: RangeInclusive<usize>,
        stream: usize,
        may_cross: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let bins = self.bins_of(sizes);
        let mut by_size = bins.chunk_by_mut(|one, other| one.size == other.size);
        by_size.find_map(|bins| {
            let own = bins.iter_mut().find(|bin| bin.home == stream);
            match own.and_then(|bin| bin.blocks.pop_back()) {
                Some((_, block)) => Some(block),
                None => (bins.iter_mut()).find_map(|bin| bin.take_oldest_if(&may_cross)),
            }
        })
    }

    /// Takes out the idle blocks of these sizes. The busy ones are the first to be shed, unless
    /// they find a buffer before that.
    pub fn outgrow(
        &mut self,
        sizes: RangeInclusive<usize>,
        is_idle: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let (now, mut idle) = (self.clock, Vec::new());
        for bin in self.bins_of(sizes) {
            bin.outgrown = now;
            idle.extend(std::iter::from_fn(|| bin.take_oldest_if(&is_idle)));
        }
        idle
    }

    /// Takes out all outgrown blocks, and then those longest unused, until they make up `bytes`.
    pub fn shed(&mut self, mut bytes: usize) -> Vec<usize> {
        let mut queue = Vec::new();
        for (index, bin) in self.bins.iter().enumerate() {
            let ages = bin.blocks.iter().map(|&(since, _)| since);
            queue.extend(ages.map(|since| (since > bin.outgrown, since, index)));
        }
        queue.sort_unstable();
        let mut shed = Vec::new();
        for (is_current, _, index) in queue {
            if is_current && bytes == 0 {
                break;
            }
            let bin = &mut self.bins[index];
            bytes = bytes.saturating_sub(bin.size);
            shed.extend(bin.take_oldest_if(|_| true));
        }
        self.bins.retain(|bin| !bin.blocks.is_empty());
        shed
    }
}
