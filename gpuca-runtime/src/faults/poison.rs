//! Which bytes of which buffers are poisoned, and by which fault.

use crate::{
    Error,
    pool::{BufferId, BufferRange},
};
use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::Arc,
};

/// One fault. Two faults with equal messages differ by `Arc::ptr_eq`.
pub(crate) type Cause = Arc<Error>;

/// For each buffer with poison, its disjoint ranges: from the start address to the end and the
/// cause.
#[derive(Default)]
pub(crate) struct PoisonMap(HashMap<BufferId, BTreeMap<u64, (u64, Cause)>>);

impl PoisonMap {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The poisoned ranges that overlap this one, unclipped, in descending order.
    pub fn overlapping(&self, range: &BufferRange) -> impl Iterator<Item = (Range<u64>, Cause)> {
        let Range { start, end } = range.addresses;
        let ranges = self.0.get(&range.buffer).filter(|_| start < end);
        let earlier = ranges.into_iter().flat_map(move |all| all.range(..end));
        earlier
            .rev()
            .map(|(&start, (end, cause))| (start..*end, cause.clone()))
            .take_while(move |(range, _)| range.end > start)
    }

    /// A fault that has poisoned some of the range.
    pub fn cause(&self, range: &BufferRange) -> Option<Cause> {
        self.overlapping(range).next().map(|(_, cause)| cause)
    }

    /// Poisons the range, or with `None` clears its poison.
    pub fn set(&mut self, range: &BufferRange, cause: Option<Cause>) {
        if cause.is_none() && self.is_empty() {
            return;
        }
        let Range { start, end } = range.addresses;
        let replaced: Vec<_> = self.overlapping(range).collect();
        let ranges = self.0.entry(range.buffer).or_default();
        for (old, cause) in replaced {
            ranges.remove(&old.start);
            if old.start < start {
                ranges.insert(old.start, (start, cause.clone()));
            }
            if end < old.end {
                ranges.insert(end, (old.end, cause));
            }
        }
        ranges.extend(cause.filter(|_| start < end).map(|by| (start, (end, by))));
        if ranges.is_empty() {
            self.forget(range.buffer);
        }
    }

    /// Gives each byte of the destination the poison of its source.
    pub fn copy(&mut self, source: &BufferRange, destination: &BufferRange) {
        if self.is_empty() {
            return;
        }
        let Range { start, end } = source.addresses;
        let moved = |address: u64| address.clamp(start, end) - start + destination.addresses.start;
        let poisoned: Vec<_> = self.overlapping(source).collect();
        self.set(destination, None);
        for (range, cause) in poisoned {
            let part = BufferRange {
                buffer: destination.buffer,
                addresses: moved(range.start)..moved(range.end),
            };
            self.set(&part, Some(cause));
        }
    }

    pub fn forget(&mut self, buffer: BufferId) {
        if !self.is_empty() {
            self.0.remove(&buffer);
        }
    }

    pub fn into_ranges(self) -> impl Iterator<Item = (BufferRange, Cause)> {
        self.0.into_iter().flat_map(|(buffer, ranges)| {
            ranges.into_iter().map(move |(start, (end, cause))| {
                let addresses = start..end;
                (BufferRange { buffer, addresses }, cause)
            })
        })
    }
}
