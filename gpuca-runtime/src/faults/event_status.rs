//! Whether a launch before an event faulted or was skipped.

use super::poison::Cause;
use crate::timeline::Point;
use std::sync::{Arc, OnceLock};

/// The work that was lost to one fault.
pub(super) struct LostWork {
    pub cause: Cause,
    /// For each stream, the sequence number of the first command that is a lost launch or waits for
    /// one.
    pub first_lost: Vec<u64>,
}

/// What an event needs to report a fault. Each has its own, so that the runtime need not keep old
/// faults.
#[derive(Clone)]
pub(crate) struct EventStatus {
    /// What was known when the event was recorded.
    pub(super) known: Option<Cause>,
    /// The next fault to become known. The device is drained then, so no later fault can precede
    /// the event.
    pub(super) next_loss: Arc<OnceLock<LostWork>>,
}

impl EventStatus {
    /// The fault to report for an event at this point, which has finished.
    pub(super) fn cause(&self, point: Point) -> Option<&Cause> {
        let is_before = |loss: &&LostWork| loss.first_lost[point.stream] <= point.sequence;
        let late = self.next_loss.get().filter(is_before);
        late.map(|loss| &loss.cause).or(self.known.as_ref())
    }
}
