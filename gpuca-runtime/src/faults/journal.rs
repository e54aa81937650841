//! What unfinished work does to buffers, kept so that it can be judged once a fault is known.

use super::spoilage::{Cause, Spoilage};
use crate::{
    host_thread::HostThread,
    pool::Stretch,
    timeline::{Point, Timeline},
};
use std::{collections::VecDeque, slice, sync::Arc};

/// What a piece of work does, as far as faults go.
pub(crate) enum Effect {
    /// The launch with this number starts.
    Launch(u64),
    /// That launch may write these bytes. What it reads does not matter: if any of it is spoilt by
    /// a fault that is yet to be known, the launch itself comes after that fault.
    Output(Stretch),
    /// An upload or a zeroing, which no fault stops.
    Replace(Stretch),
    Copy {
        source: Stretch,
        destination: Stretch,
    },
    /// All of a graph, which holds no other.
    Graph(Arc<[Effect]>),
}

impl Effect {
    fn steps(&self) -> &[Self] {
        match self {
            Self::Graph(steps) => steps,
            _ => slice::from_ref(self),
        }
    }

    /// Follows data that is moved. What a launch leaves depends on whether it runs.
    pub(super) fn move_data(&self, spoilage: &mut Spoilage) {
        match self {
            Self::Replace(destination) => spoilage.set(destination, None),
            Self::Copy {
                source,
                destination,
            } => spoilage.copy(source, destination),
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

    /// Drops finished work as far as that takes no search.
    pub fn drop_oldest_finished(&mut self, timeline: &Timeline) {
        let is_finished = |entry: &mut Entry| timeline.is_complete(entry.point);
        while self.0.pop_front_if(is_finished).is_some() {}
    }

    pub fn drop_all_finished(&mut self, timeline: &Timeline) {
        self.0.retain(|entry| !timeline.is_complete(entry.point));
    }

    /// Empties the journal, and gives what the fault has spoilt. `lost` gets the entry of each
    /// launch that did not, or may not, run to its end.
    ///
    /// Only a launch that is ordered before the faulting one is sure to have finished. One on
    /// another stream may have been cut short at any moment. Of the replays of a graph, which share
    /// their launches' numbers, the first unfinished one is taken to have faulted.
    pub fn judge(
        &mut self,
        (cause, number): (&Cause, Option<u64>),
        timeline: &mut Timeline,
        mut lost: impl FnMut(&Entry),
    ) -> Spoilage {
        self.drop_all_finished(timeline);
        let has_faulted = |step: &_| matches!(*step, Effect::Launch(own) if Some(own) == number);
        let culprit = self.0.iter().find_map(|entry| {
            let step = entry.effect.steps().iter().position(has_faulted)?;
            Some((entry.point, step))
        });
        if let Some((Point { stream, ticket }, _)) = culprit {
            let ticket = ticket - 1;
            timeline.complete(Point { stream, ticket });
            self.drop_all_finished(timeline);
        }

        let mut spoilt = Spoilage::default();
        for entry in self.0.drain(..) {
            let own = culprit.filter(|&(point, _)| point == entry.point);
            let finished = own.map_or(0, |(_, step)| step);
            for step in &entry.effect.steps()[finished..] {
                match step {
                    Effect::Launch(_) => lost(&entry),
                    Effect::Output(output) => spoilt.set(output, Some(cause.clone())),
                    _ => step.move_data(&mut spoilt),
                }
            }
        }
        spoilt
    }
}
