//! The unfinished uses of one block of memory, which later uses may have to wait for.

use crate::{
    region::Access,
    timeline::{Point, Timeline},
};
use std::ops::Range;

/// With more entries than this, those of one stream and kind are merged.
const MAX_USES: usize = 64;

struct Use {
    addresses: Range<u64>,
    writes: bool,
    point: Point,
}

pub(crate) struct Uses(Vec<Use>);

impl Uses {
    pub fn new() -> Self {
        Self(Vec::with_capacity(4))
    }

    /// The work that must finish before the access.
    pub fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        let conflicts = move |earlier: &&Use| {
            (earlier.writes || access.writes)
                && earlier.addresses.start < access.addresses.end
                && access.addresses.start < earlier.addresses.end
        };
        self.0.iter().filter(conflicts).map(|earlier| earlier.point)
    }

    /// Records an access that has been ordered after its conflicts.
    pub fn add(&mut self, access: &Access, point: Point, timeline: &Timeline) {
        let Range { start, end } = access.addresses;
        // A use that this one covers and follows can go: whatever conflicts with it also waits for
        // this one.
        self.0.retain(|earlier| {
            let covered = start <= earlier.addresses.start && earlier.addresses.end <= end;
            let follows =
                access.writes || (!earlier.writes && earlier.point.stream == point.stream);
            !((covered && follows) || timeline.is_complete(earlier.point))
        });
        self.0.push(Use {
            addresses: start..end,
            writes: access.writes,
            point,
        });
        if self.0.len() > MAX_USES {
            self.merge();
        }
    }

    fn merge(&mut self) {
        let kind = |entry: &Use| (entry.point.stream, entry.writes);
        self.0.sort_unstable_by_key(kind);
        self.0.dedup_by(|later, kept| {
            let merges = kind(later) == kind(kept);
            if merges {
                kept.addresses.start = kept.addresses.start.min(later.addresses.start);
                kept.addresses.end = kept.addresses.end.max(later.addresses.end);
                kept.point.sequence = kept.point.sequence.max(later.point.sequence);
            }
            merges
        });
    }

    pub fn is_idle(&self, timeline: &Timeline) -> bool {
        self.0.iter().all(|entry| timeline.is_complete(entry.point))
    }
}
