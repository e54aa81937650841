//! Whether a launch was lost before an event.

use super::spoilage::Cause;
use crate::timeline::Point;
use std::sync::{Arc, OnceLock};

/// What one fault has cost.
pub(super) struct Loss {
    pub cause: Cause,
    /// For each stream, the first ticket that is a lost launch or is ordered after one.
    pub first_tickets: Vec<u64>,
}

/// An event keeps its own, so that the runtime need not remember old faults.
#[derive(Clone)]
pub(crate) struct Verdict {
    /// What was known when the event was recorded.
    pub(super) known: Option<Cause>,
    /// The next fault to become known. All work is over by then, so no later one can matter.
    pub(super) next_loss: Arc<OnceLock<Loss>>,
}

impl Verdict {
    /// `point` is the event's, and has finished.
    pub(super) fn cause(&self, point: Point) -> Option<&Cause> {
        let is_before = |loss: &&Loss| loss.first_tickets[point.stream] <= point.ticket;
        let late = self.next_loss.get().filter(is_before);
        late.map(|loss| &loss.cause).or(self.known.as_ref())
    }
}
