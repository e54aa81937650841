//! What unfinished work does to buffers, kept to find what a fault has poisoned once it is known.

use super::poison::{Cause, PoisonMap};
use crate::{
    host_thread::HostThread,
    pool::BufferRange,
    timeline::{Point, Timeline},
};
use std::{collections::VecDeque, slice, sync::Arc};

/// What a command does to poison.
pub(crate) enum Effect {
    /// The launch with this number starts.
    Launch(u64),
    /// That launch may write these bytes. Its inputs need no entry: if a fault that is still
    /// unknown has poisoned one, this launch comes after that fault and is lost anyway.
    Output(BufferRange),
    /// An upload or a memset, which runs even after a fault.
    Replace(BufferRange),
    Copy {
        source: BufferRange,
        destination: BufferRange,
    },
    /// The effects of a whole graph. Graphs do not nest.
    Graph(Arc<[Effect]>),
}

impl Effect {
    fn steps(&self) -> &[Self] {
        match self {
            Self::Graph(steps) => steps,
            _ => slice::from_ref(self),
        }
    }

    /// Applies a copy, an upload or a memset. A launch's effect depends on whether it runs, so the
    /// caller handles that.
    pub(super) fn move_poison(&self, poison: &mut PoisonMap) {
        match self {
            Self::Replace(destination) => poison.set(destination, None),
            Self::Copy {
                source,
                destination,
            } => poison.copy(source, destination),
            Self::Launch(_) | Self::Output(_) | Self::Graph(_) => {}
        }
    }
}

pub(crate) struct Entry {
    pub point: Point,
    pub thread: HostThread,
    pub effect: Effect,
}

/// In the order of queuing.
#[derive(Default)]
pub(crate) struct Journal(VecDeque<Entry>);

impl Journal {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, entry: Entry) {
        self.0.push_back(entry);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Drops finished entries from the front, up to the first unfinished one.
    pub fn drop_oldest_finished(&mut self, timeline: &Timeline) {
        let is_finished = |entry: &mut Entry| timeline.is_complete(entry.point);
        while self.0.pop_front_if(is_finished).is_some() {}
    }

    pub fn drop_all_finished(&mut self, timeline: &Timeline) {
        self.0.retain(|entry| !timeline.is_complete(entry.point));
    }

    /// Empties the journal, and gives what the fault has poisoned. `lost` gets the entry of each
    /// launch that did not, or may not, run to its end.
    ///
    /// Only a launch that is ordered before the faulting one is sure to have finished. One on
    /// another stream may have been cut short at any moment. Of the replays of a graph, which share
    /// their launches' numbers, the first unfinished one is taken to have faulted.
    pub fn replay(
        &mut self,
        (cause, number): (&Cause, Option<u64>),
        timeline: &mut Timeline,
        mut lost: impl FnMut(&Entry),
    ) -> PoisonMap {
        self.drop_all_finished(timeline);
        let has_faulted = |step: &_| matches!(*step, Effect::Launch(own) if Some(own) == number);
        let faulting = self.0.iter().find_map(|entry| {
            let step = entry.effect.steps().iter().position(has_faulted)?;
            Some((entry.point, step))
        });
        if let Some((Point { stream, sequence }, _)) = faulting {
            let sequence = sequence - 1;
            timeline.complete(Point { stream, sequence });
            self.drop_all_finished(timeline);
        }

        let mut poisoned = PoisonMap::default();
        for entry in self.0.drain(..) {
            let own = faulting.filter(|&(point, _)| point == entry.point);
            let finished = own.map_or(0, |(_, step)| step);
            for step in &entry.effect.steps()[finished..] {
                match step {
                    Effect::Launch(_) => lost(&entry),
                    Effect::Output(output) => poisoned.set(output, Some(cause.clone())),
                    _ => step.move_poison(&mut poisoned),
                }
            }
        }
        poisoned
    }
}
