//! Which bytes of which buffers are spoilt, and by which fault.

use crate::{
    Error,
    pool::{Stretch, Tenant},
};
use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::Arc,
};

/// One fault. Its address tells it from an equal one.
pub(crate) type Cause = Arc<Error>;

/// For each buffer that has any, disjoint ranges by their starts.
#[derive(Default)]
pub(crate) struct Spoilage(HashMap<Tenant, BTreeMap<u64, (u64, Cause)>>);

impl Spoilage {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The spoilt ranges that meet the stretch, uncut, from the last to the first.
    pub fn meeting(&self, stretch: &Stretch) -> impl Iterator<Item = (Range<u64>, Cause)> {
        let Range { start, end } = stretch.addresses;
        let ranges = self.0.get(&stretch.tenant).filter(|_| start < end);
        let earlier = ranges.into_iter().flat_map(move |all| all.range(..end));
        earlier
            .rev()
            .map(|(&start, (end, cause))| (start..*end, cause.clone()))
            .take_while(move |(range, _)| range.end > start)
    }

    /// A fault that has spoilt some of the stretch.
    pub fn cause(&self, stretch: &Stretch) -> Option<Cause> {
        self.meeting(stretch).next().map(|(_, cause)| cause)
    }

    /// Spoils all of the stretch, or makes it good.
    pub fn set(&mut self, stretch: &Stretch, cause: Option<Cause>) {
        if cause.is_none() && self.is_empty() {
            return;
        }
        let Range { start, end } = stretch.addresses;
        let replaced: Vec<_> = self.meeting(stretch).collect();
        let ranges = self.0.entry(stretch.tenant).or_default();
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
            self.forget(stretch.tenant);
        }
    }

    /// Makes each byte of the destination as good or as spoilt as its source.
    pub fn copy(&mut self, source: &Stretch, destination: &Stretch) {
        if self.is_empty() {
            return;
        }
        let Range { start, end } = source.addresses;
        let moved = |address: u64| address.clamp(start, end) - start + destination.addresses.start;
        let spoilt: Vec<_> = self.meeting(source).collect();
        self.set(destination, None);
        for (range, cause) in spoilt {
            let part = Stretch {
                tenant: destination.tenant,
                addresses: moved(range.start)..moved(range.end),
            };
            self.set(&part, Some(cause));
        }
    }

    pub fn forget(&mut self, tenant: Tenant) {
        if !self.is_empty() {
            self.0.remove(&tenant);
        }
    }

    pub fn into_stretches(self) -> impl Iterator<Item = (Stretch, Cause)> {
        self.0.into_iter().flat_map(|(tenant, ranges)| {
            ranges.into_iter().map(move |(start, (end, cause))| {
                let addresses = start..end;
                (Stretch { tenant, addresses }, cause)
            })
        })
    }
}
